import { expect } from 'chai';
import { namespaces } from '../../../src/kube/resources.ts';
import {
  created,
  expectCalls,
  expectOnlyVm,
  SIMULATED,
  stuckAt,
  takeCalls,
} from '../../support/instances.ts';
import { eventually } from '../../support/eventually.ts';
import { scenario } from '../../support/scenario.ts';
import { BASIC } from '../../support/world.ts';

describe('credentials that lead to another project', () => {
  scenario('create, delete and release nothing until they lead back', SIMULATED, async (world) => {
    const { cloud } = world;
    await world.apply('doomed', BASIC);
    await world.ready('doomed');
    const { id, location } = await created(world);

    await world.applySecret('cloud', cloud.otherSecret());
    await world.reason('web', 'AccountChanged', location.project);
    await world.delete('doomed');
    await world.reason('doomed', 'AccountChanged');
    await world.stopOperator();
    world.startOperator();
    await world.edit('web', { powerState: 'Stopped' });
    await world.reason('web', 'AccountChanged');
    await world.sweeps(2);
    await world.reason('doomed', 'AccountChanged');
    expectCalls(world);
    expect(await cloud.vms()).to.have.length(2);

    await world.applySecret('cloud', cloud.secret);
    await world.gone('doomed');
    await world.ready('web');
    await expectOnlyVm(world, { id, power: 'Stopped' });
  });

  scenario('hold a creation that was begun, which Orphan can still let go', SIMULATED, async (world) => {
    const { cloud } = world;
    const fault = await stuckAt(world, cloud.calls.create, () => world.apply('web', BASIC));
    await world.applySecret('cloud', cloud.otherSecret());
    await world.reason('web', 'AccountChanged', 'Orphan');
    fault.remove();
    takeCalls(world);
    await world.sweeps(2);

    await world.edit('web', { deletionPolicy: 'Orphan' });
    await world.delete('web');
    await world.gone('web');
    expectCalls(world);
  });
});

describe('deleting a namespace', () => {
  scenario(
    "keeps the account and its Secret until each VM's deletionPolicy is met",
    SIMULATED,
    async (world) => {
      const { cloud, cluster } = world;
      const policies = ['Delete', 'Approve', 'Orphan'];
      const [, approved, orphaned] = await Promise.all(
        policies.map(async (deletionPolicy) => {
          await world.apply(deletionPolicy.toLowerCase(), { ...BASIC, deletionPolicy });
          return (await world.ready(deletionPolicy.toLowerCase())).id;
        }),
      );
      const ref = { name: world.namespace };
      await cluster.client.delete(namespaces, ref);
      await Promise.all([world.gone('delete'), world.gone('orphan')]);
      await world.reason('approve', 'AwaitingApproval');
      expect((await cloud.vms()).map(({ id }) => id)).to.have.members([approved, orphaned]);

      // A new process has to log in with what the namespace still holds.
      await world.stopOperator();
      world.startOperator();
      await world.approve('approve');
      await eventually(
        async () => expect(await cluster.client.get(namespaces, ref)).to.equal(undefined),
        250,
      );
      await expectOnlyVm(world, { id: cloud.keepVm(orphaned), power: 'Running' });
    },
  );
});
