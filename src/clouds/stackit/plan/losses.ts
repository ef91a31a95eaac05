/** Which disks go with the VM. */
import type { Intent, Loss, Obstacle } from '../../../plan/cloud.ts';
import { entryField, isEdited } from '../../../plan/fields.ts';
import type { Holdings } from '../holdings.ts';
import { BOOT_VOLUME } from '../markers.ts';
import type { Volume } from '../resources.ts';
import { volumeIdsOf } from '../server.ts';
import { isGiven, isOwn } from './volumes.ts';

export const BOOT_FATE = 'bootDisk.deleteWithInstance';

export const EPHEMERAL_DISK_CANNOT_STAY: Obstacle = {
  field: BOOT_FATE,
  reason: 'Unsupported',
  message:
    'an ephemeral disk never outlives its VM. Set bootDisk.sizeGiB to boot from a volume, or remove this.',
};

export const keepsBootDisk = ({ spec }: Intent) => spec.bootDisk?.deleteWithInstance === false;

/** A volume that was given counts only if this object has really had it. */
function isGivenAs({ vm, intent }: Holdings, field: string, { id }: Volume): boolean {
  return intent.asked[field] === id && (vm ? volumeIdsOf(vm).includes(id) : intent.applied[field] === id);
}

export function isDoomedBootVolume(holdings: Holdings, volume: Volume): boolean {
  const { intent, vm, autoDeleted } = holdings;
  const { bootDisk: { diskId, deleteWithInstance } = {}, dataDisks = [] } = intent.spec;
  // A spec that names another disk to boot from no longer speaks for this one.
  const isSwitching = isEdited(intent, 'bootDisk.diskId') || isEdited(intent, 'bootDisk.snapshotId');
  if (keepsBootDisk(intent) || (isSwitching && intent.applied[BOOT_FATE] === 'false')) return false;
  if (dataDisks.some((other) => other.diskId === volume.id)) return false;
  if (isOwn(holdings, volume, BOOT_VOLUME)) return true;
  if (diskId === volume.id)
    return deleteWithInstance === true && isGivenAs(holdings, 'bootDisk.diskId', volume);
  if (volume.id !== vm?.bootVolumeId) return false;
  if (intent.applied['bootDisk.diskId'] === volume.id) return intent.applied[BOOT_FATE] === 'true';
  // Where the spec says nothing of an adopted VM's volume, the VM's own setting holds.
  return (diskId === undefined ? deleteWithInstance : undefined) ?? autoDeleted.includes(volume.id);
}

const entryFor = (holdings: Holdings, volume: Volume) =>
  holdings.intent.spec.dataDisks?.find(({ name, diskId }) =>
    diskId === undefined ? isOwn(holdings, volume, name) : diskId === volume.id,
  );

export function isDoomedDataVolume(holdings: Holdings, volume: Volume): boolean {
  const entry = entryFor(holdings, volume);
  if (!entry?.deleteWithInstance || volume.id === holdings.vm?.bootVolumeId) return false;
  return !isGiven(holdings, volume) || isGivenAs(holdings, entryField('dataDisks', entry.name), volume);
}

function lossOf(holdings: Holdings, volume: Volume): Loss {
  const entry = entryFor(holdings, volume);
  return {
    what: entry ? `the volume of dataDisks[${entry.name}], ${volume.id}` : `the boot volume ${volume.id}`,
    ownBootDisk: isOwn(holdings, volume, BOOT_VOLUME) && !holdings.intent.owner.adopted,
  };
}

/** All that is erased if the VM is deleted, and `doomed` with it. */
export function lossesOf(holdings: Holdings, doomed: Volume[]): Loss[] {
  const { vm, intent } = holdings;
  const ownBootDisk = intent.owner.attempt !== undefined && !keepsBootDisk(intent);
  const ephemeral =
    vm && !vm.bootVolumeId ? [{ what: `the ephemeral boot disk of the VM ${vm.id}`, ownBootDisk }] : [];
  return [...ephemeral, ...doomed.map((volume) => lossOf(holdings, volume))];
}
