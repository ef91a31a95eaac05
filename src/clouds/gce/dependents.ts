/** The disks that concern one object, and whose each is. */
import type { Intent, Loss } from '../../plan/cloud.ts';
import { isSameOwner, ownerIn } from '../../plan/owner.ts';
import { BOOT_DISK, DISK_KEY, OPERATION_KEY } from '../shared/markers.ts';
import type { GceVm } from './instance.ts';
import { locate, pathOf, type Place } from './paths.ts';
import type { Disk } from './resources.ts';

export type KnownDisk = Disk & { path: string };

export interface Dependents {
  intent: Intent;
  /** Where the VM is, or is to be. The zone is empty if nothing tells a possible one. */
  place: Place;
  vm: GceVm | undefined;
  /** Those that carry our marker, those that the spec names, and the VM's boot disk. Oldest first. */
  disks: KnownDisk[];
}

export const diskAt = ({ disks }: Dependents, path: string | undefined) =>
  disks.find((disk) => disk.path === path);

export const bootAttachment = ({ vm }: Pick<Dependents, 'vm'>) => vm?.disks.find(({ boot }) => boot);

export const isAttached = ({ vm }: Dependents, { path }: KnownDisk) =>
  vm?.disks.some(({ source }) => source === path) ?? false;

export const otherUsersOf = ({ vm }: Dependents, { users = [] }: KnownDisk) =>
  users.map(pathOf).filter((user) => user !== vm?.path);

export const pathOfDisk = ({ place }: Pick<Dependents, 'place'>, diskId: string) =>
  locate('disks', diskId, place);

export function givenPaths(dependents: Pick<Dependents, 'intent' | 'place'>): string[] {
  const { bootDisk = {}, dataDisks = [] } = dependents.intent.spec;
  return [bootDisk, ...dataDisks].flatMap(({ diskId }) =>
    diskId === undefined ? [] : [pathOfDisk(dependents, diskId)],
  );
}

/** A disk that the spec names is the user's, even if we once made it. */
export const isGiven = (dependents: Dependents, { path }: KnownDisk) => givenPaths(dependents).includes(path);

/** What we made the disk for. The VM's former owner counts as us until the VM has our marker. */
export function roleOf(dependents: Dependents, disk: KnownDisk): string | undefined {
  const { labels = {}, name } = disk;
  const owners = [dependents.intent.owner, dependents.vm?.owner];
  const isMarked = owners.some((owner) => owner && isSameOwner(ownerIn(labels), owner));
  // A backup tool copies the labels to a disk that it restores, but cannot give it the name.
  const isOriginal = name.endsWith(`-${labels[OPERATION_KEY] ?? ''}`);
  return isMarked && (isOriginal || isAttached(dependents, disk)) ? labels[DISK_KEY] : undefined;
}

export function ownDisks(dependents: Dependents, role: string): KnownDisk[] {
  return dependents.disks.filter(
    (disk) => roleOf(dependents, disk) === role && disk.status !== 'DELETING' && !isGiven(dependents, disk),
  );
}

/** It may have outlived a VM, or have been taken off this one. */
export function ownDisk(dependents: Dependents, role: string): KnownDisk | undefined {
  const disks = ownDisks(dependents, role);
  return disks.find((disk) => isAttached(dependents, disk)) ?? disks[0];
}

export const isOwnBootDisk = (dependents: Dependents, disk: KnownDisk) =>
  ownDisks(dependents, BOOT_DISK).includes(disk);

export const wasEverUsed = ({ lastAttachTimestamp, users = [] }: KnownDisk) =>
  lastAttachTimestamp !== undefined || users.length > 0;

/** The disk that the VM boots from, or that it did until someone detached it. */
export function presentBootDisk(dependents: Dependents): KnownDisk | undefined {
  const attachment = bootAttachment(dependents);
  if (attachment || !dependents.vm) return diskAt(dependents, attachment?.source);
  const { diskId } = dependents.intent.spec.bootDisk ?? {};
  const former = ownDisks(dependents, BOOT_DISK).findLast(wasEverUsed);
  return former ?? (diskId === undefined ? undefined : diskAt(dependents, pathOfDisk(dependents, diskId)));
}

/** Boot disks of ours that someone has swapped for one of their own. They may be keeping them as a way back. */
export function displacedBootDisks(dependents: Dependents): KnownDisk[] {
  const booted = diskAt(dependents, bootAttachment(dependents)?.source);
  return booted && !isOwnBootDisk(dependents, booted)
    ? ownDisks(dependents, BOOT_DISK).filter(wasEverUsed)
    : [];
}

export function lossOfBootDisk(dependents: Dependents, disk: KnownDisk): Loss {
  const ownBootDisk = isOwnBootDisk(dependents, disk) && !dependents.intent.owner.adopted;
  return { what: `the boot disk ${disk.name}`, ownBootDisk, diskId: disk.path };
}

export function localSsdLosses({ vm }: Dependents): Loss[] {
  return vm?.localSsds.length ? [{ what: `the local SSDs of the VM ${vm.id}`, ownBootDisk: false }] : [];
}
