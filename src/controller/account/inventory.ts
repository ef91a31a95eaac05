import type { Cloud } from '../../plan/cloud.ts';
import { CloudError } from '../../plan/errors.ts';
import { backoffMs } from '../../runtime/backoff.ts';
import { sleep, type Clock } from '../../runtime/clock.ts';
import type { Logger } from '../../runtime/log.ts';
import { Absences } from './absences.ts';
import { ListPace } from './list-pace.ts';
import { Listing } from './listing.ts';

export interface Sweep {
  /** The keys that asked for it. */
  waiting: string[];
  /** The interval was up, as opposed to someone needing a fresh list. */
  isScheduled: boolean;
}

export interface InventoryOptions {
  cloud: Cloud;
  intervalMs: number;
  /** An earlier operator found the account in order, so a failure of the first sweep may be a brief outage. */
  hasWorked: boolean;
  clock: Clock;
  log: Logger;
  /** After every sweep, failed ones too. */
  onSweep: (sweep: Sweep) => void;
}

const MIN_PAUSE_MS = 100;
/** An outage marks a whole fleet as not ready only once it has outlasted both so many tries and so many intervals. */
const FAILURES_TOLERATED = 2;
const INTERVALS_TOLERATED = 2;
const MAX_OUTAGE_TOLERATED_MS = 120_000;
const MAX_RETRY_MS = 30_000;
/** Identity services lock a user out after too many wrong passwords. */
const MAX_LOGIN_RETRY_MS = 300_000;

/** An account's VMs, as one list request after another shows them. */
export class Inventory {
  readonly absences: Absences;
  readonly #options: InventoryOptions;
  /** The time from which each key needs a listing. */
  readonly #waiting = new Map<string, number>();
  #listing?: Listing;
  #error?: CloudError;
  #failures = 0;
  #failingSince = 0;
  #wantedAt = Infinity;
  #alarm = new AbortController();

  constructor(options: InventoryOptions) {
    this.#options = options;
    this.absences = new Absences(options.intervalMs);
  }

  get listing(): Listing | undefined {
    return this.#listing;
  }

  /** Why the account does not work. */
  get error(): CloudError | undefined {
    return this.#error;
  }

  /** A listing begun after `time`. If there is none yet, one is made, and `key` is told. */
  after(time: number, key: string): Listing | undefined {
    if (this.#listing && this.#listing.startedAt > time) return this.#listing;
    this.#waiting.set(key, time);
    this.sweepWithin(0);
    return undefined;
  }

  sweepWithin(delayMs: number): void {
    const at = this.#options.clock.now() + delayMs;
    if (at >= this.#wantedAt) return;
    this.#wantedAt = at;
    this.#alarm.abort();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { clock, intervalMs, onSweep } = this.#options;
    const isStopped = () => signal.aborted;
    signal.addEventListener('abort', () => this.#alarm.abort());
    const pace = new ListPace();
    let scheduledAt = clock.now();
    while (!isStopped()) {
      const startedAt = clock.now();
      const isScheduled = startedAt >= scheduledAt;
      if (isScheduled) scheduledAt = startedAt + intervalMs;
      this.#wantedAt = Infinity;
      const retryMs = await this.#sweep(startedAt, signal);
      if (isStopped()) return;
      onSweep({ waiting: this.#takeServed(), isScheduled });

      const restMs = retryMs ?? Math.max(pace.restAfter(clock.now() - startedAt), MIN_PAUSE_MS);
      await sleep(clock, restMs, signal);
      while (retryMs === undefined && !isStopped()) {
        const delayMs = Math.min(scheduledAt, this.#wantedAt) - clock.now();
        if (delayMs <= 0) break;
        this.#alarm = new AbortController();
        await sleep(clock, delayMs, this.#alarm.signal);
      }
    }
  }

  /** Gives the time to wait before trying again, if it failed. */
  async #sweep(startedAt: number, signal: AbortSignal): Promise<number | undefined> {
    const { cloud, intervalMs, log } = this.#options;
    try {
      const list = await cloud.list();
      this.#listing = new Listing(list, await cloud.locate(), startedAt);
      this.absences.update(this.#listing);
      this.#error = undefined;
      this.#failures = 0;
      return undefined;
    } catch (cause) {
      const error =
        cause instanceof CloudError
          ? cause
          : new CloudError('unavailable', "Drover cannot read the cloud's list of VMs. See its log.");
      if (!signal.aborted) {
        if (cause === error) log.warn({ error: error.message }, 'Cannot list the VMs');
        else log.error({ err: cause }, 'Cannot read the list of VMs');
      }
      if (this.#failures++ === 0) this.#failingSince = startedAt;
      if (!this.#isBriefOutage(error)) this.#error = error;
      const longestMs =
        error.kind === 'credentials' ? MAX_LOGIN_RETRY_MS : Math.min(intervalMs, MAX_RETRY_MS);
      return Math.max(
        backoffMs({ firstMs: 1000, longestMs }, this.#failures, Math.random()),
        error.retryAfterMs ?? 0,
      );
    }
  }

  #isBriefOutage({ kind }: CloudError): boolean {
    const { clock, intervalMs, hasWorked } = this.#options;
    if (kind !== 'unavailable' && kind !== 'throttled') return false;
    if (!this.#listing && !hasWorked) return false;
    const toleratedMs = Math.min(INTERVALS_TOLERATED * intervalMs, MAX_OUTAGE_TOLERATED_MS);
    return this.#failures <= FAILURES_TOLERATED || clock.now() - this.#failingSince < toleratedMs;
  }

  #takeServed(): string[] {
    const startedAt = this.#listing?.startedAt ?? -Infinity;
    const served = [...this.#waiting].filter(([, time]) => startedAt > time).map(([key]) => key);
    for (const key of served) this.#waiting.delete(key);
    if (this.#waiting.size > 0) this.sweepWithin(0);
    return served;
  }
}
