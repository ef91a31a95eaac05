import { DONE, PENDING, TODO } from '../../shared/actions.ts';
import type { Named } from '../../shared/names.ts';
import type { Server } from '../server.ts';
import { serverAction, submitServerAction, treating } from './action.ts';
import { brokenBy, isInMotion, notThereYet } from './outcome.ts';

/** Confirming sets no task, and frees the old host, which takes its time. */
const CONFIRM_PATIENCE_MS = 600_000;

export function hasFlavor({ raw }: Server, { id, name }: Named): boolean {
  return raw.flavor?.id === undefined ? raw.flavor?.original_name === name : raw.flavor.id === id;
}

export const resize = serverAction<{ flavor: Named }>('resize', {
  check(api, { flavor }, context) {
    const { vm } = context;
    const isThere = hasFlavor(vm, flavor) && !isInMotion(vm) && vm.power !== 'Error';
    return isThere ? DONE : notThereYet(api, context);
  },
  send: (api, { flavor }, call) => submitServerAction(api, call, { resize: { flavorRef: flavor.id } }),
});

/** Some clouds confirm by themselves, at any moment. Then there is nothing left to send. */
export const confirmResize = serverAction<{ flavor: Named }>('confirmResize', {
  check(api, { flavor }, context) {
    const { vm } = context;
    if (vm.power === 'Error') return brokenBy(context);
    if (isInMotion(vm)) return PENDING;
    if (!hasFlavor(vm, flavor)) return { state: 'overtaken', why: 'Someone else reverted the resize' };
    if (vm.raw.status !== 'VERIFY_RESIZE') return DONE;
    return context.acceptedForMs === undefined ? TODO : notThereYet(api, context, CONFIRM_PATIENCE_MS);
  },
  // While an earlier confirmation is at work, a second one gets 400.
  send: (api, _args, call) =>
    treating('invalid', 'conflict', submitServerAction(api, call, { confirmResize: null })),
});
