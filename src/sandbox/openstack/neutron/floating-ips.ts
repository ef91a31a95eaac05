import type { Cloud } from '../cloud.ts';
import { refuse } from '../errors.ts';
import type { FloatingIp, Network } from './model.ts';
import type { Networking } from './networking.ts';

interface Association {
  port_id?: string | null;
  fixed_ip_address?: string | null;
}

interface FloatingIpRequest extends Association {
  floating_network_id: string;
  floating_ip_address?: string | null;
  description?: string;
}

export function checkQuota(resource: string, used: number, limit = Infinity): void {
  if (used >= limit) refuse(409, `Quota exceeded for resources: ['${resource}'].`, 'OverQuota');
}

function badRequest(reason: string): never {
  refuse(400, `Bad floatingip request: ${reason}.`, 'BadRequest');
}

export function createFloatingIp(cloud: Cloud, projectId: string, wanted: FloatingIpRequest): FloatingIp {
  const { networking } = cloud;
  if (wanted.floating_ip_address && !cloud.settings.allowChosenFloatingIp) {
    const rule = '(rule:create_floatingip and rule:create_floatingip:floating_ip_address)';
    refuse(403, `${rule} is disallowed by policy`, 'PolicyNotAuthorized');
  }
  const network = networking.network(projectId, wanted.floating_network_id);
  if (!network['router:external']) badRequest(`Network ${network.id} is not a valid external network`);
  checkQuota(
    'floatingip',
    networking.floatingIps.countOwnedBy(projectId),
    cloud.quotasOf(projectId).floatingIps,
  );
  const address: FloatingIp = {
    ...networking.newResource('floating IP', projectId),
    description: wanted.description ?? '',
    floating_ip_address: pickAddress(networking, network, wanted.floating_ip_address),
    floating_network_id: network.id,
    router_id: null,
    port_id: null,
    fixed_ip_address: null,
    status: 'DOWN',
  };
  associate(networking, address, wanted);
  externalPool(networking, network).hold(address.floating_ip_address, address.id);
  return networking.floatingIps.add(address);
}

export function associate(networking: Networking, address: FloatingIp, target: Association): void {
  if (!target.port_id) {
    disassociate(networking, address);
    return;
  }
  const port = networking.port(address.project_id, target.port_id);
  const candidates = port.fixed_ips.filter(({ ip_address }) => !ip_address.includes(':'));
  const asked = target.fixed_ip_address;
  if (!asked && candidates.length > 1) {
    badRequest(
      `Port ${port.id} has multiple fixed IPv4 addresses.  Must provide a specific IPv4 address when assigning a floating IP`,
    );
  }
  const fixed = candidates.find(({ ip_address }) => !asked || ip_address === asked);
  if (!fixed && asked) badRequest(`Port ${port.id} does not have fixed ip ${asked}`);
  if (!fixed) badRequest(`Cannot add floating IP to port ${port.id} that has no fixed IPv4 addresses`);
  const routerId = networking.routers.get(fixed.subnet_id);
  if (!routerId) {
    refuse(
      404,
      `External network ${address.floating_network_id} is not reachable from subnet ${fixed.subnet_id}.  ` +
        `Therefore, cannot associate Port ${port.id} with a Floating IP.`,
      'ExternalGatewayForFloatingIPNotFound',
    );
  }
  const neighbours = networking.floatingIpsByPort.ownedBy(port.id);
  if (neighbours.some((other) => other !== address && other.fixed_ip_address === fixed.ip_address)) {
    refuse(
      409,
      `Cannot associate floating IP ${address.floating_ip_address} (${address.id}) with port ${port.id} using ` +
        `fixed IP ${fixed.ip_address}, as that fixed IP already has a floating IP on external network ` +
        `${address.floating_network_id}.`,
      'FloatingIPPortAlreadyAssociated',
    );
  }
  disassociate(networking, address);
  // The status stays DOWN, as on a cloud whose L3 agent has not reported yet.
  Object.assign(address, { port_id: port.id, fixed_ip_address: fixed.ip_address, router_id: routerId });
  networking.floatingIpsByPort.add(address);
  networking.notify(port.device_id);
}

export function disassociate(networking: Networking, address: FloatingIp): void {
  if (!address.port_id) return;
  networking.notify(networking.ports.get(address.port_id)?.device_id ?? '');
  networking.floatingIpsByPort.delete(address);
  Object.assign(address, { port_id: null, fixed_ip_address: null, router_id: null });
}

export function deleteFloatingIp(networking: Networking, address: FloatingIp): void {
  disassociate(networking, address);
  const network = networking.network(address.project_id, address.floating_network_id);
  externalPool(networking, network).release(address.floating_ip_address);
  networking.floatingIps.delete(address);
}

export function floatingIpView(networking: Networking, address: FloatingIp) {
  const port = networking.ports.get(address.port_id ?? '');
  if (!port) return { ...address, port_details: null };
  const { name, network_id, mac_address, admin_state_up, status, device_id, device_owner } = port;
  return {
    ...address,
    port_details: { name, network_id, mac_address, admin_state_up, status, device_id, device_owner },
  };
}

function externalPool(networking: Networking, network: Network) {
  const [subnet] = networking.subnetsOf(network);
  return networking.poolOf(subnet ?? badRequest(`Network ${network.id} does not contain any IPv4 subnet`));
}

function pickAddress(networking: Networking, network: Network, asked: string | null | undefined): string {
  const pool = externalPool(networking, network);
  if (!asked) {
    const message = `No more IP addresses available on network ${network.id}.`;
    return pool.nextFree() ?? refuse(409, message, 'IpAddressGenerationFailure');
  }
  if (!pool.contains(asked)) {
    const message = `IP address ${asked} is not a valid IP for any of the subnets on the specified network.`;
    refuse(400, message, 'InvalidIpForNetwork');
  }
  if (pool.holderOf(asked)) {
    const message = `IP address ${asked} already allocated in subnet ${network.subnets.join()}`;
    refuse(409, message, 'IpAddressAlreadyAllocated');
  }
  return asked;
}
