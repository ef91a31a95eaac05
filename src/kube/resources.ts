import type {
  CoreV1Event,
  V1ConfigMap,
  V1CustomResourceDefinition,
  V1Lease,
  V1Namespace,
  V1Secret,
  V1Service,
  V1EndpointSlice,
} from '@kubernetes/client-node';

export interface Ref {
  namespace?: string;
  name: string;
}

export interface ObjectMeta extends Ref {
  uid: string;
  resourceVersion: string;
  generation?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  deletionTimestamp?: string;
}

/** An object as the API server returns it. */
export interface KubeObject {
  metadata: ObjectMeta;
}

export interface TypeMeta {
  apiVersion: string;
  kind: string;
}

/** An object as a client sends it. */
export type Manifest<T> = Partial<Omit<T, 'metadata'>> & { metadata: Ref & Partial<ObjectMeta> };

declare const objectType: unique symbol;

/** Where the API serves objects of type `T`. */
export interface Resource<T> {
  /** Empty for the core group. */
  group: string;
  version: string;
  plural: string;
  kind: string;
  /** Default: true. */
  namespaced?: boolean;
  /** Never set: it only carries `T`. */
  [objectType]?: T;
}

/** "namespace/name", or the name alone for an object that has no namespace. */
export function keyOf({ namespace, name }: Ref): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function typeMetaOf({ group, version, kind }: Resource<unknown>): TypeMeta {
  return { apiVersion: group ? `${group}/${version}` : version, kind };
}

/** client-node's models hold times as Dates; in JSON they are strings. */
type AsJson<T> = T extends Date ? string : T extends object ? { [Key in keyof T]: AsJson<T[Key]> } : T;

/** One of client-node's models, as `KubeClient` returns it. */
export type Stored<Model> = AsJson<Omit<Model, 'metadata' | keyof TypeMeta>> & TypeMeta & KubeObject;

export type Secret = Stored<V1Secret>;
export type ConfigMap = Stored<V1ConfigMap>;
export type Service = Stored<V1Service>;
/** One with no endpoints has null for them. */
export type EndpointSlice = Omit<Stored<V1EndpointSlice>, 'endpoints'> &
  Partial<Pick<V1EndpointSlice, 'endpoints'>>;
export type Namespace = Stored<V1Namespace>;
export type KubeEvent = Stored<CoreV1Event>;
export type Lease = Stored<V1Lease>;
export type CustomResourceDefinition = Stored<V1CustomResourceDefinition>;

const core = { group: '', version: 'v1' };

export const secrets: Resource<Secret> = { ...core, plural: 'secrets', kind: 'Secret' };

export const configMaps: Resource<ConfigMap> = { ...core, plural: 'configmaps', kind: 'ConfigMap' };

export const services: Resource<Service> = { ...core, plural: 'services', kind: 'Service' };
export const endpointSlices: Resource<EndpointSlice> = {
  group: 'discovery.k8s.io',
  version: 'v1',
  plural: 'endpointslices',
  kind: 'EndpointSlice',
};
export const events: Resource<KubeEvent> = { ...core, plural: 'events', kind: 'Event' };

export const namespaces: Resource<Namespace> = {
  ...core,
  plural: 'namespaces',
  kind: 'Namespace',
  namespaced: false,
};

export const leases: Resource<Lease> = {
  group: 'coordination.k8s.io',
  version: 'v1',
  plural: 'leases',
  kind: 'Lease',
};

export const customResourceDefinitions: Resource<CustomResourceDefinition> = {
  group: 'apiextensions.k8s.io',
  version: 'v1',
  plural: 'customresourcedefinitions',
  kind: 'CustomResourceDefinition',
  namespaced: false,
};
