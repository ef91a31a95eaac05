/** Secondary disks. How one is attached can change only by detaching it. */
import type { DataDisk } from '../../../api/instance-spec.ts';
import type { Step } from '../../../api/operation.ts';
import type { Change, Ref } from '../../../plan/cloud.ts';
import { entryField, removedKeys } from '../../../plan/fields.ts';
import { dataSlots } from '../../shared/disk-ledger.ts';
import { attachment, detachment, exchange, type Plug } from '../actions/disks.ts';
import { IMPACTS } from '../impacts.ts';
import { attachmentOf } from '../instance.ts';
import { ledgerOf } from '../observe.ts';
import type { Attachment } from '../resources.ts';
import type { Diff, VmDiff } from './diff.ts';
import { compareInPlace, existingDisk, labelOf, newDisk, type Provision, type Slot } from './disks.ts';

type DataSlot = Slot & DataDisk;

const DEVICE_NAME = /^[a-z].{0,19}$/;

function plugFor(diff: Diff, slot: DataSlot, disk: Ref, present?: Attachment): Plug {
  const { field, name, readOnly, yandex } = slot;
  return {
    disk,
    deviceName: yandex?.deviceName ?? present?.deviceName ?? (DEVICE_NAME.test(name) ? name : undefined),
    readOnly: diff.wanted(`${field}.readOnly`, readOnly, false) ?? present?.mode === 'READ_ONLY',
  };
}

function provide(diff: Diff, slot: DataSlot, zoneId: string): Provision {
  const { field, diskId } = slot;
  const disk = ledgerOf(diff.observed).diskFor(slot);
  if (disk) return existingDisk(diff, slot, disk, zoneId);
  if (diskId === undefined) return newDisk(diff, slot, { zoneId });
  diff.need(field, diff.observed.given.get(diskId));
  return { ref: { id: diskId }, steps: [] };
}

/** Yandex takes neither a disk nor a device name twice. */
function checkDoubles(diff: Diff): void {
  const { bootDisk } = diff.intent.spec;
  const all = [
    {
      field: 'bootDisk',
      idField: 'bootDisk.diskId',
      diskId: bootDisk?.diskId,
      device: bootDisk?.yandex?.deviceName,
    },
    ...dataSlots(diff.observed).map(({ field, diskId, name, yandex }) => ({
      field,
      idField: field,
      diskId,
      device: yandex?.deviceName ?? name,
    })),
  ];
  for (const [index, one] of all.entries()) {
    for (const [key, what] of [
      ['diskId', 'disk'],
      ['device', 'device name'],
    ] as const) {
      const other = all.slice(0, index).find((each) => one[key] !== undefined && each[key] === one[key]);
      if (!other) continue;
      const blocks = [one, other].flatMap(({ field, idField }) => [idField, `${field}.yandex.deviceName`]);
      const message = `spec.${other.field} has the same ${what}. Change one of them.`;
      diff.obstacles.push({ field: one.field, reason: 'InUse', message, blocks });
    }
  }
}

function comparePlug(diff: VmDiff, slot: DataSlot, present: Attachment): void {
  const { diskId, deviceName, mode, autoDelete = false } = present;
  const plug = plugFor(diff, slot, { id: diskId }, present);
  const differences = [
    { key: 'readOnly', from: mode === 'READ_ONLY', to: plug.readOnly },
    { key: 'yandex.deviceName', from: deviceName, to: slot.yandex?.deviceName ?? deviceName },
    // So that the disk also outlives a deletion by someone else.
    { key: 'deleteWithInstance', from: autoDelete, to: autoDelete && slot.deleteWithInstance !== false },
  ].filter(({ from, to }) => from !== to);
  const steps = exchange(diskId, plug, labelOf(slot));
  for (const { key, from, to } of differences) {
    diff.change({
      field: `${slot.field}.${key}`,
      from: String(from),
      to: String(to),
      impact: IMPACTS['dataDisks[].readOnly'],
      steps,
    });
  }
}

/** Attaches the slot's disk, in place of `former` if there is one. */
function plugIn(diff: VmDiff, slot: DataSlot, former: string | undefined): Pick<Change, 'impact' | 'steps'> {
  const { vm } = diff.observed;
  const { ref, steps } = diff.serving([slot.field], () => provide(diff, slot, vm.zone));
  const plug = plugFor(diff, slot, ref);
  // Our default gives way to a disk that has the name already.
  const isNameTaken = vm.attachments.some(
    ({ diskId, deviceName }) => diskId !== former && deviceName === plug.deviceName,
  );
  if (isNameTaken && !slot.yandex?.deviceName) plug.deviceName = undefined;
  return former === undefined
    ? { impact: IMPACTS['dataDisks[]']['to add'], steps: [...steps, attachment(plug, labelOf(slot))] }
    : {
        impact: IMPACTS['dataDisks[]']['to remove or swap'],
        steps: [...steps, ...exchange(former, plug, labelOf(slot))],
      };
}

function compareSlot(diff: VmDiff, slot: DataSlot): void {
  const { observed } = diff;
  const { field } = slot;
  const disk = ledgerOf(observed).diskFor(slot);
  const present = attachmentOf(observed.vm, disk?.id);
  const former = ledgerOf(observed).formerId(slot.name);
  const difference = { field, from: former, to: disk?.id ?? slot.diskId ?? 'a new disk' };

  if (!disk || !present) {
    // Made now, it would be in the zone that the VM is about to leave.
    if (diff.isReplacing('zone')) diff.replace(difference);
    else diff.change({ ...difference, ...plugIn(diff, slot, former) });
  } else if (present === observed.vm.raw.bootDisk) {
    // It can serve a successor that boots from another.
    if (['image', 'bootDisk.diskId', 'bootDisk.snapshotId'].some((source) => diff.isReplacing(source)))
      diff.replace(difference);
    else diff.obstruct(field, 'InUse', `the VM boots from the disk ${disk.id}.`);
  } else {
    if (former !== undefined)
      diff.change({
        ...difference,
        impact: IMPACTS['dataDisks[]']['to remove or swap'],
        steps: detachment(former),
      });
    compareInPlace(diff, slot, disk);
    comparePlug(diff, slot, present);
  }
}

export function compareDataDisks(diff: VmDiff): void {
  const { observed, intent } = diff;
  checkDoubles(diff);
  for (const name of removedKeys(intent, 'dataDisks')) {
    const from = ledgerOf(observed).formerId(name);
    if (from === undefined) continue;
    diff.change({
      field: entryField('dataDisks', name),
      from,
      impact: IMPACTS['dataDisks[]']['to remove or swap'],
      steps: detachment(from),
    });
  }
  for (const slot of dataSlots(observed)) compareSlot(diff, slot);
}

/** The spec's disks, and those that others attached to the predecessor. */
export function dataDisksOfNewVm(diff: Diff, zone: string): { steps: Step[]; plugs: Plug[] } {
  const { observed, intent } = diff;
  const slots = dataSlots(observed);
  checkDoubles(diff);
  const provided = slots.map((slot) => {
    const { ref, steps } = provide(diff, slot, zone);
    return {
      steps,
      plug: plugFor(
        diff,
        slot,
        ref,
        observed.vm?.raw.secondaryDisks?.find(
          ({ diskId }) => diskId === ledgerOf(observed).diskFor(slot)?.id,
        ),
      ),
    };
  });

  const accountedFor = [
    intent.spec.bootDisk?.diskId,
    ...slots.flatMap((slot) => [
      ledgerOf(observed).diskFor(slot)?.id,
      ledgerOf(observed).formerId(slot.name),
    ]),
    ...removedKeys(intent, 'dataDisks').map((name) => ledgerOf(observed).formerId(name)),
  ];
  const others =
    observed.vm?.raw.secondaryDisks?.filter(({ diskId }) => !accountedFor.includes(diskId)) ?? [];
  for (const { diskId } of zone === observed.vm?.zone ? [] : others) {
    diff.unsupported(
      'zone',
      `the disk ${diskId}, which someone else attached, cannot move to ${zone}. Detach it first.`,
    );
  }
  return {
    steps: provided.flatMap(({ steps }) => steps),
    plugs: [
      ...provided.map(({ plug }) => plug),
      ...others.map(({ diskId: id, deviceName, mode, autoDelete }) => ({
        disk: { id },
        deviceName,
        readOnly: mode === 'READ_ONLY',
        autoDelete,
      })),
    ],
  };
}
