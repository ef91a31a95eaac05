/** What can change on the server itself. */
import { editsSchema, hasEdits } from '../../shared/edits.ts';
import * as is from '../../shared/schema.ts';
import { serverAction } from './action.ts';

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

/** ACTIVE proves nothing: it shows before a resize begins, and after one that has failed. */
export const resize = serverAction('resize', is.shape({ machineType: is.text }), {
  mayNeedRunning: 'resize the VM',
  isDone: ({ machineType }, { vm }) => vm.raw.machineType === machineType,
  call: (body) => ({ method: 'POST', path: '/resize', body }),
});
