import type { Informer } from './informer.ts';
import { keyOf, type KubeObject } from './resources.ts';

/** Gives the keys of the cached objects that have a value. */
export type Index = (value: string) => ReadonlySet<string>;

const NONE: ReadonlySet<string> = new Set();

/** Call it before the informer runs, and before adding the listeners that use it. */
export function indexBy<T extends KubeObject>(
  informer: Informer<T>,
  valuesOf: (object: T) => string[],
): Index {
  const keys = new Map<string, Set<string>>();
  informer.onChange((current, previous) => {
    if (previous) {
      for (const value of valuesOf(previous)) {
        const holders = keys.get(value);
        holders?.delete(keyOf(previous.metadata));
        if (holders?.size === 0) keys.delete(value);
      }
    }
    if (current) {
      for (const value of valuesOf(current)) {
        keys.set(value, (keys.get(value) ?? new Set<string>()).add(keyOf(current.metadata)));
      }
    }
  });
  return (value) => keys.get(value) ?? NONE;
}
