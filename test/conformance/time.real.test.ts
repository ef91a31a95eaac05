import { expect } from 'chai';
import { names, powerFor } from '../support/cloud-names.ts';
import { scenario } from '../support/scenario.ts';
import { inMinutes, skipTo } from '../support/times.ts';
import { created, expectCalls, expectOnlyVm, SIMULATED, takeCalls } from '../support/instances.ts';
import { ASLEEP, REIMAGE } from './ways.ts';

describe('conformance: time', () => {
  scenario(
    'an approved change waits for its window, through a restart, and a power change does not',
    SIMULATED,
    async (world) => {
      const opening = inMinutes(world, 20);
      await created(world, { updatePolicy: { window: { cron: opening.cron, duration: '30m' } } });
      await world.edit('web', { image: names.imageB });
      await world.annotate('web', 'approve', (await world.reason('web', 'AwaitingApproval')).plan.id);
      expect(await world.reason('web', 'WaitingForWindow', opening.at)).to.include({
        nextWindowAt: opening.at,
      });
      expectCalls(world);

      for (const powerState of ['Stopped', 'Running']) {
        await world.edit('web', { powerState });
        expect(await world.reason('web', 'WaitingForWindow')).to.include({ powerState });
      }
      expectCalls(world, 'stop', 'start');

      await world.stopOperator();
      world.startOperator();
      await world.expectQuiet('web');
      skipTo(world, opening);
      expect(await world.ready('web')).not.to.have.property('nextWindowAt');
      expect(takeCalls(world).filter((call) => call === REIMAGE.call)).to.have.length(1);
      await expectOnlyVm(world, { imageId: await world.cloud.imageId(names.imageB), power: 'Running' });
    },
  );

  scenario(
    'a schedule puts a VM to sleep and wakes it, and misses nothing while the operator is away',
    SIMULATED,
    async (world) => {
      const [evening, morning] = [inMinutes(world, 15), inMinutes(world, 30)];
      const rules = [
        { cron: evening.cron, powerState: ASLEEP },
        { cron: morning.cron, powerState: 'Running' },
      ];
      const { id, nextPowerChange } = await created(world, {
        powerSchedule: { rules },
        updatePolicy: { drift: 'Report' },
      });
      expect(nextPowerChange).to.deep.equal({ at: evening.at, powerState: ASLEEP });

      skipTo(world, evening);
      expect(await world.reason('web', 'UpToDate', `Running at ${morning.at}`)).to.include({
        powerState: powerFor(ASLEEP),
      });
      await expectOnlyVm(world, { id, power: powerFor(ASLEEP) });

      await world.stopOperator();
      skipTo(world, inMinutes(world, 20));
      world.startOperator();
      await world.ready('web', ({ powerState }) => expect(powerState).to.equal('Running'));
      await expectOnlyVm(world, { id, power: 'Running' });
    },
  );
});
