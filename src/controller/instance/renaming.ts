/** Finds what the object that `renamedFrom` names has, or has left. */
import { duplicates, type Claim } from '../../plan/claim.ts';
import type { Intent } from '../../plan/cloud.ts';
import { isSameOwner } from '../../plan/owner.ts';
import { claimRenamed, deletedBeforeRename } from '../../plan/rename.ts';
import { working } from '../../plan/verdict.ts';
import { stop, type Stop } from '../shared/result.ts';
import { ReconcileContext } from './context.ts';
import { searchByMarker } from './vm-lookup.ts';

/** The former name, for as long as the object has never had a VM. */
function formerNameOf({ instance, policy }: ReconcileContext): string | undefined {
  const { spec, metadata } = instance.object;
  const applies = !instance.status.binding && !instance.isTerminating && !policy.observeOnly;
  return applies && spec.renamedFrom !== metadata.name ? spec.renamedFrom : undefined;
}

/** For an object that no VM's marker names. Nothing means that the former name has no VM either. */
export async function findRenamed(context: ReconcileContext): Promise<Claim | Stop | undefined> {
  const from = formerNameOf(context);
  if (from === undefined) return undefined;
  if (context.sources.neighbour(from)?.status?.operation) {
    context.memory.absentSince = undefined;
    return stop(working('Progressing', `The rename waits until ${from} has ended its operation.`, 'later'));
  }
  const former = context.ownerNamed(from);
  const search = await searchByMarker(context, former.instance);
  if (search.kind === 'stop') return search;
  const [vm, ...others] = search.marked.filter(({ owner }) => isSameOwner(owner, former));
  if (vm && others.length > 0) return stop(duplicates([vm, ...others]));
  return vm && claimRenamed(vm, from, new Date(context.wallTime).toISOString(), context.spec);
}

/** For a new VM. It gets the disks that a former object has left, but is not made empty if that one's data is in a snapshot. */
export async function withFormerName(
  context: ReconcileContext,
  intent: Intent,
): Promise<{ kind: 'intent'; intent: Intent } | Stop> {
  const from = formerNameOf(context);
  if (from === undefined) return { kind: 'intent', intent };
  const former = context.sources.neighbour(from);
  if (former && !former.metadata.deletionTimestamp) return { kind: 'intent', intent };

  const formerOwner = context.ownerNamed(from);
  const deleted = (await context.snapshots(true)).find(
    ({ cause, owner }) => cause === 'Deletion' && isSameOwner(owner, formerOwner),
  );
  if (deleted && !intent.spec.restoreFrom) return stop(deletedBeforeRename(from, deleted));
  return { kind: 'intent', intent: { ...intent, formerOwner } };
}
