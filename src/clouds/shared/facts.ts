/** What adapters share when they report on a VM. */

import type { VmFacts } from '../../api/instance-status.ts';

type Interfaces = NonNullable<VmFacts['networkInterfaces']>;

/** The best address is public before private, and IPv4 before IPv6. With a `primary` interface, only its addresses count. */
export function networkFacts(
  networkInterfaces: Interfaces,
  primary: Interfaces[number] | undefined,
  fallback: Pick<VmFacts, 'accessIPv4' | 'accessIPv6'> = {},
): VmFacts {
  const first = (kind: 'publicIP' | 'ipv4' | 'ipv6') =>
    (primary ? [primary] : networkInterfaces).find((nic) => nic[kind])?.[kind];
  const accessIPv4 = first('publicIP') ?? first('ipv4') ?? fallback.accessIPv4;
  const accessIPv6 = first('ipv6') ?? fallback.accessIPv6;
  return { networkInterfaces, accessIPv4, accessIPv6, address: accessIPv4 ?? accessIPv6 };
}
