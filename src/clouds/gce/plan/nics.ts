/** Which of a VM's interfaces each one in the spec stands for, and that one in GCE's words. */
import type { NetworkInterface } from '../../../api/instance-spec.ts';
import { interfaceFields, isWithin, removedInterfaces } from '../../../plan/fields.ts';
import { hasAddressesOf, isConnectedAs, ptrOf } from '../nic.ts';
import type { Diff } from '../observe.ts';
import { locate, type Kind, type Place } from '../paths.ts';
import type { AccessConfig, Nic, NicSettings } from '../resources.ts';

export interface Pairing {
  field: string;
  spec: NetworkInterface;
  wanted: NicSettings;
  held?: Nic;
  /** Its path before an edit of its network or address, which are part of that. */
  formerField?: string;
}

export type Pair = Pairing & { held: Nic };

export interface Matching {
  pairings: Pairing[];
  /** Interfaces that the spec no longer has, by the path that they had. */
  dropped: Map<string, Nic>;
}

function linkOf({ network, subnet, gce }: NetworkInterface, place: Place): NicSettings {
  const path = (kind: Kind, text: string | undefined) => text && locate(kind, text, place);
  return {
    network: path('networks', network),
    subnetwork: path('subnetworks', subnet),
    networkAttachment: path('networkAttachments', gce?.networkAttachment),
  };
}

function accessOf({ publicIP, gce }: NetworkInterface): AccessConfig[] | undefined {
  const { networkTier, publicPtrDomainName } = gce?.accessConfig ?? {};
  const ptr = publicPtrDomainName === undefined ? {} : ptrOf(publicPtrDomainName);
  return publicIP && [{ type: 'ONE_TO_ONE_NAT', natIP: publicIP.address, networkTier, ...ptr }];
}

function encoded(spec: NetworkInterface, place: Place): NicSettings {
  const { nicType, stackType, queueCount, aliasIpRanges, ipv6AccessConfig } = spec.gce ?? {};
  return {
    ...linkOf(spec, place),
    networkIP: spec.ipv4,
    ipv6Address: spec.ipv6,
    nicType,
    stackType,
    queueCount,
    aliasIpRanges,
    accessConfigs: accessOf(spec),
    ipv6AccessConfigs: ipv6AccessConfig && [
      { type: 'DIRECT_IPV6', networkTier: 'PREMIUM', ...ipv6AccessConfig },
    ],
  };
}

export function wantedPolicy({ observed }: Diff, { spec }: Pairing): string | undefined {
  const text = spec.gce?.securityPolicy;
  return text && locate('securityPolicies', text, observed.place);
}

/** The recorded field that speaks for a part of the interface, such as `publicIP`. Nothing if that is not managed. */
export function fieldFor(
  diff: Diff,
  { field, formerField = field }: Pairing,
  part: string,
): string | undefined {
  const { asked, applied } = diff.intent;
  const fields = Object.keys({ ...asked, ...applied }).filter((recorded) =>
    [field, formerField].some((parent) => isWithin(recorded, `${parent}.${part}`)),
  );
  return fields.find((recorded) => diff.isEdited(recorded)) ?? fields[0];
}

function formerInterfaces({ intent }: Diff, place: Place): [field: string, NicSettings][] {
  return removedInterfaces(intent).map(([field, identity]) => {
    const gce = { networkAttachment: intent.applied[`${field}.gce.networkAttachment`] };
    return [field, encoded({ ...identity, gce }, place)];
  });
}

export function matchNics(diff: Diff): Matching {
  const { intent, place, vm } = diff.observed;
  const home = { ...place, zone: vm?.zone ?? place.zone };
  const pairings = interfaceFields(intent.spec).map(([field, spec]): Pairing => ({
    field,
    spec,
    wanted: encoded(spec, place),
  }));
  const nics = vm?.nics ?? [];
  const free = new Set(nics);
  const pair = (fits: (nic: Nic, pairing: Pairing) => boolean) => {
    for (const pairing of pairings.filter(({ held }) => !held)) {
      pairing.held = [...free].find((nic) => fits(nic, pairing));
      if (pairing.held) free.delete(pairing.held);
    }
  };
  const formerFields = new Map<Nic, string>();
  for (const [field, wanted] of formerInterfaces(diff, home)) {
    const candidates = nics.filter((nic) => !formerFields.has(nic) && isConnectedAs(nic, wanted));
    const nic = candidates.find((each) => hasAddressesOf(each, wanted)) ?? candidates[0];
    if (nic) formerFields.set(nic, field);
  }

  const isLinked = (nic: Nic, { spec }: Pairing) => isConnectedAs(nic, linkOf(spec, home));
  pair((nic, pairing) => pairing.spec.subnet !== undefined && isLinked(nic, pairing));
  pair((nic, pairing) => isLinked(nic, pairing) && hasAddressesOf(nic, pairing.wanted));
  pair(isLinked);
  // What is left has been moved to another network: by an edit, or else by someone else.
  pair((nic) => formerFields.has(nic));
  pair((_nic, { field }) => !diff.isEdited(field));

  for (const pairing of pairings) pairing.formerField = pairing.held && formerFields.get(pairing.held);
  const dropped = [...formerFields].filter(([nic]) => free.has(nic));
  return { pairings, dropped: new Map(dropped.map(([nic, field]) => [field, nic])) };
}
