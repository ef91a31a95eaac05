import type { Call } from '../call.ts';
import type { Cloud } from '../cloud.ts';
import { refuse } from '../errors.ts';
import { sameText } from '../formats.ts';
import type { Network, Port, SecurityGroup } from '../neutron/model.ts';
import { createPort, deletePort, portWithAddress, updatePort } from '../neutron/ports.ts';
import { isUuid } from '../schema.ts';
import type { NetworkRequest, Server } from './model.ts';
import type { NewServer } from './schemas.ts';

export const AMBIGUOUS_NETWORK = 'Multiple possible networks found, use a Network ID to be more specific.';

/** Checks the `networks` of a create. A port or address is not held until the build gets to it. */
export function checkNetworks(call: Call, asked: NewServer['networks']): NetworkRequest[] {
  const { cloud, projectId } = call;
  if (asked === 'none') return [];
  if (asked === undefined || asked === 'auto' || asked.length === 0)
    return automaticNetwork(call, asked === 'auto');
  const requests = asked.map(({ uuid, port, fixed_ip: address, tag }, index): NetworkRequest => {
    if (!port) return { networkId: checkNetwork(call, uuid, address), address, tag };
    if (asked.findIndex((other) => other.port === port) !== index) {
      refuse(400, `Port ID '${port}' was specified twice: you cannot attach a port multiple times.`);
    }
    if (address) {
      const reason = 'the two cannot be specified together.';
      refuse(400, `Specified Fixed IP '${address}' cannot be used with port '${port}': ${reason}`);
    }
    const found = freePort(call, port, 400);
    if (found.fixed_ips.length === 0) refuse(400, `Port ${port} requires a FixedIP in order to be used.`);
    return { portId: port, tag };
  });
  const needed = requests.filter(({ portId }) => !portId).length;
  if (
    needed > 0 &&
    cloud.networking.ports.countOwnedBy(projectId) + needed > (cloud.quotasOf(projectId).ports ?? Infinity)
  ) {
    refuse(403, 'Maximum number of ports exceeded');
  }
  return requests;
}

export function freePort({ cloud, projectId }: Call, id: string, statusIfMissing: number): Port {
  const port = cloud.networking.ports.getOwned(projectId, id);
  if (!port) refuse(statusIfMissing, `Port id ${id} could not be found.`);
  return port.device_id ? refuse(409, `Port ${id} is still in use.`) : port;
}

function checkNetwork(
  { cloud, projectId }: Call,
  id: string | undefined,
  address: string | undefined,
): string {
  if (id === undefined) refuse(400, "Bad network format: missing 'uuid'");
  if (!isUuid(id)) refuse(400, `Bad networks format: network uuid is not in proper format (${id})`);
  const network =
    cloud.networking.findNetwork(projectId, id) ?? refuse(400, `Network ${id} could not be found.`);
  const holder = address ? portWithAddress(cloud.networking, network, address) : undefined;
  if (address && holder)
    refuse(400, `Fixed IP address ${address} is already in use on instance ${holder.device_id}.`);
  if (network.subnets.length === 0)
    refuse(400, `Network ${id} requires a subnet in order to boot instances on.`);
  return id;
}

function automaticNetwork(
  { cloud: { networking }, projectId }: Call,
  mayAllocate: boolean,
): NetworkRequest[] {
  const networks = networking.networks.ownedBy(projectId);
  if (networks.length > 1) refuse(409, AMBIGUOUS_NETWORK);
  if (networks.length === 0 && mayAllocate) {
    const network = networking.addNetwork(projectId, { name: 'auto_allocated_network' });
    networking.addSubnet(network, '10.0.0.0/16', { name: 'auto_allocated_subnet_v4' });
    networks.push(network);
  }
  return networks.map(({ id }) => ({ networkId: id }));
}

export function findSecurityGroup({ cloud, projectId }: Call, nameOrId: string): SecurityGroup | undefined {
  const groups = cloud.networking.securityGroups.ownedBy(projectId);
  const found = groups.filter(({ id, name }) => id === nameOrId || sameText(name, nameOrId));
  if (found.length > 1) {
    refuse(
      409,
      `Multiple security_group matches found for name '${nameOrId}', use an ID to be more specific.`,
    );
  }
  return found[0];
}

/** Plugs in a given port, or makes one. Only a port that Nova makes gets `securityGroups`. */
export function plug(cloud: Cloud, server: Server, request: NetworkRequest, securityGroups?: string[]): Port {
  const { networking } = cloud;
  const make = (network: Network) =>
    createPort(cloud, server.projectId, network, {
      fixed_ips: request.address ? [{ ip_address: request.address }] : undefined,
      security_groups: securityGroups,
    });
  const port = request.portId
    ? networking.port(server.projectId, request.portId)
    : make(networking.network(server.projectId, request.networkId ?? ''));
  if (port.device_id) refuse(409, `Port ${port.id} is still in use.`);
  updatePort(networking, port, { device_id: server.id, ...binding(server) });
  server.interfaces.set(port.id, { madeByNova: !request.portId, tag: request.tag });
  return port;
}

export function unplug({ networking }: Cloud, server: Server, port: Port): void {
  if (server.interfaces.get(port.id)?.madeByNova) deletePort(networking, port);
  else updatePort(networking, port, { device_id: '', device_owner: '', status: 'DOWN' });
  server.interfaces.delete(port.id);
}

export function unplugAll(cloud: Cloud, server: Server): void {
  for (const port of portsOf(cloud, server)) unplug(cloud, server, port);
  server.addresses = [];
}

/** After the server has moved to another host, or left its own. */
export function rebindPorts(cloud: Cloud, server: Server): void {
  for (const port of portsOf(cloud, server)) updatePort(cloud.networking, port, binding(server));
}

function binding({ host }: Server): Partial<Port> {
  return host ? { device_owner: `compute:${host.zone}`, status: 'ACTIVE' } : { status: 'DOWN' };
}

export function portsOf(cloud: Cloud, server: Server): Port[] {
  return cloud.networking.portsByDevice.ownedBy(server.id);
}

export function refreshAddresses(cloud: Cloud, server: Server): void {
  const { networking } = cloud;
  server.addresses = portsOf(cloud, server).flatMap((port) => {
    const common = { network: networking.networks.get(port.network_id)?.name ?? '', mac: port.mac_address };
    const floating = networking.floatingIpsByPort.ownedBy(port.id);
    return [
      ...port.fixed_ips.map(({ ip_address }) => ({ ...common, address: ip_address, type: 'fixed' as const })),
      ...floating.map((ip) => ({ ...common, address: ip.floating_ip_address, type: 'floating' as const })),
    ];
  });
}

/** Nova's copy of the addresses follows Neutron a phase late. */
export function followNeutron(cloud: Cloud): void {
  cloud.networking.notify = (deviceId) => {
    const server = cloud.compute.find(deviceId);
    if (server) cloud.soon(() => refreshAddresses(cloud, server));
  };
}
