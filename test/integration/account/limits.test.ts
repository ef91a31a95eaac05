import { expect } from 'chai';
import { eventually } from '../../support/eventually.ts';
import { scenario } from '../../support/scenario.ts';
import { BASIC, type World } from '../../support/world.ts';
import { applyPassword, reasonsOf } from '../../support/accounts.ts';

const limitOf = (concurrentOperations: number) => ({
  limits: { concurrentOperations, requestsPerSecond: 1000 },
});
const NAMES = ['a', 'b', 'c', 'd', 'e'];

/** Waits until this many are changing and the others wait, and asserts that the cloud agrees. */
async function expectChanging(world: World, count: number) {
  const expected = NAMES.map((_, index) => (index < count ? 'Progressing' : 'WaitingForSlot'));
  await eventually(() => expect(reasonsOf(world, NAMES).sort()).to.deep.equal(expected));
  await world.sweeps(1);
  expect(reasonsOf(world, NAMES).sort()).to.deep.equal(expected);
  expect(world.cloud.simulator!.servers()).to.have.length(count);
}

describe("a CloudAccount's limits", () => {
  // Nothing that the cloud begins ends before the test says so.
  const options = { simulator: { stepMs: 3_600_000 }, account: limitOf(2) };

  scenario(
    'concurrentOperations holds across a restart and an outage, and can be raised',
    options,
    async (world) => {
      const simulator = world.cloud.simulator!;
      const { faults } = world.cloud;
      for (const name of NAMES.toReversed()) await world.apply(name, BASIC);
      await expectChanging(world, 2);
      const waiter = NAMES.find((name) => !world.get(name).status.operation)!;
      await world.reason(waiter, 'WaitingForSlot', 'limits.concurrentOperations');

      // The objects in flight are the last to hear from the cloud, so those that wait could overtake them.
      async function expectNoOvertaking(resume: () => unknown) {
        const reads = faults.hang({ method: 'GET', path: /^\/servers\/[\da-f-]{36}$/ }, { times: Infinity });
        await resume();
        await reads.struck;
        await world.sweeps(2);
        reads.remove();
        await expectChanging(world, 2);
      }
      await world.stopOperator();
      await expectNoOvertaking(() => world.startOperator());
      await applyPassword(world, 'not-the-password');
      for (const name of NAMES) await world.reason(name, 'AccountNotReady');
      await expectNoOvertaking(() => world.applySecret('cloud', world.cloud.secret));

      await world.applyAccount('default', limitOf(3));
      await expectChanging(world, 3);

      simulator.configure({ stepMs: undefined });
      for (const { id } of simulator.servers())
        simulator.setServerState(id, { vmState: 'active', powerState: 1 });
      await eventually(() => expect(simulator.servers()).to.have.length(NAMES.length));
    },
  );

  scenario(
    'concurrentOperations makes changes take turns until all are done',
    { simulator: {}, account: limitOf(1) },
    async (world) => {
      await Promise.all(NAMES.map((name) => world.apply(name, BASIC)));
      await Promise.all(NAMES.map((name) => world.ready(name)));
      expect(await world.cloud.vms()).to.have.length(NAMES.length);

      const operating = new Set<string>();
      for (const { metadata, status } of world.versions) {
        if (status?.operation) operating.add(metadata.name);
        else operating.delete(metadata.name);
        expect([...operating]).to.have.length.at.most(1);
      }
    },
  );
});
