import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { eventually } from '../../../support/eventually.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World } from '../../../support/world.ts';
import { makePort, marked, port } from '../network/support.ts';
import {
  created,
  deleted,
  disksOf,
  edited,
  expectErased,
  makeSnapshot,
  markedVolumes,
  REPLACING,
  settled,
} from './support.ts';

const SOFT = { simulator: { softDeleteMs: 3_600_000 } };
const dataDisks = [{ name: 'data', sizeGiB: 1, deleteWithInstance: true }];
const networkInterfaces = [{ network: names.network, publicIP: {} }];

const writesOn = (world: World, id: string) =>
  world.writes().flatMap((write) => (write.includes(id) ? [write.replace(`/servers/${id}`, '').trim()] : []));

const statusOf = (world: World, id: string) => world.cloud.simulator!.server(id)?.status;

describe('OpenStack: deletion', () => {
  scenario(
    'waits for a lock, then stops the guest, detaches its ports and forces the delete',
    async (world) => {
      const given = await makePort(world);
      const openstack = { stopBeforeDelete: true, detachPortsBeforeDelete: true, forceDelete: true };
      const { id } = await created(world, { ...BASIC, networkInterfaces: [{ port: given.id }], openstack });
      await world.cloud.act(id, { lock: null });
      await world.delete('web');
      await world.reason('web', 'VmBusy', 'locked');
      expect(writesOn(world, id)).to.deep.equal([]);

      await world.cloud.act(id, { unlock: null });
      await world.gone('web');
      expect(writesOn(world, id)).to.deep.equal([
        'POST /action os-stop',
        `DELETE /os-interface/${given.id}`,
        'POST /action forceDelete',
      ]);
      expect(await port(world, given.id)).to.include({ device_id: '' });
    },
  );

  scenario('goes on if the stop fails', async (world) => {
    const { id } = await created(world, { ...BASIC, openstack: { stopBeforeDelete: true } });
    const { calls, faults } = world.cloud;
    // The real hypervisor also powers off when it deletes, so only the stop may fail.
    await world.cloud.failStops(id, true);
    const held = faults.hang(calls.delete);
    await world.delete('web');
    await held.struck;
    expect(await world.cloud.server(id)).to.include({ status: 'ACTIVE' });
    await world.cloud.failStops(id, false);
    held.remove();
    await world.gone('web');
    expect(writesOn(world, id)).to.deep.equal(['POST /action os-stop', 'DELETE']);
  });

  scenario('is sent again after it fails, and erases nothing meanwhile', async (world) => {
    const { cloud } = world;
    const status = await created(world, { ...BASIC, dataDisks });
    await cloud.setLabels(status.id, { [names.failKey!]: 'destroy' });
    const again = cloud.faults.hang({
      ...cloud.calls.delete,
      where: () => cloud.requests.count(cloud.calls.delete) > 1,
    });
    await world.delete('web');
    await again.struck;
    expect(world.writes().filter((write) => write.startsWith('DELETE /volumes'))).to.deep.equal([]);
    expect(JSON.stringify(world.versions)).to.include(`The cloud failed to delete the VM ${status.id}`);

    await cloud.act(status.id, { reboot: { type: 'HARD' } });
    await cloud.restingIn(status.id, 'ACTIVE');
    await cloud.removeLabel(status.id, names.failKey!);
    again.remove();
    await world.gone('web');
    await expectErased(world, disksOf(status).data);
  });

  scenario("only the volume that has someone's snapshot waits for it", async (world) => {
    const spec = { ...BASIC, bootDisk: { sizeGiB: 1 }, networkInterfaces, dataDisks };
    const { boot } = disksOf(await created(world, spec));
    const snapshotId = await makeSnapshot(world, boot);
    await world.delete('web');
    await eventually(async () => expect(await markedVolumes(world)).to.deep.equal([boot]));
    await world.reason(
      'web',
      'OperationFailed',
      new RegExp(`refused to delete the volume ${boot}.*snapshots`),
    );
    expect([await marked(world, 'ports'), await marked(world, 'floatingips')]).to.deep.equal([[], []]);

    await world.cloud.remove('snapshots', snapshotId);
    await world.annotate('web', 'reconcileAt', 'now');
    await world.gone('web');
    await expectErased(world, boot);
  });

  scenario('a soft-deleted VM counts as gone, unless forceDelete is set', SOFT, async (world) => {
    const { id } = await created(world, { ...BASIC, networkInterfaces });
    await deleted(world);
    expect(statusOf(world, id)).to.equal('SOFT_DELETED');
    expect([await marked(world, 'ports'), await marked(world, 'floatingips')]).to.deep.equal([[], []]);

    const forced = await created(world, { ...BASIC, openstack: { forceDelete: true } });
    await deleted(world);
    expect(statusOf(world, forced.id)).to.be.oneOf([undefined, 'DELETED']);
  });

  scenario('a replacement, and a volume to erase, purge a soft-deleted VM', SOFT, async (world) => {
    const old = await created(world, { ...BASIC, networkInterfaces, dataDisks });
    const next = await edited(world, REPLACING);
    expect(statusOf(world, old.id)).to.equal(undefined);
    expect(next).to.deep.include({ disks: old.disks, networkInterfaces: old.networkInterfaces });
    await deleted(world);
    await expectErased(world, disksOf(old).data);
  });

  scenario('a VM that someone else soft-deletes can be restored, and leaks nothing', SOFT, async (world) => {
    const { cloud } = world;
    const { id, disks } = await created(world, { ...BASIC, networkInterfaces, dataDisks });
    const softDelete = async () => {
      await cloud.nova.delete(`/servers/${id}`);
      await world.reason('web', 'InUse', `is held by the soft-deleted VM ${id}. Restore or force-delete`);
    };
    await softDelete();
    await cloud.act(id, { restore: null });
    expect(await settled(world)).to.deep.include({ id, disks });

    await softDelete();
    await deleted(world);
    await expectErased(world, disks[0].id);
    expect(await marked(world, 'ports')).to.deep.equal([]);
  });
});
