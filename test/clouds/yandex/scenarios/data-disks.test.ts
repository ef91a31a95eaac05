import { expect } from 'chai';
import { BASIC } from '../../../support/world.ts';
import { REPLACES_UNASKED } from '../../../support/instances.ts';
import {
  created,
  disksAfterDeletion,
  edited,
  GIB,
  inAStop,
  planned,
  REPLACEMENT,
  settled,
  simulated,
  takeWrites,
} from './support.ts';

const plugsOf = (vm) => vm.secondaryDisks.map(({ deviceName, mode }) => `${deviceName} ${mode}`);

describe('Yandex: secondary disks', () => {
  simulated(
    'are made or given, grown, plugged in anew, and kept unless the spec says otherwise',
    async (world) => {
      const { simulator } = world.cloud;
      const [given, other] = [simulator.addDisk(), simulator.addDisk()];
      const data = { name: 'data', sizeGiB: 10, type: 'network-ssd' };
      const scratch = { name: 'scratch', sizeGiB: 1, deleteWithInstance: true };
      const shared = { name: 'shared', diskId: given, readOnly: true, yandex: { deviceName: 'media' } };
      const logs = { name: 'logs', sizeGiB: 2 };
      const vm = await created(world, { dataDisks: [data, scratch, shared, logs] }, [
        ...Array(4).fill('create disk'),
        'create',
        'attachDisk',
      ]);
      expect(plugsOf(vm)).to.deep.equal([
        'data READ_WRITE',
        'scratch READ_WRITE',
        'media READ_ONLY',
        'logs READ_WRITE',
      ]);
      const ids = Object.fromEntries(vm.reported.disks.map(({ name, id }) => [name, id]));
      expect(vm.reported.disks[1]).to.include({ name: 'data', sizeGiB: 10, type: 'network-ssd' });

      const replugged = { name: 'shared', diskId: given, yandex: { deviceName: 'films' } };
      const changed = await edited(world, { dataDisks: [{ ...data, sizeGiB: 30 }, scratch, replugged] }, [
        'update disk size',
        ...inAStop('detachDisk', 'detachDisk', 'attachDisk'),
      ]);
      expect(plugsOf(changed)).to.deep.equal(['data READ_WRITE', 'scratch READ_WRITE', 'films READ_WRITE']);
      expect(simulator.disk(ids.data)!.size).to.equal(30 * GIB);

      const dataDisks = [{ ...data, sizeGiB: 30 }, scratch, { ...replugged, diskId: other }, logs];
      const swapped = await edited(world, { dataDisks }, [
        'attachDisk',
        ...inAStop('detachDisk', 'attachDisk'),
      ]);
      expect(swapped.secondaryDisks.map(({ diskId }) => diskId)).to.deep.equal([
        ids.data,
        ids.scratch,
        ids.logs,
        other,
      ]);
      expect(swapped).to.include({ id: vm.id, boots: 3 });

      await world.edit('web', { dataDisks: dataDisks.with(0, { ...dataDisks[0], type: 'network-hdd' }) });
      await world.reason('web', 'Unsupported', 'spec.dataDisks[data].type');
      await edited(world, { dataDisks }, []);
      expect(await disksAfterDeletion(world)).to.have.members([ids.data, ids.logs, given, other]);
    },
  );

  simulated('that someone else detached are attached again, or let go with no call', async (world) => {
    const { cloud } = world;
    const vm = await created(world, { dataDisks: [{ name: 'data', sizeGiB: 1 }] });
    const { diskId } = vm.secondaryDisks[0];
    const detach = () => cloud.change('POST', `/instances/${vm.id}:detachDisk`, { diskId });
    await detach();
    await world.ready('web', ({ history }) => expect(history[0].summary).to.include('dataDisks[data]'));
    expect((await settled(world, ['attachDisk'])).secondaryDisks).to.deep.equal(vm.secondaryDisks);

    await world.edit('web', { dataDisks: null, updatePolicy: { restart: 'Approve' } });
    expect((await planned(world)).changes).to.deep.equal(['dataDisks[data] Restart']);
    await detach();
    await settled(world, []);
    expect(await disksAfterDeletion(world)).to.deep.equal([diskId]);
  });

  simulated(
    'take a stop to be attached anew, and report a guest that takes no new one',
    { simulator: { hotDiskDetach: 'fail', hotDiskAttach: 'fail' } },
    async (world) => {
      const disk = { name: 'data', sizeGiB: 1, deleteWithInstance: true };
      await created(world, { dataDisks: [disk], powerState: 'Unmanaged' });
      const dataDisks = [{ ...disk, readOnly: true }];
      const vm = await edited(world, { dataDisks }, inAStop('detachDisk', 'attachDisk'));
      expect([vm.status, ...plugsOf(vm)]).to.deep.equal(['RUNNING', 'data READ_ONLY']);

      await world.edit('web', { dataDisks: [...dataDisks, { ...disk, name: 'more' }] });
      await world.reason('web', 'OperationFailed', 'cannot be attached while the instance is running');
      expect(takeWrites(world)).to.deep.equal(['create disk', 'attachDisk']);
      await world.edit('web', { powerState: 'Stopped' });
      await world.until('web', ({ powerState, operation }) =>
        expect([powerState, operation]).to.deep.equal(['Stopped', undefined]),
      );
      await world.annotate('web', 'reconcileAt', 'now');
      await settled(world, ['stop', 'attachDisk']);
      expect(
        (await edited(world, { dataDisks: [disk, { ...disk, name: 'more' }] }, ['detachDisk', 'attachDisk']))
          .status,
      ).to.equal('STOPPED');
    },
  );

  simulated(
    "last through a replacement, the loss of the VM and a takeover, others' included",
    async (world) => {
      const { cloud } = world;
      const spec = {
        ...BASIC,
        ...REPLACES_UNASKED,
        dataDisks: [{ name: 'data', sizeGiB: 1, deleteWithInstance: true }],
      };
      const {
        id,
        secondaryDisks: [data],
      } = await created(world, spec);
      const theirs = {
        diskId: cloud.keep(cloud.simulator.addDisk()),
        deviceName: 'theirs',
        mode: 'READ_ONLY',
        autoDelete: true,
      };
      await cloud.change('POST', `/instances/${id}:attachDisk`, { attachedDiskSpec: theirs });
      const next = await edited(
        world,
        { image: 'family/debian-13' },
        REPLACEMENT.toSpliced(1, 0, 'stop', 'detachDisk'),
      );
      expect(next.secondaryDisks).to.deep.equal([data, theirs]);

      await cloud.deleteVm(next.id);
      await world.ready('web', (status) => expect(status.id).not.to.equal(next.id));
      const again = await settled(world, ['create']);
      expect([again.bootDisk.diskId, again.secondaryDisks]).to.deep.equal([next.bootDisk.diskId, [data]]);

      // As a backup tool would restore it.
      const folderId = cloud.simulator.folder().id;
      const { snapshotId } = await cloud.change('POST', '/snapshots', { folderId, diskId: data.diskId });
      await world.edit('web', { deletionPolicy: 'Orphan' });
      await world.delete('web');
      await world.gone('web');
      await world.apply('heir', {
        ...spec,
        image: undefined,
        adopt: { id: again.id, takeOver: true },
        deletionPolicy: 'Delete',
      });
      await world.ready('heir');
      expect(takeWrites(world)).to.deep.equal(['update disk labels', 'update disk labels', 'update labels']);
      const copy = cloud.keep(
        cloud.simulator.addDisk({ snapshotId, labels: cloud.simulator.disk(data.diskId)!.labels }),
      );
      await world.delete('heir');
      await world.gone('heir');
      expect(cloud.simulator.disks().map((disk) => disk.id)).to.deep.equal([copy]);
    },
  );
});
