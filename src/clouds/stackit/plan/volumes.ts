/** What the boot volume and the data volumes have in common: whose a volume is, and how it is made ready. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../../plan/cloud.ts';
import type { Difference } from '../../../plan/diff.ts';
import { DISK_KEY } from '../../shared/markers.ts';
import { AWAKE } from '../actions/action.ts';
import { relabel } from '../actions/parts.ts';
import { createVolume, growVolume, keeping, type NewVolume } from '../actions/volumes.ts';
import { ledgerOf, rivalAmong, volumeIn, type Dependents } from '../dependents.ts';
import { IMPACTS } from '../impacts.ts';
import { BOOT_VOLUME, KEPT_VOLUME } from '../markers.ts';
import type { Volume } from '../resources.ts';
import { volumeIdsOf } from '../server.ts';
import type { Diff } from './diff.ts';
import { partName } from './limits.ts';

/** The part of a spec that describes one volume. */
export interface Slot {
  field: string;
  /** Its name in `dataDisks`, or BOOT_VOLUME. */
  role: string;
  diskId?: string;
  sizeGiB?: number;
  type?: string;
  deleteWithInstance?: boolean;
}

/** Something for a VM, and the steps that make it or get it ready. */
export interface Provision {
  ref: Ref;
  steps: Step[];
}

const isBoot = ({ role }: Slot) => role === BOOT_VOLUME;
const idFieldOf = (slot: Slot) => (isBoot(slot) ? 'bootDisk.diskId' : slot.field);

export const labelOf = (slot: Slot) => (isBoot(slot) ? 'the boot volume' : `the volume ${slot.role}`);

export function settingAside({ id }: Volume): Step {
  return relabel.step(
    { kind: 'volumes', id, edits: { [DISK_KEY]: KEPT_VOLUME } },
    { summary: `set the volume ${id} aside` },
  );
}

function handingOver(dependents: Dependents, volume: Volume): Step[] {
  return ledgerOf(dependents).needsHandingOver(volume) ? [settingAside(volume)] : [];
}

export function newVolume(
  diff: Diff,
  slot: Slot,
  availabilityZone: string | undefined,
  source?: NewVolume['source'],
): Provision {
  const { field, role, sizeGiB: size, type: performanceClass } = slot;
  if (performanceClass !== undefined)
    diff.need(`${field}.type`, diff.observed.performanceClasses.get(performanceClass));
  const volume = {
    name: partName(diff, role.toLowerCase()),
    availabilityZone,
    size,
    performanceClass,
    source,
  };
  return {
    ref: { made: field },
    steps: [createVolume.step({ field, role, volume }, { summary: `create ${labelOf(slot)}`, once: true })],
  };
}

/** `sizeGiB` is a minimum, so only an edit that lowers it asks for a smaller volume. */
function growth(
  diff: Diff,
  slot: Slot,
  { id, size: present = 0 }: Volume,
): (Difference & { steps: Step[] })[] {
  const field = `${slot.field}.sizeGiB`;
  const { sizeGiB: size } = slot;
  if (size === undefined) return [];
  if (size < Math.min(present, Number(diff.intent.applied[field] ?? 0)) && !diff.isEdited(idFieldOf(slot)))
    diff.unsupported(
      field,
      `the volume has ${present} GiB, and never shrinks. Put the size back, or move the data to a new one.`,
    );
  if (size <= present) return [];
  const step = growVolume.step({ id, size }, { summary: `grow ${labelOf(slot)} to ${size} GiB` });
  return [{ field, from: String(present), to: String(size), steps: [step] }];
}

function checkType(diff: Diff, { field, type }: Slot, { id, performanceClass }: Volume): void {
  if (type === undefined || type === performanceClass) return;
  const message = `the volume ${id} is ${performanceClass ?? 'of another class'}, and STACKIT cannot change that. Put it back, or move the data to a new one.`;
  diff.unsupported(`${field}.type`, message);
}

/** Gets a volume that exists ready for a VM in `zone`. */
export function existingVolume(diff: Diff, slot: Slot, volume: Volume, zone: string | undefined): Provision {
  const { observed } = diff;
  const { id, availabilityZone, serverId, status = 'not ready' } = volume;
  const field = idFieldOf(slot);
  const rival = rivalAmong(observed, serverId);
  if (zone !== undefined && availabilityZone !== zone)
    diff.unsupported(field, `the volume ${id} is in ${availabilityZone}, and cannot serve a VM in ${zone}.`);
  if (rival !== undefined)
    diff.obstruct(field, 'InUse', `the volume ${id} is attached to the VM ${rival}. Detach it there.`);
  else if (status !== 'AVAILABLE' && !volumeIdsOf(observed.vm).includes(id))
    diff.obstruct(field, 'InUse', `the volume ${id} is ${status}. Wait for it, or use another.`);
  if (isBoot(slot) && volume.bootable === false) diff.unsupported(field, `the volume ${id} is not bootable.`);
  checkType(diff, slot, volume);
  return {
    ref: { id },
    steps: [...handingOver(observed, volume), ...growth(diff, slot, volume).flatMap(({ steps }) => steps)],
  };
}

export function givenVolume(diff: Diff, slot: Slot, id: string, zone: string | undefined): Provision {
  const volume = volumeIn(diff.observed, id);
  if (volume) return existingVolume(diff, slot, volume, zone);
  diff.obstruct(
    idFieldOf(slot),
    'ReferenceNotFound',
    `the project has no volume with the id "${id}". Correct it.`,
  );
  return { ref: { id }, steps: [] };
}

const IN_PLACE = {
  boot: {
    naming: IMPACTS['bootDisk.diskId']['to name the present one'],
    growing: IMPACTS['bootDisk.sizeGiB']['to grow'],
    keeping: IMPACTS['bootDisk.deleteWithInstance']["to turn off STACKIT's own flag"],
  },
  data: {
    naming: IMPACTS['dataDisks[]']['to add'],
    growing: IMPACTS['dataDisks[].sizeGiB']['to grow'],
    keeping: IMPACTS['dataDisks[].deleteWithInstance']["to turn off STACKIT's own flag"],
  },
};

/** For a volume that is on the VM, and stays. */
export function compareInPlace(diff: Diff, slot: Slot, volume: Volume): void {
  const impacts = IN_PLACE[isBoot(slot) ? 'boot' : 'data'];
  const whileAwake = (steps: Step[]) => steps.map((step) => ({ ...step, allowedIn: AWAKE }));
  const handover = handingOver(diff.observed, volume);
  if (handover.length > 0)
    diff.change({ field: idFieldOf(slot), to: volume.id, impact: impacts.naming, steps: handover });
  checkType(diff, slot, volume);
  for (const { steps, ...difference } of growth(diff, slot, volume))
    diff.change({ ...difference, impact: impacts.growing, steps: whileAwake(steps) });
  // So that the volume also outlives a deletion by someone else.
  if (slot.deleteWithInstance === false && diff.observed.autoDeleted.includes(volume.id)) {
    const difference = { field: `${slot.field}.deleteWithInstance`, from: 'true', to: 'false' };
    diff.change({ ...difference, impact: impacts.keeping, steps: whileAwake([keeping(volume.id)]) });
  }
}
