/** STACKIT's volumes in the model of plan/disks. */

import type { Step } from '../../api/operation.ts';
import type { Intent } from '../../plan/cloud.ts';
import type { Disk, Storage, VmRemoval } from '../../plan/disks/model.ts';
import { deletingVm } from '../shared/actions.ts';
import { DISK_KEY, diskMarker, diskMarkerIn } from '../shared/markers.ts';
import { AWAKE } from './actions/action.ts';
import { deleteServer } from './actions/lifecycle.ts';
import { deletePart, relabel } from './actions/parts.ts';
import { powerRoute } from './actions/power.ts';
import { detachVolume, keepVolume } from './actions/volumes.ts';
import { backingUp } from './copies.ts';
import { labelOfRole, roleOfLabel } from './markers.ts';
import { sourceOf, type Volume } from './resources.ts';
import { volumeIdsOf, type StackitVm } from './server.ts';

/** The part of what was read that concerns volumes. */
export interface Volumes {
  intent: Intent;
  vm: StackitVm | undefined;
  /** Those on the VM, those that the spec or the status names, and, if they were searched for, those with our marker. */
  volumes: Volume[];
  /** The ids of those that STACKIT would delete with the VM. */
  autoDeleted: string[];
  /** The other servers that hold any of its volumes and NICs. One that is gone can still be named for a while. */
  otherServers: string[];
}

function diskOf({ intent, vm, autoDeleted, otherServers }: Volumes, volume: Volume): Disk {
  const { id, source, status = '' } = volume;
  const marker = diskMarkerIn(volume.labels ?? {});
  const isOnVm = volumeIdsOf(vm).includes(id);
  const states = { AVAILABLE: 'ready', ATTACHED: 'ready', DELETING: 'deleting' } as Record<
    string,
    Disk['state'] | undefined
  >;
  return {
    id,
    name: id,
    sizeGiB: volume.size ?? 0,
    type: volume.performanceClass,
    zone: volume.availabilityZone,
    createdAt: volume.createdAt,
    state: status.startsWith('ERROR') ? 'failed' : (states[status] ?? 'busy'),
    imageId: sourceOf(volume, 'image'),
    snapshotId: sourceOf(volume, 'snapshot'),
    marker: marker && { ...marker, role: roleOfLabel(marker.role) },
    isCopy: source !== undefined && source.type !== 'image' && source.id !== intent.spec.bootDisk?.snapshotId,
    attachment: isOnVm
      ? { isBoot: id === vm?.bootVolumeId, autoDelete: autoDeleted.includes(id) }
      : undefined,
    otherVms: otherServers.filter((other) => other === volume.serverId),
  };
}

/** A deallocated server may refuse these. It is started for them only if a successor is going to run anyway. */
function whileAwake({ power }: StackitVm, { protection, hasSuccessor }: VmRemoval): Step[] {
  if (power !== 'Shelved' || protection.length === 0) return protection;
  if (hasSuccessor) return [...powerRoute(power, 'Running').map(({ step }) => step), ...protection];
  return protection.map((step) => ({ ...step, summary: `${step.summary} (starting the VM may help)` }));
}

export function storageOf(observed: Volumes): Storage {
  const { intent, vm } = observed;
  const isOurs = intent.owner.attempt !== undefined && intent.spec.bootDisk?.deleteWithInstance !== false;
  return {
    intent,
    vm,
    disks: observed.volumes.map((volume) => diskOf(observed, volume)),
    traits: { cloud: 'STACKIT', noun: 'volume', followsAutoDelete: true },
    localBootDisk: {
      name: 'an ephemeral disk',
      source: vm && !vm.bootVolumeId ? { imageId: vm.raw.imageId } : undefined,
    },
    localLosses:
      vm && !vm.bootVolumeId
        ? [
            {
              kind: 'localDisks',
              noun: 'ephemeral boot disk',
              vmId: vm.id,
              isOurs,
              whyUnsaved: 'STACKIT has no call that copies one',
            },
          ]
        : [],
    mark: ({ id }, role, summary) =>
      relabel.step(
        { kind: 'volumes', id, edits: { ...diskMarker(intent.owner), [DISK_KEY]: labelOfRole(role) } },
        { summary },
      ),
    copy: ({ id }) => backingUp(id),
    delete: (ref, summary) => deletePart.step({ kind: 'volumes', ref }, { summary }),
    detach: ({ id }, summary) => detachVolume.step({ id }, { summary, allowedIn: AWAKE }),
    setAutoDelete: ({ id }) =>
      keepVolume.step({ id }, { summary: `turn off deleteOnTermination for the volume ${id}` }),
    deleteVm(removal) {
      if (!vm) return { steps: [], obstacles: [] };
      const deletion = deleteServer.step({ id: vm.id, mayErase: removal.mayErase }, deletingVm(vm.id));
      return { steps: [...whileAwake(vm, removal), deletion], obstacles: [] };
    },
  };
}
