import { expect } from 'chai';
import { gaps, names } from '../support/cloud-names.ts';
import { eventually } from '../support/eventually.ts';
import { scenario } from '../support/scenario.ts';
import { BASIC, type World } from '../support/world.ts';
import {
  created,
  expectCalls,
  expectOnlyVm,
  SIMULATED,
  stuckAt,
  takeCalls,
  untilDone,
  untilEvent,
  untilFailed,
} from '../support/instances.ts';
import { REIMAGE, REIMAGES_UNASKED } from './ways.ts';

/** Longer than a create call is waited for. */
const GIVE_UP_MS = gaps.promptVm ? 160_000 : 40_000;

/** Applies `web`, and cuts the operator off from its create call, which the gateway holds on to. */
async function withCreateHeld(world: World) {
  const held = world.cloud.faults.hang(world.cloud.calls.create);
  await world.apply('web', BASIC);
  await held.struck;
  world.clock.skip(120_000);
  await world.reason('web', 'CloudUnavailable');
  return held;
}

describe('conformance: a cloud that misbehaves', () => {
  scenario('a create whose reply is lost is not sent again; 429 and 5xx are retried', async (world) => {
    const { calls, faults } = world.cloud;
    faults.answer(calls.create, { status: 429 });
    faults.drop(calls.create);
    await world.apply('web', BASIC);
    const { id } = await world.ready('web');
    expectCalls(world, 'create', 'create');

    faults.answer(calls.stop, { status: 429 });
    faults.answer(calls.stop, { status: 503 });
    faults.answer(calls.stop, { status: 502 }, { afterActing: true });
    await world.edit('web', { powerState: 'Stopped' });
    await untilDone(world, { goal: 'Update', outcome: 'Succeeded' });
    expectCalls(world, 'stop', 'stop', 'stop');
    await expectOnlyVm(world, { id, power: 'Stopped' });
  });

  scenario('a create that arrives after it was given up on is removed', async (world) => {
    const held = await withCreateHeld(world);
    await world.sweeps(1);
    expectCalls(world, 'create');
    world.clock.skip(GIVE_UP_MS);
    const { id } = await world.ready('web');

    held.remove();
    const makesNoTwin = gaps.namesakes ?? gaps.lateTwins;
    if (makesNoTwin) {
      // The cloud itself makes no second VM of that name, or on that NIC.
      const late = await held.struck;
      await eventually(() => expect(late.status, 'its reply').not.to.equal(0));
      await world.sweeps(2);
    } else await untilDone(world, { goal: 'Discard', outcome: 'Succeeded' });
    await world.ready('web');
    expectCalls(world, 'create', ...(makesNoTwin ? [] : ['delete']));
    await expectOnlyVm(world, { id, power: 'Running' });
  });

  scenario(
    'a late VM that is the only one is kept, and a copy of it is no twin',
    SIMULATED,
    async (world) => {
      const { cloud } = world;
      const held = await withCreateHeld(world);
      await world.edit('web', { machineType: 'no-such-type' });
      world.clock.skip(GIVE_UP_MS);
      await world.reason('web', 'ReferenceNotFound');
      held.remove();
      await untilEvent(world, 'Found');
      await world.edit('web', { machineType: names.small });
      const { id } = await world.ready('web');

      const copy = await cloud.makeVm('copy', (await cloud.vm(id)).marker);
      await world.reason('web', 'DuplicateFound');
      expectCalls(world, 'create');
      await cloud.deleteVm(copy);
      await world.ready('web');
    },
  );

  scenario('a deletion waits for a create whose fate is unknown', SIMULATED, async (world) => {
    const held = await withCreateHeld(world);
    await world.delete('web');
    await world.sweeps(2);
    held.remove();
    await world.gone('web');
    expectCalls(world, 'create', 'delete');
  });

  scenario("a proxy's 404 is no proof that the VM is gone", async (world) => {
    const { calls, faults } = world.cloud;
    const { id } = await created(world);
    const proxy = [calls.read, calls.delete].map((call) =>
      faults.answer(call, { status: 404 }, { times: Infinity }),
    );
    await world.annotate('web', 'reconcileAt', 'now');
    await world.reason('web', 'CloudUnavailable');
    await world.delete('web');
    await world.reason('web', 'CloudUnavailable');
    expectCalls(world);

    proxy[0].remove();
    await world.annotate('web', 'reconcileAt', 'again');
    await eventually(() => expect(proxy[1].hits).to.be.at.least(2));
    expect(world.get('web').status.id).to.equal(id);
    await expectOnlyVm(world, { id });
    proxy[1].remove();
    await world.gone('web');
  });

  scenario(
    "someone else's lock is waited out, by a change and by a deletion",
    gaps.lock ? SIMULATED : {},
    async (world) => {
      const { cloud } = world;
      const { id } = await created(world);
      await cloud.lockVm(id, true);
      await world.edit('web', cloud.labelled({ team: 'blue' }));
      await world.reason('web', 'VmBusy');
      expectCalls(world);
      await cloud.lockVm(id, false);
      await world.ready('web');
      expectCalls(world, 'label');

      await cloud.lockVm(id, true);
      await world.delete('web');
      await world.reason('web', 'VmBusy');
      expectCalls(world);
      await cloud.lockVm(id, false);
      await world.gone('web');
    },
  );

  scenario('an operation past its timeout is reported, and still finished', async (world) => {
    await created(world, { timeouts: { update: '5m' } });
    const fault = await stuckAt(world, world.cloud.calls.stop, () =>
      world.edit('web', { powerState: 'Stopped' }),
    );
    world.clock.skip(300_000);
    await world.reason('web', 'TimedOut', 'spec.timeouts.update (5m)');
    fault.remove();
    await world.ready('web');
    await expectOnlyVm(world, { power: 'Stopped' });
  });

  scenario(
    'a step that failed is not repeated until an edit or reconcile-at',
    names.failKey ? {} : SIMULATED,
    async (world) => {
      const { cloud } = world;
      const { id } = await created(world);
      await cloud.failStops(id, true);
      await world.edit('web', { powerState: 'Stopped' });
      await untilFailed(world, /failed to stop.*reconcile-at/);
      await untilEvent(world, 'OperationFailed', 'failed to stop');

      await world.stopOperator();
      world.clock.skip(600_000);
      world.startOperator();
      await world.edit('web', cloud.labelled({ team: 'blue' }));
      await world.reason('web', 'OperationFailed');
      expectCalls(world, 'stop', 'label');

      await world.edit('web', { powerState: 'Running' });
      await world.ready('web');
      await world.edit('web', { powerState: 'Stopped' });
      await untilFailed(world);
      expectCalls(world, 'stop');

      await cloud.failStops(id, false);
      await world.annotate('web', 'reconcileAt', 'now');
      await world.ready('web');
      expectCalls(world, 'stop');
      await expectOnlyVm(world, { id, power: 'Stopped' });
    },
  );

  scenario('a failed rebuild is tried again, once, with an edit that joins it', SIMULATED, async (world) => {
    const { cloud } = world;
    const { id } = await created(world, REIMAGES_UNASKED);
    await cloud.failStops(id, true);
    // A replacement stops nothing, so there it is a resize that fails, and the edit that takes its place.
    await world.edit('web', gaps.rebuild ? { machineType: names.medium } : { image: names.imageB });
    await untilFailed(world);
    await cloud.failStops(id, false);
    takeCalls(world);

    await world.edit('web', { userData: { value: 'mends it' } });
    await world.ready('web');
    expectCalls(world, ...REIMAGE.running);
  });
});
