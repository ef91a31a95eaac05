import { computeInstances } from '../../src/controller/cluster.ts';
import type { KubeClient } from '../../src/kube/client.ts';
import { Informer } from '../../src/kube/informer.ts';
import { readyIn } from '../../src/plan/conditions.ts';
import { systemClock } from '../../src/runtime/clock.ts';
import { createLogger } from '../../src/runtime/log.ts';
import { inBulk, until } from './pace.ts';

interface Sight {
  vmId?: string;
  /** When the watch first showed it Ready at its present generation. */
  readyAt?: number;
  generation: number;
  /** Stored versions after the first. */
  writes: number;
}

/** The ComputeInstances of one namespace, as a user writes and watches them. */
export class Fleet {
  readonly #client: KubeClient;
  readonly #namespace: string;
  readonly #sights = new Map<string, Sight>();
  /** The generation of our latest write to each. */
  readonly #written = new Map<string, number>();
  #stall?: string;

  constructor(client: KubeClient, namespace: string) {
    this.#client = client;
    this.#namespace = namespace;
  }

  /** It covers all namespaces, so that a floor's writes have a watcher too. */
  async watch(signal: AbortSignal) {
    const settings = { client: this.#client, clock: systemClock, log: createLogger('silent') };
    const informer = new Informer({ ...settings, resource: computeInstances });
    informer.onChange((current, previous) => {
      const { namespace, name } = (current ?? previous).metadata;
      if (namespace !== this.#namespace) return;
      if (current) this.#see(current);
      else this.#sights.delete(name);
    });
    void informer.run(signal);
    await informer.synced;
  }

  sightOf(name: string): Sight {
    return this.#sights.get(name);
  }

  get(name: string) {
    return this.#client.get(computeInstances, this.#ref(name));
  }

  create(names: string[], spec: object) {
    return inBulk(names, async (name) => {
      await this.#client.create(computeInstances, { metadata: this.#ref(name), spec });
      this.#written.set(name, 1);
    });
  }

  async edit(name: string, spec: object) {
    const { metadata } = await this.#client.patch(computeInstances, this.#ref(name), { spec });
    this.#written.set(name, metadata.generation);
  }

  delete(names: string[]) {
    return inBulk(names, (name) => this.#client.delete(computeInstances, this.#ref(name)));
  }

  ready(names: string[]) {
    return this.#all(names, 'Ready', (name) => {
      const { readyAt, generation } = this.sightOf(name) ?? {};
      return readyAt !== undefined && generation >= this.#written.get(name);
    });
  }

  gone(names: string[]) {
    return this.#all(names, 'gone', (name) => !this.#sights.has(name));
  }

  #all(names: string[], state: string, holds: (name: string) => boolean) {
    let left = names;
    return until(
      `${names.length} objects are ${state}`,
      () => {
        if (this.#stall) throw new Error(this.#stall);
        left = left.filter((name) => !holds(name));
        return left.length === 0;
      },
      Math.max(10, names.length / 50),
    );
  }

  #see({ metadata: { name, generation }, status }) {
    const earlier = this.sightOf(name);
    const isReady =
      readyIn(status?.conditions)?.status === 'True' && status.observedGeneration === generation;
    this.#sights.set(name, {
      vmId: status?.id ?? status?.operation?.vmId,
      readyAt: isReady ? (earlier?.readyAt ?? Date.now()) : undefined,
      generation,
      writes: earlier ? earlier.writes + 1 : 0,
    });
    const stalled = status?.conditions?.find(({ type }) => type === 'Stalled');
    if (stalled) this.#stall = `${name} has stalled: ${stalled.message}`;
  }

  #ref(name: string) {
    return { namespace: this.#namespace, name };
  }
}
