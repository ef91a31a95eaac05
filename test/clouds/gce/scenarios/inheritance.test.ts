import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { created } from '../../../support/instances.ts';
import { read, restoreFrom, takeSnapshot, withData } from '../../../support/snapshots.ts';
import { AUTOMATIC, expectWrites, gceScenario, resource, type GceWorld } from './support.ts';

const KEY = 'projects/demo/locations/us-central1/keyRings/disks/cryptoKeys/boot';
const SCHEDULE = 'projects/demo/regions/us-central1/resourcePolicies/nightly';
const IMAGE = 'projects/debian-cloud/global/images/debian-12-bookworm-v20260901';
const ENCRYPTED = { kmsKeyName: `${KEY}/cryptoKeyVersions/1` };

const bootDisk = (world: GceWorld) =>
  world.cloud.api.get(resource(world).disks[0].source.replace(/.*\/zones/, 'zones'));

/** Adopts a VM whose boot disk someone has made with these fields. */
async function adopted(world: GceWorld, fields: object) {
  const source = await world.cloud.makeDisk('theirs', { sourceImage: IMAGE, ...fields });
  const id = await world.cloud.makeVm('web', {}, { disks: [{ boot: true, source }] });
  await created(world, { adopt: { id }, deletionPolicy: 'Delete', bootDisk: { deleteWithInstance: true } });
}

describe('GCE: a new boot disk', () => {
  gceScenario(
    'has the key, labels and snapshot schedule of the old, after any way of making it',
    async (world) => {
      await adopted(world, {
        diskEncryptionKey: { kmsKeyName: KEY },
        labels: { backup: 'daily' },
        resourcePolicies: [SCHEDULE],
      });
      const expectInherited = async () => {
        await world.ready('web');
        const { diskEncryptionKey, labels, resourcePolicies } = await bootDisk(world);
        expect(diskEncryptionKey).to.deep.equal(ENCRYPTED);
        expect(labels).to.include({ backup: 'daily', 'drover-disk': '_boot' });
        expect(resourcePolicies).to.have.length(1);
        expect(resourcePolicies[0]).to.include(SCHEDULE);
      };
      await world.edit('web', { image: names.imageB });
      await world.approve('web');
      await expectInherited();

      await world.edit('web', { hostname: 'web.example.com' });
      await world.approve('web');
      await expectInherited();

      // The successor fails, and the next try is for another image, so it makes its own disk.
      const refusal = world.cloud.faults.answer(
        world.cloud.calls.create,
        { status: 400, body: { error: { code: 400, message: 'Invalid value.' } } },
        { times: Infinity },
      );
      await world.edit('web', { hostname: 'shop.example.com' });
      await world.approve('web');
      await world.until('web', ({ failures }) => expect(failures).to.have.length(1));
      refusal.remove();
      await world.edit('web', { image: names.imageA });
      await expectInherited();
    },
  );

  gceScenario('that is restored has the key which the disk has got since the snapshot', async (world) => {
    await withData(world, { dataDisks: undefined });
    await takeSnapshot(world, 'plain');
    await world.cloud.makeDisk('golden', { sourceImage: IMAGE, diskEncryptionKey: { kmsKeyName: KEY } });
    await world.cloud.api.change('POST', 'disks/golden/createSnapshot', {
      name: 'golden',
      snapshotEncryptionKey: { kmsKeyName: KEY },
    });
    await world.edit('web', { image: null, bootDisk: { snapshotId: 'golden' } });
    await world.approve('web');
    await world.ready('web');

    await restoreFrom(world, { snapshot: 'plain' }, { image: names.imageA, bootDisk: null });
    expect((await bootDisk(world)).diskEncryptionKey).to.deep.equal(ENCRYPTED);
    expect(read(world).boot).to.equal('old on boot');
    const { status } = await takeSnapshot(world, 'encrypted');
    expect((await world.cloud.api.get(status.disks[0].id)).snapshotEncryptionKey).to.deep.equal(ENCRYPTED);
  });

  gceScenario('from a snapshot has the key of that', async (world) => {
    await world.cloud.makeDisk('golden', { sourceImage: IMAGE, diskEncryptionKey: { kmsKeyName: KEY } });
    await world.cloud.api.change('POST', 'disks/golden/createSnapshot', {
      name: 'golden',
      snapshotEncryptionKey: { kmsKeyName: KEY },
    });
    await created(world, { image: undefined, bootDisk: { snapshotId: 'golden' } });
    expect((await bootDisk(world)).diskEncryptionKey).to.deep.equal(ENCRYPTED);
  });

  gceScenario('is refused if the old one has a key that only its owner holds', async (world) => {
    await adopted(world, { diskEncryptionKey: { rawKey: 'c2VjcmV0' } });
    await world.edit('web', { ...AUTOMATIC, image: names.imageB });
    await world.reason('web', 'Unsupported', 'customer-supplied key');
    expectWrites(world, []);
  });
});
