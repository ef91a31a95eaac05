import { crdName, fieldsMissingFrom } from '../api/crd.ts';
import { KINDS, type Kind } from '../api/kinds.ts';
import { VERSION } from '../api/names.ts';
import type { KubeClient } from '../kube/client.ts';
import { messageOf } from '../kube/errors.ts';
import { customResourceDefinitions } from '../kube/resources.ts';
import { sleep, type Clock } from '../runtime/clock.ts';
import type { Logger } from '../runtime/log.ts';

const CHECK_EVERY_MS = 60_000;
const CHECK_WHILE_WRONG_MS = 2000;

/** Checks that our own CRDs are installed and current. It polls, so that it needs no right to list everyone's. */
export class InstalledCrds {
  readonly #client: KubeClient;
  readonly #log: Logger;
  readonly #onChange: () => void;
  #problem: string | undefined = 'The CRDs have not been read yet.';

  constructor(client: KubeClient, log: Logger, onChange: () => void) {
    this.#client = client;
    this.#log = log;
    this.#onChange = onChange;
  }

  /** Why no cloud may be changed: the API server would drop part of what we write down. */
  get problem(): string | undefined {
    return this.#problem;
  }

  async check(): Promise<void> {
    const problems = await Promise.all(KINDS.map((kind) => this.#problemWith(kind)));
    const problem = problems.find(Boolean);
    if (problem === this.#problem) return;
    this.#problem = problem;
    if (problem) this.#log.error(problem);
    this.#onChange();
  }

  /** Call `check` once before it. */
  async poll(clock: Clock, signal: AbortSignal): Promise<void> {
    for (;;) {
      await sleep(clock, this.#problem ? CHECK_WHILE_WRONG_MS : CHECK_EVERY_MS, signal);
      if (signal.aborted) return;
      await this.check().catch((error: unknown) => {
        this.#log.error({ error: messageOf(error) }, 'Cannot read the CRDs');
      });
    }
  }

  /** Read afresh: the CRD is marked before its objects are, and a cache could show them in either order. */
  async isBeingDeleted(kind: Kind): Promise<boolean> {
    const crd = await this.#client.get(customResourceDefinitions, { name: crdName(kind) });
    return !crd || crd.metadata.deletionTimestamp !== undefined;
  }

  async #problemWith(kind: Kind): Promise<string | undefined> {
    const name = crdName(kind);
    const advice = 'Apply the CRDs of this release of Drover.';
    const crd = await this.#client.get(customResourceDefinitions, { name });
    if (!crd) return `The CRD ${name} is not installed. ${advice}`;

    const version = crd.spec.versions.find((served) => served.name === VERSION);
    const installed = version?.schema?.openAPIV3Schema;
    const missing = (['spec', 'status'] as const).flatMap((part) =>
      fieldsMissingFrom(installed?.properties?.[part], kind[part], part),
    );
    if (missing.length === 0) return undefined;
    return `The CRD ${name} is older than the operator: it lacks ${missing.slice(0, 3).join(', ')}. No VM is changed meanwhile. ${advice}`;
  }
}
