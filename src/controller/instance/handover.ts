/** Feeds src/plan/handover/ with the account's objects. */
import type { CloudAccount, ComputeInstance } from '../../api/kinds.ts';
import { handoverOf, type Handover } from '../../plan/handover/decide.ts';
import { heldBy, wantedBy, type Peer } from '../../plan/handover/resources.ts';
import { policyOf } from '../../plan/policy.ts';
import type { ReconcileContext } from './context.ts';

export function peerOf(
  { metadata, spec, status = {} }: ComputeInstance,
  account: CloudAccount | undefined,
): Peer {
  const { namespace, name, generation, deletionTimestamp } = metadata;
  const isWaiting =
    deletionTimestamp === undefined &&
    status.observedGeneration === generation &&
    (status.conditions ?? []).some(({ type, reason }) => type === 'Reconciling' && reason === 'InUse');
  const { createOnly } = policyOf(spec, account?.spec.defaults, false);
  return { namespace, name, spec, status, createOnly, isWaiting };
}

export function selfOf({ instance, sources }: ReconcileContext): Peer {
  return peerOf({ ...instance.object, status: instance.status }, sources.account);
}

/** Undefined unless the object's edit asks for what another object's VM has. */
export function findHandover(context: ReconcileContext): Handover | undefined {
  const { sources, policy } = context;
  const self = selfOf(context);
  if (policy.observeOnly || wantedBy(self).length === 0) return undefined;
  // An object that only observes a VM has no binding, and holds nothing.
  const others = sources.peers().filter(({ status }) => status.binding && status.id !== self.status.id);
  return handoverOf(self, [self, ...others]);
}

/** Whether the object is between an edit and its effect on what the VM holds. */
export function isHandingOver(object: ComputeInstance): boolean {
  const peer = peerOf(object, undefined);
  if (peer.status.id === undefined) return false;
  return wantedBy(peer).length > 0 || heldBy(peer).some(({ droppedBy }) => droppedBy !== undefined);
}
