/** The boot disk. It is attached when the VM is made and never comes off, so most changes to it take a new VM. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../../plan/cloud.ts';
import type { Difference } from '../../../plan/diff.ts';
import { found } from '../../../plan/lookup.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import { updateDisk, type Plug } from '../actions/disks.ts';
import { IMPACTS } from '../impacts.ts';
import { bootDiskOf, ledgerOf } from '../observe.ts';
import { inGiB, type Disk } from '../resources.ts';
import type { Diff, VmDiff } from './diff.ts';
import { compareInPlace, existingDisk, newDisk, otherUserOf, type Provision, type Slot } from './disks.ts';
import { bootDiskCannotStay } from './losses.ts';

const OWN = 'bootDisk.yandex';

const slotOf = ({ intent }: Diff): Slot => ({
  ...intent.spec.bootDisk,
  field: 'bootDisk',
  role: BOOT_DISK,
});

/** How what the disk was made from differs from the spec. */
function sourceDifference(diff: Diff, disk: Disk): Difference | undefined {
  const { intent, image, imageId, presentImage } = diff.observed;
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

function comparePlug(diff: VmDiff): void {
  const { deviceName, readOnly } = diff.intent.spec.bootDisk?.yandex ?? {};
  const present = diff.observed.vm.raw.bootDisk;
  const isReadOnly = present?.mode === 'READ_ONLY';
  if (deviceName !== undefined && deviceName !== present?.deviceName) {
    diff.replace({ field: `${OWN}.deviceName`, from: present?.deviceName, to: deviceName });
  }
  if (diff.wanted(`${OWN}.readOnly`, readOnly, false) === !isReadOnly) {
    diff.replace({ field: `${OWN}.readOnly`, from: String(isReadOnly), to: String(!isReadOnly) });
  }
}

/** `freed` are the disks that will be gone by then. */
function naming(
  diff: Diff,
  ref: Ref,
  present: Partial<Disk>,
  freed: Disk[] = [],
): (Difference & { steps: Step[] })[] {
  const { name, description } = diff.intent.spec.bootDisk?.yandex ?? {};
  const holder = diff.observed.namesakes.bootDisk;
  if (holder !== undefined && holder !== present.id && !freed.some(({ id }) => id === holder)) {
    diff.obstruct(
      `${OWN}.name`,
      'InUse',
      `the disk ${holder} has that name, and a folder takes each name once. Set another.`,
    );
  }
  const wanted = { name, description: diff.wanted(`${OWN}.description`, description, '') };
  return (['name', 'description'] as const)
    .filter((key) => wanted[key] !== undefined && wanted[key] !== (present[key] ?? ''))
    .map((key) => ({
      field: `${OWN}.${key}`,
      from: present[key],
      to: wanted[key],
      steps: [updateDisk.step({ disk: ref, [key]: wanted[key] }, { summary: `set the boot disk's ${key}` })],
    }));
}

export function compareBootDisk(diff: VmDiff): void {
  const { observed, intent } = diff;
  const disk = bootDiskOf(observed);
  const slot = slotOf(diff);
  if (!disk) return;
  if (observed.imageId !== undefined) diff.pins.image = observed.imageId;
  comparePlug(diff);

  const source = sourceDifference(diff, disk);
  // A disk that came from a snapshot tells nothing of its image.
  const isUnknowable = source?.field === 'image' && !disk.sourceImageId && !diff.isEdited('image');
  const retypes = slot.type !== undefined && slot.type !== disk.typeId && slot.diskId === undefined;
  const differences = [
    ...(source && !isUnknowable ? [source] : []),
    ...(retypes ? [{ field: 'bootDisk.type', from: disk.typeId, to: slot.type }] : []),
  ].filter(({ field }) => diff.isCompared(field));
  for (const difference of differences) diff.replace(difference);
  if (differences.length > 0) {
    // What was asked for the old disk stays on record until the VM is replaced.
    if (intent.applied[BOOT_FATE] === 'false' && diff.isEdited(BOOT_FATE)) diff.replace(diff.edit(BOOT_FATE));
    return;
  }

  compareInPlace(diff, slot, disk);
  for (const difference of naming(diff, { id: disk.id }, disk))
    diff.change({ ...difference, impact: IMPACTS['bootDisk.yandex.name'] });
  if (observed.vm.raw.bootDisk?.autoDelete && intent.spec.bootDisk?.deleteWithInstance === false) {
    diff.obstacles.push(bootDiskCannotStay(disk.id));
  }
}

/**
 * A disk that a new VM can boot from as it is: its predecessor's, or else one that outlived a VM or was made for
 * one that never came. `doomed` is the predecessor's, if that is to go with it.
 */
export function reusableBootDisk(diff: Diff, zone: string, doomed: Disk | undefined): Disk | undefined {
  const { observed, intent } = diff;
  const { image, bootDisk: { diskId, snapshotId, type } = {} } = intent.spec;
  if (diskId !== undefined) return found(observed.given.get(diskId));
  const fits = (disk: Disk) =>
    disk.status === 'READY' &&
    disk.zoneId === zone &&
    (type ?? disk.typeId) === disk.typeId &&
    !sourceDifference(diff, disk) &&
    !ledgerOf(observed).isGiven(disk) &&
    otherUserOf(observed, disk) === undefined;
  if (!observed.vm) return ledgerOf(observed).own(BOOT_DISK).find(fits);

  const disk = bootDiskOf(observed);
  const isOnlySource = (image ?? snapshotId) === undefined && !observed.vm.raw.bootDisk?.autoDelete;
  return disk && fits(disk) && (disk !== doomed || isOnlySource) ? disk : undefined;
}

function newBootDisk(diff: Diff, zoneId: string): Provision {
  const { observed, intent } = diff;
  const slot = slotOf(diff);
  const old = bootDiskOf(observed);
  const snapshot = diff.need('bootDisk.snapshotId', observed.snapshot);
  const image = observed.snapshot ? undefined : diff.need('image', observed.image ?? observed.presentImage);
  if (!observed.snapshot && !observed.image && !observed.presentImage) {
    diff.unsupported('image', 'a new VM needs one, or bootDisk.diskId or bootDisk.snapshotId.');
  }
  const { id, status = 'not ready' } = snapshot ?? image ?? {};
  if (id !== undefined && status !== 'READY') {
    diff.obstruct(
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
    diff,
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
export function bootOfNewVm(diff: Diff, zone: string, reused: Disk | undefined, freed: Disk[]): BootPlan {
  const { observed, intent } = diff;
  const slot = slotOf(diff);
  const own = intent.spec.bootDisk?.yandex ?? {};
  const old = observed.vm?.raw.bootDisk;
  if (observed.imageId !== undefined) diff.pins.image = observed.imageId;
  if (slot.diskId !== undefined) diff.need('bootDisk.diskId', observed.given.get(slot.diskId));

  const missing = slot.diskId === undefined ? undefined : { ref: { id: slot.diskId }, steps: [] };
  const { ref, steps } = reused
    ? existingDisk(diff, slot, reused, zone)
    : (missing ?? newBootDisk(diff, zone));
  const readOnly = diff.wanted(`${OWN}.readOnly`, own.readOnly, false) ?? old?.mode === 'READ_ONLY';
  return {
    plug: { disk: ref, deviceName: own.deviceName ?? old?.deviceName, readOnly },
    before: steps,
    after: naming(diff, ref, reused ?? { description: own.description }, freed).flatMap(({ steps }) => steps),
  };
}
