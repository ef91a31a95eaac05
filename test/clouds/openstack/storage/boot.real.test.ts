import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC } from '../../../support/world.ts';
import { uniqueName, withFixtures } from '../compute/support.ts';
import {
  attachments,
  created,
  deleted,
  disksOf,
  edited,
  expectErased,
  expectRefusal,
  makeBootVolume,
  makeSnapshot,
  markedVolumes,
  REPLACING,
  settled,
  spared,
  untilAvailable,
  volume,
} from './support.ts';

const { image, ...NO_IMAGE } = BASIC;

describe('OpenStack: boot volumes', () => {
  scenario(
    'a new one is made, grown, retyped, reimaged, never shrunk, and erased with its VM',
    async (world) => {
      const status = await created(world, { ...BASIC, bootDisk: { sizeGiB: 2, type: names.volumeType } });
      const { id } = status;
      const { boot } = disksOf(status);
      expect(status.disks).to.deep.equal([{ id: boot, boot: true, sizeGiB: 2, type: names.volumeType }]);
      expect(status.image).to.equal(names.imageA);
      expect(await volume(world, boot)).to.include({
        name: 'web-boot',
        size: 2,
        volume_type: names.volumeType,
      });
      expect(await attachments(world, id)).to.deep.equal(spared(boot));
      expect((await world.cloud.server(id)).image).to.equal('');

      const { disks } = await edited(world, { bootDisk: { sizeGiB: 3, type: '__DEFAULT__' } });
      expect(disks[0]).to.include({ id: boot, sizeGiB: 3 });
      expect(await volume(world, boot)).to.include({ size: 3, volume_type: '__DEFAULT__' });
      await expectRefusal(
        world,
        { bootDisk: { sizeGiB: 2 } },
        'Unsupported',
        /bootDisk.sizeGiB: .* never shrinks/,
      );

      await world.edit('web', { image: names.imageB });
      expect(await world.approve('web')).to.deep.include({
        impact: 'Rebuild',
        erases: [`the boot volume ${boot}`],
      });
      expect(await settled(world)).to.include({ id, image: names.imageB });
      expect((await volume(world, boot)).volume_image_metadata.image_name).to.equal(names.imageB);
      expect(world.cloud.requests.count(world.cloud.calls.stop)).to.equal(0);

      await deleted(world);
      await expectErased(world, boot);
    },
  );

  scenario('a given one outlives a failed build, a replacement and the object', async (world) => {
    const diskId = await makeBootVolume(world);
    const metadata = { [names.failKey!]: 'spawn' };
    await world.apply('web', { ...NO_IMAGE, bootDisk: { diskId, deleteWithInstance: true }, metadata });
    await world.until('web', ({ history }) => expect(history[0]).to.include({ goal: 'Discard' }));
    await untilAvailable(world, diskId);

    const first = await edited(world, { metadata: null });
    expect(await attachments(world, first.id)).to.deep.equal(spared(diskId));
    const second = await edited(world, REPLACING);
    expect(second.id).not.to.equal(first.id);
    expect(await attachments(world, second.id)).to.deep.equal(spared(diskId));

    await edited(world, { bootDisk: { deleteWithInstance: null } });
    await deleted(world);
    await untilAvailable(world, diskId);
  });

  scenario(
    'one is made from a snapshot, and gives way to a given one that is to be erased',
    async (world) => {
      const diskId = await makeBootVolume(world);
      const snapshotId = await makeSnapshot(world, diskId);
      const { boot } = disksOf(await created(world, { ...NO_IMAGE, bootDisk: { snapshotId } }));
      expect(await volume(world, boot)).to.include({ snapshot_id: snapshotId, status: 'in-use' });

      await world.edit('web', { bootDisk: { snapshotId: null, diskId, deleteWithInstance: true } });
      expect(await world.approve('web')).to.deep.include({
        impact: 'Replace',
        erases: [`the boot volume ${boot}`],
      });
      expect(await attachments(world, (await settled(world)).id)).to.deep.equal(spared(diskId));
      await expectErased(world, boot);

      // Cinder keeps a volume that has a snapshot, so the object waits rather than leak it.
      await world.delete('web');
      await world.reason('web', 'OperationFailed', `refused to delete the volume ${diskId}`);
      await world.cloud.remove('snapshots', snapshotId);
      await world.annotate('web', 'reconcileAt', 'now');
      await world.gone('web');
      await expectErased(world, diskId);
    },
  );

  scenario(
    'going from a snapshot to an image and back gives a volume of each, and leaks none',
    async (world) => {
      const snapshotId = await makeSnapshot(world, await makeBootVolume(world));
      const fromSnapshot = { ...NO_IMAGE, bootDisk: { snapshotId } };
      const first = disksOf(await created(world, fromSnapshot)).boot;

      await world.apply('web', { ...BASIC, image: names.imageB });
      await world.approve('web');
      expect((await settled(world)).image).to.equal(names.imageB);

      await world.apply('web', fromSnapshot);
      await world.approve('web');
      const { boot } = disksOf(await settled(world));
      const { snapshot_id, volume_image_metadata } = await volume(world, boot);
      expect([snapshot_id, volume_image_metadata.image_name]).to.deep.equal([snapshotId, names.imageA]);
      expect(await markedVolumes(world)).to.deep.equal([boot]);
      await expectErased(world, first);
    },
  );

  scenario(
    'an image that only lists volume snapshots is neither booted nor rebuilt from',
    withFixtures(async (world, fixtures) => {
      const snapshot_id = await makeSnapshot(world, await makeBootVolume(world));
      const root = {
        snapshot_id,
        source_type: 'snapshot',
        destination_type: 'volume',
        boot_index: 0,
        volume_size: 1,
      };
      const properties = {
        block_device_mapping: JSON.stringify([root]),
        bdm_v2: 'True',
        root_device_name: '/dev/vda',
      };
      const image = await fixtures.image(uniqueName('snapshot'), properties);
      const wayOut = `put it in bootDisk.snapshotId: ${snapshot_id}`;

      await world.apply('web', { ...BASIC, image });
      await world.reason('web', 'Unsupported', wayOut);
      expect(world.writes()).to.deep.equal([]);
      await created(world, { ...BASIC, bootDisk: { sizeGiB: 1 } });
      await expectRefusal(world, { image }, 'Unsupported', wayOut);
    }),
  );

  scenario(
    'a kept one serves a new object, and is not erased by one that has no use for it',
    async (world) => {
      const bootDisk = { sizeGiB: 1, deleteWithInstance: false };
      const { boot } = disksOf(await created(world, { ...BASIC, bootDisk }));
      world.cloud.keep('volumes', boot);
      await deleted(world);

      const other = disksOf(
        await created(world, { ...BASIC, image: names.imageB, bootDisk: { sizeGiB: 1 } }),
      );
      await deleted(world);
      await expectErased(world, other.boot);
      await untilAvailable(world, boot);

      expect(disksOf(await created(world, { ...BASIC, bootDisk: { sizeGiB: 1 } }))).to.deep.equal({ boot });
      await deleted(world);
      await expectErased(world, boot);
    },
  );

  scenario(
    'one that was to be kept is not erased by a switch to another',
    { simulator: {} },
    async (world) => {
      const diskId = await makeBootVolume(world);
      const { boot } = disksOf(
        await created(world, { ...BASIC, bootDisk: { sizeGiB: 1, deleteWithInstance: false } }),
      );
      world.cloud.keep('volumes', boot);
      await world.edit('web', { image: null, bootDisk: { sizeGiB: null, deleteWithInstance: null, diskId } });
      await world.reason('web', 'AwaitingApproval');
      await world.expectQuiet('web');
      expect((await world.approve('web')).erases).to.equal(undefined);
      expect(disksOf(await settled(world))).to.deep.equal({ boot: diskId });
      await deleted(world);
      await untilAvailable(world, boot, diskId);
    },
  );

  scenario("one of ours becomes the user's once the spec names it", { simulator: {} }, async (world) => {
    const { boot } = disksOf(await created(world, { ...BASIC, bootDisk: { sizeGiB: 1 } }));
    world.cloud.keep('volumes', boot);
    await edited(world, { image: null, bootDisk: { sizeGiB: null, diskId: boot } });
    await edited(world, { ...REPLACING, bootDisk: { diskId: await makeBootVolume(world) } });
    await deleted(world);
    await untilAvailable(world, boot);
  });

  scenario(
    'a new image takes a new VM below 2.93',
    { simulator: { maxMicroversion: '2.92' } },
    async (world) => {
      const first = await created(world, { ...BASIC, bootDisk: { sizeGiB: 2 } });
      const { boot } = disksOf(first);
      await world.edit('web', { image: names.imageB });
      expect(await world.approve('web')).to.deep.include({
        impact: 'Replace',
        erases: [`the boot volume ${boot}`],
      });
      const second = await settled(world);
      expect(second.id).not.to.equal(first.id);
      expect((await volume(world, second.disks[0].id)).volume_image_metadata.image_name).to.equal(
        names.imageB,
      );
      await expectErased(world, boot);
    },
  );

  scenario(
    'a stale one that Cinder would not delete is never booted again',
    { simulator: {} },
    async (world) => {
      const { boot } = disksOf(await created(world, { ...BASIC, bootDisk: { sizeGiB: 1 } }));
      const snapshotId = await makeSnapshot(world, boot);
      const second = disksOf(await edited(world, REPLACING));
      await untilAvailable(world, boot);
      const third = disksOf(await edited(world, { openstack: { configDrive: false } }));
      expect(third.boot).not.to.be.oneOf([boot, second.boot]);
      await world.cloud.remove('snapshots', snapshotId);
    },
  );

  scenario('a failed build leaves none behind', { simulator: {} }, async (world) => {
    await world.apply('web', { ...BASIC, bootDisk: { sizeGiB: 1 }, metadata: { [names.failKey!]: 'spawn' } });
    await world.until('web', ({ history }) => expect(history[0]).to.include({ goal: 'Discard' }));
    expect(await markedVolumes(world)).to.deep.equal([]);
  });

  scenario("moving off the flavor's disk takes a new VM", { simulator: {} }, async (world) => {
    const { id } = await created(world, BASIC);
    const keeping = { bootDisk: { deleteWithInstance: false } };
    await expectRefusal(
      world,
      keeping,
      'Unsupported',
      /bootDisk.deleteWithInstance: .* Set bootDisk.sizeGiB/,
    );
    await world.edit('web', { bootDisk: { sizeGiB: 4 } });
    expect((await world.approve('web')).erases).to.deep.equal([`the boot disk of the VM ${id}`]);
    expect((await settled(world)).disks[0]).to.include({ boot: true, sizeGiB: 4 });
  });
});
