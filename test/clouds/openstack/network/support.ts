import { randomInt } from 'node:crypto';
import { expect } from 'chai';
import { answers } from '../member.ts';
import type { Json } from '../../../support/json.ts';
import { names } from '../../../support/cloud-names.ts';
import type { World } from '../../../support/world.ts';
import { deleted, networkId } from '../storage/support.ts';

export const CREATE_PORT = { service: 'network', method: 'POST', path: /\/ports$/ };
export const ALLOCATE = { service: 'network', method: 'POST', path: /\/floatingips$/ };

export async function subnetOf(world: World, network = names.network): Promise<Json> {
  return (await world.cloud.neutron.read(`/subnets?network_id=${await networkId(world, network)}`))
    .subnets[0];
}

/** From the far end of the subnet, which the cloud does not hand out soon. It needs a /21 or more. */
export async function freeAddress(world: World, network = names.network): Promise<string> {
  const [a, b, c] = (await subnetOf(world, network)).allocation_pools[0].end.split('.').map(Number);
  const address = [a, b, c - randomInt(4), randomInt(1, 250)].join('.');
  const { ports } = await world.cloud.neutron.read(`/ports?fixed_ips=ip_address%3D${address}`);
  return ports.length === 0 ? address : freeAddress(world, network);
}

export async function portsOf({ cloud }: World, serverId: string): Promise<Json[]> {
  return (await cloud.neutron.read(`/ports?device_id=${serverId}`)).ports;
}

export const addressesOf = (ports: Json[]): string[] =>
  ports.flatMap(({ fixed_ips }) => fixed_ips.map(({ ip_address }) => ip_address));

/** Undefined once it is gone. */
export async function port({ cloud }: World, id: string): Promise<Json> {
  return (await cloud.neutron.get(`/ports/${id}`)).body.port;
}

/** Undefined once it is released. */
export async function floating({ cloud }: World, address: string): Promise<Json> {
  return (await cloud.neutron.read(`/floatingips?floating_ip_address=${address}`)).floatingips[0];
}

/** What carries this test's marker. */
export async function marked(
  { cloud, namespace }: World,
  collection: 'ports' | 'floatingips',
): Promise<Json[]> {
  const items = (await cloud.neutron.read(`/${collection}`))[collection];
  return items.filter(({ description }) => description.endsWith(`drover-cluster=${namespace}`));
}

/** A port of the user's. */
export async function makePort(world: World, network = names.network, fields: object = {}): Promise<Json> {
  const body = { port: { network_id: await networkId(world, network), ...fields } };
  const made = (await answers(201, world.cloud.neutron.post('/ports', body))).port;
  world.cloud.keep('ports', made.id);
  return made;
}

/** A floating address of the user's. */
export async function allocate(world: World, port_id?: string, fixed_ip_address?: string): Promise<string> {
  const floating_network_id = await networkId(world, names.publicNetwork);
  const body = { floatingip: { floating_network_id, port_id, fixed_ip_address } };
  const { floatingip } = await answers(201, world.cloud.neutron.post('/floatingips', body));
  world.cloud.keep('floatingips', floatingip.id);
  return floatingip.floating_ip_address;
}

/** Attaches an interface as someone else would, and gives its port. */
export async function plug(world: World, serverId: string, interfaceAttachment: object): Promise<Json> {
  const reply = world.cloud.nova.post(`/servers/${serverId}/os-interface`, { interfaceAttachment });
  return port(world, (await answers(200, reply)).interfaceAttachment.port_id);
}

export async function groupIds({ cloud }: World, ...groups: string[]): Promise<string[]> {
  const { security_groups } = await cloud.neutron.read('/security-groups');
  return groups.map((group) => security_groups.find(({ name }) => name === group).id);
}

export async function expectGroups(world: World, serverId: string, ...groups: string[]) {
  const [ports, ids] = [await portsOf(world, serverId), await groupIds(world, ...groups)];
  expect(ports).not.to.have.length(0);
  for (const { security_groups } of ports) expect(security_groups).to.have.members(ids);
}

/** Runs `play` with a network of its own, and then deletes the object `web` and the network. */
export async function withNetwork(
  world: World,
  { subnets, ...fields }: { subnets: { cidr: string; [field: string]: unknown }[]; [field: string]: unknown },
  play: (id: string) => Promise<unknown>,
) {
  const { cloud } = world;
  const body = { network: { name: `${world.namespace}-own`, ...fields } };
  const { id } = (await answers(201, cloud.neutron.post('/networks', body))).network;
  const portsLeft = async () =>
    (await cloud.neutron.read(`/ports?network_id=${id}`)).ports.filter(
      ({ device_owner }) => !device_owner.startsWith('network:'),
    );
  try {
    for (const subnet of subnets) {
      const ip_version = subnet.cidr.includes(':') ? 6 : 4;
      await answers(
        201,
        cloud.neutron.post('/subnets', { subnet: { network_id: id, ip_version, ...subnet } }),
      );
    }
    await play(id);
    await deleted(world);
    expect(await portsLeft()).to.deep.equal([]);
  } finally {
    await world.stopOperator();
    for (const left of await portsLeft()) await cloud.remove('ports', left.id);
    await cloud.neutron.delete(`/networks/${id}`);
  }
}
