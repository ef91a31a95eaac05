import type { Step } from '../../../api/operation.ts';
import type { Difference } from '../../shared/entries.ts';
import { Findings } from '../../shared/findings.ts';
import { SINCE, type Feature } from '../features.ts';
import type { Server } from '../server.ts';
import type { Survey } from '../survey.ts';
import type { Demand } from './quota.ts';

export type { Difference };

/** What is found while planning for one VM. */
export class Worksheet<S extends Survey = Survey> extends Findings {
  readonly survey: S;
  readonly demands: Demand[] = [];
  /** Differences that only a new VM can mend. */
  readonly replacing: Difference[] = [];
  /** Steps of a creation that need nothing which the VM being replaced holds. */
  readonly independent = new Set<Step>();

  constructor(survey: S) {
    super(survey.intent);
    this.survey = survey;
  }

  has(feature: Feature): boolean {
    return this.survey.microversion >= SINCE[feature];
  }

  demand(demand: Demand): void {
    this.demands.push(demand);
  }

  replace(difference: Difference): void {
    if (this.isCompared(difference.field)) this.replacing.push(difference);
  }

  /** Whatever obstacle `plan` runs into holds back the change of `field` too. */
  serving<T>(field: string, plan: () => T): T {
    const known = this.obstacles.length;
    const result = plan();
    for (const obstacle of this.obstacles.slice(known)) obstacle.blocks = [obstacle.field, field];
    return result;
  }

  /** For a field that cannot be read back: what it asked for before, and now. */
  edit(field: string): Difference {
    return { field, from: this.intent.applied[field], to: this.intent.asked[field] };
  }
}

/** For a VM that exists. */
export type Comparing = Worksheet<Survey & { server: Server }>;
