import { expect } from 'chai';
import { gaps, names } from '../support/cloud-names.ts';
import { scenario } from '../support/scenario.ts';
import {
  created,
  expectCalls,
  expectOnlyVm,
  SIMULATED,
  stuckAt,
  takeCalls,
  untilDone,
} from '../support/instances.ts';
import {
  ASLEEP,
  BOTH,
  IN_PLACE,
  REIMAGES_UNASKED,
  RESIZE,
  RESIZE_RUNNING,
  RESIZE_STOPPED,
  resized,
  RESIZES_UNASKED,
} from './ways.ts';

describe('conformance: the order of changes', () => {
  scenario('several changes share one stop', async (world) => {
    const { id } = await created(world, BOTH.unasked);
    await world.edit('web', { machineType: names.medium, image: names.imageB });
    const { history } = await world.ready('web');
    expectCalls(
      world,
      ...(BOTH.replaces ? ['delete', 'create'] : ['stop', ...RESIZE_STOPPED, 'rebuild', 'start']),
    );
    expect(history.map(({ goal }) => goal)).to.deep.equal([BOTH.replaces ? 'Replace' : 'Update', 'Create']);
    const imageId = await world.cloud.imageId(names.imageB);
    await expectOnlyVm(world, {
      ...(!BOTH.replaces && { id }),
      power: 'Running',
      machineType: names.medium,
      imageId,
    });
  });

  scenario('a shelved VM is not booted for a change, which is made when it wakes', async (world) => {
    const { id } = await created(world, { ...RESIZES_UNASKED, powerState: ASLEEP });
    await world.edit('web', { machineType: names.medium, ...world.cloud.labelled({ team: 'blue' }) });
    if (gaps.shelve) {
      await world.reason('web', 'UpToDate', gaps.shelvedSpec ? '' : 'no shelving');
      expectCalls(world, ...(gaps.resize ? [] : ['label']), ...RESIZE_STOPPED);
    } else {
      const { plan } = await world.reason('web', 'DeferredWhileShelved', 'machineType');
      expect(plan.impact).to.equal('Restart');
    }
    await world.expectQuiet('web');
    expectCalls(world);

    await world.edit('web', { powerState: 'Running' });
    await world.ready('web');
    expectCalls(world, ...(gaps.shelve ? ['start'] : ['unshelve', 'label', ...RESIZE_RUNNING]));
    await expectOnlyVm(world, {
      ...resized(id),
      power: 'Running',
      machineType: names.medium,
      labels: { team: 'blue' },
    });
  });

  scenario('a later edit waits for the operation in flight', async (world) => {
    const { calls, faults } = world.cloud;
    await created(world, RESIZES_UNASKED);
    const held = faults.hang(calls[RESIZE.call], { afterActing: true });
    await world.edit('web', { machineType: names.medium });
    await held.struck;
    await world.edit('web', { machineType: names.large });
    held.remove();
    const { history } = await world.ready('web');
    expectCalls(world, ...RESIZE_RUNNING, ...RESIZE_RUNNING);
    expect(history.slice(0, 2).map(({ summary, outcome }) => [summary, outcome])).to.deep.equal([
      [`machineType from ${names.medium} to ${names.large}`, 'Succeeded'],
      [`machineType from ${names.small} to ${names.medium}`, 'Succeeded'],
    ]);
    await expectOnlyVm(world, { machineType: names.large });
  });

  scenario(
    'a revert before the rebuild call saves the disk, and the VM is started again',
    SIMULATED,
    async (world) => {
      const { calls, faults } = world.cloud;
      const { id } = await created(world, REIMAGES_UNASKED);
      // A replacement has no earlier call to be caught at.
      const held = gaps.rebuild
        ? faults.answer(calls.delete, { status: 429 }, { times: Infinity })
        : faults.hang(gaps.resize ? calls.stop : calls.resize, { afterActing: true });
      await world.edit('web', { ...IN_PLACE.edit, image: names.imageB, powerState: 'Unmanaged' });
      await held.struck;
      await world.edit('web', { image: names.imageA });
      if (gaps.rebuild) await world.ready('web');
      held.remove();
      await world.ready('web');
      expectCalls(
        world,
        ...(gaps.rebuild
          ? [...Array(held.hits).fill('delete'), ...RESIZE_RUNNING]
          : ['stop', ...(gaps.resize ? [] : RESIZE_STOPPED), 'start']),
      );
      await expectOnlyVm(world, { id, power: 'Running', imageId: await world.cloud.imageId(names.imageA) });
    },
  );

  scenario(
    'a stop that is reverted while the cloud turns it away never happens',
    SIMULATED,
    async (world) => {
      await created(world);
      const fault = await stuckAt(world, world.cloud.calls.stop, () =>
        world.edit('web', { powerState: 'Stopped' }),
      );
      await world.edit('web', { powerState: 'Running' });
      await world.ready('web');
      fault.remove();
      takeCalls(world);
      await world.expectQuiet('web');
      await expectOnlyVm(world, { power: 'Running' });
    },
  );

  scenario(
    'an operation that is cut short heads for the power state of the new spec',
    SIMULATED,
    async (world) => {
      await created(world, REIMAGES_UNASKED);
      await stuckAt(world, world.cloud.calls[IN_PLACE.call], () =>
        world.edit('web', { ...IN_PLACE.edit, image: gaps.rebuild ? names.imageA : names.imageB }),
      );
      await world.edit('web', { machineType: names.small, image: names.imageA, powerState: 'Stopped' });
      await world.ready('web');
      expect(takeCalls(world)).not.to.include('start');
      await expectOnlyVm(world, { power: 'Stopped', machineType: names.small });
    },
  );

  scenario('an edit does not leave a resize unfinished', SIMULATED, async (world) => {
    await created(world, RESIZES_UNASKED);
    const fault = await stuckAt(world, world.cloud.calls[RESIZE_RUNNING.at(-1)!], () =>
      world.edit('web', { machineType: names.medium }),
    );
    await world.edit('web', { machineType: names.large });
    await world.until('web', () => {});
    fault.remove();
    await world.ready('web');
    await expectOnlyVm(world, { power: 'Running', machineType: names.large });
  });
});

describe('conformance: replacement', () => {
  scenario('checks first, waits for approval, then deletes before it creates', async (world) => {
    const { cloud } = world;
    const { id } = await created(world, { ...cloud.replacing[0], powerState: 'Stopped' });
    await world.edit('web', {
      ...cloud.replacing[1],
      userData: { secretKeyRef: { name: 'boot', key: 'data' } },
    });
    await world.reason('web', 'ReferenceNotFound', 'the Secret boot does not exist');

    await world.applySecret('boot', { data: '#cloud-config' });
    const { plan } = await world.reason('web', 'AwaitingApproval');
    expect(plan.impact).to.equal('Replace');
    expect(plan.erases).to.have.length(1);
    expectCalls(world);

    await world.approve('web');
    const status = await world.ready('web');
    expectCalls(world, 'delete', 'create', 'stop');
    expect(status.id).not.to.equal(id);
    expect(status.history[0]).to.include({ goal: 'Replace', outcome: 'Succeeded' });
    await expectOnlyVm(world, { id: status.id, power: 'Stopped', ...cloud.replacing[1] });
    await world.expectQuiet('web');
  });

  scenario(
    'outlasts an edit once the old VM is gone, so what it inherits is kept',
    SIMULATED,
    async (world) => {
      const { cloud } = world;
      const { id } = await created(world, { ...cloud.replacing[0], updatePolicy: { replace: 'Automatic' } });
      await cloud.setLabels(id, { theirs: 'stays' });
      const held = cloud.faults.hang(cloud.calls.delete, { afterActing: true });
      await world.edit('web', cloud.replacing[1]);
      await held.struck;
      await world.edit('web', cloud.labelled({ team: 'blue' }));
      held.remove();
      await world.ready('web');
      await expectOnlyVm(world, { ...cloud.replacing[1], labels: { theirs: 'stays', team: 'blue' } });
    },
  );

  scenario(
    'is planned again if the user data changes before the new VM is made',
    SIMULATED,
    async (world) => {
      const { cloud } = world;
      await created(world, { ...cloud.replacing[0], updatePolicy: { replace: 'Automatic' } });
      const held = cloud.faults.hang(cloud.calls.delete, { afterActing: true });
      await world.edit('web', cloud.replacing[1]);
      await held.struck;
      await world.edit('web', { userData: { value: '#cloud-config' } });
      held.remove();
      await untilDone(world, { goal: 'Create', outcome: 'Succeeded' });
      await world.ready('web');
      expectCalls(world, 'delete', 'create');
    },
  );

  scenario('leaves a sleeping VM asleep, and keeps its approval for the wake', SIMULATED, async (world) => {
    const { cloud } = world;
    const powerState = gaps.shelve && !gaps.suspend ? 'Suspended' : ASLEEP;
    const { id } = await created(world, { ...cloud.replacing[0], powerState });
    await world.edit('web', cloud.replacing[1]);
    const { plan } = await world.reason('web', 'AwaitingApproval');
    await world.annotate('web', 'approve', plan.id);
    if (gaps.shelve && gaps.suspend) {
      // It is only stopped, and so is its successor.
      await world.ready('web');
      expectCalls(world, 'delete', 'create', 'stop');
      await expectOnlyVm(world, { power: 'Stopped', ...cloud.replacing[1] });
      return;
    }
    await world.reason('web', `DeferredWhile${powerState}`);
    expectCalls(world);

    await world.edit('web', { powerState: 'Running' });
    expect((await world.ready('web')).id).not.to.equal(id);
    expectCalls(world, 'delete', 'create');
    await expectOnlyVm(world, { power: 'Running', ...cloud.replacing[1] });
  });
});
