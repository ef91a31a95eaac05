import { expect } from 'chai';
import { names } from '../../support/cloud-names.ts';
import { planIn } from '../../support/drover.ts';
import { PROBE, startGuests } from '../../support/guests.ts';
import { scenario } from '../../support/scenario.ts';
import { applySet, approveSet, downtimeSince, setIs, setWith, vmsOf } from '../../support/sets.ts';

describe('a set', () => {
  scenario(
    'rolls a new image under one approval, whose id is known before the merge',
    { operator: false },
    async (world) => {
      await startGuests(world);
      const vm = { readinessProbe: { ...PROBE, timeoutSeconds: 10 } };
      const set = await setWith(world, { vm });
      expect(set.status).to.include({
        replicas: 3,
        readyReplicas: 3,
        updatedReplicas: 3,
        selector: 'app=web',
      });

      const { apiVersion, kind, spec } = structuredClone(set);
      spec.template.spec.image = names.imageB;
      const { web: planned, summary } = await planIn(world, [
        { apiVersion, kind, metadata: { name: 'web' }, spec },
      ]);
      expect(planned.members).to.deep.equal(['web-0', 'web-1', 'web-2']);
      expect(summary.update + summary.replace).to.equal(1);

      const start = world.versions.length;
      await applySet(world, { vm: { ...vm, image: names.imageB } });
      const plan = await approveSet(world);
      expect(plan.id).to.equal(planned.plan.id);
      expect(plan.erases[0]).to.match(/^each member's /);
      await setIs(world);
      const imageId = await world.cloud.imageId(names.imageB);
      expect((await vmsOf(world)).map((each) => each.imageId)).to.deep.equal([imageId, imageId, imageId]);
      expect(downtimeSince(world, start)).to.deep.equal({
        order: ['web-2', 'web-1', 'web-0'],
        mostAtOnce: 1,
      });

      // The way back is another roll, and a revert before its approval touches nothing.
      world.cloud.requests.clear();
      await applySet(world, { vm });
      expect((await setIs(world, 'AwaitingApproval')).status.plan.id).not.to.equal(plan.id);
      await setWith(world, { vm: { ...vm, image: names.imageB } });
      expect(world.writes()).to.deep.equal([]);
    },
  );
});
