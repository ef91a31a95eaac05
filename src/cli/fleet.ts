/** The cluster's ComputeInstances, as a command picks them and annotates them. */
import type { ComputeInstance, ComputeInstanceSnapshot } from '../api/kinds.ts';
import { ANNOTATIONS, API_VERSION } from '../api/names.ts';
import { computeInstances, instanceKeyOf, instanceSnapshots } from '../controller/cluster.ts';
import { connect, type KubeClient, type ListOptions } from '../kube/client.ts';
import { KubeError } from '../kube/errors.ts';
import type { KubeObject } from '../kube/resources.ts';
import { newestOf } from '../plan/snapshots/retention.ts';
import type { ClusterFlags, SelectionFlags } from './flags.ts';
import { out, type DataFormat } from './output/terminal.ts';

export async function withCluster<T>(
  flags: ClusterFlags,
  use: (client: KubeClient) => Promise<T>,
): Promise<T> {
  const client = await connect(flags);
  try {
    return await use(client);
  } catch (cause) {
    // A path that no CRD serves gets a bare 404.
    if (!(cause instanceof KubeError) || cause.status !== 404) throw cause;
    throw new Error(`${client.server} does not serve ${API_VERSION}. Is Drover installed there?`, { cause });
  } finally {
    await client.close();
  }
}

export const namespaceOf = (client: KubeClient, { namespace }: ClusterFlags) => namespace ?? client.namespace;

export function scopeOf(client: KubeClient, flags: SelectionFlags): ListOptions {
  return {
    namespace: flags.allNamespaces ? undefined : namespaceOf(client, flags),
    labelSelector: flags.selector,
  };
}

/** Takes `web`, and `ci/web` as kubectl prints it. */
export const bareName = (text: string) => text.replace(/^(ci|computeinstances?)(\.[\w.]+)?\//i, '');

export async function instanceNamed(
  client: KubeClient,
  text: string,
  flags: ClusterFlags,
): Promise<ComputeInstance> {
  const name = bareName(text);
  const namespace = namespaceOf(client, flags);
  const instance = await client.get(computeInstances, { namespace, name });
  if (instance) return instance;
  throw new Error(`There is no ComputeInstance ${name} in the namespace ${namespace}.`);
}

/** With no name, all that the flags select. */
export function pickInstances(
  client: KubeClient,
  names: string[],
  flags: SelectionFlags,
): Promise<ComputeInstance[]> {
  if (names.length === 0) return client.list(computeInstances, scopeOf(client, flags));
  if (flags.selector !== undefined || flags.allNamespaces)
    throw new Error('Give either names, or -l and -A.');
  return Promise.all([...new Set(names)].map((name) => instanceNamed(client, name, flags)));
}

export interface TargetFlags extends SelectionFlags {
  all?: true;
  output?: DataFormat;
}

/** For a command that changes something, and so never takes the whole fleet unasked. */
export async function pickTargets(
  client: KubeClient,
  names: string[],
  flags: TargetFlags,
): Promise<ComputeInstance[]> {
  if (names.length === 0 && flags.selector === undefined && !flags.all)
    throw new Error('Name a ComputeInstance, or pick some with -l or --all.');
  const instances = await pickInstances(client, names, flags);
  if (instances.length > 0) return instances;
  throw new Error('No ComputeInstance matches.');
}

/** By the key of their ComputeInstance. */
export async function newestSnapshots(
  client: KubeClient,
  namespace: string | undefined,
): Promise<Map<string, ComputeInstanceSnapshot | undefined>> {
  const byInstance = new Map<string, ComputeInstanceSnapshot | undefined>();
  for (const object of await client.list(instanceSnapshots, { namespace })) {
    const key = instanceKeyOf(object);
    byInstance.set(key, newestOf([object, byInstance.get(key)].flatMap((each) => each ?? [])));
  }
  return byInstance;
}

export function annotate(
  client: KubeClient,
  { metadata }: ComputeInstance,
  annotation: keyof typeof ANNOTATIONS,
  value: string,
): Promise<ComputeInstance> {
  // With the uid, it cannot land on a later object of the same name.
  const patch = { metadata: { uid: metadata.uid, annotations: { [ANNOTATIONS[annotation]]: value } } };
  return client.patch(computeInstances, metadata, patch);
}

export function withoutManagedFields(object: KubeObject): object {
  return { ...object, metadata: { ...object.metadata, managedFields: undefined } };
}

/** As kubectl has it: one object for one name, and a List otherwise. */
export function printInstances(format: DataFormat, instances: ComputeInstance[], names: string[]): void {
  const items = instances.map(withoutManagedFields);
  out.data(format, (names.length === 1 ? items[0] : undefined) ?? { apiVersion: 'v1', kind: 'List', items });
}
