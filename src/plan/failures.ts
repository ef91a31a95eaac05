/** What keeps a failed change from being tried over and over. */
import type { InstanceStatus } from '../api/instance-status.ts';
import type { Failure, Fields, Outcome } from '../api/operation.ts';
import { backoffMs, type Backoff } from '../runtime/backoff.ts';
import { digest, jitterOf } from './digest.ts';
import { isWithin } from './fields.ts';
import type { Draft } from './situation.ts';
import { annotateCommand, stalled, type Subject, type Verdict } from './verdict.ts';

export const REFUSAL_BACKOFF = { firstMs: 5000, longestMs: 300_000 };
export const FAILED_BUILD_BACKOFF = { firstMs: 30_000, longestMs: 1_800_000 };

/** A failure with no fields is that of making the VM, so any edit has it tried again. */
function digestOfAsked(asked: Fields, fields: string[]): string {
  const isInvolved = ([field]: [string, string]) =>
    fields.length === 0 || fields.some((parent) => isWithin(field, parent));
  return digest([fields, Object.fromEntries(Object.entries(asked).filter(isInvolved))]);
}

export function withFailure(
  failures: Failure[],
  failure: Pick<Failure, 'reason' | 'message' | 'fields'>,
  asked: Fields,
  retry: { backoff: Backoff; jitter: number; now: number } | undefined,
): Failure[] {
  const hash = digestOfAsked(asked, failure.fields);
  const count = (failures.find((earlier) => earlier.digest === hash)?.count ?? 0) + 1;
  const retryAt = retry && new Date(retry.now + backoffMs(retry.backoff, count, retry.jitter)).toISOString();
  return [{ ...failure, digest: hash, count, retryAt }, ...failures.filter((other) => other.digest !== hash)];
}

/** Drops the failures whose fields have been edited since. */
export function stillAsked(failures: Failure[] | undefined, asked: Fields): Failure[] {
  return (failures ?? []).filter((failure) => failure.digest === digestOfAsked(asked, failure.fields));
}

/** A time beyond the longest back-off was written by a process whose clock was ahead of ours. */
export function isHolding({ retryAt }: Failure, now: number): boolean {
  if (retryAt === undefined) return true;
  const leftMs = Date.parse(retryAt) - now;
  return leftMs > 0 && leftMs <= FAILED_BUILD_BACKOFF.longestMs;
}

const FREE_REPEATS = 3;
const REPEAT_BACKOFF = { firstMs: 1000, longestMs: 120_000 };
const DRIFT_BACKOFF = { firstMs: 60_000, longestMs: 1_800_000 };
/** A correction that lasts this long has held. */
const CORRECTION_HOLDS_MS = 3_600_000;

function leftOf(backoff: Backoff, count: number, since: string, now: number): number {
  const elapsedMs = now - Date.parse(since);
  return elapsedMs < 0 ? 0 : Math.max(backoffMs(backoff, count, jitterOf(since)) - elapsedMs, 0);
}

/** If something keeps undoing the corrections of this field: how often it has, and how long the next one waits. */
export function repeatedDrift({ history = [] }: InstanceStatus, field: string, now: number) {
  const times = history
    .filter(({ corrects, outcome }) => outcome === 'Succeeded' && corrects?.includes(field))
    .map(({ finishedAt }) => finishedAt);
  const held = times.findIndex(
    (time, index) => Date.parse(times[index - 1] ?? time) - Date.parse(time) > CORRECTION_HOLDS_MS,
  );
  const count = held < 0 ? times.length : held;
  const [last] = times;
  const waitMs =
    last && count >= FREE_REPEATS ? leftOf(DRIFT_BACKOFF, count - FREE_REPEATS + 1, last, now) : 0;
  return waitMs > 0 ? { count, waitMs } : undefined;
}

/** How long to rest before beginning an operation that keeps being interrupted, or making a VM that keeps vanishing. */
export function restMs({ history = [] }: InstanceStatus, draft: Draft, now: number): number {
  const isAskedFor = ['Update', 'Replace', 'Reboot', 'Snapshot'].includes(draft.goal);
  const isFutile = (outcome: Outcome) =>
    outcome === 'Interrupted' || (outcome === 'Succeeded' && !isAskedFor);
  const other = history.findIndex(
    ({ goal, summary, outcome }) => goal !== draft.goal || summary !== draft.summary || !isFutile(outcome),
  );
  const excess = (other < 0 ? history.length : other) - FREE_REPEATS + 1;
  if (!history[0] || excess < 1) return 0;
  return leftOf(REPEAT_BACKOFF, excess, history[0].finishedAt, now);
}

export function failureVerdict(
  { reason, message, retryAt }: Failure,
  subject: Subject,
  now: number,
): Verdict {
  if (retryAt !== undefined) {
    return stalled(reason, `${message} Next try: ${retryAt}, or on an edit.`, Date.parse(retryAt) - now);
  }
  const retry = annotateCommand(subject, 'reconcileAt');
  return stalled(reason, `${message} It is not tried again until you edit or revert it, or run: ${retry}`);
}
