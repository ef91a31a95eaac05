/** The decisions at either end of a VM's life. */
import { awaitingApproval, isApproved, lossesOf, planId, planOf } from './approval.ts';
import type { Change, Creation, Removal, Vm } from './cloud.ts';
import { failureVerdict, isHolding, stillAsked } from './failures.ts';
import { pinned } from './fields.ts';
import { powerSteps } from './sequence.ts';
import type { Decision, Situation } from './situation.ts';
import { obstructed, stalled, type Verdict } from './verdict.ts';

export function decideCreation(situation: Situation, creation: Creation): Decision {
  const { intent, policy, status, subject, route, now } = situation;
  const failures = stillAsked(status.failures, intent.asked).filter(({ fields }) => fields.length === 0);
  const record = { failures, plan: undefined };

  const failure = failures.find((candidate) => isHolding(candidate, now));
  const verdict = obstructed(creation.obstacles) ?? (failure && failureVerdict(failure, subject, now));
  if (verdict) return { record, next: { verdict } };

  const returnTo = policy.power ?? 'Running';
  const start = {
    goal: 'Create' as const,
    summary: `the VM ${intent.spec.name ?? intent.objectName}`,
    steps: [...creation.steps, ...powerSteps(route, 'Running', returnTo)],
    returnTo,
    applied: intent.asked,
    pins: pinned(creation.pins, intent.asked),
  };
  return { record, next: { start }, spendsReboot: true };
}

/** A failed build and a late twin never held anyone's data, so removing them needs no consent. */
export function decideDiscard(vm: Vm, removal: Removal, what: string): Decision {
  const verdict = obstructed(removal.obstacles);
  const start = { goal: 'Discard' as const, summary: `${what} ${vm.id}`, vmId: vm.id, steps: removal.steps };
  return { record: {}, next: verdict ? { verdict } : { start } };
}

export function decideDeletion(situation: Situation, vm: Vm | undefined, removal: Removal): Decision {
  const { policy, status, subject, approvals } = situation;
  const { steps, erases } = removal;
  const changes: Change[] = [{ field: 'vm', from: vm?.id, impact: 'Delete', steps, erases }];
  const what = vm ? `the VM ${vm.id}` : 'what the VM left behind';
  const needsConsent = vm !== undefined || erases.length > 0;
  const held = (verdict: Verdict, id?: string): Decision => {
    const plan = planOf(changes, () => false, id);
    return { record: { plan }, next: { verdict }, outlook: { plan, verdict } };
  };

  if (needsConsent && policy.deletionProtection) {
    const losses = lossesOf(changes).join(', ');
    const message = `spec.deletionProtection refuses to delete ${what}${losses && `, which would erase ${losses}`}. Turn it off to delete, or set spec.deletionPolicy to Orphan to keep it.`;
    return held(stalled('DeletionProtected', message));
  }
  const obstacle = obstructed(removal.obstacles);
  if (obstacle) return held(obstacle);

  const id =
    needsConsent && (policy.deletion === 'Approve' || removal.needsApproval)
      ? planId(vm?.id, changes, status.handled?.approve)
      : undefined;
  if (id !== undefined && !isApproved(id, approvals))
    return held(awaitingApproval(subject, id, `delete ${what}`, changes), id);
  const approval = id === undefined ? undefined : { id, firstStep: steps.findIndex((step) => step.erases) };
  return {
    record: { plan: undefined },
    next: { start: { goal: 'Delete', summary: what, vmId: vm?.id, steps, approval, returnTo: vm?.power } },
    outlook: { plan: planOf(changes, () => false, id), verdict: undefined },
  };
}
