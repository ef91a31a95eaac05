import { treating } from '../../shared/failures.ts';
import { DONE, PENDING, UNSENT } from '../../shared/progress.ts';
import * as is from '../../shared/schema.ts';
import type { Flavor } from '../directory.ts';
import type { Server } from '../server.ts';
import { serverAction, submitServerAction } from './action.ts';
import { brokenBy, isInMotion, notThereYet } from './outcome.ts';

/** Confirming sets no task, and frees the old host, which takes its time. */
const CONFIRM_PATIENCE_MS = 600_000;

const SIZES = ['vcpus', 'ram', 'disk'] as const;

export type FlavorRef = Pick<Flavor, 'id' | 'name' | (typeof SIZES)[number]>;

export const flavorRef = ({ id, name, vcpus, ram, disk }: FlavorRef): FlavorRef => ({
  id,
  name,
  vcpus,
  ram,
  disk,
});

/** From microversion 2.47 a server shows no flavor id, and a deleted flavor's name can be given to another. */
export function hasFlavor({ raw: { flavor: held } }: Server, flavor: FlavorRef): boolean {
  if (held?.id !== undefined) return held.id === flavor.id;
  return held?.original_name === flavor.name && SIZES.every((size) => held[size] === flavor[size]);
}

const flavorArgs = is.shape({
  flavor: is.shape({ id: is.text, name: is.text, vcpus: is.number, ram: is.number, disk: is.number }),
});

export const resize = serverAction('resize', flavorArgs, {
  check(api, { flavor }, context) {
    const { vm } = context;
    const isThere = hasFlavor(vm, flavor) && !isInMotion(vm) && vm.power !== 'Error';
    return isThere ? DONE : notThereYet(api, context);
  },
  send: (api, { flavor }, call) => submitServerAction(api, call, { resize: { flavorRef: flavor.id } }),
});

/** Some clouds confirm by themselves, at any moment. Then there is nothing left to send. */
export const confirmResize = serverAction('confirmResize', flavorArgs, {
  check(api, { flavor }, context) {
    const { vm } = context;
    if (vm.power === 'Error') return brokenBy(context);
    if (isInMotion(vm)) return PENDING;
    if (!hasFlavor(vm, flavor)) return { state: 'overtaken', why: 'Someone else reverted the resize' };
    if (vm.raw.status !== 'VERIFY_RESIZE') return DONE;
    if (vm.raw.locked) return { state: 'pending', blockedBy: 'locked' };
    return context.acceptedForMs === undefined ? UNSENT : notThereYet(api, context, CONFIRM_PATIENCE_MS);
  },
  // While an earlier confirmation is at work, a second one gets 400.
  send: (api, _args, call) =>
    treating('invalid', 'conflict', submitServerAction(api, call, { confirmResize: null })),
});
