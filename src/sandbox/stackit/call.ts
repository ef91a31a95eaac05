/** What every handler needs: look-ups, checked bodies, labels. */
import { Ajv } from 'ajv';
import * as Type from 'typebox/type';
import type { Reply } from '../simulator/service.ts';
import type { Cloud } from './cloud.ts';
import { ApiError } from './errors.ts';
import type { Entries } from './model.ts';

export interface Call {
  cloud: Cloud;
  query: URLSearchParams;
  body: unknown;
}

export const ok = (body: unknown, status = 200): Reply => ({ status, body });
export const NO_CONTENT: Reply = { status: 204 };

export function existing<Thing>(thing: Thing | undefined, what: string): Thing {
  if (thing === undefined) throw new ApiError(404, `${what} not found`);
  return thing;
}

export const named = <Thing extends { name: string }>(things: Thing[], name: string, kind: string) =>
  existing(
    things.find((thing) => thing.name === name),
    `${kind} ${name}`,
  );

export const withId = <Thing extends { id: string }>(things: Thing[], id: string, kind: string) =>
  existing(
    things.find((thing) => thing.id === id),
    `${kind} ${id}`,
  );

/** An object whose fields are all optional, and that takes no others. */
export const fields = <Properties extends Type.TProperties>(properties: Properties) =>
  Type.Partial(Type.Object(properties), { additionalProperties: false });

const entries = (key: string, value: string) =>
  Type.Unsafe<Record<string, string | null>>({
    type: 'object',
    propertyNames: { pattern: key },
    additionalProperties: { type: ['string', 'null'], pattern: value },
  });

const LABEL_WORD = '[A-Za-z0-9]([-\\w.]{0,61}[A-Za-z0-9])?';

export const LABELS = entries(`^(?!stackit-)${LABEL_WORD}$`, `^(${LABEL_WORD})?$`);
export const METADATA = entries('^[-\\w:. ]{1,255}$', '^.{0,255}$');
export const UUID = Type.String({ pattern: '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' });
export const NAME = Type.String({ pattern: '^[A-Za-z0-9]+([ /._-]+[A-Za-z0-9]+)*$', maxLength: 127 });

let ajv: Ajv | undefined;

export function bodyOf<Schema extends Type.TSchema>({ body }: Call, schema: Schema): Type.Static<Schema> {
  const validate = (ajv ??= new Ajv({ strict: false })).compile(schema as object);
  if (!validate(body ?? {})) throw new ApiError(400, `request invalid: ${ajv.errorsText(validate.errors)}`);
  return (body ?? {}) as Type.Static<Schema>;
}

export function required<Value>(value: Value | undefined, name: string): Value {
  if (value === undefined) throw new ApiError(400, `request invalid: ${name} is required`);
  return value;
}

/** Null deletes a key. */
export function merged(present: Entries, changes: Record<string, string | null> = {}): Entries {
  return Object.fromEntries(
    Object.entries({ ...present, ...changes }).filter(
      (entry): entry is [string, string] => entry[1] !== null,
    ),
  );
}

/** Those that fit the call's `label_selector`: `key=value` or `key`, separated by commas. */
export function selected<Row extends { labels: Entries }>({ query }: Call, rows: Iterable<Row>): Row[] {
  const terms = (query.get('label_selector')?.split(',') ?? []).map((term) => term.split('='));
  return [...rows].filter(({ labels }) =>
    terms.every(([key = '', value]) => (value === undefined ? key in labels : labels[key] === value)),
  );
}
