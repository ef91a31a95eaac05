import type { Power, Step } from '../../../api/operation.ts';
import type { PowerHop } from '../../../plan/cloud.ts';
import { hopsBy, type PowerVerbs } from '../../shared/power.ts';
import * as is from '../../shared/schema.ts';
import type { StackitVm } from '../server.ts';
import { serverAction } from './action.ts';

const VERBS = {
  start: { from: ['Stopped', 'Shelved'], to: 'Running', phase: 'Starting' },
  stop: { from: ['Running'], to: 'Stopped', phase: 'Stopping' },
  deallocate: { from: ['Running', 'Stopped'], to: 'Shelved', phase: 'Shelving' },
} satisfies PowerVerbs<string>;

export const setPower = serverAction('setPower', is.shape({ verb: is.keyOf(VERBS) }), {
  isDone: ({ verb }, { vm }) => vm.power === VERBS[verb].to,
  call: ({ verb }) => ({ method: 'POST', path: `/${verb}` }),
});

/** A soft reboot leaves no trace but the server's time of update, which was `since` when this was planned. */
const reboot = serverAction('reboot', is.shape({ action: is.oneOf('soft', 'hard'), 'since?': is.text }), {
  beginsInError: true,
  async isDone({ action, since }, { vm, attempt, acceptedForMs }, api) {
    if (!attempt || vm.power !== 'Running') return false;
    if (acceptedForMs === undefined) return action === 'hard' || vm.raw.updatedAt !== since;
    return ((await api.job(attempt))?.state ?? 'succeeded') === 'succeeded';
  },
  call: ({ action }) => ({ method: 'POST', path: '/reboot', query: { action } }),
});

const hardReboot = (): Step =>
  reboot.step(
    { action: 'hard' },
    { summary: 'hard-reboot the VM', phase: 'Rebooting', allowedIn: ['Error'], once: true },
  );

/** A guest that is not running is left so. */
export function rebootSteps({ power, raw }: StackitVm): Step[] {
  if (power !== 'Running') return power === 'Error' ? [hardReboot()] : [];
  return [
    reboot.step(
      { action: 'soft', since: raw.updatedAt },
      { summary: 'reboot the VM', allowedIn: [power], once: true },
    ),
  ];
}

const hop = hopsBy(VERBS, setPower);

export function powerRoute(from: Power, to: Power): PowerHop[] {
  if (from === 'Error' && to !== 'Error')
    return [{ to: 'Running', step: hardReboot() }, ...hop('Running', to)];
  if (from !== 'Shelved' || to !== 'Stopped') return hop(from, to);
  // STACKIT has no call for this.
  return [...hop(from, 'Running'), ...hop('Running', to)].map((detour) => ({ ...detour, impact: 'Restart' }));
}
