/** What counts as the same on a network interface. */
import { hasAddress } from '../shared/network.ts';
import { pathOf } from './paths.ts';
import type { AccessConfig, AliasRange, NicSettings } from './resources.ts';

const isSameLink = (held: string | undefined, wanted: string | undefined) =>
  wanted === undefined || pathOf(held ?? '') === wanted;

/** GCE fills in the network from the subnet, and the other way round. */
export function isConnectedAs(held: NicSettings, wanted: NicSettings): boolean {
  return (['network', 'subnetwork', 'networkAttachment'] as const).every((key) =>
    isSameLink(held[key], wanted[key]),
  );
}

export const hasAddressesOf = (held: NicSettings, wanted: NicSettings) =>
  hasAddress(wanted.networkIP, held.networkIP) && hasAddress(wanted.ipv6Address, held.ipv6Address);

const isSize = ({ ipCidrRange }: AliasRange) => ipCidrRange.startsWith('/');

/** A size such as `/24` reads back as a real CIDR, and one address as a /32. */
function fulfils(held: AliasRange, wanted: AliasRange): boolean {
  const { ipCidrRange: text, subnetworkRangeName } = wanted;
  const isSameRange = isSize(wanted)
    ? held.ipCidrRange.endsWith(text)
    : [text, `${text}/32`].includes(held.ipCidrRange);
  return isSameRange && (held.subnetworkRangeName ?? '') === (subnetworkRangeName ?? '');
}

export function matchAliases(held: AliasRange[], wanted: AliasRange[]) {
  const surplus = new Set(held);
  const missing = [...wanted.filter((range) => !isSize(range)), ...wanted.filter(isSize)].filter((range) => {
    const match = [...surplus].find((candidate) => fulfils(candidate, range));
    return !match || !surplus.delete(match);
  });
  return { kept: held.filter((range) => !surplus.has(range)), missing, surplus: [...surplus] };
}

export function securityPolicyOf({
  accessConfigs = [],
  ipv6AccessConfigs = [],
}: NicSettings): string | undefined {
  const link = [...accessConfigs, ...ipv6AccessConfigs].find(
    ({ securityPolicy }) => securityPolicy,
  )?.securityPolicy;
  return link && pathOf(link);
}

export const ptrOf = (publicPtrDomainName: string | undefined): AccessConfig => ({
  setPublicPtr: Boolean(publicPtrDomainName),
  publicPtrDomainName: publicPtrDomainName === '' ? undefined : publicPtrDomainName,
});

/** DNS names compare without case, and without the final dot. */
export const canonicalPtr = (name: string | undefined) => name?.toLowerCase().replace(/\.$/, '') ?? '';
