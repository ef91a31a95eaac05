/** What can change on the server itself. */
import { CloudError } from '../../../plan/errors.ts';
import { editsSchema, hasEdits } from '../../shared/edits.ts';
import * as is from '../../shared/schema.ts';
import { action, serverAction } from './action.ts';

/** STACKIT merges these maps into the server's, so others' keys are never at risk. */
export const update = serverAction(
  'update',
  is.partial({ name: is.text, labels: editsSchema, metadata: editsSchema }),
  {
    isImmediate: true,
    isDone: ({ name, labels = {}, metadata = {} }, { vm }) =>
      (name ?? vm.raw.name) === vm.raw.name && hasEdits(vm.labels, labels) && hasEdits(vm.metadata, metadata),
    call: (body) => ({ method: 'PATCH', path: '', body }),
  },
);

export const setServiceAccount = serverAction(
  'setServiceAccount',
  is.shape({ mail: is.text, isAttached: is.flag }),
  {
    isDone: ({ mail, isAttached }, { vm }) =>
      (vm.raw.serviceAccountMails ?? []).includes(mail) === isAttached,
    call: ({ mail, isAttached }) => ({
      method: isAttached ? 'PUT' : 'DELETE',
      path: `/service-accounts/${encodeURIComponent(mail)}`,
    }),
  },
);

const resizeArgs = is.shape({ machineType: is.text });

/** ACTIVE proves nothing: it shows before a resize begins, and after one that has failed. */
const resizing = serverAction('resize', resizeArgs, {
  isDone: ({ machineType }, { vm }) => vm.raw.machineType === machineType,
  call: (body) => ({ method: 'POST', path: '/resize', body }),
});

/** If STACKIT turns down a stopped VM, the change is planned again for when that next runs. */
export const resize = action(resizing.name, resizeArgs, {
  check(session, args, context) {
    const isRefused = context.vm && session.unresizable.has(context.vm.fingerprint);
    if (isRefused) return { state: 'overtaken', why: 'STACKIT does not resize the VM while it is stopped' };
    return resizing.check(session, args, context);
  },
  async send(session, args, call) {
    try {
      return await resizing.send(session, args, call);
    } catch (error) {
      if (error instanceof CloudError && error.kind === 'conflict' && call.vm?.power === 'Stopped')
        session.unresizable.set(call.vm.fingerprint, true);
      throw error;
    }
  },
});
