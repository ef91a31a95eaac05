/** The beginning and the end of an operation. */
import { randomBytes } from 'node:crypto';
import { restMs } from '../../plan/failures.ts';
import { begun, finished, type Operating } from '../../plan/journal.ts';
import { titleOf } from '../../plan/progress.ts';
import type { Draft } from '../../plan/situation.ts';
import { working, type Verdict } from '../../plan/verdict.ts';
import type { Visit } from './visit.ts';

export const newId = () => randomBytes(6).toString('hex');

/** Gives the reason, if the operation cannot begin yet. */
export function begin(
  { pass, slots, location, owner, memory, now }: Visit,
  draft: Draft,
): Verdict | undefined {
  const title = titleOf(draft);
  const rest = restMs(pass.status, draft, now);
  if (rest > 0) {
    return working(
      'Progressing',
      `${title} was needed several times in a row, so Drover pauses first.`,
      rest,
    );
  }
  if (!slots.take(pass.key)) {
    return working(
      'WaitingForSlot',
      `${title} waits its turn under the account's limits.concurrentOperations.`,
    );
  }

  const { generation } = pass.object.metadata;
  const stamp = { id: newId(), startedAt: new Date(now).toISOString(), generation, location };
  pass.status = begun(pass.status, draft, stamp, owner);
  memory.timed = memory.checked = stamp.id;
  pass.announce({ type: 'Normal', reason: 'OperationStarted', message: `${title}.` });
  if (draft.corrects) pass.whenStored(() => pass.context.metrics.driftCorrected());
  return undefined;
}

export function finish({ pass, memory, now }: Visit, status: Operating): void {
  const { operation } = status;
  const { outcome = 'Succeeded', message = 'done.' } = operation.ending ?? {};
  pass.status = finished(status, now);
  memory.timed = memory.checked = undefined;
  pass.announce({
    type: outcome === 'Failed' || outcome === 'Refused' ? 'Warning' : 'Normal',
    reason: `Operation${outcome}`,
    message: `${titleOf(operation)}: ${message}`,
  });
  pass.whenStored(() => {
    if (pass.storedStatus.operation?.goal !== 'Replace') memory.formerMetadata = undefined;
    pass.context.metrics.operationEnded(operation.goal, outcome, now - Date.parse(operation.startedAt));
  });
}
