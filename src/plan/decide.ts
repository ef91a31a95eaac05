/** Given a VM and how it differs from its spec: what to do now, or why nothing is done. */
import type { Power, Step } from '../api/operation.ts';
import { planOf, summaryOf } from './approval.ts';
import { OWNER_FIELD, type Change, type Comparison, type Vm } from './cloud.ts';
import { explain } from './explain.ts';
import { isCompared, isWithin, pinned, settled } from './fields.ts';
import { isAllowedIn, powerSteps, sequence, stepsOf, type Sequence } from './sequence.ts';
import type { Decision, Draft, Situation } from './situation.ts';
import { blockedBy, isDrift, triage, type Triage } from './triage.ts';
import { vmBusy, type Verdict } from './verdict.ts';

interface Work extends Sequence {
  goal: 'Update' | 'Replace';
  made: Change[];
  returnTo: Power;
}

function replacement({ route, policy }: Situation, vm: Vm, allowed: Change[], to: Power): Work | undefined {
  const replacing = allowed.filter(({ impact }) => impact === 'Replace');
  // A new VM always boots, which a guest that is meant to sleep on must not.
  const sleepsOn = vm.power === to && (to === 'Shelved' || to === 'Suspended' || to === 'Paused');
  if (replacing.length === 0 || sleepsOn) return undefined;
  const returnTo = to === 'Error' ? (policy.power ?? 'Running') : to;
  // What follows the creation serves no replaced field, or its failure would call for another replacement.
  const own = stepsOf(replacing);
  const creation = own.findIndex(({ effect }) => effect === 'createsVm');
  const steps = [
    ...own.map((step, index) => (index > creation ? { ...step, fields: undefined } : step)),
    ...powerSteps(route, 'Running', returnTo),
  ];
  return { goal: 'Replace', steps, made: allowed, deferred: [], reboots: true, returnTo };
}

function update({ route, policy }: Situation, vm: Vm, allowed: Change[], to: Power): Work {
  // Of a broken VM only a rebuild makes sense. All else waits until it is mended.
  const isPossible = (change: Change) =>
    change.impact !== 'Replace' &&
    (vm.power !== 'Error' || (change.impact === 'Rebuild' && isAllowedIn(change, 'Error')));
  const order = sequence(allowed.filter(isPossible), vm.power, to, route);
  const deferred = allowed.filter((change) => !isPossible(change) || order.deferred.includes(change));
  return {
    ...order,
    goal: 'Update',
    made: allowed.filter((change) => !deferred.includes(change)),
    deferred,
    returnTo: to === 'Error' ? (policy.power ?? 'Running') : to,
  };
}

function workFor(situation: Situation, vm: Vm, { changes, holds }: Triage): Work {
  const allowed = changes.filter((change) => !holds.has(change));
  const changesPower = allowed.some(({ field }) => field === 'powerState');
  const to = (changesPower ? situation.policy.power : undefined) ?? vm.power;
  return replacement(situation, vm, allowed, to) ?? update(situation, vm, allowed, to);
}

/** `status.applied` and `status.pins` once the changes in `made` are made. */
function recordAfter({ intent, status }: Situation, comparison: Comparison, sorted: Triage, made: Change[]) {
  const behind = [
    ...sorted.changes.filter((change) => !made.includes(change)).map(({ field }) => field),
    ...sorted.obstacles.flatMap(blockedBy),
  ];
  const isBehind = (field: string) =>
    !made.some((change) => change.field === field) &&
    (!isCompared(intent, field) || behind.some((parent) => isWithin(field, parent)));
  return {
    applied: settled(intent.asked, intent.applied, isBehind),
    pins: settled(pinned(comparison.pins, intent.asked), status.pins ?? {}, isBehind),
  };
}

/** An approval is spent from the first step that erases, or that serves a change which needed it. */
function approvalFor({ gate }: Triage, { made, goal, steps }: Work): Draft['approval'] {
  const fields = gate?.changes.filter((change) => made.includes(change)).map(({ field }) => field) ?? [];
  if (!gate || fields.length === 0) return undefined;
  const needsApproval = (step: Step) =>
    goal === 'Replace' ? step.effect === 'deletesVm' : step.fields?.some((field) => fields.includes(field));
  const erasing = steps.findIndex((step) => step.erases);
  const isErasingOnly = gate.changes.every((change) => change.erases?.length);
  return { id: gate.id, firstStep: isErasingOnly && erasing >= 0 ? erasing : steps.findIndex(needsApproval) };
}

/** A VM that awaits someone is ours to finish only if that brings it closer to the spec. */
function decideAwaiting(situation: Situation, vm: Vm, sorted: Triage, doing: string): Decision {
  const concluding = sorted.changes.filter(({ concludes }) => concludes);
  const isHeld = (change: Change) => sorted.holds.get(change) === 'failed' || situation.policy.observeOnly;
  if (concluding.length === 0) return { record: {}, next: { verdict: vmBusy(doing) } };
  if (concluding.some(isHeld)) return { record: {}, next: { verdict: explain(situation, vm, sorted) } };
  const steps = stepsOf(concluding);
  return {
    record: {},
    next: { start: { goal: 'Update', summary: summaryOf(concluding), vmId: vm.id, steps } },
  };
}

/** In the middle of a task, a VM shows values that it may not keep. */
export function tooBusyToCompare({ activity }: Vm): Verdict | undefined {
  return activity.kind === 'busy' ? vmBusy(activity.doing) : undefined;
}

export function decide(situation: Situation, vm: Vm, comparison: Comparison): Decision {
  const { intent, policy } = situation;
  const sorted = triage(situation, vm, comparison);
  if (vm.activity.kind === 'awaiting') return decideAwaiting(situation, vm, sorted, vm.activity.doing);

  const work = workFor(situation, vm, sorted);
  for (const change of work.deferred) sorted.holds.set(change, 'deferred');
  const approval = approvalFor(sorted, work);
  const isReplaced = work.goal === 'Replace';
  const held = sorted.changes.filter((change) => sorted.holds.has(change) && change.field !== OWNER_FIELD);
  const record = {
    ...recordAfter(situation, comparison, sorted, []),
    failures: sorted.failures,
    plan: isReplaced
      ? undefined
      : planOf(held, (change) => isDrift(situation, change), approval ? undefined : sorted.gate?.id),
  };

  const reboot = intent.wantsReboot && !policy.observeOnly ? comparison.reboot : [];
  if (work.steps.length === 0 && reboot.length === 0) {
    return { record, next: { verdict: explain(situation, vm, sorted) }, spendsReboot: true };
  }
  if (vm.activity.kind !== 'idle') return { record, next: { verdict: vmBusy(vm.activity.doing) } };

  if (work.steps.length === 0) {
    const start: Draft = {
      goal: 'Reboot',
      summary: 'as reboot-at asks',
      vmId: vm.id,
      steps: reboot,
      returnTo: 'Running',
    };
    return { record, next: { start }, spendsReboot: true };
  }
  const after = isReplaced
    ? { applied: intent.asked, pins: pinned(comparison.pins, intent.asked) }
    : recordAfter(situation, comparison, sorted, work.made);
  const { goal, steps, returnTo } = work;
  const start = { goal, summary: summaryOf(work.made), vmId: vm.id, steps, returnTo, approval, ...after };
  const correctsDrift = work.made.some(
    (change) => change.field !== OWNER_FIELD && isDrift(situation, change),
  );
  return { record, next: { start: { ...start, correctsDrift } }, spendsReboot: work.reboots };
}
