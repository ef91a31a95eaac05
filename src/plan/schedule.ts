/** What a window or a power schedule says at one moment. Nothing is remembered, so downtime misses nothing. */
import { Calendar, instantOf, timeText, type Firing } from '../api/calendar.ts';
import { durationMs } from '../api/duration.ts';
import type { PowerChange } from '../api/instance-status.ts';
import type { MaintenanceWindow, PowerSchedule } from '../api/timing.ts';

type Scheduled = PowerSchedule['rules'][number]['powerState'];

/** Undefined while it is open, and if there is none. */
export function nextOpening(window: MaintenanceWindow | undefined, now: number): string | undefined {
  if (!window) return undefined;
  const { last, next } = new Calendar(window.cron, window.timeZone).around(now);
  return now < last.at + durationMs(window.duration) ? undefined : timeText(next.at);
}

/** The state at `time`, and the earliest time at which it could be another. */
function stretchAt({ rules, timeZone }: PowerSchedule, awakeUntil: number, time: number) {
  if (time < awakeUntil) return { powerState: 'Running' as Scheduled, until: awakeUntil };
  const firings = rules.map((rule) => ({ ...rule, ...new Calendar(rule.cron, timeZone).around(time) }));
  const latest = <T extends { last: Firing }>(a: T, b: T) => (b.last.wall >= a.last.wall ? b : a);
  const { powerState } = firings.reduce(latest);
  const rivals = firings.filter((rule) => rule.powerState !== powerState);
  return { powerState, until: Math.min(...rivals.map(({ next }) => next.at)) };
}

/** A rule that always fires together with a later one never changes anything. */
const MAX_FIRINGS_TRIED = 8;

export interface Timetable {
  powerState: Scheduled;
  /** Unset if the state never changes. */
  next: PowerChange | undefined;
}

export function timetableOf(
  schedule: PowerSchedule,
  awakeUntilText: string | undefined,
  now: number,
): Timetable {
  const awakeUntil = Math.ceil((instantOf(awakeUntilText ?? '') ?? 0) / 1000) * 1000;
  const { powerState, until } = stretchAt(schedule, awakeUntil, now);
  for (let at = until, tries = 1; at !== Infinity; tries++) {
    const then = stretchAt(schedule, awakeUntil, at);
    if (then.powerState !== powerState || tries === MAX_FIRINGS_TRIED)
      return { powerState, next: { at: timeText(at), powerState: then.powerState } };
    at = then.until;
  }
  return { powerState, next: undefined };
}
