/** The volumes of `dataDisks`, and those that others attached. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../../plan/cloud.ts';
import { entryField, removedKeys } from '../../../plan/fields.ts';
import { dataSlots } from '../../shared/disk-ledger.ts';
import { attachment, detachment } from '../actions/volumes.ts';
import { ledgerOf } from '../dependents.ts';
import { IMPACTS } from '../impacts.ts';
import { presentZone } from '../observe.ts';
import type { Diff, VmDiff } from './diff.ts';
import {
  compareInPlace,
  existingVolume,
  givenVolume,
  labelOf,
  newVolume,
  type Provision,
  type Slot,
} from './volumes.ts';

const { 'to add': ADDING, 'to remove or exchange': REMOVING } = IMPACTS['dataDisks[]'];

function provide(diff: Diff, slot: Slot, zone: string | undefined): Provision {
  if (slot.diskId !== undefined) return givenVolume(diff, slot, slot.diskId, zone);
  const volume = ledgerOf(diff.observed).diskFor(slot);
  return volume ? existingVolume(diff, slot, volume, zone) : newVolume(diff, slot, zone);
}

function checkDoubles(diff: Diff): void {
  const all = [
    { field: 'bootDisk.diskId', diskId: diff.intent.spec.bootDisk?.diskId },
    ...dataSlots(diff.observed),
  ];
  for (const { field, diskId } of all) {
    const first = all.find((other) => other.diskId === diskId)?.field ?? field;
    if (diskId === undefined || first === field) continue;
    const message = `spec.${first} has the same volume. Change one of them.`;
    diff.obstacles.push({ field, reason: 'InUse', message, blocks: [field, first] });
  }
}

function plugIn(diff: VmDiff, slot: Slot, former: string | undefined): Step[] {
  const zone = presentZone(diff.observed);
  const swap = former === undefined ? [] : [detachment(former)];
  const { ref, steps } = diff.serving([slot.field], () => provide(diff, slot, zone));
  return [...steps, ...swap, attachment(ref, labelOf(slot))];
}

function compareSlot(diff: VmDiff, slot: Slot): void {
  const { observed } = diff;
  const { field } = slot;
  const volume = ledgerOf(observed).diskFor(slot);
  const former = ledgerOf(observed).formerId(slot.role);
  const difference = { field, from: former, to: volume?.id ?? slot.diskId ?? 'a new volume' };

  if (volume && observed.vm.dataVolumeIds.includes(volume.id)) {
    if (former !== undefined) diff.change({ ...difference, impact: REMOVING, steps: [detachment(former)] });
    compareInPlace(diff, slot, volume);
  } else if (volume && volume.id === observed.vm.bootVolumeId) {
    // It can serve a successor that boots from another.
    if (diff.isReplacing('image', 'bootDisk.diskId', 'bootDisk.snapshotId')) diff.replace(difference);
    else diff.obstruct(field, 'InUse', `the VM boots from the volume ${volume.id}.`);
  } else if (diff.isReplacing('zone')) {
    // Made now, it would be in the zone that the VM is about to leave.
    diff.replace(difference);
  } else {
    diff.change({
      ...difference,
      impact: former === undefined ? ADDING : REMOVING,
      steps: plugIn(diff, slot, former),
    });
  }
}

export function compareDataVolumes(diff: VmDiff): void {
  const { observed, intent } = diff;
  checkDoubles(diff);
  for (const name of removedKeys(intent, 'dataDisks')) {
    const from = ledgerOf(observed).formerId(name);
    if (from !== undefined)
      diff.change({
        field: entryField('dataDisks', name),
        from,
        impact: REMOVING,
        steps: [detachment(from)],
      });
  }
  for (const slot of dataSlots(observed)) compareSlot(diff, slot);
}

/** The spec's volumes, and those that others attached to the predecessor. */
export function dataVolumesOfNewVm(diff: Diff, zone: string): { steps: Step[]; refs: Ref[] } {
  const { observed, intent } = diff;
  const slots = dataSlots(observed);
  checkDoubles(diff);
  const provided = slots.map((slot) => provide(diff, slot, zone));
  const accountedFor = [
    intent.spec.bootDisk?.diskId,
    ...slots.flatMap((slot) => [
      ledgerOf(observed).diskFor(slot)?.id,
      ledgerOf(observed).formerId(slot.role),
    ]),
    ...removedKeys(intent, 'dataDisks').map((name) => ledgerOf(observed).formerId(name)),
  ];
  const others = observed.vm?.dataVolumeIds.filter((id) => !accountedFor.includes(id)) ?? [];
  for (const id of zone === presentZone(observed) ? [] : others)
    diff.unsupported(
      'zone',
      `the volume ${id}, which someone else attached, cannot move to ${zone}. Detach it first.`,
    );
  return {
    steps: provided.flatMap(({ steps }) => steps),
    refs: [...provided.map(({ ref }) => ref), ...others.map((id) => ({ id }))],
  };
}
