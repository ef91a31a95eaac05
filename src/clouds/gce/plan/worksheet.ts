import type { Step } from '../../../api/operation.ts';
import type { Difference } from '../../shared/entries.ts';
import { Findings } from '../../shared/findings.ts';
import type { GceVm } from '../instance.ts';
import type { Survey } from '../survey.ts';

/** What is found while planning for one VM. */
export class Worksheet<S extends Survey = Survey> extends Findings<S> {
  /** It is in the spec, or has just been taken out, which puts it back to GCE's default. */
  isManaged(field: string): boolean {
    return field in this.intent.asked || field in this.intent.applied;
  }

  /** Differences that the same steps mend. */
  changeAll(differences: Difference[], impact: 'Live' | 'Restart', steps: Step[]): void {
    for (const { field, from, to } of differences) this.change({ field, from, to, impact, steps });
  }
}

/** For a VM that exists. */
export type Comparing = Worksheet<Survey & { vm: GceVm }>;
