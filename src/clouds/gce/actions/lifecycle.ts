/** The calls that make and delete a VM. */
import type { Call } from '../../../plan/cloud.ts';
import { CloudError } from '../../../plan/errors.ts';
import { markerOf } from '../../../plan/owner.ts';
import { DONE, PENDING, UNSENT, whenVisible } from '../../shared/actions.ts';
import { metadataFor, secretsIn, type Inheritance } from '../../shared/edits.ts';
import { progressOfJob } from '../../shared/jobs.ts';
import type { Version } from '../client.ts';
import { bootDeviceName, readVm, vmId } from '../instance.ts';
import { nameOf, zoneAbove } from '../paths.ts';
import { action } from './action.ts';
import { attachmentFor, diskLabels, diskName, type NewDisk, type Plug } from './disks.ts';
import { itemsOf } from './entries.ts';

export interface CreateArgs {
  zone: string;
  version?: Version;
  /** GCE's own fields, but for the disks and the metadata. */
  instance: { name: string; labels: Record<string, string> };
  boot: Plug | { make: NewDisk; autoDelete: boolean };
  plugs: Plug[];
  localSsds: object[];
  inherits?: Inheritance;
}

function bootAttachment(boot: CreateArgs['boot'], call: Call): object {
  if (!('make' in boot)) return attachmentFor(boot, call);
  const { make, autoDelete } = boot;
  const { sizeGb: diskSizeGb, type: diskType, sourceImage, sourceSnapshot } = make;
  const identity = { diskName: diskName(make, call), labels: diskLabels(make, call) };
  return {
    boot: true,
    deviceName: bootDeviceName(call),
    autoDelete,
    initializeParams: { ...identity, diskSizeGb, diskType, sourceImage, sourceSnapshot },
  };
}

export const createVm = action<CreateArgs>('createVm', {
  async check({ api }, { zone }, context) {
    const told = progressOfJob(await api.job(zone, context.attempt), context);
    // The attempt has named a VM, so a new one must be a new operation.
    if (told?.state === 'todo' && context.vmId !== undefined) {
      return { state: 'failed', why: 'GCE was too busy', lacking: 'capacity' };
    }
    if (told) return told;
    if (context.vmId === undefined) return UNSENT;

    const vm = context.vm ?? (await readVm(api, context.vmId));
    if (!vm) return { state: 'overtaken', why: 'The VM vanished while it was being made' };
    // A VM that was not there for this look is left to the next.
    return context.vm?.activity.kind === 'idle' ? DONE : PENDING;
  },

  async send({ api }, { zone, version, instance, boot, plugs, localSsds, inherits }, call) {
    const { owner, attempt } = call;
    const metadata = metadataFor(call, inherits);
    const body = {
      ...instance,
      labels: {
        ...instance.labels,
        ...markerOf({ ...owner, attempt: attempt.id }),
      },
      metadata: { items: itemsOf(metadata) },
      disks: [bootAttachment(boot, call), ...plugs.map((plug) => attachmentFor(plug, call)), ...localSsds],
    };
    const request = {
      method: 'POST',
      path: `${zone}/instances`,
      version,
      body,
      secrets: secretsIn(metadata),
    } as const;
    const { requestId, resourceId } = await api.submit(request, attempt);
    if (resourceId !== undefined)
      return { requestId, resourceId: vmId(nameOf(zone), instance.name, resourceId) };
    throw new CloudError('unavailable', 'Compute Engine did not say which VM it makes.', { unclear: true });
  },
});

interface DeleteArgs {
  path: string;
  /** The only disks that GCE may take along. */
  mayErase: string[];
}

export const deleteVm = action<DeleteArgs>('deleteVm', {
  async check({ api }, { path, mayErase }, context) {
    const { vm } = context;
    const job = await api.job(zoneAbove(path), context.attempt);
    if (!vm) return job?.state === 'running' ? PENDING : DONE;
    const told = progressOfJob(job, context);
    if (told && told.state !== 'todo') return told;
    if (job?.state === 'succeeded' && !(await readVm(api, vm.id))) return PENDING;

    const endangered = vm.disks.find(({ autoDelete, source }) => autoDelete && !mayErase.includes(source));
    if (!endangered) return told ?? whenVisible(false, context);
    return {
      state: 'overtaken',
      why: `Someone else has set the disk ${nameOf(endangered.source)} to go with the VM`,
    };
  },

  send: ({ api }, { path }, { attempt }) => api.submit({ method: 'DELETE', path }, attempt),
});
