/** The control loop of ComputeInstances. */
import type { CloudAccount, ComputeInstance } from '../../api/kinds.ts';
import { FINALIZERS } from '../../api/names.ts';
import { isNotFound } from '../../kube/errors.ts';
import type { WorkResult } from '../../kube/queue.ts';
import { readyIn } from '../../plan/conditions.ts';
import { settlesAt } from '../../plan/group.ts';
import type { Accounts } from '../account/accounts.ts';
import { syncIntervalMs } from '../account/connection.ts';
import type { Listing } from '../account/listing.ts';
import { needsSlot, type Slots } from '../account/slots.ts';
import type { Context } from '../context.ts';
import { groupOf } from '../groups.ts';
import { admit } from './admit.ts';
import { markerHashOf } from './inquiry.ts';
import type { Memory } from './memory.ts';
import { Pass, type Outcome } from './pass.ts';
import { tend } from './tend.ts';
import { Visit } from './visit.ts';

const MAX_WAIT_MS = 120_000;

interface Acquaintance extends Memory {
  uid: string;
  markerHash?: string;
  slots?: Slots;
  /** That of the object after its last pass. Another may mean that its status was restored. */
  resourceVersion?: string;
  /** The wall time of its next window or scheduled power change. */
  dueAt?: number;
}

export class Instances {
  readonly #context: Context;
  readonly #accounts: Accounts;
  readonly #known = new Map<string, Acquaintance>();

  constructor(context: Context, accounts: Accounts) {
    this.#context = context;
    this.#accounts = accounts;
  }

  async reconcile(key: string): Promise<WorkResult | undefined> {
    const { cluster, groups, clock, log } = this.#context;
    const started = { now: clock.now(), wall: clock.wall() };
    const object = cluster.instances.get(key);
    const account = object && cluster.accountOf(object);
    const isOurs = object !== undefined && this.#accounts.isOurs(account);
    if (!isOurs || this.#known.get(key)?.uid !== object.metadata.uid) this.#forget(key);
    if (!isOurs) return undefined;

    const memory = this.#known.get(key) ?? firstSight(object, started.now);
    this.#known.set(key, memory);
    const link = account && this.#accounts.linkOf(account);
    link?.connection?.poll.leave(key);
    const listing = link?.connection?.inventory.listing;
    memory.markerHash = account && markerHashOf(object, account);
    memory.view = listing && viewOf(object, memory, listing);

    const pass = new Pass(this.#context, object);
    let outcome: Outcome | undefined;
    try {
      const admitted = await admit(pass, account, link, memory);
      outcome = admitted instanceof Visit ? await tend(admitted) : admitted;
      if (outcome.state !== 'quiet') await pass.save(outcome);
    } catch (error) {
      if (isNotFound(error)) return undefined;
      memory.isDueForRead = true;
      throw error;
    } finally {
      memory.resourceVersion = pass.storedVersion;
      memory.unused = memory.unused?.filter((id) => pass.storedStatus.unused?.includes(id));
      settleSlot(pass, outcome, memory, link?.slots ?? memory.slots);
    }
    groups.settle(key, pass.groupHold);
    log.debug({ instance: key, ...outcome }, 'Reconciled');
    const { nextWindowAt, nextPowerChange } = pass.storedStatus;
    const group = groupOf(object, account);
    memory.dueAt = firstAfter(
      started.wall,
      Date.parse(nextWindowAt ?? ''),
      Date.parse(nextPowerChange?.at ?? ''),
    );
    const delayMs = Math.min(
      this.#delayOf(outcome, pass, account) ?? Infinity,
      memory.dueAt - clock.wall(),
      firstAfter(started.now, group ? settlesAt({ group, status: pass.storedStatus }) : 0) - clock.now(),
    );
    return { requeueAfterMs: delayMs === Infinity ? undefined : delayMs };
  }

  /** Whether a sweep shows anything that the object's last pass did not know. */
  isBehind(key: string, listing: Listing): boolean {
    const object = this.#context.cluster.instances.get(key);
    const memory = this.#known.get(key);
    if (!object || !memory) return false;
    if (object.metadata.resourceVersion !== memory.resourceVersion) return true;
    // A timer does not follow a clock that is set forward.
    if (this.#context.clock.wall() >= (memory.dueAt ?? Infinity)) return true;
    if (viewOf(object, memory, listing) !== memory.view) return true;
    const id = object.status?.id;
    return (
      id !== undefined &&
      listing.byId.get(id)?.fingerprint !== (memory.fingerprint ?? object.status?.fingerprint)
    );
  }

  /** Makes the next pass read the VM, even if the list shows no change. */
  markForRead(key: string): void {
    const memory = this.#known.get(key);
    if (memory) memory.isDueForRead = true;
  }

  #forget(key: string): void {
    this.#known.get(key)?.slots?.release(key);
    if (this.#known.delete(key)) this.#context.groups.settle(key, undefined);
  }

  #delayOf({ lookAgain }: Outcome, pass: Pass, account: CloudAccount | undefined): number | undefined {
    if (lookAgain !== 'later') return lookAgain;
    const since = readyIn(pass.status.conditions)?.lastTransitionTime;
    const ageMs = since === undefined ? 0 : this.#context.clock.wall() - Date.parse(since);
    const shortestMs = account ? syncIntervalMs(account.spec) : MAX_WAIT_MS;
    return Math.min(Math.max(ageMs / 4, shortestMs), MAX_WAIT_MS);
  }
}

/** With our finalizer but no conditions, an object has lost its status. An earlier process may just have made its VM. */
function firstSight({ metadata, status }: ComputeInstance, now: number): Acquaintance {
  const hasLostStatus = metadata.finalizers?.includes(FINALIZERS.vm) === true && !status?.conditions;
  return { uid: metadata.uid, seenAt: now, createSentAt: hasLostStatus ? now : undefined };
}

const firstAfter = (since: number, ...times: number[]) => Math.min(...times.filter((time) => time > since));

/** Who else carries the object's marker, and the state of a VM that it would adopt. Its own VM is left out. */
function viewOf({ spec, status }: ComputeInstance, { markerHash }: Acquaintance, listing: Listing): string {
  const wanted = spec.adopt?.id === undefined ? undefined : listing.byId.get(spec.adopt.id);
  return [...listing.marked(markerHash ?? ''), ...(wanted ? [wanted] : [])]
    .filter(({ id }) => id !== status?.id)
    .map(({ id, fingerprint }) => `${id}=${fingerprint}`)
    .sort()
    .join();
}

/** An operation that is stuck or paused gives its slot up, so that it cannot starve the account. */
function settleSlot(
  pass: Pass,
  outcome: Outcome | undefined,
  memory: Acquaintance,
  slots: Slots | undefined,
): void {
  if (memory.slots !== slots) memory.slots?.release(pass.key);
  memory.slots = slots;
  if (needsSlot(pass.storedStatus)) slots?.keep(pass.key);
  else if (outcome?.state !== 'working' || outcome.reason !== 'WaitingForSlot') slots?.release(pass.key);
}
