/** How Compute Engine spells things. */
import { createHash } from 'node:crypto';
import type { Ids } from '../../simulator/ids.ts';
import { isRecord } from '../../simulator/service.ts';
import { invalid } from './errors.ts';

export type Version = 'v1' | 'beta';

const NAME = '[a-z](?:[-a-z0-9]{0,61}[a-z0-9])?';
const WHOLE_NAME = new RegExp(`^${NAME}$`);
const LABEL_KEY = /^[\p{Ll}\p{Lo}][\p{Ll}\p{Lo}\p{N}_-]{0,62}$/u;
const LABEL_VALUE = /^[\p{Ll}\p{Lo}\p{N}_-]{0,63}$/u;
const PACIFIC_OFFSET_MS = 8 * 3_600_000;

export const isName = (text: string) => WHOLE_NAME.test(text);

export function checkName(field: string, name: string): string {
  if (isName(name)) return name;
  throw invalid(field, name, `Must be a match of regex '(?:${NAME})'`);
}

export function checkLabels(labels: Record<string, string> = {}): Record<string, string> {
  const refuse = (why: string) => invalid('resource.labels', '', why);
  const allowed = 'can only contain lowercase letters, numeric characters, underscores and dashes';
  const entries = Object.entries(labels);
  if (entries.length > 64) throw refuse('A resource can have at most 64 labels.');
  for (const [key, value] of entries) {
    if (!LABEL_KEY.test(key)) {
      throw refuse(
        `Label key '${key}' violates format constraints. The key must start with a lowercase character, ${allowed}, and can be at most 63 characters long.`,
      );
    }
    if (!LABEL_VALUE.test(value)) {
      throw refuse(
        `Label value '${value}' violates format constraints. The value ${allowed}, and can be at most 63 characters long.`,
      );
    }
  }
  return Object.fromEntries(sortedBy(entries, ([key]) => key));
}

/** Odd and above 2^62, so that a client that makes a number of it always gets it wrong. */
export function newId(ids: Ids, kind: string): string {
  return String((ids.bytes(kind, 8).readBigUInt64BE() >> 2n) | (1n << 62n) | 1n);
}

export function timestamp(timeMs: number | undefined): string | undefined {
  if (timeMs === undefined) return undefined;
  return new Date(timeMs - PACIFIC_OFFSET_MS).toISOString().replace('Z', '-08:00');
}

export function fingerprint(content: unknown): string {
  return createHash('sha1').update(JSON.stringify(content)).digest().toString('base64url', 0, 8) + '=';
}

export function link(version: Version, path: string): string;
export function link(version: Version, path: string | undefined): string | undefined;
export function link(version: Version, path: string | undefined): string | undefined {
  return path && `https://www.googleapis.com/compute/${version}/${path}`;
}

export const lastSegment = (path: string) => path.slice(path.lastIndexOf('/') + 1);

export function sortedBy<T>(items: T[], keyOf: (item: T) => string): T[] {
  return items.toSorted((a, b) => Number(keyOf(a) > keyOf(b)) - Number(keyOf(a) < keyOf(b)));
}

/** An order for an unordered list that differs from one turn to the next, yet is the same in every run. */
export function shuffled<T>(items: T[], turn: number): T[] {
  const cut = turn % (items.length || 1);
  return [...items.slice(cut), ...items.slice(0, cut)];
}

/** Leaves out undefined and null fields, and empty lists and maps. */
export function withoutEmpty(value: unknown): unknown {
  if (Array.isArray(value))
    return value.length > 0 ? value.map((item) => withoutEmpty(item) ?? {}) : undefined;
  if (!isRecord(value)) return value ?? undefined;
  let kept: Record<string, unknown> | undefined;
  for (const key in value) {
    const field = withoutEmpty(value[key]);
    if (field !== undefined) (kept ??= {})[key] = field;
  }
  return kept;
}
