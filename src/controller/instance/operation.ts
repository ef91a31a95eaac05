/** An operation's life: it is begun, continued a step at a time, and finished. */
import { restMs } from '../../plan/failures.ts';
import { begun, endingOf, finished, isOperating, resumed, type Operating } from '../../plan/journal.ts';
import { titleOf } from '../../plan/progress.ts';
import type { Draft } from '../../plan/situation.ts';
import { working, type Verdict } from '../../plan/verdict.ts';
import type { Result } from '../shared/result.ts';
import type { Actuator } from './actuator.ts';
import { ReconcileContext } from './context.ts';
import { newId, StepRunner } from './step-runner.ts';

/** Gives the reason, if the operation cannot begin yet. */
export function beginOperation(
  { instance, location, owner, memory, now }: ReconcileContext,
  { writer, slots, metrics }: Actuator,
  draft: Draft,
): Verdict | undefined {
  const title = titleOf(draft);
  const pauseMs = restMs(instance.status, draft, now);
  if (pauseMs > 0) {
    return working(
      'Progressing',
      `${title} was needed several times in a row, so Drover pauses first.`,
      pauseMs,
    );
  }
  if (!slots.take(instance.key)) {
    return working(
      'WaitingForSlot',
      `${title} waits its turn under the account's limits.concurrentOperations.`,
    );
  }

  const { generation } = instance.object.metadata;
  const stamp = { id: newId(), startedAt: new Date(now).toISOString(), generation, location };
  instance.status = begun(instance.status, draft, stamp, owner);
  memory.timedOperation = memory.verifiedOperation = stamp.id;
  instance.addEvent({ type: 'Normal', reason: 'OperationStarted', message: `${title}.` });
  if (draft.corrects) writer.afterSave(() => metrics.driftCorrected());
  return undefined;
}

/** Runs steps until one has to be waited for. Gives nothing once the operation is over, or if there is none. */
export async function continueOperation(
  context: ReconcileContext,
  actuator: Actuator,
): Promise<Result | undefined> {
  const { instance, memory } = context;
  const { writer } = actuator;
  // Times that another process recorded are on its clock, so the waits begin again.
  if (isOperating(instance.status) && memory.timedOperation !== instance.status.operation.id) {
    const { id } = instance.status.operation;
    instance.status = resumed(instance.status, context.now);
    writer.afterSave(() => (memory.timedOperation = writer.storedStatus.operation?.id ?? id));
  }
  while (isOperating(instance.status)) {
    const { steps, cursor } = instance.status.operation;
    const step = steps[cursor];
    if (!step) {
      finishOperation(context, actuator, instance.status);
      break;
    }
    const result = await new StepRunner(context, actuator, instance.status, step).run();
    if (result) return result;
  }
  return undefined;
}

function finishOperation(
  { instance, memory, now }: ReconcileContext,
  { writer, metrics }: Actuator,
  status: Operating,
): void {
  const { operation } = status;
  const { outcome = 'Succeeded', message = 'done.' } = endingOf(operation) ?? {};
  instance.status = finished(status, now);
  memory.timedOperation = memory.verifiedOperation = undefined;
  instance.addEvent({
    type: outcome === 'Failed' || outcome === 'Refused' ? 'Warning' : 'Normal',
    reason: `Operation${outcome}`,
    message: `${titleOf(operation)}: ${message}`,
  });
  writer.afterSave(() => {
    if (writer.storedStatus.operation?.goal !== 'Replace') memory.formerMetadata = undefined;
    metrics.operationEnded(operation.goal, outcome, now - Date.parse(operation.startedAt));
  });
}
