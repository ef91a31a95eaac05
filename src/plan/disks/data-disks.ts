/** Compares the data disks of a VM that exists. */

import { entryField, isWithin, removedKeys } from '../fields.ts';
import { needsNewBootDisk } from './boot-disk.ts';
import { detachWhileDown } from './deletion.ts';
import { contentsOf } from './erasure.ts';
import type { Attachment, Disk, DiskEntry, Provisioner } from './model.ts';
import { dataEntries, diskFor, diskRecord, formerDisk } from './ownership.ts';
import {
  attachmentFor,
  checkAmbiguous,
  checkDistinct,
  compareInPlace,
  labelOf,
  prepareDataDisk,
  reattach,
} from './provision.ts';
import { restoreDataDisks } from './restore.ts';

/** An entry that this edit adds, and for which a blank disk would be made. */
function isNewAndEmpty(provisioner: Provisioner, entry: DiskEntry): boolean {
  return (
    !(entry.field in provisioner.intent.applied) &&
    entry.diskId === undefined &&
    !entry.copy &&
    !diskFor(provisioner, entry)
  );
}

/** An edit that drops one disk and adds an empty one is most likely meant as a rename. */
function renameWarning(
  provisioner: Provisioner,
  dropped: { field: string; disk: Disk }[],
): string | undefined {
  const [former] = dropped;
  const added = dataEntries(provisioner).find((entry) => isNewAndEmpty(provisioner, entry));
  if (!former || !added) return undefined;
  const { noun } = provisioner.traits;
  return `It takes the ${noun} of ${former.field} off the VM, and gives ${added.field} an empty one. To rename the entry and keep its data, add diskId: ${former.disk.name} to ${added.field}.`;
}

/** Another mode or device name takes a detachment, and so does the auto-delete flag on a cloud with no call for it. */
function compareAttachment(
  provisioner: Provisioner,
  entry: DiskEntry,
  disk: Disk,
  present: Attachment,
): void {
  const { diff, deviceNames, setAutoDelete } = provisioner;
  if (!deviceNames) return;
  const { isBoot, ...settings } = present;
  const held = { ...settings, entry, disk: { id: disk.id } };
  const wanted = attachmentFor(provisioner, entry, held.disk, present);
  const autoDelete = held.autoDelete && entry.deleteWithInstance !== false;
  const differences = [
    { key: 'readOnly', from: held.readOnly ?? false, to: wanted.readOnly ?? false },
    { key: deviceNames.field, from: held.deviceName, to: wanted.deviceName ?? held.deviceName },
    ...(setAutoDelete ? [] : [{ key: 'deleteWithInstance', from: held.autoDelete, to: autoDelete }]),
  ].filter(({ key, from, to }) => from !== to && diff.isCompared(`${entry.field}.${key}`));

  const side = (key: string) => (differences.some((difference) => difference.key === key) ? wanted : held);
  const next = {
    ...held,
    autoDelete,
    readOnly: side('readOnly').readOnly,
    deviceName: side(deviceNames.field).deviceName,
  };
  const summary = `attach ${labelOf(provisioner, entry)}`;
  const steps = [
    detachWhileDown(provisioner, disk),
    { ...provisioner.attach(next, summary), undo: [provisioner.attach(held, summary)] },
  ];
  for (const { key, from, to } of differences)
    diff.change({
      field: `${entry.field}.${key}`,
      from: String(from),
      to: String(to),
      impact: 'Restart',
      steps,
    });
}

/** Attaches the entry's disk, in place of `former` if there is one. The new disk is ready before the old one leaves. */
function attachInPlaceOf(provisioner: Provisioner, entry: DiskEntry, former: Disk | undefined) {
  const { diff, disks, deviceNames } = provisioner;
  const { ref, steps: preparations } = diff.serving([entry.field], () => prepareDataDisk(provisioner, entry));
  const attachment = attachmentFor(provisioner, entry, ref);
  // A default name gives way to a disk that has it already.
  const isNameTaken = disks.some(
    (disk) => disk !== former && disk.attachment?.deviceName === attachment.deviceName,
  );
  if (deviceNames && isNameTaken && !(`${entry.field}.${deviceNames.field}` in provisioner.intent.asked))
    attachment.deviceName = undefined;

  const attach = provisioner.attach(attachment, `attach ${labelOf(provisioner, entry)}`);
  const steps = former
    ? [detachWhileDown(provisioner, former), { ...attach, undo: [reattach(provisioner, former)] }]
    : [attach];
  const impact = former ? ('Restart' as const) : ('Live' as const);
  const needsVmAwake = preparations.some(({ allowedIn }) => allowedIn);
  return needsVmAwake ? { impact, steps: [...preparations, ...steps] } : { impact, preparations, steps };
}

function compareDataDisk(provisioner: Provisioner, entry: DiskEntry, warning: string | undefined): void {
  const { diff, traits } = provisioner;
  const { field } = entry;
  if (checkAmbiguous(provisioner, entry)) return;
  const disk = diskFor(provisioner, entry);
  const former = formerDisk(provisioner, entry.role);
  const difference = { field, from: former?.name, to: disk?.name ?? entry.diskId ?? `a new ${traits.noun}` };

  if (disk?.attachment?.isBoot) {
    // It can serve a successor that boots from another.
    if (needsNewBootDisk(diff)) diff.replace(difference);
    else
      diff.obstruct(field, 'InUse', `the VM boots from the ${traits.noun} ${disk.name}. Change that first.`);
  } else if (disk?.attachment) {
    if (former)
      diff.change({ ...difference, impact: 'Restart', steps: [detachWhileDown(provisioner, former)] });
    compareInPlace(provisioner, entry, disk);
    compareAttachment(provisioner, entry, disk, disk.attachment);
  } else if (diff.isReplacing('zone', 'machineType')) {
    // Made now, it would be for the zone or the machine type that the VM is about to leave.
    diff.replace(difference);
  } else if (!diff.replacing.some((other) => isWithin(other.field, field))) {
    const isSuspect = isNewAndEmpty(provisioner, entry);
    diff.change({
      ...difference,
      ...attachInPlaceOf(provisioner, entry, former),
      warning: isSuspect ? warning : undefined,
    });
  }
}

/** Comes after all that may call for a new VM in another zone, or with another boot disk. */
export function compareDataDisks(provisioner: Provisioner): void {
  const { diff, intent } = provisioner;
  diff.diskRecord = diskRecord(provisioner);
  diff.contents = contentsOf(provisioner);
  checkDistinct(provisioner);
  const dropped = removedKeys(intent, 'dataDisks').flatMap((name) => {
    const disk = formerDisk(provisioner, name);
    return disk ? [{ field: entryField('dataDisks', name), disk }] : [];
  });
  const warning = renameWarning(provisioner, dropped);
  for (const { field, disk } of dropped)
    diff.change({
      field,
      from: disk.name,
      impact: 'Restart',
      steps: [detachWhileDown(provisioner, disk)],
      warning,
    });
  const entries = dataEntries(provisioner);
  for (const entry of entries.filter(({ copy }) => !copy)) compareDataDisk(provisioner, entry, warning);
  restoreDataDisks(
    provisioner,
    entries.filter(({ copy }) => copy),
  );
}
