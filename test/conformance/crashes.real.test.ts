import { expect } from 'chai';
import { gaps, names } from '../support/cloud-names.ts';
import { scenario } from '../support/scenario.ts';
import { BASIC, type World } from '../support/world.ts';
import { REIMAGE, REIMAGES_UNASKED, RESIZE, RESIZES_UNASKED } from './ways.ts';

/** Does `cause`, kills the operator at the call that follows from it, and starts another. */
async function crashAt(world: World, call: object, when: 'before' | 'after', cause: () => Promise<unknown>) {
  // A call that is dropped at once would get the operator to record the fact.
  const held = world.cloud.faults.hang(call, { afterActing: when === 'after' });
  await cause();
  await held.struck;
  await world.stopOperator('SIGKILL');
  return { held, restart: () => world.spawnOperator() };
}

async function expectOneVm(world: World, expected: object) {
  const { id, history } = await world.ready('web');
  const vms = await world.cloud.vms();
  expect(vms).to.have.length(1);
  expect(vms[0]).to.include({ id, power: 'Running', ...expected });
  expect(history.map(({ outcome }) => outcome)).to.deep.equal(history.map(() => 'Succeeded'));
}

describe('conformance: kill -9', () => {
  scenario('just after the create call leaves one VM', { operator: 'process' }, async (world) => {
    const { calls, requests } = world.cloud;
    const { restart } = await crashAt(world, calls.create, 'after', () => world.apply('web', BASIC));
    expect(world.get('web').status.id).to.equal(undefined);
    restart();
    await expectOneVm(world, { machineType: names.small });
    expect(requests.count(calls.create)).to.equal(1);
  });

  scenario('with the create call still on its way leaves one VM', { operator: 'process' }, async (world) => {
    const { calls, requests } = world.cloud;
    const { held } = await crashAt(world, calls.create, 'before', () => world.apply('web', BASIC));
    // On a busy machine, a process may take longer to start than a create call is waited for.
    world.startOperator();
    await world.sweeps(3);
    held.remove();
    await expectOneVm(world, {});
    expect(requests.count(calls.create)).to.equal(1);
  });

  scenario(
    'in the middle of a resize ends in one finished resize',
    { operator: 'process' },
    async (world) => {
      const { calls, requests } = world.cloud;
      await world.apply('web', { ...BASIC, ...RESIZES_UNASKED });
      await world.ready('web');
      const [lastCall, power] = gaps.runningResize ? [calls.start, 'Stopped'] : [calls.finishResize, 'Busy'];
      // A resize of one call has its middle after that call, and a replacement after its deletion.
      const { restart } = await crashAt(
        world,
        lastCall ?? calls[RESIZE.call],
        lastCall ? 'before' : 'after',
        () => world.edit('web', { machineType: names.medium }),
      );
      if (lastCall) expect((await world.cloud.vms())[0].power).to.equal(power);
      else expect(world.get('web').status.machineType).to.equal(names.small);
      restart();
      await expectOneVm(world, { machineType: names.medium });
      expect(requests.count(calls[RESIZE.call])).to.equal(1);
    },
  );

  scenario(
    'just after the rebuild call does not erase the disk twice',
    { operator: 'process' },
    async (world) => {
      const { calls, requests } = world.cloud;
      await world.apply('web', { ...BASIC, ...REIMAGES_UNASKED });
      await world.ready('web');
      const { restart } = await crashAt(world, calls[REIMAGE.call], 'after', () =>
        world.edit('web', { image: names.imageB }),
      );
      restart();
      await expectOneVm(world, { imageId: await world.cloud.imageId(names.imageB) });
      expect(requests.count(calls[REIMAGE.call])).to.equal(1);
    },
  );

  scenario('just after the delete call still lets the object go', { operator: 'process' }, async (world) => {
    await world.apply('web', BASIC);
    await world.ready('web');
    const { restart } = await crashAt(world, world.cloud.calls.delete, 'after', () => world.delete('web'));
    restart();
    await world.gone('web');
    expect(await world.cloud.vms()).to.deep.equal([]);
  });
});
