import { expect } from 'chai';
import { ANNOTATIONS } from '../../../src/api/names.ts';
import { names } from '../../support/cloud-names.ts';
import { PROBE, startGuests } from '../../support/guests.ts';
import { scenario } from '../../support/scenario.ts';
import { annotateSet, applySet, approveSet, setIs, setWith } from '../../support/sets.ts';
import { World } from '../../support/world.ts';

const { imageA, imageB } = names;
const approvalOf = (world: World, name: string) => world.get(name).metadata.annotations[ANNOTATIONS.approve];

describe("a set's approval", () => {
  scenario('is taken back from a member that sleeps, and does not outlast its template', async (world) => {
    const asleep = (image: string) => ({ replicas: 1, vm: { powerState: 'Shelved', image } });
    await setWith(world, asleep(imageA));
    await applySet(world, asleep(imageB));
    await approveSet(world);
    await world.reason('web-0', 'DeferredWhileShelved');
    await setIs(world);
    await annotateSet(world, 'approve', null);
    await world.reason('web-0', 'AwaitingApproval');

    const { id } = await approveSet(world);
    await world.reason('web-0', 'DeferredWhileShelved');
    await setWith(world, asleep(imageA));
    expect(approvalOf(world, 'web-0')).to.equal(undefined);
    await applySet(world, asleep(imageB));
    expect((await setIs(world, 'AwaitingApproval')).status.plan.id).not.to.equal(id);
  });

  scenario(
    'waits while another member has gone down since, and is not impatient after days',
    { operator: false, simulator: {} },
    async (world) => {
      const guests = await startGuests(world, 1500);
      const vm = { readinessProbe: { ...PROBE, timeoutSeconds: 10 } };
      await setWith(world, { replicas: 2, vm });
      await applySet(world, { replicas: 2, vm: { ...vm, image: imageB } });
      await setIs(world, 'AwaitingApproval');
      guests.answers.set('web-0', 503);
      // It is given the template once it is down. A leap during its rebuild would rightly halt the roll.
      await world.reason('web-0', 'AwaitingApproval');
      world.clock.skip(40 * 60_000);
      await approveSet(world);
      await world.reason('web-0', 'ProbeFailing');
      await setIs(world, 'Progressing');
      expect(approvalOf(world, 'web-1')).to.equal(undefined);

      guests.answers.clear();
      await setIs(world);
      expect((await world.events('web')).map(({ reason }) => reason)).not.to.include('RolloutHalted');
    },
  );

  scenario('shows the warning of a renamed disk, and a rebuild-at can be reverted', async (world) => {
    const disk = (name: string) => ({ dataDisks: [{ name, sizeGiB: 1, deleteWithInstance: true }] });
    await setWith(world, { replicas: 1, vm: disk('data') });
    await applySet(world, { replicas: 1, vm: disk('pgdata') });
    const { plan } = (await setIs(world, 'AwaitingApproval', 'diskId')).status;
    expect(plan.warnings).to.have.length(1);

    await applySet(world, { replicas: 1, vm: disk('data'), annotations: { [ANNOTATIONS.rebuildAt]: 'now' } });
    await setIs(world, 'AwaitingApproval', 'rebuild-at');
    world.cloud.requests.clear();
    await setWith(world, { replicas: 1, vm: disk('data') });
    expect(world.writes()).to.deep.equal([]);
  });
});
