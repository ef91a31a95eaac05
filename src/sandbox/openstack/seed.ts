import { randomUUID } from 'node:crypto';
import type { Cloud } from './cloud.ts';
import { ADMIN_PROJECT_ID, UPLOADED, type Image } from './glance/images.ts';
import type { User } from './keystone/directory.ts';
import { createPort } from './neutron/ports.ts';
import { addKeyPair } from './nova/key-pairs.ts';
import type { Flavor } from './nova/model.ts';

/** Each range has room for 65,000 servers. */
const NETWORKS = {
  private: { routed: true, subnets: { 'private-subnet': '10.10.0.0/16' } },
  backend: { routed: false, subnets: { 'backend-subnet': '10.20.0.0/16' } },
  dualstack: { routed: true, subnets: { 'dualstack-v4': '10.30.0.0/16', 'dualstack-v6': 'fd00:30::/64' } },
};

export type SeededNetwork = keyof typeof NETWORKS;

/** What all projects share. */
export function seedCloud(cloud: Cloud): void {
  for (const [id, name, size] of [
    ['1', 'small', 1],
    ['2', 'medium', 2],
    ['3', 'large', 4],
  ] as const) {
    addFlavor(cloud, { id, name, vcpus: size, ramMiB: 1024 * size, diskGiB: 10 * size });
  }
  for (const name of ['debian-12', 'debian-13']) addImage(cloud, { name });
  const external = cloud.networking.addNetwork(ADMIN_PROJECT_ID, { name: 'public', 'router:external': true });
  cloud.networking.addSubnet(external, '198.18.0.0/16', { name: 'public-subnet', enable_dhcp: false });
}

export function seedProject(
  cloud: Cloud,
  name: string,
  networks = Object.keys(NETWORKS) as SeededNetwork[],
): User {
  const { networking } = cloud;
  const user = cloud.directory.addMember(name);
  const projectId = user.project.id;
  const routerId = randomUUID();
  for (const group of ['default', 'web', 'ssh']) networking.addSecurityGroup(projectId, { name: group });
  addKeyPair(cloud, user.id, 'ops');
  for (const networkName of networks) {
    const { routed, subnets } = NETWORKS[networkName];
    const network = networking.addNetwork(projectId, { name: networkName });
    for (const [subnetName, cidr] of Object.entries(subnets)) {
      const subnet = networking.addSubnet(network, cidr, { name: subnetName });
      if (!routed) continue;
      networking.routers.set(subnet.id, routerId);
      createPort(cloud, projectId, network, {
        device_id: routerId,
        device_owner: 'network:router_interface',
        fixed_ips: [{ ip_address: subnet.gateway_ip }],
        port_security_enabled: false,
        status: 'ACTIVE',
      });
    }
  }
  return user;
}

export function addFlavor(cloud: Cloud, fields: Partial<Flavor> & { name: string }): string {
  const sizes = { vcpus: 1, ramMiB: 1024, diskGiB: 10, ephemeralGiB: 0, swapMiB: 0 };
  const flavor = { id: cloud.ids.uuid('flavor'), ...sizes, extraSpecs: {}, ...fields };
  cloud.compute.flavors.set(flavor.id, flavor);
  return flavor.id;
}

export function addImage(cloud: Cloud, fields: Partial<Image> & { name: string }): string {
  return cloud.images.add({ ...UPLOADED, owner: ADMIN_PROJECT_ID, visibility: 'public', ...fields }).id;
}
