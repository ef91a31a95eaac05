/** A pass over an object whose account works: finish what was begun, then see what else is needed. */
import { CloudError } from '../../plan/errors.ts';
import { sentence, working } from '../../plan/verdict.ts';
import { backoffMs } from '../../runtime/backoff.ts';
import { begin } from './bookends.ts';
import { converge } from './converge.ts';
import { operate } from './operate.ts';
import { quiet, type Outcome } from './pass.ts';
import { isAtRest } from './rest.ts';
import type { Visit } from './visit.ts';

const READ_BACKOFF = { firstMs: 500, longestMs: 60_000 };
/** One bad reply is not worth a change of status. */
const FAILED_READS_TOLERATED = 2;
const DISAGREEMENT_PAUSE_MS = 1000;

export async function tend(visit: Visit): Promise<Outcome> {
  const { pass, memory } = visit;
  if (isAtRest(visit)) return quiet();
  memory.isDueForRead = false;
  pass.update({ nextPowerChange: visit.timetable?.next, nextWindowAt: undefined });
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

function retryNow({ pass }: Visit): void {
  const { operation, history, binding } = pass.status;
  pass.update({
    failures: undefined,
    operation: operation && { ...operation, retry: undefined },
    history: history?.map(({ corrects, ...entry }) => entry),
    binding: binding?.recreate === false ? { ...binding, recreate: true } : binding,
  });
  pass.markHandled('reconcileAt');
}

async function work(visit: Visit): Promise<Outcome> {
  const { pass, policy } = visit;
  const unfinished = policy.observeOnly ? undefined : await operate(visit);
  if (unfinished) return unfinished;

  const decision = await converge(visit);
  if ('outcome' in decision) return decision.outcome;
  if ('release' in decision) return pass.release(decision.release);
  pass.update(decision.record);
  pass.groupHold = decision.groupHold;
  const refusal = 'start' in decision.next ? begin(visit, decision.next.start) : undefined;
  if (refusal) return refusal;
  if (decision.spendsReboot) pass.markHandled('rebootAt');
  if ('verdict' in decision.next) return decision.next.verdict;

  const outcome = await operate(visit);
  if (outcome) return outcome;
  // It ended without a call: it failed at once, or the cloud's services did not agree for a moment.
  return working('Progressing', 'Drover is taking another look at the VM.', DISAGREEMENT_PAUSE_MS);
}

function afterFailedRead({ pass, memory, sweepWithin }: Visit, error: CloudError): Outcome {
  const count = (memory.failedReads = (memory.failedReads ?? 0) + 1);
  const lookAgain = Math.max(backoffMs(READ_BACKOFF, count, Math.random()), error.retryAfterMs ?? 0);
  memory.isDueForRead = true;
  if (error.kind === 'credentials') sweepWithin(0);
  pass.context.log.debug({ instance: pass.key, error: error.message }, 'Cannot read the cloud');
  if (count <= FAILED_READS_TOLERATED) return quiet(lookAgain);
  return working('CloudUnavailable', `${sentence(error.message)} Drover keeps trying.`, lookAgain);
}
