/** How proto3 messages look in JSON. */
import { Ajv, type ErrorObject } from 'ajv';
import type { Static, TObject, TSchema } from 'typebox/type';
import type { Ids } from '../simulator/ids.ts';
import { isRecord } from '../simulator/service.ts';
import { invalid } from './errors.ts';
import type { YandexSettings } from './settings.ts';

export const GIB = 2 ** 30;

const ID_LETTERS = '0123456789abcdefghijklmnopqrstuv';

/** Twenty characters, of which the first three tell the service and zone. */
export function newId(ids: Ids, kind: string, prefix: string): string {
  const bytes = ids.bytes(kind, 20 - prefix.length);
  return prefix + Array.from(bytes, (byte) => ID_LETTERS.charAt(byte % 32)).join('');
}

/** Resources carry whole seconds. */
export function timestamp(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** Their entries are data, so an empty one stays. */
const MAPS = new Set(['labels', 'metadata']);

/** Spells a reply. Every number in this API is an int64, but for an error's code. */
export function encode(
  value: unknown,
  settings: Pick<YandexSettings, 'int64AsNumbers' | 'showZeroValues'>,
): unknown {
  if (typeof value === 'number') return settings.int64AsNumbers ? value : String(value);
  if (Array.isArray(value)) return value.map((item) => encode(item, settings));
  if (!isRecord(value)) return value;
  const message: Record<string, unknown> = {};
  for (const [name, field] of Object.entries(value)) {
    if (field === undefined || (isZero(name, field) && !settings.showZeroValues)) continue;
    if (MAPS.has(name) && isRecord(field)) message[name] = { ...field };
    else message[name] = name === 'code' ? field : encode(field, settings);
  }
  return message;
}

function isZero(name: string, field: unknown): boolean {
  if (Array.isArray(field)) return field.length === 0;
  return isRecord(field) ? MAPS.has(name) && Object.keys(field).length === 0 : !field;
}

const ajv = new Ajv({ strict: false, meta: false, validateSchema: false, unicodeRegExp: false });

/** The request's body as a message of this type, or a refusal that names the first bad field. */
export function decode<Schema extends TSchema>(schema: Schema, body: unknown): Static<Schema> {
  const validate = ajv.compile<Static<Schema>>(schema); // ajv caches by schema
  const message = structuredClone(body);
  if (validate(message)) return message;
  invalid(`Request validation error: ${validate.errors?.slice(0, 1).map(explain).join('')}`);
}

function explain({ instancePath, keyword, params, propertyName, message }: ErrorObject): string {
  const inner: unknown = params.additionalProperty ?? params.missingProperty ?? propertyName;
  const path = [...instancePath.split('/').slice(1), ...(typeof inner === 'string' ? [inner] : [])].join('.');
  if (keyword === 'additionalProperties') return `unknown field "${path}"`;
  return `${path || 'body'}: ${keyword === 'required' ? 'field is required' : (message ?? 'invalid')}`;
}

/** The paths of a field mask, split at the dots. An empty mask names every field. */
export function maskPaths(schema: TObject, mask: string | undefined, notFields: string[] = []): string[][] {
  const fields = Object.keys(schema.properties).filter(
    (name) => name !== 'updateMask' && !notFields.includes(name),
  );
  if (!mask) return fields.map((name) => [name]);
  return mask.split(',').map((text) => {
    const path = text.split('.');
    const field = path.reduce<unknown>(
      (node, name) => (isRecord(node) && isRecord(node.properties) ? node.properties[name] : undefined),
      schema,
    );
    if (!isRecord(field) || !fields.includes(path[0] ?? ''))
      invalid(`Invalid update mask: unknown field "${text}"`);
    return path;
  });
}

/** A copy of `current` in which each path has the value that was sent, or none if none was. */
export function applyMask<Message extends object>(
  current: Message,
  sent: Message,
  paths: string[][],
): Message {
  return paths.reduce((merged, path) => replaceAt(merged, sent, path) as Message, current);
}

function replaceAt(current: unknown, sent: unknown, [name, ...rest]: string[]): unknown {
  if (name === undefined) return sent;
  const fields = isRecord(current) ? current : {};
  return { ...fields, [name]: replaceAt(fields[name], isRecord(sent) ? sent[name] : undefined, rest) };
}
