import { formerOrder } from '../../plan/order.ts';
import { pathOf } from './paths.ts';
import type { NicSettings } from './resources.ts';
import type { Dependents } from './storage.ts';

/** No two interfaces of a VM share a subnet, and a spec may name only the network. */
export const keysOf = ({
  networkAttachment,
  subnetwork,
  network,
}: Pick<NicSettings, 'networkAttachment' | 'subnetwork' | 'network'>) =>
  [networkAttachment, subnetwork, network].flatMap((link) => (link ? [pathOf(link)] : []));

export function guestOrder(dependents: Dependents): string[] {
  const { nics = [], disks = [] } = dependents.vm ?? {};
  return formerOrder(dependents, [...nics.flatMap(keysOf), ...disks.map(({ source }) => source)]);
}
