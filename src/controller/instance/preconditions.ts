/** What must hold before a reconcile may call the cloud. */
import type { InstanceStatus } from '../../api/instance-status.ts';
import { instanceKind, type CloudAccount, type ComputeInstance } from '../../api/kinds.ts';
import type { Location } from '../../api/operation.ts';
import { validateSpec } from '../../api/validate.ts';
import { ownerChanged } from '../../plan/claim.ts';
import { awaitingReference } from '../../plan/conditions.ts';
import { canonical } from '../../plan/digest.ts';
import { locationFor } from '../../plan/tenants.ts';
import { invalidSpec, stalled, type Verdict } from '../../plan/verdict.ts';
import { Connection } from '../account/connection.ts';
import { hasInUseFinalizers } from '../account/finalizers.ts';
import type { AccountState } from '../account/reconciler.ts';
import { Slots } from '../account/slots.ts';
import { accountRefOf } from '../cluster.ts';
import type { Services } from '../services.ts';
import { stop, unchanged, type Stop } from '../shared/result.ts';
import { WorkingCopy } from '../shared/working-copy.ts';
import { SnapshotInventory } from '../snapshot/inventory.ts';
import { markerHashOf } from './context.ts';
import type { Memory } from './memory.ts';

/** A working account, as one object may use it. */
export interface Access {
  kind: 'access';
  account: CloudAccount;
  connection: Connection;
  slots: Slots;
  snapshotSlots: Slots;
  snapshots: SnapshotInventory;
  location: Location;
}

export function checkPreconditions(
  { cluster, clusterId, crds, clock }: Services,
  { object, status }: WorkingCopy<ComputeInstance>,
  account: CloudAccount | undefined,
  state: AccountState | undefined,
  memory: Memory,
): Access | Stop {
  const invalid = invalidSpec(validateSpec(instanceKind, object.spec));
  if (invalid) return stop(invalid);
  if (crds.problem) return stop(stalled('CrdOutdated', crds.problem));

  if (!account) return stop(awaitingReference(noAccount(object), status, clock.now() - (memory.seenAt ?? 0)));
  const { name } = account.metadata;
  const health = state?.refusal ?? state?.connection?.health;
  if (health && health.state !== 'ready') {
    const message = `CloudAccount ${name}: ${health.message}`;
    return stop({ state: health.state, reason: 'AccountNotReady', message });
  }
  // The account's controller queues the object again once it has the first list and the finalizers.
  const listing = state?.connection?.inventory.listing;
  if (!state?.connection || !state.snapshots || !listing || !hasInUseFinalizers(cluster, account))
    return stop(unchanged());

  const location = locationFor(object, account, listing.location);
  const us = {
    instance: markerHashOf(object, account),
    namespace: object.metadata.namespace,
    cluster: clusterId,
  };
  const moved = accountChanged(name, status, location) ?? ownerChanged(status, us);
  if (moved) return stop(moved);
  const { connection, slots, snapshotSlots, snapshots } = state;
  return { kind: 'access', account, connection, slots, snapshotSlots, snapshots, location };
}

export function noAccount(object: ComputeInstance): Verdict {
  const { namespace, name } = accountRefOf(object);
  const own = object.metadata.namespace;
  return stalled(
    'AccountNotReady',
    namespace === own
      ? `The CloudAccount ${name} does not exist in this namespace. Create it, or set spec.accountRef.`
      : `There is no CloudAccount ${name} in the namespace ${namespace} that has ${own} in its allowedNamespaces.`,
  );
}

export function accountChanged(
  account: string,
  status: InstanceStatus,
  found: Location,
): Verdict | undefined {
  const home = status.location ?? status.operation?.location;
  if (!home || canonical(home) === canonical(found)) return undefined;
  const place = ({ project, region, account: shared }: Location) =>
    `project ${project}${region && ` in ${region}`}${shared ? ` as a tenant of ${shared}` : ''}`;
  return stalled(
    'AccountChanged',
    `The VM is in ${place(home)}, but the CloudAccount ${account} leads to ${place(found)}. Nothing is changed until the credentials lead back. To leave the VM behind, set spec.deletionPolicy to Orphan and delete this object.`,
  );
}
