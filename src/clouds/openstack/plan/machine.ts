/** Compares the flavor, and what Nova settles when it places a server. */
import { found } from '../../shared/names.ts';
import { confirmResize, flavorRef, hasFlavor, resize, type FlavorRef } from '../actions/resize.ts';
import { IMPACTS } from '../impacts.ts';
import { zoneOf } from '../resolve.ts';
import type { Comparing } from './worksheet.ts';

const EPHEMERAL = 'OS-FLV-EXT-DATA:ephemeral';

function confirmation(flavor: FlavorRef) {
  return confirmResize.step(
    { flavor: flavorRef(flavor) },
    { summary: 'confirm the resize', phase: 'Resizing' },
  );
}

/** A flavor may have been deleted since, and its name given to another. Only an edit asks for that other. */
function isFlavorAsAsked(sheet: Comparing, text: string): boolean {
  const { server, target, flavor: present, intent } = sheet.survey;
  const listed = found(target.flavor);
  const known = [present.id, present.name];
  if (listed && hasFlavor(server, listed)) return true;
  if (sheet.isEdited('machineType')) return !listed && known.includes(text);
  const pin = intent.pins.machineType;
  // Before microversion 2.47, a deleted flavor leaves only its id.
  const isUnknowable = !listed && pin === undefined && present.name === undefined;
  return isUnknowable || known.includes(text) || known.includes(pin ?? text);
}

export function compareFlavor(sheet: Comparing): void {
  const { server, target, flavor: present, intent } = sheet.survey;
  const text = intent.spec.machineType;
  if (text === undefined) return;

  if (isFlavorAsAsked(sheet, text)) {
    sheet.pins.machineType = present.id ?? present.name ?? text;
    return;
  }

  const flavor = sheet.need('machineType', target.flavor);
  if (!flavor) return;
  const shrinks =
    (server.imageId !== undefined && flavor.disk < (present.disk ?? 0)) ||
    (flavor[EPHEMERAL] ?? 0) < (present[EPHEMERAL] ?? 0);
  const from = present.name ?? present.id;
  if (shrinks) {
    const message = `${flavor.name} has a smaller disk than ${from ?? 'the present flavor'}, and a disk never shrinks. Choose a flavor whose disks are at least as large, or make a new VM.`;
    sheet.unsupported('machineType', message);
    return;
  }

  const { id, name } = flavor;
  const steps = [
    resize.step(
      { flavor: flavorRef(flavor) },
      { summary: `resize the VM to ${name}`, phase: 'Resizing', allowedIn: ['Running', 'Stopped'] },
    ),
    confirmation(flavor),
  ];
  sheet.pins.machineType = server.raw.flavor?.id === undefined ? name : id;
  sheet.change({
    field: 'machineType',
    from,
    to: name,
    impact: IMPACTS.machineType['as a rule'],
    restartsGuest: true,
    steps,
  });
  sheet.demand({
    field: 'machineType',
    cores: flavor.vcpus - (present.vcpus ?? flavor.vcpus),
    ram: flavor.ram - (present.ram ?? flavor.ram),
  });
}

/**
 * A resize is ours to confirm if it is to the spec's flavor, if it may be from an operation whose record was lost, or
 * if an edit of the flavor has to wait for it. A migration never is.
 */
export function compareUnconfirmedResize(sheet: Comparing, lastAction: string | undefined): void {
  const { server, target, flavor: present, intent } = sheet.survey;
  const wanted = found(target.flavor);
  const isAsAsked = wanted !== undefined && hasFlavor(server, wanted);
  const isOurs = isAsAsked || intent.foundBusy || (wanted !== undefined && sheet.isEdited('machineType'));
  if (lastAction !== 'resize' || !isOurs || server.raw.locked) return;
  const { id = '', name = id, vcpus = 0, ram = 0, disk = 0 } = present;
  const flavor = isAsAsked ? wanted : { id, name, vcpus, ram, disk };
  const steps = [confirmation(flavor)];
  sheet.change({
    field: 'machineType.confirmation',
    to: flavor.name,
    impact: 'Live',
    concludes: true,
    steps,
  });
}

export function comparePlacement(sheet: Comparing): void {
  const { server, intent } = sheet.survey;
  const { zone, openstack = {} } = intent.spec;

  const wantedZone = zoneOf(zone);
  const isElsewhere = server.zone !== undefined && wantedZone !== undefined && server.zone !== wantedZone;
  // Neither a host nor the zone of a shelved server can be read back.
  const formerZone = intent.applied.zone;
  const isMoved =
    zone !== undefined &&
    sheet.isEdited('zone') &&
    (zone.includes(':') ||
      (server.zone === undefined && formerZone !== undefined && zoneOf(formerZone) !== zone));
  if (isElsewhere || isMoved) sheet.replace({ field: 'zone', from: server.zone ?? formerZone, to: zone });

  const hasDrive = /^(true|1)$/i.test(server.raw.config_drive ?? '');
  // A cloud may force a drive on every server, so `false` is no promise that there is none.
  const isDriveWrong = openstack.configDrive
    ? !hasDrive
    : hasDrive && intent.applied['openstack.configDrive'] === 'true';
  if (openstack.configDrive !== undefined && isDriveWrong) {
    sheet.replace({
      field: 'openstack.configDrive',
      from: String(hasDrive),
      to: String(openstack.configDrive),
    });
  }

  const { group, ...otherHints } = openstack.schedulerHints ?? {};
  const isInGroup = group === undefined ? undefined : server.raw.server_groups?.includes(group);
  const isKnownToHold = (group === undefined || isInGroup === true) && Object.keys(otherHints).length === 0;
  if (!isKnownToHold && (sheet.isEdited('openstack.schedulerHints') || isInGroup === false)) {
    sheet.replace(sheet.edit('openstack.schedulerHints'));
  }
}

/** Nova saves only the boot disk of a server that it shelves. */
export function checkShelving(
  sheet: Pick<Comparing, 'intent' | 'unsupported'>,
  ephemeralGiB: number | undefined,
): void {
  const { powerState, dataDisks = [] } = sheet.intent.spec;
  const hasLocalData = dataDisks.some(
    ({ openstack }) => openstack?.local && openstack.guestFormat !== 'swap',
  );
  if (powerState === 'Shelved' && (hasLocalData || (ephemeralGiB ?? 0) > 0)) {
    sheet.unsupported('powerState', "shelving would erase the VM's ephemeral disks. Use Stopped.");
  }
}
