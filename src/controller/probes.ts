import type { ComputeInstance } from '../api/kinds.ts';
import type { ProbeStatus, ReadinessProbe } from '../api/probe.ts';
import { canonical, jitterOf } from '../plan/digest.ts';
import { addressesOf, afterProbe, isGuestUp, type ProbeRun } from '../plan/readiness.ts';
import type { Clock } from '../runtime/clock.ts';
import { WorkingCopy } from './shared/working-copy.ts';

/** Probes the running VMs that have a `readinessProbe`, and tells when a result changes. */

/** Gives why it failed, if it did. */
export type Probe = (
  address: string,
  probe: ReadinessProbe,
  instance: ComputeInstance,
) => Promise<string | undefined>;

const DEFAULT_PERIOD = 10;

interface Watched extends ProbeRun {
  instance: ComputeInstance;
  spec: ReadinessProbe;
  /** The VM, its address and what is asked of it. A result holds only for these. */
  subject: string;
  address: string | undefined;
  cancel?: () => void;
}

export class Probes {
  readonly #probe: Probe;
  readonly #clock: Clock;
  readonly #onChange: (key: string) => void;
  /** Undefined for an object whose guest has been seen down. */
  readonly #watched = new Map<string, Watched | undefined>();

  constructor(probe: Probe, clock: Clock, onChange: (key: string) => void) {
    this.#probe = probe;
    this.#clock = clock;
    this.#onChange = onChange;
  }

  /** Begins, goes on with or ends the probing of an object, by the status that is about to be stored. */
  follow({ key, object, status }: WorkingCopy<ComputeInstance>): ProbeStatus | undefined {
    const spec = object.spec.readinessProbe;
    const known = this.#watched.get(key);
    const [address] = spec ? addressesOf(status, spec.address) : [];
    const subject = canonical([status.id, address, spec?.httpGet, spec?.tcpSocket]);
    if (known?.subject === subject && spec && isGuestUp(status)) {
      const isSooner = (spec.periodSeconds ?? DEFAULT_PERIOD) < (known.spec.periodSeconds ?? DEFAULT_PERIOD);
      known.spec = spec;
      if (isSooner && known.cancel) this.#schedule(key, known, 0);
      return known.status;
    }

    // A new process goes on from the stored result, and spreads its first probes over one period.
    const stored =
      this.#watched.has(key) || status.observedGeneration !== object.metadata.generation
        ? undefined
        : status.probe;
    this.forget(key);
    if (!spec) return undefined;
    this.#watched.set(key, undefined);
    if (!isGuestUp(status)) return undefined;
    const { initialDelaySeconds = 0, periodSeconds = DEFAULT_PERIOD } = spec;
    const watched: Watched = {
      instance: { ...object, status },
      spec,
      subject,
      address,
      status: stored ?? { result: 'Pending' },
      streak: 0,
    };
    this.#watched.set(key, watched);
    this.#schedule(key, watched, 1000 * (stored ? jitterOf(key) * periodSeconds : initialDelaySeconds));
    return watched.status;
  }

  /** Its last probe has failed, whether or not that has changed the result yet. */
  hasJustFailed(key: string): boolean {
    return (this.#watched.get(key)?.streak ?? 0) < 0;
  }

  forget(key: string): void {
    this.#watched.get(key)?.cancel?.();
    this.#watched.delete(key);
  }

  close(): void {
    for (const key of this.#watched.keys()) this.forget(key);
  }

  #schedule(key: string, watched: Watched, delayMs: number): void {
    watched.cancel?.();
    watched.cancel = this.#clock.after(delayMs, () => void this.#run(key, watched));
  }

  async #run(key: string, watched: Watched): Promise<void> {
    const { instance, spec, address, status: before } = watched;
    const startedAt = this.#clock.now();
    watched.cancel = undefined;
    const failure =
      address === undefined
        ? `the cloud reports no ${(spec.address ?? 'Private').toLowerCase()} address for it`
        : await this.#probe(address, spec, instance);
    if (this.#watched.get(key) !== watched) return;

    Object.assign(watched, afterProbe(watched, spec, failure));
    // Waking up costs several times what a probe does, so all that are due in one second go together.
    const dueAt = 1000 * (Math.round(startedAt / 1000) + (watched.spec.periodSeconds ?? DEFAULT_PERIOD));
    this.#schedule(key, watched, Math.max(dueAt - this.#clock.now(), 0));
    if (watched.status !== before) this.#onChange(key);
  }
}
