import { find, type Call } from '../compute/call.ts';
import { change } from '../compute/operations.ts';
import type { Work } from '../compute/work.ts';
import type { Instance, Status } from '../model.ts';
import { notReady } from '../protocol/errors.ts';

export const STOPPED: Status[] = ['TERMINATED', 'STOPPED'];
export const RUNNING_OR_STOPPED: Status[] = ['RUNNING', ...STOPPED];
export const AT_REST: Status[] = ['SUSPENDED', ...RUNNING_OR_STOPPED];

export const findInstance = (call: Call, name: string) =>
  find(call, call.project.instances, 'instances', name);

/** The handler of an operation that an instance takes only in these states. */
export function action(type: string, states: Status[], plan: (call: Call, instance: Instance) => Work) {
  return (call: Call, name: string) => {
    const instance = findInstance(call, name);
    return change(call, type, instance, () => {
      if (!states.includes(instance.status)) throw notReady(instance.path);
      return plan(call, instance);
    });
  };
}
