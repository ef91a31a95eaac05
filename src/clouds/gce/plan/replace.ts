/** A new VM in place of the old. It gets what the spec asks for, and of the rest all that can be handed on. */
import type { InstanceSpec } from '../../../api/instance-spec.ts';
import type { Loss, Removal } from '../../../plan/cloud.ts';
import { removedKeys } from '../../../plan/fields.ts';
import { edited, inheritanceOf } from '../../shared/edits.ts';
import { withoutMarker } from '../../shared/markers.ts';
import { patched, valueAt } from '../../shared/values.ts';
import { givenPaths, presentBootDisk } from '../dependents.ts';
import { isConnectedAs, securityPolicyOf } from '../nic.ts';
import { nameOf, regionOf } from '../paths.ts';
import type { Instance, Nic, NicSettings } from '../resources.ts';
import { SETTINGS } from '../settings.ts';
import { construction, type Legacy, type NewNic } from './create.ts';
import { costOfRemoval, doomedBootDisks, vmRemovalSteps } from './delete.ts';
import type { Diff, VmDiff } from './diff.ts';
import { formerDisk, replug } from './disks.ts';
import { remarking } from './entries.ts';
import { fieldFor, matchNics, wantedPolicy, type Pairing } from './nics.ts';
import { dataSlots, deleting, diskFor } from './provide.ts';

/** The part of the spec that speaks for each setting of an interface. */
const NIC_PARTS = {
  nicType: 'gce.nicType',
  stackType: 'gce.stackType',
  queueCount: 'gce.queueCount',
  aliasIpRanges: 'gce.aliasIpRanges',
  accessConfigs: 'publicIP',
  ipv6AccessConfigs: 'gce.ipv6AccessConfig',
} as const;

/** Fills in what the spec of an adopted VM may leave out. With no image, the new VM boots from the old disk. */
export function successorSpec({ observed, intent: { spec } }: VmDiff): InstanceSpec {
  const { raw, zone } = observed.vm;
  const { image, bootDisk } = spec;
  const keepsDisk = (image ?? bootDisk?.diskId ?? bootDisk?.snapshotId) === undefined;
  return {
    name: raw.name,
    zone,
    machineType: nameOf(raw.machineType),
    ...spec,
    bootDisk: keepsDisk ? { ...bootDisk, diskId: presentBootDisk(observed)?.path } : bootDisk,
  };
}

/** Points the links in `value` at the namesakes in another zone. */
function relocated<T>(value: T, from: string, to: string): T {
  const text = JSON.stringify(value)
    .replaceAll(`/zones/${from}/`, `/zones/${to}/`)
    .replaceAll(`/regions/${regionOf(from)}/`, `/regions/${regionOf(to)}/`);
  return JSON.parse(text) as T;
}

/** Addresses that GCE chose go with the old VM. */
function inheritedNic(held: Nic, keepsSubnet: boolean): NicSettings {
  const { networkAttachment, subnetwork, nicType, stackType, queueCount } = held;
  return {
    ...(networkAttachment === undefined ? { subnetwork } : { networkAttachment }),
    nicType,
    stackType,
    queueCount,
    aliasIpRanges: keepsSubnet ? held.aliasIpRanges : undefined,
    accessConfigs: held.accessConfigs?.map(({ type, networkTier }) => ({ type, networkTier })),
    ipv6AccessConfigs: held.ipv6AccessConfigs?.map(({ type, networkTier }) => ({ type, networkTier })),
  };
}

function successorNic(diff: Diff, pairing: Pairing, held: Nic): NewNic {
  const isManaged = (part: string) => fieldFor(diff, pairing, part) !== undefined;
  const inherited = inheritedNic(held, isConnectedAs(held, pairing.wanted));
  const unmanaged = Object.entries(NIC_PARTS).filter(([, part]) => !isManaged(part));
  const settings = patched(
    pairing.wanted,
    Object.fromEntries(unmanaged.map(([key]) => [key, valueAt(inherited, key)])),
  );
  const isExposed = Boolean(settings.accessConfigs?.length) || Boolean(settings.ipv6AccessConfigs?.length);
  const policy = isManaged('gce.securityPolicy') ? wantedPolicy(diff, pairing) : securityPolicyOf(held);
  return { settings, securityPolicy: isExposed ? policy : undefined };
}

/** They keep their order, so that the guest's first interface stays its first. */
function successorNics(present: VmDiff, next: Diff): NewNic[] {
  const { vm } = present.observed;
  const { pairings, dropped } = matchNics(next);
  const keepsRegion = regionOf(vm.zone) === regionOf(next.observed.place.zone);
  const carried = (held: Nic): NewNic[] => {
    const pairing = pairings.find((each) => each.held === held);
    if (pairing) return [successorNic(next, pairing, held)];
    return [{ settings: inheritedNic(held, keepsRegion), securityPolicy: securityPolicyOf(held) }];
  };
  const nics = [
    ...vm.nics.filter((held) => ![...dropped.values()].includes(held)).flatMap(carried),
    ...pairings.flatMap((pairing) =>
      pairing.held ? [] : [{ settings: pairing.wanted, securityPolicy: wantedPolicy(next, pairing) }],
    ),
  ];
  return nics.length > 0 ? nics : vm.nics.flatMap(carried);
}

/** GCE does not show whether an address is a reserved one, which someone would miss. */
function addressLosses(present: VmDiff): Loss[] {
  const { pairings } = matchNics(present);
  const isManaged = (nic: Nic) =>
    pairings.some((each) => each.held === nic && fieldFor(present, each, 'publicIP'));
  return present.observed.vm.nics
    .filter((nic) => nic.accessConfigs?.length && !isManaged(nic))
    .map(({ name }) => ({ what: `the external address of ${name}`, ownBootDisk: false }));
}

function legacyOf(present: VmDiff, next: Diff, erased: string[]): Legacy {
  const { observed, intent } = present;
  const { vm } = observed;
  const { zone } = next.observed.place;
  const paths = [...SETTINGS.map(({ path }) => path), 'resourcePolicies'];
  const settings = patched<Partial<Instance>>(
    {},
    Object.fromEntries(paths.map((path) => [path, valueAt(vm.raw, path)])),
  );
  const [formerLabels, formerTags] = [removedKeys(intent, 'labels'), removedKeys(intent, 'tags')];

  const accountedFor = [
    ...givenPaths(observed),
    ...dataSlots(observed).flatMap((slot) => [diskFor(observed, slot)?.path, formerDisk(present, slot.role)]),
    ...removedKeys(intent, 'dataDisks').map((name) => formerDisk(present, name)),
  ];
  const othersDisks = vm.disks.filter(({ source, boot }) => !boot && !accountedFor.includes(source));
  return {
    ...relocated({ settings, nics: successorNics(present, next) }, vm.zone, zone),
    labels: edited(withoutMarker(vm.labels), Object.fromEntries(formerLabels.map((key) => [key, null]))),
    tags: vm.tags.filter((tag) => !formerTags.includes(tag)),
    metadata: inheritanceOf(intent, vm.metadata),
    plugs: zone === vm.zone ? othersDisks.map(replug) : [],
    bootDisk: presentBootDisk(observed),
    erased,
  };
}

/** `next` is for the successor's spec and zone. */
export function replacement(present: VmDiff, next: Diff): Removal {
  const { observed } = present;
  const needed = givenPaths(next.observed);
  const doomed = doomedBootDisks(observed).filter(({ disk }) => !needed.includes(disk.path));
  const { preparations, steps } = construction(
    next,
    legacyOf(
      present,
      next,
      doomed.map(({ disk }) => disk.path),
    ),
  );
  const { erases, obstacles } = costOfRemoval(observed, doomed);
  return {
    steps: [
      ...remarking(observed),
      ...preparations,
      ...vmRemovalSteps(observed.vm, doomed),
      // A disk that GCE will not delete must not leave us with no VM.
      ...doomed.map(({ disk }) => ({ ...deleting(disk), optional: true })),
      ...steps,
    ],
    erases: [...erases, ...addressLosses(present)],
    obstacles: [...obstacles, ...next.obstacles],
  };
}
