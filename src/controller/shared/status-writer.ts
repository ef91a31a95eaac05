import { isConflict, unlessNotFound } from '../../kube/errors.ts';
import { addFinalizer, removeFinalizer } from '../../kube/finalizers.ts';
import type { Informer } from '../../kube/informer.ts';
import { conditionsFor, readyIn } from '../../plan/conditions.ts';
import { canonical } from '../../plan/digest.ts';
import type { Verdict } from '../../plan/verdict.ts';
import type { Services } from '../services.ts';
import { unchanged, type Result } from './result.ts';
import { WorkingCopy, type Reconcilable, type StatusOf } from './working-copy.ts';

/** What differs between kinds in how a status is written. */
export interface StatusOptions<T extends Reconcilable> {
  /** The field that names the object in a log line. */
  logField: string;
  finalizer: string;
  /** Brings in what is known apart from the reconcile, at every write. It may update the copy. */
  refine?(copy: WorkingCopy<T>, verdict: Verdict): Verdict;
  /** The fields that follow from the rest of the status, and so are set at every write. */
  derive?(copy: WorkingCopy<T>, verdict: Verdict): StatusOf<T>;
  /** Whether a write with this verdict records a Warning. Default: if the object has stalled for a new reason. */
  warnsOf?(verdict: Verdict): boolean;
}

const MAX_REBASES = 5;

/** All that one reconcile writes to its object: the status and its conditions, the finalizer, and Events. */
export class StatusWriter<T extends Reconcilable> {
  readonly copy: WorkingCopy<T>;
  readonly #services: Services;
  readonly #cache: Informer<T>;
  readonly #options: StatusOptions<T>;
  readonly #afterSave: (() => void)[] = [];
  #stored: T;

  constructor(services: Services, cache: Informer<T>, options: StatusOptions<T>, object: T) {
    this.copy = new WorkingCopy(object);
    this.#services = services;
    this.#cache = cache;
    this.#options = options;
    this.#stored = object;
  }

  get storedStatus(): StatusOf<T> {
    return this.#stored.status ?? {};
  }

  get storedVersion(): string {
    return this.#stored.metadata.resourceVersion;
  }

  get hasFinalizer(): boolean {
    return this.#stored.metadata.finalizers?.includes(this.#options.finalizer) ?? false;
  }

  /** False if the object is gone. */
  async addFinalizer(): Promise<boolean> {
    const { client } = this.#services.cluster;
    const updated = await addFinalizer(client, this.#cache.resource, this.#stored, this.#options.finalizer);
    this.#remember(updated);
    return updated !== undefined;
  }

  /** Also records the pending Events, since no status may be written after it. */
  async removeFinalizer(): Promise<void> {
    const { client } = this.#services.cluster;
    this.#remember(
      await removeFinalizer(client, this.#cache.resource, this.#stored, this.#options.finalizer),
    );
    this.#flush();
  }

  /** A reconcile whose write fails is repeated, so side effects such as metrics wait for the write. */
  afterSave(action: () => void): void {
    this.#afterSave.push(action);
  }

  /** Makes the next write replace `latest`. The caller vouches that the status being prepared still fits it. */
  rebase(latest: T): void {
    this.#stored = latest;
  }

  /** Writes only if the status differs. Throws a conflict if the object has changed since it was read. */
  async save(given: Verdict): Promise<void> {
    const verdict = this.#options.refine?.(this.copy, given) ?? given;
    const status = this.#statusFor(verdict);
    if (canonical(status) !== canonical(this.storedStatus)) {
      const { reason, message } = verdict;
      if (this.#warnsOf(verdict)) this.copy.addEvent({ type: 'Warning', reason, message });
      const { client } = this.#services.cluster;
      this.#remember(await client.replaceStatus(this.#cache.resource, { ...this.#stored, status }));
    }
    this.copy.status = status;
    this.#flush();
  }

  /** The write-ahead. It throws if the API server dropped a field, as it does under an outdated CRD. */
  async saveBeforeCall(verdict: Verdict): Promise<void> {
    await this.save(verdict);
    if (canonical(this.storedStatus) === canonical(this.copy.status)) return;
    await this.#services.crds.check();
    throw new Error('The API server did not store the whole status, so the call to the cloud was not sent.');
  }

  /** Keeps the cloud's reply even if the spec was edited meanwhile, but never overwrites another's status. */
  async saveAfterCall(verdict: Verdict): Promise<void> {
    const { client } = this.#services.cluster;
    for (let rebases = 0; ; rebases++) {
      try {
        await this.save(verdict);
        return;
      } catch (error) {
        if (!isConflict(error) || rebases === MAX_REBASES) throw error;
        const latest = await unlessNotFound(client.get(this.#cache.resource, this.copy.object.metadata));
        const isStillOurs = latest && canonical(latest.status ?? {}) === canonical(this.storedStatus);
        if (!isStillOurs) throw error;
        this.rebase(latest);
      }
    }
  }

  #warnsOf(verdict: Verdict): boolean {
    if (this.#options.warnsOf) return this.#options.warnsOf(verdict);
    return verdict.state === 'stalled' && readyIn(this.storedStatus.conditions)?.reason !== verdict.reason;
  }

  #statusFor(verdict: Verdict): StatusOf<T> {
    const { object, status } = this.copy;
    const { generation } = object.metadata;
    const fields = Object.entries<unknown>({
      ...status,
      observedGeneration: generation,
      conditions: conditionsFor(verdict, status.conditions, generation, this.#services.clock.wall()),
      ...this.#options.derive?.(this.copy, verdict),
    });
    return Object.fromEntries(fields.filter(([, value]) => !(Array.isArray(value) && value.length === 0)));
  }

  #remember(stored: T | undefined): void {
    if (!stored || stored === this.#stored) return;
    this.#stored = stored;
    this.#cache.remember(stored);
  }

  #flush(): void {
    const { events, log } = this.#services;
    for (const event of this.copy.takeEvents()) {
      events.record(this.#stored, event);
      log[event.type === 'Normal' ? 'info' : 'warn'](
        { [this.#options.logField]: this.copy.key, reason: event.reason },
        event.message,
      );
    }
    for (const action of this.#afterSave.splice(0)) action();
  }
}

/** Lets Kubernetes finish deleting the object. */
export async function release<T extends Reconcilable>(
  writer: StatusWriter<T>,
  message: string,
): Promise<Result> {
  writer.copy.addEvent({ type: 'Normal', reason: 'Released', message });
  await writer.removeFinalizer();
  return unchanged();
}
