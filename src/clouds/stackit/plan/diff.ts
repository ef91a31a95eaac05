import { Diff as BaseDiff } from '../../../plan/diff.ts';
import type { Observed } from '../observe.ts';
import type { StackitVm } from '../server.ts';

/** What is found while planning for one VM. When a new VM is planned, the observed VM is the one that it replaces. */
export class Diff<S extends Observed = Observed> extends BaseDiff<S> {
  /** The spec's value. A field that was never set leaves the VM's own, and one that was removed means none. */
  wanted<T>(field: string, asked: T | undefined, present: T | undefined): T | undefined {
    return asked ?? (this.isRemoved(field) ? undefined : present);
  }

  /** The name that the VM is to have. */
  get vmName(): string {
    return this.intent.spec.name ?? this.observed.vm?.raw.name ?? this.intent.objectName;
  }
}

/** For a VM that exists. */
export type VmDiff = Diff<Observed & { vm: StackitVm }>;
