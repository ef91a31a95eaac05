/** Turning what a manifest calls a thing into the thing. */
import { distance } from 'fastest-levenshtein';
import { LRUCache } from 'lru-cache';
import type { Intent, Vm } from '../../plan/cloud.ts';
import { digest } from '../../plan/digest.ts';
import { BOOT_DISK } from '../../plan/disks/roles.ts';
import { found, Miss, type Lookup } from '../../plan/lookup.ts';
import type { Clock } from '../../runtime/clock.ts';

export interface Named {
  id: string;
  name: string;
}

const MAX_SUGGESTIONS = 3;
const MAX_CANDIDATES = 10;
const CACHE_LIFETIME_MS = 3000;
/** Two of these, and an operation's id, fit into a name of 63 characters. */
const MAX_NAME_PART_LENGTH = 24;

export function notFound(kind: string, text: string, others: Named[] = []): Miss {
  const remoteness = (name: string) => distance(name.toLowerCase(), text.toLowerCase());
  const nearest = [...new Set(others.map(({ name }) => name))]
    .filter(Boolean)
    .map((name) => ({ name, remoteness: remoteness(name) }))
    .sort((a, b) => a.remoteness - b.remoteness || a.name.localeCompare(b.name))
    .slice(0, MAX_SUGGESTIONS)
    .map(({ name }) => name);
  const advice =
    nearest.length > 0 ? `The nearest names: ${nearest.join(', ')}.` : 'Correct it, or create it.';
  return new Miss('ReferenceNotFound', `there is no ${kind} "${text}". ${advice}`);
}

export function ambiguous(problem: string, candidates: string[]): Miss {
  const shown = candidates.toSorted().slice(0, MAX_CANDIDATES);
  return new Miss('ReferenceAmbiguous', `${problem}. Use one of: ${shown.join(', ')}.`);
}

/** An id beats a name. */
export function pick<T extends Named>(kind: string, text: string, items: T[]): Lookup<T> {
  const named = items.filter(({ name }) => name === text);
  const only = items.find(({ id }) => id === text) ?? (named.length === 1 ? named[0] : undefined);
  if (only) return only;
  if (named.length === 0) return notFound(kind, text, items);
  return ambiguous(
    `${named.length} ${kind}s are named "${text}"`,
    named.map(({ id }) => id),
  );
}

/** The name, if `pick` would take it for this id and no other. */
export function nameIn(items: Named[], id: string): string {
  const name = items.find((item) => item.id === id)?.name;
  return name && found(pick('', name, items))?.id === id ? name : id;
}

/** The name that the VM is to have. */
export const vmName = ({ intent, vm }: { intent: Intent; vm: Vm | undefined }) =>
  intent.spec.name ?? (vm?.name || intent.objectName);

/** How the name of a new disk begins. It differs for each disk of a VM, however long the names are. */
export function diskStem(vm: string, role: string): string {
  const stem = vm.slice(0, MAX_NAME_PART_LENGTH);
  return role === BOOT_DISK ? stem : `${stem}-${role.length > MAX_NAME_PART_LENGTH ? digest(role) : role}`;
}

/** For what a cloud knows by its name alone. */
export const byName = (name: string): Named => ({ id: name, name });

/** Lets a burst of reconciles share their lookups. Short, since a VM at rest looks nothing up. */
export class NameCache {
  readonly #clock: Clock;
  readonly #entries = new LRUCache<string, { askedAt: number; value: Promise<unknown> }>({ max: 500 });

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** With `isGood`, an answer that it rejects is used only if it was asked for after this call began. */
  async get<T>(key: string, load: () => Promise<T>, isGood?: (value: T) => boolean): Promise<T> {
    const now = this.#clock.now();
    const value = await this.#askedAfter(now - CACHE_LIFETIME_MS, key, load);
    return !isGood || isGood(value) ? value : this.#askedAfter(now, key, load);
  }

  /** Finds `text` in a list that is shared under `key`. A miss counts only in a fresh list. */
  async pick<T extends Named>(
    kind: string,
    text: string,
    load: () => Promise<T[]>,
    key = kind,
  ): Promise<Lookup<T>> {
    const hasIt = (items: T[]) => found(pick(kind, text, items)) !== undefined;
    return pick(kind, text, await this.get(key, load, hasIt));
  }

  #askedAfter<T>(time: number, key: string, load: () => Promise<T>): Promise<T> {
    const held = this.#entries.get(key);
    if (held && held.askedAt >= time) return held.value as Promise<T>;
    const value = load();
    this.#entries.set(key, { askedAt: this.#clock.now(), value });
    value.catch(() => this.#entries.delete(key));
    return value;
  }
}

/** Looks up what a spec refers to, in one account. */
export abstract class BaseDirectory<Api> {
  readonly api: Api;
  readonly cache: NameCache;

  constructor(api: Api, clock: Clock) {
    this.api = api;
    this.cache = new NameCache(clock);
  }
}
