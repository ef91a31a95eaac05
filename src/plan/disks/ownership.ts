/** Whose each disk is, and which disk an entry of the spec stands for. */

import type { InstanceStatus } from '../../api/instance-status.ts';
import type { Step } from '../../api/operation.ts';
import type { DiskRecord, Intent } from '../cloud.ts';
import { entryField, removedKeys } from '../fields.ts';
import { isSameOwner } from '../owner.ts';
import { type Disk, type DiskEntry, type ObservedDisks, type Storage } from './model.ts';
import { BOOT_DISK, KEPT_DISK, PARKED_DISK } from './roles.ts';

/** The ids that the spec and the status name. An adapter reads these disks, since no marker may lead to them. */
export function namedDiskIds({
  spec: { bootDisk, dataDisks = [] },
  ownDisks,
  spareBootDisks = [],
  inherited,
}: Intent): string[] {
  const ids = [
    ...[bootDisk, ...dataDisks].map((disk) => disk?.diskId),
    ...Object.values(ownDisks ?? {}),
    ...spareBootDisks,
    ...(inherited?.disks ?? []).map(({ id }) => id),
    inherited?.bootDisk?.id,
  ];
  return [...new Set(ids.filter((id) => id !== undefined))];
}

const spelled = ({ idOf }: ObservedDisks, text: string | undefined) => (text && idOf ? idOf(text) : text);

export function bootEntry(observed: ObservedDisks): DiskEntry {
  const { bootDisk } = observed.intent.spec;
  const diskId = spelled(observed, bootDisk?.diskId);
  const copy = observed.intent.restore?.copies[BOOT_DISK];
  return { ...bootDisk, role: BOOT_DISK, field: 'bootDisk', idField: 'bootDisk.diskId', diskId, copy };
}

export function dataEntries(observed: ObservedDisks): DiskEntry[] {
  return (observed.intent.spec.dataDisks ?? [])
    .filter(({ name }) => !observed.isLocal?.(name))
    .map((disk) => {
      const field = entryField('dataDisks', disk.name);
      const copy = observed.intent.restore?.copies[disk.name];
      return {
        ...disk,
        role: disk.name,
        field,
        idField: field,
        diskId: spelled(observed, disk.diskId),
        copy,
      };
    });
}

export const entries = (observed: ObservedDisks) => [bootEntry(observed), ...dataEntries(observed)];

export const diskWithId = ({ disks }: ObservedDisks, id: string | undefined) =>
  disks.find((disk) => disk.id === id);

/** The disk that a field of the spec named by id when it was last applied. */
export const appliedId = (observed: ObservedDisks, field: string) =>
  spelled(observed, observed.intent.applied[field]);

/** A disk that the spec names by id is the user's, even if Drover once made it. */
export const isGiven = (observed: ObservedDisks, { id }: Disk) => {
  const { bootDisk, dataDisks = [] } = observed.intent.spec;
  return [bootDisk, ...dataDisks].some((entry) => spelled(observed, entry?.diskId) === id);
};

/** The role under which the status lists the disk as ours. */
function recordedRole({ intent: { ownDisks = {} } }: ObservedDisks, { id }: Disk): string | undefined {
  return Object.keys(ownDisks).find((role) => ownDisks[role] === id);
}

/**
 * What Drover made the disk for, if it made it for this object. The marker tells, and where a tool has overwritten that,
 * the status. A VM that is being taken over, or a name that is, brings along what its former owner made.
 * The role may be KEPT_DISK, so having one does not make a disk ours.
 */
export function roleOf(observed: ObservedDisks, disk: Disk): string | undefined {
  const { marker } = disk;
  if (!marker) return recordedRole(observed, disk);
  const owners = [observed.intent.owner, observed.vm?.owner, observed.intent.formerOwner];
  return owners.some((owner) => owner && isSameOwner(marker.owner, owner)) ? marker.role : undefined;
}

export const isOwn = (observed: ObservedDisks, disk: Disk, role: string) =>
  roleOf(observed, disk) === role && !isGiven(observed, disk);

/** A restored copy that this object has never had on its VM. Its marker proves nothing, so it is never erased. */
export const isStrayCopy = (observed: ObservedDisks, disk: Disk) =>
  disk.isCopy && !disk.attachment && recordedRole(observed, disk) === undefined;

/** The disks that were made in this role, newest first. */
export function disksMadeFor(observed: ObservedDisks, role: string): Disk[] {
  return observed.disks
    .filter((disk) => isOwn(observed, disk, role) && disk.state !== 'deleting')
    .sort((a, b) => Date.parse(b.createdAt ?? '') - Date.parse(a.createdAt ?? ''));
}

/**
 * The data disks that a name can stand for: the one in the status, else those on the VM, else the originals, else copies
 * that were restored after the original was lost. More than one means that a person has to choose.
 */
export function candidatesFor(observed: ObservedDisks, role: string): Disk[] {
  const disks = disksMadeFor(observed, role);
  const ranks = [
    disks.filter((disk) => recordedRole(observed, disk) === role),
    disks.filter(({ attachment }) => attachment),
    disks.filter(({ isCopy }) => !isCopy),
  ];
  return ranks.find((rank) => rank.length > 0) ?? disks;
}

/** For a data disk. Nothing means that it has yet to be made, or that its id names nothing. */
export function diskFor(observed: ObservedDisks, { diskId, role }: DiskEntry): Disk | undefined {
  return diskId === undefined ? candidatesFor(observed, role)[0] : diskWithId(observed, diskId);
}

/** Whether it pays to search for disks with our marker, beyond those that are on the VM or named. */
export function mayOwnMoreDisks(observed: ObservedDisks): boolean {
  const { vm, intent } = observed;
  const isTakenOver = vm?.owner !== undefined && !isSameOwner(vm.owner, intent.owner);
  return (
    isTakenOver ||
    intent.restore !== undefined ||
    dataEntries(observed).some((entry) => entry.diskId === undefined && !diskFor(observed, entry))
  );
}

export const attachedBootDisk = ({ disks }: ObservedDisks) =>
  disks.find(({ attachment }) => attachment?.isBoot);

/** The disk that the VM boots from, or that it did until someone detached it. */
export function bootDiskOf(observed: ObservedDisks): Disk | undefined {
  const attached = attachedBootDisk(observed);
  if (attached || !observed.vm) return attached;
  // Only a cloud that tells whether a disk was used lets a boot disk be detached.
  const own = disksMadeFor(observed, BOOT_DISK).find((disk) => disk.wasUsed && !isStrayCopy(observed, disk));
  const given = diskWithId(observed, bootEntry(observed).diskId);
  return own ?? (given?.wasUsed === undefined ? undefined : given);
}

/** The data disk that this name stood for, if that is still on the VM and no entry stands for it now. */
export function formerDisk(observed: ObservedDisks, name: string): Disk | undefined {
  const id = appliedId(observed, entryField('dataDisks', name));
  const disk = id === '' ? candidatesFor(observed, name)[0] : diskWithId(observed, id);
  const isStillUsed = dataEntries(observed).some((entry) => diskFor(observed, entry) === disk);
  return disk?.attachment && !disk.attachment.isBoot && !isStillUsed ? disk : undefined;
}

/** The data disks on the VM that the spec does not speak of, and did not when it was last applied. */
export function othersDisks(observed: ObservedDisks): Disk[] {
  const { intent, disks } = observed;
  const names = [
    ...removedKeys(intent, 'dataDisks'),
    ...(intent.spec.dataDisks ?? []).map(({ name }) => name),
  ];
  const managed = [
    ...dataEntries(observed).map((entry) => diskFor(observed, entry)),
    ...names.map((name) => formerDisk(observed, name)),
  ];
  return disks.filter(
    (disk) =>
      disk.attachment && !disk.attachment.isBoot && !managed.includes(disk) && !isGiven(observed, disk),
  );
}

/** The entry of `dataDisks` that stands for the disk, as the status shows it. */
export const nameInSpec = (observed: ObservedDisks, id: string) =>
  dataEntries(observed).find((entry) => diskFor(observed, entry)?.id === id)?.role;

/** What the status is to say of the disks, for when neither their markers nor the VM can tell. */
export function diskRecord(observed: ObservedDisks): DiskRecord {
  const given = observed.disks.filter((disk) => disk.attachment && isGiven(observed, disk));
  const spare = disksMadeFor(observed, BOOT_DISK).filter(
    (disk) => !disk.attachment && !isStrayCopy(observed, disk),
  );
  return {
    ownDisks: ownDiskRecord(observed),
    givenDisks: given.map(({ id }) => id),
    spareBootDisks: spare.map(({ id }) => id),
  };
}

/** A removed entry stays in it until its disk has left the VM. */
function ownDiskRecord(observed: ObservedDisks): InstanceStatus['ownDisks'] {
  const names = dataEntries(observed).map(({ role }) => role);
  const chosen = [...names, ...removedKeys(observed.intent, 'dataDisks')].flatMap((role) => {
    const [only, ...more] = candidatesFor(observed, role);
    const isHeld = only && (only.attachment !== undefined || recordedRole(observed, only) === role);
    return isHeld && more.length === 0 ? [[role, only.id] as const] : [];
  });
  const boot = bootDiskOf(observed);
  const record =
    boot && isOwn(observed, boot, BOOT_DISK) ? [[BOOT_DISK, boot.id] as const, ...chosen] : chosen;
  return record.length > 0 ? Object.fromEntries(record) : undefined;
}

/** Puts our marker on our disks that lack it, after a take-over or after a tool has overwritten it. */
export function markOwnDisks(storage: Storage): Step[] {
  return storage.disks.flatMap((disk) => {
    const role = roleOf(storage, disk);
    const isMarked = isSameOwner(disk.marker?.owner, storage.intent.owner);
    const isElsewhere = !disk.marker && !disk.attachment && disk.otherVms.length > 0;
    if (role === undefined || isMarked || isElsewhere || isStrayCopy(storage, disk)) return [];
    return [storage.mark(disk, role, `mark the ${storage.traits.noun} ${disk.name}`)];
  });
}

/** Ends every claim on the disk. */
export const setAside = (storage: Storage, disk: Disk): Step =>
  storage.mark(disk, KEPT_DISK, `set the ${storage.traits.noun} ${disk.name} aside`);

/**
 * For a disk that the spec names by id: ends any claim that could get it erased later. That is another object's, unless
 * its VM shares the disk, or our own in a role for which a new disk is going to be made.
 */
export function releaseGivenDisk(storage: Storage, disk: Disk): Step[] {
  if (!isGiven(storage, disk)) return [];
  const role = roleOf(storage, disk);
  const toBeMade = dataEntries(storage).filter(({ diskId }) => diskId === undefined);
  const isClaimed =
    role === undefined
      ? disk.marker !== undefined && disk.marker.role !== KEPT_DISK && disk.otherVms.length === 0
      : role === BOOT_DISK || role === PARKED_DISK || toBeMade.some((entry) => entry.role === role);
  return isClaimed ? [setAside(storage, disk)] : [];
}
