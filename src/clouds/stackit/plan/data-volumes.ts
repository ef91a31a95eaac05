/** The volumes of `dataDisks`, and those that others attached. */
import type { Step } from '../../../api/operation.ts';
import { entryField, removedKeys } from '../../../plan/fields.ts';
import type { Ref } from '../../shared/actions.ts';
import { dataSlots } from '../../shared/disk-ledger.ts';
import { attachment, detachment } from '../actions/volumes.ts';
import { ledgerOf } from '../holdings.ts';
import { IMPACTS } from '../impacts.ts';
import { presentZone } from '../survey.ts';
import {
  compareInPlace,
  existingVolume,
  givenVolume,
  labelOf,
  newVolume,
  type Provision,
  type Slot,
} from './volumes.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

const { 'to add': ADDING, 'to remove or exchange': REMOVING } = IMPACTS['dataDisks[]'];

function provide(sheet: Worksheet, slot: Slot, zone: string | undefined): Provision {
  if (slot.diskId !== undefined) return givenVolume(sheet, slot, slot.diskId, zone);
  const volume = ledgerOf(sheet.survey).diskFor(slot);
  return volume ? existingVolume(sheet, slot, volume, zone) : newVolume(sheet, slot, zone);
}

function checkDoubles(sheet: Worksheet): void {
  const all = [
    { field: 'bootDisk.diskId', diskId: sheet.intent.spec.bootDisk?.diskId },
    ...dataSlots(sheet.survey),
  ];
  for (const { field, diskId } of all) {
    const first = all.find((other) => other.diskId === diskId)?.field ?? field;
    if (diskId === undefined || first === field) continue;
    const message = `spec.${first} has the same volume. Change one of them.`;
    sheet.obstacles.push({ field, reason: 'InUse', message, blocks: [field, first] });
  }
}

function plugIn(sheet: Comparing, slot: Slot, former: string | undefined): Step[] {
  const zone = presentZone(sheet.survey);
  const swap = former === undefined ? [] : [detachment(former)];
  const { ref, steps } = sheet.serving([slot.field], () => provide(sheet, slot, zone));
  return [...steps, ...swap, attachment(ref, labelOf(slot))];
}

function compareSlot(sheet: Comparing, slot: Slot): void {
  const { survey } = sheet;
  const { field } = slot;
  const volume = ledgerOf(survey).diskFor(slot);
  const former = ledgerOf(survey).formerId(slot.role);
  const difference = { field, from: former, to: volume?.id ?? slot.diskId ?? 'a new volume' };

  if (volume && survey.vm.dataVolumeIds.includes(volume.id)) {
    if (former !== undefined) sheet.change({ ...difference, impact: REMOVING, steps: [detachment(former)] });
    compareInPlace(sheet, slot, volume);
  } else if (volume && volume.id === survey.vm.bootVolumeId) {
    // It can serve a successor that boots from another.
    if (sheet.isReplacing('image', 'bootDisk.diskId', 'bootDisk.snapshotId')) sheet.replace(difference);
    else sheet.obstruct(field, 'InUse', `the VM boots from the volume ${volume.id}.`);
  } else if (sheet.isReplacing('zone')) {
    // Made now, it would be in the zone that the VM is about to leave.
    sheet.replace(difference);
  } else {
    sheet.change({
      ...difference,
      impact: former === undefined ? ADDING : REMOVING,
      steps: plugIn(sheet, slot, former),
    });
  }
}

export function compareDataVolumes(sheet: Comparing): void {
  const { survey, intent } = sheet;
  checkDoubles(sheet);
  for (const name of removedKeys(intent, 'dataDisks')) {
    const from = ledgerOf(survey).formerId(name);
    if (from !== undefined)
      sheet.change({
        field: entryField('dataDisks', name),
        from,
        impact: REMOVING,
        steps: [detachment(from)],
      });
  }
  for (const slot of dataSlots(survey)) compareSlot(sheet, slot);
}

/** The spec's volumes, and those that others attached to the predecessor. */
export function dataVolumesOfNewVm(sheet: Worksheet, zone: string): { steps: Step[]; refs: Ref[] } {
  const { survey, intent } = sheet;
  const slots = dataSlots(survey);
  checkDoubles(sheet);
  const provided = slots.map((slot) => provide(sheet, slot, zone));
  const accountedFor = [
    intent.spec.bootDisk?.diskId,
    ...slots.flatMap((slot) => [ledgerOf(survey).diskFor(slot)?.id, ledgerOf(survey).formerId(slot.role)]),
    ...removedKeys(intent, 'dataDisks').map((name) => ledgerOf(survey).formerId(name)),
  ];
  const others = survey.vm?.dataVolumeIds.filter((id) => !accountedFor.includes(id)) ?? [];
  for (const id of zone === presentZone(survey) ? [] : others)
    sheet.unsupported(
      'zone',
      `the volume ${id}, which someone else attached, cannot move to ${zone}. Detach it first.`,
    );
  return {
    steps: provided.flatMap(({ steps }) => steps),
    refs: [...provided.map(({ ref }) => ref), ...others.map((id) => ({ id }))],
  };
}
