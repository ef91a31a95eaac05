import { LRUCache } from 'lru-cache';
import { randomBytes } from 'node:crypto';
import { sleep, type Clock } from '../runtime/clock.ts';
import type { Logger } from '../runtime/log.ts';
import type { KubeClient } from './client.ts';
import { isAlreadyExists, messageOf, unlessNotFound } from './errors.ts';
import { events, type KubeObject, type Ref, type TypeMeta } from './resources.ts';

export interface EventInput {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
}

export interface EventRecorderOptions {
  client: KubeClient;
  clock: Clock;
  log: Logger;
  /** How many Events may wait to be written, and how many are remembered for counting. Default: 4096. */
  capacity?: number;
}

/** One Event object, and how often it has happened. */
interface Series extends EventInput {
  metadata: Ref;
  involvedObject: TypeMeta & Ref & { uid: string };
  firstTimestamp: string;
  lastTimestamp: string;
  count: number;
}

const MAX_MESSAGE_BYTES = 1024;
const MAX_NAME_LENGTH = 253;
/** Few, so that Events leave the client's connections to status writes. */
const CONCURRENT_WRITES = 4;

/** For each object and reason. The count of a repeat that is held back goes out with the next write. */
const BURST = 25;
const REFILL_MS = 60_000;

/** Writes Events in the background. Nothing depends on them, so one that cannot be written is dropped. */
export class EventRecorder {
  readonly #client: KubeClient;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #recent: LRUCache<string, Series>;
  /** By object and reason, when its token bucket is full again. */
  readonly #fullAt: LRUCache<string, number>;
  /** Series that are waiting or being written. */
  readonly #unsent = new Set<Series>();
  readonly #waiting: Series[] = [];
  readonly #stored = new WeakSet<Series>();
  readonly #writers = new Set<Promise<void>>();
  #lastStamp = 0;
  #isDropping = false;

  constructor({ client, clock, log, capacity = 4096 }: EventRecorderOptions) {
    this.#client = client;
    this.#clock = clock;
    this.#log = log;
    this.#recent = new LRUCache({ max: capacity });
    this.#fullAt = new LRUCache({ max: capacity });
  }

  /** Returns at once. A repeat raises the count of the earlier Event. */
  record(object: TypeMeta & KubeObject, { type, reason, message }: EventInput): void {
    const input = { type, reason, message: shorten(message) };
    const key = [object.metadata.uid, type, reason, input.message].join('\n');
    const series = this.#recent.get(key) ?? this.#newSeries(object, input);
    this.#recent.set(key, series);
    series.count++;
    series.lastTimestamp = this.#timestamp();

    if (this.#unsent.has(series) || !this.#takeToken(`${object.metadata.uid} ${reason}`)) return;
    if (this.#unsent.size >= this.#recent.max) {
      this.#reportDrop(series, 'too many are waiting');
      return;
    }
    this.#unsent.add(series);
    this.#waiting.push(series);
    this.#addWriter();
  }

  /** Waits until all that was recorded is written or dropped, but no longer than the timeout. */
  async flush(timeoutMs = 5000): Promise<void> {
    const done = new AbortController();
    await Promise.race([this.#idle(), sleep(this.#clock, timeoutMs, done.signal)]);
    done.abort();
  }

  #takeToken(key: string): boolean {
    const now = this.#clock.now();
    const fullAt = Math.max(this.#fullAt.get(key) ?? now, now) + REFILL_MS;
    if (fullAt - now > BURST * REFILL_MS) return false;
    this.#fullAt.set(key, fullAt);
    return true;
  }

  async #idle(): Promise<void> {
    while (this.#writers.size > 0) await Promise.all(this.#writers);
  }

  #addWriter(): void {
    const series = this.#writers.size < CONCURRENT_WRITES ? this.#waiting.shift() : undefined;
    if (!series) return;
    const writer = this.#send(series).then(() => {
      this.#writers.delete(writer);
      this.#addWriter();
    });
    this.#writers.add(writer);
  }

  async #send(series: Series): Promise<void> {
    const { count } = series;
    try {
      await this.#write(series);
      this.#isDropping = false;
    } catch (error) {
      this.#reportDrop(series, messageOf(error));
    }
    if (series.count > count) this.#waiting.push(series);
    else this.#unsent.delete(series);
  }

  async #write(series: Series): Promise<void> {
    const { count, lastTimestamp } = series;
    const update = () => this.#client.patch(events, series.metadata, { count, lastTimestamp });
    // The server expires an Event after an hour, so one that we stored may have to be made again.
    if (this.#stored.has(series) && (await unlessNotFound(update()))) return;
    try {
      await this.#client.create(events, {
        ...series,
        source: { component: 'drover' },
        reportingComponent: 'drover',
      });
    } catch (error) {
      // An earlier create went through, and its reply was lost.
      if (!isAlreadyExists(error)) throw error;
      await update();
    }
    this.#stored.add(series);
  }

  #newSeries({ apiVersion, kind, metadata }: TypeMeta & KubeObject, input: EventInput): Series {
    const { namespace, name, uid } = metadata;
    return {
      ...input,
      metadata: { namespace: namespace ?? 'default', name: this.#newName(name) },
      involvedObject: { apiVersion, kind, namespace, name, uid },
      firstTimestamp: this.#timestamp(),
      lastTimestamp: this.#timestamp(),
      count: 0,
    };
  }

  /** Names rise with time, because kubectl shows the Events of one second in the order of their names. */
  #newName(objectName: string): string {
    this.#lastStamp = Math.max(this.#lastStamp + 1, Math.floor(this.#clock.wall() * 1000));
    const suffix = `.${this.#lastStamp.toString(16)}${randomBytes(2).toString('hex')}`;
    return objectName.slice(0, MAX_NAME_LENGTH - suffix.length).replace(/[.-]+$/, '') + suffix;
  }

  #timestamp(): string {
    return new Date(this.#clock.wall()).toISOString();
  }

  /** Warns once for a run of failures. A namespace that is being deleted refuses Events by design. */
  #reportDrop({ reason, involvedObject }: Series, error: string): void {
    const isExpected = error.includes('because it is being terminated');
    const level = this.#isDropping || isExpected ? 'debug' : 'warn';
    this.#isDropping ||= !isExpected;
    this.#log[level]({ error, reason, object: involvedObject }, 'Dropped an Event');
  }
}

function shorten(message: string): string {
  if (Buffer.byteLength(message) <= MAX_MESSAGE_BYTES) return message;
  // encodeInto never splits a character. The ellipsis takes three bytes.
  const kept = Buffer.alloc(MAX_MESSAGE_BYTES - 3);
  const { written } = new TextEncoder().encodeInto(message, kept);
  return `${kept.toString('utf8', 0, written)}…`;
}
