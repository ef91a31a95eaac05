import { unlessGone } from '../../shared/actions.ts';
import { DONE, PENDING, whenVisible } from '../../shared/progress.ts';
import * as is from '../../shared/schema.ts';
import { action, whenOverdue } from './action.ts';

/** `mayErase` are the disks that the plan has listed. IEC takes along all that the VM has. */
export const deleteVm = action('deleteVm', is.shape({ id: is.text, mayErase: is.texts }), {
  check(_session, { mayErase }, context) {
    const { vm } = context;
    if (!vm) return DONE;
    if (vm.raw['OS-EXT-STS:task_state'] === 'deleting') return PENDING;
    if (vm.activity.kind === 'held') return { state: 'pending', blockedBy: vm.activity.doing };
    const unplanned = vm.attachments.find(({ id }) => !mayErase.includes(id));
    if (unplanned)
      return {
        state: 'overtaken',
        why: `The VM has got the disk ${unplanned.id}, which the plan does not list`,
      };
    const progress = whenOverdue(context);
    // To delete twice does no harm.
    return progress.state === 'failed' ? { state: 'todo' } : progress;
  },

  send: ({ api }, { id }, { attempt }) =>
    api.submit({ method: 'POST', path: 'cloudservers/delete', body: { servers: [{ id }] } }, attempt),
});

/** Each create makes an edge cloud, of which an account has few. Deleting one deletes every VM in it. */
export const deleteEdgeCloud = action('deleteEdgeCloud', is.byId, {
  async check({ api, servers }, { id }, context) {
    const isEmpty =
      (await api.find('edgeclouds', id, is.nothing)) !== undefined && !(await servers.mayRemainIn(id));
    return whenVisible(!isEmpty, context);
  },

  send: ({ api }, { id }, { attempt }) =>
    unlessGone(api.submit({ method: 'DELETE', path: `edgeclouds/${id}` }, attempt)),
});
