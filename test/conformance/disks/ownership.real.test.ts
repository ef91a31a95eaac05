import { expect } from 'chai';
import { BASIC } from '../../support/cloud-names.ts';
import { REPLACES_UNASKED, created, expectCalls, takeCalls } from '../../support/instances.ts';
import { DATA, deleted, diskScenario, idOf } from './support.ts';

describe('disks: each has one owner', () => {
  diskScenario('a disk that was given to another object is not erased by the first', async (world, disks) => {
    const diskId = idOf(await created(world, { dataDisks: [DATA] }), 'data');
    disks.keep(diskId);
    await world.edit('web', { dataDisks: null });
    await world.ready('web');
    await world.apply('b', { ...BASIC, dataDisks: [{ name: 'data', diskId, deleteWithInstance: false }] });
    await world.ready('b');

    await world.edit('web', { dataDisks: [DATA] });
    expect(idOf(await world.ready('web'), 'data')).not.to.equal(diskId);
    await deleted(world, 'b');
    await deleted(world);
    expect(await disks.exists(diskId)).to.equal(true);
  });

  diskScenario('disks whose names are alike are told apart', async (world) => {
    const names = ['boot', `${'long'.repeat(14)}-a`, `${'long'.repeat(14)}-b`];
    const { disks } = await created(world, { dataDisks: names.map((name) => ({ ...DATA, name })) });
    const made = disks.filter(({ boot }) => !boot);
    expect(made.map(({ name }) => name)).to.have.members(names);
    expect(new Set(disks.map(({ id }) => id)).size).to.equal(disks.length);
    await world.expectQuiet('web');
  });

  diskScenario('an overwritten marker is written again, and no second disk is made', async (world, disks) => {
    const before = await created(world, { ...disks.bootDisk, dataDisks: [DATA] });
    const ids = [idOf(before, 'boot'), idOf(before, 'data')];
    for (const id of ids) await disks.overwriteMarker(id);
    await world.annotate('web', 'reconcileAt', 'again');
    await world.ready('web', ({ handled }) => expect(handled.reconcileAt).to.equal('again'));

    expect((await world.expectQuiet('web')).disks).to.deep.equal(before.disks);
    for (const id of ids)
      expect(await disks.markerOf(id)).to.include.keys('backup', 'drover-instance', 'drover-disk');
  });

  diskScenario('disks whose marker was overwritten still go with their object', async (world, disks) => {
    const status = await created(world, { ...disks.bootDisk, dataDisks: [DATA] });
    const ids = [idOf(status, 'boot'), idOf(status, 'data')];
    await world.stopOperator();
    for (const id of ids) await disks.overwriteMarker(id);
    await world.delete('web');
    world.startOperator();
    await world.gone('web');
    for (const id of ids) expect(await disks.exists(id), id).to.equal(false);
  });

  diskScenario('such a disk also serves the VM that is made after a loss', async (world, disks) => {
    const before = await created(world, { dataDisks: [DATA] });
    await world.stopOperator();
    await disks.overwriteMarker(idOf(before, 'data'));
    await world.cloud.deleteVm(before.id);
    world.startOperator();
    const after = await world.ready('web', ({ id }) => expect(id).not.to.equal(before.id));
    expect(idOf(after, 'data')).to.equal(idOf(before, 'data'));
  });
});

describe('disks: leaving a VM', () => {
  const RENAMED = { ...DATA, name: 'pgdata' };

  diskScenario('a disk leaves only a guest that is down', async (world, disks) => {
    const before = await created(world, { dataDisks: [DATA] });
    disks.keep(idOf(before, 'data'));
    await world.edit('web', { dataDisks: null });
    await world.ready('web');
    const calls = takeCalls(world);
    expect([calls.length, calls[0], calls[2]], calls.join()).to.deep.equal([3, 'stop', 'start']);
    expect(await disks.on(before.id)).not.to.include(idOf(before, 'data'));
  });

  diskScenario(
    'a renamed entry waits for approval, and its message tells how to keep the disk',
    async (world) => {
      const diskId = idOf(await created(world, { dataDisks: [DATA], ...REPLACES_UNASKED }), 'data');
      await world.edit('web', { dataDisks: [RENAMED] });
      await world.reason('web', 'AwaitingApproval', `add diskId: ${diskId} to dataDisks[pgdata]`);
      await world.edit('web', { dataDisks: [{ ...RENAMED, diskId }] });
      expect(idOf(await world.ready('web'), 'pgdata')).to.equal(diskId);
      expectCalls(world);
    },
  );

  diskScenario(
    'deletionProtection refuses it, and without that an approval lets it go ahead',
    async (world, disks) => {
      const diskId = idOf(await created(world, { dataDisks: [DATA], deletionProtection: true }), 'data');
      disks.keep(diskId);
      await world.edit('web', { dataDisks: [RENAMED] });
      await world.reason('web', 'DeletionProtected', 'To rename the entry');
      expectCalls(world);

      await world.edit('web', { deletionProtection: false });
      await world.approve('web');
      const after = await world.ready('web');
      expect(await disks.on(after.id))
        .to.include(idOf(after, 'pgdata'))
        .and.not.include(diskId);
      expect(await disks.exists(diskId)).to.equal(true);
    },
  );
});
