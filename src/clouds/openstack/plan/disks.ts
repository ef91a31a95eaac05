/** Compares the volumes and local disks of a VM that exists. */
import { entryField, isWithin, removedKeys } from '../../../plan/fields.ts';
import { HOT_PLUG_STATES } from '../actions/action.ts';
import { attachVolume, detachVolume, keepVolume } from '../actions/volumes.ts';
import { EXTEND_ATTACHED_SINCE } from '../features.ts';
import type { DiskTarget } from '../resolve.ts';
import { isAttached, rootVolume } from '../survey.ts';
import type { Volume } from '../volumes.ts';
import { labelOf, ownVolume, provide, reshaping, volumeOf } from './volumes.ts';
import type { Comparing } from './worksheet.ts';

/** Nova takes these only when it makes a server, and never shows them. */
const DEVICE_SETTINGS = ['deviceType', 'diskBus', 'bootIndex'];

const wasLocal = ({ intent }: Comparing, field: string) =>
  intent.applied[`${field}.openstack.local`] === 'true';

export function compareBootVolume(sheet: Comparing): void {
  const disk = sheet.survey.target.bootVolume;
  if (!disk) return;
  const { diskId, snapshotId, sizeGiB } = sheet.intent.spec.bootDisk ?? {};
  const root = rootVolume(sheet.survey);

  if (diskId !== undefined && diskId !== root?.id) {
    sheet.replace({ field: 'bootDisk.diskId', from: root?.id, to: diskId });
  } else if (snapshotId !== undefined && snapshotId !== root?.snapshot_id) {
    sheet.replace({ field: 'bootDisk.snapshotId', from: root?.snapshot_id ?? undefined, to: snapshotId });
  } else if (root) {
    compareVolume(sheet, disk, root);
    compareDevice(sheet, disk);
  } else {
    sheet.replace({ field: 'bootDisk.sizeGiB', from: "the flavor's disk", to: String(sizeGiB) });
  }
}

export function compareDataDisks(sheet: Comparing): void {
  const { survey, intent } = sheet;
  for (const name of removedKeys(intent, 'dataDisks')) {
    const field = entryField('dataDisks', name);
    if (wasLocal(sheet, field)) sheet.replace({ field, from: 'a local disk' });
    const former = formerVolume(sheet, field, name);
    if (former) sheet.change({ field, from: former.id, impact: 'Restart', steps: [detachment(former)] });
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

  const steps = former ? [detachment(former)] : [];
  if (!isInPlace) {
    const { ref, steps: preparation } = provide(sheet, disk, volume);
    const attachment = attachVolume.step(
      { volume: ref },
      { summary: `attach ${labelOf(disk)}`, allowedIn: [...HOT_PLUG_STATES, 'Shelved'] },
    );
    steps.push(...preparation, attachment);
  }
  if (steps.length > 0) {
    const to = volume?.id ?? 'a new volume';
    sheet.change({ field, from: former?.id, to, impact: former ? 'Restart' : 'Live', steps });
  }

  // A volume that is on the VM already is taken as it is, when it first enters the spec.
  if (!isInPlace || !isNew) compareDevice(sheet, disk);
  if (volume) compareVolume(sheet, disk, volume);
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

function compareDevice(sheet: Comparing, disk: DiskTarget): void {
  for (const setting of DEVICE_SETTINGS) {
    const field = `${disk.field}.openstack.${setting}`;
    if (sheet.isEdited(field) && !sheet.isRemoved(field)) sheet.replace(sheet.edit(field));
  }
}

function compareVolume(sheet: Comparing, disk: DiskTarget, volume: Volume): void {
  const { survey } = sheet;
  for (const { step, ...difference } of reshaping(sheet, disk, volume)) {
    if (difference.field.endsWith('.sizeGiB') && survey.volumeMicroversion < EXTEND_ATTACHED_SINCE) {
      const message = `growing an attached volume needs Cinder's microversion 3.${EXTEND_ATTACHED_SINCE}, and this cloud has 3.${survey.volumeMicroversion}. Put the size back, or add a disk.`;
      sheet.unsupported(difference.field, message);
    }
    sheet.change({ ...difference, impact: 'Live', steps: [{ ...step, allowedIn: HOT_PLUG_STATES }] });
  }

  const isDoomed = survey.server.volumes.some(({ id, autoDelete }) => id === volume.id && autoDelete);
  if (disk.spec.deleteWithInstance === false && isDoomed && sheet.has('changeAutoDelete')) {
    const steps = [
      keepVolume.step({ id: volume.id }, { summary: `keep Nova from deleting ${labelOf(disk)}` }),
    ];
    sheet.change({
      field: `${disk.field}.deleteWithInstance`,
      from: 'true',
      to: 'false',
      impact: 'Live',
      steps,
    });
  }
}
