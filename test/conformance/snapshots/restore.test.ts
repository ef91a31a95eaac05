import { expect } from 'chai';
import { instanceSnapshots } from '../../../src/controller/cluster.ts';
import { gaps, names, provider } from '../../support/cloud-names.ts';
import { loseCluster, restore } from '../../support/instances.ts';
import { ERRORS } from '../../support/outages.ts';
import { scenario } from '../../support/scenario.ts';
import {
  askForSnapshot,
  DATA_DISKS,
  DISK_NAMES,
  expectSnapshots,
  read,
  restoreFrom,
  SAVABLE,
  snapshotIs,
  takeSnapshot,
  withData,
  write,
  written,
} from '../../support/snapshots.ts';
import { AS_SHIPPED } from '../../support/world.ts';

const shipped = { account: AS_SHIPPED };

describe('restoreFrom', () => {
  scenario('puts every disk back, saves what it overwrites, and acts once', shipped, async (world) => {
    await withData(world);
    await takeSnapshot(world, 'good');
    write(world, 'new');
    await restoreFrom(world, { snapshot: 'good' });
    expect(read(world)).to.deep.equal(written('old'));
    await expectSnapshots(world, 'Manual', 'BeforeErase');
    expect(world.cloud.contents.all()).to.include.members(Object.values(written('new')));

    write(world, 'newer');
    await world.edit('web', { snapshots: { beforeErase: 'Never' } });
    await world.ready('web');
    await restore(world, { spec: (await loseCluster(world)).spec });
    world.startOperator();
    // With no room in the marker, it is asked for once more.
    await world.reason('web', gaps.markedBuild ? 'AwaitingApproval' : 'UpToDate');
    expect(read(world), 'after the loss of its status').to.deep.equal(written('newer'));

    await restoreFrom(world, { requestedAt: 'again' });
    expect(read(world)).to.deep.equal(written('old'));
    write(world, 'newest');
    await world.edit('web', { restoreFrom: null });
    await world.ready('web');
    expect(read(world)).to.deep.equal(written('newest'));
  });

  scenario('is not applied again to a VM that is made anew', async (world) => {
    await withData(world);
    await takeSnapshot(world, 'good');
    await restoreFrom(world, { snapshot: 'good' });
    await world.edit('web', { image: names.imageB });
    await world.approve('web');
    await world.ready('web');
    expect(read(world).boot).to.equal(undefined);
  });

  scenario('brings one disk back, though it has grown since', async (world) => {
    const { id } = await withData(world);
    await takeSnapshot(world, 'good');
    if (gaps.dataDiskCopies) {
      await world.edit('web', { restoreFrom: { snapshot: 'good', disks: ['data'] } });
      return world.reason('web', 'ReferenceNotFound', 'has no disk data');
    }
    await world.edit('web', { dataDisks: [{ ...DATA_DISKS[0], sizeGiB: 20 }] });
    await world.ready('web');
    write(world, 'new');
    await restoreFrom(world, { snapshot: 'good', disks: ['data'] });
    expect(read(world)).to.deep.equal({ boot: 'new on boot', data: 'old on data' });
    const status = await world.expectQuiet('web');
    expect([status.id, status.disks.find(({ name }) => name === 'data').sizeGiB]).to.deep.equal([id, 20]);
  });

  scenario('tells a data disk that is called boot from the boot disk', async (world) => {
    await withData(world, { dataDisks: [{ name: 'boot', sizeGiB: 10, deleteWithInstance: true }] });
    const dataDisk = () => world.get('web').status.disks.find(({ boot }) => !boot).id;
    world.cloud.contents.write(world.cloud.bootDiskOf(world.get('web').status), 'system');
    world.cloud.contents.write(dataDisk(), 'kernels');
    await takeSnapshot(world, 'good');
    await restoreFrom(world, { snapshot: 'good' });
    const held = [world.cloud.bootDiskOf(world.get('web').status), dataDisk()].map((id) =>
      world.cloud.contents.read(id),
    );
    expect(held).to.deep.equal(['system', 'kernels']);
  });

  scenario('counts as made though the start after it fails', async (world) => {
    await withData(world);
    await takeSnapshot(world, 'good');
    const refusal = world.cloud.faults.answer(
      world.cloud.calls.start,
      { status: 400, body: ERRORS[provider](400, 'No.') },
      { times: Infinity },
    );
    await world.edit('web', { restoreFrom: { snapshot: 'good', disks: DISK_NAMES.slice(-1) } });
    await world.approve('web');
    await world.until('web', ({ history, applied }) => {
      expect(history.map(({ outcome }) => outcome)).to.include('Refused');
      expect(applied).to.have.property('restoreFrom');
    });
    refusal.remove();
    await world.annotate('web', 'reconcileAt', 'now');
    await world.ready('web');
  });

  scenario('makes a clone unasked, and leaves the original alone', async (world) => {
    await withData(world);
    await takeSnapshot(world, 'good');
    write(world, 'new');
    await world.apply('clone', { ...SAVABLE, restoreFrom: { snapshot: 'good' } });
    await world.ready('clone');
    expect([read(world, 'clone'), read(world)]).to.deep.equal([written('old'), written('new')]);
    await world.expectQuiet('clone');

    await world.cluster.client.delete(instanceSnapshots, world.ref('good'));
    await expectSnapshots(world);
    await world.expectQuiet('clone');
    await world.ready('clone');
  });

  scenario('asks before a line that stayed in Git brings stale data back', shipped, async (world) => {
    await withData(world);
    await takeSnapshot(world, 'stale');
    world.clock.skip(2000);
    write(world, 'new');
    await world.prune('web');
    await world.gone('web');
    const { name } = await snapshotIs(world, 'Deletion');
    await world.apply('web', { ...SAVABLE, restoreFrom: { snapshot: 'stale' } });
    await world.reason('web', 'AwaitingApproval', `The snapshot ${name} is newer.`);

    await world.edit('web', { restoreFrom: { snapshot: name } });
    await world.ready('web');
    expect(read(world)).to.deep.equal(written('new'));
  });

  scenario(
    "waits for approval of the spec's image if the snapshot's is another, whatever the policy",
    async (world) => {
      await withData(world, { updatePolicy: { rebuild: 'Automatic', replace: 'Automatic' } });
      await takeSnapshot(world, 'good');
      await world.edit('web', { image: names.imageB });
      await world.ready('web');
      await world.edit('web', { restoreFrom: { snapshot: 'good' } });
      await world.approve('web');
      await world.until('web', ({ plan, operation }) => {
        expect([plan?.changes.map(({ field }) => field), operation]).to.deep.equal([['image'], undefined]);
      });
      await world.reason('web', 'AwaitingApproval');
      expect(read(world)).to.deep.equal(written('old'));
      await world.edit('web', { image: names.imageA });
      await world.ready('web');
      expect(read(world)).to.deep.equal(written('old'));
    },
  );

  scenario('waits for a snapshot that is being taken, and then holds it', async (world) => {
    await withData(world);
    world.cloud.contents.copies = 'hang';
    await askForSnapshot(world, 'slow');
    await world.until('web', ({ operation }) => expect(operation.attempt.acceptedAt).to.be.a('string'));
    await world.edit('web', { restoreFrom: { snapshot: 'slow' } });
    await world.reason('web', 'Progressing', 'slow');
    world.cloud.contents.copies = 'succeed';
    await world.reason('web', 'AwaitingApproval');
    await snapshotIs(world, 'slow');

    await world.cluster.client.delete(instanceSnapshots, world.ref('slow'));
    await snapshotIs(world, 'slow', 'InUse', 'web is to be restored from it');
    write(world, 'new');
    await world.approve('web');
    await world.ready('web');
    expect(read(world)).to.deep.equal(written('old'));
    await expectSnapshots(world);
  });

  scenario(
    'erases nothing for a snapshot that is missing, or whose copy was deleted by hand',
    async (world) => {
      await withData(world);
      const { status } = await takeSnapshot(world, 'good');
      write(world, 'new');
      await world.edit('web', { restoreFrom: { snapshot: 'typo' } });
      await world.reason('web', 'ReferenceNotFound', 'there is no snapshot typo');

      await world.cloud.deleteCopy(status.disks[0].id);
      await world.edit('web', { restoreFrom: { snapshot: 'good' } });
      await world.reason('web', 'ReferenceNotFound', 'the snapshot good');
      expect(read(world)).to.deep.equal(written('new'));
      if (gaps.dataDiskCopies) return snapshotIs(world, 'good', 'Lost', 'none of its copies');
      await snapshotIs(world, 'good', 'Incomplete', 'restoreFrom.disks: data');
      await restoreFrom(world, { disks: ['data'] });
      expect(read(world)).to.deep.equal({ boot: 'new on boot', data: 'old on data' });
    },
  );

  scenario('refuses the snapshot of another account', async (world) => {
    await withData(world);
    await takeSnapshot(world, 'good');
    await world.applyAccount('other', { fleet: 'other' });
    await world.apply('clone', {
      ...SAVABLE,
      accountRef: { name: 'other' },
      restoreFrom: { snapshot: 'good' },
    });
    await world.reason('clone', 'Unsupported', `is in the CloudAccount ${world.namespace}/default`);
    expect(await world.cloud.vms()).to.have.length(1);
  });
});
