import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../kube/errors.ts';
import { startChild, type Child } from './child.ts';
import type { State } from './state.ts';

const READY_WITHIN_MS = 120_000;
const PROBE_EVERY_MS = 50;

type ProgramName = 'etcd' | 'kube-apiserver' | 'kube-controller-manager';

interface StartOptions {
  /** Throws until the program is ready. */
  probe: () => Promise<void>;
  env?: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** The running programs of one control plane. */
export class Programs {
  readonly crashed: Promise<Error>;
  readonly #state: State;
  readonly #running = new Map<ProgramName, Child>();
  #reportCrash?: (error: Error) => void;
  #crash?: Error;
  #stopped?: Promise<void>;

  constructor(state: State) {
    this.#state = state;
    this.crashed = new Promise((resolve) => (this.#reportCrash = resolve));
  }

  async start(name: ProgramName, path: string, flags: string[], { probe, env, signal }: StartOptions) {
    this.#throwIfOver(signal);
    const child = startChild(path, flags, { logFile: this.#state.logFile(name), env });
    this.#running.set(name, child);
    void child.ended.then(({ summary }) => {
      if (this.#stopped || this.#running.get(name) !== child) return;
      this.#crash ??= child.failure(summary);
      this.#reportCrash?.(this.#crash);
    });

    const deadline = Date.now() + READY_WITHIN_MS;
    for (;;) {
      try {
        await probe();
        return;
      } catch (error) {
        this.#throwIfOver(signal);
        if (Date.now() > deadline) {
          throw child.failure(`was not ready within ${READY_WITHIN_MS / 1000} s (${messageOf(error)})`);
        }
      }
      await delay(PROBE_EVERY_MS);
    }
  }

  /** Only etcd has anything to save. The API server would wait a minute for open watches. */
  async stop(name: ProgramName): Promise<void> {
    const child = this.#running.get(name);
    this.#running.delete(name);
    await child?.stop(name === 'etcd' ? 'SIGTERM' : 'SIGKILL');
  }

  stopAll(): Promise<void> {
    return (this.#stopped ??= (async () => {
      await Promise.all([this.stop('kube-controller-manager'), this.stop('kube-apiserver')]);
      await this.stop('etcd');
      await this.#state.release();
    })());
  }

  #throwIfOver(signal?: AbortSignal): void {
    signal?.throwIfAborted();
    if (this.#crash) throw this.#crash;
    if (this.#stopped) throw new Error('The control plane was stopped.');
  }
}
