import { once } from 'node:events';
import { backoffMs, type Backoff } from '../runtime/backoff.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Logger } from '../runtime/log.ts';
import { isConflict } from './errors.ts';
import { Lane, type Priority, type Ticket } from './lane.ts';

export type { Priority };

export interface WorkResult {
  /** At the latest. If the key runs sooner, that run says anew when it is due. */
  requeueAfterMs?: number;
}

/** For metrics. `requeue` is a lost race with another writer. */
export interface QueueObserver {
  queued(): void;
  started(waitedMs: number): void;
  ended(result: 'success' | 'requeue_after' | 'requeue' | 'error', tookMs: number): void;
}

export interface WorkQueueOptions {
  name: string;
  clock: Clock;
  log: Logger;
  /** Keys that run at once, in each lane. From 2 up, a quarter of these slots is kept for edits. */
  concurrency: number;
  /** Lanes never wait for each other. Asked each time a key is queued. Default: one lane. */
  laneOf?: (key: string) => string;
  /** If it throws, the key is tried again with back-off. */
  process: (key: string) => Promise<WorkResult | undefined> | Promise<void>;
  /** Default: from 250 ms to 5 minutes. */
  backoff?: Backoff;
  random?: () => number;
  observer?: QueueObserver;
}

export interface AddOptions {
  /** Default: background. */
  priority?: Priority;
}

const DEFAULT_BACKOFF: Backoff = { firstMs: 250, longestMs: 300_000 };

/** A queue of keys in which a key waits at most once and never runs twice at the same time. */
export class WorkQueue {
  readonly #options: WorkQueueOptions;
  readonly #log: Logger;
  readonly #lanes = new Map<string, Lane>();
  readonly #changedLanes = new Set<Lane>();
  readonly #waiting = new Map<string, Ticket>();
  readonly #running = new Map<string, Promise<void>>();
  /** When each waiting key was queued, and when each running one started. */
  readonly #since = new Map<string, number>();
  readonly #addedWhileRunning = new Map<string, Priority>();
  /** What cancels each key's timer. */
  readonly #timers = new Map<string, () => void>();
  readonly #failures = new Map<string, number>();
  #signal?: AbortSignal;
  #dispatchScheduled = false;

  constructor(options: WorkQueueOptions) {
    this.#options = options;
    this.#log = options.log.child({ queue: options.name });
  }

  get name(): string {
    return this.#options.name;
  }

  /** Keys that are due and have not started. */
  get depth(): number {
    return this.#waiting.size + this.#addedWhileRunning.size;
  }

  /** How long each running key has taken so far. */
  get runningForMs(): number[] {
    return [...this.#running.keys()].map((key) => this.#elapsedMs(key));
  }

  /** Runs the key as soon as there is room, even if it is backing off. */
  add(key: string, { priority = 'background' }: AddOptions = {}): void {
    if (this.#signal?.aborted) return;
    if (this.#running.has(key)) {
      this.#addedWhileRunning.set(key, higher(priority, this.#addedWhileRunning.get(key)));
      return;
    }
    const lane = this.#laneFor(key);
    const held = this.#waiting.get(key);
    const wanted = higher(priority, held?.priority);
    if (held) {
      if (held.lane === lane && held.priority === wanted) return;
      held.lane.leave(held);
      this.#review(held.lane);
    } else {
      this.#since.set(key, this.#options.clock.now());
      this.#options.observer?.queued();
    }
    this.#waiting.set(key, lane.join(key, wanted));
    this.#review(lane);
  }

  /** Drops the key's timer and its back-off. A run that is already due still happens. */
  forget(key: string): void {
    this.#cancelTimer(key);
    this.#failures.delete(key);
  }

  /** Works until `signal` aborts, then finishes the running keys and starts no others. Call it once. */
  async run(signal: AbortSignal): Promise<void> {
    this.#signal = signal;
    this.#scheduleDispatch();
    if (!signal.aborted) await once(signal, 'abort');
    for (const cancel of this.#timers.values()) cancel();
    this.#timers.clear();
    await Promise.all(this.#running.values());
  }

  #addAfter(key: string, delayMs: number, options?: AddOptions): void {
    if (this.#signal?.aborted) return;
    const cancel = this.#options.clock.after(Math.max(0, delayMs), () => this.add(key, options));
    this.#timers.set(key, cancel);
  }

  #cancelTimer(key: string): void {
    this.#timers.get(key)?.();
    this.#timers.delete(key);
  }

  #elapsedMs(key: string): number {
    const now = this.#options.clock.now();
    return now - (this.#since.get(key) ?? now);
  }

  #laneFor(key: string): Lane {
    const name = this.#options.laneOf?.(key) ?? '';
    const lane = this.#lanes.get(name) ?? new Lane(name, this.#options.concurrency);
    this.#lanes.set(name, lane);
    return lane;
  }

  #review(lane: Lane): void {
    this.#changedLanes.add(lane);
    this.#scheduleDispatch();
  }

  /** Going through the event loop lets a watch deliver an edit amid thousands of keys that need no I/O. */
  #scheduleDispatch(): void {
    if (this.#dispatchScheduled || !this.#signal) return;
    this.#dispatchScheduled = true;
    setImmediate(() => {
      this.#dispatchScheduled = false;
      if (!this.#signal?.aborted) this.#dispatch();
    });
  }

  #dispatch(): void {
    for (const lane of this.#changedLanes) {
      for (let ticket = lane.take(); ticket; ticket = lane.take()) this.#start(ticket);
      if (lane.isIdle) this.#lanes.delete(lane.name);
    }
    this.#changedLanes.clear();
  }

  #start(ticket: Ticket): void {
    this.#waiting.delete(ticket.key);
    this.#cancelTimer(ticket.key);
    this.#options.observer?.started(this.#elapsedMs(ticket.key));
    this.#since.set(ticket.key, this.#options.clock.now());
    // Deferred, so that the key counts as running before `process` can add it.
    const work = Promise.resolve().then(async () => {
      await this.#process(ticket);
      this.#finish(ticket);
    });
    this.#running.set(ticket.key, work);
  }

  async #process({ key, priority }: Ticket): Promise<void> {
    const { process, backoff = DEFAULT_BACKOFF, random = Math.random, observer } = this.#options;
    try {
      const result = await process(key);
      this.#failures.delete(key);
      if (result?.requeueAfterMs !== undefined) this.#addAfter(key, result.requeueAfterMs);
      observer?.ended(
        result?.requeueAfterMs === undefined ? 'success' : 'requeue_after',
        this.#elapsedMs(key),
      );
    } catch (err) {
      observer?.ended(isConflict(err) ? 'requeue' : 'error', this.#elapsedMs(key));
      const failures = (this.#failures.get(key) ?? 0) + 1;
      const retryInMs = backoffMs(backoff, failures, random());
      this.#failures.set(key, failures);
      this.#addAfter(key, retryInMs, { priority });
      // Losing a race with another writer is routine.
      this.#log[isConflict(err) ? 'debug' : 'error']({ err, key, failures, retryInMs }, 'Work failed');
    }
  }

  #finish(ticket: Ticket): void {
    const { key, lane } = ticket;
    this.#running.delete(key);
    this.#since.delete(key);
    lane.release(ticket);
    this.#review(lane);
    const priority = this.#addedWhileRunning.get(key);
    if (this.#addedWhileRunning.delete(key)) this.add(key, { priority });
  }
}

function higher(priority: Priority, other: Priority | undefined): Priority {
  return other === 'edit' ? other : priority;
}
