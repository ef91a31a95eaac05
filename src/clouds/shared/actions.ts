/** Ties the plain data of a step to the code that sends and checks it. Names and arguments are a stored format. */
import type { Step } from '../../api/operation.ts';
import type { Call, Progress, Receipt, Ref, StepContext, Vm } from '../../plan/cloud.ts';
import { CloudError } from '../../plan/errors.ts';

export type StepDetails = Omit<Step, 'action' | 'args'>;

export interface Behaviour<Api, V extends Vm, Args> {
  check(api: Api, args: Args, context: StepContext<V>): Progress | Promise<Progress>;
  send(api: Api, args: Args, call: Call<V>): Promise<Receipt>;
}

export interface Action<Api, V extends Vm, Args> extends Behaviour<Api, V, Args> {
  name: string;
  step(args: Args, details: StepDetails): Step;
}

export function defineAction<Api, V extends Vm, Args extends object>(
  name: string,
  behaviour: Behaviour<Api, V, Args>,
): Action<Api, V, Args> {
  return { ...behaviour, name, step: (args, details) => ({ action: name, args: { ...args }, ...details }) };
}

export function idOf(ref: Ref, { made }: Pick<StepContext, 'made'>): string {
  const id = 'id' in ref ? ref.id : made[ref.made];
  if (id === undefined) throw new CloudError('invalid', 'An earlier step has not made what this one needs.');
  return id;
}

export const UNSENT: Progress = { state: 'todo' };
export const PENDING: Progress = { state: 'pending' };
export const DONE: Progress = { state: 'done' };

/** How long a read may lag behind an accepted call. */
export const STALE_READ_MS = 5000;

/** For a call that has had its effect by the time that it is answered. */
export function whenVisible(isVisible: boolean, { acceptedForMs }: StepContext): Progress {
  if (isVisible) return DONE;
  if (acceptedForMs === undefined) return UNSENT;
  if (acceptedForMs < STALE_READ_MS) return PENDING;
  return { state: 'overtaken', why: 'The cloud accepted a change, but does not show it' };
}

/** For a call that removes something, which someone else may have done first. */
export async function unlessGone(call: Promise<Receipt>): Promise<Receipt> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof CloudError && error.kind === 'notFound') return {};
    throw error;
  }
}
