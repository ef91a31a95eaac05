import { expect } from 'chai';
import { SIMULATED } from '../../support/instances.ts';
import { names } from '../../support/cloud-names.ts';
import { eventually } from '../../support/eventually.ts';
import { scenario } from '../../support/scenario.ts';
import { BASIC, type World } from '../../support/world.ts';

const RESIZED = { machineType: names.medium };

async function members(world: World, count: number, spec: object) {
  const all = Array.from({ length: count }, (_, index) => `web-${index}`);
  await Promise.all(all.map((name) => world.apply(name, { ...BASIC, ...spec })));
  for (const name of all) await world.ready(name);
  world.cloud.requests.clear();
  return all;
}

const grouped = (group: object) => ({ updatePolicy: { group: { name: 'web', ...group } } });

/** As the cloud saw it: a VM is down from its resize until that is confirmed. */
function mostDownAtOnce(world: World) {
  let [down, most] = [0, 0];
  for (const write of world.writes()) {
    down += Number(write.endsWith(' resize')) - Number(write.endsWith(' confirmResize'));
    most = Math.max(most, down);
  }
  return most;
}

const resizes = ({ cloud }: World) => cloud.requests.count(cloud.calls.resize);

describe('a disruption group', () => {
  scenario('is resized two at a time, also across a restart of the operator', async (world) => {
    const all = await members(world, 5, grouped({ maxUnavailable: 2 }));
    await world.stopOperator();
    await Promise.all(all.map((name) => world.edit(name, RESIZED)));
    world.startOperator();
    await eventually(() => expect(resizes(world)).to.be.at.least(2));
    await world.stopOperator();
    world.startOperator();

    for (const name of all) await world.ready(name);
    expect([resizes(world), mostDownAtOnce(world)]).to.deep.equal([5, 2]);
    expect((await world.cloud.vms()).map(({ machineType }) => machineType)).to.deep.equal(
      Array(5).fill(names.medium),
    );
  });

  scenario(
    'halts at a failure, and goes on once that is mended',
    names.failKey ? {} : SIMULATED,
    async (world) => {
      const all = await members(world, 4, grouped({ maxUnavailable: 2 }));
      const failing = (step: string) =>
        Promise.all(
          all.map((name) => world.cloud.setLabels(world.get(name).status.id, { [names.failKey!]: step })),
        );
      await failing('migrate');
      await Promise.all(all.map((name) => world.edit(name, { ...RESIZED, tags: ['live'] })));

      const failed: string[] = [];
      for (const name of all) {
        await world.until(name, ({ tags }, { reason, message }) => {
          expect(`${reason}: ${message}`).to.match(
            /^OperationFailed|^WaitingForGroup.* a change of web-\d failed/,
          );
          expect(tags).to.deep.equal(['live']);
        });
        if (world.get(name).status.failures) failed.push(name);
      }
      await world.stopOperator();
      world.startOperator();
      await world.expectQuiet(all.find((name) => !failed.includes(name))!);
      expect(resizes(world)).to.equal(failed.length).and.be.within(1, 2);

      await failing('');
      for (const name of failed) await world.annotate(name, 'reconcileAt', 'mended');
      for (const name of all) expect(await world.ready(name)).to.include(RESIZED);
      expect(resizes(world)).to.equal(all.length + failed.length);
    },
  );

  scenario(
    'from the account lets each member settle, and reboots take turns too',
    { ...SIMULATED, account: { defaults: grouped({ settle: '1h' }) } },
    async (world) => {
      const [first, second, third] = await members(world, 3, {});
      await world.apply('loner', { ...BASIC, ...grouped({ name: 'other' }) });
      await world.edit(first, RESIZED);
      await world.ready(first);

      await world.annotate(second, 'rebootAt', 'now');
      await world.reason(second, 'WaitingForGroup', 'The reboot waits');
      await world.edit(third, RESIZED);
      await world.reason(third, 'WaitingForGroup', 'machineType');
      await world.ready('loner');
      await world.edit('loner', RESIZED);
      await world.ready('loner');

      world.clock.skip(3_600_000);
      await world.ready(second);
      expect((await world.expectQuiet(third)).machineType).to.equal(names.small);
      expect(world.cloud.requests.count(world.cloud.calls.reboot)).to.equal(1);

      await world.delete(second);
      await world.ready(third);
    },
  );

  scenario('waits for a member that is broken, which may itself be mended', SIMULATED, async (world) => {
    const [broken, other] = await members(world, 2, grouped({}));
    world.cloud.breakVm((await world.ready(broken)).id, 'The host has gone.');
    await world.reason(broken, 'VmInError');
    await world.edit(other, RESIZED);
    await world.reason(other, 'WaitingForGroup');
    await world.annotate(broken, 'rebootAt', 'now');
    expect(await world.ready(other)).to.include(RESIZED);
  });
});
