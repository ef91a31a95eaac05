/** The fixed addresses that an interface asks for, and what becomes of those that its port has. */
import ipaddr from 'ipaddr.js';
import { found } from '../../../plan/lookup.ts';
import type { Observed } from '../observe.ts';
import { hasFixedIps, ipv4sOf, type FixedIp, type Port } from '../ports.ts';
import type { NicTarget } from '../resolve.ts';

export function liesIn(address: string, cidr: string): boolean {
  const [parsed, range] = [ipaddr.parse(address), ipaddr.parseCIDR(cidr)];
  return parsed.kind() === range[0].kind() && parsed.match(range);
}

export const addressesOf = ({ spec }: NicTarget) =>
  [spec.ipv4, spec.ipv6].filter((address) => address !== undefined);

export function fixedIpsOf(nic: NicTarget): FixedIp[] {
  const subnet = found(nic.subnet);
  const addresses = addressesOf(nic);
  const isServed = !subnet || addresses.some((address) => liesIn(address, subnet.cidr));
  return [
    ...addresses.map((ip_address) => ({ ip_address })),
    ...(isServed ? [] : [{ subnet_id: subnet.id }]),
  ];
}

export function fits(nic: NicTarget, port: Port): boolean {
  if (nic.given) return found(nic.given)?.id === port.id;
  return found(nic.network)?.id === port.network_id && hasFixedIps(port, fixedIpsOf(nic));
}

/** A name that no longer resolves, as after a rename, leaves the interface with the port that it had. */
export const isUnresolved = (nic: NicTarget) =>
  [nic.given, nic.network, nic.subnet].some((lookup) => lookup && !found<object>(lookup));

export const needsReaddressing = (nic: NicTarget, port: Port) => !isUnresolved(nic) && !fits(nic, port);

/** The one of the port's IPv4 addresses that the interface speaks of, if it speaks of any. The others are left alone. */
export function governedIpv4({ target }: Observed, nic: NicTarget, port: Port): string | undefined {
  const { ipv4 } = nic.spec;
  const cidr = found(nic.subnet)?.cidr;
  if (ipv4 === undefined && (cidr === undefined || cidr.includes(':'))) return undefined;
  const held = ipv4sOf(port);
  const isAskedBy = (other: NicTarget, address: string) => {
    const range = found(other.subnet)?.cidr;
    return other.spec.ipv4 === undefined
      ? range !== undefined && liesIn(address, range)
      : other.spec.ipv4 === address;
  };
  const asked = [nic, ...target.formerNics].flatMap((each) =>
    held.filter((address) => isAskedBy(each, address)),
  );
  return asked[0] ?? held[0];
}

/** The interface's addresses, and those of the port that they do not replace. */
export function readdressed(observed: Observed, nic: NicTarget, port: Port): FixedIp[] {
  const asksIpv6 = nic.spec.ipv6 !== undefined || found(nic.subnet)?.cidr.includes(':') === true;
  const replaced = governedIpv4(observed, nic, port);
  return [
    ...fixedIpsOf(nic),
    ...port.fixed_ips.filter(({ ip_address }) =>
      ip_address.includes(':') ? !asksIpv6 : ip_address !== replaced,
    ),
  ];
}
