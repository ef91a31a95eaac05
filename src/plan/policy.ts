import type { AccountSpec } from '../api/account.ts';
import { durationMs } from '../api/duration.ts';
import type { InstanceSpec } from '../api/instance-spec.ts';
import type { Goal, Power } from '../api/operation.ts';
import type { DeletionPolicy, SnapshotPolicy, UpdatePolicy } from '../api/policies.ts';
import type { SnapshotSchedule } from '../api/timing.ts';

/** An object's policies with every default filled in. Defaults live here, so that Git and the cluster never differ. */
export interface Policy
  extends Required<Omit<UpdatePolicy, 'window' | 'group'>>, Pick<UpdatePolicy, 'window' | 'group'> {
  observeOnly: boolean;
  /** Undefined: unmanaged. */
  power: Power | undefined;
  deletion: DeletionPolicy;
  deletionProtection: boolean;
  recreate: boolean;
  beforeErase: NonNullable<SnapshotPolicy['beforeErase']>;
  keepFor: string;
  keepDeletedFor?: string;
  snapshotSchedule?: SnapshotSchedule;
}

export function policyOf(spec: InstanceSpec, defaults: AccountSpec['defaults'], adopted: boolean): Policy {
  const power = spec.powerState ?? (adopted ? 'Unmanaged' : 'Running');
  const { schedule, ...snapshots } = { ...defaults?.snapshots, ...spec.snapshots };
  return {
    beforeErase: 'Approved',
    keepFor: '7d',
    ...snapshots,
    snapshotSchedule: schedule,
    restart: 'Automatic',
    rebuild: 'Approve',
    replace: 'Approve',
    drift: 'Correct',
    createOnly: [],
    ...defaults?.updatePolicy,
    ...spec.updatePolicy,
    observeOnly: spec.mode === 'Observe',
    power: power === 'Unmanaged' ? undefined : power,
    deletion: spec.deletionPolicy ?? (adopted ? 'Orphan' : (defaults?.deletionPolicy ?? 'Snapshot')),
    deletionProtection: spec.deletionProtection ?? false,
    recreate: (spec.onExternalDeletion ?? (adopted ? 'Report' : 'Recreate')) === 'Recreate',
  };
}

const TIMEOUT_KEYS = {
  Create: 'create',
  Replace: 'create',
  Update: 'update',
  Reboot: 'update',
  Delete: 'delete',
  Discard: 'delete',
  Snapshot: 'snapshot',
} as const;

export function timeoutOf(spec: InstanceSpec, goal: Goal): { field: string; text: string; ms: number } {
  const key = TIMEOUT_KEYS[goal];
  const text = spec.timeouts?.[key] ?? (goal === 'Snapshot' ? '6h' : '30m');
  return { field: `spec.timeouts.${key}`, text, ms: durationMs(text) };
}
