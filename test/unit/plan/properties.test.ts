import { expect } from 'chai';
import fc from 'fast-check';
import { powerRoute } from '../../../src/clouds/openstack/actions/power.ts';
import { markApproval } from '../../../src/clouds/openstack/plan/settings.ts';
import { planId } from '../../../src/plan/approval.ts';
import { decide } from '../../../src/plan/decide.ts';
import { policyOf } from '../../../src/plan/policy.ts';
import { SEED } from '../../support/seed.ts';
import { OWNER } from './driver.ts';

const RUNS = { seed: SEED, numRuns: 2000 };
const POWERS = ['Running', 'Stopped', 'Shelved', 'Suspended'] as const;
const consent = fc.constantFrom('Automatic', 'Approve', 'Never');

const difference = fc.record({
  impact: fc.constantFrom('Live', 'Restart', 'Rebuild'),
  isEdit: fc.boolean(),
  loses: fc.constantFrom(undefined, 'own boot disk', 'other disk'),
  allowedIn: fc.subarray([...POWERS], { minLength: 1 }),
  restartsGuest: fc.boolean(),
});

const world = fc.record({
  differences: fc.array(difference, { maxLength: 5 }),
  power: fc.constantFrom(...POWERS),
  approvals: fc.constantFrom(undefined, '', '0123456789ab'),
  spec: fc.record({
    powerState: fc.constantFrom(...POWERS, 'Unmanaged'),
    mode: fc.constantFrom('Manage', 'Manage', 'Observe'),
    deletionProtection: fc.boolean(),
    updatePolicy: fc.record({
      restart: consent,
      rebuild: consent,
      drift: fc.constantFrom('Correct', 'Report'),
    }),
  }),
});

function changesOf(differences) {
  return differences.map(({ impact, loses, allowedIn, restartsGuest }, index) => ({
    ...{
      field: `field${index}`,
      from: 'a',
      to: 'b',
      impact,
      restartsGuest: restartsGuest && impact !== 'Live',
    },
    erases: loses && [
      { kind: 'bootDisk', noun: 'disk', name: String(index), isOurs: loses === 'own boot disk' },
    ],
    steps: [{ action: 'change', args: { index }, summary: 'change it', allowedIn }],
  }));
}

/** The decision, and the differences that it sets out to mend. */
function decided({ differences, power, approvals, spec }) {
  const changes = changesOf(differences);
  const record = (value: (index: number) => string) =>
    Object.fromEntries(changes.map(({ field }, index) => [field, value(index)]));
  const [asked, applied] = [record(() => 'b'), record((index) => (differences[index].isEdit ? 'a' : 'b'))];
  const situation = {
    subject: { namespace: 'shop', name: 'web' },
    intent: {
      spec,
      objectName: 'web',
      owner: OWNER,
      asked,
      applied,
      pins: {},
      createOnly: [],
      wantsReboot: false,
    },
    policy: policyOf(spec, undefined, false),
    ...{ status: {}, approvals, groupHold: () => undefined, route: powerRoute, markApproval, now: 0 },
    ...{ harmlessRoute: powerRoute, snapshotRequests: [], wallTime: 0 },
  };
  const vm = { id: 'vm', power, activity: { kind: 'idle' } };
  const decision = decide(situation, vm, {
    facts: {},
    changes,
    obstacles: [],
    pins: {},
    reboot: [],
    contents: [],
  });
  const steps = decision.next.start?.steps ?? [];
  const made = steps.filter(({ action }) => action === 'change').map(({ args }) => differences[args.index]);
  return { decision, steps, made };
}

describe('for any differences and policies, the planner', () => {
  it('without an approval makes only what is Live or an Automatic edit, and erases only a boot disk of its own', () => {
    const property = fc.property(world, (given) => {
      const { updatePolicy, mode, deletionProtection } = given.spec;
      const { made, steps } = decided(given);
      if (mode === 'Observe') expect(steps).to.deep.equal([]);
      for (const { impact, isEdit, loses } of made) {
        expect(impact === 'Live' || (isEdit && updatePolicy[impact.toLowerCase()] === 'Automatic')).to.equal(
          true,
        );
        expect(loses).to.be.oneOf([undefined, !deletionProtection && 'own boot disk']);
      }
    });
    fc.assert(property, RUNS);
  });

  it('with the approval still keeps to Never and deletionProtection, and asks for no other', () => {
    const property = fc.property(world, (given) => {
      const { updatePolicy, deletionProtection } = given.spec;
      const { decision, made } = decided({ ...given, approvals: decided(given).decision.outlook.plan?.id });
      expect(decision.outlook.verdict?.reason).not.to.equal('AwaitingApproval');
      for (const { impact, loses } of made) {
        expect(updatePolicy[impact.toLowerCase()]).not.to.equal('Never');
        if (deletionProtection) expect(loses).to.equal(undefined);
      }
    });
    fc.assert(property, RUNS);
  });

  it('sends each step in a state that takes it, stops the guest at most once, and boots none that is to sleep on', () => {
    const property = fc.property(world, (given) => {
      const { decision, steps } = decided(given);
      const states = [given.power];
      for (const { allowedIn, leadsTo, action, args } of steps) {
        expect(action === 'change' ? given.differences[args.index].allowedIn : allowedIn).to.include(
          states.at(-1),
        );
        if (leadsTo) states.push(leadsTo);
      }
      expect(states.at(-1)).to.equal(decision.next.start?.returnTo ?? given.power);
      expect(states.slice(1).filter((state) => state === 'Stopped').length).to.be.at.most(1);
      if (given.power !== 'Running' && states.at(-1) === given.power) expect(states).to.have.length(1);
    });
    fc.assert(property, RUNS);
  });

  it('gives a plan an id that ignores order, and no other plan has', () => {
    const property = fc.property(
      fc.array(difference, { minLength: 1 }),
      fc.string({ minLength: 2 }),
      (differences, text) => {
        const changes = changesOf(differences);
        const [first, ...rest] = changes;
        const id = planId('v', changes, undefined);
        expect(planId('v', changes.toReversed(), undefined)).to.equal(id);
        const others = [
          [{ ...first, to: text }, ...rest],
          [{ ...first, erases: [{ what: `more ${text}` }] }, ...rest],
          rest,
        ];
        expect([
          planId(text, changes, undefined),
          planId('v', changes, id),
          ...others.map((each) => planId('v', each, undefined)),
        ]).not.to.include(id);
      },
    );
    fc.assert(property, RUNS);
  });
});
