import type { Step } from '../../../api/operation.ts';
import { Diff as BaseDiff, type Difference } from '../../../plan/diff.ts';
import type { GceVm } from '../instance.ts';
import type { Observed } from '../observe.ts';

/** What is found while planning for one VM. */
export class Diff<S extends Observed = Observed> extends BaseDiff<S> {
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
export type VmDiff = Diff<Observed & { vm: GceVm }>;
