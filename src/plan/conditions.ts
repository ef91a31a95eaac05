import { timeText } from '../api/calendar.ts';
import type { Condition } from '../api/conditions.ts';
import type { Verdict } from './verdict.ts';

const LONGEST_MESSAGE = 4096;

export function readyIn(conditions: Condition[] | undefined): Condition | undefined {
  return conditions?.find(({ type }) => type === 'Ready');
}

/** As kstatus wants them: Reconciling and Stalled are present only while they hold. */
export function conditionsFor(
  { state, reason, message }: Verdict,
  previous: Condition[] | undefined,
  observedGeneration: number,
  now: number,
): Condition[] {
  const condition = (type: Condition['type'], status: Condition['status']): Condition => ({
    type,
    status,
    reason,
    message: message.slice(0, LONGEST_MESSAGE),
    observedGeneration,
    lastTransitionTime:
      previous?.find((earlier) => earlier.type === type && earlier.status === status)?.lastTransitionTime ??
      timeText(now),
  });
  if (state === 'ready') return [condition('Ready', 'True')];
  return [condition('Ready', 'False'), condition(state === 'working' ? 'Reconciling' : 'Stalled', 'True')];
}
