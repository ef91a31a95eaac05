/**
 * A cron line in a time zone. It fires when the clock on the wall first reaches or passes one of its times, so a change
 * of daylight saving neither skips a firing nor repeats one.
 */
import { Cron } from 'croner';
import { LRUCache } from 'lru-cache';

const SECOND_MS = 1000;
const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;

/** The cron library sees only wall times, written as if they were UTC. */
const crons = new LRUCache<string, Cron>({
  max: 1000,
  memoMethod: (line) => new Cron(line, { mode: '5-part', sloppyRanges: true, utcOffset: 0 }),
});

const zones = new LRUCache<string, Intl.DateTimeFormat>({
  max: 100,
  memoMethod: (timeZone) => new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' }),
});

export interface Firing {
  at: number;
  /** The time that the line names. It orders firings that a skipped hour has moved to one instant. */
  wall: number;
}

export class Calendar {
  readonly #cron: Cron;
  readonly #zone: Intl.DateTimeFormat;

  /** Throws unless `cronProblem` and `timeZoneProblem` find nothing. */
  constructor(line: string, timeZone = 'UTC') {
    this.#cron = crons.memo(line);
    this.#zone = zones.memo(timeZone);
  }

  /** The last firing up to and including `now`, and the first one after it. */
  around(now: number): { last: Firing; next: Firing } {
    const wallNow = Math.floor((now + this.#offsetAt(now)) / SECOND_MS) * SECOND_MS;
    let last = this.#firing(this.#cron.previousRuns(1, new Date(wallNow + SECOND_MS))[0]);
    let next = this.#firing(this.#cron.nextRun(new Date(wallNow)));
    // In an hour that repeats, times that lie ahead on the wall have been reached before.
    while (next.at <= now) [last, next] = [next, this.#firing(this.#cron.nextRun(new Date(next.wall)))];
    return { last, next };
  }

  #firing(time: Date | null | undefined): Firing {
    if (!time) throw new Error('The cron line never fires.');
    const wall = time.getTime();
    let at = wall - Math.max(this.#offsetAt(wall - DAY_MS), this.#offsetAt(wall + DAY_MS));
    while (at + this.#offsetAt(at) < wall) at += MINUTE_MS;
    return { at, wall };
  }

  #offsetAt(instant: number): number {
    const [, sign, hours = 0, minutes = 0] = /GMT([-+])(\d+):(\d+)/.exec(this.#zone.format(instant)) ?? [];
    return (sign === '-' ? -1 : 1) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS;
  }
}

export function cronProblem(line: string): string | undefined {
  const form = 'Give minute, hour, day of month, month and day of week, such as "0 2 * * SAT"';
  // The library would take a line with a colon for a date.
  if (line.includes(':') || (!line.startsWith('@') && line.trim().split(/\s+/).length !== 5))
    return `"${line}" is not a cron line. ${form}`;
  try {
    return crons.memo(line).nextRun(new Date(0)) ? undefined : `"${line}" never fires`;
  } catch (error) {
    const cause = (error as Error).message.replace(/^CronPattern: |\.$/g, '');
    return `"${line}" is not a cron line: ${cause}. ${form}`;
  }
}

export function timeZoneProblem(name: string): string | undefined {
  const problem = `"${name}" is not a time zone. Give an IANA name, such as Europe/Berlin or UTC`;
  // Only later releases of Node take an offset for a zone.
  if (/^[-+]/.test(name)) return problem;
  try {
    zones.memo(name);
    return undefined;
  } catch {
    return problem;
  }
}

/** Whole seconds in UTC, as Kubernetes writes times. */
export const timeText = (instant: number) => new Date(instant).toISOString().replace(/\.\d+Z$/, 'Z');

/** Reads an RFC 3339 time. Without its zone it would mean something else on each machine. */
export function instantOf(text: string): number | undefined {
  const instant = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:\d\d)$/i.test(text)
    ? Date.parse(text)
    : NaN;
  return Number.isNaN(instant) ? undefined : instant;
}
