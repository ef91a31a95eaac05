import { CloudError } from '../../../plan/errors.ts';
import * as is from '../../shared/schema.ts';
import { hasSettings } from '../../shared/settings.ts';
import { patched, patchSchema } from '../../shared/values.ts';
import { SETTERS, versionOf } from '../setters.ts';
import { SETTINGS } from '../settings.ts';
import { action, vmAction, type Session } from './action.ts';

/** `implied` is sent along with `patch`, but not waited for. */
const settingsArgs = is.shape({ setter: is.keyOf(SETTERS), patch: patchSchema, 'implied?': patchSchema });

export const applySettings = vmAction('applySettings', settingsArgs, {
  version: ({ setter }) => versionOf(setter),
  isDone: ({ patch }, { vm }) => hasSettings(SETTINGS, vm.raw, patch),
  call: ({ setter, patch, implied }, { vm }) => ({
    verb: setter === 'update' ? undefined : setter,
    version: versionOf(setter),
    ...SETTERS[setter](patched(vm.raw, { ...patch, ...implied })),
  }),
});

/** One "not ready" may only mean that someone else is at work on the VM. */
const REFUSALS_TO_BELIEVE = 3;

export const schedulingNeedsStop = ({ liveRefusals }: Session, vmId: string | undefined) =>
  (liveRefusals.get(vmId ?? '') ?? 0) >= REFUSALS_TO_BELIEVE;

/** Google's documents disagree on whether this needs a stop. If it does, the change is planned again with one. */
export const tryScheduling = action('tryScheduling', settingsArgs, {
  async check(session, args, context) {
    const progress = await applySettings.check(session, args, context);
    if (progress.state === 'done') session.liveRefusals.delete(context.vmId ?? '');
    if (progress.state !== 'todo') return progress;
    if (context.acceptedForMs !== undefined) noteRefusal(session, context.vmId);
    if (!schedulingNeedsStop(session, context.vmId)) return progress;
    return { state: 'overtaken', why: 'GCE changes this scheduling only while the VM is stopped' };
  },

  async send(session, args, call) {
    try {
      return await applySettings.send(session, args, call);
    } catch (error) {
      const isAboutState =
        error instanceof CloudError &&
        (error.kind === 'conflict' ||
          (error.kind === 'invalid' && /\b(stopped|running)\b/i.test(error.message)));
      if (!isAboutState) throw error;
      noteRefusal(session, call.vmId);
      throw new CloudError('conflict', error.message);
    }
  },
});

function noteRefusal({ liveRefusals }: Session, vmId = ''): void {
  liveRefusals.set(vmId, (liveRefusals.get(vmId) ?? 0) + 1);
}
