/** The boot disk: ephemeral, or a volume. STACKIT has no rebuild, so most changes to it take a new VM. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../../plan/cloud.ts';
import type { Difference } from '../../../plan/diff.ts';
import { found } from '../../../plan/lookup.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import { bootVolumeOf, ledgerOf, rivalAmong } from '../dependents.ts';
import { BOOT_VOLUME } from '../markers.ts';
import { presentImageId } from '../observe.ts';
import { sourceOf, type Image, type Volume } from '../resources.ts';
import type { Diff, VmDiff } from './diff.ts';
import { EPHEMERAL_DISK_CANNOT_STAY, keepsBootDisk } from './losses.ts';
import { compareInPlace, existingVolume, givenVolume, newVolume, type Slot } from './volumes.ts';

/** Any of these asks for a volume. */
const VOLUME_FIELDS = ['bootDisk.sizeGiB', 'bootDisk.diskId', 'bootDisk.snapshotId'];

const slotOf = ({ intent }: Diff): Slot => ({
  ...intent.spec.bootDisk,
  field: 'bootDisk',
  role: BOOT_VOLUME,
});

/** How what a disk was made from differs from the spec. `volume` is undefined for the VM's ephemeral disk. */
function sourceDifference({ observed }: Diff, volume: Volume | undefined): Difference | undefined {
  const { intent, imageId, presentImage } = observed;
  const { image: text, bootDisk: { diskId, snapshotId } = {} } = intent.spec;
  if (diskId !== undefined)
    return diskId === volume?.id ? undefined : { field: 'bootDisk.diskId', from: volume?.id, to: diskId };
  if (snapshotId !== undefined) {
    const from = sourceOf(volume, 'snapshot');
    return snapshotId === from ? undefined : { field: 'bootDisk.snapshotId', from, to: snapshotId };
  }
  const present = volume ? sourceOf(volume, 'image') : presentImageId(observed);
  if (text === undefined || (imageId !== undefined && imageId === present)) return undefined;
  // The id is part of what is approved, since a name can come to mean another image.
  const to = imageId === undefined || imageId === text ? text : `${text} (${imageId})`;
  return { field: 'image', from: found(presentImage)?.name ?? present, to };
}

/** How the kind of disk differs from the spec. */
function kindDifference({ diskId, sizeGiB, type }: Slot, volume: Volume | undefined): Difference | undefined {
  if (diskId !== undefined) return undefined;
  if (!volume)
    return sizeGiB === undefined
      ? undefined
      : { field: 'bootDisk.sizeGiB', from: 'an ephemeral disk', to: String(sizeGiB) };
  const from = volume.performanceClass;
  return type === undefined || type === from ? undefined : { field: 'bootDisk.type', from, to: type };
}

export function compareBootDisk(diff: VmDiff): void {
  const { observed, intent } = diff;
  const volume = bootVolumeOf(observed);
  const slot = slotOf(diff);
  if (observed.imageId !== undefined) diff.pins.image = observed.imageId;
  if (observed.vm.bootVolumeId !== undefined && !volume) return;

  // A volume that came from a snapshot or another volume tells nothing of its image.
  const isKnowable = ({ field }: Difference) =>
    field !== 'image' || presentImageId(observed) !== undefined || diff.isEdited(field);
  const differences = [sourceDifference(diff, volume), kindDifference(slot, volume)]
    .flatMap((difference) => difference ?? [])
    .filter((difference) => isKnowable(difference) && diff.isCompared(difference.field));
  for (const difference of differences) diff.replace(difference);

  if (differences.length > 0) {
    // What was asked for the old disk stays on record until the VM is replaced.
    const fields = [BOOT_FATE, 'bootDisk.diskId'].filter(
      (field) => field in intent.applied && !diff.isReplacing(field),
    );
    for (const field of fields.filter((each) => diff.isEdited(each))) diff.replace(diff.edit(field));
  } else if (volume) compareInPlace(diff, slot, volume);
  else if (keepsBootDisk(intent)) diff.obstacles.push(EPHEMERAL_DISK_CANNOT_STAY);
}

/**
 * A volume that a new VM can boot from as it is: its predecessor's, or else one that outlived a VM or was made for
 * one that never came. `isOldDoomed` says that the predecessor's is to go with it.
 */
export function reusableBootVolume(diff: Diff, isOldDoomed: boolean): Volume | undefined {
  const { observed, intent } = diff;
  const { image, bootDisk: { diskId, snapshotId } = {} } = intent.spec;
  if (diskId !== undefined) return observed.volumes.find(({ id }) => id === diskId);
  const fits = (volume: Volume) =>
    volume.availabilityZone === found(observed.zone)?.id &&
    !sourceDifference(diff, volume) &&
    !kindDifference(slotOf(diff), volume) &&
    !ledgerOf(observed).isGiven(volume) &&
    rivalAmong(observed, volume.serverId) === undefined;
  if (!observed.vm)
    return ledgerOf(observed)
      .own(BOOT_VOLUME)
      .find((volume) => fits(volume) && !volume.status?.startsWith('ERROR'));

  const old = bootVolumeOf(observed);
  const isOnlySource = (image ?? snapshotId) === undefined;
  return old && fits(old) && (!isOldDoomed || isOnlySource) ? old : undefined;
}

function neededImage(diff: Diff): Image | undefined {
  const { image: named, presentImage, machineType } = diff.observed;
  if (!named && !presentImage)
    diff.unsupported('image', 'a new VM needs one, or bootDisk.diskId or bootDisk.snapshotId.');
  const image = diff.need('image', named ?? presentImage);
  const { name, status = 'AVAILABLE', minRam = 0 } = image ?? { name: '' };
  if (status !== 'AVAILABLE')
    diff.obstruct('image', 'ReferenceNotFound', `${name} is ${status}. Wait for it, or name another.`);
  if (minRam > (found(machineType)?.ram ?? Infinity))
    diff.unsupported('machineType', `the image ${name} needs ${minRam} MB of RAM. Choose a larger type.`);
  return image;
}

function checkEphemeralDisk(diff: Diff, image: Image | undefined): void {
  const type = found(diff.observed.machineType);
  if (keepsBootDisk(diff.intent)) diff.obstacles.push(EPHEMERAL_DISK_CANNOT_STAY);
  if (!type?.disk || !image?.minDiskSize || image.minDiskSize <= type.disk) return;
  const message = `the image needs ${image.minDiskSize} GiB, and the ephemeral disk of ${type.name} has ${type.disk}. Set this, to boot from a volume.`;
  diff.unsupported('bootDisk.sizeGiB', message);
}

/** It has either `imageId`, for an ephemeral disk, or the `ref` of a volume. */
export interface BootPlan {
  imageId?: string;
  ref?: Ref;
  steps: Step[];
}

export function bootOfNewVm(diff: Diff, zone: string, reused: Volume | undefined): BootPlan {
  const { observed, intent } = diff;
  const slot = slotOf(diff);
  const old = bootVolumeOf(observed);
  const type = slot.type ?? old?.performanceClass;
  const { snapshotId } = intent.spec.bootDisk ?? {};
  if (observed.imageId !== undefined) diff.pins.image = observed.imageId;
  if (slot.diskId !== undefined) return givenVolume(diff, slot, slot.diskId, zone);
  if (reused) return existingVolume(diff, slot, reused, zone);
  if (snapshotId !== undefined)
    return newVolume(diff, { ...slot, type }, zone, { type: 'snapshot', id: snapshotId });

  const image = neededImage(diff);
  // The successor of a VM on a volume gets one too, unless the same commit says otherwise.
  const sizeGiB =
    slot.sizeGiB ?? (VOLUME_FIELDS.some((field) => diff.isRemoved(field)) ? undefined : old?.size);
  if (sizeGiB === undefined) {
    checkEphemeralDisk(diff, image);
    return { imageId: image?.id, steps: [] };
  }
  const wanted = { ...slot, type, sizeGiB: Math.max(sizeGiB, image?.minDiskSize ?? 1) };
  return newVolume(diff, wanted, zone, image && { type: 'image', id: image.id });
}
