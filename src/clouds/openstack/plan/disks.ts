/** Compares the volumes and local disks of a VM that exists. */
import type { Power, Step } from '../../../api/operation.ts';
import type { Difference } from '../../../plan/diff.ts';
import { entryField, isWithin, removedKeys } from '../../../plan/fields.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import { HOT_PLUG_STATES } from '../actions/action.ts';
import { attachVolume, detachVolume, keepVolume } from '../actions/volumes.ts';
import { EXTEND_ATTACHED_SINCE } from '../features.ts';
import { IMPACTS } from '../impacts.ts';
import { isAttached, rootVolume } from '../observe.ts';
import type { DiskTarget } from '../resolve.ts';
import type { Volume } from '../volumes.ts';
import type { VmDiff } from './diff.ts';
import { LOCAL_BOOT_DISK } from './losses.ts';
import { checkDisks, handingOver, labelOf, ownVolume, provide, reshaping, volumeOf } from './volumes.ts';

/** Nova takes these only when it makes a server, and never shows them. */
const DEVICE_SETTINGS = ['deviceType', 'diskBus', 'bootIndex'];

const wasLocal = ({ intent }: VmDiff, field: string) => intent.applied[`${field}.openstack.local`] === 'true';

export function compareBootVolume(diff: VmDiff): void {
  const { observed, intent } = diff;
  const { diskId, snapshotId, sizeGiB, deleteWithInstance } = intent.spec.bootDisk ?? {};
  const disk = observed.target.bootVolume;
  const root = rootVolume(observed);
  const switchTo = (difference: Difference) => {
    diff.replace(difference);
    // What was asked for the old volume stays on record until the VM is replaced.
    if (intent.applied[BOOT_FATE] === 'false' && diff.isEdited(BOOT_FATE)) diff.replace(diff.edit(BOOT_FATE));
  };

  if (diskId !== undefined && diskId !== root?.id) {
    switchTo({ field: 'bootDisk.diskId', from: root?.id, to: diskId });
  } else if (snapshotId !== undefined && snapshotId !== root?.snapshot_id) {
    switchTo({ field: 'bootDisk.snapshotId', from: root?.snapshot_id ?? undefined, to: snapshotId });
  } else if (root) {
    if (disk) compareVolume(diff, disk, root);
    if (disk) compareDevice(diff, disk);
    if (deleteWithInstance === false) compareAutoDelete(diff, BOOT_FATE, root);
  } else if (disk) {
    diff.replace({ field: 'bootDisk.sizeGiB', from: "the flavor's disk", to: String(sizeGiB) });
  }
  if (!root && !disk && deleteWithInstance === false) diff.unsupported(BOOT_FATE, LOCAL_BOOT_DISK);
}

export function compareDataDisks(diff: VmDiff): void {
  const { observed, intent } = diff;
  checkDisks(diff);
  for (const name of removedKeys(intent, 'dataDisks')) {
    const field = entryField('dataDisks', name);
    if (wasLocal(diff, field)) diff.replace({ field, from: 'a local disk' });
    const former = formerVolume(diff, field, name);
    if (former)
      diff.change({
        field,
        from: former.id,
        impact: IMPACTS['dataDisks[]']['to remove or swap'],
        steps: [detachment(former)],
      });
  }
  for (const disk of observed.target.dataDisks) {
    if (disk.spec.openstack?.local || wasLocal(diff, disk.field)) compareLocalDisk(diff, disk);
    else compareDataDisk(diff, disk);
  }
}

/** The volume that the disk of this name stood for, if it is still attached and no disk stands for it now. */
export function formerVolume(diff: VmDiff, field: string, name: string): Volume | undefined {
  const { observed, intent } = diff;
  const formerId = intent.applied[field];
  if (formerId === undefined || wasLocal(diff, field)) return undefined;
  const volume =
    formerId === '' ? ownVolume(observed, name) : observed.volumes.find(({ id }) => id === formerId);
  const isStillUsed = (id: string) =>
    id === rootVolume(observed)?.id ||
    observed.target.dataDisks.some(
      (disk) => !disk.spec.openstack?.local && volumeOf(observed, disk)?.id === id,
    );
  return volume && isAttached(observed, volume) && !isStillUsed(volume.id) ? volume : undefined;
}

function detachment({ id }: Volume) {
  return detachVolume.step(
    { id },
    { summary: `detach the volume ${id}`, allowedIn: [...HOT_PLUG_STATES, 'Shelved'] },
  );
}

function compareLocalDisk(diff: VmDiff, disk: DiskTarget): void {
  const fields = Object.keys({ ...diff.intent.asked, ...diff.intent.applied });
  const isEdited = (field: string) =>
    isWithin(field, disk.field) && !field.endsWith('.deleteWithInstance') && diff.isEdited(field);
  const edited = fields.filter(isEdited);
  if (edited.includes(disk.field)) diff.replace({ field: disk.field, to: 'a local disk' });
  else for (const field of edited) diff.replace(diff.edit(field));
}

function compareDataDisk(diff: VmDiff, disk: DiskTarget): void {
  const { observed } = diff;
  const { field } = disk;
  const volume = volumeOf(observed, disk);
  const former = formerVolume(diff, field, disk.name);
  const isInPlace = volume !== undefined && isAttached(observed, volume);
  const isNew = diff.isEdited(field);

  // A volume that is on the VM already is taken as it is, when it first enters the spec.
  const needsNewVm = (!isInPlace || !isNew) && compareDevice(diff, disk);
  const steps = isInPlace || needsNewVm ? [] : diff.serving([field], () => attachment(diff, disk, volume));
  if (former) steps.push(detachment(former));
  if (steps.length > 0) {
    const to = volume?.id ?? 'a new volume';
    diff.change({
      field,
      from: former?.id,
      to,
      impact: former ? IMPACTS['dataDisks[]']['to remove or swap'] : IMPACTS['dataDisks[]']['to add'],
      steps,
    });
  }

  if (isInPlace) compareVolume(diff, disk, volume);
  if (isInPlace && disk.spec.deleteWithInstance === false)
    compareAutoDelete(diff, `${field}.deleteWithInstance`, volume);
  for (const source of volume && !isNew ? ['image', 'snapshotId'] : []) {
    const sourceField = `${field}.openstack.${source}`;
    if (diff.isEdited(sourceField) && !diff.isRemoved(sourceField)) {
      diff.unsupported(
        sourceField,
        'the disk exists, and its data is never overwritten. Give the new disk another name.',
      );
    }
  }
}

function attachment(diff: VmDiff, disk: DiskTarget, volume: Volume | undefined): Step[] {
  const { ref, steps } = provide(diff, disk, volume);
  const allowedIn: Power[] = volume?.multiattach ? HOT_PLUG_STATES : [...HOT_PLUG_STATES, 'Shelved'];
  return [...steps, attachVolume.step({ volume: ref }, { summary: `attach ${labelOf(disk)}`, allowedIn })];
}

/** Says whether it takes a new VM. */
function compareDevice(diff: VmDiff, disk: DiskTarget): boolean {
  const edited = DEVICE_SETTINGS.map((setting) => `${disk.field}.openstack.${setting}`).filter(
    (field) => diff.isCompared(field) && diff.isEdited(field) && !diff.isRemoved(field),
  );
  for (const field of edited) diff.replace(diff.edit(field));
  return edited.length > 0;
}

function compareVolume(diff: VmDiff, disk: DiskTarget, volume: Volume): void {
  const { observed } = diff;
  const steps = handingOver(observed, volume);
  const field = disk.name === BOOT_DISK ? 'bootDisk.diskId' : disk.field;
  if (steps.length > 0) diff.change({ field, to: volume.id, impact: 'Live', steps });

  for (const { step, ...difference } of reshaping(diff, disk, volume)) {
    if (difference.field.endsWith('.sizeGiB') && observed.volumeMicroversion < EXTEND_ATTACHED_SINCE) {
      const message = `growing an attached volume needs Cinder's microversion 3.${EXTEND_ATTACHED_SINCE}, and this cloud has 3.${observed.volumeMicroversion}. Put the size back, or add a disk.`;
      diff.unsupported(difference.field, message);
    }
    diff.change({
      ...difference,
      impact: IMPACTS['dataDisks[].sizeGiB']['to grow'],
      steps: [{ ...step, allowedIn: HOT_PLUG_STATES }],
    });
  }
}

/** So that the volume also outlives a deletion by someone else. */
function compareAutoDelete(diff: VmDiff, field: string, { id }: Volume): void {
  const isDoomed = diff.observed.server.volumes.some((volume) => volume.id === id && volume.autoDelete);
  if (!isDoomed || !diff.has('changeAutoDelete')) return;
  const steps = [keepVolume.step({ id }, { summary: `keep Nova from deleting the volume ${id}` })];
  diff.change({
    field,
    from: 'true',
    to: 'false',
    impact: IMPACTS['dataDisks[].deleteWithInstance'],
    steps,
  });
}
