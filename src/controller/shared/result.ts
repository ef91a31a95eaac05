/** How a reconcile ends. */
import type { Condition } from '../../api/conditions.ts';
import { readyIn } from '../../plan/conditions.ts';
import type { Verdict } from '../../plan/verdict.ts';

/** Leaves the stored status as it is: there is nothing new, or another reconcile follows in a moment. */
export interface Unchanged {
  state: 'unchanged';
  lookAgain?: number;
}

export const unchanged = (lookAgain?: number): Unchanged => ({ state: 'unchanged', lookAgain });

export type Result = Verdict | Unchanged;

/** What a part of a reconcile returns in place of its answer, to end the reconcile with `result`. */
export interface Stop {
  kind: 'stop';
  result: Result;
}

export const stop = (result: Result): Stop => ({ kind: 'stop', result });

const MAX_REQUEUE_MS = 120_000;

/** When the result asks for the next reconcile. `later` grows with the time for which the object has not been Ready. */
export function requeueDelayMs(
  { lookAgain }: Result,
  conditions: Condition[] | undefined,
  wallTime: number,
  shortestMs = MAX_REQUEUE_MS,
): number | undefined {
  if (lookAgain !== 'later') return lookAgain;
  const since = readyIn(conditions)?.lastTransitionTime;
  const ageMs = since === undefined ? 0 : wallTime - Date.parse(since);
  return Math.min(Math.max(ageMs / 4, shortestMs), MAX_REQUEUE_MS);
}
