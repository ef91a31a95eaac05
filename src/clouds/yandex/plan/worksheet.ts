import { Findings } from '../../shared/findings.ts';
import type { YandexVm } from '../instance.ts';
import type { Survey } from '../survey.ts';

/** What is found while planning for one VM. When a new VM is planned, the survey's is the one that it replaces. */
export class Worksheet<S extends Survey = Survey> extends Findings<S> {
  /** The spec's value. A field that was removed from it means `initial`, and one that was never set is not managed. */
  wanted<T>(field: string, value: T | undefined, initial: T): T | undefined {
    return value ?? (this.isRemoved(field) ? initial : undefined);
  }
}

/** For a VM that exists. */
export type Comparing = Worksheet<Survey & { vm: YandexVm }>;
