/** An interface in the words of a request, which differ from those of a reply. */
import { hasAddress } from '../shared/network.ts';
import * as is from '../shared/schema.ts';
import type { Nat, Nic } from './resources.ts';

/** Where an interface is. An address that is left out is any in the subnet. */
export const placementSchema = is.shape({
  subnetId: is.text,
  'ipv4?': is.text,
  'ipv6?': is.text,
  /** Undefined: as it is. */
  'hasIpv6?': is.flag,
});
export type Placement = is.Static<typeof placementSchema>;

export function hasAddresses(nic: Nic, { subnetId, ipv4, ipv6 }: Placement): boolean {
  const { primaryV4Address: v4, primaryV6Address: v6 } = nic;
  return nic.subnetId === subnetId && hasAddress(ipv4, v4?.address) && hasAddress(ipv6, v6?.address);
}

export function isPlaced(nic: Nic, placement: Placement): boolean {
  const { hasIpv6 } = placement;
  return hasAddresses(nic, placement) && (hasIpv6 === undefined || hasIpv6 === Boolean(nic.primaryV6Address));
}

export const natOf = (nic: Nic | undefined) => nic?.primaryV4Address?.oneToOneNat;

/** With no address, it asks for a dynamic one. */
export function natSpec({ address, dnsRecords }: Nat): object {
  return { ipVersion: 'IPV4', address: address || undefined, dnsRecordSpecs: dnsRecords };
}

/** An address spec replaces all that the address had, so the DNS records of `present` are asked for again. */
export function addressSpecs(
  { subnetId, ipv4, ipv6, hasIpv6 }: Placement,
  nat: Nat | undefined,
  present?: Nic,
) {
  const { primaryV4Address: v4, primaryV6Address: v6 } = present ?? {};
  const hasIpv4 = !present || Boolean(v4 ?? ipv4 ?? nat) || hasIpv6 === false;
  return {
    subnetId,
    primaryV4AddressSpec: hasIpv4
      ? { address: ipv4, oneToOneNatSpec: nat && natSpec(nat), dnsRecordSpecs: v4?.dnsRecords }
      : undefined,
    primaryV6AddressSpec: (hasIpv6 ?? v6) ? { address: ipv6, dnsRecordSpecs: v6?.dnsRecords } : undefined,
  };
}

/** `placement`, with the addresses of `present` for those that it leaves open, if they are in its subnet. */
export function keepingAddresses(placement: Placement, present: Nic): Placement {
  if (present.subnetId !== placement.subnetId) return placement;
  const { ipv4 = present.primaryV4Address?.address, ipv6 = present.primaryV6Address?.address } = placement;
  return { ...placement, ipv4, ipv6 };
}

export const placeOf = (nic: Nic) => keepingAddresses({ subnetId: nic.subnetId }, nic);
