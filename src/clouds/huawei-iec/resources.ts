/** As much of IEC's resources as Drover reads. Any text may be empty, which means unknown. */
import type { Named } from '../shared/names.ts';

export interface Address {
  addr: string;
  'OS-EXT-IPS:type'?: string;
  'OS-EXT-IPS:port_id'?: string;
}

export interface Attachment {
  id: string;
  bootIndex?: string;
  device?: string;
}

export interface Server extends Named {
  status: string;
  description?: string | null;
  locked?: boolean;
  created?: string;
  updated?: string;
  flavor?: Partial<Named>;
  image?: { id?: string };
  metadata?: Record<string, string | undefined>;
  key_name?: string;
  operator?: { name?: string };
  addresses?: Record<string, Address[]>;
  edgecloud_id?: string;
  edgecloud_name?: string;
  origin_server_id?: string;
  'OS-EXT-STS:task_state'?: string;
  'OS-EXT-SRV-ATTR:user_data'?: string;
  'OS-SRV-USG:launched_at'?: string;
  'os-extended-volumes:volumes_attached'?: Attachment[];
}

export interface Port {
  id: string;
  device_id?: string;
  network_id?: string;
  mac_address?: string;
  fixed_ips?: { subnet_id?: string; ip_address?: string }[];
  security_groups?: string[];
}

export interface Volume extends Attachment {
  size?: number;
  volume_type?: string;
}

export interface Site extends Named {
  pools?: { pool_id?: string; operator?: { name?: string } }[];
}

export interface Vpc extends Named {
  mode?: string;
}

export interface Subnet extends Named {
  vpc_id: string;
  site_id: string;
  neutron_network_id?: string;
  neutron_subnet_id?: string;
}

export interface Image extends Named {
  status?: string;
  min_disk?: number;
}

export interface PublicIp {
  id: string;
  public_ip_address: string;
  site_id?: string;
  port_id?: string;
}

export interface Quota {
  type?: string;
  quota?: number;
  used?: number;
}

export const isId = (text: string) => /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(text);

/** A port names its subnet by Neutron's ids, which need not be IEC's. */
export function isIn({ network_id, fixed_ips = [] }: Port, subnet: Subnet): boolean {
  const ids = [subnet.id, subnet.neutron_network_id, subnet.neutron_subnet_id];
  return [network_id, ...fixed_ips.map(({ subnet_id }) => subnet_id)].some((id) => id && ids.includes(id));
}
