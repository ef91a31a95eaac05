/** Compares the boot disk. GCE has no rebuild, so that is a swap of disks on the stopped VM. */
import type { Step } from '../../../api/operation.ts';
import { OWNER_FIELD } from '../../../plan/cloud.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import type { Difference } from '../../shared/entries.ts';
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
} from '../holdings.ts';
import { IMPACTS } from '../impacts.ts';
import { nameOf, pathOf, spelling } from '../paths.ts';
import { isSparedByRecord } from './delete.ts';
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
import type { Comparing, Worksheet } from './worksheet.ts';

const inASwap = (summary: string): Omit<Step, 'action' | 'args'> => ({
  summary,
  phase: 'Rebuilding',
  allowedIn: ['Stopped'],
});

export const originOf = ({ sourceImage, sourceSnapshot }: KnownDisk) =>
  pathOf(sourceImage ?? sourceSnapshot ?? '');

/** What the spec leaves open is taken from the disk that the new one stands in for. */
export function newBootDisk(sheet: Worksheet, predecessor: KnownDisk | undefined): NewDisk {
  const { survey } = sheet;
  const { source } = survey;
  const slot = bootSlot(survey);
  const origin = source && sheet.need(source.field, source.lookup);
  const sizeGiB = Math.max(slot.sizeGiB ?? Number(predecessor?.sizeGb ?? 0), Number(origin?.diskSizeGb ?? 0));
  return {
    ...newDisk(survey, { ...slot, sizeGiB: sizeGiB || undefined, type: slot.type ?? predecessor?.type }),
    [source?.field === 'image' ? 'sourceImage' : 'sourceSnapshot']: source?.path,
  };
}

function originDifferences(sheet: Comparing, present: KnownDisk): Difference[] {
  const { survey } = sheet;
  const { source, place, intent } = survey;
  const { diskId } = bootSlot(survey);
  if (diskId !== undefined) {
    const isSame = pathOfDisk(survey, diskId) === present.path;
    return isSame ? [] : [{ field: 'bootDisk.diskId', from: present.name, to: diskId }];
  }
  const text = source && intent.asked[source.field];
  if (!source || text === undefined) return [];

  const origin = originOf(present);
  // A disk that came from a snapshot does not tell its image.
  const isUnknowable =
    source.field === 'image' && present.sourceImage === undefined && !sheet.isEdited('image');
  if (source.path === origin || isUnknowable) return [];
  // The image is part of what is approved, since a family moves on.
  const resolved = source.path && spelling(source.path, place);
  const to = resolved === undefined || resolved === text ? text : `${text} (${resolved})`;
  return [{ field: source.field, from: origin === '' ? present.name : spelling(origin, place), to }];
}

function contentDifferences(sheet: Comparing, present: KnownDisk): Difference[] {
  const { applied, asked } = sheet.intent;
  const { diskId, type } = bootSlot(sheet.survey);
  const differences = originDifferences(sheet, present);
  if (diskId === undefined && !hasType(present, type)) {
    differences.push({ field: 'bootDisk.type', from: nameOf(present.type), to: type });
  }
  if (diskId === undefined && sheet.isEdited('userData')) {
    differences.push({ field: 'userData', from: applied.userData, to: asked.userData });
  }
  return differences.filter(({ field }) => sheet.isCompared(field));
}

/** A rebuild erases the old disk, unless that is the user's or the spec says to keep it. */
function isErasedBySwap({ survey, intent }: Comparing, disk: KnownDisk): boolean {
  if (isGiven(survey, disk) || isSparedByRecord(survey) || otherUsersOf(survey, disk).length > 0)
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
function swapSteps(sheet: Comparing, old: KnownDisk | undefined, plug: Plug, erasesOld: boolean): Step[] {
  const writesUserData = sheet.isManaged('userData');
  const arriving = [
    ...(writesUserData ? [settingUserData(inASwap('write the user data'))] : []),
    attachDisk.step({ plug }, inASwap('attach the new boot disk')),
  ];
  if (!old) return arriving;

  const undo = [reattaching(sheet, old)];
  const leaving = detachDisk.step(
    { path: old.path },
    { ...inASwap(`detach the boot disk ${old.name}`), erases: true },
  );
  const keeping = isOwnBootDisk(sheet.survey, old) ? [settingAside(old)] : [];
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

function reattaching({ survey }: Comparing, disk: KnownDisk): Step {
  const attachment = bootAttachment(survey);
  const plug = attachment ? replug(attachment) : { disk: { id: disk.path }, boot: true };
  return attachDisk.step({ plug, isFallback: true }, inASwap(`attach the boot disk ${disk.name} again`));
}

function rebuild(sheet: Comparing, differences: Difference[], old: KnownDisk | undefined): void {
  const { survey } = sheet;
  const slot = bootSlot(survey);
  const isOurs = slot.diskId === undefined;
  const { ref, steps: preparations } = sheet.serving(
    differences.map(({ field }) => field),
    () => {
      if (isOurs && !survey.source)
        sheet.unsupported('image', 'a rebuild needs one, and the boot disk tells none.');
      return isOurs ? making(survey, newBootDisk(sheet, old)) : provide(sheet, slot);
    },
  );
  const erases = old && isErasedBySwap(sheet, old) ? [lossOfBootDisk(survey, old)] : [];
  const plug = { disk: ref, boot: true, autoDelete: isOurs && (slot.deleteWithInstance ?? true) };
  const steps = swapSteps(sheet, old, plug, erases.length > 0);
  // What was asked for the old disk stays on record until that is off the VM.
  const fate =
    isSparedByRecord(survey) && sheet.isEdited(BOOT_FATE) ? [{ field: BOOT_FATE, from: 'false' }] : [];
  for (const difference of [...differences, ...fate]) {
    sheet.change({ ...difference, impact: IMPACTS.image, preparations, steps, erases });
  }
}

/** After a swap whose record was lost half-way, or someone else's detachment. */
function compareMissingDisk(sheet: Comparing, former: KnownDisk | undefined): void {
  const { survey } = sheet;
  const [user] = former ? otherUsersOf(survey, former) : [];
  const difference = { field: 'bootDisk.attached', from: 'false', to: 'true' };
  if (former && user === undefined) {
    sheet.changeAll([difference], IMPACTS['bootDisk.attached']['to put back one that was detached'], [
      reattaching(sheet, former),
    ]);
    return;
  }
  if (!former && survey.source) rebuild(sheet, [difference], undefined);
  if (!isMeantToBoot(sheet)) return;
  const wayOut =
    user === undefined ? 'Attach one, or approve status.plan.' : `The VM ${nameOf(user)} has it.`;
  sheet.obstruct(
    'powerState',
    user === undefined ? 'ReferenceNotFound' : 'InUse',
    `the VM has no boot disk. ${wayOut}`,
  );
}

/** A swap that was cut short leaves a disk that no guest has ever had. One by someone else leaves a disk that is theirs. */
function tidyUp({ survey, changes }: Comparing): void {
  const spares = ownDisks(survey, BOOT_DISK).filter(
    (disk) => !wasEverUsed(disk) && disk.status !== 'CREATING',
  );
  const steps = [...spares.map(deleting), ...displacedBootDisks(survey).map(settingAside)];
  if (steps.length > 0) changes.push({ field: OWNER_FIELD, to: 'no spare boot disk', impact: 'Live', steps });
}

/** Only a disk that we made is ever handed to GCE's auto-delete. */
function wantedAutoDelete(sheet: Comparing, disk: KnownDisk): boolean | undefined {
  const { survey } = sheet;
  const { deleteWithInstance } = bootSlot(survey);
  if (deleteWithInstance === false) return false;
  if (isOwnBootDisk(survey, disk)) return true;
  return isGiven(survey, disk) && sheet.isEdited('bootDisk.diskId') && !deleteWithInstance
    ? false
    : undefined;
}

export function compareBootDisk(sheet: Comparing): void {
  const { survey, intent } = sheet;
  const slot = bootSlot(survey);
  const present = presentBootDisk(survey);
  if (survey.source?.field === 'image' && survey.source.path) sheet.pins.image = survey.source.path;
  tidyUp(sheet);
  if (!bootAttachment(survey)) compareMissingDisk(sheet, present);
  if (!present) return;

  const differences = contentDifferences(sheet, present);
  const isSwitching = differences.some(
    ({ field }) => field === 'bootDisk.diskId' || field === 'bootDisk.snapshotId',
  );
  if (!isSwitching) compareInPlace(sheet, slot, present, wantedAutoDelete(sheet, present));
  if (differences.length > 0) rebuild(sheet, differences, present);
  else checkShape(sheet, slot, present);

  // A disk that the user gave is never rebuilt, so new user data is only left for its guest to find.
  if (slot.diskId !== undefined && sheet.isEdited('userData')) {
    const difference = { field: 'userData', from: intent.applied.userData, to: intent.asked.userData };
    sheet.changeAll([difference], IMPACTS.userData['with bootDisk.diskId'], [
      settingUserData({ summary: 'write the user data', allowedIn: AT_REST }),
    ]);
  }
}
