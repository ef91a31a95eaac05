/** What adapters share when they report on a VM. */

import type { VmFacts } from '../../api/instance-status.ts';
import type { Storage } from '../../plan/disks/model.ts';
import { nameInSpec } from '../../plan/disks/ownership.ts';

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

/** The disks on the VM. `spell` gives an id as a manifest would have it. */
export function diskFacts(storage: Storage, spell = (id: string) => id): NonNullable<VmFacts['disks']> {
  return storage.disks
    .filter(({ attachment }) => attachment)
    .map(({ id, attachment, sizeGiB, type }) => ({
      id: spell(id),
      name: nameInSpec(storage, id),
      boot: attachment?.isBoot || undefined,
      sizeGiB: Math.floor(sizeGiB) || undefined,
      type,
    }));
}

/** As Kubernetes writes a time. One with no zone is UTC. */
export function timeOf(time: string | number | null | undefined): string | undefined {
  const date = new Date(typeof time === 'string' ? time.replace(/(T[\d:.]+)$/, '$1Z') : (time ?? NaN));
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString().replace(/\.\d+Z$/, 'Z');
}
