import type { Step } from '../../../api/operation.ts';
import { hopsBy, type PowerVerbs } from '../../shared/power.ts';
import { DONE } from '../../shared/progress.ts';
import * as is from '../../shared/schema.ts';
import { attachmentOf } from '../instance.ts';
import { action, vmAction } from './action.ts';

const VERBS = {
  start: { from: 'Stopped', to: 'Running', phase: 'Starting' },
  stop: { from: 'Running', to: 'Stopped', phase: 'Stopping' },
} satisfies PowerVerbs<string>;

const setPower = vmAction('setPower', is.shape({ verb: is.keyOf(VERBS) }), {
  isDone: ({ verb }, { vm }) => vm.power === VERBS[verb].to,
  call: ({ verb }) => ({ verb: `:${verb}`, body: {} }),
});

export const powerRoute = hopsBy(VERBS, setPower);

const restart = vmAction('restart', is.nothing, { call: () => ({ verb: ':restart' }) });

export const restartStep = (): Step =>
  restart.step({}, { summary: 'restart the VM', allowedIn: ['Running', 'Error'], once: true });

/** A disk, by its id or by the key under which an earlier step made it, and the state that it is to be in. */
const pluggingSchema = is.shape({ disk: is.text, isAttached: is.flag });
export type Plugging = is.Static<typeof pluggingSchema>;

const stopKey = ({ disk, isAttached }: Plugging) => `stop to ${isAttached ? 'attach' : 'detach'} ${disk}`;

/** Only a guest that has booted takes or gives up a disk. This stops one that has not done so. */
export const stopForDisk = action('stopForDisk', pluggingSchema, {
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
export const startAfterDisk = action('startAfterDisk', pluggingSchema, {
  check: (session, plugging, context) =>
    stopKey(plugging) in context.made ? setPower.check(session, { verb: 'start' }, context) : DONE,
  send: (session, _plugging, call) => setPower.send(session, { verb: 'start' }, call),
});
