import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { eventually } from '../../../support/eventually.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World } from '../../../support/world.ts';
import { answers } from '../member.ts';
import {
  created,
  edited,
  expectRefusal,
  imported,
  makeServerWith,
  replaced,
  settled,
} from '../storage/support.ts';
import { addressesOf, allocate, floating, freeAddress, makePort, portsOf, subnetOf } from './support.ts';

const A = { network: names.network };
const MOVE = { service: 'network', method: 'PUT', path: /\/floatingips\// };

/** Two fixed addresses, in the order in which Neutron shows them. */
const twoAddresses = async (world: World) => [await freeAddress(world), await freeAddress(world)].sort();
const asFixedIps = (addresses: string[]) => ({ fixed_ips: addresses.map((ip_address) => ({ ip_address })) });

const boundTo = (world: World, addresses: string[]) =>
  Promise.all(addresses.map(async (address) => (await floating(world, address)).fixed_ip_address));

/** Someone else's VM. Its port, which Nova made, has two fixed addresses and a floating one on each. */
async function makeDoubleServer(world: World) {
  const id = await makeServerWith(world, { availability_zone: names.zoneA });
  const [port] = await portsOf(world, id);
  const fixed = await twoAddresses(world);
  await answers(200, world.cloud.neutron.put(`/ports/${port.id}`, { port: asFixedIps(fixed) }));
  const exposed = [await allocate(world, port.id, fixed[0]), await allocate(world, port.id, fixed[1])];
  await eventually(async () =>
    expect(JSON.stringify((await world.cloud.server(id)).addresses)).to.include(`"${exposed[1]}"`),
  );
  return { id, fixed, exposed };
}

describe('OpenStack: a port with several IPv4 addresses', () => {
  scenario('gets a floating address on the first that has none', async (world) => {
    const fixed = await twoAddresses(world);
    const { id: port } = await makePort(world, names.network, asFixedIps(fixed));
    const { address } = await created(world, { ...BASIC, networkInterfaces: [{ port, publicIP: {} }] });
    expect(await boundTo(world, [address])).to.deep.equal([fixed[0]]);

    // Taking Drover's marker off it is an update too.
    world.cloud.keep('floatingips', (await floating(world, address)).id);
    await edited(world, { networkInterfaces: [{ port, publicIP: { address } }] });
    expect(await floating(world, address)).to.include({ description: '', fixed_ip_address: fixed[0] });

    await edited(world, { networkInterfaces: [{ port }] });
    const theirs = await allocate(world, port, fixed[0]);
    const status = await edited(world, { networkInterfaces: [{ port, publicIP: { address } }] });
    expect(await boundTo(world, [theirs, address])).to.deep.equal(fixed);
    expect(status.address).to.equal(address);
  });

  for (const isListed of [true, false]) {
    const title = `hands each floating address on as it was bound, ${isListed ? 'after an import' : 'if the spec lists no interface'}`;
    scenario(title, async (world) => {
      const { id, fixed, exposed } = await makeDoubleServer(world);
      const { omissions } = await imported(world, id, isListed ? {} : { networkInterfaces: undefined });
      const next = await replaced(world, { zone: names.zoneB });
      expect(addressesOf(await portsOf(world, next.id))).to.deep.equal(fixed);
      expect(await boundTo(world, exposed)).to.deep.equal(fixed);
      expect(next.history[0]).to.include({ goal: 'Replace', outcome: 'Succeeded' });
      expect(omissions.join()).to.include(`the floating address ${exposed[1]}`);
    });
  }

  scenario('keeps its other addresses when the spec changes one', async (world) => {
    const { id, fixed, exposed } = await makeDoubleServer(world);
    const publicIP = { address: exposed[1] };
    const { status } = await imported(world, id, { networkInterfaces: [{ ...A, ipv4: fixed[1], publicIP }] });
    expect(status.networkInterfaces[0]).to.include({ ipv4: fixed[1], publicIP: exposed[1] });

    const [ipv4, other] = [await freeAddress(world), await allocate(world)];
    await edited(world, { networkInterfaces: [{ ...A, ipv4, publicIP }] });
    expect(await boundTo(world, exposed)).to.deep.equal([fixed[0], ipv4]);
    await edited(world, { networkInterfaces: [{ ...A, ipv4, publicIP: { address: other } }] });
    expect(await boundTo(world, [...exposed, other])).to.deep.equal([fixed[0], null, ipv4]);

    const last = await freeAddress(world);
    await replaced(world, {
      zone: names.zoneB,
      networkInterfaces: [{ ...A, ipv4: last, publicIP: { address: other } }],
    });
    expect(await boundTo(world, [exposed[0], other])).to.deep.equal([fixed[0], last]);
    await edited(world, { networkInterfaces: [{ ...A, ipv4: last }] });
    expect(await boundTo(world, [exposed[0], other])).to.deep.equal([fixed[0], null]);
  });

  scenario('is not moved to a subnet without an address to bind to', { simulator: {} }, async (world) => {
    const { id, exposed } = await makeDoubleServer(world);
    await imported(world, id);
    const subnet = { network_id: (await subnetOf(world)).network_id, ip_version: 4, cidr: '10.99.0.0/24' };
    const made = (await answers(201, world.cloud.neutron.post('/subnets', { subnet }))).subnet;
    world.clock.skip(5000);
    const networkInterfaces = [{ ...A, subnet: made.id, publicIP: { address: exposed[0] } }];
    await expectRefusal(world, { networkInterfaces }, 'Unsupported', 'several IPv4 addresses');
  });

  scenario('a replacement that loses a floating address has not succeeded', async (world) => {
    const { id, exposed } = await makeDoubleServer(world);
    await imported(world, id);
    const path = `/floatingips/${(await floating(world, exposed[1])).id}`;
    const NeutronError = { type: 'PolicyNotAuthorized', message: 'Not this one.', detail: '' };
    world.cloud.faults.answer(
      { ...MOVE, path: new RegExp(`${path}$`) },
      { status: 403, body: { NeutronError } },
    );
    const { history } = await replaced(world, { zone: names.zoneB });
    expect(history[0]).to.include({ goal: 'Replace', outcome: 'Failed' });
    expect(history[0].message).to.include(`attach the address ${exposed[1]}`);
  });

  scenario('nor has one whose address someone releases meanwhile', { simulator: {} }, async (world) => {
    const { id, exposed } = await makeDoubleServer(world);
    await imported(world, id);
    const held = world.cloud.faults.hang(world.cloud.calls.delete, { afterActing: true });
    await world.edit('web', { zone: names.zoneB });
    await world.approve('web');
    await held.struck;
    await world.cloud.remove('floatingips', (await floating(world, exposed[1])).id);
    held.remove();
    const { history } = await settled(world);
    expect(history[0]).to.include({ goal: 'Replace', outcome: 'Failed' });
    expect(history[0].message).to.include(`attach the address ${exposed[1]}`);
  });
});
