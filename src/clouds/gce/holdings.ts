/** The disks that concern one object, and whose each is. */
import type { Intent, Loss } from '../../plan/cloud.ts';
import { isSameOwner, ownerIn } from '../../plan/owner.ts';
import { BOOT_DISK, DISK_KEY, OPERATION_KEY } from '../shared/markers.ts';
import type { GceVm } from './instance.ts';
import { locate, pathOf, type Place } from './paths.ts';
import type { Disk } from './resources.ts';

export type KnownDisk = Disk & { path: string };

export interface Holdings {
  intent: Intent;
  /** Where the VM is, or is to be. The zone is empty if nothing tells a possible one. */
  place: Place;
  vm: GceVm | undefined;
  /** Those that carry our marker, those that the spec names, and the VM's boot disk. Oldest first. */
  disks: KnownDisk[];
}

export const diskAt = ({ disks }: Holdings, path: string | undefined) =>
  disks.find((disk) => disk.path === path);

export const bootAttachment = ({ vm }: Pick<Holdings, 'vm'>) => vm?.disks.find(({ boot }) => boot);

export const isAttached = ({ vm }: Holdings, { path }: KnownDisk) =>
  vm?.disks.some(({ source }) => source === path) ?? false;

export const otherUsersOf = ({ vm }: Holdings, { users = [] }: KnownDisk) =>
  users.map(pathOf).filter((user) => user !== vm?.path);

export const pathOfDisk = ({ place }: Pick<Holdings, 'place'>, diskId: string) =>
  locate('disks', diskId, place);

export function givenPaths(holdings: Pick<Holdings, 'intent' | 'place'>): string[] {
  const { bootDisk = {}, dataDisks = [] } = holdings.intent.spec;
  return [bootDisk, ...dataDisks].flatMap(({ diskId }) =>
    diskId === undefined ? [] : [pathOfDisk(holdings, diskId)],
  );
}

/** A disk that the spec names is the user's, even if we once made it. */
export const isGiven = (holdings: Holdings, { path }: KnownDisk) => givenPaths(holdings).includes(path);

/** What we made the disk for. The VM's former owner counts as us until the VM has our marker. */
export function roleOf(holdings: Holdings, disk: KnownDisk): string | undefined {
  const { labels = {}, name } = disk;
  const owners = [holdings.intent.owner, holdings.vm?.owner];
  const isMarked = owners.some((owner) => owner && isSameOwner(ownerIn(labels), owner));
  // A backup tool copies the labels to a disk that it restores, but cannot give it the name.
  const isOriginal = name.endsWith(`-${labels[OPERATION_KEY] ?? ''}`);
  return isMarked && (isOriginal || isAttached(holdings, disk)) ? labels[DISK_KEY] : undefined;
}

export function ownDisks(holdings: Holdings, role: string): KnownDisk[] {
  return holdings.disks.filter(
    (disk) => roleOf(holdings, disk) === role && disk.status !== 'DELETING' && !isGiven(holdings, disk),
  );
}

/** It may have outlived a VM, or have been taken off this one. */
export function ownDisk(holdings: Holdings, role: string): KnownDisk | undefined {
  const disks = ownDisks(holdings, role);
  return disks.find((disk) => isAttached(holdings, disk)) ?? disks[0];
}

export const isOwnBootDisk = (holdings: Holdings, disk: KnownDisk) =>
  ownDisks(holdings, BOOT_DISK).includes(disk);

export const wasEverUsed = ({ lastAttachTimestamp, users = [] }: KnownDisk) =>
  lastAttachTimestamp !== undefined || users.length > 0;

/** The disk that the VM boots from, or that it did until someone detached it. */
export function presentBootDisk(holdings: Holdings): KnownDisk | undefined {
  const attachment = bootAttachment(holdings);
  if (attachment || !holdings.vm) return diskAt(holdings, attachment?.source);
  const { diskId } = holdings.intent.spec.bootDisk ?? {};
  const former = ownDisks(holdings, BOOT_DISK).findLast(wasEverUsed);
  return former ?? (diskId === undefined ? undefined : diskAt(holdings, pathOfDisk(holdings, diskId)));
}

/** Boot disks of ours that someone has swapped for one of their own. They may be keeping them as a way back. */
export function displacedBootDisks(holdings: Holdings): KnownDisk[] {
  const booted = diskAt(holdings, bootAttachment(holdings)?.source);
  return booted && !isOwnBootDisk(holdings, booted) ? ownDisks(holdings, BOOT_DISK).filter(wasEverUsed) : [];
}

export function lossOfBootDisk(holdings: Holdings, disk: KnownDisk): Loss {
  const ownBootDisk = isOwnBootDisk(holdings, disk) && !holdings.intent.owner.adopted;
  return { what: `the boot disk ${disk.name}`, ownBootDisk, diskId: disk.path };
}

export function localSsdLosses({ vm }: Holdings): Loss[] {
  return vm?.localSsds.length ? [{ what: `the local SSDs of the VM ${vm.id}`, ownBootDisk: false }] : [];
}
