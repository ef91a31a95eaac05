import { isDeepStrictEqual } from 'node:util';
import { sleep, type Clock } from '../runtime/clock.ts';
import type { Logger } from '../runtime/log.ts';
import type { KubeClient } from './client.ts';
import { isAlreadyExists, isConflict, messageOf } from './errors.ts';
import { keyOf, leases, type Lease } from './resources.ts';

export interface LeaderElectionOptions {
  client: KubeClient;
  lease: { namespace: string; name: string };
  /** No two running candidates may share it. */
  identity: string;
  /** A whole number. The renew deadline is 2/3 of it and the retry period 2/15. Default: 15. */
  leaseSeconds?: number;
  clock: Clock;
  log: Logger;
}

/** Another's claim, as a standby has seen it. */
interface ObservedClaim {
  spec: Lease['spec'];
  expired: boolean;
  stopTimer: () => void;
}

const MAX_STANDBY_POLL_MS = 1000;

/** One term of leadership on a Lease, by the rules of client-go's leaderelection package. */
export class LeaderElection {
  readonly #client: KubeClient;
  readonly #ref: LeaderElectionOptions['lease'];
  readonly #identity: string;
  readonly #clock: Clock;
  readonly #log: Logger;
  readonly #leaseSeconds: number;
  readonly #renewDeadlineMs: number;
  readonly #retryMs: number;
  #leadsUntil?: number;
  /** Why the term is over. */
  #ended?: string;
  #observed?: ObservedClaim;
  #lastClaim?: Promise<unknown>;
  #lastFailure?: string;

  constructor({ client, lease, identity, leaseSeconds = 15, clock, log }: LeaderElectionOptions) {
    this.#client = client;
    this.#ref = lease;
    this.#identity = identity;
    this.#clock = clock;
    this.#log = log.child({ lease: keyOf(lease), identity });
    this.#leaseSeconds = leaseSeconds;
    this.#renewDeadlineMs = Math.round((leaseSeconds * 1000 * 2) / 3);
    this.#retryMs = Math.round((leaseSeconds * 1000 * 2) / 15);
  }

  /** Asks the clock, since a process that was frozen runs code before its timers. Once lost, lost for good. */
  get isLeading(): boolean {
    if (this.#leadsUntil === undefined) return false;
    if (this.#clock.now() >= this.#leadsUntil) this.#expire();
    return this.#ended === undefined;
  }

  /** Resolves true on becoming leader, false if the signal aborts first. Survives API errors. */
  async acquire(signal: AbortSignal): Promise<boolean> {
    const pollMs = Math.min(this.#retryMs, MAX_STANDBY_POLL_MS);
    while (!signal.aborted && !this.isLeading && !this.#ended) {
      await this.#waitFor(this.#takeIfFree(signal), this.#renewDeadlineMs, signal);
      if (this.#leadsUntil === undefined) await sleep(this.#clock, pollMs, signal);
    }
    this.#observed?.stopTimer();
    this.#observed = undefined;
    return this.isLeading;
  }

  /** Renews until the signal aborts (resolves), or leadership is lost (rejects). */
  async hold(signal: AbortSignal): Promise<void> {
    const withinTerm = (ms: number) => Math.min(ms, (this.#leadsUntil ?? 0) - this.#clock.now());
    while (!signal.aborted) {
      if (!this.isLeading) {
        throw new Error(`Lost the Lease ${keyOf(this.#ref)}: ${this.#ended ?? 'it was never acquired'}.`);
      }
      // Half the deadline, so that one request on a dead connection does not cost the term.
      await this.#waitFor(this.#renew(), withinTerm(this.#renewDeadlineMs / 2), signal);
      if (!this.#ended) await sleep(this.#clock, withinTerm(this.#retryMs), signal);
    }
  }

  /** Hands the Lease back if we still hold it, so that a standby leads at once. Never rejects. */
  async release(): Promise<void> {
    this.#ended ??= 'it was released';
    if (this.#lastClaim) await this.#waitFor(this.#handBack(), this.#renewDeadlineMs / 2);
  }

  async #takeIfFree(signal: AbortSignal): Promise<void> {
    const lease = await this.#client.get(leases, this.#ref);
    if (signal.aborted || this.#ended || this.#leadsUntil !== undefined || !this.#isFree(lease)) return;
    const until = await this.#claim(lease);
    // A reply this late proves nothing about the present. The next poll finds our name and claims again.
    if (this.#clock.now() >= until) return;
    this.#leadsUntil ??= until;
    this.#log.info('Became the leader');
  }

  /** The holder's timestamps come from another clock, so only our own wait counts. */
  #isFree(lease: Lease | undefined): boolean {
    // A holder does not know at once that its Lease was deleted.
    if (!lease) return this.#observed?.expired ?? true;
    const { spec } = lease;
    if (!spec?.holderIdentity || spec.holderIdentity === this.#identity) return true;
    if (this.#observed && isDeepStrictEqual(this.#observed.spec, spec)) return this.#observed.expired;

    if (this.#observed?.spec?.holderIdentity !== spec.holderIdentity) {
      this.#log.info({ leader: spec.holderIdentity }, 'Standing by');
    }
    this.#observed?.stopTimer();
    // A timer, unlike the time of day, does not jump when the machine's clock is set.
    const durationMs = (spec.leaseDurationSeconds ?? this.#leaseSeconds) * 1000;
    const observed: ObservedClaim = {
      spec,
      expired: false,
      stopTimer: this.#clock.after(durationMs, () => (observed.expired = true)),
    };
    this.#observed = observed;
    return false;
  }

  async #renew(): Promise<void> {
    const lease = await this.#client.get(leases, this.#ref);
    const holder = lease?.spec?.holderIdentity;
    if (lease && holder !== this.#identity) {
      this.#ended ??= holder ? `"${holder}" holds it now` : 'its holder was cleared';
    }
    if (this.isLeading) this.#extendTerm(await this.#claim(lease));
  }

  #extendTerm(until: number): void {
    if (this.isLeading) this.#leadsUntil = Math.max(until, this.#leadsUntil ?? until);
  }

  /** Writes our name over the version that was read. Returns until when that lets us lead. */
  async #claim(lease: Lease | undefined): Promise<number> {
    const sentAt = this.#clock.now();
    const now = microTime(this.#clock.wall());
    const takeover = lease?.spec?.holderIdentity !== this.#identity && {
      acquireTime: now,
      leaseTransitions: lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0,
    };
    const spec = {
      holderIdentity: this.#identity,
      leaseDurationSeconds: this.#leaseSeconds,
      renewTime: now,
      ...takeover,
    };
    this.#lastClaim = lease
      ? this.#overwrite(lease, spec)
      : this.#client.create(leases, { metadata: this.#ref, spec });
    await this.#lastClaim;
    return sentAt + this.#renewDeadlineMs;
  }

  async #handBack(): Promise<void> {
    // A claim that is still on its way would put our name back.
    await Promise.allSettled([this.#lastClaim]);
    for (;;) {
      const lease = await this.#client.get(leases, this.#ref);
      if (lease?.spec?.holderIdentity !== this.#identity) return;
      const now = microTime(this.#clock.wall());
      try {
        await this.#overwrite(lease, {
          holderIdentity: '',
          leaseDurationSeconds: 1,
          acquireTime: now,
          renewTime: now,
        });
        return;
      } catch (error) {
        if (!isConflict(error)) throw error;
      }
    }
  }

  #overwrite({ metadata: { resourceVersion } }: Lease, spec: Lease['spec']): Promise<Lease> {
    return this.#client.patch(leases, this.#ref, { metadata: { resourceVersion }, spec });
  }

  /** Logs the attempt's failure. One that outlasts the wait goes on, fenced by its resourceVersion. */
  async #waitFor(attempt: Promise<void>, limitMs: number, signal?: AbortSignal): Promise<void> {
    const finished = new AbortController();
    const finish = () => finished.abort();
    signal?.addEventListener('abort', finish);
    void attempt
      .then(
        () => (this.#lastFailure = undefined),
        (error: unknown) => this.#report(error),
      )
      .finally(finish);
    await sleep(this.#clock, limitMs, finished.signal);
    signal?.removeEventListener('abort', finish);
  }

  #report(error: unknown): void {
    // Another candidate wrote first, which the next read shows.
    if (isConflict(error) || isAlreadyExists(error)) return;
    const failure = messageOf(error);
    if (failure !== this.#lastFailure) this.#log.error({ error: failure }, 'Cannot read or write the Lease');
    this.#lastFailure = failure;
  }

  #expire(): void {
    const cause = this.#lastFailure ? ` (${this.#lastFailure})` : '';
    this.#ended ??= `it was not renewed within ${this.#renewDeadlineMs / 1000} s${cause}`;
  }
}

/** The API server parses a MicroTime only with exactly six fractional digits. */
function microTime(ms: number): string {
  return new Date(ms).toISOString().replace('Z', '000Z');
}
