/** Secondary disks. How one is attached can change only by detaching it. */
import type { DataDisk } from '../../../api/instance-spec.ts';
import type { Step } from '../../../api/operation.ts';
import type { Change } from '../../../plan/cloud.ts';
import { entryField, removedKeys } from '../../../plan/fields.ts';
import type { Ref } from '../../shared/actions.ts';
import { dataSlots } from '../../shared/disk-ledger.ts';
import { attachment, detachment, exchange, type Plug } from '../actions/disks.ts';
import { IMPACTS } from '../impacts.ts';
import { attachmentOf } from '../instance.ts';
import type { Attachment } from '../resources.ts';
import { ledgerOf } from '../survey.ts';
import { compareInPlace, existingDisk, labelOf, newDisk, type Provision, type Slot } from './disks.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

type DataSlot = Slot & DataDisk;

const DEVICE_NAME = /^[a-z].{0,19}$/;

function plugFor(sheet: Worksheet, slot: DataSlot, disk: Ref, present?: Attachment): Plug {
  const { field, name, readOnly, yandex } = slot;
  return {
    disk,
    deviceName: yandex?.deviceName ?? present?.deviceName ?? (DEVICE_NAME.test(name) ? name : undefined),
    readOnly: sheet.wanted(`${field}.readOnly`, readOnly, false) ?? present?.mode === 'READ_ONLY',
  };
}

function provide(sheet: Worksheet, slot: DataSlot, zoneId: string): Provision {
  const { field, diskId } = slot;
  const disk = ledgerOf(sheet.survey).diskFor(slot);
  if (disk) return existingDisk(sheet, slot, disk, zoneId);
  if (diskId === undefined) return newDisk(sheet, slot, { zoneId });
  sheet.need(field, sheet.survey.given.get(diskId));
  return { ref: { id: diskId }, steps: [] };
}

/** Yandex takes neither a disk nor a device name twice. */
function checkDoubles(sheet: Worksheet): void {
  const { bootDisk } = sheet.intent.spec;
  const all = [
    {
      field: 'bootDisk',
      idField: 'bootDisk.diskId',
      diskId: bootDisk?.diskId,
      device: bootDisk?.yandex?.deviceName,
    },
    ...dataSlots(sheet.survey).map(({ field, diskId, name, yandex }) => ({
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
      sheet.obstacles.push({ field: one.field, reason: 'InUse', message, blocks });
    }
  }
}

function comparePlug(sheet: Comparing, slot: DataSlot, present: Attachment): void {
  const { diskId, deviceName, mode, autoDelete = false } = present;
  const plug = plugFor(sheet, slot, { id: diskId }, present);
  const differences = [
    { key: 'readOnly', from: mode === 'READ_ONLY', to: plug.readOnly },
    { key: 'yandex.deviceName', from: deviceName, to: slot.yandex?.deviceName ?? deviceName },
    // So that the disk also outlives a deletion by someone else.
    { key: 'deleteWithInstance', from: autoDelete, to: autoDelete && slot.deleteWithInstance !== false },
  ].filter(({ from, to }) => from !== to);
  const steps = exchange(diskId, plug, labelOf(slot));
  for (const { key, from, to } of differences) {
    sheet.change({
      field: `${slot.field}.${key}`,
      from: String(from),
      to: String(to),
      impact: IMPACTS['dataDisks[].readOnly'],
      steps,
    });
  }
}

/** Attaches the slot's disk, in place of `former` if there is one. */
function plugIn(
  sheet: Comparing,
  slot: DataSlot,
  former: string | undefined,
): Pick<Change, 'impact' | 'steps'> {
  const { vm } = sheet.survey;
  const { ref, steps } = sheet.serving([slot.field], () => provide(sheet, slot, vm.zone));
  const plug = plugFor(sheet, slot, ref);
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

function compareSlot(sheet: Comparing, slot: DataSlot): void {
  const { survey } = sheet;
  const { field } = slot;
  const disk = ledgerOf(survey).diskFor(slot);
  const present = attachmentOf(survey.vm, disk?.id);
  const former = ledgerOf(survey).formerId(slot.name);
  const difference = { field, from: former, to: disk?.id ?? slot.diskId ?? 'a new disk' };

  if (!disk || !present) {
    // Made now, it would be in the zone that the VM is about to leave.
    if (sheet.isReplacing('zone')) sheet.replace(difference);
    else sheet.change({ ...difference, ...plugIn(sheet, slot, former) });
  } else if (present === survey.vm.raw.bootDisk) {
    // It can serve a successor that boots from another.
    if (['image', 'bootDisk.diskId', 'bootDisk.snapshotId'].some((source) => sheet.isReplacing(source)))
      sheet.replace(difference);
    else sheet.obstruct(field, 'InUse', `the VM boots from the disk ${disk.id}.`);
  } else {
    if (former !== undefined)
      sheet.change({
        ...difference,
        impact: IMPACTS['dataDisks[]']['to remove or swap'],
        steps: detachment(former),
      });
    compareInPlace(sheet, slot, disk);
    comparePlug(sheet, slot, present);
  }
}

export function compareDataDisks(sheet: Comparing): void {
  const { survey, intent } = sheet;
  checkDoubles(sheet);
  for (const name of removedKeys(intent, 'dataDisks')) {
    const from = ledgerOf(survey).formerId(name);
    if (from === undefined) continue;
    sheet.change({
      field: entryField('dataDisks', name),
      from,
      impact: IMPACTS['dataDisks[]']['to remove or swap'],
      steps: detachment(from),
    });
  }
  for (const slot of dataSlots(survey)) compareSlot(sheet, slot);
}

/** The spec's disks, and those that others attached to the predecessor. */
export function dataDisksOfNewVm(sheet: Worksheet, zone: string): { steps: Step[]; plugs: Plug[] } {
  const { survey, intent } = sheet;
  const slots = dataSlots(survey);
  checkDoubles(sheet);
  const provided = slots.map((slot) => {
    const { ref, steps } = provide(sheet, slot, zone);
    return {
      steps,
      plug: plugFor(
        sheet,
        slot,
        ref,
        survey.vm?.raw.secondaryDisks?.find(({ diskId }) => diskId === ledgerOf(survey).diskFor(slot)?.id),
      ),
    };
  });

  const accountedFor = [
    intent.spec.bootDisk?.diskId,
    ...slots.flatMap((slot) => [ledgerOf(survey).diskFor(slot)?.id, ledgerOf(survey).formerId(slot.name)]),
    ...removedKeys(intent, 'dataDisks').map((name) => ledgerOf(survey).formerId(name)),
  ];
  const others = survey.vm?.raw.secondaryDisks?.filter(({ diskId }) => !accountedFor.includes(diskId)) ?? [];
  for (const { diskId } of zone === survey.vm?.zone ? [] : others) {
    sheet.unsupported(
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
