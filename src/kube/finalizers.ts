import type { KubeClient } from './client.ts';
import { unlessNotFound } from './errors.ts';
import type { KubeObject, Resource } from './resources.ts';

/**
 * Returns the updated object, or undefined if it is gone. Throws a conflict if `object` is stale.
 * The server refuses a new finalizer on an object that is being deleted.
 */
export async function addFinalizer<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  object: NoInfer<T>,
  name: string,
): Promise<T | undefined> {
  const { finalizers = [] } = object.metadata;
  if (finalizers.includes(name)) return object;
  return setFinalizers(client, resource, object, [...finalizers, name]);
}

/** Returns the updated object, or undefined if it is gone now. Throws a conflict if `object` is stale. */
export async function removeFinalizer<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  object: NoInfer<T>,
  name: string,
): Promise<T | undefined> {
  const { finalizers = [], deletionTimestamp } = object.metadata;
  if (!finalizers.includes(name)) return object;
  const others = finalizers.filter((finalizer) => finalizer !== name);
  const updated = await setFinalizers(client, resource, object, others);
  // The write that releases an object still answers with it.
  return deletionTimestamp && others.length === 0 ? undefined : updated;
}

/** A merge patch replaces the whole list, so without the version it could undo another's change. */
function setFinalizers<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  { metadata }: T,
  finalizers: string[],
): Promise<T | undefined> {
  const { resourceVersion } = metadata;
  return unlessNotFound(client.patch(resource, metadata, { metadata: { finalizers, resourceVersion } }));
}
