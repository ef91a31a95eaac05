import type { Difference } from '../../shared/entries.ts';
import { Findings } from '../../shared/findings.ts';
import type { YandexVm } from '../instance.ts';
import type { Survey } from '../survey.ts';

/** What is found while planning for one VM. When a new VM is planned, the survey's is the one that it replaces. */
export class Worksheet<S extends Survey = Survey> extends Findings {
  readonly survey: S;
  /** Differences that only a new VM can mend. */
  readonly replacing: Difference[] = [];

  constructor(survey: S) {
    super(survey.intent);
    this.survey = survey;
  }

  replace(difference: Difference): void {
    if (this.isCompared(difference.field)) this.replacing.push(difference);
  }

  isReplacing(field: string): boolean {
    return this.replacing.some((difference) => difference.field === field);
  }

  /** Whatever obstacle `plan` runs into holds back the changes of `fields` too. */
  serving<T>(fields: string[], plan: () => T): T {
    const known = this.obstacles.length;
    const result = plan();
    for (const obstacle of this.obstacles.slice(known)) obstacle.blocks = [obstacle.field, ...fields];
    return result;
  }

  /** The spec's value. A field that was removed from it means `initial`, and one that was never set is not managed. */
  wanted<T>(field: string, value: T | undefined, initial: T): T | undefined {
    return value ?? (this.isRemoved(field) ? initial : undefined);
  }

  /** For a field that is not read back: what it asked for before, and now. */
  edit(field: string): Difference {
    return { field, from: this.intent.applied[field], to: this.intent.asked[field] };
  }
}

/** For a VM that exists. */
export type Comparing = Worksheet<Survey & { vm: YandexVm }>;
