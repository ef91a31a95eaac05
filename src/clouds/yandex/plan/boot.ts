/** The boot disk. It is attached when the VM is made and never comes off, so most changes to it take a new VM. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../shared/actions.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import type { Difference } from '../../shared/entries.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import { found } from '../../shared/names.ts';
import { updateDisk, type Plug } from '../actions/disks.ts';
import { IMPACTS } from '../impacts.ts';
import { inGiB, type Disk } from '../resources.ts';
import { bootDiskOf, ledgerOf } from '../survey.ts';
import { compareInPlace, existingDisk, newDisk, otherUserOf, type Provision, type Slot } from './disks.ts';
import { bootDiskCannotStay } from './losses.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

const OWN = 'bootDisk.yandex';

const slotOf = ({ intent }: Worksheet): Slot => ({
  ...intent.spec.bootDisk,
  field: 'bootDisk',
  role: BOOT_DISK,
});

/** How what the disk was made from differs from the spec. */
function sourceDifference(sheet: Worksheet, disk: Disk): Difference | undefined {
  const { intent, image, imageId, presentImage } = sheet.survey;
  const { image: text, bootDisk: { diskId, snapshotId } = {} } = intent.spec;
  if (diskId !== undefined)
    return diskId === disk.id ? undefined : { field: 'bootDisk.diskId', from: disk.id, to: diskId };
  if (snapshotId !== undefined) {
    const from = disk.sourceSnapshotId || undefined;
    return snapshotId === from ? undefined : { field: 'bootDisk.snapshotId', from, to: snapshotId };
  }
  if (!image || (imageId !== undefined && imageId === disk.sourceImageId)) return undefined;
  // The id is part of what is approved, since a name can come to mean another image.
  const to = imageId === undefined || imageId === text ? text : `${text ?? ''} (${imageId})`;
  return { field: 'image', from: found(presentImage)?.name || disk.sourceImageId || undefined, to };
}

function comparePlug(sheet: Comparing): void {
  const { deviceName, readOnly } = sheet.intent.spec.bootDisk?.yandex ?? {};
  const present = sheet.survey.vm.raw.bootDisk;
  const isReadOnly = present?.mode === 'READ_ONLY';
  if (deviceName !== undefined && deviceName !== present?.deviceName) {
    sheet.replace({ field: `${OWN}.deviceName`, from: present?.deviceName, to: deviceName });
  }
  if (sheet.wanted(`${OWN}.readOnly`, readOnly, false) === !isReadOnly) {
    sheet.replace({ field: `${OWN}.readOnly`, from: String(isReadOnly), to: String(!isReadOnly) });
  }
}

/** `freed` are the disks that will be gone by then. */
function naming(
  sheet: Worksheet,
  ref: Ref,
  present: Partial<Disk>,
  freed: Disk[] = [],
): (Difference & { steps: Step[] })[] {
  const { name, description } = sheet.intent.spec.bootDisk?.yandex ?? {};
  const holder = sheet.survey.namesakes.bootDisk;
  if (holder !== undefined && holder !== present.id && !freed.some(({ id }) => id === holder)) {
    sheet.obstruct(
      `${OWN}.name`,
      'InUse',
      `the disk ${holder} has that name, and a folder takes each name once. Set another.`,
    );
  }
  const wanted = { name, description: sheet.wanted(`${OWN}.description`, description, '') };
  return (['name', 'description'] as const)
    .filter((key) => wanted[key] !== undefined && wanted[key] !== (present[key] ?? ''))
    .map((key) => ({
      field: `${OWN}.${key}`,
      from: present[key],
      to: wanted[key],
      steps: [updateDisk.step({ disk: ref, [key]: wanted[key] }, { summary: `set the boot disk's ${key}` })],
    }));
}

export function compareBootDisk(sheet: Comparing): void {
  const { survey, intent } = sheet;
  const disk = bootDiskOf(survey);
  const slot = slotOf(sheet);
  if (!disk) return;
  if (survey.imageId !== undefined) sheet.pins.image = survey.imageId;
  comparePlug(sheet);

  const source = sourceDifference(sheet, disk);
  // A disk that came from a snapshot tells nothing of its image.
  const isUnknowable = source?.field === 'image' && !disk.sourceImageId && !sheet.isEdited('image');
  const retypes = slot.type !== undefined && slot.type !== disk.typeId && slot.diskId === undefined;
  const differences = [
    ...(source && !isUnknowable ? [source] : []),
    ...(retypes ? [{ field: 'bootDisk.type', from: disk.typeId, to: slot.type }] : []),
  ].filter(({ field }) => sheet.isCompared(field));
  for (const difference of differences) sheet.replace(difference);
  if (differences.length > 0) {
    // What was asked for the old disk stays on record until the VM is replaced.
    if (intent.applied[BOOT_FATE] === 'false' && sheet.isEdited(BOOT_FATE))
      sheet.replace(sheet.edit(BOOT_FATE));
    return;
  }

  compareInPlace(sheet, slot, disk);
  for (const difference of naming(sheet, { id: disk.id }, disk))
    sheet.change({ ...difference, impact: IMPACTS['bootDisk.yandex.name'] });
  if (survey.vm.raw.bootDisk?.autoDelete && intent.spec.bootDisk?.deleteWithInstance === false) {
    sheet.obstacles.push(bootDiskCannotStay(disk.id));
  }
}

/**
 * A disk that a new VM can boot from as it is: its predecessor's, or else one that outlived a VM or was made for
 * one that never came. `doomed` is the predecessor's, if that is to go with it.
 */
export function reusableBootDisk(sheet: Worksheet, zone: string, doomed: Disk | undefined): Disk | undefined {
  const { survey, intent } = sheet;
  const { image, bootDisk: { diskId, snapshotId, type } = {} } = intent.spec;
  if (diskId !== undefined) return found(survey.given.get(diskId));
  const fits = (disk: Disk) =>
    disk.status === 'READY' &&
    disk.zoneId === zone &&
    (type ?? disk.typeId) === disk.typeId &&
    !sourceDifference(sheet, disk) &&
    !ledgerOf(survey).isGiven(disk) &&
    otherUserOf(survey, disk) === undefined;
  if (!survey.vm) return ledgerOf(survey).own(BOOT_DISK).find(fits);

  const disk = bootDiskOf(survey);
  const isOnlySource = (image ?? snapshotId) === undefined && !survey.vm.raw.bootDisk?.autoDelete;
  return disk && fits(disk) && (disk !== doomed || isOnlySource) ? disk : undefined;
}

function newBootDisk(sheet: Worksheet, zoneId: string): Provision {
  const { survey, intent } = sheet;
  const slot = slotOf(sheet);
  const old = bootDiskOf(survey);
  const snapshot = sheet.need('bootDisk.snapshotId', survey.snapshot);
  const image = survey.snapshot ? undefined : sheet.need('image', survey.image ?? survey.presentImage);
  if (!survey.snapshot && !survey.image && !survey.presentImage) {
    sheet.unsupported('image', 'a new VM needs one, or bootDisk.diskId or bootDisk.snapshotId.');
  }
  const { id, status = 'not ready' } = snapshot ?? image ?? {};
  if (id !== undefined && status !== 'READY') {
    sheet.obstruct(
      snapshot ? 'bootDisk.snapshotId' : 'image',
      'ReferenceNotFound',
      `${id} is ${status}. Wait for it, or name another.`,
    );
  }
  const sizeGiB = Math.max(
    slot.sizeGiB ?? inGiB(old?.size),
    inGiB(snapshot?.diskSize ?? image?.minDiskSize),
    1,
  );
  const source = { imageId: image?.id, snapshotId: snapshot?.id };
  const description = intent.spec.bootDisk?.yandex?.description;
  return newDisk(
    sheet,
    { ...slot, sizeGiB, type: slot.type ?? old?.typeId },
    { zoneId, description, ...source },
  );
}

export interface BootPlan {
  plug: Plug;
  /** Before the VM is made, and after the disks in `freed` are gone. */
  before: Step[];
  after: Step[];
}

/** A new disk has a name of our making at first, since the one that it replaces may still hold the spec's. */
export function bootOfNewVm(
  sheet: Worksheet,
  zone: string,
  reused: Disk | undefined,
  freed: Disk[],
): BootPlan {
  const { survey, intent } = sheet;
  const slot = slotOf(sheet);
  const own = intent.spec.bootDisk?.yandex ?? {};
  const old = survey.vm?.raw.bootDisk;
  if (survey.imageId !== undefined) sheet.pins.image = survey.imageId;
  if (slot.diskId !== undefined) sheet.need('bootDisk.diskId', survey.given.get(slot.diskId));

  const missing = slot.diskId === undefined ? undefined : { ref: { id: slot.diskId }, steps: [] };
  const { ref, steps } = reused
    ? existingDisk(sheet, slot, reused, zone)
    : (missing ?? newBootDisk(sheet, zone));
  const readOnly = sheet.wanted(`${OWN}.readOnly`, own.readOnly, false) ?? old?.mode === 'READ_ONLY';
  return {
    plug: { disk: ref, deviceName: own.deviceName ?? old?.deviceName, readOnly },
    before: steps,
    after: naming(sheet, ref, reused ?? { description: own.description }, freed).flatMap(
      ({ steps }) => steps,
    ),
  };
}
