/** The control loop of CloudAccounts: keeps a connection for each, and reports on it. */
import type { AccountStatus } from '../../api/account.ts';
import { accountKind, type CloudAccount } from '../../api/kinds.ts';
import { specFaults } from '../../api/manifest.ts';
import { SHARD_LABEL } from '../../api/names.ts';
import { unlessNotFound } from '../../kube/errors.ts';
import type { WorkResult } from '../../kube/queue.ts';
import { keyOf, secrets } from '../../kube/resources.ts';
import type { OpenCloud } from '../../plan/cloud.ts';
import { awaitingReference, conditionsFor, readyIn } from '../../plan/conditions.ts';
import { canonical, digest } from '../../plan/digest.ts';
import { CloudError } from '../../plan/errors.ts';
import { invalidSpec, stalled, type Verdict } from '../../plan/verdict.ts';
import { cloudAccounts } from '../cluster.ts';
import type { Context } from '../context.ts';
import { accountFailure, Connection, syncIntervalMs } from './connection.ts';
import type { Sweep } from './inventory.ts';
import { LeftoverCount } from './leftovers.ts';
import { needsSlot, Slots } from './slots.ts';

const DEFAULT_CONCURRENT_OPERATIONS = 50;

/** An account as its VMs see it. */
export interface Link {
  /** Outlives connections, as operations do. */
  readonly slots: Slots;
  /** The versions of the account and its Secret that the rest was made from. */
  madeFrom?: string;
  /** A digest of all that a connection depends on. It never leaves memory. */
  settings?: string;
  connection?: Connection;
  leftovers?: LeftoverCount;
  /** When this process first saw the account. */
  readonly seenAt: number;
  /** Why there is no connection. */
  refusal?: Verdict;
  /** What its VMs were last told. */
  announced?: string;
}

export interface AccountListeners {
  /** Its health or its settings have changed, or it is gone. */
  onChange(accountKey: string): void;
  onSweep(accountKey: string, connection: Connection, sweep: Sweep): void;
  /** What these objects waited for has come: a slot, or the end of a task in the cloud. */
  onDue: (instanceKeys: string[]) => void;
}

export interface AccountsOptions extends AccountListeners {
  openCloud: OpenCloud;
  shard?: string;
}

export class Accounts {
  readonly #context: Context;
  readonly #options: AccountsOptions;
  readonly #links = new Map<string, Link>();

  constructor(context: Context, options: AccountsOptions) {
    this.#context = context;
    this.#options = options;
  }

  /** The VMs of an account that does not exist fall to the operator that has no shard. */
  isOurs(account: CloudAccount | undefined): boolean {
    return account?.metadata.labels?.[SHARD_LABEL] === this.#options.shard;
  }

  /** Undefined while the account or its Secret has a change that has not been looked at. */
  linkOf(account: CloudAccount): Link | undefined {
    const link = this.#links.get(keyOf(account.metadata));
    return link?.madeFrom === this.#versionsOf(account) ? link : undefined;
  }

  get(key: string): Link | undefined {
    return this.#links.get(key);
  }

  entries(): [key: string, Link][] {
    return [...this.#links];
  }

  async reconcile(key: string): Promise<WorkResult | undefined> {
    const account = this.#context.cluster.accounts.get(key);
    if (!account || !this.isOurs(account)) {
      void this.#links.get(key)?.connection?.close();
      this.#links.delete(key);
      this.#options.onChange(key);
      return undefined;
    }

    const link = this.#links.get(key) ?? { slots: this.#slotsFor(key), seenAt: this.#context.clock.now() };
    this.#links.set(key, link);
    link.slots.releaseAllBut(this.#context.cluster.instancesOfAccount(key));
    const versions = this.#versionsOf(account);
    if (link.madeFrom !== versions) await this.#connect(account, link);
    link.madeFrom = versions;
    const limit = account.spec.limits?.concurrentOperations ?? link.connection?.cloud.concurrentOperations;
    link.slots.setLimit(limit ?? DEFAULT_CONCURRENT_OPERATIONS);

    if (link.refusal?.reason === 'SecretNotFound')
      link.refusal = awaitingReference(link.refusal, account.status, this.#context.clock.now() - link.seenAt);
    const verdict = link.refusal ?? link.connection?.health;
    if (!verdict) return undefined;
    // The wording of a cloud's error may differ at every try, which is not worth a write to each VM.
    const news = canonical([
      versions,
      verdict.state,
      verdict.reason,
      link.connection?.inventory.listing?.location,
    ]);
    if (news !== link.announced) this.#options.onChange(key);
    link.announced = news;
    await this.#report(key, link, verdict);
    return typeof verdict.lookAgain === 'number' ? { requeueAfterMs: verdict.lookAgain } : undefined;
  }

  async close(): Promise<void> {
    await Promise.all([...this.#links.values()].flatMap(({ connection }) => connection?.close() ?? []));
  }

  /** Work that an earlier operator began is counted before any more can start. */
  #slotsFor(accountKey: string): Slots {
    const { cluster } = this.#context;
    const slots = new Slots((waiter) => this.#options.onDue([waiter]));
    for (const key of cluster.instancesOfAccount(accountKey)) {
      if (needsSlot(cluster.instances.get(key)?.status)) slots.keep(key);
    }
    return slots;
  }

  #versionsOf(account: CloudAccount): string {
    const secret = this.#context.cluster.secretOf(account);
    return [account.metadata.uid, account.metadata.generation, secret?.metadata.resourceVersion].join('/');
  }

  async #connect({ metadata, spec, status }: CloudAccount, link: Link): Promise<void> {
    const { cluster, clock, log } = this.#context;
    const { namespace } = metadata;
    const name = spec.credentials.secretRef?.name;
    const secret = name === undefined ? undefined : await cluster.client.get(secrets, { namespace, name });

    // Our own finalizer gives the Secret a new version too, and that is no reason to log in again.
    const { defaults, limits, allowedNamespaces, ...connectionSpec } = spec;
    const faults = specFaults(accountKind, spec);
    const settings = digest(
      [connectionSpec, faults, limits?.requestsPerSecond, secret && { ...secret.data }],
      64,
    );
    if (settings === link.settings) return;
    const ready = readyIn(status?.conditions);
    const hasWorked =
      link.settings === undefined &&
      ready?.status === 'True' &&
      ready.observedGeneration === metadata.generation;
    void link.connection?.close();
    Object.assign(link, { settings, connection: undefined, leftovers: undefined, announced: undefined });

    link.refusal =
      secret || name === undefined
        ? invalidSpec(faults)
        : stalled('SecretNotFound', `The Secret ${name} does not exist in the namespace ${namespace}.`);
    if (link.refusal) return;

    const key = keyOf(metadata);
    const files = Object.entries(secret?.data ?? {}).map(
      ([file, data]) => [file, Buffer.from(data, 'base64')] as const,
    );
    try {
      const connection: Connection = new Connection({
        cloud: this.#options.openCloud(spec, Object.fromEntries(files), namespace),
        intervalMs: syncIntervalMs(spec),
        hasWorked,
        clock,
        log: log.child({ account: key }),
        onSweep: (sweep) => this.#options.onSweep(key, connection, sweep),
        onDue: this.#options.onDue,
      });
      link.connection = connection;
      link.leftovers = new LeftoverCount(this.#context, connection.cloud);
    } catch (error) {
      link.refusal = accountFailure(
        error instanceof CloudError ? error : new CloudError('credentials', 'Cannot read the credentials.'),
      );
    }
  }

  async #report(key: string, { connection, leftovers, madeFrom }: Link, verdict: Verdict): Promise<void> {
    const { cluster, clusterId, clock, events } = this.#context;
    const account = cluster.accounts.get(key);
    if (!account || this.#versionsOf(account) !== madeFrom) return;
    const { generation } = account.metadata;
    const status: AccountStatus = {
      observedGeneration: generation,
      conditions: conditionsFor(verdict, account.status?.conditions, generation, clock.wall()),
      clusterId,
      leftovers: leftovers?.value ?? account.status?.leftovers,
      ...connection?.inventory.listing?.location,
    };
    if (canonical(status) === canonical(account.status ?? {})) return;

    const stored = await unlessNotFound(cluster.client.replaceStatus(cloudAccounts, { ...account, status }));
    if (!stored) return;
    cluster.accounts.remember(stored);
    if (verdict.state !== 'ready') events.record(stored, { type: 'Warning', ...verdict });
  }
}
