/** Runs the planner against an adapter as the controller does, with no cluster around it. */
import { expect } from 'chai';
import type { InstanceSpec } from '../../../src/api/instance-spec.ts';
import type { InstanceStatus } from '../../../src/api/instance-status.ts';
import { advance, SEND_WINDOW_MS } from '../../../src/plan/advance.ts';
import type { Cloud } from '../../../src/plan/cloud.ts';
import { decide, tooBusyToCompare } from '../../../src/plan/decide.ts';
import { askedBy, livePins } from '../../../src/plan/fields.ts';
import * as journal from '../../../src/plan/journal.ts';
import type { Owner } from '../../../src/plan/owner.ts';
import { policyOf } from '../../../src/plan/policy.ts';
import { builtFrom } from '../../../src/plan/record.ts';
import type { Situation } from '../../../src/plan/situation.ts';
import { PATIENCE_MS } from '../../support/eventually.ts';

export const OWNER: Owner = { instance: 'hash', namespace: 'shop', cluster: 'prod', attempt: 'first' };

const MAX_OPERATIONS = 3;
const timestamp = (aheadMs = 0) => new Date(Date.now() + aheadMs).toISOString();

function situationOf(cloud: Cloud, spec: InstanceSpec, status: InstanceStatus): Situation {
  const { applied = {}, pins = {} } = status;
  const asked = askedBy(spec, applied, undefined);
  const record = { asked, applied, pins: livePins(pins, asked) };
  return {
    subject: { namespace: 'shop', name: 'web' },
    intent: { ...record, spec, objectName: 'web', owner: OWNER, createOnly: [], wantsReboot: false },
    policy: policyOf(spec, undefined, false),
    status,
    approvals: undefined,
    groupHold: () => undefined,
    route: (from, to) => cloud.powerRoute(from, to, undefined),
    harmlessRoute: (from, to) => cloud.powerRoute(from, to, undefined),
    markRestore: (value) => cloud.markRestore(value),
    snapshotRequests: [],
    markApproval: (id) => cloud.markApproval(id),
    now: Date.now(),
    wallTime: Date.now(),
  };
}

/** A call that the cloud refuses throws, and so does a step that does not succeed. */
async function carryOut(
  cloud: Cloud,
  spec: InstanceSpec,
  status: journal.Operating,
): Promise<InstanceStatus> {
  const deadline = Date.now() + PATIENCE_MS;
  while (status.operation.cursor < status.operation.steps.length) {
    const { operation } = status;
    const { id: operationId, vmId, attempt, steps, cursor } = operation;
    const [step, vm, now] = [steps[cursor], await cloud.read(vmId!), Date.now()];
    expect(now, `time spent waiting to ${step.summary}`).to.be.below(deadline);
    const acceptedForMs = attempt && now - Date.parse(attempt.acceptedAt!);
    const context = {
      operationId,
      owner: OWNER,
      vmId,
      vm,
      attempt,
      acceptedForMs,
      made: {},
      builtFrom: builtFrom(operation.applied ?? {}),
    };
    const moment = {
      operation,
      step,
      vm,
      observedAt: now,
      now,
      generation: 1,
      asked: operation.applied ?? {},
    };
    const move = advance(moment, await cloud.check(step, context));
    expect(move.kind, JSON.stringify(move)).to.be.oneOf(['send', 'wait', 'next']);
    if (move.kind === 'next') status = journal.stepDone(status, move.made);
    if (move.kind !== 'send') continue;

    const call = { id: `call-${cursor}`, notAfter: timestamp(SEND_WINDOW_MS) };
    const receipt = await cloud.send(step, { ...context, attempt: call, spec, guest: {} });
    status = journal.accepted(status, call, receipt, Date.now());
  }
  return journal.finished(status, Date.now());
}

/** Edits the spec of a VM from `before` to `spec`. Gives the reason with which the planner comes to rest. */
export async function settle(
  cloud: Cloud,
  id: string,
  before: InstanceSpec,
  spec: InstanceSpec,
): Promise<string> {
  let status: InstanceStatus = { id, applied: askedBy(before, {}, undefined) };
  for (let operations = 0; operations < MAX_OPERATIONS; operations++) {
    const vm = await cloud.read(id);
    if (!vm) return 'Gone';
    const busy = tooBusyToCompare(vm);
    if (busy) return busy.reason;

    const situation = situationOf(cloud, spec, status);
    const { record, next } = decide(situation, vm, await cloud.compare(situation.intent, vm));
    if (next.kind === 'verdict') return next.verdict.reason;
    const stamp = {
      id: `op-${operations}`,
      startedAt: timestamp(),
      generation: 1,
      location: await cloud.locate(),
    };
    status = await carryOut(cloud, spec, journal.begun({ ...status, ...record }, next.start, stamp, OWNER));
  }
  throw new Error('The planner does not come to rest.');
}
