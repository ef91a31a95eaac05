/** Compares the boot disk of a VM that exists, and chooses that of a new one. */

import { OWNER_FIELD } from '../cloud.ts';
import { Diff, type Difference } from '../diff.ts';
import { digest } from '../digest.ts';
import { RESTORE_FIELD, restoreDifference } from '../snapshots/restore.ts';
import { bootDiskCannotStay, deleteDisk, localBootDiskCannotStay } from './deletion.ts';
import {
  BOOT_FLAG,
  erasesBootDisk,
  isDisplaced,
  lossOf,
  neverAttachedBootDisks,
  rebuildErases,
} from './erasure.ts';
import { type Disk, type Provisioner } from './model.ts';
import {
  bootDiskOf,
  bootEntry,
  disksMadeFor,
  diskWithId,
  isOwn,
  nameInSpec,
  roleOf,
  setAside,
} from './ownership.ts';
import { compareInPlace, hasType, prepareDisk, prepareGiven, type Prepared } from './provision.ts';
import { BOOT_DISK, PARKED_DISK } from './roles.ts';

/** The id is part of what is approved, since a name can come to mean another image. */
export function askedSource(
  { boot }: Provisioner,
  field: 'image' | 'bootDisk.snapshotId',
  text: string,
): Difference {
  const to = !boot.source || boot.source.name === text ? text : `${text} (${boot.source.name})`;
  return { field, from: boot.presentSource(field), to };
}

/** How what a boot disk was made from differs from the spec. `disk` is unset for one on the host. */
function sourceDifference(provisioner: Provisioner, disk: Disk | undefined): Difference | undefined {
  const { intent, boot } = provisioner;
  const { diskId, idField } = bootEntry(provisioner);
  if (diskId !== undefined)
    return diskId === disk?.id ? undefined : { field: idField, from: disk?.name, to: intent.asked[idField] };

  const { image, bootDisk } = intent.spec;
  const [field, text] =
    image === undefined
      ? (['bootDisk.snapshotId', bootDisk?.snapshotId] as const)
      : (['image', image] as const);
  const { imageId, snapshotId } = disk ?? provisioner.localBootDisk?.source ?? {};
  if (text === undefined) return undefined;
  // A disk that has had an image written into it still names the snapshot that it was first made from.
  const wasRewritten = boot.rewritesImage && disk?.attachment && 'image' in intent.applied;
  const presentId = field === 'image' ? imageId : wasRewritten ? undefined : snapshotId;
  if (boot.source && boot.source.id === presentId) return undefined;
  return askedSource(provisioner, field, text);
}

/** The same, for the VM's own. A source that the cloud does not tell, as of a disk from a snapshot, is no drift. */
export function presentSourceDifference(provisioner: Provisioner): Difference | undefined {
  const disk = bootDiskOf(provisioner);
  const difference = sourceDifference(provisioner, disk);
  if (!difference || provisioner.diff.isEdited(difference.field)) return difference;
  const { imageId, snapshotId } = disk ?? provisioner.localBootDisk?.source ?? {};
  const isUnknown =
    difference.field === 'image'
      ? imageId === undefined
      : difference.field === 'bootDisk.snapshotId' && (imageId ?? snapshotId) === undefined;
  return isUnknown ? undefined : difference;
}

function kindDifference(provisioner: Provisioner, disk: Disk | undefined): Difference | undefined {
  const entry = bootEntry(provisioner);
  const { diskId, sizeGiB, type } = entry;
  if (diskId !== undefined) return undefined;
  if (!disk)
    return sizeGiB === undefined
      ? undefined
      : { field: 'bootDisk.sizeGiB', from: provisioner.localBootDisk?.name, to: String(sizeGiB) };
  return provisioner.retype || hasType(provisioner, disk, entry)
    ? undefined
    : { field: 'bootDisk.type', from: disk.type, to: type };
}

/** What the spec said of the old disk has to stay on record until that is off the VM, since it tells what that holds, and whether it is erased. */
function withRecordOfOldDisk({ diff, intent }: Provisioner, differences: Difference[]): Difference[] {
  const isKeepFlagEdited = intent.applied[BOOT_FLAG] === 'false' && diff.isEdited(BOOT_FLAG);
  const all = isKeepFlagEdited ? [...differences, diff.edit(BOOT_FLAG)] : differences;
  const settles = ['bootDisk.diskId', 'image'].filter(
    (field) => field in intent.applied && diff.isEdited(field),
  );
  if (settles.includes('bootDisk.diskId')) settles.push(BOOT_FLAG);
  return all.map((difference) => ({ ...difference, settles }));
}

export const needsNewBootDisk = (diff: Diff) =>
  diff.isReplacing('image', 'bootDisk.diskId', 'bootDisk.snapshotId', 'bootDisk.type') ||
  (diff.isReplacing(RESTORE_FIELD) && diff.intent.restore?.copies[BOOT_DISK] !== undefined);

/** A cloud that writes images into a boot disk does so with a copy that is an image, and its adapter plans that. */
export const restoresInPlace = (provisioner: Provisioner) =>
  provisioner.boot.rewritesImage === true && bootEntry(provisioner).copy?.kind === 'image';

/** `more` are further differences that take a new boot disk on this cloud. */
export function compareBootDisk(provisioner: Provisioner, more: Difference[] = []): void {
  const { diff, boot } = provisioner;
  const entry = bootEntry(provisioner);
  const disk = bootDiskOf(provisioner);
  if (!disk && !provisioner.localBootDisk?.source) return;

  const restoring =
    entry.copy && !restoresInPlace(provisioner) ? restoreDifference(provisioner.intent) : undefined;
  const differences = [
    restoring,
    presentSourceDifference(provisioner),
    kindDifference(provisioner, disk),
    ...more,
  ]
    .filter((difference) => difference !== undefined)
    .filter(({ field }) => diff.isCompared(field) && !(field === 'image' && boot.rewritesImage));
  if (differences.length > 0) {
    const all = withRecordOfOldDisk(provisioner, differences);
    if (disk && boot.swap) boot.swap(all, disk);
    else for (const difference of all) diff.replace(difference);
    return;
  }

  if (disk) compareInPlace(provisioner, entry, disk);
  if (entry.deleteWithInstance !== false) return;
  if (!disk) diff.obstacles.push(localBootDiskCannotStay(provisioner));
  else if (disk.attachment?.autoDelete && !provisioner.setAutoDelete)
    diff.obstacles.push(bootDiskCannotStay(provisioner, disk));
}

/** Removes the boot disks that an interrupted operation left, and gives up those that someone else has displaced. */
export function tidyBootDisks(provisioner: Provisioner): void {
  const steps = [
    ...neverAttachedBootDisks(provisioner).map((disk) => deleteDisk(provisioner, disk)),
    ...provisioner.disks
      .filter((disk) => isDisplaced(provisioner, disk))
      .map((disk) => setAside(provisioner, disk)),
  ];
  if (steps.length > 0)
    provisioner.diff.changes.push({ field: OWNER_FIELD, to: 'no spare boot disk', impact: 'Live', steps });
}

function fitsNewVm(provisioner: Provisioner, disk: Disk): boolean {
  const { zone } = provisioner;
  return (
    (disk.state === 'ready' || disk.state === 'busy') &&
    (disk.zone ?? zone) === zone &&
    disk.otherVms.length === 0 &&
    nameInSpec(provisioner, disk.id) === undefined &&
    !sourceDifference(provisioner, disk) &&
    !kindDifference(provisioner, disk)
  );
}

/** A successor boots from the old disk if that is to stay and still fits, or if the spec names nothing to make one from. */
function oldDiskToReuse(provisioner: Provisioner): Disk | undefined {
  const { intent, setAutoDelete } = provisioner;
  const old = bootDiskOf(provisioner);
  if (!old || !fitsNewVm(provisioner, old)) return undefined;
  const hasNoSource = (intent.spec.image ?? intent.spec.bootDisk?.snapshotId) === undefined;
  const canStay = setAutoDelete !== undefined || !old.attachment?.autoDelete;
  return !erasesBootDisk(provisioner, old) || (hasNoSource && canStay) ? old : undefined;
}

/** With no VM: a boot disk of ours that has outlived one, or that was made for one which never came. */
function survivorToReuse(provisioner: Provisioner): Disk | undefined {
  const { inherited, asked, ownDisks: recorded } = provisioner.intent;
  const old = diskWithId(provisioner, inherited?.bootDisk?.id);
  // A replacement whose successor failed goes on as it was planned. After an edit, the old disk is reused if it fits.
  const isAsPlanned = inherited?.askedDigest === digest(asked);
  if (old && (isAsPlanned ? inherited.bootDisk?.isReused : true) && fitsNewVm(provisioner, old)) return old;

  const fitting = [...disksMadeFor(provisioner, BOOT_DISK), ...disksMadeFor(provisioner, PARKED_DISK)].filter(
    (disk) => disk !== old && fitsNewVm(provisioner, disk),
  );
  return (
    fitting.find(({ id }) => id === recorded?.[BOOT_DISK]) ??
    fitting.find(({ isCopy }) => !isCopy) ??
    fitting[0]
  );
}

/** The disk that a new VM boots from as it is. Nothing means that one is made. */
export function bootDiskToReuse(provisioner: Provisioner): Disk | undefined {
  const { diskId, copy } = bootEntry(provisioner);
  if (copy) return undefined;
  if (diskId !== undefined) return diskWithId(provisioner, diskId);
  return provisioner.vm ? oldDiskToReuse(provisioner) : survivorToReuse(provisioner);
}

/** Gives nothing for a VM that boots from its host. */
export function prepareBootDisk(provisioner: Provisioner, reused: Disk | undefined): Prepared | undefined {
  const { diff, intent, traits } = provisioner;
  const entry = bootEntry(provisioner);
  if (entry.diskId !== undefined) return prepareGiven(provisioner, entry, entry.diskId);
  if (reused) {
    const prepared = prepareDisk(provisioner, entry, reused);
    const summary = `take the ${traits.noun} ${reused.name} back into use`;
    const unparking =
      roleOf(provisioner, reused) === PARKED_DISK ? [provisioner.mark(reused, BOOT_DISK, summary)] : [];
    return { ...prepared, steps: [...prepared.steps, ...unparking] };
  }

  const predecessor = bootDiskOf(provisioner) ?? diskWithId(provisioner, intent.inherited?.bootDisk?.id);
  const isFromDisk = entry.copy !== undefined && entry.copy.kind !== 'image';
  if (
    !provisioner.localBootDisk ||
    isFromDisk ||
    (entry.sizeGiB ?? intent.spec.bootDisk?.snapshotId) !== undefined
  )
    return provisioner.create(entry, predecessor);
  // The successor of a VM on a volume gets one too, unless the same commit says otherwise.
  const leavesVolume = ['sizeGiB', 'diskId', 'snapshotId'].some((key) => diff.isRemoved(`bootDisk.${key}`));
  if (predecessor && !leavesVolume) return provisioner.create(entry, predecessor);
  if (entry.deleteWithInstance === false) diff.obstacles.push(localBootDiskCannotStay(provisioner));
  return undefined;
}

/** Whether the cloud is to delete a new VM's boot disk with it. Drover erases its disks itself, as a rule. */
export function bootAutoDelete(provisioner: Provisioner): boolean {
  const { diskId, deleteWithInstance = true } = bootEntry(provisioner);
  return provisioner.traits.autoDeletesOwnBootDisk === true && diskId === undefined && deleteWithInstance;
}

/** All of a swap of boot disks but the swap itself. `disposal` follows once the new disk is on the VM. */
export function planSwap(provisioner: Provisioner, differences: Difference[], old: Disk | undefined) {
  const fields = differences.map(({ field }) => field);
  const entry = bootEntry(provisioner);
  const { ref: disk, steps: preparations } = provisioner.diff.serving(fields, () =>
    entry.diskId === undefined
      ? provisioner.create(entry, old)
      : prepareGiven(provisioner, entry, entry.diskId),
  );
  const erased = old && rebuildErases(provisioner, old) ? old : undefined;
  const keeping = old && isOwn(provisioner, old, BOOT_DISK) ? [setAside(provisioner, old)] : [];
  // The rebuild counts as made by now, and an edit that interrupts this must not leave the old disk behind.
  const disposal = (erased ? [deleteDisk(provisioner, erased)] : keeping).map((step) => ({
    ...step,
    fields: [],
    undo: [step],
    ifWithdrawn: erased && keeping,
  }));
  const erases = erased ? [lossOf(provisioner, erased)] : [];
  return { disk, autoDelete: bootAutoDelete(provisioner), preparations, disposal, erases };
}
