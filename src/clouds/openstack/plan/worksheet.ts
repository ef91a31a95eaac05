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

  /** For a field that cannot be read back: what it asked for before, and now. */
  edit(field: string): Difference {
    return { field, from: this.intent.applied[field], to: this.intent.asked[field] };
  }
}

/** For a VM that exists. */
export type Comparing = Worksheet<Survey & { server: Server }>;
