/** What keeps a failed change from being tried over and over. */
import type { InstanceStatus } from '../api/instance-status.ts';
import type { Failure, Fields, Outcome } from '../api/operation.ts';
import { digest } from './digest.ts';
import { isWithin } from './fields.ts';
import type { Draft } from './situation.ts';
import { annotateCommand, stalled, type Subject, type Verdict } from './verdict.ts';

export interface Backoff {
  firstMs: number;
  longestMs: number;
}

export function backoffMs({ firstMs, longestMs }: Backoff, count: number): number {
  return Math.min(firstMs * 2 ** (count - 1), longestMs);
}

/** No fields stands for the making of the VM, which any edit may mend. */
function digestOfAsked(asked: Fields, fields: string[]): string {
  const isInvolved = ([field]: [string, string]) =>
    fields.length === 0 || fields.some((parent) => isWithin(field, parent));
  return digest([fields, Object.fromEntries(Object.entries(asked).filter(isInvolved))]);
}

export function withFailure(
  failures: Failure[],
  failure: Pick<Failure, 'reason' | 'message' | 'fields'>,
  asked: Fields,
  retry: { backoff: Backoff; now: number } | undefined,
): Failure[] {
  const hash = digestOfAsked(asked, failure.fields);
  const count = (failures.find((earlier) => earlier.digest === hash)?.count ?? 0) + 1;
  const retryAt = retry && new Date(retry.now + backoffMs(retry.backoff, count)).toISOString();
  return [{ ...failure, digest: hash, count, retryAt }, ...failures.filter((other) => other.digest !== hash)];
}

/** Drops the failures whose fields have been edited since. */
export function stillAsked(failures: Failure[] | undefined, asked: Fields): Failure[] {
  return (failures ?? []).filter((failure) => failure.digest === digestOfAsked(asked, failure.fields));
}

export function isHolding({ retryAt }: Failure, now: number): boolean {
  return retryAt === undefined || Date.parse(retryAt) > now;
}

const FREE_REPEATS = 3;
const REPEAT_BACKOFF = { firstMs: 1000, longestMs: 120_000 };

/** How long to rest before doing the same thing yet again, as when something else keeps undoing it. */
export function restMs({ history = [] }: InstanceStatus, draft: Draft, now: number): number {
  const isAskedFor = draft.correctsDrift === false || draft.goal === 'Reboot';
  const isFutile = (outcome: Outcome) =>
    outcome === 'Interrupted' || (outcome === 'Succeeded' && !isAskedFor);
  const other = history.findIndex(
    ({ goal, summary, outcome }) => goal !== draft.goal || summary !== draft.summary || !isFutile(outcome),
  );
  const excess = (other < 0 ? history.length : other) - FREE_REPEATS + 1;
  if (!history[0] || excess < 1) return 0;
  return Math.max(Date.parse(history[0].finishedAt) + backoffMs(REPEAT_BACKOFF, excess) - now, 0);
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
