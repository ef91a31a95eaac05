/** A new VM in place of the old. It gets what the spec asks for, and of the rest all that can be handed on. */
import type { InstanceSpec } from '../../../api/instance-spec.ts';
import type { Replacement } from '../../../plan/cloud.ts';
import { planReplacement } from '../../../plan/disks/creation.ts';
import type { Loss } from '../../../plan/disks/losses.ts';
import { removedKeys } from '../../../plan/fields.ts';
import { withOthersEntries } from '../../shared/entries.ts';
import { inheritanceOf } from '../../shared/guest-metadata/values.ts';
import { patched, valueAt } from '../../shared/values.ts';
import { interfaceOf } from '../describe.ts';
import { isConnectedAs, securityPolicyOf } from '../nic.ts';
import type { Diff, VmDiff } from '../observe.ts';
import { nameOf, regionOf, relocated } from '../paths.ts';
import type { Instance, Nic, NicSettings } from '../resources.ts';
import { hasBuiltInGpus, seriesOf } from '../series.ts';
import { SETTINGS } from '../settings.ts';
import { construct, type Inherited, type NewNic } from './create.ts';
import { provisionerOf } from './disks.ts';
import { machineTypeOf } from './fit.ts';
import { checkNewVm } from './limits.ts';
import { fieldFor, matchNics, wantedPolicy, type Pairing } from './nics.ts';

/** The part of the spec that speaks for each setting of an interface. */
const NIC_PARTS = {
  nicType: 'gce.nicType',
  stackType: 'gce.stackType',
  queueCount: 'gce.queueCount',
  aliasIpRanges: 'gce.aliasIpRanges',
  accessConfigs: 'publicIP',
  ipv6AccessConfigs: 'gce.ipv6AccessConfig',
} as const;

/** Fills in what the spec of an adopted VM may leave out. */
export function successorSpec({ observed, intent: { spec } }: VmDiff): InstanceSpec {
  const { raw, zone } = observed.vm;
  return { name: raw.name, zone, machineType: nameOf(raw.machineType), ...spec };
}

const changesSeries = (next: Diff) =>
  seriesOf(next.observed.vm?.raw.machineType ?? '') !== seriesOf(machineTypeOf(next));

/** Addresses that GCE chose go with the old VM. */
function inheritedNic(next: Diff, held: Nic, keepsSubnet: boolean): NicSettings {
  const { networkAttachment, subnetwork, nicType, stackType, queueCount } = held;
  return {
    ...(networkAttachment === undefined ? { subnetwork } : { networkAttachment }),
    // Later series have no VirtIO, and choose for themselves.
    nicType: nicType === 'VIRTIO_NET' && changesSeries(next) ? undefined : nicType,
    stackType,
    queueCount,
    aliasIpRanges: keepsSubnet ? held.aliasIpRanges : undefined,
    accessConfigs: held.accessConfigs?.map(({ type, networkTier }) => ({ type, networkTier })),
    ipv6AccessConfigs: held.ipv6AccessConfigs?.map(({ type, networkTier }) => ({ type, networkTier })),
  };
}

function successorNic(diff: Diff, pairing: Pairing, held: Nic): NewNic {
  const isManaged = (part: string) => fieldFor(diff, pairing, part) !== undefined;
  const inherited = inheritedNic(diff, held, isConnectedAs(held, pairing.wanted));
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
    return [{ settings: inheritedNic(next, held, keepsRegion), securityPolicy: securityPolicyOf(held) }];
  };
  const nics = [
    ...vm.nics.filter((held) => ![...dropped.values()].includes(held)).flatMap(carried),
    ...pairings.flatMap((pairing) =>
      pairing.held ? [] : [{ settings: pairing.wanted, securityPolicy: wantedPolicy(next, pairing) }],
    ),
  ];
  return nics.length > 0 ? nics : vm.nics.flatMap(carried);
}

/** GCE does not show whether an address is reserved, so each that the spec does not manage counts as a loss. */
function addressLosses(present: VmDiff): Loss[] {
  const { pairings } = matchNics(present);
  const isManaged = (nic: Nic) =>
    pairings.some((each) => each.held === nic && fieldFor(present, each, 'publicIP'));
  return present.observed.vm.nics
    .filter((nic) => nic.accessConfigs?.length && !isManaged(nic))
    .map(({ name }) => ({ kind: 'address', noun: 'external address of', name }));
}

function inheritedFrom(present: VmDiff, next: Diff): Inherited {
  const { observed, intent } = present;
  const { vm } = observed;
  const { zone } = next.observed.place;
  const ofTheOldType = [
    ...(changesSeries(next) ? ['minCpuPlatform'] : []),
    ...([vm.raw.machineType, machineTypeOf(next)].some(hasBuiltInGpus) ? ['guestAccelerators'] : []),
  ];
  const paths = [...SETTINGS.map(({ path }) => path), 'resourcePolicies'].filter(
    (path) => !ofTheOldType.includes(path),
  );
  const settings = patched<Partial<Instance>>(
    {},
    Object.fromEntries(paths.map((path) => [path, valueAt(vm.raw, path)])),
  );
  const formerTags = removedKeys(intent, 'tags');

  return {
    ...relocated({ settings, nics: successorNics(present, next) }, vm.zone, zone),
    labels: withOthersEntries(intent, 'labels', vm.labels),
    tags: vm.tags.filter((tag) => !formerTags.includes(tag)),
    metadata: inheritanceOf(intent, vm.metadata),
  };
}

/** `next` is for the successor's spec and zone. */
export function replacement(present: VmDiff, next: Diff): Replacement {
  const { vm, place } = present.observed;
  const { pairings, dropped } = matchNics(present);
  const managed = [...pairings.map(({ held }) => held), ...dropped.values()];
  const networkInterfaces = vm.nics
    .filter((nic) => !managed.includes(nic))
    .map((nic) => ({ ...interfaceOf(nic, place.project), ipv4: undefined, ipv6: undefined }));
  checkNewVm(next);
  const inherited = inheritedFrom(present, next);
  const planned = planReplacement(provisionerOf(next), (disks) => construct(next, disks, inherited), {
    networkInterfaces,
  });
  return { ...planned, erases: [...planned.erases, ...addressLosses(present)] };
}
