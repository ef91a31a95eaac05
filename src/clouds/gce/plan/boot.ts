/** Compares the boot disk. GCE has no rebuild, so that is a swap of disks on the stopped VM. */
import type { Step } from '../../../api/operation.ts';
import { OWNER_FIELD } from '../../../plan/cloud.ts';
import type { Difference } from '../../../plan/diff.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import { AT_REST } from '../actions/action.ts';
import { attachDisk, detachDisk, type NewDisk, type Plug } from '../actions/disks.ts';
import { setUserData } from '../actions/entries.ts';
import {
  bootAttachment,
  displacedBootDisks,
  isGiven,
  isOwnBootDisk,
  lossOfBootDisk,
  otherUsersOf,
  ownDisks,
  pathOfDisk,
  presentBootDisk,
  wasEverUsed,
  type KnownDisk,
} from '../dependents.ts';
import { IMPACTS } from '../impacts.ts';
import { nameOf, pathOf, spelling } from '../paths.ts';
import { isSparedByRecord } from './delete.ts';
import type { Diff, VmDiff } from './diff.ts';
import { compareInPlace, replug } from './disks.ts';
import { isMeantToBoot } from './machine.ts';
import {
  bootSlot,
  checkShape,
  deleting,
  hasType,
  making,
  newDisk,
  provide,
  settingAside,
} from './provide.ts';

const inASwap = (summary: string): Omit<Step, 'action' | 'args'> => ({
  summary,
  phase: 'Rebuilding',
  allowedIn: ['Stopped'],
});

export const originOf = ({ sourceImage, sourceSnapshot }: KnownDisk) =>
  pathOf(sourceImage ?? sourceSnapshot ?? '');

/** What the spec leaves open is taken from the disk that the new one stands in for. */
export function newBootDisk(diff: Diff, predecessor: KnownDisk | undefined): NewDisk {
  const { observed } = diff;
  const { source } = observed;
  const slot = bootSlot(observed);
  const origin = source && diff.need(source.field, source.lookup);
  const sizeGiB = Math.max(slot.sizeGiB ?? Number(predecessor?.sizeGb ?? 0), Number(origin?.diskSizeGb ?? 0));
  return {
    ...newDisk(observed, { ...slot, sizeGiB: sizeGiB || undefined, type: slot.type ?? predecessor?.type }),
    [source?.field === 'image' ? 'sourceImage' : 'sourceSnapshot']: source?.path,
  };
}

function originDifferences(diff: VmDiff, present: KnownDisk): Difference[] {
  const { observed } = diff;
  const { source, place, intent } = observed;
  const { diskId } = bootSlot(observed);
  if (diskId !== undefined) {
    const isSame = pathOfDisk(observed, diskId) === present.path;
    return isSame ? [] : [{ field: 'bootDisk.diskId', from: present.name, to: diskId }];
  }
  const text = source && intent.asked[source.field];
  if (!source || text === undefined) return [];

  const origin = originOf(present);
  // A disk that came from a snapshot does not tell its image.
  const isUnknowable =
    source.field === 'image' && present.sourceImage === undefined && !diff.isEdited('image');
  if (source.path === origin || isUnknowable) return [];
  // The image is part of what is approved, since a family moves on.
  const resolved = source.path && spelling(source.path, place);
  const to = resolved === undefined || resolved === text ? text : `${text} (${resolved})`;
  return [{ field: source.field, from: origin === '' ? present.name : spelling(origin, place), to }];
}

function contentDifferences(diff: VmDiff, present: KnownDisk): Difference[] {
  const { applied, asked } = diff.intent;
  const { diskId, type } = bootSlot(diff.observed);
  const differences = originDifferences(diff, present);
  if (diskId === undefined && !hasType(present, type)) {
    differences.push({ field: 'bootDisk.type', from: nameOf(present.type), to: type });
  }
  if (diskId === undefined && diff.isEdited('userData')) {
    differences.push({ field: 'userData', from: applied.userData, to: asked.userData });
  }
  return differences.filter(({ field }) => diff.isCompared(field));
}

/** A rebuild erases the old disk, unless that is the user's or the spec says to keep it. */
function isErasedBySwap({ observed, intent }: VmDiff, disk: KnownDisk): boolean {
  if (isGiven(observed, disk) || isSparedByRecord(observed) || otherUsersOf(observed, disk).length > 0)
    return false;
  if (intent.applied['bootDisk.diskId'] !== undefined) return intent.applied[BOOT_FATE] === 'true';
  return intent.spec.bootDisk?.deleteWithInstance ?? true;
}

const settingUserData = (details: Omit<Step, 'action' | 'args'>) =>
  setUserData.step({}, { ...details, carries: ['userData'] });

/**
 * Taking the old disk off is the point of no return for an edit. Until the new one is on, a failure puts it back;
 * only then is it deleted.
 */
function swapSteps(diff: VmDiff, old: KnownDisk | undefined, plug: Plug, erasesOld: boolean): Step[] {
  const writesUserData = diff.isManaged('userData');
  const arriving = [
    ...(writesUserData ? [settingUserData(inASwap('write the user data'))] : []),
    attachDisk.step({ plug }, inASwap('attach the new boot disk')),
  ];
  if (!old) return arriving;

  const undo = [reattaching(diff, old)];
  const leaving = detachDisk.step(
    { path: old.path },
    { ...inASwap(`detach the boot disk ${old.name}`), erases: true },
  );
  const keeping = isOwnBootDisk(diff.observed, old) ? [settingAside(old)] : [];
  const disposal = erasesOld ? [deleting(old)] : keeping;
  return [
    ...[leaving, ...arriving].map((step) => ({ ...step, undo })),
    // The rebuild counts as made by now, and an edit that interrupts this must not leave the old disk behind.
    ...disposal.map((step) => ({
      ...step,
      fields: [],
      undo: [step],
      ifWithdrawn: erasesOld ? keeping : undefined,
    })),
  ];
}

function reattaching({ observed }: VmDiff, disk: KnownDisk): Step {
  const attachment = bootAttachment(observed);
  const plug = attachment ? replug(attachment) : { disk: { id: disk.path }, boot: true };
  return attachDisk.step({ plug, isFallback: true }, inASwap(`attach the boot disk ${disk.name} again`));
}

function rebuild(diff: VmDiff, differences: Difference[], old: KnownDisk | undefined): void {
  const { observed } = diff;
  const slot = bootSlot(observed);
  const isOurs = slot.diskId === undefined;
  const { ref, steps: preparations } = diff.serving(
    differences.map(({ field }) => field),
    () => {
      if (isOurs && !observed.source)
        diff.unsupported('image', 'a rebuild needs one, and the boot disk tells none.');
      return isOurs ? making(observed, newBootDisk(diff, old)) : provide(diff, slot);
    },
  );
  const erases = old && isErasedBySwap(diff, old) ? [lossOfBootDisk(observed, old)] : [];
  const plug = { disk: ref, boot: true, autoDelete: isOurs && (slot.deleteWithInstance ?? true) };
  const steps = swapSteps(diff, old, plug, erases.length > 0);
  // What was asked for the old disk stays on record until that is off the VM.
  const fate =
    isSparedByRecord(observed) && diff.isEdited(BOOT_FATE) ? [{ field: BOOT_FATE, from: 'false' }] : [];
  for (const difference of [...differences, ...fate]) {
    diff.change({ ...difference, impact: IMPACTS.image, preparations, steps, erases });
  }
}

/** After a swap whose record was lost half-way, or someone else's detachment. */
function compareMissingDisk(diff: VmDiff, former: KnownDisk | undefined): void {
  const { observed } = diff;
  const [user] = former ? otherUsersOf(observed, former) : [];
  const difference = { field: 'bootDisk.attached', from: 'false', to: 'true' };
  if (former && user === undefined) {
    diff.changeAll([difference], IMPACTS['bootDisk.attached']['to put back one that was detached'], [
      reattaching(diff, former),
    ]);
    return;
  }
  if (!former && observed.source) rebuild(diff, [difference], undefined);
  if (!isMeantToBoot(diff)) return;
  const wayOut =
    user === undefined ? 'Attach one, or approve status.plan.' : `The VM ${nameOf(user)} has it.`;
  diff.obstruct(
    'powerState',
    user === undefined ? 'ReferenceNotFound' : 'InUse',
    `the VM has no boot disk. ${wayOut}`,
  );
}

/** A swap that was cut short leaves a disk that no guest has ever had. One by someone else leaves a disk that is theirs. */
function tidyUp({ observed, changes }: VmDiff): void {
  const spares = ownDisks(observed, BOOT_DISK).filter(
    (disk) => !wasEverUsed(disk) && disk.status !== 'CREATING',
  );
  const steps = [...spares.map(deleting), ...displacedBootDisks(observed).map(settingAside)];
  if (steps.length > 0) changes.push({ field: OWNER_FIELD, to: 'no spare boot disk', impact: 'Live', steps });
}

/** Only a disk that we made is ever handed to GCE's auto-delete. */
function wantedAutoDelete(diff: VmDiff, disk: KnownDisk): boolean | undefined {
  const { observed } = diff;
  const { deleteWithInstance } = bootSlot(observed);
  if (deleteWithInstance === false) return false;
  if (isOwnBootDisk(observed, disk)) return true;
  return isGiven(observed, disk) && diff.isEdited('bootDisk.diskId') && !deleteWithInstance
    ? false
    : undefined;
}

export function compareBootDisk(diff: VmDiff): void {
  const { observed, intent } = diff;
  const slot = bootSlot(observed);
  const present = presentBootDisk(observed);
  if (observed.source?.field === 'image' && observed.source.path) diff.pins.image = observed.source.path;
  tidyUp(diff);
  if (!bootAttachment(observed)) compareMissingDisk(diff, present);
  if (!present) return;

  const differences = contentDifferences(diff, present);
  const isSwitching = differences.some(
    ({ field }) => field === 'bootDisk.diskId' || field === 'bootDisk.snapshotId',
  );
  if (!isSwitching) compareInPlace(diff, slot, present, wantedAutoDelete(diff, present));
  if (differences.length > 0) rebuild(diff, differences, present);
  else checkShape(diff, slot, present);

  // A disk that the user gave is never rebuilt, so new user data is only left for its guest to find.
  if (slot.diskId !== undefined && diff.isEdited('userData')) {
    const difference = { field: 'userData', from: intent.applied.userData, to: intent.asked.userData };
    diff.changeAll([difference], IMPACTS.userData['with bootDisk.diskId'], [
      settingUserData({ summary: 'write the user data', allowedIn: AT_REST }),
    ]);
  }
}
