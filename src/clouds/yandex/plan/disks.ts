/** What the boot disk and the data disks have in common: whose a disk is, and how it is made ready. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../../plan/cloud.ts';
import type { Difference } from '../../../plan/diff.ts';
import { BOOT_DISK, DISK_KEY, KEPT_DISK } from '../../shared/markers.ts';
import { createDisk, updateDisk, type NewDisk } from '../actions/disks.ts';
import { IMPACTS } from '../impacts.ts';
import { ledgerOf, type Dependents } from '../observe.ts';
import { inBytes, inGiB, type Disk } from '../resources.ts';
import type { Diff } from './diff.ts';

/** The part of a spec that describes one disk. */
export interface Slot {
  field: string;
  /** Its name in `dataDisks`, or BOOT_DISK. */
  role: string;
  diskId?: string;
  sizeGiB?: number;
  type?: string;
}

export interface Provision {
  ref: Ref;
  steps: Step[];
}

/** Disks of these types come only in multiples of a size. */
const SIZE_STEPS_GIB = new Map([
  ['network-ssd-nonreplicated', 93],
  ['network-ssd-io-m3', 93],
]);

/** Leaves room in a name of 63 for the operation's id. */
const MAX_STEM_LENGTH = 50;

export const labelOf = ({ role }: Slot) => (role === BOOT_DISK ? 'the boot disk' : `the disk ${role}`);

export const idFieldOf = ({ field, role }: Slot) => (role === BOOT_DISK ? 'bootDisk.diskId' : field);

export const otherUserOf = ({ vm }: Dependents, { instanceIds = [] }: Disk) =>
  instanceIds.find((id) => id !== vm?.id);

export function settingAside({ id }: Disk): Step {
  return updateDisk.step(
    { disk: { id }, labels: { [DISK_KEY]: KEPT_DISK } },
    { summary: `set the disk ${id} aside` },
  );
}

export function handingOver(dependents: Dependents, disk: Disk): Step[] {
  return ledgerOf(dependents).needsHandingOver(disk) ? [settingAside(disk)] : [];
}

function roundedUp(sizeGiB: number, type = ''): number {
  const step = SIZE_STEPS_GIB.get(type) ?? 1;
  return Math.ceil(sizeGiB / step) * step;
}

export function newDisk(
  { intent, observed }: Diff,
  slot: Slot,
  fields: Omit<NewDisk, 'role' | 'stem' | 'size'>,
): Provision {
  const { role, sizeGiB = 1, type } = slot;
  const vmName = intent.spec.name ?? (observed.vm?.raw.name || intent.objectName);
  const stem = `${vmName}-${role === BOOT_DISK ? 'boot' : role}`
    .replaceAll('.', '-')
    .replace(/^\d/, 'vm-$&')
    .slice(0, MAX_STEM_LENGTH);
  const disk = { ...fields, role, stem, typeId: type, size: inBytes(roundedUp(sizeGiB, type)) };
  return {
    ref: { made: role },
    steps: [createDisk.step(disk, { summary: `create ${labelOf(slot)}`, once: true })],
  };
}

/** `sizeGiB` is a minimum, so only an edit that lowers it asks for a smaller disk. */
export function growth(diff: Diff, slot: Slot, disk: Disk): (Difference & { steps: Step[] })[] {
  const field = `${slot.field}.sizeGiB`;
  const presentGiB = inGiB(disk.size);
  if (slot.sizeGiB === undefined) return [];
  const sizeGiB = roundedUp(slot.sizeGiB, disk.typeId);
  if (
    sizeGiB < Math.min(presentGiB, Number(diff.intent.applied[field] ?? 0)) &&
    !diff.isEdited(idFieldOf(slot))
  ) {
    diff.unsupported(
      field,
      `the disk has ${presentGiB} GiB, and a disk never shrinks. Put the size back, or move the data to a new disk.`,
    );
  }
  if (slot.sizeGiB <= presentGiB) return [];
  const step = updateDisk.step(
    { disk: { id: disk.id }, sizeGiB },
    { summary: `grow ${labelOf(slot)} to ${sizeGiB} GiB` },
  );
  return [{ field, from: String(presentGiB), to: String(sizeGiB), steps: [step] }];
}

export function checkType(diff: Diff, { field, type }: Slot, { id, typeId }: Disk): void {
  if (type === undefined || type === typeId) return;
  diff.unsupported(
    `${field}.type`,
    `the disk ${id} is ${typeId ?? 'of another type'}, and Yandex cannot change that. Put it back, or move the data to a new disk.`,
  );
}

/** Gets a disk that exists ready for a VM in `zone`. */
export function existingDisk(diff: Diff, slot: Slot, disk: Disk, zone: string): Provision {
  const { observed } = diff;
  const { id, zoneId, status = 'not ready' } = disk;
  const field = idFieldOf(slot);
  const user = otherUserOf(observed, disk);
  if (zoneId !== zone)
    diff.unsupported(field, `the disk ${id} is in ${zoneId}, and cannot serve a VM in ${zone}.`);
  if (user !== undefined)
    diff.obstruct(field, 'InUse', `the disk ${id} is attached to the VM ${user}. Detach it there.`);
  else if (status !== 'READY')
    diff.obstruct(field, 'InUse', `the disk ${id} is ${status}. Wait for it, or use another.`);
  checkType(diff, slot, disk);
  return {
    ref: { id },
    steps: [...handingOver(observed, disk), ...growth(diff, slot, disk).flatMap(({ steps }) => steps)],
  };
}

/** For a disk that is on the VM, and stays. */
export function compareInPlace(diff: Diff, slot: Slot, disk: Disk): void {
  const steps = handingOver(diff.observed, disk);
  if (steps.length > 0) diff.change({ field: idFieldOf(slot), to: disk.id, impact: 'Live', steps });
  checkType(diff, slot, disk);
  for (const difference of growth(diff, slot, disk))
    diff.change({ ...difference, impact: IMPACTS['dataDisks[].sizeGiB']['to grow'] });
}
