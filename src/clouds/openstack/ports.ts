/** Reading Neutron's ports and floating addresses. */
import ipaddr from 'ipaddr.js';
import type { Clock } from '../../runtime/clock.ts';
import { Batches } from './batches.ts';
import { path, type OpenStackClient, type Query } from './session/client.ts';

export interface FixedIp {
  subnet_id?: string;
  ip_address?: string;
}

export interface Port {
  id: string;
  name: string;
  description?: string;
  network_id: string;
  mac_address: string;
  device_id: string;
  fixed_ips: Required<FixedIp>[];
  security_groups?: string[];
  port_security_enabled?: boolean;
  allowed_address_pairs?: object[];
  created_at?: string;
}

export interface FloatingIp {
  id: string;
  description?: string;
  floating_ip_address: string;
  floating_network_id: string;
  port_id: string | null;
  created_at?: string;
}

export async function readPort(api: OpenStackClient, id: string): Promise<Port | undefined> {
  return (await api.find<{ port: Port }>('network', path`/ports/${id}`))?.port;
}

export async function readFloatingIp(api: OpenStackClient, id: string): Promise<FloatingIp | undefined> {
  return (await api.find<{ floatingip: FloatingIp }>('network', path`/floatingips/${id}`))?.floatingip;
}

/** An old Neutron ignores a filter that it does not know, and we must never take all ports for our own. */
async function listExactly<T extends object>(api: OpenStackClient, key: string, query: Query): Promise<T[]> {
  const items = await api.list<T>('network', `/${key}`, key, { query });
  return items.filter((item) =>
    Object.entries(query).every(([field, wanted]) =>
      [wanted].flat().includes((item as Query)[field] as string),
    ),
  );
}

/** Oldest first. */
export async function listPorts(api: OpenStackClient, query: Query): Promise<Port[]> {
  const order = ({ created_at = '', id }: Port) => created_at + id;
  return (await listExactly<Port>(api, 'ports', query)).sort((a, b) => order(a).localeCompare(order(b)));
}

export function listFloatingIps(api: OpenStackClient, query: Query): Promise<FloatingIp[]> {
  return listExactly(api, 'floatingips', query);
}

/** The lists that every comparison and deletion needs. */
export function batchedLists(api: OpenStackClient, clock: Clock) {
  const by = <T>(list: (api: OpenStackClient, query: Query) => Promise<T[]>, field: keyof T & string) =>
    new Batches(
      clock,
      (values) => list(api, { [field]: values }),
      (item) => item[field],
    );
  return {
    portsByDevice: by(listPorts, 'device_id'),
    portsByDescription: by(listPorts, 'description'),
    addressesByPort: by(listFloatingIps, 'port_id'),
    addressesByDescription: by(listFloatingIps, 'description'),
  };
}

/** One IPv6 address has many spellings. */
export function isSameAddress(a: string, b: string): boolean {
  return ipaddr.parse(a).toNormalizedString() === ipaddr.parse(b).toNormalizedString();
}

/** An IPv6 address that is derived from the MAC address. Neutron refuses to be asked for one. */
export function isSelfAssigned(address: string): boolean {
  const bytes = ipaddr.parse(address).toByteArray();
  return bytes[11] === 0xff && bytes[12] === 0xfe;
}

export function hasFixedIps({ fixed_ips }: Port, wanted: FixedIp[]): boolean {
  return wanted.every(({ subnet_id, ip_address }) =>
    fixed_ips.some(
      (held) =>
        (subnet_id ?? held.subnet_id) === held.subnet_id &&
        isSameAddress(ip_address ?? held.ip_address, held.ip_address),
    ),
  );
}

export function hasGroups({ security_groups = [] }: Port, ids: string[]): boolean {
  return security_groups.length === ids.length && ids.every((id) => security_groups.includes(id));
}
