/** Resources as the API shows them, with its habits: numbers as strings, empty ids, and times with no zone. */
import type { Cloud, Port, PublicIp, Server, Volume } from './cloud.ts';
import { GROUPS } from './seed.ts';

const seconds = (ms: number) => new Date(ms).toISOString().replace(/\.\d+/, '');

function addressesOf(cloud: Cloud, port: Port) {
  const entry = (type: string, addr: string) => ({
    addr,
    version: '4',
    'OS-EXT-IPS:type': type,
    'OS-EXT-IPS:port_id': port.id,
    'OS-EXT-IPS-MAC:mac_addr': port.mac,
  });
  return [
    ...cloud.publicIpsOf(port).map(({ address }) => entry('floating', address)),
    entry('fixed', port.address),
  ];
}

export function serverView(cloud: Cloud, server: Server) {
  const { imageIdIn, showsOperator } = cloud.settings;
  const { id, name, description, status, locked, flavor, image, ports, edgeCloud, launchedAt } = server;
  const vpcId = ports[0]?.subnet.vpc_id;
  return {
    ...{ id, name, description, status, locked },
    created: seconds(server.createdAt),
    domain_id: cloud.domainId,
    origin_server_id: server.originId,
    edgecloud_id: edgeCloud.id,
    edgecloud_name: edgeCloud.name,
    tags: [`edgecloud_id=${edgeCloud.id}`],
    geolocation: { city: server.site.city },
    operator: showsOperator ? { name: server.coverage.operator } : undefined,
    flavor: { id: flavor.id, name: flavor.name, vcpus: flavor.vcpus, ram: String(flavor.ram), disk: '0' },
    image: { id: imageIdIn === 'image' ? image.id : '' },
    metadata: {
      image_name: image.name,
      vpc_id: '',
      ...(imageIdIn === 'metering' && { 'metering.image_id': image.id }),
    },
    key_name: server.keyName,
    addresses: vpcId === undefined ? {} : { [vpcId]: ports.flatMap((port) => addressesOf(cloud, port)) },
    security_groups: Object.values(GROUPS).filter((group) =>
      ports.some(({ groupIds }) => groupIds.includes(group.id)),
    ),
    'OS-EXT-STS:task_state': server.task,
    'OS-EXT-SRV-ATTR:user_data': server.userData,
    'OS-SRV-USG:launched_at':
      launchedAt === undefined ? undefined : seconds(launchedAt).replace('Z', '.000000'),
    'os-extended-volumes:volumes_attached': server.volumes
      .map((volume, index) => ({
        id: volume.id,
        bootIndex: index === 0 ? '0' : '',
        device: `/dev/vd${'abc'.charAt(index)}`,
        delete_on_termination: String(index === 0),
      }))
      .reverse(),
  };
}

export function portView({ id, subnet, address, mac, groupIds }: Port, server: Server) {
  return {
    id,
    status: 'ACTIVE',
    device_id: server.id,
    site_id: subnet.site_id,
    network_id: subnet.neutron_network_id,
    mac_address: mac,
    fixed_ips: [{ subnet_id: subnet.neutron_subnet_id, ip_address: address }],
    security_groups: groupIds.toReversed(),
  };
}

export function volumeView({ id, size, type }: Volume) {
  return { id, size, volume_type: type, status: 'in-use', multiattach: false };
}

export function publicIpView({ id, address, siteId, portId = '' }: PublicIp) {
  return {
    id,
    public_ip_address: address,
    site_id: siteId,
    port_id: portId,
    status: portId ? 'ACTIVE' : 'DOWN',
    bandwidth_share_type: 'WHOLE',
  };
}
