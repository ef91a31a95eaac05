/** When an operation gives its snapshot up. */
import { interrupted, type Abort, type Moment, type Move } from '../moves.ts';
import { wayPastCopy } from './taking.ts';

const followsCopy = ({ operation: { steps, cursor, goal }, step }: Moment) =>
  goal !== 'Snapshot' && !step.copies && steps[cursor - 1]?.copies === true;

/** Only a change to the VM can tell of a start and a stop that nobody saw. */
export function hasRunSinceCopy(moment: Moment): boolean {
  const { operation, vm } = moment;
  if (!vm || !followsCopy(moment) || operation.attempt) return false;
  return vm.power === 'Running' || vm.fingerprint !== operation.snapshot?.fingerprint;
}

/** How long a scheduled snapshot may hold up a change to its VM. */
const SCHEDULED_GRACE_MS = 30_000;

/** Why a copy that is not complete is given up. */
export function givingUpCopy(moment: Moment): Abort | undefined {
  const { operation, step, vm, generation, withdrawal, isOverdue, isAwaited, now } = moment;
  const isEdited = generation !== operation.generation;
  if (vm?.power === 'Running' && step.allowedIn?.includes('Running') === false)
    return interrupted('Someone else started the VM while its disks were being copied.', true);
  if (withdrawal !== undefined) return interrupted(`${withdrawal} before the snapshot was complete.`);
  if (isOverdue && operation.goal === 'Snapshot') {
    const message = `The cloud did not ${step.summary} within spec.timeouts.snapshot.`;
    return { kind: 'abort', outcome: 'Failed', reason: 'SnapshotFailed', message };
  }
  const isInTheWay =
    operation.snapshot?.cause === 'Schedule'
      ? (isEdited || isAwaited) && now >= Date.parse(operation.startedAt) + SCHEDULED_GRACE_MS
      : isEdited && isOverdue;
  return isInTheWay
    ? interrupted('The snapshot was given up, since a change to the VM was waiting for it.')
    : undefined;
}

/** An early end removes a snapshot, unless an erasing call may have been sent on the strength of it. */
export function withSnapshotAbandoned(moment: Moment, move: Move): Move {
  const { operation, step } = moment;
  const { snapshot, attempt, retry } = operation;
  if (move.kind !== 'abort' || !snapshot) return move;
  if (!step.copies)
    return {
      ...move,
      abandonsSnapshot: followsCopy(moment) && move.outcome === 'Interrupted' && !attempt && !retry,
    };
  if (move.outcome === 'Interrupted') return { ...move, abandonsSnapshot: true };
  const message = `${move.message} Nothing was erased. ${wayPastCopy(snapshot)}`.trimEnd();
  return {
    ...move,
    reason: 'SnapshotFailed',
    message: operation.goal === 'Snapshot' ? move.message : message,
    abandonsSnapshot: true,
  };
}
