import { expect } from 'chai';
import { BASIC } from '../../../support/world.ts';
import { REPLACES_UNASKED } from '../../../support/instances.ts';
import {
  created,
  disksAfterDeletion,
  edited,
  inAStop,
  GIB,
  planned,
  REPLACEMENT,
  settled,
  simulated,
  takeWrites,
  type YandexWorld,
} from './support.ts';

const bootDiskOf = ({ cloud }: YandexWorld, vm) => cloud.simulator.disk(vm.bootDisk.diskId)!;

describe('Yandex: the boot disk', () => {
  simulated('is made as described, and renamed and grown while the VM runs', async (world) => {
    const yandex = { name: 'web-root', description: 'The system', deviceName: 'root', readOnly: true };
    const vm = await created(world, { bootDisk: { sizeGiB: 10, type: 'network-ssd', yandex } });
    const { diskId } = vm.bootDisk;
    expect(vm.bootDisk).to.include({ deviceName: 'root', mode: 'READ_ONLY' });
    expect(bootDiskOf(world, vm)).to.include({
      name: 'web-root',
      description: 'The system',
      size: 10 * GIB,
      typeId: 'network-ssd',
    });
    expect(vm.reported.disks).to.deep.equal([{ id: diskId, boot: true, sizeGiB: 10, type: 'network-ssd' }]);

    const bootDisk = { sizeGiB: 20, yandex: { name: 'system', description: null } };
    const grown = await edited(world, { bootDisk }, [
      'update disk size',
      'update disk name',
      'update disk description',
    ]);
    expect(grown).to.include({ id: vm.id, boots: 1 });
    expect(bootDiskOf(world, grown)).to.include({
      id: diskId,
      name: 'system',
      description: '',
      size: 20 * GIB,
    });

    await world.edit('web', { bootDisk: { sizeGiB: 15 } });
    await world.reason(
      'web',
      'Unsupported',
      'spec.bootDisk.sizeGiB: the disk has 20 GiB, and a disk never shrinks',
    );

    await world.edit('web', {
      bootDisk: { sizeGiB: 20, type: 'network-ssd-io-m3', yandex: { deviceName: 'boot', readOnly: null } },
    });
    expect((await planned(world)).changes).to.have.members(
      ['yandex.deviceName', 'yandex.readOnly', 'type'].map((field) => `bootDisk.${field} Replace`),
    );
    await world.approve('web');
    const next = await settled(world, [...REPLACEMENT, 'update disk name']);
    expect(next.bootDisk).to.include({ deviceName: 'boot', mode: 'READ_WRITE' });
    expect(bootDiskOf(world, next)).to.include({
      name: 'system',
      typeId: 'network-ssd-io-m3',
      size: 93 * GIB,
    });
    expect(await disksAfterDeletion(world)).to.deep.equal([]);
  });

  simulated(
    "comes from an id, a name or a family, the folder's own before the public ones",
    async (world) => {
      const { simulator } = world.cloud;
      const folderId = simulator.folder().id;
      const own = simulator.addImage({
        folderId,
        family: 'debian-13',
        name: 'golden',
        minDiskSize: 12 * GIB,
      });
      const [twelve, thirteen] = ['debian-12', 'debian-13'].map((family) => simulator.imageId(family));
      let vm = await created(world, { ...REPLACES_UNASKED, image: twelve });
      expect(bootDiskOf(world, vm)).to.include({
        sourceImageId: twelve,
        size: 5 * GIB,
        typeId: 'network-hdd',
      });

      await edited(world, { image: 'family/debian-12' }, []);
      vm = await edited(world, { image: 'family/debian-13' }, REPLACEMENT);
      expect(bootDiskOf(world, vm)).to.include({ sourceImageId: own, size: 12 * GIB });
      await edited(world, { image: `${folderId}/golden` }, []);
      vm = await edited(world, { image: 'standard-images/family/debian-13' }, REPLACEMENT);
      expect(bootDiskOf(world, vm)).to.include({ sourceImageId: thirteen, size: 12 * GIB });
    },
  );

  simulated(
    'can be a snapshot or a disk that exists, which is erased only if the spec says so',
    async (world) => {
      const { simulator, change } = world.cloud;
      const given = simulator.addDisk({ imageId: simulator.imageId('debian-12') });
      const { snapshotId } = await change('POST', '/snapshots', {
        folderId: simulator.folder().id,
        diskId: given,
      });
      const first = await created(world, { ...REPLACES_UNASKED, image: undefined, bootDisk: { snapshotId } });
      expect(bootDiskOf(world, first)).to.include({ sourceSnapshotId: snapshotId, size: 10 * GIB });

      const second = await edited(world, { bootDisk: { snapshotId: null, diskId: given, sizeGiB: 11 } }, [
        'update disk size',
        ...REPLACEMENT.slice(1),
      ]);
      expect(second.bootDisk).to.include({ diskId: given, autoDelete: false });
      const third = await edited(world, { hostname: 'shop' }, ['delete', 'create']);
      expect(third.bootDisk.diskId).to.equal(given);
      expect(await disksAfterDeletion(world)).to.deep.equal([given]);

      await created(world, { image: undefined, bootDisk: { diskId: given, deleteWithInstance: true } }, [
        'create',
      ]);
      expect(await disksAfterDeletion(world)).to.deep.equal([]);
    },
  );

  simulated('can go on as a data disk of its successor', async (world) => {
    const { diskId } = (await created(world, REPLACES_UNASKED)).bootDisk;
    const next = await edited(world, { image: 'family/debian-13', dataDisks: [{ name: 'old', diskId }] });
    expect(next.secondaryDisks[0]).to.include({ diskId, deviceName: 'old' });
    await edited(world, { dataDisks: null }, inAStop('detachDisk'));
    expect(await disksAfterDeletion(world)).to.deep.equal([diskId]);
  });

  simulated(
    'outlives its VM once deleteWithInstance is off, and no later object erases it',
    async (world) => {
      const { bootDisk } = await created(world, REPLACES_UNASKED);
      await edited(world, { bootDisk: { deleteWithInstance: false } }, []);
      const renamed = await edited(world, { hostname: 'shop' }, ['delete', 'create']);
      expect(renamed.bootDisk.diskId).to.equal(bootDisk.diskId);

      const next = await edited(world, { image: 'family/debian-13' }, [
        'create disk',
        'delete',
        'update disk labels',
        'create',
      ]);
      const kept = [bootDisk.diskId, next.bootDisk.diskId];
      expect(await disksAfterDeletion(world)).to.have.members(kept);
      expect((await created(world)).bootDisk.diskId).not.to.be.oneOf(kept);
      expect(await disksAfterDeletion(world)).to.have.members(kept);
    },
  );

  simulated(
    'is kept when Yandex refuses the successor, so that a revert brings the data back',
    async (world) => {
      const { bootDisk } = await created(world, REPLACES_UNASKED);
      await world.edit('web', {
        image: 'family/debian-13',
        networkInterfaces: [{ subnet: 'e9b00000000000000000' }],
      });
      await world.reason('web', 'OperationFailed', 'Subnet e9b00000000000000000 not found');
      await world.apply('web', BASIC);
      expect((await settled(world)).bootDisk.diskId).to.equal(bootDisk.diskId);
      expect(await disksAfterDeletion(world)).to.deep.equal([]);
    },
  );

  simulated('of an adopted VM cannot be saved from auto-delete, but its other disks are', async (world) => {
    const { cloud } = world;
    const [listed, theirs] = [cloud.simulator.addDisk(), cloud.simulator.addDisk()];
    const secondaryDiskSpecs = [listed, theirs].map((diskId, at) => ({
      diskId,
      deviceName: `d${at}`,
      autoDelete: true,
    }));
    const id = await cloud.makeVm('legacy', {}, { secondaryDiskSpecs });
    const spec = { adopt: { id }, deletionPolicy: 'Delete', dataDisks: [{ name: 'data', diskId: listed }] };
    await world.apply('web', spec);
    await settled(world, ['update labels']);

    const dataDisks = [{ name: 'data', diskId: listed, deleteWithInstance: false }];
    const { secondaryDisks } = await edited(world, { dataDisks }, inAStop('detachDisk', 'attachDisk'));
    expect(secondaryDisks.at(-1)).to.deep.equal({
      diskId: listed,
      deviceName: 'd0',
      mode: 'READ_WRITE',
      autoDelete: false,
    });

    await world.edit('web', { bootDisk: { deleteWithInstance: false } });
    await world.reason('web', 'Unsupported', 'spec.bootDisk.deleteWithInstance: Yandex is set to delete');
    await world.delete('web');
    await world.reason('web', 'Unsupported', 'has no call to undo that');
    expect(takeWrites(world)).to.deep.equal([]);
    await world.edit('web', { bootDisk: null });
    await world.gone('web');
    expect(takeWrites(world)).to.deep.equal(['stop', 'detachDisk', 'delete']);
    expect(cloud.simulator.disks().map((disk) => cloud.keep(disk.id))).to.have.members([listed, theirs]);
  });
});
