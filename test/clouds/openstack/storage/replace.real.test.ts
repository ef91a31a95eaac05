import { expect } from 'chai';
import { answers } from '../member.ts';
import { names } from '../../../support/cloud-names.ts';
import { eventually } from '../../../support/eventually.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World } from '../../../support/world.ts';
import {
  addressesOf,
  allocate,
  ALLOCATE,
  CREATE_PORT,
  floating,
  freeAddress,
  groupIds,
  makePort,
  marked,
  plug,
  portsOf,
} from '../network/support.ts';
import {
  attach,
  attachments,
  CREATE_VOLUME,
  created,
  disksOf,
  edited,
  expectErased,
  makeVolume,
  markedVolumes,
  networkId,
  REPLACING,
  settled,
  spared,
} from './support.ts';

const A = { network: names.network };
const data = { name: 'data', sizeGiB: 1, deleteWithInstance: true };
const WITH_VOLUMES = { ...BASIC, bootDisk: { sizeGiB: 1 }, dataDisks: [data] };
const withoutPorts = (status) => status.networkInterfaces.map(({ port, ...rest }) => rest);

/** The replacement of WITH_VOLUMES ends with all that the old VM had, and no twin of anything. */
async function expectSuccessor(world: World, old) {
  const next = await settled(world, ({ id }) => expect(id).not.to.equal(old.id));
  expect((await world.cloud.vms()).map(({ id }) => id)).to.deep.equal([next.id]);
  expect(disksOf(next).data).to.equal(disksOf(old).data);
  expect(await markedVolumes(world)).to.have.members(Object.values(disksOf(next)));
  expect(withoutPorts(next)).to.deep.equal(withoutPorts(old));
  expect((await marked(world, 'ports')).map(({ device_id }) => device_id)).to.deep.equal([next.id]);
}

describe('OpenStack: a replacement', () => {
  scenario('lists what it erases, and keeps all else', async (world) => {
    const { cloud } = world;
    const [diskId, othersDisk, given, address] = await Promise.all([
      makeVolume(world),
      makeVolume(world),
      makePort(world),
      allocate(world),
    ]);
    const { id } = await created(world, {
      ...WITH_VOLUMES,
      zone: names.zoneA,
      dataDisks: [data, { name: 'given', diskId, deleteWithInstance: true }],
      networkInterfaces: [
        { ...A, ipv4: await freeAddress(world), publicIP: {} },
        { port: given.id, publicIP: { address } },
        { network: names.otherNetwork },
      ],
      securityGroups: [names.groupA],
    });
    const othersPort = await plug(world, id, { net_id: await networkId(world) });
    const othersAddress = await allocate(world, othersPort.id);
    await attach(world, id, othersDisk, { delete_on_termination: true });
    await answers(200, cloud.nova.post(`/servers/${id}/metadata`, { metadata: { backup: 'nightly' } }));
    const old = await world.expectQuiet('web');
    const { boot, ...kept } = disksOf(old);

    await world.edit('web', { zone: names.zoneB });
    expect(await world.approve('web')).to.deep.include({
      impact: 'Replace',
      erases: [`the boot volume ${boot}`],
    });
    const next = await settled(world);
    expect(next.history).to.have.length(2);
    expect(await cloud.server(next.id)).to.nested.include({
      'OS-EXT-AZ:availability_zone': names.zoneB,
      'metadata.backup': 'nightly',
    });
    await expectErased(world, boot);
    expect(await attachments(world, next.id)).to.deep.equal(
      spared(disksOf(next).boot, ...Object.values(kept), othersDisk),
    );
    expect(withoutPorts(next)).to.deep.equal(withoutPorts(old));
    expect(next.networkInterfaces.slice(0, 2)).to.deep.equal(old.networkInterfaces.slice(0, 2));
    const ports = await portsOf(world, next.id);
    const groups = next.networkInterfaces.map(
      (nic) => ports.find((each) => each.id === nic.port).security_groups,
    );
    expect(groups.flat()).to.deep.equal(await groupIds(world, ...Array(3).fill(names.groupA), 'default'));
    expect(await floating(world, othersAddress)).to.include({ port_id: next.networkInterfaces[3].port });
  });

  scenario('takes the edits of disks and interfaces that come with it', { simulator: {} }, async (world) => {
    const [ipv4, next] = [await freeAddress(world), '10.10.7.7'];
    const old = await created(world, {
      ...BASIC,
      dataDisks: [data, { ...data, name: 'removed' }],
      networkInterfaces: [
        { ...A, ipv4, publicIP: {} },
        { network: 'dualstack', publicIP: {} },
      ],
    });
    world.cloud.keep('volumes', disksOf(old).removed);
    const status = await edited(world, {
      ...REPLACING,
      dataDisks: [
        { ...data, sizeGiB: 2 },
        { name: 'added', diskId: await makeVolume(world) },
      ],
      networkInterfaces: [{ ...A, ipv4: next, publicIP: {} }, { network: names.otherNetwork }],
    });
    expect(status.history).to.have.length(2);
    expect(status.disks.map(({ name, sizeGiB }) => [name, sizeGiB])).to.deep.equal([
      ['added', 1],
      ['data', 2],
    ]);
    expect(await markedVolumes(world)).to.have.members(Object.values(disksOf(old)));
    expect(status.networkInterfaces[0]).to.include({ ipv4: next, publicIP: old.address });
    expect([
      (await marked(world, 'ports')).map(({ device_id }) => device_id),
      (await marked(world, 'floatingips')).length,
    ]).to.deep.equal([[status.id, status.id], 1]);
  });

  scenario('deletes nothing if Cinder refuses a new data disk', { simulator: {} }, async (world) => {
    const { id } = await created(world, BASIC);
    world.cloud.faults.answer(CREATE_VOLUME, {
      status: 400,
      body: { badRequest: { code: 400, message: 'No room.' } },
    });
    await world.edit('web', { ...REPLACING, dataDisks: [data] });
    await world.reason('web', 'OperationFailed', 'No room');
    expect(await world.cloud.vms()).to.have.nested.property('[0].id', id);
  });

  scenario(
    "keeps the addresses of others' interfaces through a failed build",
    { simulator: {} },
    async (world) => {
      const { id } = await created(world, BASIC);
      await plug(world, id, { net_id: await networkId(world, names.otherNetwork) });
      const addresses = addressesOf(await portsOf(world, id));
      world.cloud.simulator!.configure({ fullZones: [names.zoneA, names.zoneB] });
      await world.edit('web', REPLACING);
      await world.until('web', ({ history }) => expect(history[0]).to.include({ goal: 'Discard' }));
      world.cloud.simulator!.configure({ fullZones: [] });
      await world.annotate('web', 'reconcileAt', 'now');
      expect(addressesOf(await portsOf(world, (await settled(world)).id))).to.have.members(addresses);
    },
  );

  scenario('survives the loss of every reply to a call that makes something', async (world) => {
    const { calls, faults, requests } = world.cloud;
    const old = await created(world, WITH_VOLUMES);
    const drops = [calls.delete, CREATE_PORT, CREATE_VOLUME, calls.create].map((call) => faults.drop(call));
    await world.edit('web', REPLACING);
    await expectSuccessor(world, old);
    drops.push(faults.drop(ALLOCATE));
    await edited(world, { networkInterfaces: [{ ...A, publicIP: {} }] });
    expect(drops.map(({ hits }) => hits)).to.deep.equal([1, 1, 1, 1, 1]);
    expect([CREATE_PORT, CREATE_VOLUME, ALLOCATE].map((call) => requests.count(call))).to.deep.equal([
      1, 3, 1,
    ]);
  });

  scenario(
    'survives kill -9 after the delete, the port create and the volume create',
    { operator: 'process' },
    async (world) => {
      const { calls, faults, requests } = world.cloud;
      const old = await created(world, WITH_VOLUMES);
      const holds = [calls.delete, CREATE_PORT, CREATE_VOLUME].map((call) =>
        faults.hang(call, { afterActing: true }),
      );
      await world.edit('web', REPLACING);
      for (const held of holds) {
        await held.struck;
        await world.stopOperator('SIGKILL');
        if (held === holds.at(-1)) world.startOperator();
        else world.spawnOperator();
      }
      await expectSuccessor(world, old);
      expect([CREATE_PORT, CREATE_VOLUME].map((call) => requests.count(call))).to.deep.equal([1, 3]);
    },
  );

  scenario(
    'makes a volume again only once its lost call can no longer arrive',
    { simulator: {} },
    async (world) => {
      const { faults, requests } = world.cloud;
      const old = await created(world, WITH_VOLUMES);
      const lost = faults.drop(CREATE_VOLUME, { afterActing: false });
      await world.edit('web', REPLACING);
      await lost.struck;
      await world.sweeps(2);
      expect(requests.count(CREATE_VOLUME)).to.equal(3);
      world.clock.skip(40_000);
      await eventually(() => expect(requests.count(CREATE_VOLUME)).to.equal(4));
      await expectSuccessor(world, old);
    },
  );
});
