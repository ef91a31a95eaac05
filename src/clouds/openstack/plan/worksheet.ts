import type { Step } from '../../../api/operation.ts';
import type { Difference } from '../../shared/entries.ts';
import { Findings } from '../../shared/findings.ts';
import { SINCE, type Feature } from '../features.ts';
import type { Server } from '../server.ts';
import type { Survey } from '../survey.ts';
import type { Demand } from './quota.ts';

export type { Difference };

/** What is found while planning for one VM. */
export class Worksheet<S extends Survey = Survey> extends Findings<S> {
  readonly demands: Demand[] = [];
  /** Steps of a creation that need nothing which the VM being replaced holds. */
  readonly independent = new Set<Step>();

  has(feature: Feature): boolean {
    return this.survey.microversion >= SINCE[feature];
  }

  demand(demand: Demand): void {
    this.demands.push(demand);
  }
}

/** For a VM that exists. */
export type Comparing = Worksheet<Survey & { server: Server }>;
