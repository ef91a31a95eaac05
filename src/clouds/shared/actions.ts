/** Ties the plain data of a step to the code that sends and checks it. Names and arguments are a stored format. */
import type { Step } from '../../api/operation.ts';
import type { Call, Progress, Receipt, Ref, StepContext, Vm } from '../../plan/cloud.ts';
import { CloudError } from '../../plan/errors.ts';
import { ifFound } from './failures.ts';
import * as is from './schema.ts';

export type StepDetails = Omit<Step, 'action' | 'args'>;

export interface Behaviour<Api, V extends Vm, Args> {
  check(api: Api, args: Args, context: StepContext<V>): Progress | Promise<Progress>;
  send(api: Api, args: Args, call: Call<V>): Promise<Receipt>;
}

export interface Action<Api, V extends Vm, Args> extends Behaviour<Api, V, Args> {
  name: string;
  schema: is.Schema;
  step(args: Args, details: StepDetails): Step;
}

export type OnVm<Context extends StepContext> = Context & { vm: NonNullable<Context['vm']> };

interface VmBehaviour<Api, V extends Vm, Args> {
  check(api: Api, args: Args, context: StepContext<V> & { vm: V }): Progress | Promise<Progress>;
  send(api: Api, args: Args, call: Call<V> & { vm: V }): Promise<Receipt>;
}

/** Gives one cloud's functions for defining actions. The type of an action's arguments follows from its schema. */
export function actionsFor<Api, V extends Vm>() {
  const action = <Args extends object>(
    name: string,
    schema: is.Schema<Args>,
    behaviour: Behaviour<Api, V, NoInfer<Args>>,
  ): Action<Api, V, Args> => ({
    ...behaviour,
    name,
    schema,
    step: (args, details) => ({ action: name, args: { ...args }, ...details }),
  });

  const actionOnVm = <Args extends object>(
    name: string,
    schema: is.Schema<Args>,
    behaviour: VmBehaviour<Api, V, NoInfer<Args>>,
  ) =>
    action(name, schema, {
      check: (api, args, { vm, ...context }) =>
        vm ? behaviour.check(api, args, { ...context, vm }) : gone('the VM'),
      send: (api, args, call) => behaviour.send(api, args, { ...call, vm: existing(call.vm) }),
    });

  return { action, actionOnVm };
}

export function existing<V extends Vm>(vm: V | undefined): V {
  if (vm) return vm;
  throw new CloudError('conflict', 'Someone else deleted the VM');
}

export function idOf(ref: Ref, { made }: Pick<StepContext, 'made'>): string {
  const id = 'id' in ref ? ref.id : made[ref.made];
  if (id === undefined) throw new CloudError('invalid', 'An earlier step has not made what this one needs.');
  return id;
}

export const UNSENT: Progress = { state: 'todo' };
export const PENDING: Progress = { state: 'pending' };
export const DONE: Progress = { state: 'done' };
export const gone = (what: string): Progress => ({ state: 'overtaken', why: `Someone else deleted ${what}` });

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
  return (await ifFound(call)) ?? {};
}

/** For a call that makes something. A reply that names nothing leaves it open whether the thing was made. */
export async function expectingId(call: Promise<Receipt>): Promise<Receipt & { resourceId: string }> {
  const { requestId, resourceId } = await call;
  if (resourceId) return { requestId, resourceId };
  const message = 'The cloud accepted the call, but did not say what it made.';
  throw new CloudError('unavailable', message, { unclear: true, requestId });
}
