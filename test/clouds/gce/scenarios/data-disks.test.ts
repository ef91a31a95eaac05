import { expect } from 'chai';
import { created } from '../../../support/instances.ts';
import { expectWrites, gceScenario, inAStop, resource, walk } from './support.ts';

const data = (fields: object = {}) => ({
  dataDisks: [{ name: 'data', sizeGiB: 10, deleteWithInstance: true, ...fields }],
});

describe('GCE: data disks', () => {
  gceScenario('are made, grown, attached anew, taken off and found again', async (world, simulator) => {
    await world.cloud.makeDisk('given');
    const given = { name: 'theirs', diskId: 'given', readOnly: true, gce: { deviceName: 'archive' } };
    const own = { name: 'data', sizeGiB: 10, type: 'pd-ssd', deleteWithInstance: true };
    const { disks } = await created(world, {
      bootDisk: { sizeGiB: 20, type: 'pd-balanced' },
      dataDisks: [own, given],
    });
    expect(disks.map(({ id, ...disk }) => disk)).to.deep.equal([
      { boot: true, sizeGiB: 20, type: 'pd-balanced' },
      { name: 'data', sizeGiB: 10, type: 'pd-ssd' },
      { name: 'theirs', sizeGiB: 10, type: 'pd-standard' },
    ]);
    expect(
      resource(world)
        .disks.slice(1)
        .map(({ deviceName, mode, autoDelete }) => [deviceName, mode, autoDelete]),
    ).to.deep.equal([
      ['data', 'READ_WRITE', false],
      ['archive', 'READ_ONLY', false],
    ]);

    const grown = { ...own, sizeGiB: 30 };
    const writable = { name: 'theirs', diskId: 'given' };
    await walk(world, [
      [
        { bootDisk: { sizeGiB: 25 }, dataDisks: [grown, given] },
        ['disks.resize', 'disks.resize'],
        { 'disks[0].diskSizeGb': '25', 'disks[1].diskSizeGb': '30' },
      ],
      [
        { dataDisks: [grown, writable] },
        inAStop('detachDisk', 'attachDisk'),
        { 'disks[2].mode': 'READ_WRITE', 'disks[2].deviceName': 'theirs' },
      ],
      [{ dataDisks: [] }, inAStop('detachDisk', 'detachDisk'), { 'disks.length': 1 }],
      [{ dataDisks: [grown] }, ['attachDisk'], { 'disks[1].diskSizeGb': '30' }],
      [
        { dataDisks: [grown, { ...own, name: 'logs' }] },
        ['disks.insert', 'attachDisk'],
        { 'disks[2].deviceName': 'logs' },
      ],
    ]);
    await world.delete('web');
    await world.gone('web');
    expect(simulator.disks().map(({ name }) => name)).to.deep.equal(['given']);
  });

  gceScenario(
    'outlive their VM and their object by default, and return to the next',
    async (world, simulator) => {
      const { id, disks } = await created(world, data({ deleteWithInstance: undefined }));
      await world.cloud.deleteVm(id);
      expect(
        (await world.ready('web', (status) => expect(status.id).not.to.equal(id))).disks[1],
      ).to.deep.equal(disks[1]);
      await world.delete('web');
      await world.gone('web');
      expect(simulator.disks().map(({ name }) => name)).to.deep.equal([disks[1].id]);
      expect((await created(world, data())).disks[1]).to.deep.equal(disks[1]);
    },
  );

  gceScenario(
    "of others are never taken along by GCE's auto-delete, and a restored copy is not ours",
    async (world, simulator) => {
      const { cloud } = world;
      const { id } = await created(world, data());
      await cloud.act(id, 'attachDisk', { source: await cloud.makeDisk('theirs'), autoDelete: true });
      await cloud.makeDisk('restored', {
        sizeGb: '10',
        labels: simulator.disks().find(({ name }) => name.includes('data'))!.labels,
      });
      await walk(world, [[{}, []]]);
      await world.delete('web');
      await world.gone('web');
      expectWrites(world, ['setDiskAutoDelete', 'delete', 'disks.delete']);
      expect(simulator.disks().map(({ name }) => name)).to.have.members(['theirs', 'restored']);
    },
  );

  gceScenario(
    'that the user gave are erased only on request, and not from under another VM',
    async (world, simulator) => {
      const { cloud } = world;
      const source = await cloud.makeDisk('shared');
      await created(world, {
        dataDisks: [{ name: 'data', diskId: source, readOnly: true, deleteWithInstance: true }],
      });
      const other = await cloud.makeVm();
      await cloud.act(other, 'attachDisk', { source, mode: 'READ_ONLY' });
      await world.delete('web');
      await world.reason('web', 'InUse', 'is to be erased');
      expectWrites(world, []);
      await cloud.deleteVm(other);
      await world.gone('web');
      expect(simulator.disks()).to.deep.equal([]);
    },
  );
});
