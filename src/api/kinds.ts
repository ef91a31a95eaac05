import { accountSpec, accountStatus, type AccountSpec, type AccountStatus } from './account.ts';
import { instanceSpec, type InstanceSpec } from './instance-spec.ts';
import { instanceStatus, type InstanceStatus } from './instance-status.ts';
import type { SchemaNode } from './schema.ts';

interface Metadata {
  name: string;
  namespace: string;
  uid: string;
  resourceVersion: string;
  generation: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  deletionTimestamp?: string;
}

interface Stored<Spec, Status> {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  spec: Spec;
  status?: Status;
}

export type ComputeInstance = Stored<InstanceSpec, InstanceStatus>;
export type CloudAccount = Stored<AccountSpec, AccountStatus>;

export interface Kind {
  kind: string;
  plural: string;
  shortNames?: string[];
  description: string;
  spec: SchemaNode;
  status: SchemaNode;
  /** What `kubectl get` shows; `wide` ones only with `-o wide`. */
  columns: { name: string; jsonPath: string; type?: 'date'; wide?: true }[];
}

const ready = (field: string) => `.status.conditions[?(@.type=="Ready")].${field}`;
const age = { name: 'Age', jsonPath: '.metadata.creationTimestamp', type: 'date' } as const;
const message = { name: 'Message', jsonPath: ready('message'), wide: true } as const;

export const instanceKind: Kind = {
  kind: 'ComputeInstance',
  plural: 'computeinstances',
  shortNames: ['ci'],
  description: 'A cloud VM that Drover keeps equal to this manifest.',
  spec: instanceSpec as SchemaNode,
  status: instanceStatus as SchemaNode,
  columns: [
    { name: 'Phase', jsonPath: '.status.phase' },
    { name: 'Ready', jsonPath: ready('status') },
    { name: 'Reason', jsonPath: ready('reason') },
    { name: 'Type', jsonPath: '.status.machineType' },
    { name: 'Image', jsonPath: '.status.image' },
    { name: 'Address', jsonPath: '.status.address' },
    age,
    { name: 'Zone', jsonPath: '.status.zone', wide: true },
    { name: 'ID', jsonPath: '.status.id', wide: true },
    { name: 'Plan', jsonPath: '.status.plan.id', wide: true },
    message,
  ],
};

export const accountKind: Kind = {
  kind: 'CloudAccount',
  plural: 'cloudaccounts',
  description: 'A login to one cloud project, shared by the ComputeInstances that name it.',
  spec: accountSpec as SchemaNode,
  status: accountStatus as SchemaNode,
  columns: [
    { name: 'Provider', jsonPath: '.spec.provider' },
    { name: 'Region', jsonPath: '.status.region' },
    { name: 'Ready', jsonPath: ready('status') },
    { name: 'Reason', jsonPath: ready('reason') },
    age,
    { name: 'Project', jsonPath: '.status.project', wide: true },
    message,
  ],
};

export const KINDS = [accountKind, instanceKind];
