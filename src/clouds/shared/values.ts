/** Reading and writing a resource by dotted paths. */
import { isObject } from '../../runtime/objects.ts';
import * as is from './schema.ts';

/** Values by path. Null removes one. */
export type Patch = Record<string, unknown>;
export const patchSchema: is.Schema<Patch> = is.open({});

export function valueAt(resource: unknown, path: string): unknown {
  return path.split('.').reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), resource);
}

function withValue(resource: unknown, [key, ...deeper]: string[], value: unknown): unknown {
  if (key === undefined) return value ?? undefined;
  const fields = isObject(resource) ? resource : {};
  return { ...fields, [key]: withValue(fields[key], deeper, value) };
}

export function patched<Resource extends object>(resource: Resource, patch: Patch): Resource {
  return Object.entries(patch).reduce(
    (result, [path, value]) => withValue(result, path.split('.'), value) as Resource,
    resource,
  );
}
