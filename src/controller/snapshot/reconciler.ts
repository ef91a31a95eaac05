/** Reconciles ComputeInstanceSnapshots. Their instances take them, so this only reports, marks and deletes. */
import { DEFAULT_FLEET } from '../../api/account.ts';
import type { Reason } from '../../api/conditions.ts';
import { snapshotKind, type CloudAccount, type ComputeInstanceSnapshot } from '../../api/kinds.ts';
import { ANNOTATIONS, FINALIZERS } from '../../api/names.ts';
import type { WorkResult } from '../../kube/queue.ts';
import { keyOf, namespaces } from '../../kube/resources.ts';
import type { Cloud } from '../../plan/cloud.ts';
import { awaitingReference, readyIn } from '../../plan/conditions.ts';
import { canonical } from '../../plan/digest.ts';
import { CloudError } from '../../plan/errors.ts';
import { decideSnapshot, type SnapshotDecision } from '../../plan/snapshots/decide.ts';
import { admits } from '../../plan/tenants.ts';
import { sentence, stalled, working, type Verdict } from '../../plan/verdict.ts';
import { syncIntervalMs } from '../account/connection.ts';
import { AccountReconciler } from '../account/reconciler.ts';
import { instanceKeyOf, instanceSnapshots } from '../cluster.ts';
import { annotationOf, isRequested, markHandled } from '../instance/annotations.ts';
import type { Services } from '../services.ts';
import type { Reconciler } from '../shared/controller.ts';
import { requeueDelayMs, unchanged, type Result } from '../shared/result.ts';
import { release, StatusWriter, type StatusOptions } from '../shared/status-writer.ts';
import { WorkingCopy } from '../shared/working-copy.ts';
import { SnapshotInventory, SnapshotListing } from './inventory.ts';
import { attemptNow } from './mirror.ts';
import { situationOf } from './situation.ts';

/** A new list tells nothing that would change these. */
const SETTLED: Reason[] = ['Expired', 'Lost', 'Incomplete', 'SnapshotFailed', 'Progressing'];

const MAX_TIMER_MS = 86_400_000;

/** Accounts that agree in this list the same snapshots. */
const placeOf = ({ spec, status }: CloudAccount) =>
  [status?.project, status?.region, spec.fleet ?? DEFAULT_FLEET].join();

export class SnapshotReconciler implements Reconciler<ComputeInstanceSnapshot> {
  readonly status: StatusOptions<ComputeInstanceSnapshot> = {
    logField: 'snapshot',
    finalizer: FINALIZERS.copies,
  };
  readonly #services: Services;
  readonly #accounts: AccountReconciler;
  /** When this process first saw each object that had no account. */
  readonly #seenAt = new Map<string, number>();

  constructor(services: Services, accounts: AccountReconciler) {
    this.#services = services;
    this.#accounts = accounts;
  }

  isOurs(object: ComputeInstanceSnapshot): boolean {
    return this.#accounts.isOurs(this.#accountOf(object));
  }

  laneOf(object: ComputeInstanceSnapshot): string | undefined {
    return object.status?.account;
  }

  forget(key: string): void {
    this.#seenAt.delete(key);
  }

  async reconcile(writer: StatusWriter<ComputeInstanceSnapshot>): Promise<WorkResult | undefined> {
    const result = await this.#reconcile(writer).catch((error: unknown) => {
      if (!(error instanceof CloudError)) throw error;
      const isPassing = ['unavailable', 'throttled', 'conflict'].includes(error.kind);
      const message = `${sentence(error.message)} Drover keeps trying.`;
      return isPassing
        ? working('CloudUnavailable', message, 'later')
        : stalled('OperationFailed', message, 'later');
    });
    if (result.state !== 'unchanged') await writer.save(result);
    const account = this.#accountOf(writer.copy.object);
    const delayMs = requeueDelayMs(
      result,
      writer.storedStatus.conditions,
      this.#services.clock.wall(),
      account && syncIntervalMs(account.spec),
    );
    // A timer cannot wait for months. The sweeps queue an object that has expired.
    return delayMs === undefined || delayMs > MAX_TIMER_MS ? undefined : { requeueAfterMs: delayMs };
  }

  async #reconcile(writer: StatusWriter<ComputeInstanceSnapshot>): Promise<Result> {
    const { crds, clock } = this.#services;
    const { key, object, isTerminating, status } = writer.copy;
    if (isTerminating && !writer.hasFinalizer) return unchanged();
    if (annotationOf(writer.copy, 'paused') === 'true')
      return working(
        'Paused',
        `Drover leaves the copies alone until the annotation ${ANNOTATIONS.paused} is removed.`,
      );
    const cascade = isTerminating && (await this.#cascadeOf(object));
    if (cascade) return release(writer, `${cascade} is being deleted, so the copies are left in the cloud.`);
    if (crds.problem) return stalled('CrdOutdated', crds.problem);

    const account = this.#accountOf(object);
    if (!account) {
      if (isTerminating)
        return release(writer, 'It has no CloudAccount, so any copies are left in the cloud.');
      const seenAt = this.#seenAt.get(key) ?? clock.now();
      this.#seenAt.set(key, seenAt);
      return awaitingReference(noAccountOf(object), status, clock.now() - seenAt);
    }
    const state = this.#accounts.currentStateOf(account);
    const health = state?.refusal ?? state?.connection?.health;
    if (health && health.state !== 'ready') {
      const message = `CloudAccount ${account.metadata.name}: ${health.message}`;
      return { state: health.state, reason: 'AccountNotReady', message };
    }
    const location = state?.connection?.inventory.listing?.location;
    if (!state?.connection || !state.snapshots || !location) return unchanged();
    if (status.location && canonical(status.location) !== canonical(location)) {
      const message = `The copies are in the project ${status.location.project}, but the CloudAccount ${account.metadata.name} leads elsewhere.`;
      return isTerminating
        ? release(writer, `${message} They are left there.`)
        : stalled('AccountChanged', message);
    }

    if (!isTerminating && !(await writer.addFinalizer())) return unchanged();
    writer.copy.update({ account: keyOf(account.metadata), location });
    const { cloud } = state.connection;
    const decision = await this.#decide(writer.copy, account, cloud, state.snapshots);
    writer.copy.status = decision.status;
    markHandled(writer.copy, 'reconcileAt');
    return this.#act(writer, cloud, decision);
  }

  /** Nothing is changed, and no copy is reported missing, on the word of an old list. */
  async #decide(
    copy: WorkingCopy<ComputeInstanceSnapshot>,
    account: CloudAccount,
    cloud: Cloud,
    inventory: SnapshotInventory,
  ) {
    const decideOn = (listing: SnapshotListing) =>
      decideSnapshot(situationOf(this.#services, copy, account, listing, cloud.markCopy !== undefined));
    const known = isRequested(copy, 'reconcileAt') ? undefined : inventory.listing;
    const decision = known && decideOn(known);
    const reason = decision?.verdict.reason;
    const isOldNews =
      reason === readyIn(copy.status.conditions)?.reason &&
      SETTLED.some((each) => each === reason) &&
      (reason !== 'Progressing' || decision?.status.requested === true);
    return decision && !decision.action && (reason === 'Complete' || isOldNews)
      ? decision
      : decideOn(await inventory.fresh());
  }

  async #act(
    writer: StatusWriter<ComputeInstanceSnapshot>,
    cloud: Cloud,
    { action, verdict }: SnapshotDecision,
  ): Promise<Result> {
    const { cluster, clock } = this.#services;
    const { metadata } = writer.copy.object;
    switch (action?.kind) {
      case 'release':
        return release(writer, verdict.message);
      case 'deleteObject':
        // The write fails if someone has just given it a longer keepFor.
        await cluster.client.delete(instanceSnapshots, metadata, {
          preconditions: { uid: metadata.uid, resourceVersion: writer.storedVersion },
        });
        return unchanged();
      case 'deleteCopies':
        await writer.save(verdict);
        for (const copy of action.copies) await cloud.deleteCopy(copy, attemptNow(clock));
        return verdict;
      case 'markCopies':
        for (const copy of action.copies)
          await cloud.markCopy?.(copy, { ...copy.marker, ...action.changes }, attemptNow(clock));
        return verdict;
      case undefined:
        return verdict;
    }
  }

  /** The one that it has recorded. Else that of its instance, unless another place holds copies of its name. */
  #accountOf(object: ComputeInstanceSnapshot): CloudAccount | undefined {
    const { cluster } = this.#services;
    const find = () => {
      const instance = cluster.instances.get(instanceKeyOf(object));
      const own = instance && cluster.accountOf(instance);
      const [key = ''] =
        this.#accounts.entries().find(([, { snapshots }]) => snapshots?.listing?.ofObject(object)[0]) ?? [];
      const holder = cluster.accounts.get(key);
      return holder && (!own || placeOf(own) !== placeOf(holder)) ? holder : own;
    };
    const recorded = object.status?.account;
    const account = recorded === undefined ? find() : cluster.accounts.get(recorded);
    return account && admits(account, object) ? account : undefined;
  }

  /** What is taking the object along. Read afresh, since a cache could show the object's deletion first. */
  async #cascadeOf({ metadata }: ComputeInstanceSnapshot): Promise<string | undefined> {
    const { cluster, crds } = this.#services;
    if (await crds.isBeingDeleted(snapshotKind)) return 'The CRD';
    const namespace = await cluster.client.get(namespaces, { name: metadata.namespace });
    return !namespace || namespace.metadata.deletionTimestamp ? 'The namespace' : undefined;
  }
}

function noAccountOf({ spec, status }: ComputeInstanceSnapshot): Verdict {
  if (status?.account !== undefined)
    return stalled(
      'AccountNotReady',
      `The CloudAccount ${status.account} is gone, or no longer allows this namespace. The copies stay in the cloud.`,
    );
  const message = `spec.instance: there is no ComputeInstance ${spec.instance} with a CloudAccount in this namespace, and no copy of this name in the cloud.`;
  return stalled('ReferenceNotFound', message);
}
