import { expect } from 'chai';
import { gaps, names, provider } from '../../support/cloud-names.ts';
import { testDisks } from '../../support/disks.ts';
import { REPLACES_UNASKED, created, expectOnlyVm, stuckAt } from '../../support/instances.ts';
import { scenario } from '../../support/scenario.ts';
import { refuseSuccessor } from '../../support/successors.ts';
import { diskScenario, idOf } from './support.ts';

describe('a replacement whose first build fails', () => {
  diskScenario(
    "hands others' disks on, and erases the old boot disk only once the new VM runs",
    async (world, disks) => {
      const before = await created(world, { ...disks.bootDisk, ...REPLACES_UNASKED });
      const theirs = await disks.attachNew(before.id);
      const retry = await refuseSuccessor(world, () => world.edit('web', disks.replacing));
      expect(await disks.exists(idOf(before, 'boot')), 'the old boot disk').to.equal(true);

      const after = await retry();
      expect(await disks.on(after.id)).to.have.members([idOf(after, 'boot'), theirs]);
      expect(await disks.exists(idOf(before, 'boot')), 'the old boot disk').to.equal(false);
      expect((await world.expectQuiet('web')).inherited).to.equal(undefined);
    },
  );

  diskScenario('boots from the old disk again if the edit is reverted', async (world, disks) => {
    const updatePolicy = { rebuild: 'Automatic', replace: 'Automatic' };
    const before = await created(world, { ...disks.bootDisk, updatePolicy });
    const [field] = Object.keys(disks.replacing);
    const retry = await refuseSuccessor(world, () =>
      world.edit('web', { ...disks.replacing, image: names.imageB }),
    );
    const after = await retry({ [field]: null, image: names.imageA });
    expect(idOf(after, 'boot')).to.equal(idOf(before, 'boot'));
  });

  diskScenario(
    'keeps the old boot disk through another edit, until the object is deleted',
    async (world, disks) => {
      const updatePolicy = { rebuild: 'Automatic', replace: 'Automatic' };
      const before = await created(world, { ...disks.bootDisk, updatePolicy });
      const retry = await refuseSuccessor(world, () =>
        world.edit('web', { ...disks.replacing, image: names.imageB }),
      );
      const after = await retry({ machineType: names.medium });
      expect(idOf(after, 'boot')).not.to.equal(idOf(before, 'boot'));
      expect(await disks.exists(idOf(before, 'boot')), 'the old boot disk').to.equal(true);
    },
  );

  scenario(
    'still gives an adopted VM a successor like it, though its manifest says next to nothing',
    async (world) => {
      const id = await world.cloud.makeVm();
      const { machineType, imageId } = await world.cloud.vm(id);
      await world.apply('web', { adopt: { id }, deletionPolicy: 'Delete' });
      const before = await world.ready('web');
      const replacing = gaps.givenDisks ? { bootDisk: { sizeGiB: 50 } } : (await testDisks(world)).replacing;
      const retry = await refuseSuccessor(world, () =>
        world.edit('web', replacing).then(() => world.approve('web')),
      );

      const after = await retry();
      await expectOnlyVm(world, { machineType, imageId, power: 'Running' });
      const networksOf = ({ networkInterfaces }) => networkInterfaces.map(({ network }) => network);
      expect(networksOf(after)).to.deep.equal(networksOf(before));
      expect(networksOf(await world.expectQuiet('web'))).to.deep.equal(networksOf(before));
    },
  );
});

describe('a successor', () => {
  // OpenStack shows the order by device names, which its own tests read.
  if (provider === 'openstack') return;
  diskScenario(
    'has its disks in the order of the old VM, also after a failed build',
    async (world, disks) => {
      const [first, last] = ['first', 'last'].map((name) => ({
        name,
        sizeGiB: 10,
        deleteWithInstance: true,
      }));
      const { id } = await created(world, { ...REPLACES_UNASKED, ...disks.bootDisk, dataDisks: [first] });
      const theirs = await disks.attachNew(id);
      await world.edit('web', { dataDisks: [last, first] });
      const before = await world.ready('web');
      const order = [idOf(before, 'first'), theirs, idOf(before, 'last')];
      const orderOn = async (vm) => (await disks.on(vm.id)).filter((disk) => order.includes(disk));

      await world.edit('web', disks.replacing);
      const second = await world.ready('web');
      expect(second.id).not.to.equal(id);
      expect(await orderOn(second)).to.deep.equal(order);

      const retry = await refuseSuccessor(world, () =>
        world.edit('web', provider === 'gce' ? { name: 'third' } : { userData: { value: '#cloud-config' } }),
      );
      expect(await orderOn(await retry())).to.deep.equal(order);
    },
  );
});

describe('a replacement that a restart interrupts', () => {
  diskScenario("still gives an adopted VM a successor like it, with others' disks", async (world, disks) => {
    const id = await world.cloud.makeVm();
    const { machineType, imageId } = await world.cloud.vm(id);
    const theirs = await disks.attachNew(id);
    await world.apply('web', { adopt: { id }, deletionPolicy: 'Delete' });
    await world.ready('web');

    const throttling = await stuckAt(world, world.cloud.calls.create, async () => {
      await world.edit('web', disks.replacing);
      await world.approve('web');
    });
    await world.stopOperator();
    // An edit makes the new process drop the steps that it finds, and plan afresh.
    await world.edit('web', { timeouts: { create: '45m' } });
    throttling.remove();
    world.startOperator();

    const after = await world.ready('web');
    await expectOnlyVm(world, { machineType, imageId, power: 'Running' });
    expect(await disks.on(after.id)).to.include(theirs);
  });
});
