import { Diff as BaseDiff } from '../../../plan/diff.ts';
import type { Observed } from '../observe.ts';
import type { IecVm } from '../server.ts';

/** What is found while planning for one VM. When a new VM is planned, the observed VM is the one that it replaces. */
export class Diff<S extends Observed = Observed> extends BaseDiff<S> {}

/** For a VM that exists. */
export type VmDiff = Diff<Observed & { vm: IecVm }>;
