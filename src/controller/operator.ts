/** Ties the control loops to the changes that should wake them. */
import { once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { CloudAccount, ComputeInstance } from '../api/kinds.ts';
import type { KubeClient } from '../kube/client.ts';
import { EventRecorder } from '../kube/events.ts';
import { WorkQueue, type Priority, type WorkQueueOptions } from '../kube/queue.ts';
import { keyOf } from '../kube/resources.ts';
import type { OpenCloud } from '../plan/cloud.ts';
import { readyIn } from '../plan/conditions.ts';
import { systemClock, type Clock } from '../runtime/clock.ts';
import type { Logger } from '../runtime/log.ts';
import { Accounts } from './account/accounts.ts';
import type { Connection } from './account/connection.ts';
import { holdAccount, holdSecret } from './account/holds.ts';
import type { Sweep } from './account/inventory.ts';
import { accountKeyOf, Cluster, secretKeysOf } from './cluster.ts';
import type { Context } from './context.ts';
import { InstalledCrds } from './crds.ts';
import { Groups } from './groups.ts';
import { Instances } from './instance/instances.ts';
import type { Census, Metrics } from './metrics.ts';

export interface OperatorOptions {
  client: KubeClient;
  clusterId: string;
  openCloud: OpenCloud;
  /** Default: all namespaces. */
  namespace?: string;
  /** Default: the accounts that have no shard label. */
  shard?: string;
  /** Asked before each pass: a process that was frozen may have lost its Lease without having been told. */
  isLeading: () => boolean;
  metrics: Metrics;
  clock: Clock;
  log: Logger;
}

const WORKERS = 16;

export class Operator {
  readonly #context: Context;
  readonly #accounts: Accounts;
  readonly #instances: Instances;
  readonly #queues: Record<'computeinstance' | 'cloudaccount' | 'secret', WorkQueue>;
  #isLeading = false;

  constructor(options: OperatorOptions) {
    const { client, clusterId, metrics, clock, log } = options;
    const cluster = new Cluster({ ...options, clock: systemClock });
    const crds = new InstalledCrds(client, log, () => this.#wakeAll());
    const events = new EventRecorder(options);
    const groups = new Groups(cluster, clock, (key) => this.#wake([key]));
    this.#context = { cluster, clusterId, crds, events, groups, metrics, clock, log };
    this.#accounts = new Accounts(this.#context, {
      ...options,
      onChange: (key) => this.#wake(cluster.instancesOfAccount(key)),
      onSweep: (key, connection, sweep) => this.#onSweep(key, connection, sweep),
      onDue: (keys) => this.#wake(keys),
    });
    this.#instances = new Instances(this.#context, this.#accounts);

    const queue = (name: string, process: WorkQueueOptions['process'], laneOf?: WorkQueueOptions['laneOf']) =>
      new WorkQueue({
        name,
        process: async (key) => (options.isLeading() ? ((await process(key)) ?? undefined) : undefined),
        laneOf,
        clock,
        log,
        concurrency: WORKERS,
        observer: metrics.queueObserver(name),
      });
    this.#queues = {
      computeinstance: queue(
        'computeinstance',
        (key) => this.#instances.reconcile(key),
        (key) => this.#laneOf(key),
      ),
      cloudaccount: queue('cloudaccount', async (key) => {
        if (this.#accounts.isOurs(cluster.accounts.get(key))) await holdAccount(cluster, key);
        return this.#accounts.reconcile(key);
      }),
      secret: queue('secret', (key) => holdSecret(cluster, key)),
    };
  }

  /** The caches are filled and following the cluster. True on a standby too. */
  get isReady(): boolean {
    return this.#context.cluster.isCurrent;
  }

  /** Keeps the caches warm until `signal` aborts. It changes nothing, so a standby does it too. */
  watch(signal: AbortSignal): Promise<void> {
    return this.#context.cluster.watch(signal);
  }

  /** Works until `signal` aborts, then finishes the passes in hand. Call it once, while `watch` runs. */
  async lead(signal: AbortSignal): Promise<void> {
    const { cluster, crds, events, clock, log } = this.#context;
    const stopped = signal.aborted ? Promise.resolve() : once(signal, 'abort');
    await Promise.race([cluster.synced(), stopped]);
    if (signal.aborted) return;
    await crds.check();

    this.#isLeading = true;
    cluster.instances.onChange((current, previous) => this.#onInstance(current, previous));
    cluster.accounts.onChange((current, previous) => this.#onAccount(current, previous));
    cluster.secrets.onChange((current, previous) => {
      const secret = current ?? previous;
      if (secret) this.#onSecret(keyOf(secret.metadata));
    });
    for (const account of cluster.accounts.values()) this.#onAccount(account, undefined);
    for (const { metadata } of cluster.secrets.values()) {
      if (metadata.finalizers) this.#queues.secret.add(keyOf(metadata));
    }
    this.#wakeAll();

    log.info({ clusterId: this.#context.clusterId }, 'Drover is running');
    await Promise.all([
      crds.poll(clock, signal),
      ...Object.values(this.#queues).map((queue) => queue.run(signal)),
    ]);
    await Promise.all([this.#accounts.close(), events.flush()]);
  }

  /** A standby counts nothing, so that sums over all replicas are right. */
  census(): Census {
    const { cluster, clock } = this.#context;
    const isCounted = (instance: ComputeInstance) =>
      this.#isLeading && this.#accounts.isOurs(cluster.accountOf(instance));
    return {
      instances: cluster.instances.values().filter(isCounted).map(standingOf),
      accounts: this.#accounts.entries().map(([key, { connection, leftovers }]) => {
        const [namespace = '', name = ''] = key.split('/');
        const listing = connection?.inventory.listing;
        const isReady = connection?.health?.state === 'ready';
        return {
          namespace,
          name,
          isReady,
          sweepAgeMs: listing && clock.now() - listing.startedAt,
          leftovers: leftovers?.value,
        };
      }),
      queues: Object.entries(this.#queues).map(([name, { depth, runningForMs }]) => ({
        name,
        depth,
        runningForMs,
        workers: WORKERS,
      })),
    };
  }

  /** Each account has its own workers, so a slow cloud holds up no other. */
  #laneOf(key: string): string {
    const instance = this.#context.cluster.instances.get(key);
    return instance && this.#context.cluster.accountOf(instance) ? accountKeyOf(instance) : '';
  }

  #wake(keys: Iterable<string>, priority?: Priority): void {
    for (const key of keys) this.#queues.computeinstance.add(key, { priority });
  }

  #wakeAll(): void {
    this.#wake(this.#context.cluster.instances.values().map(({ metadata }) => keyOf(metadata)));
  }

  #onInstance(current: ComputeInstance | undefined, previous: ComputeInstance | undefined): void {
    const instance = current ?? previous;
    if (!instance) return;
    const key = keyOf(instance.metadata);
    if (!current) this.#queues.computeinstance.forget(key);
    if (!current || !previous || isEdit(current, previous)) this.#wake([key], 'edit');

    const [before, after] = [previous, current].map((version) => version && accountKeyOf(version));
    for (const accountKey of before === after ? [] : [before, after]) {
      if (accountKey === undefined) continue;
      const account = this.#context.cluster.accounts.get(accountKey);
      if (account) this.#reviewHolds(account);
      if (!current) this.#accounts.get(accountKey)?.leftovers?.invalidate();
    }
  }

  #onAccount(current: CloudAccount | undefined, previous: CloudAccount | undefined): void {
    for (const account of [previous, current]) if (account) this.#reviewHolds(account);
    const termsOf = (account?: CloudAccount) => [
      account?.metadata.finalizers,
      account?.spec.allowedNamespaces,
    ];
    if (current && !isDeepStrictEqual(termsOf(current), termsOf(previous))) {
      this.#wake(this.#context.cluster.instancesOfAccount(keyOf(current.metadata)));
    }
  }

  #reviewHolds(account: CloudAccount): void {
    this.#queues.cloudaccount.add(keyOf(account.metadata));
    for (const key of secretKeysOf(account)) this.#queues.secret.add(key);
  }

  #onSecret(key: string): void {
    const { cluster } = this.#context;
    for (const accountKey of cluster.accountsOfSecret(key)) this.#queues.cloudaccount.add(accountKey);
    if (cluster.accountsOfSecret(key).size > 0 || cluster.secrets.get(key)?.metadata.finalizers) {
      this.#queues.secret.add(key);
    }
    this.#wake(cluster.instancesOfSecret(key), 'edit');
  }

  #onSweep(
    accountKey: string,
    { inventory, rotation, poll }: Connection,
    { waiting, isScheduled }: Sweep,
  ): void {
    const { cluster } = this.#context;
    const { listing } = inventory;
    this.#queues.cloudaccount.add(accountKey);
    this.#wake(waiting);
    if (!listing || inventory.error) return;

    const keys = [...cluster.instancesOfAccount(accountKey)];
    this.#wake(keys.filter((key) => !poll.has(key) && this.#instances.isBehind(key, listing)));
    const due = isScheduled ? rotation.next(listing).flatMap((id) => [...cluster.instancesOfVm(id)]) : [];
    for (const key of due) this.#instances.markForRead(key);
    this.#wake(due);

    if (!isScheduled) return;
    void this.#accounts
      .get(accountKey)
      ?.leftovers?.refresh(listing)
      .then((hasChanged) => {
        if (hasChanged) this.#queues.cloudaccount.add(accountKey);
      });
  }
}

/** Our own writes to the status must not wake us, but its loss must. */
function isEdit(current: ComputeInstance, previous: ComputeInstance): boolean {
  const inputsOf = ({ metadata }: ComputeInstance) => [
    metadata.generation,
    metadata.deletionTimestamp,
    metadata.annotations,
  ];
  const hasLostFinalizer =
    (current.metadata.finalizers?.length ?? 0) < (previous.metadata.finalizers?.length ?? 0);
  const hasLostStatus = previous.status?.conditions !== undefined && current.status?.conditions === undefined;
  return hasLostFinalizer || hasLostStatus || !isDeepStrictEqual(inputsOf(current), inputsOf(previous));
}

function standingOf({ status }: ComputeInstance): Census['instances'][number] {
  const ready = readyIn(status?.conditions);
  const isStalled = status?.conditions?.some(({ type }) => type === 'Stalled');
  return {
    phase: status?.phase ?? 'Pending',
    reason: ready?.reason ?? 'Progressing',
    state: ready?.status === 'True' ? 'ready' : isStalled ? 'stalled' : 'reconciling',
  };
}
