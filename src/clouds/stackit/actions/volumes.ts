/** Drover never sets `deleteOnTermination`: it deletes a volume itself, and only when the spec says so. */
import { idOf } from '../../shared/actions.ts';
import { DISK_KEY } from '../../shared/markers.ts';
import { DONE, gone, PENDING } from '../../shared/progress.ts';
import * as is from '../../shared/schema.ts';
import { readAutoDeleted } from '../server.ts';
import { action, notThereYet, serverAction } from './action.ts';
import { findMade, madeFor, make, notMade, partDeletion } from './parts.ts';

const newVolume = is.shape({
  name: is.text,
  /** Default: that of the VM, which a deallocated one shows only once it has woken. */
  'availabilityZone?': is.text,
  'size?': is.number,
  'performanceClass?': is.text,
  'source?': is.shape({ type: is.oneOf('image', 'snapshot', 'backup'), id: is.text }),
  'bootable?': is.flag,
  /** Beside the marker. */
  'labels?': is.textMap,
});
export type NewVolume = is.Static<typeof newVolume>;

export const createVolume = action(
  'createVolume',
  is.shape({ field: is.text, role: is.text, volume: newVolume }),
  {
    async check({ api }, { field }, context) {
      const volume = await findMade(api, 'volumes', field, context);
      if (!volume) return notMade('volumes', context);
      const { id, status = '' } = volume;
      // It is in use already if the record of this operation has come back from a backup.
      if (status === 'AVAILABLE' || volume.serverId) return madeFor(field, volume);
      if (!status.startsWith('ERROR')) return PENDING;
      return {
        state: 'failed',
        why: `the volume ${id} is in ${status}`,
        cleanup: [partDeletion('volumes', { id })],
      };
    },
    send({ api }, { field, role, volume }, call) {
      const { availabilityZone = call.vm?.zone } = volume;
      return make(
        api,
        'volumes',
        field,
        { ...volume, availabilityZone, labels: { ...volume.labels, [DISK_KEY]: role } },
        call,
      );
    },
  },
);

export const growVolume = action('growVolume', is.shape({ id: is.text, size: is.number }), {
  async check({ api }, { id, size }, context) {
    const volume = await api.find('volumes', id);
    if (!volume) return gone(`the volume ${id}`);
    if (volume.status === 'RESIZING') return PENDING;
    if (volume.status?.startsWith('ERROR'))
      return { state: 'failed', why: `the volume ${id} is in ${volume.status}` };
    return (volume.size ?? 0) >= size ? DONE : notThereYet(api, context);
  },
  send: ({ api }, { id, size }, { attempt }) =>
    api.submit({ method: 'POST', path: `volumes/${id}/resize`, body: { size } }, attempt),
});

export const attachVolume = serverAction('attachVolume', is.shape({ volume: is.ref }), {
  async isDone({ volume }, context, api) {
    const id = idOf(volume, context);
    return context.vm.dataVolumeIds.includes(id) && (await api.find('volumes', id))?.status === 'ATTACHED';
  },
  call: ({ volume }, call) => ({
    method: 'PUT',
    path: `/volume-attachments/${idOf(volume, call)}`,
    body: { deleteOnTermination: false },
  }),
});

export const detachVolume = serverAction('detachVolume', is.byId, {
  isDone: ({ id }, { vm }) => !vm.dataVolumeIds.includes(id),
  call: ({ id }) => ({ method: 'DELETE', path: `/volume-attachments/${id}` }),
});

export const keepVolume = serverAction('keepVolume', is.byId, {
  isImmediate: true,
  isDone: async ({ id }, { vm }, api) => !(await readAutoDeleted(api, vm)).includes(id),
  call: ({ id }) => ({
    method: 'PATCH',
    path: `/volume-attachments/${id}`,
    body: { deleteOnTermination: false },
  }),
});
