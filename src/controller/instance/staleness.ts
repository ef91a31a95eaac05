import type { Operation } from '../../api/operation.ts';
import { interrupted, type Move } from '../../plan/advance.ts';
import type { Vm } from '../../plan/cloud.ts';
import { tooBusyToCompare } from '../../plan/decide.ts';
import { movedFields, untouchedFields } from '../../plan/record.ts';
import { cloudAccounts } from '../cluster.ts';
import type { Inquiry } from './inquiry.ts';
import { searchByMarker, type Unsure } from './look.ts';
import { quiet, type Outcome } from './pass.ts';

/** Checks that an operation is not from a restored status, and that the policies which it goes by are current. */
const ACCOUNT_LAG_MS = 250;

/** For an operation that has no VM at the moment. */
async function hasNewerVm(visit: Inquiry, operation: Operation): Promise<boolean | Unsure> {
  // A creation looks for itself, and a twin that is discarded has a sibling.
  if (operation.steps[operation.cursor]?.effect === 'createsVm' || operation.goal === 'Discard') return false;
  const search = await searchByMarker(visit);
  return 'outcome' in search ? search : search.marked.length > 0;
}

/**
 * An operation that this process did not plan may have ended long ago, and have come back from a backup. Gives the move
 * to make in place of `move`, and the fields in which the VM has moved on. What is left to do in those is drift.
 */
export async function unlessStale(
  visit: Inquiry,
  operation: Operation,
  vm: Vm | undefined,
  move: Move,
): Promise<{ move: Move; moved: string[] } | Unsure> {
  const isInterruption = move.kind === 'abort' && move.outcome === 'Interrupted';
  if (!vm) {
    const isStale = !isInterruption && (await hasNewerVm(visit, operation));
    if (typeof isStale !== 'boolean') return isStale;
    return {
      move: isStale ? interrupted("A VM with this object's marker has turned up.", true) : move,
      moved: [],
    };
  }
  const isDecisive = move.kind === 'send' || isInterruption;
  if (!isDecisive || untouchedFields(operation).length === 0 || tooBusyToCompare(vm))
    return { move, moved: [] };
  const moved = movedFields(operation, (await visit.cloud.compare(visit.intent, vm)).changes);
  const isDropped = moved.length > 0 && !isInterruption;
  return { move: isDropped ? interrupted('The VM has moved on since this was recorded.') : move, moved };
}

/** The write-ahead fails on a stale object, but the account's policies come from a watch that may lag. */
export async function awaitingAccount({
  sources: { client, account },
}: Inquiry): Promise<Outcome | undefined> {
  const latest = await client.get(cloudAccounts, account.metadata);
  return latest?.metadata.generation === account.metadata.generation ? undefined : quiet(ACCOUNT_LAG_MS);
}
