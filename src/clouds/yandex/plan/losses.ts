/** Which disks go with the VM. */
import type { Loss, Obstacle } from '../../../plan/cloud.ts';
import { entryField, isEdited } from '../../../plan/fields.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import { attachmentOf } from '../instance.ts';
import type { Disk } from '../resources.ts';
import { bootDiskOf, type Holdings } from '../survey.ts';
import { isGiven, isOwn } from './disks.ts';

export const BOOT_FATE = 'bootDisk.deleteWithInstance';

export function bootDiskCannotStay(id: string): Obstacle {
  const message = `Yandex is set to delete the boot disk ${id} with the VM, and has no call to undo that. Set this to true, or keep the VM.`;
  return { field: BOOT_FATE, reason: 'Unsupported', message };
}

/** A disk that was given counts only if this object has really had it. */
function isGivenAs({ vm, intent }: Holdings, field: string, { id }: Disk): boolean {
  return (
    intent.asked[field] === id && (vm ? attachmentOf(vm, id) !== undefined : intent.applied[field] === id)
  );
}

export function isDoomedBootDisk(holdings: Holdings, disk: Disk): boolean {
  const { intent, vm } = holdings;
  const { bootDisk: { diskId, deleteWithInstance } = {}, dataDisks = [] } = intent.spec;
  // A spec that names another disk to boot from no longer speaks for this one.
  const isSwitching = isEdited(intent, 'bootDisk.diskId') || isEdited(intent, 'bootDisk.snapshotId');
  if (isSwitching && intent.applied[BOOT_FATE] === 'false') return false;
  if (dataDisks.some((other) => other.diskId === disk.id)) return false;
  if (isOwn(holdings, disk, BOOT_DISK)) return deleteWithInstance ?? true;
  if (diskId === disk.id) return deleteWithInstance === true && isGivenAs(holdings, 'bootDisk.diskId', disk);
  if (disk !== bootDiskOf(holdings)) return false;
  // Where the spec says nothing of an adopted VM's disk, the VM's own setting holds.
  return (diskId === undefined ? deleteWithInstance : undefined) ?? vm?.raw.bootDisk?.autoDelete ?? false;
}

const entryFor = (holdings: Holdings, disk: Disk) =>
  holdings.intent.spec.dataDisks?.find(({ name, diskId }) =>
    diskId === undefined ? isOwn(holdings, disk, name) : diskId === disk.id,
  );

export function isDoomedDataDisk(holdings: Holdings, disk: Disk): boolean {
  const entry = entryFor(holdings, disk);
  if (!entry?.deleteWithInstance || disk === bootDiskOf(holdings)) return false;
  return !isGiven(holdings, disk) || isGivenAs(holdings, entryField('dataDisks', entry.name), disk);
}

export function lossOf(holdings: Holdings, disk: Disk): Loss {
  const entry = entryFor(holdings, disk);
  return {
    what: entry ? `the disk of dataDisks[${entry.name}], ${disk.id}` : `the boot disk ${disk.id}`,
    ownBootDisk: isOwn(holdings, disk, BOOT_DISK) && !holdings.intent.owner.adopted,
  };
}
