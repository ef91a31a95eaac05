/** Compares the data disks of a VM that exists. */
import type { Step } from '../../../api/operation.ts';
import { entryField, removedKeys } from '../../../plan/fields.ts';
import type { Difference } from '../../shared/entries.ts';
import { AT_REST, RUNNING_OR_STOPPED } from '../actions/action.ts';
import { attachDisk, attachmentOf, detachDisk, setAutoDelete, type Plug } from '../actions/disks.ts';
import { givenPaths, ownDisk, pathOfDisk, type KnownDisk } from '../holdings.ts';
import { IMPACTS } from '../impacts.ts';
import type { GceVm } from '../instance.ts';
import { nameOf } from '../paths.ts';
import {
  checkShape,
  dataSlots,
  diskFor,
  growing,
  handingOver,
  identityOf,
  plugFor,
  provide,
  type Slot,
} from './provide.ts';
import type { Comparing } from './worksheet.ts';

export type Attached = GceVm['disks'][number];

/** What puts a disk back as it is attached now. */
export function replug({ source, deviceName, boot, mode, autoDelete }: Attached): Plug {
  return { disk: { id: source }, deviceName, boot, readOnly: mode === 'READ_ONLY', autoDelete };
}

export const settingAutoDelete = (path: string, autoDelete: boolean): Step =>
  setAutoDelete.step(
    { path, autoDelete },
    {
      summary: `have the disk ${nameOf(path)} ${autoDelete ? 'go with' : 'outlive'} the VM`,
      allowedIn: AT_REST,
    },
  );

const attaching = ({ role }: Slot, plug: Plug) =>
  attachDisk.step({ plug }, { summary: `attach the disk ${role}`, allowedIn: RUNNING_OR_STOPPED });

const detaching = (path: string) =>
  detachDisk.step({ path }, { summary: `detach the disk ${nameOf(path)}`, allowedIn: RUNNING_OR_STOPPED });

/** The disk that this name stood for, if it is still attached and nothing in the spec stands for it now. */
export function formerDisk({ survey, intent }: Comparing, name: string): string | undefined {
  const formerId = intent.applied[entryField('dataDisks', name)];
  if (formerId === undefined) return undefined;
  const path = formerId === '' ? ownDisk(survey, name)?.path : pathOfDisk(survey, formerId);
  const inUse = [...givenPaths(survey), ...dataSlots(survey).map((slot) => diskFor(survey, slot)?.path)];
  const attachment = path === undefined ? undefined : attachmentOf(survey.vm, path);
  return attachment && !attachment.boot && !inUse.includes(path) ? path : undefined;
}

/** What can change on a disk while it stays attached. */
export function compareInPlace(
  sheet: Comparing,
  slot: Slot,
  disk: KnownDisk,
  autoDelete: boolean | undefined,
): void {
  const { survey } = sheet;
  const { field, sizeGiB } = slot;
  const changeLive = (difference: Difference, steps: Step[]) => {
    if (steps.length > 0) sheet.changeAll([difference], IMPACTS['dataDisks[].sizeGiB']['to grow'], steps);
  };
  changeLive({ field: identityOf(slot), to: disk.name }, handingOver(survey, disk));
  changeLive({ field: `${field}.sizeGiB`, from: disk.sizeGb, to: String(sizeGiB) }, growing(slot, disk));

  const attachment = attachmentOf(survey.vm, disk.path);
  if (!attachment || autoDelete === undefined || autoDelete === (attachment.autoDelete ?? false)) return;
  const difference = {
    field: `${field}.deleteWithInstance`,
    from: String(!autoDelete),
    to: String(autoDelete),
  };
  changeLive(difference, [settingAutoDelete(disk.path, autoDelete)]);
}

/** Another mode or device name takes a detachment. */
function compareAttachment(sheet: Comparing, slot: Slot, attachment: Attached): void {
  const held = replug(attachment);
  const wanted = plugFor(slot, held.disk);
  const [modeField, nameField] = [`${slot.field}.readOnly`, `${slot.field}.gce.deviceName`];
  const differences = [
    { field: modeField, from: String(held.readOnly), to: String(wanted.readOnly ?? false) },
    { field: nameField, from: held.deviceName, to: wanted.deviceName },
  ].filter(({ field, from, to }) => from !== to && sheet.isManaged(field) && sheet.isCompared(field));

  const changes = (field: string) => differences.some((difference) => difference.field === field);
  const plug = {
    ...held,
    readOnly: (changes(modeField) ? wanted : held).readOnly,
    deviceName: (changes(nameField) ? wanted : held).deviceName,
    autoDelete: slot.deleteWithInstance === false ? false : held.autoDelete,
  };
  const steps = [detaching(attachment.source), { ...attaching(slot, plug), undo: [attaching(slot, held)] }];
  sheet.changeAll(differences, IMPACTS['dataDisks[].readOnly'], steps);
}

function compareDataDisk(sheet: Comparing, slot: Slot): void {
  const { survey } = sheet;
  const { field } = slot;
  const disk = diskFor(survey, slot);
  const attachment = disk && attachmentOf(survey.vm, disk.path);
  const former = formerDisk(sheet, slot.role);
  // The former disk goes first, to free its device name.
  const leaving = former === undefined ? [] : [detaching(former)];
  const difference = { field, from: former && nameOf(former), to: disk?.name ?? 'a new disk' };

  if (disk) sheet.pins[field] = disk.path;
  if (attachment?.boot) {
    sheet.obstruct(
      field,
      'InUse',
      `the VM boots from the disk ${nameOf(attachment.source)}. Change that first.`,
    );
  } else if (disk && attachment) {
    if (former !== undefined)
      sheet.changeAll([difference], IMPACTS['dataDisks[]']['to remove or swap'], leaving);
    checkShape(sheet, slot, disk);
    compareInPlace(sheet, slot, disk, slot.deleteWithInstance === false ? false : undefined);
    compareAttachment(sheet, slot, attachment);
  } else {
    const { ref, steps: preparations } = sheet.serving([field], () => provide(sheet, slot));
    const steps = [...leaving, attaching(slot, plugFor(slot, ref))];
    sheet.change({
      ...difference,
      impact:
        former === undefined ? IMPACTS['dataDisks[]']['to add'] : IMPACTS['dataDisks[]']['to remove or swap'],
      preparations,
      steps,
    });
  }
}

export function compareDataDisks(sheet: Comparing): void {
  for (const name of removedKeys(sheet.intent, 'dataDisks')) {
    const former = formerDisk(sheet, name);
    if (former === undefined) continue;
    sheet.changeAll(
      [{ field: entryField('dataDisks', name), from: nameOf(former) }],
      IMPACTS['dataDisks[]']['to remove or swap'],
      [detaching(former)],
    );
  }
  for (const slot of dataSlots(sheet.survey)) compareDataDisk(sheet, slot);
}
