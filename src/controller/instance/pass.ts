import type { InstanceStatus } from '../../api/instance-status.ts';
import type { ComputeInstance } from '../../api/kinds.ts';
import { FINALIZERS } from '../../api/names.ts';
import { isConflict, unlessNotFound } from '../../kube/errors.ts';
import { addFinalizer, removeFinalizer } from '../../kube/finalizers.ts';
import { conditionsFor, readyIn } from '../../plan/conditions.ts';
import { canonical } from '../../plan/digest.ts';
import type { GroupHold } from '../../plan/group.ts';
import { phaseOf } from '../../plan/progress.ts';
import type { Verdict } from '../../plan/verdict.ts';
import { computeInstances } from '../cluster.ts';
import type { Context } from '../context.ts';
import { Dossier } from './dossier.ts';

/** Leaves the stored status as it is: something is awaited that will prompt another pass in a moment. */
export interface Quiet {
  state: 'quiet';
  lookAgain?: number;
}

export const quiet = (lookAgain?: number): Quiet => ({ state: 'quiet', lookAgain });

export type Outcome = Verdict | Quiet;

const MAX_REBASES = 5;

/** One reconcile of one ComputeInstance: its dossier, and the way to store it. */
export class Pass extends Dossier {
  readonly context: Context;
  /** What its group has told it to wait out. */
  groupHold: GroupHold | undefined;
  #stored: ComputeInstance;
  readonly #whenStored: (() => void)[] = [];

  constructor(context: Context, object: ComputeInstance) {
    super(object);
    this.context = context;
    this.#stored = object;
  }

  get storedStatus(): InstanceStatus {
    return this.#stored.status ?? {};
  }

  get storedVersion(): string {
    return this.#stored.metadata.resourceVersion;
  }

  get hasFinalizer(): boolean {
    return this.#stored.metadata.finalizers?.includes(FINALIZERS.vm) ?? false;
  }

  /** A pass may be thrown away and made again, so the world hears of it only once it is stored. */
  whenStored(action: () => void): void {
    this.#whenStored.push(action);
  }

  /** False if the object is gone. */
  async hold(): Promise<boolean> {
    const { cluster } = this.context;
    const held = await addFinalizer(cluster.client, computeInstances, this.#stored, FINALIZERS.vm);
    if (held && held !== this.#stored) this.#remember(held);
    return held !== undefined;
  }

  /** Lets Kubernetes finish deleting the object. */
  async release(message: string): Promise<Quiet> {
    const { cluster } = this.context;
    const released = await removeFinalizer(cluster.client, computeInstances, this.#stored, FINALIZERS.vm);
    if (released) this.#remember(released);
    this.announce({ type: 'Normal', reason: 'Released', message });
    this.#flush();
    return quiet();
  }

  /** Throws a conflict if the object has changed since it was read. */
  async save(verdict: Verdict): Promise<void> {
    const status = this.#statusFor(verdict);
    if (canonical(status) !== canonical(this.storedStatus)) {
      const before = readyIn(this.storedStatus.conditions);
      if (verdict.state === 'stalled' && before?.reason !== verdict.reason) {
        this.announce({ type: 'Warning', reason: verdict.reason, message: verdict.message });
      }
      const { client } = this.context.cluster;
      this.#remember(await client.replaceStatus(computeInstances, { ...this.#stored, status }));
    }
    this.status = status;
    this.#flush();
  }

  /** Before a call to the cloud: also makes sure that the API server dropped none of the record. */
  async saveAhead(verdict: Verdict): Promise<void> {
    await this.save(verdict);
    if (canonical(this.storedStatus) === canonical(this.status)) return;
    await this.context.crds.check();
    throw new Error('The API server did not store the whole status, so the call to the cloud was not sent.');
  }

  /** After a call to the cloud: what it answered is kept even if the spec has been edited meanwhile. */
  async saveReceipt(verdict: Verdict): Promise<void> {
    const { cluster } = this.context;
    for (let rebases = 0; ; rebases++) {
      try {
        await this.save(verdict);
        return;
      } catch (error) {
        if (!isConflict(error) || rebases === MAX_REBASES) throw error;
        const latest = await unlessNotFound(cluster.client.get(computeInstances, this.object.metadata));
        const isStillOurs = latest && canonical(latest.status ?? {}) === canonical(this.storedStatus);
        if (!isStillOurs) throw error;
        this.#stored = latest;
      }
    }
  }

  #statusFor(verdict: Verdict): InstanceStatus {
    const { generation } = this.object.metadata;
    const { operation, powerState, conditions } = this.status;
    const restingPhase = powerState ?? (verdict.reason === 'Lost' ? 'Lost' : 'Pending');
    const status: InstanceStatus = {
      ...this.status,
      observedGeneration: generation,
      conditions: conditionsFor(verdict, conditions, generation, this.context.clock.wall()),
      phase: operation && this.object.spec.mode !== 'Observe' ? phaseOf(operation) : restingPhase,
    };
    return Object.fromEntries(
      Object.entries<unknown>(status).filter(([, value]) => !(Array.isArray(value) && value.length === 0)),
    );
  }

  #remember(stored: ComputeInstance): void {
    this.#stored = stored;
    this.context.cluster.instances.remember(stored);
  }

  #flush(): void {
    const { events, log } = this.context;
    for (const event of this.news.splice(0)) {
      events.record(this.#stored, event);
      log[event.type === 'Normal' ? 'info' : 'warn'](
        { instance: this.key, reason: event.reason },
        event.message,
      );
    }
    for (const action of this.#whenStored.splice(0)) action();
  }
}
