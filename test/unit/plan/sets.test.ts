/** The set's planner against members that follow a few rules of their own, at a pace that chance decides. */
import { expect } from 'chai';
import fc from 'fast-check';
import { ANNOTATIONS } from '../../../src/api/names.ts';
import { conditionsFor } from '../../../src/plan/conditions.ts';
import { canonical, digest } from '../../../src/plan/digest.ts';
import { decideSet } from '../../../src/plan/sets/decide.ts';
import { placeOf } from '../../../src/plan/sets/members.ts';
import { maxUnavailableOf } from '../../../src/plan/sets/rollout.ts';
import { ready, stalled, type Verdict, working } from '../../../src/plan/verdict.ts';
import { conditionOf } from '../../support/conditions.ts';
import type { Json } from '../../support/json.ts';
import { SEED } from '../../support/seed.ts';

const RUNS = 300;
const index = fc.nat(6);
const event = fc.oneof(
  { weight: 8, arbitrary: fc.record({ advance: index }) },
  { weight: 6, arbitrary: fc.record({ writes: fc.constantFrom(0, 1, Infinity, Infinity) }) },
  { weight: 2, arbitrary: fc.record({ approve: fc.boolean() }) },
  fc.record({
    template: fc.record({
      image: fc.constantFrom('a', 'b', 'broken'),
      machineType: fc.constantFrom('small', 'large'),
    }),
  }),
  fc.record({ replicas: index }),
  fc.record({ partition: fc.nat(3) }),
  fc.record({ drifts: index }),
  fc.record({ deleted: index }),
  fc.record({ editedByHand: index }),
);

class Model {
  readonly set: Json;
  readonly members = new Map<number, Json>();
  /** What a person has approved: the id, and the image that its plan showed. */
  readonly approvals = new Map<string, string>();
  readonly erased = new Set<string>();
  #serial = 0;

  constructor(maxUnavailable: number | string) {
    const template = { spec: { image: 'a', machineType: 'small' } };
    this.set = {
      metadata: { namespace: 'shop', name: 'web', uid: 'set', annotations: {} },
      spec: { replicas: 5, rollout: { maxUnavailable }, template },
      status: {},
    };
  }

  play({ advance, writes, approve, template, replicas, partition, drifts, deleted, editedByHand }: Json) {
    const { spec, status, metadata } = this.set;
    if (advance !== undefined) this.#advance(this.members.get(advance));
    if (writes !== undefined) this.#reconcile(writes);
    if (approve && status.plan) this.approvals.set(status.plan.id, status.plan.changes[0].to);
    if (approve !== undefined)
      metadata.annotations = { [ANNOTATIONS.approve]: approve ? [...this.approvals.keys()].join() : '' };
    if (template) spec.template = { spec: template };
    if (replicas !== undefined) spec.replicas = replicas;
    if (partition !== undefined) spec.rollout.partition = partition;
    if (this.members.get(drifts)?.vm) this.members.get(drifts).hasDrifted = true;
    this.members.delete(deleted);
    const edited = this.members.get(editedByHand);
    if (edited) this.#edit(edited, { spec: { ...edited.spec, image: 'by hand' }, metadata: {} });
  }

  /** A crash lets only so many writes through, the status first. */
  #reconcile(writes: number) {
    const { status, actions } = decideSet(this.set, this.set.status, [...this.members.values()], 0);
    this.set.status = status;
    for (const action of actions.slice(0, writes) as Json[]) {
      const { kind, member, manifest } = action;
      const { ordinal } = placeOf((member ?? manifest).metadata.name)!;
      if (kind === 'create')
        this.members.set(ordinal, {
          ...manifest,
          metadata: { ...manifest.metadata, generation: 1 },
          status: {},
        });
      if (kind === 'delete') this.members.delete(ordinal);
      if (kind === 'annotate') this.#annotate(member, action.annotations[ANNOTATIONS.approve]);
      if (kind !== 'edit') continue;
      expect(ordinal, 'an edit under the partition').to.be.at.least(this.set.spec.rollout.partition ?? 0);
      this.#edit(member, manifest);
    }
  }

  #annotate(member: Json, id: string | null) {
    member.metadata.annotations[ANNOTATIONS.approve] = id ?? undefined;
    if (id === null) return;
    const given = this.set.metadata.annotations[ANNOTATIONS.approve].split(',');
    const { id: rollId } = this.set.status.roll.approved[placeOf(member.metadata.name)!.ordinal];
    expect(given, 'the approval that was passed on').to.include(rollId);
    expect(this.approvals.get(rollId), 'what was approved').to.equal(member.status.plan.changes[0].to);
    expect(member.status.plan.changes.filter(({ drift }) => drift)).to.deep.equal([]);
    member.rollId = rollId;
  }

  #edit(member: Json, { metadata, spec }: Json) {
    const generation = member.metadata.generation + Number(canonical(spec) !== canonical(member.spec));
    Object.assign(member, { spec, metadata: { ...member.metadata, ...metadata, generation } });
  }

  #advance(member: Json) {
    if (!member) return;
    const { spec, metadata, status } = member;
    const report = (verdict: Verdict, fields: object = {}) => {
      const conditions = conditionsFor(verdict, undefined, metadata.generation, 0);
      member.status = {
        observedGeneration: metadata.generation,
        conditions,
        powerState: member.vm && 'Running',
        handled: { approve: member.used },
        ...fields,
      };
    };
    if (status.operation) member.vm = status.operation.to;
    if (spec.image === 'broken') return report(stalled('ReferenceNotFound', 'No such image.'));
    member.vm ??= { ...spec, id: this.#serial++ };
    const { vm, hasDrifted } = member;
    if (vm.image === spec.image && vm.machineType === spec.machineType && !hasDrifted)
      return report(ready('UpToDate', 'Ready.'));

    if (vm.image !== spec.image || hasDrifted) {
      const changes = [{ field: 'image', to: spec.image, impact: 'Rebuild', drift: hasDrifted }];
      const plan = { id: digest([vm, changes]), impact: 'Rebuild', changes, erasesInGeneral: ['a disk'] };
      if (metadata.annotations[ANNOTATIONS.approve] !== plan.id)
        return report(stalled('AwaitingApproval', 'Approve.'), { plan });
      const use = `${metadata.name} ${member.rollId} ${vm.born ?? vm.id}`;
      expect([...this.erased], 'erasures under one approval').not.to.include(use);
      this.erased.add(use);
      member.used = plan.id;
    }
    const to = { ...spec, id: this.#serial++, born: vm.born ?? vm.id };
    return report(working('Progressing', 'Changing.'), { operation: { disrupts: true, to } });
  }

  get down(): number {
    return [...this.members.values()].filter(({ status }) => status.operation).length;
  }

  /** With a sound template, a person who approves, and no more accidents. */
  settle() {
    this.play({ template: { image: 'b', machineType: 'large' }, partition: 0 });
    for (const member of this.members.values()) member.hasDrifted = undefined;
    for (let round = 0; round < 40; round++) {
      this.play({ writes: Infinity });
      this.play({ approve: true });
      for (const [ordinal, member] of this.members) {
        // One that the set cannot approve a second time takes a person.
        if (
          conditionOf(member)?.reason === 'AwaitingApproval' &&
          this.set.status.roll?.approved[ordinal] &&
          round > 20
        )
          member.vm = { ...member.vm, ...member.spec };
        this.play({ advance: ordinal });
      }
    }
  }
}

describe("a set's planner", () => {
  it('keeps to maxUnavailable and to what was approved, and converges', () => {
    const property = fc.property(
      fc.constantFrom<number | string>(1, 2, '40%'),
      fc.array(event, { minLength: 60, maxLength: 200 }),
      (limit, events) => {
        const model = new Model(limit);
        model.play({ writes: Infinity });
        for (const advance of model.members.keys()) model.play({ advance });
        let most = 0;
        for (const each of events) {
          // A percentage of fewer members does not call back those that are changing.
          most = Math.max(most, maxUnavailableOf(model.set.spec));
          model.play(each);
          expect(model.down, 'members that are down').to.be.at.most(most);
        }
        model.settle();
        const { replicas } = model.set.spec;
        expect([...model.members.values()].map(({ vm }) => `${vm.image} ${vm.machineType}`)).to.deep.equal(
          Array(replicas).fill('b large'),
        );
        const { verdict, actions } = decideSet(model.set, model.set.status, [...model.members.values()], 0);
        expect([verdict.reason, actions]).to.deep.equal(['UpToDate', []]);
      },
    );
    fc.assert(property, { seed: SEED, numRuns: RUNS });
  }).timeout(120_000);
});
