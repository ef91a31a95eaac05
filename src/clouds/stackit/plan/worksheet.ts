import { Findings } from '../../shared/findings.ts';
import type { StackitVm } from '../server.ts';
import type { Survey } from '../survey.ts';

/** What is found while planning for one VM. When a new VM is planned, the survey's is the one that it replaces. */
export class Worksheet<S extends Survey = Survey> extends Findings<S> {
  /** The spec's value. A field that was never set leaves the VM's own, and one that was removed means none. */
  wanted<T>(field: string, asked: T | undefined, present: T | undefined): T | undefined {
    return asked ?? (this.isRemoved(field) ? undefined : present);
  }

  /** The name that the VM is to have. */
  get vmName(): string {
    return this.intent.spec.name ?? this.survey.vm?.raw.name ?? this.intent.objectName;
  }
}

/** For a VM that exists. */
export type Comparing = Worksheet<Survey & { vm: StackitVm }>;
