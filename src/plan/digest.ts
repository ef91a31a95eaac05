import { hash } from 'node:crypto';

function withSortedKeys(value: unknown): unknown {
  if (value === null || typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map(withSortedKeys);
  const record = value as Record<string, unknown>;
  return Object.fromEntries(
    Object.keys(record)
      .sort()
      .map((key) => [key, withSortedKeys(record[key])]),
  );
}

/** For JSON values: a text that is the same for equal values, whatever the order of their keys. */
export function canonical(value: unknown): string {
  return JSON.stringify(withSortedKeys(value));
}

/** Markers, plan ids and stored records depend on this: it must never change. */
export function digest(value: unknown, length = 16): string {
  return hash('sha256', canonical(value)).slice(0, length);
}

/** From 0 to 1, and spread evenly over values. It lets a pure decision have jitter. */
export function jitterOf(value: unknown): number {
  return parseInt(digest(value, 4), 16) / 0x10000;
}
