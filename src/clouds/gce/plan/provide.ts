/** Getting a disk ready, for a new VM or for one that exists. */
import type { DataDisk } from '../../../api/instance-spec.ts';
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../../plan/cloud.ts';
import { digest } from '../../../plan/digest.ts';
import { entryField } from '../../../plan/fields.ts';
import { BOOT_DISK, DISK_KEY, KEPT_DISK } from '../../shared/markers.ts';
import { notFound } from '../../shared/names.ts';
import { createDisk, deleteDisk, growDisk, labelDisk, type NewDisk, type Plug } from '../actions/disks.ts';
import {
  diskAt,
  isGiven,
  otherUsersOf,
  ownDisk,
  pathOfDisk,
  roleOf,
  type Dependents,
  type KnownDisk,
} from '../dependents.ts';
import { locate, nameOf, zoneOf, zonePath } from '../paths.ts';
import type { Diff } from './diff.ts';

/** The boot disk or a data disk, as the spec has it. */
export interface Slot extends Omit<DataDisk, 'name'> {
  role: string;
  field: string;
}

export interface Provision {
  ref: Ref;
  steps: Step[];
}

/** Two of these, and an operation's id, fit into a name of 63 characters. */
const MAX_NAME_PART_LENGTH = 24;

export const bootSlot = ({ intent }: Dependents): Slot => ({
  ...intent.spec.bootDisk,
  role: BOOT_DISK,
  field: 'bootDisk',
});

export const dataSlots = ({ intent }: Dependents): Slot[] =>
  (intent.spec.dataDisks ?? []).map(({ name, ...disk }) => ({
    ...disk,
    role: name,
    field: entryField('dataDisks', name),
  }));

/** The recorded field that says which disk is meant. */
export const identityOf = ({ role, field }: Slot) => (role === BOOT_DISK ? 'bootDisk.diskId' : field);

/** Nothing means that it has yet to be made, or that its id names nothing. */
export const diskFor = (dependents: Dependents, { diskId, role }: Slot) =>
  diskId === undefined ? ownDisk(dependents, role) : diskAt(dependents, pathOfDisk(dependents, diskId));

export const plugFor = ({ role, gce, readOnly }: Slot, disk: Ref): Plug => ({
  disk,
  deviceName: gce?.deviceName ?? role,
  readOnly,
});

export const settingAside = ({ path, name }: KnownDisk): Step =>
  labelDisk.step({ path, edits: { [DISK_KEY]: KEPT_DISK } }, { summary: `set the disk ${name} aside` });

export const deleting = ({ path, id, name }: KnownDisk): Step =>
  deleteDisk.step({ path, number: id }, { summary: `delete the disk ${name}` });

/** Drops our claim on a disk that the spec has come to name, where the claim could get it erased later. */
export function handingOver(dependents: Dependents, disk: KnownDisk): Step[] {
  const claims = [
    BOOT_DISK,
    ...dataSlots(dependents).flatMap(({ diskId, role }) => (diskId === undefined ? [role] : [])),
  ];
  return isGiven(dependents, disk) && claims.includes(roleOf(dependents, disk) ?? '')
    ? [settingAside(disk)]
    : [];
}

export function newDisk({ intent, place, vm }: Dependents, { role, sizeGiB, type }: Slot): NewDisk {
  const vmName = (intent.spec.name ?? vm?.raw.name ?? intent.objectName).slice(0, MAX_NAME_PART_LENGTH);
  const suffix = role.length > MAX_NAME_PART_LENGTH ? digest(role) : role;
  return {
    role,
    stem: role === BOOT_DISK ? vmName : `${vmName}-${suffix}`,
    sizeGb: sizeGiB?.toString(),
    type: type && locate('diskTypes', nameOf(type), place),
  };
}

export function making({ place }: Dependents, disk: NewDisk): Provision {
  const summary = disk.role === BOOT_DISK ? 'create a boot disk' : `create the disk ${disk.role}`;
  return { ref: { made: disk.role }, steps: [createDisk.step({ zone: zonePath(place), disk }, { summary })] };
}

export function growing({ sizeGiB = 0 }: Slot, { path, name, sizeGb }: KnownDisk): Step[] {
  if (sizeGiB <= Number(sizeGb)) return [];
  return [growDisk.step({ path, sizeGiB }, { summary: `grow the disk ${name} to ${sizeGiB} GiB` })];
}

export const hasType = (disk: KnownDisk, type: string | undefined) =>
  type === undefined || nameOf(type) === nameOf(disk.type);

/** For a disk that stays: it neither shrinks nor changes its type. */
export function checkShape(diff: Diff, slot: Slot, disk: KnownDisk): void {
  const { field, sizeGiB = Infinity, type } = slot;
  const recorded = Number(diff.intent.applied[`${field}.sizeGiB`] ?? 0);
  if (sizeGiB < Math.min(Number(disk.sizeGb), recorded) && !diff.isEdited(identityOf(slot))) {
    const message = `the disk has ${disk.sizeGb} GiB, and a disk never shrinks. Put the size back, or move the data to a new disk.`;
    diff.unsupported(`${field}.sizeGiB`, message);
  }
  if (!hasType(disk, type)) {
    const message = `the disk is ${nameOf(disk.type)}, and GCE cannot change that. Put the type back, or move the data to a new disk.`;
    diff.unsupported(`${field}.type`, message);
  }
}

/** The steps that end with an existing disk in the shape that the spec asks for. */
export function readying(diff: Diff, slot: Slot, disk: KnownDisk): Provision {
  const { observed } = diff;
  const [user] = otherUsersOf(observed, disk);
  const zone = zoneOf(disk.path) ?? observed.place.zone;
  if (zone !== observed.place.zone) {
    const message = `the disk ${disk.name} is in ${zone}, and cannot follow the VM to ${observed.place.zone}. Take it out of the spec, or copy it there and give its diskId.`;
    diff.unsupported(identityOf(slot), message);
  }
  if (user !== undefined && !slot.readOnly) {
    diff.obstruct(
      identityOf(slot),
      'InUse',
      `the VM ${nameOf(user)} uses the disk ${disk.name}. Detach it there.`,
    );
  }
  checkShape(diff, slot, disk);
  return { ref: { id: disk.path }, steps: [...handingOver(observed, disk), ...growing(slot, disk)] };
}

export function provide(diff: Diff, slot: Slot): Provision {
  const disk = diskFor(diff.observed, slot);
  if (disk) return readying(diff, slot, disk);
  if (slot.diskId !== undefined)
    diff.need(identityOf(slot), notFound(`disk in ${diff.observed.place.zone} named`, slot.diskId));
  return making(diff.observed, newDisk(diff.observed, slot));
}

/** GCE would refuse these only when it makes the VM, which in a replacement is too late. */
export function checkDistinct(diff: Diff): void {
  const { observed } = diff;
  const slots = [bootSlot(observed), ...dataSlots(observed)];
  const pathIn = ({ diskId }: Slot) => diskId && pathOfDisk(observed, diskId);
  const deviceOf = ({ gce, role }: Slot) => gce?.deviceName ?? role;
  for (const [index, slot] of slots.entries()) {
    const earlier = slots.slice(0, index);
    const sameDisk = earlier.find((other) => slot.diskId !== undefined && pathIn(other) === pathIn(slot));
    const other = sameDisk ?? earlier.find((each) => deviceOf(each) === deviceOf(slot));
    if (!other) continue;
    const message = `spec.${other.field} has the same ${sameDisk ? 'disk' : 'device name'}. Change one of them.`;
    const blocks = [slot, other].flatMap((each) => [identityOf(each), `${each.field}.gce.deviceName`]);
    diff.obstacles.push({ field: slot.field, reason: 'InUse', message, blocks });
  }
}
