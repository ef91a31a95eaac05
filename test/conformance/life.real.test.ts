import { expect } from 'chai';
import { gaps, names, powerFor } from '../support/cloud-names.ts';
import { eventually } from '../support/eventually.ts';
import { scenario } from '../support/scenario.ts';
import { BASIC, type World } from '../support/world.ts';
import { ASLEEP, lasting, REIMAGE, resized, RESIZES_UNASKED } from './ways.ts';

/** Waits for Ready, and asserts that the cloud itself shows one VM, like this. */
async function expectVm(world: World, expected: object) {
  const status = await world.ready('web');
  const vms = await world.cloud.vms();
  expect(vms).to.have.length(1);
  expect(vms[0]).to.include({ id: status.id, ...expected });
  return status;
}

describe('conformance: the life of a VM', () => {
  scenario('is created, stopped, resized, rebuilt, shelved, woken and deleted', async (world) => {
    await world.apply('web', { ...BASIC, ...RESIZES_UNASKED });
    const { id, address } = await expectVm(world, {
      name: 'web',
      power: 'Running',
      machineType: names.small,
    });
    expect(address).to.match(/^\d+\.\d+\.\d+\.\d+$/);
    await world.expectQuiet('web');

    await world.edit('web', { powerState: 'Stopped' });
    expect(await expectVm(world, { id, power: 'Stopped' })).to.include({ phase: 'Stopped' });

    await world.edit('web', { machineType: names.medium });
    const larger = await expectVm(world, { ...resized(id), power: 'Stopped', machineType: names.medium });

    await world.edit('web', { image: names.imageB });
    await world.reason('web', 'AwaitingApproval');
    expect(world.cloud.requests.count(world.cloud.calls[REIMAGE.call])).to.equal(0);
    await world.approve('web');
    const rebuilt = await expectVm(world, {
      ...lasting(larger.id),
      power: 'Stopped',
      imageId: await world.cloud.imageId(names.imageB),
    });
    expect(rebuilt).to.include({ image: names.imageB, machineType: names.medium });

    await world.edit('web', { powerState: ASLEEP });
    await expectVm(world, { id: rebuilt.id, power: powerFor('Shelved') });
    await world.edit('web', { powerState: 'Running' });
    const { history } = await expectVm(world, { id: rebuilt.id, power: 'Running' });
    expect(history.map(({ outcome }) => outcome)).to.deep.equal(Array(gaps.shelve ? 5 : 6).fill('Succeeded'));
    await world.expectQuiet('web');

    await world.delete('web');
    await world.gone('web');
    expect(await world.cloud.vms()).to.deep.equal([]);
    await eventually(async () => {
      const reasons = (await world.events('web')).map(({ reason }) => reason);
      expect(reasons).to.include.members(['OperationStarted', 'OperationSucceeded', 'AwaitingApproval']);
    });
  });

  scenario('is resized while it runs', async (world) => {
    await world.apply('web', { ...BASIC, ...RESIZES_UNASKED });
    const { id } = await world.ready('web');
    await world.edit('web', { machineType: names.medium });
    await expectVm(world, { ...resized(id), power: 'Running', machineType: names.medium });
    await world.expectQuiet('web');
  });

  const REFUSED = [...(gaps.shelvedSpec ? ['Shelved'] : []), ...(gaps.suspend ? ['Suspended'] : [])];
  for (const powerState of REFUSED) {
    scenario(`cannot be ${powerState.toLowerCase()}, and says so`, async (world) => {
      await world.apply('web', { ...BASIC, powerState });
      await world.reason('web', 'Unsupported', 'spec.powerState');
      expect(await world.cloud.vms()).to.deep.equal([]);
      await world.edit('web', { powerState: 'Running' });
      await world.ready('web');
      await world.edit('web', { powerState });
      expect(await world.reason('web', 'Unsupported', 'spec.powerState')).to.include({
        powerState: 'Running',
      });
    });
  }

  const STATES = ['Running', 'Stopped', 'Shelved', 'Suspended'].filter((state) => !REFUSED.includes(state));
  for (const home of STATES) {
    scenario(`is created ${home}, and goes from there to each later power state and back`, async (world) => {
      await world.apply('web', { ...BASIC, powerState: home });
      const { id } = await expectVm(world, { power: powerFor(home) });
      for (const powerState of STATES.slice(STATES.indexOf(home) + 1).flatMap((other) => [other, home])) {
        await world.edit('web', { powerState });
        await expectVm(world, { id, power: powerFor(powerState) });
      }
      await world.expectQuiet('web');
    });
  }

  scenario('is started again after someone else stops it', async (world) => {
    await world.apply('web', BASIC);
    const { id } = await world.ready('web');
    await world.cloud.changePower(id, 'stop');
    await world.ready('web', ({ history }) =>
      expect(history[0].summary).to.equal('powerState from Stopped to Running'),
    );
    await expectVm(world, { id, power: 'Running' });
  });

  scenario('is made again after someone else deletes it', async (world) => {
    await world.apply('web', BASIC);
    const { id } = await world.ready('web');
    await world.cloud.deleteVm(id);
    await world.ready('web', (status) => expect(status.id).not.to.equal(id));
    await expectVm(world, { power: 'Running' });
  });

  scenario('is not leaked by a deletion in the middle of its creation', async (world) => {
    const held = world.cloud.faults.hang(world.cloud.calls.create, { afterActing: true });
    await world.apply('web', BASIC);
    await held.struck;
    await world.delete('web');
    held.remove();
    await world.gone('web');
    expect(await world.cloud.vms()).to.deep.equal([]);
  });
});
