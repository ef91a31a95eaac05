import { expect } from 'chai';
import { gaps, names } from '../support/cloud-names.ts';
import { scenario } from '../support/scenario.ts';
import { BASIC } from '../support/world.ts';
import {
  created,
  expectCalls,
  expectOnlyVm,
  SIMULATED,
  takeCalls,
  untilDone,
  untilVm,
  whilePaused,
} from '../support/instances.ts';
import { BOTH, lasting, REIMAGE, RESIZE, RESIZE_RUNNING, RESIZE_STOPPED } from './ways.ts';

const AUTOMATIC = { restart: 'Automatic', rebuild: 'Automatic', replace: 'Automatic' };

describe('conformance: plans and approvals', () => {
  scenario(
    'a plan shows its impacts and losses, and waits while live and power changes go ahead',
    async (world) => {
      const { cloud } = world;
      const { id } = await created(world);
      await world.edit('web', {
        image: names.imageB,
        machineType: names.medium,
        powerState: 'Stopped',
        ...cloud.labelled({ team: 'blue' }),
      });
      const { plan, message } = await world.reason('web', 'AwaitingApproval');
      expect(plan.impact).to.equal(BOTH.replaces ? 'Replace' : 'Rebuild');
      expect(plan.erases).to.have.length(1);
      expect(plan.erases[0]).to.include('boot');
      expect(
        plan.changes.map(({ field, from, impact, drift }) => [field, from, impact, drift]),
      ).to.deep.equal([
        ['machineType', names.small, RESIZE.impact, undefined],
        ['image', names.imageA, REIMAGE.impact, undefined],
      ]);
      expect(message).to.include(plan.erases[0]).and.to.include(`compute.drover.dev/approve=${plan.id}`);
      expectCalls(world, 'label', 'stop');
      await expectOnlyVm(world, { id, power: 'Stopped', machineType: names.small, labels: { team: 'blue' } });

      await world.annotate('web', 'approve', `0123456789ab, ${plan.id},ba9876543210`);
      await world.ready('web');
      expectCalls(world, ...(BOTH.replaces ? ['delete', 'create', 'stop'] : [...RESIZE_STOPPED, 'rebuild']));
      const imageId = await cloud.imageId(names.imageB);
      await expectOnlyVm(world, {
        ...(!BOTH.replaces && { id }),
        power: 'Stopped',
        machineType: names.medium,
        imageId,
      });
    },
  );

  scenario('an approval is voided by another change, and works once', async (world) => {
    await created(world);
    await world.edit('web', { image: names.imageB });
    const { plan: first } = await world.reason('web', 'AwaitingApproval');
    await world.edit('web', { userData: { value: 'hunter2-in-user-data' } });
    world.secrets.push('hunter2-in-user-data');
    await world.annotate('web', 'approve', first.id);
    const { plan: wider } = await world.expectQuiet('web');
    expect(wider.id).to.be.a('string').and.not.to.equal(first.id);
    expectCalls(world);

    await world.edit('web', { userData: null });
    await world.ready('web');
    expectCalls(world, ...REIMAGE.running);

    await world.edit('web', { image: names.imageA });
    const { plan: back } = await world.reason('web', 'AwaitingApproval');
    await world.annotate('web', 'approve', `${first.id},${back.id}`);
    await world.ready('web');
    expectCalls(world, ...REIMAGE.running);

    await world.edit('web', { image: names.imageB });
    const { plan: again } = await world.reason('web', 'AwaitingApproval');
    expect(again.changes).to.deep.equal(first.changes);
    await world.expectQuiet('web');
    expectCalls(world);
    await expectOnlyVm(world, { imageId: await world.cloud.imageId(names.imageA) });
  });

  scenario('Automatic covers edits; drift above Live waits for approval', async (world) => {
    const { cloud } = world;
    const { id } = await created(world, { updatePolicy: AUTOMATIC, ...cloud.labelled({ team: 'blue' }) });
    await cloud.setLabels(id, { team: 'red', theirs: 'stays' });
    await untilVm(world, id, { labels: { team: 'blue', theirs: 'stays' } });
    await world.ready('web');
    expectCalls(world, 'label');

    await whilePaused(world, () =>
      gaps.rebuild ? cloud.resizeVm(id, names.medium) : cloud.rebuildVm(id, names.imageB),
    );
    const drift = gaps.rebuild
      ? { field: 'machineType', impact: 'Restart' }
      : { field: 'image', impact: 'Rebuild' };
    const { plan } = await world.reason('web', 'AwaitingApproval');
    expect(plan.changes).to.have.length(1);
    expect(plan.changes[0]).to.include({ ...drift, drift: true });

    // An unrelated edit does not turn the drift into an edit.
    await world.edit('web', cloud.labelled({ team: 'green' }));
    expect((await world.reason('web', 'AwaitingApproval')).plan.id).to.equal(plan.id);
    expectCalls(world, 'label');
    await world.approve('web');
    await world.ready('web');
    await expectOnlyVm(world, { id, machineType: names.small, imageId: await cloud.imageId(names.imageA) });
    expectCalls(world, ...(gaps.rebuild ? [...RESIZE_RUNNING, 'label'] : REIMAGE.running));

    await world.edit('web', { image: names.imageB });
    await world.ready('web');
    expectCalls(world, ...REIMAGE.running);
    await expectOnlyVm(world, { ...lasting(id), imageId: await cloud.imageId(names.imageB) });
  });

  scenario('drift: Report shows drift and leaves it, but edits are made', async (world) => {
    const { cloud } = world;
    const spec = { updatePolicy: { drift: 'Report' }, ...cloud.labelled({ team: 'blue' }) };
    const { id } = await created(world, spec);
    await cloud.setLabels(id, { team: 'red' });
    await cloud.changePower(id, 'stop');
    const { plan } = await world.reason('web', 'Drifted', 'powerState from Stopped to Running');
    expect(plan.id).to.equal(undefined);
    expect(plan.changes.map(({ field, drift }) => [field, drift])).to.deep.equal([
      [cloud.labelField('team'), true],
      ['powerState', true],
    ]);

    await world.edit('web', cloud.labelled({ tier: 'web' }));
    await world.reason('web', 'Drifted');
    await expectOnlyVm(world, { power: 'Stopped', labels: { team: 'red', tier: 'web' } });

    await world.edit('web', { updatePolicy: { drift: 'Correct' } });
    await world.ready('web');
    await expectOnlyVm(world, { power: 'Running', labels: { team: 'blue', tier: 'web' } });
  });

  scenario(
    "Never refuses, createOnly ignores, and the account's defaults fill in what the spec leaves out",
    {
      account: {
        defaults: {
          updatePolicy: { [RESIZE.policy]: 'Never', [REIMAGE.policy]: 'Never' },
          deletionPolicy: 'Approve',
        },
      },
    },
    async (world) => {
      const { cloud } = world;
      const { id } = await created(world, cloud.replacing[0]);
      await world.edit('web', { machineType: names.medium, ...cloud.labelled({ team: 'blue' }) });
      const { plan } = await world.reason('web', 'UpdateForbidden', `updatePolicy.${RESIZE.policy}`);
      expect(plan).to.include({ impact: RESIZE.impact }).and.not.to.have.property('id');
      await world.edit('web', { updatePolicy: { [RESIZE.policy]: 'Approve' } });
      const { erases } = (await world.reason('web', 'AwaitingApproval')).plan;
      expect(erases?.length).to.equal(gaps.resize ? 1 : undefined);

      await world.edit('web', { machineType: names.small, image: names.imageB });
      await world.reason('web', 'UpdateForbidden', `updatePolicy.${REIMAGE.policy}`);
      await world.edit('web', { updatePolicy: { createOnly: ['image'], replace: 'Never' } });
      await world.ready('web');
      await world.edit('web', cloud.replacing[1]);
      await world.reason('web', 'UpdateForbidden', 'updatePolicy.replace');
      expectCalls(world, 'label');
      await expectOnlyVm(world, { id, machineType: names.small, imageId: await cloud.imageId(names.imageA) });

      await world.delete('web');
      await world.reason('web', 'AwaitingApproval', `delete the VM ${id}`);
      await world.edit('web', { deletionPolicy: 'Delete' });
      await world.gone('web');
    },
  );

  scenario(
    'a commit with a bad reference is not applied in part, but the marker is kept up',
    SIMULATED,
    async (world) => {
      const { cloud } = world;
      const { id } = await created(world);
      const { marker } = await cloud.vm(id);
      await world.edit('web', { machineType: 'no-such-type', powerState: 'Stopped' });
      await world.reason('web', 'ReferenceNotFound', 'spec.machineType');
      expectCalls(world);

      await cloud.removeLabel(id, 'drover-instance');
      await untilVm(world, id, { marker, power: 'Running' });
    },
  );

  scenario(
    'a resize by someone else is not undone, and can be taken into the spec',
    SIMULATED,
    async (world) => {
      const { id } = await created(world, { updatePolicy: AUTOMATIC });
      await whilePaused(world, () => world.cloud.resizeVm(id, names.medium));
      await world.until('web', ({ machineType }, ready) => {
        expect([machineType, ready.status]).to.deep.equal([names.medium, 'False']);
      });
      await world.edit('web', { machineType: names.medium });
      await world.ready('web');
      expectCalls(world);
    },
  );

  scenario('an approval that the cloud turned away is still good', SIMULATED, async (world) => {
    const { calls, faults, imageId } = world.cloud;
    await created(world);
    const refusal = faults.answer(calls[REIMAGE.call], { status: 429 }, { times: Infinity });
    await world.edit('web', { image: names.imageB });
    await world.approve('web');
    await world.reason('web', 'CloudUnavailable');
    // Any edit interrupts what is stuck.
    await world.edit('web', { timeouts: { delete: '1h' } });
    await world.until('web', ({ history }) => expect(history[0].outcome).to.equal('Interrupted'));
    refusal.remove();
    await world.ready('web');
    await expectOnlyVm(world, { imageId: await imageId(names.imageB) });
  });

  scenario('a rebuild that was never sent is not owed after a revert', SIMULATED, async (world) => {
    const { cloud } = world;
    const { id } = await created(world, { updatePolicy: AUTOMATIC });
    const refusal = cloud.faults.answer(cloud.calls[REIMAGE.call], { status: 429 }, { times: Infinity });
    await world.edit('web', { image: names.imageB });
    await world.reason('web', 'CloudUnavailable');
    if (gaps.errorState) {
      await world.edit('web', { image: BASIC.image });
      await world.ready('web');
      refusal.remove();
      await world.expectQuiet('web');
      await expectOnlyVm(world, { id, power: 'Running', imageId: await cloud.imageId(names.imageA) });
      return;
    }
    cloud.breakVm(id, 'The host caught fire');
    // That ends a rebuild. A replacement goes on, since a broken VM can be deleted.
    if (!gaps.rebuild) await world.until('web', ({ history }) => expect(history[0].goal).to.equal('Update'));
    await world.edit('web', { image: BASIC.image });
    await world.reason('web', 'VmInError', 'The host caught fire');
    refusal.remove();
    takeCalls(world);

    await world.annotate('web', 'rebootAt', 'now');
    await untilDone(world, { goal: 'Reboot', outcome: 'Succeeded' });
    await world.ready('web');
    expectCalls(world, 'reboot');
  });
});
