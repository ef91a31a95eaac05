import { readyIn } from '../../plan/conditions.ts';
import { canonical } from '../../plan/digest.ts';
import { editedFields, isCompared } from '../../plan/fields.ts';
import { isSameOwner } from '../../plan/owner.ts';
import { outcomeOf } from '../../plan/snapshots/requests.ts';
import { isRequested } from './annotations.ts';
import { ReconcileContext, snapshotDueAt } from './context.ts';

function hasSnapshotDue({ instance, sources, wallTime }: ReconcileContext): boolean {
  const isWanted = sources.snapshotRequests().some(({ id }) => !outcomeOf(instance.status, id));
  return isWanted || snapshotDueAt(instance, sources.account, wallTime) <= wallTime;
}

/** The VM was found equal to this very spec, and the sweep shows that nothing has happened to it since. */
export function isUpToDate(context: ReconcileContext): boolean {
  const { instance, inventory, memory, owner, faults, timetable } = context;
  const { status, object } = instance;
  const listing = inventory.listing;
  const reason = readyIn(status.conditions)?.reason;
  const isSettled =
    (reason === 'UpToDate' || reason === 'ProbeFailing') &&
    status.observedGeneration === object.metadata.generation;
  if (!isSettled || !listing || status.id === undefined || memory.isDueForRead) return false;
  if (instance.isTerminating || isRequested(instance, 'reconcileAt') || isRequested(instance, 'rebootAt'))
    return false;
  if (faults.length > 0 || canonical(timetable?.next) !== canonical(status.nextPowerChange)) return false;
  if (status.operation || hasSnapshotDue(context) || context.successor !== undefined) return false;
  // 0.1.0 recorded no owner, and showed others' metadata. One comparison mends both.
  if (status.binding && status.owner === undefined) return false;
  // The generation misses a Secret's new version, and starts again when an object is restored.
  const { intent } = context;
  if (editedFields(intent).some((field) => isCompared(intent, field))) return false;

  const hasDouble = listing
    .marked(owner.instance)
    .some((vm) => vm.id !== status.id && isSameOwner(vm.owner, owner));
  return !hasDouble && listing.byId.get(status.id)?.fingerprint === status.fingerprint;
}
