import { backoffMs, type Backoff } from '../runtime/backoff.ts';
import { sleep, type Clock } from '../runtime/clock.ts';
import type { Logger } from '../runtime/log.ts';
import type { KubeClient, ListOptions, Page } from './client.ts';
import { isExpired, KubeError, messageOf } from './errors.ts';
import { ObjectCache, type Listener } from './object-cache.ts';
import { keyOf, typeMetaOf, type KubeObject, type ObjectMeta, type Resource } from './resources.ts';

export interface InformerOptions<T> extends Omit<ListOptions, 'signal'> {
  client: KubeClient;
  resource: Resource<T>;
  /** Trims an object before it is cached. It must keep the name, namespace, uid and resourceVersion. */
  transform?: (object: T) => T;
  /** The server ends each watch after this long, plus up to a half at random. Default: 40. */
  watchSeconds?: number;
  clock: Clock;
  log: Logger;
}

const RETRY: Backoff = { firstMs: 200, longestMs: 10_000 };
/** A watch still open this long after the server should have ended it has lost its connection. */
const WATCH_GRACE_MS = 10_000;
/** A watch that ends sooner, with nothing to show, is not reopened at once. */
const MIN_GOOD_WATCH_MS = 1000;

/** A cache of one resource's objects, kept current by a list and then a watch. */
export class Informer<T extends KubeObject> {
  /** Resolves when the first list is in the cache. It stays pending if `run` is stopped before that. */
  readonly synced: Promise<void>;
  readonly #options: InformerOptions<T>;
  readonly #log: Logger;
  readonly #listeners: Listener<T>[] = [];
  readonly #cache = new ObjectCache<T>((current, previous) => this.#notify(current, previous));
  #markSynced?: () => void;
  #healthy = false;
  #fruitlessAttempts = 0;

  constructor(options: InformerOptions<T>) {
    this.#options = options;
    this.#log = options.log.child({ resource: options.resource.plural });
    this.synced = new Promise((resolve) => (this.#markSynced = resolve));
  }

  get resource(): Resource<T> {
    return this.#options.resource;
  }

  /** True from the first list on, except between a failure and the next watch that opens. */
  get healthy(): boolean {
    return this.#healthy;
  }

  /**
   * The listener is called for each change of the cache once, just after it, also one made by `remember`.
   * An object that was deleted and made again under its name counts as two changes.
   */
  onChange(listener: Listener<T>): void {
    this.#listeners.push(listener);
  }

  /** Objects are shared with every other reader: never change one. */
  get(key: string): T | undefined {
    return this.#cache.get(key);
  }

  values(): T[] {
    return this.#cache.values();
  }

  /** Caches the server's reply to a write or a read of ours, unless the cache already knows better. */
  remember(object: T): void {
    const { namespace, labelSelector, fieldSelector } = this.#options;
    // No event would ever remove an object that the watch does not cover.
    const isCovered =
      labelSelector || fieldSelector
        ? this.get(keyOf(object.metadata)) !== undefined
        : !namespace || namespace === object.metadata.namespace;
    if (isCovered) this.#cache.applyOwnWrite(this.#trim(object));
  }

  /** Runs until `signal` aborts, whatever goes wrong. */
  async run(signal: AbortSignal): Promise<void> {
    const isStopped = () => signal.aborted;
    let mustList = true;
    while (!isStopped()) {
      try {
        if (mustList) await this.#list(signal);
        mustList = false;
        await this.#watch(signal);
      } catch (error) {
        if (isStopped()) break;
        // After a broken connection the watch can resume; after a refusal our version is suspect.
        mustList ||= error instanceof KubeError && error.status !== 429;
        this.#report(error);
      }
      const failures = this.#fruitlessAttempts++;
      if (failures > 0) await sleep(this.#options.clock, backoffMs(RETRY, failures, Math.random()), signal);
    }
    this.#healthy = false;
  }

  async #list(signal: AbortSignal): Promise<void> {
    await this.#cache.replace(this.#pages(signal));
    if (!this.#markSynced) return;
    this.#healthy = true;
    this.#markSynced();
    this.#markSynced = undefined;
  }

  async *#pages(signal: AbortSignal): AsyncGenerator<Page<T>> {
    const { client, resource } = this.#options;
    for await (const page of client.listPages(resource, { ...this.#options, signal })) {
      yield { ...page, items: page.items.map((object) => this.#trim(object)) };
    }
  }

  async #watch(stop: AbortSignal): Promise<void> {
    stop.throwIfAborted();
    const { client, resource, clock, watchSeconds = 40 } = this.#options;
    const timeoutSeconds = Math.round(watchSeconds * (1 + Math.random() / 2));
    const controller = new AbortController();
    const abort = () => controller.abort();
    const clearDeadline = clock.after(timeoutSeconds * 1000 + WATCH_GRACE_MS, abort);
    stop.addEventListener('abort', abort);
    let openedAt = Infinity;
    try {
      const from = { resourceVersion: this.#cache.version, timeoutSeconds, signal: controller.signal };
      const events = await client.watch(resource, { ...this.#options, ...from });
      openedAt = clock.now();
      this.#healthy = true;
      for await (const { type, object } of events) {
        if (type === 'BOOKMARK') this.#cache.applyBookmark(object.metadata.resourceVersion);
        else this.#cache.applyEvent(this.#trim(object), type === 'DELETED');
        this.#fruitlessAttempts = 0;
      }
    } catch (cause) {
      throw controller.signal.aborted ? new Error('The watch went silent.', { cause }) : cause;
    } finally {
      if (clock.now() - openedAt >= MIN_GOOD_WATCH_MS) this.#fruitlessAttempts = 0;
      clearDeadline();
      stop.removeEventListener('abort', abort);
    }
  }

  #report(error: unknown): void {
    if (isExpired(error)) {
      this.#log.debug('The server has dropped the history we asked for; listing again');
      return;
    }
    this.#healthy = false;
    // Load balancers cut long connections as a matter of course: only a repeated failure is worth a warning.
    const isRoutine = this.#fruitlessAttempts === 0 && !this.#markSynced;
    this.#log[isRoutine ? 'debug' : 'error'](
      { error: messageOf(error) },
      'Cannot list or watch; trying again',
    );
  }

  #trim(object: T): T {
    const { resource, metadataOnly, transform } = this.#options;
    const { managedFields, ...metadata } = object.metadata as ObjectMeta & { managedFields?: unknown };
    const kept: KubeObject = metadataOnly ? { ...typeMetaOf(resource), metadata } : { ...object, metadata };
    return transform ? transform(kept as T) : (kept as T);
  }

  #notify(current: T | undefined, previous: T | undefined): void {
    for (const listener of this.#listeners) {
      try {
        listener(current, previous);
      } catch (err) {
        this.#log.error({ err }, 'A change listener failed');
      }
    }
  }
}
