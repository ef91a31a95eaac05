/** Carries the operation in flight forward, up to its next call to the cloud. */
import { randomUUID } from 'node:crypto';
import type { Step } from '../../api/operation.ts';
import {
  advance,
  afterError,
  interrupted,
  mayHideVm,
  pollDelayMs,
  SEND_WINDOW_MS,
  unclearCall,
  type Moment,
  type Move,
} from '../../plan/advance.ts';
import { isOutdatedBy, rivalOwner } from '../../plan/claim.ts';
import type { Activity, StepContext, Vm } from '../../plan/cloud.ts';
import { CloudError } from '../../plan/errors.ts';
import * as journal from '../../plan/journal.ts';
import { isSameOwner } from '../../plan/owner.ts';
import { inFlight, isOverdue, tidying } from '../../plan/progress.ts';
import type { Verdict } from '../../plan/verdict.ts';
import { finish, newId } from './bookends.ts';
import { readGuestData } from './guest-data.ts';
import { lookUp, searchByMarker } from './look.ts';
import type { Outcome } from './pass.ts';
import type { Visit } from './visit.ts';

const ARRIVAL_POLL_MS = 2000;
/** In case the list does not show what a step waits for. */
const SHARED_POLL_FALLBACK_MS = 30_000;

/** Gives nothing once the operation is over. */
export async function operate(visit: Visit): Promise<Outcome | undefined> {
  const { pass } = visit;
  while (journal.isOperating(pass.status)) {
    const { steps, cursor } = pass.status.operation;
    const step = steps[cursor];
    if (!step) {
      finish(visit, pass.status);
      break;
    }
    const outcome = await new Turn(visit, pass.status, step).take();
    if (outcome) return outcome;
  }
  return undefined;
}

/** One look at the current step. Its methods give an outcome if the pass has to end, and nothing to go on. */
class Turn {
  readonly #visit: Visit;
  readonly #step: Step;
  #status: journal.Operating;
  #vm: Vm | undefined;
  #observedAt: number;

  constructor(visit: Visit, status: journal.Operating, step: Step) {
    this.#visit = visit;
    this.#status = status;
    this.#step = step;
    this.#observedAt = visit.startedAt;
  }

  take(): Promise<Outcome | undefined> {
    const { goal, vmId } = this.#status.operation;
    if (goal === 'Delete' && !this.#visit.pass.isTerminating) {
      return this.#make(interrupted('The object was restored from a time when it was being deleted.', true));
    }
    if (this.#yieldsToDeletion()) return this.#make(interrupted('The object is being deleted.', true));
    if (vmId !== undefined) return this.#withVm(vmId);
    return this.#step.effect === 'createsVm' ? this.#beforeCreating() : this.#check();
  }

  /** Not while a call is unaccounted for: what it makes would be leaked. */
  #yieldsToDeletion(): boolean {
    const { pass, policy, now } = this.#visit;
    const { operation } = this.#status;
    const isRemoval = operation.goal === 'Delete' || operation.goal === 'Discard';
    const isPermitted = policy.deletion === 'Delete' && !policy.deletionProtection;
    // Otherwise an operation that never ends would keep the deletion from ever being put up for approval.
    const mayPreempt = (isPermitted && !mayHideVm(operation)) || isOverdue(operation, pass.object.spec, now);
    return pass.isTerminating && mayPreempt && !isRemoval && !unclearCall(operation);
  }

  async #withVm(id: string): Promise<Outcome | undefined> {
    const sight = await lookUp(this.#visit, id);
    if ('outcome' in sight) return sight.outcome;
    const vm = (this.#vm = sight.vm);
    if (vm && rivalOwner(vm, this.#visit.owner, this.#status.binding)) {
      return this.#make(interrupted('Another owner has taken the VM over.', true));
    }
    if (vm && isOutdatedBy(vm, this.#status)) {
      return this.#make(interrupted('The VM has been rebuilt since this was recorded.', true));
    }
    this.#record(journal.seeing(this.#status, vm));
    if (vm || this.#step.effect) return this.#check();

    const skipped = journal.skippedToDeletion(this.#status);
    if (!skipped) return this.#make(interrupted('Someone else deleted the VM.', true));
    this.#record(skipped);
    return undefined;
  }

  /** The record may be behind the cloud, after a crash or a restore. Only the marker can rule out a twin. */
  async #beforeCreating(): Promise<Outcome | undefined> {
    const { owner, now } = this.#visit;
    const search = await searchByMarker(this.#visit);
    if ('outcome' in search) return search.outcome;
    this.#observedAt = search.asOf;
    if (search.marked.length === 0) return this.#check();

    const { attempt } = this.#status.operation;
    const made = search.marked.find(
      (vm) => isSameOwner(vm.owner, owner) && vm.owner?.attempt === attempt?.id,
    );
    if (!attempt || !made)
      return this.#make(interrupted("A VM with this object's marker has turned up.", true));
    this.#record(journal.accepted(this.#status, attempt, { resourceId: made.id }, now));
    return undefined;
  }

  async #check(): Promise<Outcome | undefined> {
    const progress = await this.#visit.cloud.check(this.#step, this.#stepContext);
    return this.#make(advance(this.#moment, progress));
  }

  async #make(move: Move): Promise<Outcome | undefined> {
    const { pass, policy, route, now } = this.#visit;
    switch (move.kind) {
      case 'send':
        return this.#send();
      case 'wait':
        return this.#wait(move);
      case 'retry':
        this.#record(journal.retrying(this.#status, move, now));
        return this.#wait({ kind: 'wait', for: 'retry' });
      case 'next':
        if (move.skipped) pass.announce({ type: 'Warning', reason: 'StepSkipped', message: move.skipped });
        this.#record(journal.stepDone(this.#status, move.made));
        return undefined;
      case 'abort':
        // Some clouds remove a VM whose creation fails. That is no loss to report.
        if (this.#step.effect === 'createsVm' && this.#status.operation.vmId !== undefined && !this.#vm) {
          if (move.outcome !== 'Interrupted') this.#record(journal.withoutVm(this.#status));
        }
        this.#record(
          journal.aborted(this.#status, move, tidying(this.#moment, move, route, policy.power), now),
        );
        return undefined;
    }
  }

  async #send(): Promise<Outcome | undefined> {
    const { pass, cloud, memory } = this.#visit;
    const { guest, obstacles } = await readGuestData(this.#visit, [this.#step]);
    if (obstacles[0]) {
      const { field, reason, message } = obstacles[0];
      return this.#make({ kind: 'abort', outcome: 'Refused', reason, message: `spec.${field}: ${message}` });
    }

    const earlier = this.#status.operation.attempt;
    const attempt = {
      id: newId(),
      key: (earlier?.acceptedAt === undefined ? earlier?.key : undefined) ?? randomUUID(),
      notAfter: new Date(this.#visit.now + SEND_WINDOW_MS).toISOString(),
    };
    this.#record(journal.attempting(this.#status, attempt));
    await pass.saveAhead(this.#verdict(0));
    this.#status = { ...pass.status, operation: this.#status.operation };
    memory.absentSince = undefined;

    let outcome: Outcome | undefined;
    try {
      const receipt = await cloud.send(this.#step, {
        ...this.#stepContext,
        attempt,
        spec: this.#visit.spec,
        guest,
      });
      this.#record(journal.accepted(this.#status, attempt, receipt, this.#visit.now));
      const occupiesVm = (this.#step.effect ?? this.#step.phase) !== undefined;
      const activity = this.#vm?.activity.kind === 'awaiting' ? 'awaiting' : 'busy';
      outcome = this.#awaitEffect(pollDelayMs(0), occupiesVm ? activity : undefined);
    } catch (error) {
      if (!(error instanceof CloudError)) throw error;
      outcome = await this.#make(afterError(this.#moment, error));
    }
    const verdict = outcome?.state === 'quiet' || !outcome ? this.#verdict(0) : outcome;
    await pass.saveReceipt(verdict);
    return verdict;
  }

  #wait(move: Extract<Move, { kind: 'wait' }>): Verdict {
    const { memory, now } = this.#visit;
    const { attempt, retry, startedAt } = this.#status.operation;
    const pollMs = pollDelayMs(now - Date.parse(attempt?.acceptedAt ?? startedAt));
    switch (move.for) {
      case 'retry':
        return this.#verdict(retry ? Date.parse(retry.at) - now : pollMs);
      case 'arrival':
        memory.absentSince = undefined;
        return this.#verdict(ARRIVAL_POLL_MS);
      case 'others':
        return this.#verdict(pollMs, move.doing);
      case 'effect':
        return this.#awaitEffect(pollMs, this.#vm?.activity.kind);
    }
  }

  /** `activity` is what the VM shows meanwhile. If that will end with the step, a list can tell when. */
  #awaitEffect(pollMs: number, activity: Activity['kind'] | undefined): Verdict {
    const { pass, inventory, poll, slots } = this.#visit;
    const { vmId, attempt, startedAt } = this.#status.operation;
    const isListed = vmId !== undefined && (activity === 'busy' || activity === 'awaiting');
    if (!isListed || !poll.pays(slots.inUse, inventory.listing?.byId.size ?? 0)) return this.#verdict(pollMs);
    poll.join(pass.key, {
      vmId,
      activity,
      operationStartedAt: Date.parse(startedAt),
      stepStartedAt: Date.parse(attempt?.acceptedAt ?? startedAt),
    });
    return this.#verdict(SHARED_POLL_FALLBACK_MS);
  }

  #verdict(lookAgain: number, blockedBy?: string): Verdict {
    const { pass, now } = this.#visit;
    return { ...inFlight(this.#status.operation, pass.object.spec, now, blockedBy), lookAgain };
  }

  #record(status: journal.Operating): void {
    this.#status = this.#visit.pass.status = status;
  }

  get #moment(): Moment {
    const { pass, intent, now } = this.#visit;
    const present = { generation: pass.object.metadata.generation, asked: intent.asked, now };
    const { operation } = this.#status;
    return { operation, step: this.#step, vm: this.#vm, observedAt: this.#observedAt, ...present };
  }

  get #stepContext(): StepContext {
    const { owner, now } = this.#visit;
    const { id, vmId, attempt, made = {} } = this.#status.operation;
    const acceptedForMs =
      attempt?.acceptedAt === undefined ? undefined : now - Date.parse(attempt.acceptedAt);
    return { operationId: id, owner, vmId, vm: this.#vm, attempt, acceptedForMs, made };
  }
}
