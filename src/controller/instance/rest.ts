import { readyIn } from '../../plan/conditions.ts';
import { canonical } from '../../plan/digest.ts';
import { editedFields, isCompared } from '../../plan/fields.ts';
import { isSameOwner } from '../../plan/owner.ts';
import type { Inquiry } from './inquiry.ts';

/** The VM was found equal to this very spec, and the sweep shows that nothing has happened to it since. */
export function isAtRest(visit: Inquiry): boolean {
  const { pass, inventory, memory, owner, faults, timetable } = visit;
  const { status, object } = pass;
  const listing = inventory.listing;
  const isSettled =
    readyIn(status.conditions)?.status === 'True' && status.observedGeneration === object.metadata.generation;
  if (!isSettled || !listing || status.id === undefined || memory.isDueForRead) return false;
  if (pass.isTerminating || pass.isAsked('reconcileAt') || pass.isAsked('rebootAt')) return false;
  if (faults.length > 0 || canonical(timetable?.next) !== canonical(status.nextPowerChange)) return false;
  // 0.1.0 recorded no owner, and showed others' metadata. One comparison mends both.
  if (status.binding && status.owner === undefined) return false;
  // The generation misses a Secret's new version, and starts again when an object is restored.
  const { intent } = visit;
  if (editedFields(intent).some((field) => isCompared(intent, field))) return false;

  const hasDouble = listing
    .marked(owner.instance)
    .some((vm) => vm.id !== status.id && isSameOwner(vm.owner, owner));
  return !hasDouble && listing.byId.get(status.id)?.fingerprint === status.fingerprint;
}
