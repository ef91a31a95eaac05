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
import { isTakenOver, ownedElsewhere, rivalOwner } from '../../plan/claim.ts';
import type { Activity, StepContext, Vm } from '../../plan/cloud.ts';
import { isRevocable, withdrawal } from '../../plan/consent.ts';
import { CloudError } from '../../plan/errors.ts';
import * as journal from '../../plan/journal.ts';
import { isSameOwner } from '../../plan/owner.ts';
import { inFlight, isOverdue, tidying } from '../../plan/progress.ts';
import { asDrift, builtFrom, isOutdatedBy } from '../../plan/record.ts';
import type { Verdict } from '../../plan/verdict.ts';
import { finish, newId } from './bookends.ts';
import { readGuestData } from './guest-data.ts';
import { lookUp, searchByMarker } from './look.ts';
import type { Outcome } from './pass.ts';
import { awaitingAccount, unlessStale } from './staleness.ts';
import type { Visit } from './visit.ts';

const ARRIVAL_POLL_MS = 2000;
/** In case the list does not show what a step waits for. */
const SHARED_POLL_FALLBACK_MS = 30_000;

/** Gives nothing once the operation is over. */
export async function operate(visit: Visit): Promise<Outcome | undefined> {
  const { pass, memory } = visit;
  if (journal.isOperating(pass.status) && memory.timed !== pass.status.operation.id) {
    const { id } = pass.status.operation;
    pass.status = journal.resumed(pass.status, visit.now);
    pass.whenStored(() => (memory.timed = pass.storedStatus.operation?.id ?? id));
  }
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
    const { owner, memory, inventory, sources } = this.#visit;
    const { goal, attempt } = this.#status.operation;
    const { effect } = this.#step;
    const isDeleted = effect === 'deletesVm' && attempt?.acceptedAt !== undefined;
    // A new VM that is missing is for the step to judge. The next pass asks for proof before it makes another.
    const sight = await lookUp(this.#visit, id, isDeleted || effect === 'createsVm');
    if ('outcome' in sight) return sight.outcome;
    const vm = (this.#vm = sight.vm);
    if (!vm && isDeleted) inventory.absences.forget(id);
    if (!vm && (goal === 'Replace' || goal === 'Delete') && !attempt && sources.isMassLoss()) {
      return this.#make(interrupted("The VM vanished together with most of the account's.", true));
    }
    const rival = vm && rivalOwner(vm, owner, this.#status.binding);
    if (rival) {
      if (!isTakenOver(vm, this.#status)) return ownedElsewhere(vm, rival, owner);
      return this.#make(interrupted('Another owner has taken the VM over.', true));
    }
    if (vm && isOutdatedBy(vm, this.#status)) {
      return this.#make(interrupted('The VM has moved on since this was recorded.', true));
    }
    this.#record(journal.seeing(this.#status, vm));
    if (vm && goal === 'Replace' && effect === 'deletesVm') memory.formerMetadata = vm.metadata;
    if (vm || effect) return this.#check();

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
    const { cloud, pass, memory } = this.#visit;
    const { operation } = this.#status;
    const progress = await cloud.check(this.#step, this.#stepContext);
    const move = advance(this.#moment, progress);
    if (memory.checked === operation.id) return this.#make(move);

    const verified = await unlessStale(this.#visit, operation, this.#vm, move);
    if ('outcome' in verified) return verified.outcome;
    if (verified.move.kind === 'send') memory.checked = operation.id;
    const outcome = await this.#make(verified.move);
    if (verified.moved.length > 0)
      pass.update(asDrift(pass.status, verified.moved, this.#visit.intent.asked));
    return outcome;
  }

  async #make(move: Move): Promise<Outcome | undefined> {
    const { pass, policy, memory, now } = this.#visit;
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
        if (move.made) memory.unused = [...(memory.unused ?? []), ...this.#justMade(move.made)];
        this.#record(journal.stepDone(this.#status, move.made));
        return undefined;
      case 'abort':
        this.#reportLostMetadata(journal.keysInTransit(this.#status.operation));
        // Some clouds remove a VM whose creation fails. That is no loss to report.
        if (this.#step.effect === 'createsVm' && this.#status.operation.vmId !== undefined && !this.#vm) {
          if (move.outcome !== 'Interrupted') this.#record(journal.withoutVm(this.#status));
        }
        this.#record(
          journal.aborted(
            this.#status,
            move,
            tidying(this.#moment, move, this.#visit.routeFor(undefined), policy.power),
            now,
          ),
        );
        return undefined;
    }
  }

  async #send(): Promise<Outcome | undefined> {
    const { pass, cloud, memory } = this.#visit;
    const lagging =
      (this.#step.erases ?? this.#step.ifWithdrawn) &&
      isRevocable(this.#status.operation) &&
      (await awaitingAccount(this.#visit));
    if (lagging) return lagging;
    const { guest, obstacles } = await readGuestData(this.#visit, [this.#step]);
    if (obstacles[0]) {
      const { field, reason, message } = obstacles[0];
      return this.#make({ kind: 'abort', outcome: 'Refused', reason, message: `spec.${field}: ${message}` });
    }

    const { formerMetadata = {} } = memory;
    this.#reportLostMetadata(this.#step.inherits?.filter((key) => !Object.hasOwn(formerMetadata, key)));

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

    const { createSentAt } = memory;
    if (this.#step.effect === 'createsVm') memory.createSentAt = Date.parse(attempt.notAfter);
    let outcome: Outcome | undefined;
    try {
      const receipt = await cloud.send(this.#step, {
        ...this.#stepContext,
        attempt,
        spec: this.#visit.spec,
        guest,
        formerMetadata,
      });
      this.#record(journal.accepted(this.#status, attempt, receipt, this.#visit.now));
      const occupiesVm = (this.#step.effect ?? this.#step.phase) !== undefined;
      const activity = this.#vm?.activity.kind === 'awaiting' ? 'awaiting' : 'busy';
      outcome = this.#awaitEffect(pollDelayMs(0), occupiesVm ? activity : undefined);
    } catch (error) {
      if (!(error instanceof CloudError)) throw error;
      if (!error.unclear) memory.createSentAt = createSentAt;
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

  #reportLostMetadata(keys: string[] = []): void {
    if (keys.length === 0) return;
    const message = `The new VM will lack the metadata that others had given the old one, whose values Drover held only in memory: ${keys.join(', ')}.`;
    this.#visit.pass.announce({ type: 'Warning', reason: 'MetadataLost', message });
  }

  /** Nothing, if the step has only found what an earlier process made. */
  #justMade(made: Record<string, string>): string[] {
    return this.#visit.memory.checked === this.#status.operation.id ? Object.values(made) : [];
  }

  #record(status: journal.Operating): void {
    this.#status = this.#visit.pass.status = status;
  }

  get #moment(): Moment {
    const { pass, intent, policy, now } = this.#visit;
    const present = {
      generation: pass.object.metadata.generation,
      asked: intent.asked,
      isResumed: this.#visit.memory.checked !== this.#status.operation.id,
      withdrawal: withdrawal(this.#status, policy, pass.annotation('approve')),
      now,
    };
    const { operation } = this.#status;
    return { operation, step: this.#step, vm: this.#vm, observedAt: this.#observedAt, ...present };
  }

  get #stepContext(): StepContext {
    const { owner, now } = this.#visit;
    const { id, vmId, attempt, made = {}, applied = {} } = this.#status.operation;
    const acceptedForMs =
      attempt?.acceptedAt === undefined ? undefined : now - Date.parse(attempt.acceptedAt);
    return {
      operationId: id,
      owner,
      vmId,
      vm: this.#vm,
      attempt,
      acceptedForMs,
      made,
      builtFrom: builtFrom(applied),
    };
  }
}
