/** Compares what only OpenStack has on a disk: local disks, device settings, and a source for a data volume. */

import { compareBootDisk, needsNewBootDisk } from '../../../plan/disks/boot-disk.ts';
import { compareDataDisks } from '../../../plan/disks/data-disks.ts';
import type { DiskEntry, Provisioner } from '../../../plan/disks/model.ts';
import { bootEntry, dataEntries, diskFor } from '../../../plan/disks/ownership.ts';
import { editedFields, entryField, isWithin, removedKeys } from '../../../plan/fields.ts';
import { rootVolume } from '../observe.ts';
import type { DiskTarget } from '../resolve.ts';
import { Diff, type VmDiff } from './diff.ts';

/** Nova takes these only when it makes a server, and never shows them. */
const DEVICE_SETTINGS = ['deviceType', 'diskBus', 'bootIndex'];
const DISK_BUSES = ['virtio', 'scsi', 'sata', 'ide', 'usb', 'fdc', 'xen', 'lxc', 'uml'];

const wasLocal = ({ intent }: Diff, field: string) => intent.applied[`${field}.openstack.local`] === 'true';

/** Nova would refuse these only when it makes the VM, which in a replacement is too late. */
export function checkDevices(diff: Diff): void {
  const { bootVolume, dataDisks } = diff.observed.target;
  for (const { field, spec } of bootVolume ? [bootVolume, ...dataDisks] : dataDisks) {
    const { deleteWithInstance, openstack: { local, diskBus } = {} } = spec;
    if (local && deleteWithInstance === false)
      diff.unsupported(`${field}.deleteWithInstance`, 'a local disk never outlives its VM. Use a volume.');
    if (diskBus !== undefined && !DISK_BUSES.includes(diskBus))
      diff.unsupported(
        `${field}.openstack.diskBus`,
        `Nova has no such bus. Use one of: ${DISK_BUSES.join(', ')}.`,
      );
  }
}

function compareLocalDisk(diff: VmDiff, disk: DiskTarget): void {
  const edited = editedFields(diff.intent).filter(
    (field) => isWithin(field, disk.field) && !field.endsWith('.deleteWithInstance'),
  );
  if (edited.includes(disk.field)) diff.replace({ field: disk.field, to: 'a local disk' });
  else for (const field of edited) diff.replace(diff.edit(field));
}

/** The fields in the entry's `openstack` block that an edit has given a new value. */
const newlySet = (diff: Diff, { field }: DiskEntry, keys: string[]) =>
  keys
    .map((key) => `${field}.openstack.${key}`)
    .filter((each) => diff.isEdited(each) && !diff.isRemoved(each));

function compareDevice(diff: VmDiff, entry: DiskEntry): void {
  for (const field of newlySet(diff, entry, DEVICE_SETTINGS)) diff.replace(diff.edit(field));
}

export function compareDisks(diff: VmDiff, provisioner: Provisioner): void {
  const { observed, intent } = diff;
  checkDevices(diff);
  compareBootDisk(provisioner);
  if (rootVolume(observed) && !needsNewBootDisk(diff)) compareDevice(diff, bootEntry(provisioner));

  for (const field of removedKeys(intent, 'dataDisks').map((name) => entryField('dataDisks', name)))
    if (wasLocal(diff, field)) diff.replace({ field, from: 'a local disk' });
  for (const disk of observed.target.dataDisks)
    if (disk.spec.openstack?.local || wasLocal(diff, disk.field)) compareLocalDisk(diff, disk);

  for (const entry of dataEntries(provisioner).filter(({ field }) => !wasLocal(diff, field))) {
    const volume = diskFor(provisioner, entry);
    const isNew = diff.isEdited(entry.field);
    // A volume that is on the VM already is taken as it is, when it first enters the spec.
    if (!volume?.attachment || !isNew) compareDevice(diff, entry);
    for (const field of volume && !isNew ? newlySet(diff, entry, ['image', 'snapshotId']) : [])
      diff.unsupported(
        field,
        'the disk exists, and its data is never overwritten. Give the new disk another name.',
      );
  }
  compareDataDisks(provisioner);
}
