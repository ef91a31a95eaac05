/**
 * Schemas for what adapters read from outside: replies and stored steps. Import it as `is`.
 * Unknown fields pass and are kept. Null counts as absent, unless the field is `nullable`. parse.ts applies them.
 */

import type { TUnsafe } from 'typebox/type';
import type { Static } from '../../api/schema.ts';

export type { Static };
export type Schema<Value = unknown> = TUnsafe<Value>;
type Fields = Record<string, Schema>;
export type Values<Of extends Fields> = { [Name in keyof Of]: Of[Name]['~unsafe'] };
type Merged<Value> = { [Name in keyof Value]: Value[Name] };
type Shape<Of extends Fields> = Merged<
  { [Key in keyof Of as Key extends `${string}?` ? never : Key]: Of[Key]['~unsafe'] } & {
    [Key in keyof Of as Key extends `${infer Name}?` ? Name : never]?: Of[Key]['~unsafe'];
  }
>;

/** For plain JSON Schema. TypeBox's own builders copy their arguments, which is too slow for every request. */
export const typed = <Value>(json: object) => json as Schema<Value>;

export const text = typed<string>({ type: 'string' });
export const number = typed<number>({ type: 'number' });
export const flag = typed<boolean>({ type: 'boolean' });
export const object = typed<object>({ type: 'object' });
export const list = <Item>(items: Schema<Item>) => typed<Item[]>({ type: 'array', items });
export const map = <Value>(values: Schema<Value>) =>
  typed<Record<string, Value>>({ type: 'object', additionalProperties: values, normalize: true });
export const texts = list(text);
export const textMap = map(text);

export const nullable = <Value>(schema: Schema<Value>) => typed<Value | null>({ ...schema, nullable: true });
/** For a field that may be absent, but that the code may then take to be `fallback`. */
export const orElse = <Value>(schema: Schema<Value>, fallback: Value) =>
  typed<Value>({ ...schema, default: fallback });
export const textOrEmpty = orElse(text, '');
export const textOrNull = orElse(nullable(text), null);

/** Only for our own words. A cloud's states are `text`, since it may add one at any time. */
export const oneOf = <const Word extends string>(...words: Word[]) => typed<Word>({ enum: words });
export const keyOf = <Word extends string>(table: Record<Word, unknown>) =>
  typed<Word>({ enum: Object.keys(table) });
export const either = <Options extends Schema[]>(...anyOf: Options) =>
  typed<Options[number]['~unsafe']>({ anyOf });

function objectOf<Value>(properties: Fields, required: string[]) {
  return typed<Value>({ type: 'object', properties, required, normalize: true });
}

/** A key that ends in `?` names an optional field. */
export function shape<Of extends Fields>(fields: Of) {
  const properties = Object.entries(fields).map(([key, field]) => [key.replace(/\?$/, ''), field] as const);
  const required = Object.keys(fields).filter((key) => !key.endsWith('?'));
  return objectOf<Shape<Of>>(Object.fromEntries(properties), required);
}

/** A shape whose fields are all optional. */
export const partial = <Of extends Fields>(fields: Of) => objectOf<Partial<Values<Of>>>(fields, []);

/** A shape whose other fields are handed on unread. */
export const open = <Of extends Fields>(fields: Of) =>
  typed<Shape<Of> & Record<string, unknown>>(shape(fields));

/** The schema for one key of a table, typed by that key even where the key is generic. */
export const at = <Table extends Fields, Key extends keyof Table>(table: Table, key: Key) =>
  table[key] as Schema<Values<Table>[Key]>;

export const ref = either(shape({ id: text }), shape({ made: text }));
/** Some clouds let a thing have no name. */
export const named = shape({ id: text, name: textOrEmpty });
export const byId = shape({ id: text });
export const nothing = shape({});
