import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'chai';
import { systemClock } from '../../../src/runtime/clock.ts';
import {
  created,
  expectCalls,
  expectOnlyVm,
  setStatus,
  SIMULATED,
  stuckAt,
} from '../../support/instances.ts';
import type { Json } from '../../support/json.ts';
import { BASIC, gaps } from '../../support/cloud-names.ts';
import { hideVms } from '../../support/outages.ts';
import { scenario } from '../../support/scenario.ts';
import type { World } from '../../support/world.ts';
import { hurrying } from './support.ts';

const FLEET = ['web', 'db', 'cache'];
const SLOW_SWEEPS = { account: { syncInterval: '30s' } };

async function fleetOfThree(world: World) {
  await Promise.all(FLEET.map((name) => world.apply(name, { ...BASIC, name: `${world.namespace}-${name}` })));
  const ids = (await Promise.all(FLEET.map((name) => world.ready(name)))).map(({ id }) => id);
  world.cloud.requests.clear();
  return ids;
}

const all = (each: (name: string) => Promise<Json>) => Promise.all(FLEET.map(each));

describe('safety: VMs that seem to be gone', () => {
  scenario('a cloud that shows no VM for a moment gets no new ones', SLOW_SWEEPS, async (world) => {
    const ids = await fleetOfThree(world);
    const show = hideVms(world);
    await all((name) => world.annotate(name, 'reconcileAt', 'now'));
    await all((name) => world.reason(name, 'WaitingForCloud', 'no longer shows'));
    show();
    world.clock.skip(30_000);
    expect((await all((name) => world.ready(name))).map(({ id }) => id)).to.deep.equal(ids);
    expectCalls(world);
  });

  scenario(
    'nor does an object that loses its status in that moment',
    { ...SIMULATED, ...SLOW_SWEEPS },
    async (world) => {
      const { id } = await created(world);
      world.clock.skip(30_000);
      await world.sweeps(1);
      const show = hideVms(world);
      await setStatus(world, () => ({}));
      await world.reason('web', 'WaitingForCloud', id);
      show();
      expect(await hurrying(world, world.ready('web'))).to.include({ id });
      expectCalls(world);
    },
  );

  scenario(
    'a deletion in that moment does not leave its VM behind',
    { ...SIMULATED, ...SLOW_SWEEPS },
    async (world) => {
      await created(world);
      const fault = await stuckAt(world, world.cloud.calls.delete, () => world.delete('web'));
      const show = hideVms(world);
      fault.remove();
      await world.reason('web', 'WaitingForCloud');
      show();
      await hurrying(world, world.gone('web'));
      expect(await world.cloud.vms()).to.deep.equal([]);
    },
  );

  scenario(
    'most of an account that stays away is made again only where a person asks',
    SIMULATED,
    async (world) => {
      const ids = await fleetOfThree(world);
      const before = world.get('web').status;
      const show = hideVms(world);
      await all((name) => world.reason(name, 'Lost', 'vanished together'));
      await world.stopOperator();
      // As if the process had ended before it came to this one.
      await setStatus(world, () => ({}));
      await setStatus(world, () => before);
      await world.delete('db');
      world.startOperator();
      await all((name) => world.reason(name, 'Lost', 'vanished together'));
      expectCalls(world);

      await world.cloud.deleteVm(ids[0]);
      if (gaps.givenDisks) world.cloud.keep(world.cloud.simulator.edgeClouds()[0].id);
      show();
      await Promise.all([world.gone('db'), world.ready('cache')]);
      await world.reason('web', 'Lost', 'reconcile-at');
      expectCalls(world, 'delete');
      await world.annotate('web', 'reconcileAt', 'now');
      await world.ready('web');
      expectCalls(world, 'create');
    },
  );
});

describe('safety: a wall clock that is set', () => {
  for (const [title, byMs] of Object.entries({ back: -120_000, forward: 120_000 })) {
    scenario(`${title} doubles and leaks nothing`, { ...SIMULATED, ...SLOW_SWEEPS }, async (world) => {
      const { calls, faults } = world.cloud;
      await hurrying(world, world.sweeps(1));
      const lost = faults.drop(calls.create);
      await world.apply('web', { ...BASIC, deletionPolicy: 'Orphan' });
      await lost.struck;
      world.clock.set(byMs);
      const { id } = await hurrying(world, world.ready('web'));
      await expectOnlyVm(world, { id });

      await world.delete('web');
      await world.gone('web');
      world.clock.set(byMs);
      expect(await created(world)).to.include({ id });

      world.clock.set(-byMs);
      await world.delete('web');
      await world.gone('web');
      expect(await world.cloud.vms()).to.deep.equal([]);
    });
  }

  scenario('forward on a successor still leaves a late create call its time', SIMULATED, async (world) => {
    const { calls, faults } = world.cloud;
    const late = faults.hang(calls.create);
    await world.apply('web', BASIC);
    await late.struck;
    await Promise.all([world.stopOperator(), hurrying(world, delay(1500))]);
    world.clock.skip(120_000);
    world.startOperator();
    await world.sweeps(3);
    late.remove();
    await hurrying(world, world.ready('web'));
    expectCalls(world, 'create');
  });

  it("does not move the system's clock for durations", () => {
    const [before, realNow] = [systemClock.now(), Date.now];
    Date.now = () => realNow() - 120_000;
    const [now, wall] = [systemClock.now(), systemClock.wall()];
    Date.now = realNow;
    expect(now).to.be.at.least(before);
    expect(wall).to.be.below(before);
  });
});
