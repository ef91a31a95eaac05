import { Findings } from '../../shared/findings.ts';
import type { IecVm } from '../server.ts';
import type { Survey } from '../survey.ts';

/** What is found while planning for one VM. When a new VM is planned, the survey's is the one that it replaces. */
export class Worksheet<S extends Survey = Survey> extends Findings<S> {}

/** For a VM that exists. */
export type Comparing = Worksheet<Survey & { vm: IecVm }>;
