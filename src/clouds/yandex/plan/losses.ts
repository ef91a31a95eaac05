/** Which disks go with the VM. */
import type { Obstacle } from '../../../plan/cloud.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import { ledgerOf, type Dependents } from '../observe.ts';
import type { Disk } from '../resources.ts';

export function bootDiskCannotStay(id: string): Obstacle {
  const message = `Yandex is set to delete the boot disk ${id} with the VM, and has no call to undo that. Set this to true, or keep the VM.`;
  return { field: BOOT_FATE, reason: 'Unsupported', message };
}

export function isDoomedBootDisk(dependents: Dependents, disk: Disk): boolean {
  const { diskId, deleteWithInstance } = dependents.intent.spec.bootDisk ?? {};
  // Where the spec says nothing of an adopted VM's disk, the VM's own setting holds.
  const asked = diskId === undefined ? deleteWithInstance : undefined;
  return ledgerOf(dependents).bootFate(disk) ?? asked ?? dependents.vm?.raw.bootDisk?.autoDelete ?? false;
}
