/** The decisions at either end of a VM's life. */
import { awaitingApproval, isApproved, lossesOf, planId, planOf } from './approval.ts';
import type { Change, Creation, KeptDisk, Removal, Vm } from './cloud.ts';
import type { Loss } from './disks/losses.ts';
import { failureVerdict, isHolding, stillAsked } from './failures.ts';
import { pinned } from './fields.ts';
import type { Policy } from './policy.ts';
import { powerSteps } from './sequence.ts';
import type { Decision, Draft, Situation } from './situation.ts';
import { obstructed, stalled, type Verdict } from './verdict.ts';

export function decideCreation(situation: Situation, creation: Creation): Decision {
  const { intent, policy, status, subject, route, now } = situation;
  const failures = stillAsked(status.failures, intent.asked).filter(({ fields }) => fields.length === 0);
  const record = { failures, plan: undefined };

  const failure = failures.find((candidate) => isHolding(candidate, now));
  const verdict = obstructed(creation.obstacles) ?? (failure && failureVerdict(failure, subject, now));
  if (verdict) return { record, next: { kind: 'verdict', verdict } };

  const returnTo = policy.power ?? 'Running';
  const start = {
    goal: 'Create' as const,
    summary: `the VM ${intent.spec.name ?? intent.objectName}`,
    steps: [...creation.steps, ...powerSteps(route, 'Running', returnTo)],
    returnTo,
    applied: intent.asked,
    pins: pinned(creation.pins, intent.asked),
  };
  return { record, next: { kind: 'start', start }, spendsReboot: true };
}

/** A failed build and a late twin never held anyone's data, so removing them needs no consent. */
export function decideDiscard(vm: Vm, removal: Removal, what: string): Decision {
  const verdict = obstructed(removal.obstacles);
  const start = { goal: 'Discard' as const, summary: `${what} ${vm.id}`, vmId: vm.id, steps: removal.steps };
  return { record: {}, next: verdict ? { kind: 'verdict', verdict } : { kind: 'start', start } };
}

/**
 * Disks that were made for a VM which never ran go with the object. That needs no consent for those in `witnessed`,
 * which this process made itself. Of the rest only the status tells, and that may be older than their data. So they go
 * only as part of a plan that a person approves anyway, and are kept otherwise.
 */
export function withUnusedDisks(
  removal: Removal,
  unused: string[],
  witnessed: string[],
  policy: Policy,
): Removal {
  const { steps, erases, keeps = [] } = removal;
  const isCertain = ({ diskId = '' }: { diskId?: string }) =>
    unused.includes(diskId) && witnessed.includes(diskId);
  const empty = keeps.filter(
    (disk) =>
      disk.deletion && unused.includes(disk.diskId) && (isCertain(disk) || policy.deletion === 'Approve'),
  );
  const doubtful = empty.filter((disk) => !isCertain(disk));
  return {
    ...removal,
    steps: [...steps, ...empty.flatMap(({ deletion }) => (deletion ? [{ ...deletion, erases: true }] : []))],
    erases: [
      ...erases.filter((loss) => !('diskId' in loss && isCertain(loss))),
      ...doubtful.map(({ noun, name }): Loss => ({ kind: 'unusedDisk', noun, name })),
    ],
    keeps: keeps.filter((disk) => !empty.includes(disk)),
  };
}

const describeKept = ({ noun, name }: KeptDisk) => `the ${noun} ${name}`;

export function keptNote({ keeps = [] }: Removal): string | undefined {
  return keeps.length > 0 ? `It keeps ${keeps.map(describeKept).join(', ')}.` : undefined;
}

const NEWER_VM =
  "The VM is newer than the object's status, as after a restore. To keep it, set spec.deletionPolicy to Orphan.";

export function decideDeletion(situation: Situation, vm: Vm | undefined, removal: Removal): Decision {
  const { policy, status, subject, approvals } = situation;
  const { steps, erases, keeps = [] } = removal;
  const changes: Change[] = [{ field: 'vm', from: vm?.id, impact: 'Delete', steps, erases }];
  const what = vm ? `the VM ${vm.id}` : 'what the VM left behind';
  const needsConsent = vm !== undefined || erases.length > 0;
  const planFor = (id: string | undefined) => {
    const plan = planOf(changes, () => false, id);
    return plan && { ...plan, keeps: keeps.length > 0 ? keeps.map(describeKept) : undefined };
  };
  const held = (verdict: Verdict, id?: string): Decision => {
    const plan = planFor(id);
    return { record: { plan }, next: { kind: 'verdict', verdict }, outlook: { plan, verdict } };
  };

  if (policy.deletionProtection && (needsConsent || steps.some((step) => step.erases))) {
    const losses = lossesOf(changes).join(', ');
    const message = `spec.deletionProtection refuses to delete ${what}${losses && `, which would erase ${losses}`}. Turn it off to delete, or set spec.deletionPolicy to Orphan to keep it.`;
    return held(stalled('DeletionProtected', message));
  }
  const obstacle = obstructed(removal.obstacles);
  if (obstacle) return held(obstacle);

  const isNewer = status.binding?.isNewer === true;
  const needsApproval = needsConsent && (policy.deletion === 'Approve' || isNewer || removal.needsApproval);
  const id = needsApproval ? planId(vm?.id, changes, status.handled?.approve) : undefined;
  if (id !== undefined && !isApproved(id, approvals)) {
    const note = [keptNote(removal), isNewer && NEWER_VM].filter(Boolean).join(' ');
    return held(awaitingApproval(subject, id, `delete ${what}`, changes, note), id);
  }
  const start: Draft = {
    goal: 'Delete',
    summary: what,
    vmId: vm?.id,
    steps,
    returnTo: vm?.power,
    approval: id === undefined ? undefined : { id, firstStep: steps.findIndex((step) => step.erases) },
    policy: needsConsent ? { deletion: needsApproval ? 'Approve' : 'Delete' } : {},
  };
  return {
    record: { ...removal.diskRecord, plan: undefined },
    next: { kind: 'start', start },
    outlook: { plan: planFor(id), verdict: undefined },
  };
}
