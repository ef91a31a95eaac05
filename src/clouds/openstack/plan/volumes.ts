/** Getting a disk's volume ready, for a new VM or for one that runs. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../../plan/cloud.ts';
import type { Difference } from '../../../plan/diff.ts';
import { found } from '../../../plan/lookup.ts';
import { BOOT_DISK, DISK_KEY, KEPT_DISK } from '../../shared/markers.ts';
import {
  awaitVolume,
  createVolume,
  extendVolume,
  hasType,
  madeVolume,
  markVolume,
  retypeVolume,
} from '../actions/volumes.ts';
import { PARKED_DISK } from '../markers.ts';
import { diskNameOf, heldBy, isAttached, type Dependents } from '../observe.ts';
import type { DiskTarget } from '../resolve.ts';
import { otherUsersOf, type Volume } from '../volumes.ts';
import type { Diff } from './diff.ts';
import { isGiven } from './losses.ts';

/** States that end in `available` with no help. */
const PASSING_STATES = ['creating', 'downloading', 'detaching', 'extending', 'retyping'];

const DISK_BUSES = ['virtio', 'scsi', 'sata', 'ide', 'usb', 'fdc', 'xen', 'lxc', 'uml'];

export interface Provision {
  ref: Ref;
  steps: Step[];
}

export const labelOf = ({ name }: Pick<DiskTarget, 'name'>) =>
  name === BOOT_DISK ? 'the boot volume' : `the disk ${name}`;

/** The volume that we made under this name. It may have outlived a VM, or have been taken off this one. */
export function ownVolume(dependents: Dependents, name: string): Volume | undefined {
  const named = dependents.volumes
    .filter((volume) => diskNameOf(dependents, volume) === name)
    .filter((volume) => volume.status !== 'deleting' && !isGiven(dependents, volume))
    .sort((a, b) => a.created_at.localeCompare(b.created_at));
  return named.find((volume) => isAttached(dependents, volume)) ?? named[0];
}

/** For a disk that is not local. Nothing means that it has yet to be made, or that its id names nothing. */
export function volumeOf(dependents: Dependents, disk: DiskTarget): Volume | undefined {
  return disk.given ? found(disk.given) : ownVolume(dependents, disk.name);
}

export function renaming({ id }: Volume, name: string, summary: string): Step {
  return markVolume.step({ id, metadata: { [DISK_KEY]: name } }, { summary });
}

export const settingAside = (volume: Volume) =>
  renaming(volume, KEPT_DISK, `set the volume ${volume.id} aside`);

/** Drops our claim on a volume that the spec has come to name by id, where the claim could get it erased later. */
export function handingOver(dependents: Dependents, volume: Volume): Step[] {
  const { dataDisks = [] } = dependents.intent.spec;
  const claims = [
    BOOT_DISK,
    PARKED_DISK,
    ...dataDisks.filter(({ diskId }) => diskId === undefined).map(({ name }) => name),
  ];
  const isClaimed = claims.some((name) => name === diskNameOf(dependents, volume));
  return isClaimed && isGiven(dependents, volume) ? [settingAside(volume)] : [];
}

function newVolume(diff: Diff, disk: DiskTarget): Provision {
  const { intent, volumeZone } = diff.observed;
  const { field, name, spec } = disk;
  const isBoot = name === BOOT_DISK;
  const type = diff.need(`${field}.type`, disk.type);
  const image = diff.need(isBoot ? 'image' : `${field}.openstack.image`, disk.image);
  const snapshot = diff.need(isBoot ? `${field}.snapshotId` : `${field}.openstack.snapshotId`, disk.snapshot);
  const size = Math.max(spec.sizeGiB ?? 1, image?.min_disk ?? 0, snapshot?.size ?? 0);
  diff.demand({ field: isBoot ? `${field}.sizeGiB` : field, volumes: 1, gigabytes: size });

  const volume = {
    name: `${(intent.spec.name ?? intent.objectName).slice(0, 190)}-${isBoot ? 'boot' : name}`,
    size,
    volume_type: type?.id,
    imageRef: image?.id,
    snapshot_id: snapshot?.id,
    // A copy of a snapshot has to be where the snapshot is.
    availability_zone: snapshot ? undefined : volumeZone,
  };
  const step = createVolume.step({ disk: name, volume }, { summary: `create ${labelOf(disk)}`, once: true });
  // A boot volume may need the quota of the one that it replaces.
  if (!isBoot) diff.independent.add(step);
  return { ref: madeVolume(name), steps: [step] };
}

/** The steps that free an existing volume for use. */
export function readying(diff: Diff, field: string, volume: Volume): Step[] {
  const { server } = diff.observed;
  const { id, status } = volume;
  const [user] = otherUsersOf(volume, server?.id);
  const isShared = status === 'in-use' && volume.multiattach === true;
  if (volume.multiattach && !diff.has('multiattach')) {
    diff.unsupported(
      field,
      `the volume ${id} is multiattach, which needs Nova's microversion 2.60. Use another volume.`,
    );
  }
  if (isAttached(diff.observed, volume) || PASSING_STATES.includes(status)) {
    return [awaitVolume.step({ id, formerServer: server?.id }, { summary: `wait for the volume ${id}` })];
  }
  if (status !== 'available' && !isShared) {
    const fate =
      user === undefined ? `is ${status}. Make it available, or use another.` : heldBy(diff.observed, user);
    diff.obstruct(field, 'InUse', `the volume ${id} ${fate}`);
  }
  return [];
}

/** The steps that end with the disk's volume free, and in the shape that the spec asks for. */
export function provide(diff: Diff, disk: DiskTarget, volume: Volume | undefined): Provision {
  const field =
    disk.name === BOOT_DISK && disk.spec.diskId !== undefined ? `${disk.field}.diskId` : disk.field;
  diff.need(field, disk.given);
  if (!volume) return newVolume(diff, disk);
  const steps = [
    ...readying(diff, field, volume),
    ...handingOver(diff.observed, volume),
    ...reshaping(diff, disk, volume).map(({ step }) => step),
  ];
  return { ref: { id: volume.id }, steps };
}

/** Nova would refuse these only when it makes the VM, which in a replacement is too late. */
export function checkDisks(diff: Diff): void {
  const { bootVolume, dataDisks } = diff.observed.target;
  const disks = [...(bootVolume ? [bootVolume] : []), ...dataDisks];
  for (const [index, { field, spec }] of disks.entries()) {
    const { diskId, deleteWithInstance, openstack: { local, diskBus } = {} } = spec;
    const double = disks
      .slice(0, index)
      .find((other) => diskId !== undefined && other.spec.diskId === diskId);
    if (double) {
      const blocks = [field, double.name === BOOT_DISK ? 'bootDisk.diskId' : double.field];
      const message = `spec.${double.field} is the same volume. Remove one of them.`;
      diff.obstacles.push({ field, reason: 'InUse', message, blocks });
    }
    if (local && deleteWithInstance === false) {
      diff.unsupported(`${field}.deleteWithInstance`, 'a local disk never outlives its VM. Use a volume.');
    }
    if (diskBus !== undefined && !DISK_BUSES.includes(diskBus)) {
      diff.unsupported(
        `${field}.openstack.diskBus`,
        `Nova has no such bus. Use one of: ${DISK_BUSES.join(', ')}.`,
      );
    }
  }
}

/** Growing and retyping, which leave the data as it is. */
export function reshaping(diff: Diff, disk: DiskTarget, volume: Volume): (Difference & { step: Step })[] {
  const { id, size } = volume;
  const { sizeGiB = 0 } = disk.spec;
  const [sizeField, typeField] = [`${disk.field}.sizeGiB`, `${disk.field}.type`];
  const differences = [];

  if (sizeGiB > size) {
    const step = extendVolume.step({ id, sizeGiB }, { summary: `grow ${labelOf(disk)} to ${sizeGiB} GiB` });
    differences.push({ field: sizeField, from: String(size), to: String(sizeGiB), step });
    diff.demand({ field: sizeField, gigabytes: sizeGiB - size });
  } else if (
    disk.spec.sizeGiB !== undefined &&
    sizeGiB < Math.min(size, Number(diff.intent.applied[sizeField] ?? 0))
  ) {
    const isSameVolume = !diff.isEdited(disk.name === BOOT_DISK ? `${disk.field}.diskId` : disk.field);
    const message = `the volume has ${size} GiB, and a disk never shrinks. Put the size back, or move the data to a new disk.`;
    if (isSameVolume) diff.unsupported(sizeField, message);
  }

  const type = disk.spec.type === volume.volume_type ? undefined : diff.need(typeField, disk.type);
  if (type && !hasType(volume, type)) {
    const step = retypeVolume.step(
      { id, type: { id: type.id, name: type.name } },
      { summary: `change the type of ${labelOf(disk)}` },
    );
    differences.push({ field: typeField, from: volume.volume_type ?? undefined, to: type.name, step });
  }
  return differences;
}
