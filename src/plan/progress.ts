/** How an operation in flight is shown, and how it is wound up after going wrong. */
import type { InstanceSpec } from '../api/instance-spec.ts';
import type { Goal, Operation, Power, Step } from '../api/operation.ts';
import type { Abort, Moment } from './moves.ts';
import { timeoutOf } from './policy.ts';
import { powerSteps, type Route } from './sequence.ts';
import { wayPastCopy } from './snapshots/taking.ts';
import { stalled, working, type Verdict } from './verdict.ts';

const PHASES: Record<Goal, string> = {
  Create: 'Creating',
  Update: 'Updating',
  Reboot: 'Rebooting',
  Replace: 'Replacing',
  Delete: 'Deleting',
  Discard: 'Discarding',
  Snapshot: 'Saving',
};

export function phaseOf({ goal, steps, cursor }: Operation): string {
  return steps[cursor]?.phase ?? PHASES[goal];
}

/** Such as "Updating machineType from small to medium". */
export function titleOf({ goal, summary }: Pick<Operation, 'goal' | 'summary'>): string {
  if (goal === 'Snapshot') return `Taking the snapshot ${summary}`;
  return goal === 'Replace' ? `Replacing the VM to change ${summary}` : `${PHASES[goal]} ${summary}`;
}

function present(operation: Operation, blockedBy: string | undefined): Verdict {
  const { steps, cursor, retry, attempt, ending } = operation;
  const step = steps[cursor]?.summary ?? 'finish';
  if (blockedBy !== undefined) {
    return working('VmBusy', `The VM is ${blockedBy}. Drover waits for that to end before it can ${step}.`);
  }
  if (retry && attempt?.acceptedAt === undefined) {
    const willPass = retry.reason === 'VmBusy' || retry.reason === 'CloudUnavailable';
    return (willPass ? working : stalled)(retry.reason, `${retry.message} Drover keeps trying.`);
  }
  if (ending) return working('Progressing', `${ending.message} Tidying up: ${step}.`);
  return working('Progressing', `${titleOf(operation)}. Step ${cursor + 1} of ${steps.length}: ${step}.`);
}

export function isOverdue({ goal, startedAt }: Operation, spec: InstanceSpec, now: number): boolean {
  return now >= Date.parse(startedAt) + timeoutOf(spec, goal).ms;
}

export function inFlight(operation: Operation, spec: InstanceSpec, now: number, blockedBy?: string): Verdict {
  const verdict = present(operation, blockedBy);
  const timeout = timeoutOf(spec, operation.goal);
  if (verdict.state === 'stalled' || !isOverdue(operation, spec, now)) return verdict;
  const { snapshot, steps, cursor } = operation;
  const wayOut =
    snapshot && steps[cursor]?.copies ? ` Nothing is erased meanwhile. ${wayPastCopy(snapshot)}` : '';
  return stalled(
    'TimedOut',
    `This has taken longer than ${timeout.field} (${timeout.text}), and Drover still watches it. ${verdict.message}${wayOut}`,
  );
}

/** A CRD cannot describe a step within a step. */
const undoOf = (step: Step | undefined) => (step?.undo ?? []) as Step[];

/**
 * The steps that remove what a failed call left behind, and put the power state back.
 * `wanted` is the power state that the spec asks for now, if any.
 */
export function tidying(
  { operation, vm, asked }: Moment,
  abort: Abort,
  route: Route,
  wanted: Power | undefined,
): Step[] {
  const { goal, steps, cursor, applied } = operation;
  const isPowerEdited = applied !== undefined && applied.powerState !== asked.powerState;
  const returnTo = (isPowerEdited ? wanted : undefined) ?? operation.returnTo;
  const cleanup = abort.cleanup ?? (abort.handsOff ? [] : undoOf(steps[cursor]));
  const isUntouched = abort.outcome === 'Interrupted' && cursor === 0;
  if (!vm || vm.neverBuilt || abort.handsOff || isUntouched || returnTo === undefined) return cleanup;

  const wouldRepeat =
    abort.outcome !== 'Interrupted' && (goal === 'Reboot' || steps[cursor]?.fields?.includes('powerState'));
  const wasBrokenBefore = vm.power === 'Error' && abort.outcome !== 'Failed';
  return wouldRepeat || wasBrokenBefore ? cleanup : [...cleanup, ...powerSteps(route, vm.power, returnTo)];
}
