import type { Step } from '../../../api/operation.ts';
import { Diff as BaseDiff } from '../../../plan/diff.ts';
import { SINCE, type Feature } from '../features.ts';
import type { Observed } from '../observe.ts';
import type { Server } from '../server.ts';
import type { Demand } from './quota.ts';

/** What is found while planning for one VM. */
export class Diff<S extends Observed = Observed> extends BaseDiff<S> {
  readonly demands: Demand[] = [];
  /** Steps of a creation that need nothing which the VM being replaced holds. */
  readonly independent = new Set<Step>();

  /** What the new VM may lack, in whole sentences. A replacement then needs approval. */
  readonly warnings: string[] = [];

  has(feature: Feature): boolean {
    return this.observed.microversion >= SINCE[feature];
  }

  demand(demand: Demand): void {
    this.demands.push(demand);
  }
}

/** For a VM that exists. */
export type VmDiff = Diff<Observed & { server: Server }>;
