/** Compares the data disks of a VM that exists. */
import type { Step } from '../../../api/operation.ts';
import type { Difference } from '../../../plan/diff.ts';
import { entryField, removedKeys } from '../../../plan/fields.ts';
import { AT_REST, RUNNING_OR_STOPPED } from '../actions/action.ts';
import { attachDisk, attachmentOf, detachDisk, setAutoDelete, type Plug } from '../actions/disks.ts';
import { givenPaths, ownDisk, pathOfDisk, type KnownDisk } from '../dependents.ts';
import { IMPACTS } from '../impacts.ts';
import type { GceVm } from '../instance.ts';
import { nameOf } from '../paths.ts';
import type { VmDiff } from './diff.ts';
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
export function formerDisk({ observed, intent }: VmDiff, name: string): string | undefined {
  const formerId = intent.applied[entryField('dataDisks', name)];
  if (formerId === undefined) return undefined;
  const path = formerId === '' ? ownDisk(observed, name)?.path : pathOfDisk(observed, formerId);
  const inUse = [
    ...givenPaths(observed),
    ...dataSlots(observed).map((slot) => diskFor(observed, slot)?.path),
  ];
  const attachment = path === undefined ? undefined : attachmentOf(observed.vm, path);
  return attachment && !attachment.boot && !inUse.includes(path) ? path : undefined;
}

/** What can change on a disk while it stays attached. */
export function compareInPlace(
  diff: VmDiff,
  slot: Slot,
  disk: KnownDisk,
  autoDelete: boolean | undefined,
): void {
  const { observed } = diff;
  const { field, sizeGiB } = slot;
  const changeLive = (difference: Difference, steps: Step[]) => {
    if (steps.length > 0) diff.changeAll([difference], IMPACTS['dataDisks[].sizeGiB']['to grow'], steps);
  };
  changeLive({ field: identityOf(slot), to: disk.name }, handingOver(observed, disk));
  changeLive({ field: `${field}.sizeGiB`, from: disk.sizeGb, to: String(sizeGiB) }, growing(slot, disk));

  const attachment = attachmentOf(observed.vm, disk.path);
  if (!attachment || autoDelete === undefined || autoDelete === (attachment.autoDelete ?? false)) return;
  const difference = {
    field: `${field}.deleteWithInstance`,
    from: String(!autoDelete),
    to: String(autoDelete),
  };
  changeLive(difference, [settingAutoDelete(disk.path, autoDelete)]);
}

/** Another mode or device name takes a detachment. */
function compareAttachment(diff: VmDiff, slot: Slot, attachment: Attached): void {
  const held = replug(attachment);
  const wanted = plugFor(slot, held.disk);
  const [modeField, nameField] = [`${slot.field}.readOnly`, `${slot.field}.gce.deviceName`];
  const differences = [
    { field: modeField, from: String(held.readOnly), to: String(wanted.readOnly ?? false) },
    { field: nameField, from: held.deviceName, to: wanted.deviceName },
  ].filter(({ field, from, to }) => from !== to && diff.isManaged(field) && diff.isCompared(field));

  const changes = (field: string) => differences.some((difference) => difference.field === field);
  const plug = {
    ...held,
    readOnly: (changes(modeField) ? wanted : held).readOnly,
    deviceName: (changes(nameField) ? wanted : held).deviceName,
    autoDelete: slot.deleteWithInstance === false ? false : held.autoDelete,
  };
  const steps = [detaching(attachment.source), { ...attaching(slot, plug), undo: [attaching(slot, held)] }];
  diff.changeAll(differences, IMPACTS['dataDisks[].readOnly'], steps);
}

function compareDataDisk(diff: VmDiff, slot: Slot): void {
  const { observed } = diff;
  const { field } = slot;
  const disk = diskFor(observed, slot);
  const attachment = disk && attachmentOf(observed.vm, disk.path);
  const former = formerDisk(diff, slot.role);
  // The former disk goes first, to free its device name.
  const leaving = former === undefined ? [] : [detaching(former)];
  const difference = { field, from: former && nameOf(former), to: disk?.name ?? 'a new disk' };

  if (disk) diff.pins[field] = disk.path;
  if (attachment?.boot) {
    diff.obstruct(
      field,
      'InUse',
      `the VM boots from the disk ${nameOf(attachment.source)}. Change that first.`,
    );
  } else if (disk && attachment) {
    if (former !== undefined)
      diff.changeAll([difference], IMPACTS['dataDisks[]']['to remove or swap'], leaving);
    checkShape(diff, slot, disk);
    compareInPlace(diff, slot, disk, slot.deleteWithInstance === false ? false : undefined);
    compareAttachment(diff, slot, attachment);
  } else {
    const { ref, steps: preparations } = diff.serving([field], () => provide(diff, slot));
    const steps = [...leaving, attaching(slot, plugFor(slot, ref))];
    diff.change({
      ...difference,
      impact:
        former === undefined ? IMPACTS['dataDisks[]']['to add'] : IMPACTS['dataDisks[]']['to remove or swap'],
      preparations,
      steps,
    });
  }
}

export function compareDataDisks(diff: VmDiff): void {
  for (const name of removedKeys(diff.intent, 'dataDisks')) {
    const former = formerDisk(diff, name);
    if (former === undefined) continue;
    diff.changeAll(
      [{ field: entryField('dataDisks', name), from: nameOf(former) }],
      IMPACTS['dataDisks[]']['to remove or swap'],
      [detaching(former)],
    );
  }
  for (const slot of dataSlots(diff.observed)) compareDataDisk(diff, slot);
}
