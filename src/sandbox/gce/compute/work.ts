/** Every change is an operation: checked and accepted at once, then PENDING for a step, RUNNING, and DONE. */
import type { Process } from '../../simulator/timers.ts';
import type { Cloud } from '../cloud.ts';
import type { Operation, Project, Target } from '../model.ts';
import { ApiError, invalid, notReady, rateLimited } from '../protocol/errors.ts';
import type { Call } from './call.ts';
import { quotasOf, shortage, type Usage } from './quotas.ts';

export interface Work {
  needs?: Usage;
  /** Runs before the reply. */
  accept?: () => void;
  /** Runs as the operation turns RUNNING. */
  begin?: () => void;
  /** Further steps, which an operation that is to fail never reaches. */
  steps?: () => Process;
  /** Runs last, and may still throw an ApiError. */
  finish?: () => void;
  /** Takes back what `accept` and `begin` did, on failure. */
  undo?: () => void;
}

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

/** `plan` checks the request and changes nothing. */
export function operate(call: Call, type: string, target: Target, plan: () => Work): Operation {
  const { cloud } = call;
  const { project } = target;
  if (project.inFlight.size >= (quotasOf(cloud, project).operations ?? Infinity)) {
    throw rateLimited('Quota on concurrent operations exceeded.', 'CONCURRENT_OPERATIONS_QUOTA_EXCEEDED');
  }
  const { work, refusal } = admit(cloud, target, plan);
  const operation = newOperation(cloud, type, target, call.caller.serviceAccounts.operator);
  operation.requestId = call.query.get('requestId') ?? undefined;
  if (operation.requestId) project.byRequestId.set(operation.requestId, operation);
  run(cloud, operation, target, work, refusal);
  return operation;
}

/** Something that Google does by itself, which leaves a trace among the operations. */
export function systemOperation(cloud: Cloud, type: string, target: Target, statusMessage: string): void {
  const operation = newOperation(cloud, type, target, 'system');
  Object.assign(operation, { statusMessage, startedAtMs: operation.createdAtMs });
  end(cloud, operation, target);
}

/** The operation that an earlier request with this one's `requestId` began, whatever either asks for. */
export function replay({ cloud, project, query }: Call): Operation | undefined {
  const id = query.get('requestId');
  if (id === null) return undefined;
  if (!UUID.test(id) || /^[0-]+$/.test(id)) throw invalid('requestId', id, 'Must be a valid, non-zero UUID.');
  const first = project.byRequestId.get(id);
  const { requestIdTtlMs, replaysFailedRequests } = cloud.settings;
  if (!first || cloud.clock.now() - first.createdAtMs >= requestIdTtlMs) return undefined;
  return first.error && !replaysFailedRequests ? undefined : first;
}

export function forgetOperations(project: Project, endedByMs: number): void {
  for (const operation of project.finished) {
    if ((operation.endedAtMs ?? 0) > endedByMs) return;
    project.finished.delete(operation);
    project.operations.delete(operation);
    const { requestId = '' } = operation;
    if (project.byRequestId.get(requestId) === operation) project.byRequestId.delete(requestId);
  }
}

/** Throws the refusals that belong in the reply, and gives those that belong in the operation. */
function admit(cloud: Cloud, target: Target, plan: () => Work): { work: Work; refusal?: ApiError } {
  const { busyAnswer, staleFingerprintIn, quotaErrorIn } = cloud.settings;
  if (target.operation) {
    if (busyAnswer === 'operation') return { work: {}, refusal: notReady(target.path) };
    if (busyAnswer === 'resourceNotReady') throw notReady(target.path);
    throw new ApiError(409, `An operation on '${target.path}' is already in progress.`, busyAnswer);
  }
  let work: Work;
  try {
    work = plan();
  } catch (error) {
    if (!(error instanceof ApiError) || error.status !== 412 || staleFingerprintIn === 'reply') throw error;
    return { work: {}, refusal: error };
  }
  const refusal = shortage(cloud, target, work.needs);
  if (refusal?.reason === 'quotaExceeded' && quotaErrorIn === 'reply') throw refusal;
  return { work, refusal };
}

function newOperation(cloud: Cloud, type: string, target: Target, user: string): Operation {
  const name = `${user === 'system' ? 'systemevent' : 'operation'}-${cloud.ids.hex('operation name')}`;
  return target.project.operations.add({
    ...cloud.newResource(target.project, target.scope, 'operations', name),
    type,
    user,
    status: 'PENDING',
    targetPath: target.path,
    targetId: target.id,
    waiters: new Set(),
    hurry: () => {},
  });
}

function run(cloud: Cloud, operation: Operation, target: Target, work: Work, refusal?: ApiError): void {
  const { mishaps, inFlight } = target.project;
  const index = refusal ? -1 : mishaps.findIndex(({ type }) => type === operation.type);
  const [mishap] = index < 0 ? [] : mishaps.splice(index, 1);
  const doom = refusal ?? mishap?.error;

  function* progress(): Process {
    yield cloud.settings.stepMs;
    Object.assign(operation, { status: 'RUNNING', startedAtMs: cloud.clock.now() });
    work.begin?.();
    yield mishap?.stall ? Infinity : cloud.settings.stepMs;
    try {
      if (doom) throw doom;
      if (work.steps) yield* work.steps();
      work.finish?.();
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      operation.error = error;
      work.undo?.();
    }
    end(cloud, operation, target);
  }

  target.operation ??= operation;
  inFlight.add(operation);
  work.accept?.();
  const process = progress();
  const abandon = cloud.timers.run(process);
  operation.hurry = () => {
    abandon();
    while (!process.next().done);
  };
  mishap?.stall?.(operation);
}

function end(cloud: Cloud, operation: Operation, target: Target): void {
  Object.assign(operation, { status: 'DONE', endedAtMs: cloud.clock.now(), hurry: () => {} });
  if (target.operation === operation) target.operation = undefined;
  target.project.inFlight.delete(operation);
  target.project.finished.add(operation);
  for (const wake of operation.waiters) wake();
}
