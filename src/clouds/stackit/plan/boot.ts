/** The boot disk: ephemeral, or a volume. STACKIT has no rebuild, so most changes to it take a new VM. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../shared/actions.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import type { Difference } from '../../shared/entries.ts';
import { found } from '../../shared/names.ts';
import { bootVolumeOf, ledgerOf, rivalAmong } from '../holdings.ts';
import { BOOT_VOLUME } from '../markers.ts';
import { sourceOf, type Image, type Volume } from '../resources.ts';
import { presentImageId } from '../survey.ts';
import { EPHEMERAL_DISK_CANNOT_STAY, keepsBootDisk } from './losses.ts';
import { compareInPlace, existingVolume, givenVolume, newVolume, type Slot } from './volumes.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

/** Any of these asks for a volume. */
const VOLUME_FIELDS = ['bootDisk.sizeGiB', 'bootDisk.diskId', 'bootDisk.snapshotId'];

const slotOf = ({ intent }: Worksheet): Slot => ({
  ...intent.spec.bootDisk,
  field: 'bootDisk',
  role: BOOT_VOLUME,
});

/** How what a disk was made from differs from the spec. `volume` is undefined for the VM's ephemeral disk. */
function sourceDifference({ survey }: Worksheet, volume: Volume | undefined): Difference | undefined {
  const { intent, imageId, presentImage } = survey;
  const { image: text, bootDisk: { diskId, snapshotId } = {} } = intent.spec;
  if (diskId !== undefined)
    return diskId === volume?.id ? undefined : { field: 'bootDisk.diskId', from: volume?.id, to: diskId };
  if (snapshotId !== undefined) {
    const from = sourceOf(volume, 'snapshot');
    return snapshotId === from ? undefined : { field: 'bootDisk.snapshotId', from, to: snapshotId };
  }
  const present = volume ? sourceOf(volume, 'image') : presentImageId(survey);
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

export function compareBootDisk(sheet: Comparing): void {
  const { survey, intent } = sheet;
  const volume = bootVolumeOf(survey);
  const slot = slotOf(sheet);
  if (survey.imageId !== undefined) sheet.pins.image = survey.imageId;
  if (survey.vm.bootVolumeId !== undefined && !volume) return;

  // A volume that came from a snapshot or another volume tells nothing of its image.
  const isKnowable = ({ field }: Difference) =>
    field !== 'image' || presentImageId(survey) !== undefined || sheet.isEdited(field);
  const differences = [sourceDifference(sheet, volume), kindDifference(slot, volume)]
    .flatMap((difference) => difference ?? [])
    .filter((difference) => isKnowable(difference) && sheet.isCompared(difference.field));
  for (const difference of differences) sheet.replace(difference);

  if (differences.length > 0) {
    // What was asked for the old disk stays on record until the VM is replaced.
    const fields = [BOOT_FATE, 'bootDisk.diskId'].filter(
      (field) => field in intent.applied && !sheet.isReplacing(field),
    );
    for (const field of fields.filter((each) => sheet.isEdited(each))) sheet.replace(sheet.edit(field));
  } else if (volume) compareInPlace(sheet, slot, volume);
  else if (keepsBootDisk(intent)) sheet.obstacles.push(EPHEMERAL_DISK_CANNOT_STAY);
}

/**
 * A volume that a new VM can boot from as it is: its predecessor's, or else one that outlived a VM or was made for
 * one that never came. `isOldDoomed` says that the predecessor's is to go with it.
 */
export function reusableBootVolume(sheet: Worksheet, isOldDoomed: boolean): Volume | undefined {
  const { survey, intent } = sheet;
  const { image, bootDisk: { diskId, snapshotId } = {} } = intent.spec;
  if (diskId !== undefined) return survey.volumes.find(({ id }) => id === diskId);
  const fits = (volume: Volume) =>
    volume.availabilityZone === found(survey.zone)?.id &&
    !sourceDifference(sheet, volume) &&
    !kindDifference(slotOf(sheet), volume) &&
    !ledgerOf(survey).isGiven(volume) &&
    rivalAmong(survey, volume.serverId) === undefined;
  if (!survey.vm)
    return ledgerOf(survey)
      .own(BOOT_VOLUME)
      .find((volume) => fits(volume) && !volume.status?.startsWith('ERROR'));

  const old = bootVolumeOf(survey);
  const isOnlySource = (image ?? snapshotId) === undefined;
  return old && fits(old) && (!isOldDoomed || isOnlySource) ? old : undefined;
}

function neededImage(sheet: Worksheet): Image | undefined {
  const { image: named, presentImage, machineType } = sheet.survey;
  if (!named && !presentImage)
    sheet.unsupported('image', 'a new VM needs one, or bootDisk.diskId or bootDisk.snapshotId.');
  const image = sheet.need('image', named ?? presentImage);
  const { name, status = 'AVAILABLE', minRam = 0 } = image ?? { name: '' };
  if (status !== 'AVAILABLE')
    sheet.obstruct('image', 'ReferenceNotFound', `${name} is ${status}. Wait for it, or name another.`);
  if (minRam > (found(machineType)?.ram ?? Infinity))
    sheet.unsupported('machineType', `the image ${name} needs ${minRam} MB of RAM. Choose a larger type.`);
  return image;
}

function checkEphemeralDisk(sheet: Worksheet, image: Image | undefined): void {
  const type = found(sheet.survey.machineType);
  if (keepsBootDisk(sheet.intent)) sheet.obstacles.push(EPHEMERAL_DISK_CANNOT_STAY);
  if (!type?.disk || !image?.minDiskSize || image.minDiskSize <= type.disk) return;
  const message = `the image needs ${image.minDiskSize} GiB, and the ephemeral disk of ${type.name} has ${type.disk}. Set this, to boot from a volume.`;
  sheet.unsupported('bootDisk.sizeGiB', message);
}

/** It has either `imageId`, for an ephemeral disk, or the `ref` of a volume. */
export interface BootPlan {
  imageId?: string;
  ref?: Ref;
  steps: Step[];
}

export function bootOfNewVm(sheet: Worksheet, zone: string, reused: Volume | undefined): BootPlan {
  const { survey, intent } = sheet;
  const slot = slotOf(sheet);
  const old = bootVolumeOf(survey);
  const type = slot.type ?? old?.performanceClass;
  const { snapshotId } = intent.spec.bootDisk ?? {};
  if (survey.imageId !== undefined) sheet.pins.image = survey.imageId;
  if (slot.diskId !== undefined) return givenVolume(sheet, slot, slot.diskId, zone);
  if (reused) return existingVolume(sheet, slot, reused, zone);
  if (snapshotId !== undefined)
    return newVolume(sheet, { ...slot, type }, zone, { type: 'snapshot', id: snapshotId });

  const image = neededImage(sheet);
  // The successor of a VM on a volume gets one too, unless the same commit says otherwise.
  const sizeGiB =
    slot.sizeGiB ?? (VOLUME_FIELDS.some((field) => sheet.isRemoved(field)) ? undefined : old?.size);
  if (sizeGiB === undefined) {
    checkEphemeralDisk(sheet, image);
    return { imageId: image?.id, steps: [] };
  }
  const wanted = { ...slot, type, sizeGiB: Math.max(sizeGiB, image?.minDiskSize ?? 1) };
  return newVolume(sheet, wanted, zone, image && { type: 'image', id: image.id });
}
