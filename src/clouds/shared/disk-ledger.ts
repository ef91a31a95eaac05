/** Whose each disk is, and which go with the VM, on a cloud whose disks carry our marker and go by their ids. Pure. */
import type { Step } from '../../api/operation.ts';
import type { Intent, KeptDisk, Loss } from '../../plan/cloud.ts';
import { entryField, isEdited } from '../../plan/fields.ts';

export const BOOT_FATE = 'bootDisk.deleteWithInstance';

export function givenDiskIds({ spec: { bootDisk, dataDisks = [] } }: Intent): string[] {
  return [bootDisk, ...dataDisks].flatMap((disk) => disk?.diskId ?? []);
}

/** Each entry of `dataDisks` with its path, and the role that the marker of a disk made for it names. */
export function dataSlots({ intent }: { intent: Intent }) {
  return (intent.spec.dataDisks ?? []).map((disk) => ({
    ...disk,
    field: entryField('dataDisks', disk.name),
    role: disk.name,
  }));
}

interface Held {
  id: string;
  createdAt?: string;
  status?: string;
}

export interface Holding<Disk extends Held> {
  intent: Intent;
  /** Those on the VM, those that the spec names, and those that carry our marker. */
  disks: Disk[];
  vm: { bootDiskId: string | undefined; diskIds: string[] } | undefined;
  /** What we made the disk for: a name in `dataDisks`, or `bootRole`. */
  roleOf: (disk: Disk) => string | undefined;
  bootRole: string;
  /** The cloud's word for a disk. */
  noun: string;
}

export class DiskLedger<Disk extends Held> {
  readonly #holding: Holding<Disk>;
  readonly #intent: Intent;

  constructor(holding: Holding<Disk>) {
    this.#holding = holding;
    this.#intent = holding.intent;
  }

  /** A disk that the spec names by id is the user's, even if we once made it. */
  isGiven({ id }: Disk): boolean {
    return givenDiskIds(this.#intent).includes(id);
  }

  isOwn(disk: Disk, role: string): boolean {
    return this.#holding.roleOf(disk) === role && !this.isGiven(disk);
  }

  /** The disks that we made in this role: the one on the VM, then the newest first. */
  own(role: string): Disk[] {
    const rank = ({ id, createdAt = '' }: Disk) => `${this.#isAttached(id) ? 1 : 0} ${createdAt}`;
    return this.#holding.disks
      .filter((disk) => this.isOwn(disk, role) && disk.status !== 'DELETING')
      .sort((a, b) => rank(b).localeCompare(rank(a)));
  }

  /** Nothing means that it has yet to be made, or that its id names nothing. */
  diskFor({ diskId, role }: { diskId?: string; role: string }): Disk | undefined {
    return diskId === undefined ? this.own(role)[0] : this.#holding.disks.find(({ id }) => id === diskId);
  }

  /** The id of the data disk that this name stood for, if that is still attached and no entry stands for it now. */
  formerId(name: string): string | undefined {
    const recorded = this.#intent.applied[entryField('dataDisks', name)];
    const id = recorded === '' ? this.own(name)[0]?.id : recorded;
    const isStillUsed = dataSlots(this.#holding).some((slot) => this.diskFor(slot)?.id === id);
    const isDataDisk = id !== undefined && this.#isAttached(id) && id !== this.#holding.vm?.bootDiskId;
    return isDataDisk && !isStillUsed ? id : undefined;
  }

  /** The spec has come to name a disk of ours by id, and our claim on it could get it erased later. */
  needsHandingOver(disk: Disk): boolean {
    const made = dataSlots(this.#holding).filter(({ diskId }) => !diskId);
    const claims = [this.#holding.bootRole, ...made.map(({ role }) => role)];
    return this.isGiven(disk) && claims.some((role) => role === this.#holding.roleOf(disk));
  }

  /** Whether it goes with the VM as a boot disk. Undefined if the VM boots from it, but it is neither ours nor named. */
  bootFate(disk: Disk): boolean | undefined {
    const intent = this.#intent;
    const { bootDisk: { diskId, deleteWithInstance } = {}, dataDisks = [] } = intent.spec;
    // A spec that names another disk to boot from no longer speaks for this one.
    const isSwitching = isEdited(intent, 'bootDisk.diskId') || isEdited(intent, 'bootDisk.snapshotId');
    if (isSwitching && intent.applied[BOOT_FATE] === 'false') return false;
    if (dataDisks.some((other) => other.diskId === disk.id)) return false;
    if (this.isOwn(disk, this.#holding.bootRole)) return deleteWithInstance ?? true;
    if (diskId === disk.id) return deleteWithInstance === true && this.#wasHad('bootDisk.diskId', disk);
    return disk.id === this.#holding.vm?.bootDiskId ? undefined : false;
  }

  isDoomedData(disk: Disk): boolean {
    const slot = this.#slotOf(disk);
    if (!slot?.deleteWithInstance || disk.id === this.#holding.vm?.bootDiskId) return false;
    return !this.isGiven(disk) || this.#wasHad(slot.field, disk);
  }

  lossOf(disk: Disk): Loss {
    const { noun, bootRole } = this.#holding;
    const slot = this.#slotOf(disk);
    return {
      what: slot ? `the ${noun} of ${slot.field}, ${disk.id}` : `the boot ${noun} ${disk.id}`,
      ownBootDisk: this.isOwn(disk, bootRole) && !this.#intent.owner.adopted,
      diskId: disk.id,
    };
  }

  /** What a deletion leaves. `deletion` gives the step that deletes a disk, unless another VM has it. */
  kept(doomed: Disk[], deletion: (disk: Disk) => Step | undefined): KeptDisk[] {
    const { disks, noun, roleOf } = this.#holding;
    return disks
      .filter((disk) => !doomed.includes(disk))
      .map((disk) => ({
        what: `the ${noun} ${disk.id}`,
        diskId: disk.id,
        deletion: roleOf(disk) !== undefined && !this.isGiven(disk) ? deletion(disk) : undefined,
      }));
  }

  #isAttached(id: string): boolean {
    return this.#holding.vm?.diskIds.includes(id) ?? false;
  }

  /** A disk that was given counts only if this object has really had it. */
  #wasHad(field: string, { id }: Disk): boolean {
    const { asked, applied } = this.#intent;
    return asked[field] === id && (this.#holding.vm ? this.#isAttached(id) : applied[field] === id);
  }

  #slotOf(disk: Disk) {
    return dataSlots(this.#holding).find(({ role, diskId }) =>
      diskId === undefined ? this.isOwn(disk, role) : diskId === disk.id,
    );
  }
}
