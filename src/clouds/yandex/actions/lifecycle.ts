/** The calls that make and delete a VM. */
import type { Step } from '../../../api/operation.ts';
import { markerOf } from '../../../plan/owner.ts';
import { DONE, expectingId, PENDING, UNSENT, whenVisible } from '../../shared/actions.ts';
import { inheritance, metadataFor, secretsIn } from '../../shared/edits.ts';
import { progressOfJob } from '../../shared/jobs.ts';
import { withBuiltFrom } from '../../shared/markers.ts';
import * as is from '../../shared/schema.ts';
import { MAX_LABELS } from '../resources.ts';
import { action } from './action.ts';
import { attachmentSpec, plugSchema } from './disks.ts';

const createArgs = is.shape({
  /** The request, but for the folder, the marker, the disks and the metadata. */
  instance: is.open({ labels: is.textMap }),
  boot: plugSchema,
  plugs: is.list(plugSchema),
  'inherits?': inheritance,
});

export const createVm = action('createVm', createArgs, {
  async check({ api, instances }, _args, context) {
    const { vm, vmId, attempt } = context;
    if (vmId === undefined) return UNSENT;
    const job = await api.job(attempt, secretsIn(vm?.metadata ?? {}));
    if (job?.state === 'running' || (vm && vm.activity.kind !== 'idle')) return PENDING;

    // The attempt has named a VM, so another try must be another operation.
    if (job?.state === 'bounced') return { state: 'failed', why: 'Yandex was too busy', lacking: 'capacity' };
    if (job?.state === 'failed')
      return vm?.power === 'Error' ? { ...job, cleanup: [vmDeletion({ id: vmId, mayErase: [] })] } : job;
    if (!vm) {
      const hasAppeared = (await instances.read(vmId)) !== undefined;
      return hasAppeared ? PENDING : { state: 'overtaken', why: 'The VM vanished while it was being made' };
    }
    return DONE;
  },

  send({ api }, { instance, boot, plugs, inherits }, call) {
    const { owner, attempt } = call;
    const metadata = metadataFor(call, inherits);
    const body = {
      ...instance,
      folderId: api.folderId,
      labels: withBuiltFrom(
        { ...instance.labels, ...markerOf({ ...owner, attempt: attempt.id }) },
        call,
        MAX_LABELS,
      ),
      metadata,
      bootDiskSpec: attachmentSpec(boot, call),
      secondaryDiskSpecs: plugs.map((plug) => attachmentSpec(plug, call)),
    };
    return expectingId(
      api.submit({ method: 'POST', path: 'instances', body, secrets: secretsIn(metadata) }, attempt),
    );
  },
});

/** `mayErase` are the only disks that Yandex may delete along with the VM. */
const deleteArgs = is.shape({ id: is.text, mayErase: is.texts });

export const deleteVm = action('deleteVm', deleteArgs, {
  async check({ api }, { mayErase }, context) {
    const { vm } = context;
    const job = await api.job(context.attempt);
    if (!vm) return job?.state === 'running' ? PENDING : DONE;
    const told = progressOfJob(job, context);
    if (told && told.state !== 'todo') return told;
    if (vm.raw.status === 'DELETING') return PENDING;
    // A deletion would abort the update, which may be attaching a disk.
    if (vm.raw.status === 'UPDATING' && vm.activity.kind === 'busy')
      return { state: 'pending', blockedBy: vm.activity.doing };

    const endangered = vm.attachments.find(
      ({ autoDelete, diskId }) => autoDelete && !mayErase.includes(diskId),
    );
    if (!endangered) return told ?? whenVisible(false, context);
    return {
      state: 'overtaken',
      why: `Someone else has set the disk ${endangered.diskId} to go with the VM`,
    };
  },

  send: ({ api }, { id }, { attempt }) => api.submit({ method: 'DELETE', path: `instances/${id}` }, attempt),
});

export function vmDeletion(args: is.Static<typeof deleteArgs>): Step {
  return deleteVm.step(args, { summary: `delete the VM ${args.id}`, effect: 'deletesVm', erases: true });
}
