import { Diff as BaseDiff } from '../../../plan/diff.ts';
import type { YandexVm } from '../instance.ts';
import type { Observed } from '../observe.ts';

/** What is found while planning for one VM. When a new VM is planned, the observed VM is the one that it replaces. */
export class Diff<S extends Observed = Observed> extends BaseDiff<S> {
  /** The spec's value. A field that was removed from it means `initial`, and one that was never set is not managed. */
  wanted<T>(field: string, value: T | undefined, initial: T): T | undefined {
    return value ?? (this.isRemoved(field) ? initial : undefined);
  }
}

/** For a VM that exists. */
export type VmDiff = Diff<Observed & { vm: YandexVm }>;
