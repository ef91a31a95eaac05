import { expect } from 'chai';
import { answers } from '../member.ts';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World } from '../../../support/world.ts';
import { created, deleted, edited, REPLACING, settled } from '../storage/support.ts';
import { allocate, ALLOCATE, floating, freeAddress, makePort, marked, portsOf } from './support.ts';

const A = { network: names.network };
const wired = (...networkInterfaces: object[]) => ({ networkInterfaces });

async function expectOnFirstPort(world: World, status, address = status.address) {
  const [{ port, publicIP, ipv4 }] = status.networkInterfaces;
  expect([publicIP, status.address, status.accessIPv4]).to.deep.equal([address, address, address]);
  expect(await floating(world, address)).to.include({ port_id: port, fixed_ip_address: ipv4 });
}

describe('OpenStack: floating addresses', () => {
  scenario(
    'any one is allocated, kept through drift and a new fixed address, and released',
    async (world) => {
      const status = await created(world, { ...BASIC, ...wired({ ...A, publicIP: {} }) });
      const { address } = status;
      await expectOnFirstPort(world, status);

      const { id } = await floating(world, address);
      await answers(200, world.cloud.neutron.put(`/floatingips/${id}`, { floatingip: { port_id: null } }));
      await world.annotate('web', 'reconcileAt', 'now');
      await expectOnFirstPort(
        world,
        await settled(world, ({ history }) => expect(history).to.have.length(2)),
        address,
      );

      const moved = { ...A, ipv4: await freeAddress(world) };
      await expectOnFirstPort(
        world,
        await edited(world, wired({ ...moved, publicIP: { pool: names.publicNetwork } })),
        address,
      );
      expect(world.cloud.requests.count(ALLOCATE)).to.equal(1);

      expect(await edited(world, wired(moved))).to.include({ address: moved.ipv4 });
      expect(await floating(world, address)).to.equal(undefined);
    },
  );

  scenario('one from a pool gives way to a given one, which is never released', async (world) => {
    const address = await allocate(world);
    await created(world, BASIC);
    const pooled = await edited(world, wired({ ...A, publicIP: { pool: names.publicNetwork } }));
    await expectOnFirstPort(world, pooled);
    await expectOnFirstPort(world, await edited(world, wired({ ...A, publicIP: { address } })), address);
    expect(await marked(world, 'floatingips')).to.deep.equal([]);

    await edited(world, wired(A));
    expect(await floating(world, address)).to.include({ port_id: null });
    await expectOnFirstPort(world, await edited(world, wired({ ...A, publicIP: { address } })), address);
    await deleted(world);
    expect(await floating(world, address)).to.include({ port_id: null });
  });

  scenario('the address tells two interfaces on one network apart', async (world) => {
    const exposed = { ...A, publicIP: {} };
    const status = await created(world, { ...BASIC, ...wired(A, exposed) });
    const [plain, open] = status.networkInterfaces;
    expect([plain.publicIP, open.publicIP, status.history.length]).to.deep.equal([
      undefined,
      status.address,
      1,
    ]);

    const before = world.writes().length;
    expect((await edited(world, wired(exposed, A))).networkInterfaces).to.deep.equal([open, plain]);
    expect(world.writes().slice(before)).to.deep.equal([]);
    expect((await edited(world, wired(A))).networkInterfaces).to.deep.equal([plain]);
    expect(await floating(world, open.publicIP)).to.equal(undefined);
  });

  scenario('a network with no router is reported before the VM loses anything', async (world) => {
    const status = await created(world, BASIC);
    const ports = await portsOf(world, status.id);
    const unrouted = wired({ network: names.otherNetwork, publicIP: {} });
    const words = new RegExp(
      `networkInterfaces\\[${names.otherNetwork}\\].* not reachable .* Connect the subnet to a router`,
    );
    for (const edit of [unrouted, { ...unrouted, ...REPLACING }]) {
      await world.edit('web', edit);
      await world.reason('web', 'OperationFailed', words);
      // The next try finds the port that the first has made.
      const token = `again ${world.versions.length}`;
      await world.annotate('web', 'reconcileAt', token);
      await world.until('web', ({ handled }) => expect(handled.reconcileAt).to.equal(token));
      expect(await world.reason('web', 'OperationFailed', words)).to.include({ id: status.id });
      await world.edit('web', { networkInterfaces: BASIC.networkInterfaces, openstack: null });
      expect(await settled(world)).to.include({ id: status.id });
      expect(await portsOf(world, status.id)).to.deep.equal(ports);
      expect(await marked(world, 'ports')).to.deep.equal([]);
    }
  });

  scenario('one of ours follows its interface to another network', { simulator: {} }, async (world) => {
    const { address } = await created(world, { ...BASIC, ...wired({ ...A, publicIP: {} }) });
    const status = await edited(world, wired({ network: 'dualstack', publicIP: {} }));
    await expectOnFirstPort(world, status, address);
    expect(await marked(world, 'ports')).to.have.length(1);
  });

  scenario("one of ours becomes the user's once the spec names it", { simulator: {} }, async (world) => {
    const { address } = await created(world, { ...BASIC, ...wired({ ...A, publicIP: {} }) });
    const id = world.cloud.keep('floatingips', (await floating(world, address)).id);
    await expectOnFirstPort(world, await edited(world, wired({ ...A, publicIP: { address } })), address);
    await edited(world, wired(A));
    await deleted(world);
    expect(await floating(world, address)).to.include({ id });
  });

  scenario(
    'one of ours on a given port is released though the VM went first',
    { simulator: {} },
    async (world) => {
      const nic = { port: (await makePort(world)).id, publicIP: {} };
      const { id, address } = await created(world, { ...BASIC, ...wired(nic), onExternalDeletion: 'Report' });
      await world.cloud.deleteVm(id);
      await world.reason('web', 'Lost');
      await deleted(world);
      expect(await floating(world, address)).to.equal(undefined);
    },
  );

  scenario('one that someone moves while the deletion waits is theirs', { simulator: {} }, async (world) => {
    const { cloud } = world;
    const { id, address } = await created(world, { ...BASIC, ...wired({ ...A, publicIP: {} }) });
    await cloud.act(id, { lock: null });
    await world.delete('web');
    await world.reason('web', 'VmBusy', 'locked');
    const port_id = (await makePort(world)).id;
    const path = `/floatingips/${cloud.keep('floatingips', (await floating(world, address)).id)}`;
    await answers(200, cloud.neutron.put(path, { floatingip: { port_id } }));
    await cloud.act(id, { unlock: null });
    await world.gone('web');
    expect(await floating(world, address)).to.include({ port_id });
  });
});
