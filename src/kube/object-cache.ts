import { keyOf, type KubeObject } from './resources.ts';

export type Listener<T> = (current: T | undefined, previous: T | undefined) => void;

/**
 * Merges three sources that race (lists, a watch, and the replies to our own writes) so that no
 * object goes back in time. It relies on one resource's versions being increasing integers, which
 * holds for built-in and custom resources alike.
 */
export class ObjectCache<T extends KubeObject> {
  readonly #objects = new Map<string, T>();
  readonly #notify: Listener<T>;
  /** Keys that we wrote since the latest list began: only these can be newer than it. */
  #writtenDuringList?: Set<string>;
  #version = '';

  constructor(notify: Listener<T>) {
    this.#notify = notify;
  }

  /** Every change up to this resourceVersion is in the cache. */
  get version(): string {
    return this.#version;
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  values(): T[] {
    return [...this.#objects.values()];
  }

  /** Makes the cache equal to a list, a page at a time, so that two copies are never held. */
  async replace(pages: AsyncIterable<{ items: T[]; resourceVersion: string }>): Promise<void> {
    const written = (this.#writtenDuringList = new Set());
    const listed = new Set<string>();
    let listVersion = '';
    // Otherwise the list wins even with a lower version, as after a restore of etcd.
    const isAhead = (key: string) => written.has(key) && isNewer(this.#versionOf(key), listVersion);
    try {
      for await (const { items, resourceVersion } of pages) {
        listVersion = resourceVersion;
        for (const object of items) {
          const key = keyOf(object.metadata);
          listed.add(key);
          if (!isAhead(key)) this.#put(key, object);
        }
      }
      this.#version = listVersion;
      for (const key of [...this.#objects.keys()]) {
        if (!listed.has(key) && !isAhead(key)) this.#remove(key);
      }
    } finally {
      this.#writtenDuringList = undefined;
    }
  }

  applyEvent(object: T, deleted: boolean): void {
    const key = keyOf(object.metadata);
    this.#version = object.metadata.resourceVersion;
    if (isNewer(this.#versionOf(key), this.#version)) return;
    if (deleted) this.#remove(key);
    else this.#put(key, object);
  }

  applyBookmark(resourceVersion: string): void {
    this.#version = resourceVersion;
  }

  applyOwnWrite(object: T): void {
    const key = keyOf(object.metadata);
    const { resourceVersion } = object.metadata;
    // Once the watch has passed this write, the cache holds it or what came after, perhaps a deletion.
    if (!isNewer(resourceVersion, this.#version) || !isNewer(resourceVersion, this.#versionOf(key))) return;
    this.#writtenDuringList?.add(key);
    this.#put(key, object);
  }

  #versionOf(key: string): string {
    return this.#objects.get(key)?.metadata.resourceVersion ?? '';
  }

  #put(key: string, object: T): void {
    // The same name with another uid is one object's end and another's beginning.
    if (this.#objects.get(key)?.metadata.uid !== object.metadata.uid) this.#remove(key);
    const previous = this.#objects.get(key);
    if (previous?.metadata.resourceVersion === object.metadata.resourceVersion) return;
    this.#objects.set(key, object);
    this.#notify(object, previous);
  }

  #remove(key: string): void {
    const previous = this.#objects.get(key);
    if (this.#objects.delete(key)) this.#notify(undefined, previous);
  }
}

/** Compares as text, since a version may not fit in a number. The empty version is the oldest. */
function isNewer(version: string, than: string): boolean {
  return version.length === than.length ? version > than : version.length > than.length;
}
