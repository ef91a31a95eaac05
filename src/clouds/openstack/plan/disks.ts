/** Compares the volumes and local disks of a VM that exists. */
import type { Power, Step } from '../../../api/operation.ts';
import { entryField, isWithin, removedKeys } from '../../../plan/fields.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import { HOT_PLUG_STATES } from '../actions/action.ts';
import { attachVolume, detachVolume, keepVolume } from '../actions/volumes.ts';
import { EXTEND_ATTACHED_SINCE } from '../features.ts';
import { IMPACTS } from '../impacts.ts';
import type { DiskTarget } from '../resolve.ts';
import { isAttached, rootVolume } from '../survey.ts';
import type { Volume } from '../volumes.ts';
import { LOCAL_BOOT_DISK } from './losses.ts';
import { checkDisks, handingOver, labelOf, ownVolume, provide, reshaping, volumeOf } from './volumes.ts';
import type { Comparing, Difference } from './worksheet.ts';

/** Nova takes these only when it makes a server, and never shows them. */
const DEVICE_SETTINGS = ['deviceType', 'diskBus', 'bootIndex'];

const wasLocal = ({ intent }: Comparing, field: string) =>
  intent.applied[`${field}.openstack.local`] === 'true';

export function compareBootVolume(sheet: Comparing): void {
  const { survey, intent } = sheet;
  const { diskId, snapshotId, sizeGiB, deleteWithInstance } = intent.spec.bootDisk ?? {};
  const disk = survey.target.bootVolume;
  const root = rootVolume(survey);
  const switchTo = (difference: Difference) => {
    sheet.replace(difference);
    // What was asked for the old volume stays on record until the VM is replaced.
    if (intent.applied[BOOT_FATE] === 'false' && sheet.isEdited(BOOT_FATE))
      sheet.replace(sheet.edit(BOOT_FATE));
  };

  if (diskId !== undefined && diskId !== root?.id) {
    switchTo({ field: 'bootDisk.diskId', from: root?.id, to: diskId });
  } else if (snapshotId !== undefined && snapshotId !== root?.snapshot_id) {
    switchTo({ field: 'bootDisk.snapshotId', from: root?.snapshot_id ?? undefined, to: snapshotId });
  } else if (root) {
    if (disk) compareVolume(sheet, disk, root);
    if (disk) compareDevice(sheet, disk);
    if (deleteWithInstance === false) compareAutoDelete(sheet, BOOT_FATE, root);
  } else if (disk) {
    sheet.replace({ field: 'bootDisk.sizeGiB', from: "the flavor's disk", to: String(sizeGiB) });
  }
  if (!root && !disk && deleteWithInstance === false) sheet.unsupported(BOOT_FATE, LOCAL_BOOT_DISK);
}

export function compareDataDisks(sheet: Comparing): void {
  const { survey, intent } = sheet;
  checkDisks(sheet);
  for (const name of removedKeys(intent, 'dataDisks')) {
    const field = entryField('dataDisks', name);
    if (wasLocal(sheet, field)) sheet.replace({ field, from: 'a local disk' });
    const former = formerVolume(sheet, field, name);
    if (former)
      sheet.change({
        field,
        from: former.id,
        impact: IMPACTS['dataDisks[]']['to remove or swap'],
        steps: [detachment(former)],
      });
  }
  for (const disk of survey.target.dataDisks) {
    if (disk.spec.openstack?.local || wasLocal(sheet, disk.field)) compareLocalDisk(sheet, disk);
    else compareDataDisk(sheet, disk);
  }
}

/** The volume that the disk of this name stood for, if it is still attached and no disk stands for it now. */
export function formerVolume(sheet: Comparing, field: string, name: string): Volume | undefined {
  const { survey, intent } = sheet;
  const formerId = intent.applied[field];
  if (formerId === undefined || wasLocal(sheet, field)) return undefined;
  const volume = formerId === '' ? ownVolume(survey, name) : survey.volumes.find(({ id }) => id === formerId);
  const isStillUsed = (id: string) =>
    id === rootVolume(survey)?.id ||
    survey.target.dataDisks.some((disk) => !disk.spec.openstack?.local && volumeOf(survey, disk)?.id === id);
  return volume && isAttached(survey, volume) && !isStillUsed(volume.id) ? volume : undefined;
}

function detachment({ id }: Volume) {
  return detachVolume.step(
    { id },
    { summary: `detach the volume ${id}`, allowedIn: [...HOT_PLUG_STATES, 'Shelved'] },
  );
}

function compareLocalDisk(sheet: Comparing, disk: DiskTarget): void {
  const fields = Object.keys({ ...sheet.intent.asked, ...sheet.intent.applied });
  const isEdited = (field: string) =>
    isWithin(field, disk.field) && !field.endsWith('.deleteWithInstance') && sheet.isEdited(field);
  const edited = fields.filter(isEdited);
  if (edited.includes(disk.field)) sheet.replace({ field: disk.field, to: 'a local disk' });
  else for (const field of edited) sheet.replace(sheet.edit(field));
}

function compareDataDisk(sheet: Comparing, disk: DiskTarget): void {
  const { survey } = sheet;
  const { field } = disk;
  const volume = volumeOf(survey, disk);
  const former = formerVolume(sheet, field, disk.name);
  const isInPlace = volume !== undefined && isAttached(survey, volume);
  const isNew = sheet.isEdited(field);

  // A volume that is on the VM already is taken as it is, when it first enters the spec.
  const needsNewVm = (!isInPlace || !isNew) && compareDevice(sheet, disk);
  const steps = isInPlace || needsNewVm ? [] : sheet.serving([field], () => attachment(sheet, disk, volume));
  if (former) steps.push(detachment(former));
  if (steps.length > 0) {
    const to = volume?.id ?? 'a new volume';
    sheet.change({
      field,
      from: former?.id,
      to,
      impact: former ? IMPACTS['dataDisks[]']['to remove or swap'] : IMPACTS['dataDisks[]']['to add'],
      steps,
    });
  }

  if (isInPlace) compareVolume(sheet, disk, volume);
  if (isInPlace && disk.spec.deleteWithInstance === false)
    compareAutoDelete(sheet, `${field}.deleteWithInstance`, volume);
  for (const source of volume && !isNew ? ['image', 'snapshotId'] : []) {
    const sourceField = `${field}.openstack.${source}`;
    if (sheet.isEdited(sourceField) && !sheet.isRemoved(sourceField)) {
      sheet.unsupported(
        sourceField,
        'the disk exists, and its data is never overwritten. Give the new disk another name.',
      );
    }
  }
}

function attachment(sheet: Comparing, disk: DiskTarget, volume: Volume | undefined): Step[] {
  const { ref, steps } = provide(sheet, disk, volume);
  const allowedIn: Power[] = volume?.multiattach ? HOT_PLUG_STATES : [...HOT_PLUG_STATES, 'Shelved'];
  return [...steps, attachVolume.step({ volume: ref }, { summary: `attach ${labelOf(disk)}`, allowedIn })];
}

/** Says whether it takes a new VM. */
function compareDevice(sheet: Comparing, disk: DiskTarget): boolean {
  const edited = DEVICE_SETTINGS.map((setting) => `${disk.field}.openstack.${setting}`).filter(
    (field) => sheet.isCompared(field) && sheet.isEdited(field) && !sheet.isRemoved(field),
  );
  for (const field of edited) sheet.replace(sheet.edit(field));
  return edited.length > 0;
}

function compareVolume(sheet: Comparing, disk: DiskTarget, volume: Volume): void {
  const { survey } = sheet;
  const steps = handingOver(survey, volume);
  const field = disk.name === BOOT_DISK ? 'bootDisk.diskId' : disk.field;
  if (steps.length > 0) sheet.change({ field, to: volume.id, impact: 'Live', steps });

  for (const { step, ...difference } of reshaping(sheet, disk, volume)) {
    if (difference.field.endsWith('.sizeGiB') && survey.volumeMicroversion < EXTEND_ATTACHED_SINCE) {
      const message = `growing an attached volume needs Cinder's microversion 3.${EXTEND_ATTACHED_SINCE}, and this cloud has 3.${survey.volumeMicroversion}. Put the size back, or add a disk.`;
      sheet.unsupported(difference.field, message);
    }
    sheet.change({
      ...difference,
      impact: IMPACTS['dataDisks[].sizeGiB']['to grow'],
      steps: [{ ...step, allowedIn: HOT_PLUG_STATES }],
    });
  }
}

/** So that the volume also outlives a deletion by someone else. */
function compareAutoDelete(sheet: Comparing, field: string, { id }: Volume): void {
  const isDoomed = sheet.survey.server.volumes.some((volume) => volume.id === id && volume.autoDelete);
  if (!isDoomed || !sheet.has('changeAutoDelete')) return;
  const steps = [keepVolume.step({ id }, { summary: `keep Nova from deleting the volume ${id}` })];
  sheet.change({
    field,
    from: 'true',
    to: 'false',
    impact: IMPACTS['dataDisks[].deleteWithInstance'],
    steps,
  });
}
