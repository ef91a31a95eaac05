import type { Step } from '../../../api/operation.ts';
import { DONE } from '../../shared/actions.ts';
import { hopsBy, type PowerVerbs } from '../../shared/power.ts';
import { attachmentOf } from '../instance.ts';
import { action, vmAction } from './action.ts';

const VERBS = {
  start: { from: 'Stopped', to: 'Running', phase: 'Starting' },
  stop: { from: 'Running', to: 'Stopped', phase: 'Stopping' },
} satisfies PowerVerbs<string>;

type Verb = keyof typeof VERBS;

export const setPower = vmAction<{ verb: Verb }>('setPower', {
  isDone: ({ verb }, { vm }) => vm.power === VERBS[verb].to,
  call: ({ verb }) => ({ verb: `:${verb}`, body: {} }),
});

export const powerRoute = hopsBy(VERBS, setPower);

export const restart = vmAction<object>('restart', { call: () => ({ verb: ':restart' }) });

export const restartStep = (): Step =>
  restart.step({}, { summary: 'restart the VM', allowedIn: ['Running', 'Error'], once: true });

/** A disk, by its id or by the key under which an earlier step made it, and the state that it is to be in. */
export interface Plugging {
  disk: string;
  isAttached: boolean;
}

const stopKey = ({ disk, isAttached }: Plugging) => `stop to ${isAttached ? 'attach' : 'detach'} ${disk}`;

/** Only a guest that has booted takes or gives up a disk. This stops one that has not done so. */
export const stopForDisk = action<Plugging>('stopForDisk', {
  async check(session, plugging, context) {
    const { vm, made, attempt } = context;
    const isAttached = attachmentOf(vm, made[plugging.disk] ?? plugging.disk) !== undefined;
    if (!attempt && isAttached === plugging.isAttached) return DONE;
    const progress = await setPower.check(session, { verb: 'stop' }, context);
    return progress.state === 'done' && attempt
      ? { state: 'done', made: { [stopKey(plugging)]: attempt.id } }
      : progress;
  },
  send: (session, _plugging, call) => setPower.send(session, { verb: 'stop' }, call),
});

/** Starts the VM if it was `stopForDisk` that stopped it. */
export const startAfterDisk = action<Plugging>('startAfterDisk', {
  check: (session, plugging, context) =>
    stopKey(plugging) in context.made ? setPower.check(session, { verb: 'start' }, context) : DONE,
  send: (session, _plugging, call) => setPower.send(session, { verb: 'start' }, call),
});
