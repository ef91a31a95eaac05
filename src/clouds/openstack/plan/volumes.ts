/** Getting a disk's volume ready, for a new VM or for one that runs. */
import type { Step } from '../../../api/operation.ts';
import type { Ref } from '../../shared/actions.ts';
import { found } from '../../shared/names.ts';
import {
  awaitVolume,
  createVolume,
  extendVolume,
  hasType,
  madeVolume,
  retypeVolume,
} from '../actions/volumes.ts';
import { BOOT_DISK } from '../markers.ts';
import type { DiskTarget } from '../resolve.ts';
import { diskNameOf, isAttached, type Holdings } from '../survey.ts';
import { otherUsersOf, type Volume } from '../volumes.ts';
import type { Difference, Worksheet } from './worksheet.ts';

/** States that end in `available` with no help. */
const PASSING_STATES = ['creating', 'downloading', 'detaching', 'extending', 'retyping'];

export interface Provision {
  ref: Ref;
  steps: Step[];
}

export const labelOf = ({ name }: Pick<DiskTarget, 'name'>) =>
  name === BOOT_DISK ? 'the boot volume' : `the disk ${name}`;

/** The volume that we made under this name. It may have outlived a VM, or have been taken off this one. */
export function ownVolume(holdings: Holdings, name: string): Volume | undefined {
  const named = holdings.volumes.filter(
    (volume) => diskNameOf(holdings, volume) === name && volume.status !== 'deleting',
  );
  return named.find((volume) => isAttached(holdings, volume)) ?? named[0];
}

/** For a disk that is not local. Nothing means that it has yet to be made, or that its id names nothing. */
export function volumeOf(holdings: Holdings, disk: DiskTarget): Volume | undefined {
  return disk.given ? found(disk.given) : ownVolume(holdings, disk.name);
}

function newVolume(sheet: Worksheet, disk: DiskTarget): Provision {
  const { intent, volumeZone } = sheet.survey;
  const { field, name, spec } = disk;
  const isBoot = name === BOOT_DISK;
  const type = sheet.need(`${field}.type`, disk.type);
  const image = sheet.need(isBoot ? 'image' : `${field}.openstack.image`, disk.image);
  const snapshot = sheet.need(
    isBoot ? `${field}.snapshotId` : `${field}.openstack.snapshotId`,
    disk.snapshot,
  );
  const size = Math.max(spec.sizeGiB ?? 1, image?.min_disk ?? 0, snapshot?.size ?? 0);
  sheet.demand({ field: isBoot ? `${field}.sizeGiB` : field, volumes: 1, gigabytes: size });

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
  return { ref: madeVolume(name), steps: [step] };
}

/** The steps that free an existing volume for use. */
export function readying(sheet: Worksheet, field: string, volume: Volume): Step[] {
  const { server } = sheet.survey;
  const { id, status } = volume;
  const [user] = otherUsersOf(volume, server?.id);
  const isShared = status === 'in-use' && volume.multiattach === true;
  if (isShared && !sheet.has('multiattach')) {
    sheet.unsupported(
      field,
      `the volume ${id} is shared, which needs Nova's microversion 2.60. Use another volume.`,
    );
  }
  if (isAttached(sheet.survey, volume) || PASSING_STATES.includes(status)) {
    return [awaitVolume.step({ id, formerServer: server?.id }, { summary: `wait for the volume ${id}` })];
  }
  if (status !== 'available' && !isShared) {
    const where =
      user === undefined
        ? `is ${status}. Make it available`
        : `is attached to the VM ${user}. Detach it there`;
    sheet.obstruct(field, 'InUse', `the volume ${id} ${where}, or use another.`);
  }
  return [];
}

export function provide(sheet: Worksheet, disk: DiskTarget, volume: Volume | undefined): Provision {
  const field =
    disk.name === BOOT_DISK && disk.spec.diskId !== undefined ? `${disk.field}.diskId` : disk.field;
  sheet.need(field, disk.given);
  return volume ? { ref: { id: volume.id }, steps: readying(sheet, field, volume) } : newVolume(sheet, disk);
}

/** Growing and retyping, which leave the data as it is. */
export function reshaping(
  sheet: Worksheet,
  disk: DiskTarget,
  volume: Volume,
): (Difference & { step: Step })[] {
  const { id, size } = volume;
  const { sizeGiB = 0 } = disk.spec;
  const [sizeField, typeField] = [`${disk.field}.sizeGiB`, `${disk.field}.type`];
  const differences = [];

  if (sizeGiB > size) {
    const step = extendVolume.step({ id, sizeGiB }, { summary: `grow ${labelOf(disk)} to ${sizeGiB} GiB` });
    differences.push({ field: sizeField, from: String(size), to: String(sizeGiB), step });
    sheet.demand({ field: sizeField, gigabytes: sizeGiB - size });
  } else if (
    disk.spec.sizeGiB !== undefined &&
    sizeGiB < Math.min(size, Number(sheet.intent.applied[sizeField] ?? 0))
  ) {
    const isSameVolume = !sheet.isEdited(disk.name === BOOT_DISK ? `${disk.field}.diskId` : disk.field);
    const message = `the volume has ${size} GiB, and a disk never shrinks. Put the size back, or move the data to a new disk.`;
    if (isSameVolume) sheet.unsupported(sizeField, message);
  }

  const type = disk.spec.type === volume.volume_type ? undefined : sheet.need(typeField, disk.type);
  if (type && !hasType(volume, type)) {
    const step = retypeVolume.step(
      { id, type: { id: type.id, name: type.name } },
      { summary: `change the type of ${labelOf(disk)}` },
    );
    differences.push({ field: typeField, from: volume.volume_type ?? undefined, to: type.name, step });
  }
  return differences;
}
