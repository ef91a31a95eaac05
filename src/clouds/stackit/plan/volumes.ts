/** What the boot volume and the data volumes have in common: whose a volume is, and how it is made ready. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../shared/actions.ts';
import type { Difference } from '../../shared/entries.ts';
import { DISK_KEY } from '../../shared/markers.ts';
import { AWAKE } from '../actions/action.ts';
import { relabel } from '../actions/parts.ts';
import { createVolume, growVolume, keeping, type NewVolume } from '../actions/volumes.ts';
import { ledgerOf, rivalAmong, volumeIn, type Holdings } from '../holdings.ts';
import { IMPACTS } from '../impacts.ts';
import { BOOT_VOLUME, KEPT_VOLUME } from '../markers.ts';
import type { Volume } from '../resources.ts';
import { volumeIdsOf } from '../server.ts';
import { partName } from './limits.ts';
import type { Worksheet } from './worksheet.ts';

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

function handingOver(holdings: Holdings, volume: Volume): Step[] {
  return ledgerOf(holdings).needsHandingOver(volume) ? [settingAside(volume)] : [];
}

export function newVolume(
  sheet: Worksheet,
  slot: Slot,
  availabilityZone: string | undefined,
  source?: NewVolume['source'],
): Provision {
  const { field, role, sizeGiB: size, type: performanceClass } = slot;
  if (performanceClass !== undefined)
    sheet.need(`${field}.type`, sheet.survey.performanceClasses.get(performanceClass));
  const volume = {
    name: partName(sheet, role.toLowerCase()),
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
  sheet: Worksheet,
  slot: Slot,
  { id, size: present = 0 }: Volume,
): (Difference & { steps: Step[] })[] {
  const field = `${slot.field}.sizeGiB`;
  const { sizeGiB: size } = slot;
  if (size === undefined) return [];
  if (size < Math.min(present, Number(sheet.intent.applied[field] ?? 0)) && !sheet.isEdited(idFieldOf(slot)))
    sheet.unsupported(
      field,
      `the volume has ${present} GiB, and never shrinks. Put the size back, or move the data to a new one.`,
    );
  if (size <= present) return [];
  const step = growVolume.step({ id, size }, { summary: `grow ${labelOf(slot)} to ${size} GiB` });
  return [{ field, from: String(present), to: String(size), steps: [step] }];
}

function checkType(sheet: Worksheet, { field, type }: Slot, { id, performanceClass }: Volume): void {
  if (type === undefined || type === performanceClass) return;
  const message = `the volume ${id} is ${performanceClass ?? 'of another class'}, and STACKIT cannot change that. Put it back, or move the data to a new one.`;
  sheet.unsupported(`${field}.type`, message);
}

/** Gets a volume that exists ready for a VM in `zone`. */
export function existingVolume(
  sheet: Worksheet,
  slot: Slot,
  volume: Volume,
  zone: string | undefined,
): Provision {
  const { survey } = sheet;
  const { id, availabilityZone, serverId, status = 'not ready' } = volume;
  const field = idFieldOf(slot);
  const rival = rivalAmong(survey, serverId);
  if (zone !== undefined && availabilityZone !== zone)
    sheet.unsupported(field, `the volume ${id} is in ${availabilityZone}, and cannot serve a VM in ${zone}.`);
  if (rival !== undefined)
    sheet.obstruct(field, 'InUse', `the volume ${id} is attached to the VM ${rival}. Detach it there.`);
  else if (status !== 'AVAILABLE' && !volumeIdsOf(survey.vm).includes(id))
    sheet.obstruct(field, 'InUse', `the volume ${id} is ${status}. Wait for it, or use another.`);
  if (isBoot(slot) && volume.bootable === false)
    sheet.unsupported(field, `the volume ${id} is not bootable.`);
  checkType(sheet, slot, volume);
  return {
    ref: { id },
    steps: [...handingOver(survey, volume), ...growth(sheet, slot, volume).flatMap(({ steps }) => steps)],
  };
}

export function givenVolume(sheet: Worksheet, slot: Slot, id: string, zone: string | undefined): Provision {
  const volume = volumeIn(sheet.survey, id);
  if (volume) return existingVolume(sheet, slot, volume, zone);
  sheet.obstruct(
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
export function compareInPlace(sheet: Worksheet, slot: Slot, volume: Volume): void {
  const impacts = IN_PLACE[isBoot(slot) ? 'boot' : 'data'];
  const whileAwake = (steps: Step[]) => steps.map((step) => ({ ...step, allowedIn: AWAKE }));
  const handover = handingOver(sheet.survey, volume);
  if (handover.length > 0)
    sheet.change({ field: idFieldOf(slot), to: volume.id, impact: impacts.naming, steps: handover });
  checkType(sheet, slot, volume);
  for (const { steps, ...difference } of growth(sheet, slot, volume))
    sheet.change({ ...difference, impact: impacts.growing, steps: whileAwake(steps) });
  // So that the volume also outlives a deletion by someone else.
  if (slot.deleteWithInstance === false && sheet.survey.autoDeleted.includes(volume.id)) {
    const difference = { field: `${slot.field}.deleteWithInstance`, from: 'true', to: 'false' };
    sheet.change({ ...difference, impact: impacts.keeping, steps: whileAwake([keeping(volume.id)]) });
  }
}
