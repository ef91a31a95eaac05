import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'chai';
import { answers } from '../member.ts';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC } from '../../../support/world.ts';
import {
  created,
  deleted,
  edited,
  expectRefusal,
  networkId,
  REPLACING,
  settled,
} from '../storage/support.ts';
import {
  addressesOf,
  freeAddress,
  makePort,
  marked,
  plug,
  port,
  portsOf,
  subnetOf,
  withNetwork,
} from './support.ts';

const { networkInterfaces, ...UNWIRED } = BASIC;
const [A, B] = [{ network: names.network }, { network: names.otherNetwork }];
const portIds = (status) => status.networkInterfaces.map((nic) => nic.port);

describe('OpenStack: interfaces', () => {
  scenario('are made by network, id, subnet, address and port, in any order', async (world) => {
    const [ipv4, subnet] = [await freeAddress(world), await subnetOf(world, names.otherNetwork)];
    const given = await makePort(world, names.otherNetwork, { name: `${world.namespace}-port` });
    const nics = [
      A,
      { network: await networkId(world) },
      { ...A, ipv4 },
      { subnet: subnet.id },
      { port: given.name },
    ];
    const status = await created(world, { ...BASIC, networkInterfaces: nics });
    const ports = await portsOf(world, status.id);
    expect(ports.map(({ id }) => id)).to.have.members(portIds(status));
    for (const nic of status.networkInterfaces) {
      const held = ports.find(({ id }) => id === nic.port);
      expect([nic.mac, nic.ipv4]).to.deep.equal([held.mac_address, ...addressesOf([held])]);
    }
    expect(status.networkInterfaces.map(({ network }) => network)).to.deep.equal(
      [A, A, A, B, B].map((n) => n.network),
    );
    expect([status.networkInterfaces[2].ipv4, portIds(status)[4]]).to.deep.equal([ipv4, given.id]);
    expect(status.address).to.equal(status.networkInterfaces[0].ipv4);

    const before = world.writes().length;
    const reordered = nics.toReversed().map((nic) => ('ipv4' in nic ? { ...nic, primary: true } : nic));
    const next = await edited(world, { networkInterfaces: reordered });
    expect(portIds(next)).to.deep.equal(portIds(status).toReversed());
    expect(next).to.include({ address: ipv4, accessIPv4: ipv4 });
    expect(world.writes().slice(before)).to.deep.equal([]);

    await deleted(world);
    expect(await port(world, given.id)).to.include({ device_id: '' });
  });

  scenario("are added, readdressed and removed on a running VM, and others' stay", async (world) => {
    const [given, subnet] = [await makePort(world), await subnetOf(world)];
    // The given port is the oldest on its network, and must still not take the place of the VM's own.
    await delay(1000);
    const status = await created(world, BASIC);
    const { id } = status;
    const others = await plug(world, id, { net_id: await networkId(world) });
    const [first, second] = [await freeAddress(world, B.network), await freeAddress(world, B.network)];
    await settled(world, (now) => expect(portIds(now)).to.include(others.id));

    const added = await edited(world, { networkInterfaces: [{ ...B, ipv4: first }, A, { port: given.id }] });
    const [own] = portIds(added);
    expect(portIds(added)).to.deep.equal([own, ...portIds(status), given.id, others.id]);
    expect(addressesOf([await port(world, own)])).to.deep.equal([first]);

    const respelled = [{ ...B, ipv4: second }, { ...A, subnet: subnet.id }, { port: given.id }];
    expect(portIds(await edited(world, { networkInterfaces: respelled }))).to.deep.equal(portIds(added));
    expect(addressesOf([await port(world, own)])).to.deep.equal([second]);

    await world.edit('web', { networkInterfaces: [A], updatePolicy: { restart: 'Approve' } });
    expect(await world.approve('web')).to.include({ impact: 'Restart' });
    await settled(world);
    expect((await portsOf(world, id)).map((each) => each.id)).to.have.members([
      ...portIds(status),
      others.id,
    ]);
    expect(await port(world, own)).to.equal(undefined);
    expect(await port(world, given.id)).to.include({ device_id: '' });
    expect(world.writes().filter((write) => write.includes('/action'))).to.deep.equal([]);
  });

  scenario('one that someone detaches comes back with its port', async (world) => {
    const status = await created(world, {
      ...BASIC,
      networkInterfaces: [{ ...A, ipv4: await freeAddress(world) }],
    });
    await answers(202, world.cloud.nova.delete(`/servers/${status.id}/os-interface/${portIds(status)[0]}`));
    await settled(world, ({ history }) =>
      expect(history[0]).to.include({ goal: 'Update', outcome: 'Succeeded' }),
    );
    expect((await portsOf(world, status.id)).map(({ id }) => id)).to.deep.equal(portIds(status));
  });

  scenario('IPv6 addresses are set, changed in place, and shown', async (world) => {
    await withNetwork(
      world,
      { subnets: [{ cidr: '10.77.0.0/24' }, { cidr: 'fd00:77::/64' }] },
      async (network) => {
        const nic = { network, ipv4: '10.77.0.50', ipv6: 'fd00:77:0::0050' };
        const status = await created(world, { ...BASIC, networkInterfaces: [nic] });
        expect(status).to.include({ address: nic.ipv4, accessIPv4: nic.ipv4, accessIPv6: 'fd00:77::50' });
        const next = await edited(world, { networkInterfaces: [{ network, ipv6: 'fd00:77::51' }] });
        expect(portIds(next)).to.deep.equal(portIds(status));
        expect(addressesOf(await portsOf(world, status.id))).to.have.members([nic.ipv4, 'fd00:77::51']);
      },
    );
  });

  scenario('a replacement keeps an address that comes from the MAC address', async (world) => {
    const subnets = [{ cidr: '10.78.0.0/24' }, { cidr: 'fd00:78::/64', ipv6_address_mode: 'slaac' }];
    await withNetwork(world, { subnets }, async (network) => {
      const status = await created(world, { ...BASIC, networkInterfaces: [{ network }] });
      const chosen = { networkInterfaces: [{ network, ipv6: 'fd00:78::5' }] };
      await expectRefusal(
        world,
        chosen,
        'Unsupported',
        'derives addresses from the MAC address. Remove ipv6.',
      );
      const next = await edited(world, REPLACING);
      expect(next.id).not.to.equal(status.id);
      const { port: _, ...kept } = status.networkInterfaces[0];
      expect(kept.ipv6).to.match(/ff:fe/);
      expect(next.networkInterfaces[0]).to.include(kept);
    });
  });

  scenario('networkMode none makes a VM with no interface, and takes them all off one', async (world) => {
    const { id, address } = await created(world, { ...UNWIRED, openstack: { networkMode: 'none' } });
    expect([address, await portsOf(world, id)]).to.deep.equal([undefined, []]);
    await edited(world, { openstack: null, networkInterfaces: [A] });
    await plug(world, id, { net_id: await networkId(world, B.network) });
    expect(await portsOf(world, id)).to.have.length(2);
    await edited(world, { openstack: { networkMode: 'none' }, networkInterfaces: null });
    expect(await portsOf(world, id)).to.deep.equal([]);

    const auto = { ...REPLACING, openstack: { networkMode: 'auto' } };
    await expectRefusal(
      world,
      auto,
      'ReferenceAmbiguous',
      /openstack.networkMode: .* name it in networkInterfaces/,
    );
  });

  scenario("networkMode auto takes the project's only network", { simulator: {} }, async (world) => {
    const simulator = world.cloud.simulator!;
    simulator.addProject('single', { networks: ['backend'] });
    await world.applySecret('single', { 'clouds.yaml': simulator.cloudsYaml('single') });
    // Cinder's address holds the project's id.
    const { volume, ...endpoints } = world.cloud.account.endpoints;
    await world.applyAccount('single', { endpoints, credentials: { secretRef: { name: 'single' } } });
    const status = await created(world, {
      ...UNWIRED,
      accountRef: { name: 'single' },
      openstack: { networkMode: 'auto' },
    });
    expect(status.networkInterfaces.map(({ network }) => network)).to.deep.equal(['backend']);
    expect(simulator.server(status.id)!.createBody).to.nested.include({ 'server.networks': 'auto' });
  });

  scenario('a VM with no interface is replaced by one with none', { simulator: {} }, async (world) => {
    await created(world, BASIC);
    await edited(world, { networkInterfaces: null });
    expect(await portsOf(world, (await edited(world, REPLACING)).id)).to.deep.equal([]);
  });

  scenario('a new one waits while the VM is shelved', { simulator: {} }, async (world) => {
    const { id } = await created(world, { ...BASIC, powerState: 'Shelved' });
    await world.edit('web', { networkInterfaces: [A, B] });
    await world.reason('web', 'DeferredWhileShelved');
    await edited(world, { powerState: 'Stopped' });
    expect(await portsOf(world, id)).to.have.length(2);
  });

  scenario(
    'a refused create leaves no spare port once the spec is mended',
    { simulator: {} },
    async (world) => {
      const { calls, faults } = world.cloud;
      const refusal = { status: 400, body: { badRequest: { code: 400, message: 'Not today.' } } };
      const fault = faults.answer(calls.create, refusal, { times: 2 });
      await world.apply('web', { ...BASIC, securityGroups: [] });
      await world.reason('web', 'OperationFailed', 'Not today');
      await world.annotate('web', 'reconcileAt', 'again');
      await world.until('web', ({ history }) => expect(history).to.have.length(2));
      expect([fault.hits, (await marked(world, 'ports')).length]).to.deep.equal([2, 1]);

      const status = await edited(world, { networkInterfaces: [B] });
      expect((await marked(world, 'ports')).map(({ id }) => id)).to.deep.equal(portIds(status));
    },
  );

  scenario("a port of ours becomes the user's once the spec names it", { simulator: {} }, async (world) => {
    const status = await created(world, {
      ...BASIC,
      networkInterfaces: [{ ...A, ipv4: await freeAddress(world) }],
    });
    const id = world.cloud.keep('ports', portIds(status)[0]);
    await edited(world, { networkInterfaces: [{ port: id }] });
    await edited(world, { networkInterfaces: [B] });
    await deleted(world);
    expect(await port(world, id)).to.include({ device_id: '' });
  });
});
