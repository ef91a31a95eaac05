import { expect } from 'chai';
import { scenario } from '../support/scenario.ts';
import { BASIC } from '../support/world.ts';
import {
  created,
  expectCalls,
  expectOnlyVm,
  restore,
  SIMULATED,
  untilDone,
  untilVm,
} from '../support/instances.ts';

describe('conformance: annotations', () => {
  scenario('paused holds edits, drift and even deletion', async (world) => {
    const { cloud } = world;
    const { id } = await created(world);
    await world.annotate('web', 'paused', 'true');
    await world.reason('web', 'Paused');
    await world.edit('web', cloud.labelled({ team: 'blue' }));
    await cloud.changePower(id, 'stop');
    await untilVm(world, id, { power: 'Stopped' });
    await world.sweeps(2);
    expectCalls(world);

    await world.annotate('web', 'paused', null);
    await world.ready('web');
    expectCalls(world, 'label', 'start');

    await world.annotate('web', 'paused', 'true');
    await world.delete('web');
    await world.reason('web', 'Paused');
    await expectOnlyVm(world, { id, power: 'Running' });
    await world.annotate('web', 'paused', 'false');
    await world.gone('web');
    expectCalls(world, 'delete');
  });

  scenario(
    'reboot-at acts once for each new value, but not at creation or on a stopped VM',
    async (world) => {
      await restore(world, {
        spec: BASIC,
        metadata: { annotations: { 'compute.drover.dev/reboot-at': 'first' } },
      });
      await world.ready('web');
      await world.expectQuiet('web');
      expectCalls(world, 'create');

      await world.annotate('web', 'rebootAt', 'second');
      await untilDone(world, { goal: 'Reboot', outcome: 'Succeeded' });
      await world.stopOperator();
      world.startOperator();
      await world.expectQuiet('web');
      expectCalls(world, 'reboot');

      await world.edit('web', { powerState: 'Stopped' });
      await world.ready('web');
      await world.annotate('web', 'rebootAt', 'third');
      await world.until('web', ({ handled }) => expect(handled.rebootAt).to.equal('third'));
      await world.edit('web', { powerState: 'Running' });
      await world.ready('web');
      await world.expectQuiet('web');
      expectCalls(world, 'stop', 'start');
    },
  );

  scenario(
    'reconcile-at finds drift without waiting for a sweep, and the history keeps the last 10',
    { account: { syncInterval: '1h' } },
    async (world) => {
      const { cloud } = world;
      const { id } = await created(world, cloud.labelled({ team: '0' }));
      await cloud.setLabels(id, { team: 'drifted' });
      await world.annotate('web', 'reconcileAt', 'now');
      await untilVm(world, id, { labels: { team: '0' } });

      for (let round = 1; round <= 10; round++) {
        await world.edit('web', cloud.labelled({ team: String(round) }));
        await world.ready('web');
      }
      const summaries = world.get('web').status.history.map(({ summary }) => summary);
      expect(summaries).to.have.length(10);
      expect(summaries[0]).to.equal(`${cloud.labelField('team')} from 9 to 10`);
      expect(summaries[9]).to.equal(`${cloud.labelField('team')} from 0 to 1`);
    },
  );

  scenario('paused freezes an operation, which goes on afterwards', SIMULATED, async (world) => {
    const { calls, faults, labelled } = world.cloud;
    await created(world);
    const held = faults.hang(calls.label, { afterActing: true });
    await world.edit('web', { powerState: 'Stopped', ...labelled({ team: 'blue' }) });
    await held.struck;
    await world.annotate('web', 'paused', 'true');
    held.remove();
    expect((await world.reason('web', 'Paused')).operation).to.include({ goal: 'Update' });
    await world.sweeps(2);
    expectCalls(world, 'label');
    await world.annotate('web', 'paused', null);
    await world.ready('web');
    expectCalls(world, 'stop');
  });
});
