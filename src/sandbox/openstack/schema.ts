import { isIP } from 'node:net';
import { isRecord } from '../simulator/service.ts';
import { pythonRepr } from './formats.ts';

/** Where a value stands: its key in the parent, and the minor number of the request's microversion. */
interface Place {
  field?: string;
  version: number;
}

/** Checks one value of a request body and gives it a type. Complaints are worded like Python's jsonschema. */
export interface Check<T> {
  (value: unknown, place: Place): T;
  /** As a field of an object, it is unknown in the microversions for which this is false. */
  existsAt?: (version: number) => boolean;
}

export type Checked<C> = C extends Check<infer T> ? T : never;

export class SchemaError extends Error {
  readonly field: string | undefined;
  readonly problem: string;
  readonly unknownKeys: string[];

  constructor(field: string | undefined, value: unknown, problem: string, unknownKeys: string[] = []) {
    const shown = typeof value === 'string' ? value : pythonRepr(value);
    super(field ? `Invalid input for field/attribute ${field}. Value: ${shown}. ${problem}` : problem);
    this.field = field;
    this.problem = problem;
    this.unknownKeys = unknownKeys;
  }
}

function reject(place: Place, value: unknown, complaint: string): never {
  throw new SchemaError(place.field, value, `${pythonRepr(value)} ${complaint}`);
}

function checkLength(place: Place, value: string | unknown[], min = 0, max = Infinity): void {
  if (value.length < min) reject(place, value, 'is too short');
  if (value.length > max) reject(place, value, 'is too long');
}

export const anything: Check<unknown> = (value) => value;

export function text(rules: { min?: number; max?: number; pattern?: string } = {}): Check<string> {
  const pattern = new RegExp(rules.pattern ?? '');
  return (value, place) => {
    if (typeof value !== 'string') reject(place, value, "is not of type 'string'");
    checkLength(place, value, rules.min, rules.max);
    return pattern.test(value) ? value : reject(place, value, `does not match ${pythonRepr(rules.pattern)}`);
  };
}

export function formatted(format: string, isValid: (value: string) => boolean, base = text()): Check<string> {
  return (value, place) => {
    const checked = base(value, place);
    return isValid(checked) ? checked : reject(place, value, `is not a '${format}'`);
  };
}

export function isUuid(value: string): boolean {
  return /^[0-9a-f]{32}$/i.test(value.replaceAll('-', ''));
}

export const uuid = formatted('uuid', isUuid);
export const ipAddress = either(formatted('ip', (value) => isIP(value) !== 0));

export function oneOf<const T>(...allowed: T[]): Check<T> {
  return (value, place) =>
    allowed.includes(value as T)
      ? (value as T)
      : reject(place, value, `is not one of ${pythonRepr(allowed)}`);
}

const TRUE = [true, 'True', 'TRUE', 'true', '1', 'ON', 'On', 'on', 'YES', 'Yes', 'yes'];
const FALSE = [false, 'False', 'FALSE', 'false', '0', 'OFF', 'Off', 'off', 'NO', 'No', 'no'];

export const flag: Check<boolean> = (value, place) => TRUE.includes(oneOf(...TRUE, ...FALSE)(value, place));

/** Also takes digits in a string. */
export function integer(min = -Infinity): Check<number> {
  return (value, place) => {
    const number = typeof value === 'string' ? Number(text({ pattern: '^-?[0-9]+$' })(value, place)) : value;
    if (typeof number !== 'number' || !Number.isInteger(number)) {
      reject(place, value, "is not of type 'integer', 'string'");
    }
    return number >= min ? number : reject(place, value, `is less than the minimum of ${min}`);
  };
}

export function nullable<T>(check: Check<T>): Check<T | null> {
  return (value, place) => (value === null ? null : check(value, place));
}

export function either<Checks extends Check<unknown>[]>(...checks: Checks): Check<Checked<Checks[number]>> {
  return (value, place) => {
    for (const check of checks) {
      try {
        return check(value, place) as Checked<Checks[number]>;
      } catch (error) {
        if (!(error instanceof SchemaError)) throw error;
      }
    }
    return reject(place, value, 'is not valid under any of the given schemas');
  };
}

export function list<T>(item: Check<T>, rules: { min?: number; max?: number } = {}): Check<T[]> {
  return (value, place) => {
    if (!Array.isArray(value)) reject(place, value, "is not of type 'array'");
    checkLength(place, value, rules.min, rules.max);
    return value.map((entry, index) => item(entry, { ...place, field: String(index) }));
  };
}

export function dictionary<T>(keyPattern: string, item: Check<T>): Check<Map<string, T>> {
  const pattern = new RegExp(keyPattern);
  return (value, place) => {
    if (!isRecord(value)) reject(place, value, "is not of type 'object'");
    const stray = Object.keys(value).find((key) => !pattern.test(key));
    if (stray !== undefined) {
      const problem = `${pythonRepr(stray)} does not match any of the regexes: '${keyPattern}'`;
      throw new SchemaError(place.field, value, problem);
    }
    return new Map(Object.entries(value).map(([field, entry]) => [field, item(entry, { ...place, field })]));
  };
}

type Fields = Record<string, Check<unknown>>;
type Shape<F extends Fields> = { [Key in keyof F]: Checked<F[Key]> };

/** Refuses unknown keys, unless `open`, which passes them through. */
export function object<Required extends Fields, Optional extends Fields>(
  required: Required,
  optional: Optional,
  { open = false } = {},
): Check<Shape<Required> & Partial<Shape<Optional>>> {
  const fields = new Map(Object.entries<Check<unknown>>({ ...required, ...optional }));
  return (value, place) => {
    if (!isRecord(value)) reject(place, value, "is not of type 'object'");
    const exists = (key: string) => fields.has(key) && (fields.get(key)?.existsAt?.(place.version) ?? true);
    const checked = Object.entries(value).map(([field, entry]) => [
      field,
      exists(field) ? fields.get(field)?.(entry, { ...place, field }) : entry,
    ]);
    const missing = Object.keys(required).find((key) => exists(key) && !Object.hasOwn(value, key));
    if (missing) throw new SchemaError(place.field, value, `'${missing}' is a required property`);
    const unknown = open ? [] : Object.keys(value).filter((key) => !exists(key));
    if (unknown.length > 0) throw new SchemaError(place.field, value, unexpected(unknown), unknown);
    return Object.fromEntries(checked) as Shape<Required> & Partial<Shape<Optional>>;
  };
}

export function unexpected(keys: string[]): string {
  const verb = keys.length === 1 ? 'was' : 'were';
  return `Additional properties are not allowed (${keys.map(pythonRepr).join(', ')} ${verb} unexpected)`;
}

/** A body of the usual form `{key: {...}}`. Gives what is inside. */
export function wrapped<T>(key: string, check: Check<T>): Check<T> {
  const envelope = object({ [key]: check }, {});
  return (value, place) => envelope(value, place)[key] as T;
}

export function onlyAt<T>(existsAt: (version: number) => boolean, check: Check<T>): Check<T> {
  return Object.assign((value: unknown, place: Place) => check(value, place), { existsAt });
}

export const since = <T>(first: number, check: Check<T>) => onlyAt((version) => version >= first, check);
export const before = <T>(first: number, check: Check<T>) => onlyAt((version) => version < first, check);

/** `older` below the given microversion, `newer` from it on. */
export function changedAt<A, B>(first: number, older: Check<A>, newer: Check<B>): Check<A | B> {
  return (value, place) => (place.version < first ? older : newer)(value, place);
}
