import { expect } from 'chai';
import { gaps, names, provider } from '../../support/cloud-names.ts';
import { testDisks } from '../../support/disks.ts';
import { ERRORS } from '../../support/outages.ts';
import { REPLACES_UNASKED, created, expectOnlyVm, stuckAt } from '../../support/instances.ts';
import { scenario } from '../../support/scenario.ts';
import type { World } from '../../support/world.ts';
import { diskScenario, idOf } from './support.ts';

/** Has the cloud refuse the successor that `cause` asks for. Gives the function that has a new process try again. */
async function refuseSuccessor(world: World, cause: () => Promise<unknown>) {
  const reply = { status: 400, body: ERRORS[provider](400, 'No.') };
  const refusal = world.cloud.faults.answer(world.cloud.calls.create, reply, { times: Infinity });
  await cause();
  await world.reason('web', 'OperationFailed', 'refused to create the VM');
  await world.until('web', ({ operation }) => expect(operation).to.equal(undefined));
  await world.stopOperator();
  return async (edit: object = {}) => {
    refusal.remove();
    await world.edit('web', edit);
    await world.annotate('web', 'reconcileAt', 'again');
    world.startOperator();
    return world.ready('web');
  };
}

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
