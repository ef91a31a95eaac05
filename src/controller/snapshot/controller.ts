/** Runs the snapshots' reconciler and their mirror, and queues them when something that they depend on changes. */
import { isDeepStrictEqual } from 'node:util';
import type { ComputeInstance, ComputeInstanceSnapshot } from '../../api/kinds.ts';
import { WorkQueue, type WorkResult } from '../../kube/queue.ts';
import { keyOf } from '../../kube/resources.ts';
import { readyIn } from '../../plan/conditions.ts';
import { CloudError } from '../../plan/errors.ts';
import { deletionPollMs } from '../../plan/snapshots/decide.ts';
import { objectNamesOf } from '../../plan/snapshots/model.ts';
import { snapshotInFlight } from '../../plan/snapshots/placement.ts';
import { RESTORE_FIELD } from '../../plan/snapshots/restore.ts';
import { AccountReconciler } from '../account/reconciler.ts';
import { accountKeyOf, formerKeysOf, instanceKeyOf, keysIn } from '../cluster.ts';
import type { Services } from '../services.ts';
import { Controller, createQueue } from '../shared/controller.ts';
import { changedBetween, SnapshotListing } from './inventory.ts';
import { mirrorSnapshots } from './mirror.ts';
import { SnapshotReconciler } from './reconciler.ts';

export class SnapshotController {
  readonly #services: Services;
  readonly #accounts: AccountReconciler;
  readonly #objects: Controller<ComputeInstanceSnapshot>;
  /** By account. */
  readonly #mirror: WorkQueue;
  readonly #enqueueInstances: (keys: Iterable<string>) => void;

  constructor(
    services: Services,
    accounts: AccountReconciler,
    enqueueInstances: (keys: Iterable<string>) => void,
  ) {
    this.#services = services;
    this.#accounts = accounts;
    this.#enqueueInstances = enqueueInstances;
    this.#objects = new Controller(
      services,
      services.cluster.snapshots,
      new SnapshotReconciler(services, accounts),
    );
    this.#mirror = createQueue(services, {
      name: 'snapshotmirror',
      process: (key) => this.#sync(key),
      laneOf: (key) => key,
    });
  }

  get queues(): WorkQueue[] {
    return [this.#objects.queue, this.#mirror];
  }

  start(): void {
    const { cluster } = this.#services;
    this.#objects.start();
    cluster.instances.onChange((current, previous) => this.#onInstance(current, previous));
    cluster.snapshots.onChange((current, previous) => this.#onObject(current, previous));
  }

  enqueueAll(): void {
    this.#objects.enqueueAll();
  }

  /** Its health or its settings have changed, or it is gone. */
  onAccount(accountKey: string): void {
    const { cluster } = this.#services;
    const unplaced = cluster.snapshots.values().filter(({ status }) => status?.account === undefined);
    this.#objects.enqueue([
      ...cluster.snapshotsOfAccount(accountKey),
      ...unplaced.map(({ metadata }) => keyOf(metadata)),
    ]);
    this.#accounts.get(accountKey)?.snapshots?.invalidate();
    this.#mirror.add(accountKey);
  }

  onScheduledSweep(accountKey: string): void {
    const { cluster, clock } = this.#services;
    if (this.#accounts.get(accountKey)?.snapshots?.isDue) this.#mirror.add(accountKey);
    const hasExpired = (key: string) => {
      const { expiresAt = '', conditions } = cluster.snapshots.get(key)?.status ?? {};
      return Date.parse(expiresAt) <= clock.wall() && readyIn(conditions)?.reason !== 'Expired';
    };
    this.#objects.enqueue([...cluster.snapshotsOfAccount(accountKey)].filter(hasExpired));
  }

  /** A new snapshot may push an older one of its instance out, so all of those are queued. */
  onListing(accountKey: string, current: SnapshotListing, previous: SnapshotListing | undefined): void {
    const { cluster } = this.#services;
    const changed = changedBetween(current, previous);
    for (const snapshot of changed) {
      const ref = { namespace: snapshot.owner.namespace, name: snapshot.instance };
      this.#objects.enqueue([
        ...keysIn(ref, ...objectNamesOf(snapshot)),
        ...cluster.snapshotsOfInstance(keyOf(ref)),
      ]);
    }
    if (changed.length > 0) this.#mirror.add(accountKey);
  }

  async #sync(accountKey: string): Promise<WorkResult | undefined> {
    const { connection, snapshots } = this.#accounts.get(accountKey) ?? {};
    if (connection?.health?.state !== 'ready' || !snapshots || this.#services.crds.problem) return undefined;
    try {
      const isUntidy = await mirrorSnapshots(this.#services, accountKey, connection.cloud, snapshots);
      const now = this.#services.clock.now();
      snapshots.untidySince = isUntidy ? (snapshots.untidySince ?? now) : undefined;
      if (snapshots.untidySince === undefined) return undefined;
      const requeueAfterMs = deletionPollMs(now - snapshots.untidySince);
      snapshots.invalidate(requeueAfterMs);
      return { requeueAfterMs };
    } catch (error) {
      if (!(error instanceof CloudError)) throw error;
      this.#services.log.warn({ account: accountKey, error: error.message }, 'Cannot list the snapshots');
      // An account that may not see snapshots is not asked again at every sweep.
      if (error.kind !== 'forbidden') snapshots.invalidate();
      return undefined;
    }
  }

  #onInstance(current: ComputeInstance | undefined, previous: ComputeInstance | undefined): void {
    const { cluster } = this.#services;
    const instance = current ?? previous;
    if (!instance) return;
    const { metadata } = instance;
    const accountKey = accountKeyOf(instance);
    const inventory = this.#accounts.get(accountKey)?.snapshots;
    const differs = (part: (each: ComputeInstance) => unknown) =>
      !current || !previous || !isDeepStrictEqual(part(current), part(previous));

    const taken = previous?.status?.operation?.snapshot;
    const hasEnded =
      taken && snapshotInFlight(previous.status) && snapshotInFlight(current?.status) !== taken.id;
    if (hasEnded) inventory?.remember(taken);
    const hasAbandoned =
      current?.status?.abandonedSnapshots && differs(({ status }) => status?.abandonedSnapshots);
    if (hasAbandoned) inventory?.invalidate();
    // A new object shows that its namespace can take objects again.
    if (hasEnded || hasAbandoned || (!previous && inventory?.leftovers)) this.#mirror.add(accountKey);

    const isNews = differs(({ spec, status }) => [
      spec.snapshots,
      status?.binding?.renamed,
      status?.abandonedSnapshots,
    ]);
    const keys = [keyOf(metadata), ...(isNews ? formerKeysOf(instance) : [])];
    const affected = keys.flatMap((key) => cluster.snapshotsOf(key));
    const waiting = affected.filter(
      ({ metadata, status }) => isNews || !status?.takenAt || metadata.deletionTimestamp,
    );
    this.#objects.enqueue(waiting.map((object) => keyOf(object.metadata)));
    if (
      differs(({ metadata, spec, status }) => [
        metadata.deletionTimestamp,
        spec.restoreFrom,
        status?.applied?.[RESTORE_FIELD],
      ])
    )
      this.#objects.enqueue(
        keysIn(metadata, current?.spec.restoreFrom?.snapshot, previous?.spec.restoreFrom?.snapshot),
      );
  }

  #onObject(
    current: ComputeInstanceSnapshot | undefined,
    previous: ComputeInstanceSnapshot | undefined,
  ): void {
    const object = current ?? previous;
    if (!object) return;
    const { requested, id, account } = object.status ?? {};
    if (current && requested && id !== previous?.status?.id) this.#enqueueInstances([instanceKeyOf(object)]);
    if (readyIn(current?.status?.conditions)?.reason !== readyIn(previous?.status?.conditions)?.reason)
      this.#enqueueInstances(this.#services.cluster.instancesOfSnapshot(keyOf(object.metadata)));
    // Its copies may be left, with no object.
    if (
      !current &&
      account !== undefined &&
      this.#accounts.get(account)?.snapshots?.listing?.ofObject(object)[0]
    ) {
      this.#accounts.get(account)?.snapshots?.invalidate();
      this.#mirror.add(account);
    }
  }
}
