import { formerOrder } from '../../plan/order.ts';
import { placeOf, type Placement } from './nic.ts';
import type { Dependents } from './storage.ts';

export const keysOf = ({ subnetId, ipv4 }: Placement) => [...(ipv4 ? [`${subnetId}/${ipv4}`] : []), subnetId];

export function guestOrder(dependents: Dependents): string[] {
  const { nics = [], attachments = [] } = dependents.vm ?? {};
  const interfaces = nics.toSorted((a, b) => Number(a.index) - Number(b.index)).map(placeOf);
  return formerOrder(dependents, [...interfaces.flatMap(keysOf), ...attachments.map(({ diskId }) => diskId)]);
}
