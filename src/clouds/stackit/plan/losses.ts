/** Which disks go with the VM. */
import type { Intent, Loss, Obstacle } from '../../../plan/cloud.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import { ledgerOf, type Dependents } from '../dependents.ts';
import type { Volume } from '../resources.ts';

export const EPHEMERAL_DISK_CANNOT_STAY: Obstacle = {
  field: BOOT_FATE,
  reason: 'Unsupported',
  message:
    'an ephemeral disk never outlives its VM. Set bootDisk.sizeGiB to boot from a volume, or remove this.',
};

export const keepsBootDisk = ({ spec }: Intent) => spec.bootDisk?.deleteWithInstance === false;

export function isDoomedBootVolume(dependents: Dependents, volume: Volume): boolean {
  const { intent, autoDeleted } = dependents;
  const { diskId, deleteWithInstance } = intent.spec.bootDisk ?? {};
  const fate = keepsBootDisk(intent) ? false : ledgerOf(dependents).bootFate(volume);
  if (fate !== undefined) return fate;
  if (intent.applied['bootDisk.diskId'] === volume.id) return intent.applied[BOOT_FATE] === 'true';
  // Where the spec says nothing of an adopted VM's volume, the VM's own setting holds.
  return (diskId === undefined ? deleteWithInstance : undefined) ?? autoDeleted.includes(volume.id);
}

/** All that is erased if the VM is deleted, and `doomed` with it. */
export function lossesOf(dependents: Dependents, doomed: Volume[]): Loss[] {
  const { vm, intent } = dependents;
  const ownBootDisk = intent.owner.attempt !== undefined && !keepsBootDisk(intent);
  const ephemeral =
    vm && !vm.bootVolumeId ? [{ what: `the ephemeral boot disk of the VM ${vm.id}`, ownBootDisk }] : [];
  return [...ephemeral, ...doomed.map((volume) => ledgerOf(dependents).lossOf(volume))];
}
