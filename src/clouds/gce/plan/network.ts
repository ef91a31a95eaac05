/** Compares the network interfaces of a VM that exists. GCE can move one, but neither add nor remove one. */
import type { Step } from '../../../api/operation.ts';
import type { Difference } from '../../../plan/diff.ts';
import { canonicalAddress } from '../../shared/network.ts';
import { RUNNING_OR_STOPPED } from '../actions/action.ts';
import { patchNic } from '../actions/network.ts';
import { IMPACTS } from '../impacts.ts';
import { canonicalPtr, isConnectedAs, matchAliases } from '../nic.ts';
import type { VmDiff } from '../observe.ts';
import { nameOf, pathOf } from '../paths.ts';
import type { AccessConfig, AliasRange, NicSettings } from '../resources.ts';
import { compareAccess, compareSecurityPolicy } from './access.ts';
import { fieldFor, type Matching, type Pair } from './nics.ts';

const linkText = ({ networkAttachment, subnetwork, network }: NicSettings) =>
  nameOf(networkAttachment ?? subnetwork ?? network ?? 'none');

const rangesText = (ranges: AliasRange[] = []) =>
  ranges.map(({ ipCidrRange }) => ipCidrRange).join(', ') || 'none';

/** The former path is named too, which keeps it on record until the change is made. */
function identityDifferences(
  { field, formerField }: Pair,
  from: string | undefined,
  to: string | undefined,
): Difference[] {
  return [{ field, from, to }, ...(formerField === undefined ? [] : [{ field: formerField, from }])];
}

/** Nothing if the part is not managed, or is as it should be. */
function differenceIn(
  diff: VmDiff,
  pair: Pair,
  part: string,
  from: string | undefined,
  to: string | undefined,
): Difference[] {
  const field = fieldFor(diff, pair, part);
  return field !== undefined && from !== to && diff.isCompared(field) ? [{ field, from, to }] : [];
}

function ipv6AccessDifferences(diff: VmDiff, pair: Pair): Difference[] {
  const [held, wanted] = [pair.held.ipv6AccessConfigs?.[0], pair.wanted.ipv6AccessConfigs?.[0]];
  if (!held) return [];
  if (!wanted) {
    // It goes by itself with the rest of IPv6.
    const losesIpv6 =
      fieldFor(diff, pair, 'gce.stackType') && (pair.wanted.stackType ?? 'IPV4_ONLY') === 'IPV4_ONLY';
    return losesIpv6 ? [] : differenceIn(diff, pair, 'gce.ipv6AccessConfig', held.externalIpv6, undefined);
  }
  const parts = (config: AccessConfig): Record<string, string | undefined> => ({
    externalIpv6: canonicalAddress(config.externalIpv6),
    externalIpv6PrefixLength: config.externalIpv6PrefixLength?.toString(),
    name: config.name,
    networkTier: config.networkTier,
    publicPtrDomainName: canonicalPtr(config.publicPtrDomainName),
  });
  return Object.entries(parts(wanted)).flatMap(([part, to]) =>
    to === undefined ? [] : differenceIn(diff, pair, `gce.ipv6AccessConfig.${part}`, parts(held)[part], to),
  );
}

function fixedDifferences(diff: VmDiff, pair: Pair): Difference[] {
  const { held, wanted } = pair;
  const typeOf = ({ nicType = 'VIRTIO_NET' }: NicSettings) => nicType;
  const attachmentOf = ({ networkAttachment }: NicSettings) => networkAttachment && pathOf(networkAttachment);
  const isReaddressed =
    isConnectedAs(held, wanted) && wanted.networkIP !== undefined && wanted.networkIP !== held.networkIP;
  return [
    ...(isReaddressed ? identityDifferences(pair, held.networkIP, wanted.networkIP) : []),
    ...differenceIn(diff, pair, 'gce.networkAttachment', attachmentOf(held), attachmentOf(wanted)),
    ...differenceIn(diff, pair, 'gce.nicType', typeOf(held), typeOf(wanted)),
    ...differenceIn(diff, pair, 'gce.queueCount', held.queueCount?.toString(), wanted.queueCount?.toString()),
    ...ipv6AccessDifferences(diff, pair),
  ];
}

/** The stack type, the internal IPv6 address and a new external range are valid only together. */
function ipv6Change(diff: VmDiff, pair: Pair): { differences: Difference[]; patch: NicSettings } {
  const { held, wanted } = pair;
  const [from, to] = [held.stackType ?? 'IPV4_ONLY', wanted.stackType ?? 'IPV4_ONLY'];
  const [heldAddress, address] = [held, wanted].map(({ ipv6Address }) => canonicalAddress(ipv6Address));
  const ipv6AccessConfigs = held.ipv6AccessConfigs?.length ? undefined : wanted.ipv6AccessConfigs;
  const stack = differenceIn(diff, pair, 'gce.stackType', from, to);
  return {
    differences: [
      ...stack,
      ...(address !== undefined && address !== heldAddress
        ? identityDifferences(pair, heldAddress, address)
        : []),
      ...(ipv6AccessConfigs ? differenceIn(diff, pair, 'gce.ipv6AccessConfig', 'absent', 'present') : []),
    ],
    patch: { stackType: stack.length > 0 ? to : undefined, ipv6Address: address, ipv6AccessConfigs },
  };
}

function patching({ held }: Pair, patch: NicSettings, what: string): Step {
  return patchNic.step(
    { nic: held.name, patch },
    { summary: `${what} of ${held.name}`, allowedIn: RUNNING_OR_STOPPED },
  );
}

function aliasChange(diff: VmDiff, pair: Pair): { differences: Difference[]; steps: Step[] } {
  const { held, wanted } = pair;
  const { kept, missing, surplus } = matchAliases(held.aliasIpRanges ?? [], wanted.aliasIpRanges ?? []);
  // One call cannot both remove and add.
  const steps = [
    ...(surplus.length > 0 ? [patching(pair, { aliasIpRanges: kept }, 'remove alias ranges')] : []),
    ...(missing.length > 0
      ? [patching(pair, { aliasIpRanges: [...kept, ...missing] }, 'add alias ranges')]
      : []),
  ];
  const field = steps.length > 0 ? fieldFor(diff, pair, 'gce.aliasIpRanges') : undefined;
  const [from, to] = [rangesText(held.aliasIpRanges), rangesText(wanted.aliasIpRanges)];
  return { differences: field === undefined ? [] : [{ field, from, to }], steps };
}

/** Its addresses and ranges belong to the subnet, so they change in the same call. */
function move(diff: VmDiff, pair: Pair, along: Difference[], ipv6: NicSettings): void {
  const { held, wanted } = pair;
  const { network, subnetwork, networkIP, aliasIpRanges = [], ipv6AccessConfigs } = wanted;
  const patch = { ...ipv6, network, subnetwork, networkIP, aliasIpRanges, ipv6AccessConfigs };
  const summary = `move ${held.name} to ${linkText(wanted)}`;
  const differences = [...identityDifferences(pair, linkText(held), linkText(wanted)), ...along];
  const distinct = differences.filter((one) => one === differences.find(({ field }) => field === one.field));
  diff.changeAll(distinct, IMPACTS['networkInterfaces[]']['for another network or subnet'], [
    patchNic.step({ nic: held.name, patch }, { summary, allowedIn: ['Stopped'] }),
  ]);
}

function comparePair(diff: VmDiff, pair: Pair): void {
  const fixed = fixedDifferences(diff, pair);
  for (const difference of fixed) diff.replace(difference);
  if (fixed.some(({ field }) => field.endsWith('.networkAttachment'))) return;

  const ipv6 = ipv6Change(diff, pair);
  const aliases = aliasChange(diff, pair);
  if (isConnectedAs(pair.held, pair.wanted)) {
    diff.changeAll(ipv6.differences, IMPACTS['networkInterfaces[].gce.stackType']['as a rule'], [
      patching(pair, ipv6.patch, 'change the IPv6 settings'),
    ]);
    diff.changeAll(
      aliases.differences,
      IMPACTS['networkInterfaces[].gce.aliasIpRanges']['as a rule'],
      aliases.steps,
    );
  } else {
    move(diff, pair, [...ipv6.differences, ...aliases.differences], ipv6.patch);
  }
  compareAccess(diff, pair);
  compareSecurityPolicy(diff, pair);
}

export function compareNetwork(diff: VmDiff, { pairings, dropped }: Matching): void {
  // A VM needs an interface, so an empty list only ends their management.
  for (const [field, nic] of dropped) {
    if (diff.observed.vm.nics.length > dropped.size || pairings.length > 0)
      diff.replace({ field, from: linkText(nic) });
  }
  for (const { held, ...pairing } of pairings) {
    if (held) comparePair(diff, { ...pairing, held });
    else diff.replace({ field: pairing.field, to: linkText(pairing.wanted) });
  }
}
