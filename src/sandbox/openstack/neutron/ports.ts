import type { Cloud } from '../cloud.ts';
import { refuse } from '../errors.ts';
import { canonicalAddress } from './address-pool.ts';
import { checkQuota, disassociate } from './floating-ips.ts';
import type { FixedIp, Network, Port, Subnet } from './model.ts';
import type { Networking } from './networking.ts';

export type PortFields = Partial<Omit<Port, 'fixed_ips'>> & { fixed_ips?: Partial<FixedIp>[] };

/** Neutron's policy leaves some fields to a network's owner. It is asked before any address is looked at. */
export function checkPortPolicy(
  cloud: Cloud,
  verb: 'create' | 'update',
  network: Network,
  fields: PortFields,
): void {
  if (!network.shared || cloud.settings.allowChosenSharedAddress) return;
  const reserved = fields.fixed_ips?.some(({ ip_address }) => ip_address)
    ? 'fixed_ips:ip_address'
    : ['mac_address', 'port_security_enabled', 'allowed_address_pairs'].find((key) => key in fields);
  if (reserved === undefined) return;
  refuse(
    403,
    `(rule:${verb}_port and rule:${verb}_port:${reserved}) is disallowed by policy`,
    'PolicyNotAuthorized',
  );
}

export function createPort(cloud: Cloud, projectId: string, network: Network, fields: PortFields): Port {
  const { networking } = cloud;
  checkPortPolicy(cloud, 'create', network, fields);
  if (network.project_id !== projectId && !network.shared)
    refuse(403, `Tenant ${projectId} not allowed to create port on this network`);
  checkQuota('port', networking.ports.countOwnedBy(projectId), cloud.quotasOf(projectId).ports);
  const secured = fields.port_security_enabled ?? network.port_security_enabled;
  const defaultGroups = networking.securityGroups.ownedBy(projectId).filter(({ name }) => name === 'default');
  const port: Port = {
    ...networking.newResource('port', projectId),
    name: '',
    network_id: network.id,
    mac_address: networking.newMacAddress(),
    admin_state_up: true,
    status: 'DOWN',
    device_id: '',
    device_owner: '',
    port_security_enabled: secured,
    allowed_address_pairs: [],
    extra_dhcp_opts: [],
    'binding:vnic_type': 'normal',
    ...fields,
    security_groups: fields.security_groups ?? (secured ? defaultGroups.map(({ id }) => id) : []),
    fixed_ips: [],
  };
  checkSecurity(networking, port);
  setAddresses(networking, port, chooseAddresses(networking, port, fields.fixed_ips));
  networking.portsByDevice.add(port);
  return networking.ports.add(port);
}

export function updatePort(networking: Networking, port: Port, { fixed_ips, ...fields }: PortFields): void {
  checkSecurity(networking, { ...port, ...fields });
  if (fixed_ips) setAddresses(networking, port, chooseAddresses(networking, port, fixed_ips));
  networking.notify(port.device_id);
  const moves = fields.device_id !== undefined && fields.device_id !== port.device_id;
  if (moves) networking.portsByDevice.delete(port);
  Object.assign(port, fields);
  if (moves) networking.portsByDevice.add(port);
  networking.touch(port);
}

export function deletePort(networking: Networking, port: Port): void {
  for (const address of networking.floatingIpsByPort.ownedBy(port.id)) disassociate(networking, address);
  for (const address of networking.floatingIps.ownedBy(port.project_id))
    address.port_forwardings &&= address.port_forwardings.filter((each) => each.internal_port_id !== port.id);
  setAddresses(networking, port, []);
  networking.ports.delete(port);
  networking.portsByDevice.delete(port);
  networking.notify(port.device_id);
}

/** The port that holds an address on a network, if any. */
export function portWithAddress(networking: Networking, network: Network, address: string): Port | undefined {
  const canonical = canonicalAddress(address);
  const holders = networking
    .subnetsOf(network)
    .map((subnet) => networking.poolOf(subnet).holderOf(canonical));
  return networking.ports.get(holders.find(Boolean) ?? '');
}

function checkSecurity(networking: Networking, port: Port): void {
  const groups = port.security_groups;
  const twice = groups.find((id, index) => groups.indexOf(id) !== index);
  if (twice)
    refuse(400, `Invalid input for security_groups. Reason: Duplicate items in the list: '${twice}'.`);
  for (const id of groups) networking.securityGroup(port.project_id, id);
  if (groups.length > 0 && !port.port_security_enabled) {
    const message =
      'Port security must be enabled and port must have an IP address in order to use security groups.';
    refuse(400, message, 'PortSecurityAndIPRequiredForSecurityGroups');
  }
}

/** With nothing asked for, a port gets one address of each IP version that its network has. */
function chooseAddresses(
  networking: Networking,
  port: Port,
  asked: Partial<FixedIp>[] | undefined,
): FixedIp[] {
  const subnets = networking.subnetsOf(networking.network(port.project_id, port.network_id));
  if (asked) return asked.map((wish) => grantAddress(networking, port, subnets, wish));
  return [4, 6]
    .map((version) => subnets.filter((subnet) => subnet.ip_version === version))
    .filter((family) => family.length > 0)
    .map((family) => anyAddress(networking, port, family));
}

const isAutomatic = (subnet: Subnet) => /^(slaac|dhcpv6-stateless)$/.test(subnet.ipv6_address_mode ?? '');

function anyAddress(networking: Networking, port: Port, subnets: Subnet[]): FixedIp {
  for (const subnet of subnets) {
    const pool = networking.poolOf(subnet);
    const address = isAutomatic(subnet) ? pool.derivedFrom(port.mac_address) : pool.nextFree();
    if (address) return { subnet_id: subnet.id, ip_address: address };
  }
  refuse(409, `No more IP addresses available on network ${port.network_id}.`, 'IpAddressGenerationFailure');
}

function grantAddress(
  networking: Networking,
  port: Port,
  subnets: Subnet[],
  wish: Partial<FixedIp>,
): FixedIp {
  const named = wish.subnet_id ? networking.subnet(port.project_id, wish.subnet_id) : undefined;
  if (named && !subnets.includes(named)) {
    const reason = `Failed to create port on network ${port.network_id}, because fixed_ips included invalid subnet`;
    refuse(400, `Invalid input for operation: ${reason} ${named.id}.`, 'InvalidInput');
  }
  if (!wish.ip_address) {
    const reason = 'IP allocation requires subnet_id or ip_address';
    if (!named) refuse(400, `Invalid input for operation: ${reason}.`, 'InvalidInput');
    return anyAddress(networking, port, [named]);
  }
  const address = canonicalAddress(wish.ip_address);
  const subnet = (named ? [named] : subnets).find((each) => networking.poolOf(each).contains(address));
  if (!subnet) {
    const where = named ? 'the specified subnet' : 'any of the subnets on the specified network';
    const type = named ? 'InvalidIpForSubnet' : 'InvalidIpForNetwork';
    refuse(400, `IP address ${address} is not a valid IP for ${where}.`, type);
  }
  if (isAutomatic(subnet) && networking.poolOf(subnet).holderOf(address) !== port.id) {
    const reason = `on subnet ${subnet.id} as the subnet is configured for automatic addresses`;
    refuse(400, `IPv6 address ${address} cannot be directly assigned to a port ${reason}`);
  }
  if ((networking.poolOf(subnet).holderOf(address) ?? port.id) !== port.id) {
    refuse(
      409,
      `IP address ${address} already allocated in subnet ${subnet.id}`,
      'IpAddressAlreadyAllocated',
    );
  }
  return { subnet_id: subnet.id, ip_address: address };
}

function setAddresses(networking: Networking, port: Port, addresses: FixedIp[]): void {
  const poolOf = ({ subnet_id }: FixedIp) => networking.poolOf(networking.subnet(port.project_id, subnet_id));
  for (const old of port.fixed_ips) poolOf(old).release(old.ip_address);
  for (const next of addresses) poolOf(next).hold(next.ip_address, port.id);
  // Neutron's database sorts them as text, so the order that was asked for is lost.
  port.fixed_ips = addresses.toSorted((a, b) => (a.ip_address < b.ip_address ? -1 : 1));
}
