/** A pass over an object whose account works: finish what was begun, then see what else is needed. */
import { readyIn } from '../../plan/conditions.ts';
import { CloudError } from '../../plan/errors.ts';
import { backoffMs } from '../../plan/failures.ts';
import { editedFields, isCompared } from '../../plan/fields.ts';
import { isSameOwner } from '../../plan/owner.ts';
import { sentence, working } from '../../plan/verdict.ts';
import { begin } from './bookends.ts';
import { converge } from './converge.ts';
import { operate } from './operate.ts';
import { quiet, type Outcome } from './pass.ts';
import type { Visit } from './visit.ts';

const READ_BACKOFF = { firstMs: 500, longestMs: 60_000 };
/** One bad reply is not worth a change of status. */
const FAILED_READS_TOLERATED = 2;
const DISAGREEMENT_PAUSE_MS = 1000;

export async function tend(visit: Visit): Promise<Outcome> {
  const { pass, memory } = visit;
  if (isAtRest(visit)) return quiet();
  memory.isDueForRead = false;
  if (pass.isAsked('reconcileAt')) retryNow(visit);

  try {
    const outcome = await work(visit);
    memory.failedReads = 0;
    return outcome;
  } catch (error) {
    if (!(error instanceof CloudError)) throw error;
    return afterFailedRead(visit, error);
  }
}

/** The VM was found equal to this very spec, and the sweep shows that nothing has happened to it since. */
function isAtRest(visit: Visit): boolean {
  const { pass, inventory, memory, owner } = visit;
  const { status, object } = pass;
  const listing = inventory.listing;
  const isSettled =
    readyIn(status.conditions)?.status === 'True' && status.observedGeneration === object.metadata.generation;
  if (!isSettled || !listing || status.id === undefined || memory.isDueForRead) return false;
  if (pass.isTerminating || pass.isAsked('reconcileAt') || pass.isAsked('rebootAt')) return false;
  // The generation misses a Secret's new version, and starts again when an object is restored.
  const { intent } = visit;
  if (editedFields(intent).some((field) => isCompared(intent, field))) return false;

  const hasDouble = listing
    .marked(owner.instance)
    .some((vm) => vm.id !== status.id && isSameOwner(vm.owner, owner));
  return !hasDouble && listing.byId.get(status.id)?.fingerprint === status.fingerprint;
}

function retryNow({ pass }: Visit): void {
  const { operation } = pass.status;
  pass.update({ failures: undefined, operation: operation && { ...operation, retry: undefined } });
  pass.markHandled('reconcileAt');
}

async function work(visit: Visit): Promise<Outcome> {
  const { pass, policy } = visit;
  const unfinished = policy.observeOnly ? undefined : await operate(visit);
  if (unfinished) return unfinished;

  const decision = await converge(visit);
  if ('outcome' in decision) return decision.outcome;
  pass.update(decision.record);
  const refusal = 'start' in decision.next ? begin(visit, decision.next.start) : undefined;
  if (refusal) return refusal;
  if (decision.spendsReboot) pass.markHandled('rebootAt');
  if ('verdict' in decision.next) return decision.next.verdict;

  const outcome = await operate(visit);
  if (outcome) return outcome;
  // It ended without a call: it failed at once, or the cloud's services did not agree for a moment.
  return working('Progressing', 'Drover is taking another look at the VM.', DISAGREEMENT_PAUSE_MS);
}

function afterFailedRead({ pass, memory, inventory }: Visit, error: CloudError): Outcome {
  const count = (memory.failedReads = (memory.failedReads ?? 0) + 1);
  const lookAgain = Math.max(backoffMs(READ_BACKOFF, count), error.retryAfterMs ?? 0);
  memory.isDueForRead = true;
  if (error.kind === 'credentials') inventory.sweepWithin(0);
  pass.context.log.debug({ instance: pass.key, error: error.message }, 'Cannot read the cloud');
  if (count <= FAILED_READS_TOLERATED) return quiet(lookAgain);
  return working('CloudUnavailable', `${sentence(error.message)} Drover keeps trying.`, lookAgain);
}
