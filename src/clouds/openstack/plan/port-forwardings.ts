/** Neutron deletes a port's forwardings with the port, and Nova deletes a port that it made with the server. */
import type { Obstacle } from '../../../plan/cloud.ts';
import * as is from '../../shared/schema.ts';
import { attachedPorts, outlivesServer, type Dependents } from '../observe.ts';
import { ipv4sOf } from '../ports.ts';
import type { OpenStackClient } from '../session/client.ts';

const forwarder = is.shape({
  floating_ip_address: is.text,
  'port_forwardings?': is.list(is.shape({ internal_ip_address: is.text, 'internal_port_id?': is.text })),
});

export async function forwardingObstacles(api: OpenStackClient, dependents: Dependents): Promise<Obstacle[]> {
  const ports = attachedPorts(dependents).filter((port) => !outlivesServer(dependents, port));
  if (ports.length === 0) return [];
  // An address with forwardings is on no port, so no filter finds it.
  const addresses = await api.list('network', '/floatingips', 'floatingips', forwarder);
  return ports.flatMap((port) =>
    addresses
      .filter(({ port_forwardings = [] }) =>
        port_forwardings.some(({ internal_port_id: id, internal_ip_address: address }) =>
          id === undefined ? ipv4sOf(port).includes(address) : id === port.id,
        ),
      )
      .map(({ floating_ip_address }) => ({
        field: 'networkInterfaces',
        reason: 'Unsupported' as const,
        message: `${floating_ip_address} has port forwardings to the port ${port.id}, which Nova deletes with the VM. Remove them, and make them again once the VM is replaced.`,
      })),
  );
}
