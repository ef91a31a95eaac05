/** A successor's guest sees its interfaces and volumes in the order that the old one did, whatever that of the spec. */
import { attachedPorts, type Observed } from '../observe.ts';
import { inGuestOrder, isOrderKnown, volumesInGuestOrder } from '../order.ts';
import type { Port } from '../ports.ts';
import { matchNics } from './nics.ts';

/** The copy of a port has another id, and the same addresses. `status.inherited.order` stores these. */
export const keysOf = ({ network_id, fixed_ips }: Port) =>
  fixed_ips.map(({ ip_address }) => `${network_id}/${ip_address}`);

/** The addresses of the VM being replaced, and then the ids of its volumes. */
export function guestOrder(observed: Observed): string[] {
  const { server, target, intent, devices } = observed;
  if (!server) return intent.inherited?.order ?? [];
  const { wanted, others } = matchNics(observed);
  const listed = target.nics.flatMap((nic) => wanted.get(nic) ?? []);
  const ports = [...listed, ...others].filter(({ device_id }) => device_id === server.id);
  return [
    ...inGuestOrder(server, ports).flatMap(keysOf),
    ...volumesInGuestOrder(server, devices).map(({ id }) => id),
  ];
}

/** Where Nova does not tell, the spec does. On a VM that Drover made, the interfaces that it does not list came later. */
export function orderWarning(observed: Observed, others: Port[]): string | undefined {
  const { server, intent } = observed;
  if (!server || !intent.owner.adopted || others.length === 0) return undefined;
  if (isOrderKnown(server, attachedPorts(observed))) return undefined;
  return "Nova does not show the order of the VM's interfaces in full, so the new VM may get them in another. To settle it, list them all in networkInterfaces as the guest has them.";
}
