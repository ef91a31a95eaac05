import type { Ids } from '../../simulator/ids.ts';
import type { Routes } from '../../simulator/router.ts';
import type { Call, Caller } from '../call.ts';
import { invalid, wrongState } from '../errors.ts';
import { listFolder } from '../listing.ts';
import { CreateDisk, UpdateDisk, type DiskRequest } from '../messages.ts';
import { LEGACY_HARDWARE, ZONES, type Disk, type Source } from '../model.ts';
import { NO_RESPONSE, responseOf, type Work } from '../operations.ts';
import { applyMask, maskPaths, newId } from '../wire.ts';
import { checkQuota, diskUse } from './limits.ts';
import { checkDiskSize } from './sizes.ts';

/** For an instance or a disk. */
export function newZonalId(ids: Ids, kind: 'instance' | 'disk', zoneId: string): string {
  return newId(ids, kind, ZONES.get(zoneId)?.compute ?? invalid(`Zone "${zoneId}" not found`));
}

export function checkReady(kind: string, { id, status }: Pick<Disk, 'id' | 'status'>): void {
  if (status !== 'READY') wrongState(`${kind} ${id} is not ready: its status is ${status}`);
}

/** With how large a disk must be to hold it. */
function sourceOf(caller: Caller, { imageId, snapshotId }: DiskRequest): Partial<Source> & { least: number } {
  const { images, snapshots } = caller.cloud;
  if (imageId && snapshotId)
    invalid('Request validation error: only one of imageId and snapshotId may be set');
  const image = imageId ? caller.refer('Image', images, imageId) : undefined;
  const snapshot = snapshotId ? caller.refer('Snapshot', snapshots, snapshotId) : undefined;
  if (image) checkReady('Image', image);
  if (snapshot) checkReady('Snapshot', snapshot);
  return { ...(image ?? snapshot), least: image?.minDiskSize ?? snapshot?.diskSize ?? 0 };
}

function checkPlacement(
  caller: Caller,
  { diskPlacementPolicy }: Pick<DiskRequest, 'diskPlacementPolicy'>,
): void {
  const groupId = diskPlacementPolicy?.placementGroupId;
  if (groupId) caller.missing('Disk placement group', groupId);
}

/** The disk that a request describes. It is not in the cloud yet. */
export function draftDisk(caller: Caller, request: DiskRequest): Disk {
  const { folderId, zoneId, name = '', description = '', labels = {} } = request;
  const { kmsKeyId } = request;
  const { least, kmsKey, hardwareGeneration = LEGACY_HARDWARE } = sourceOf(caller, request);
  if (kmsKey && kmsKey.keyId !== kmsKeyId) invalid('A disk must have the KMS key of its encrypted source');
  const disk: Disk = {
    id: newZonalId(caller.cloud.ids, 'disk', zoneId),
    folderId,
    createdAt: caller.cloud.now(),
    name,
    description,
    labels,
    typeId: request.typeId || 'network-hdd',
    zoneId,
    size: Number(request.size),
    blockSize: Number(request.blockSize) || 4096,
    status: 'CREATING',
    sourceImageId: request.imageId || undefined,
    sourceSnapshotId: request.snapshotId || undefined,
    instanceIds: [],
    diskPlacementPolicy: {},
    hardwareGeneration,
    kmsKey: kmsKeyId ? { keyId: kmsKeyId, versionId: `${kmsKeyId}v1` } : undefined,
  };
  checkDiskSize(disk.typeId, disk.size);
  if (disk.size < least) invalid(`Disk size must be greater than or equal to its source's: ${least} bytes`);
  checkPlacement(caller, request);
  caller.cloud.disks.checkNameIsFree(disk);
  caller.cloud.contents.fill(disk.id, disk.sourceSnapshotId);
  return disk;
}

export function planDisk({ cloud }: Caller, disk: Disk): Work {
  return {
    doom: checkQuota(cloud, disk.folderId, [diskUse(disk)]),
    begin: () => cloud.disks.add(disk),
    finish() {
      disk.status = 'READY';
      return { response: responseOf('Disk', disk) };
    },
    undo: () => cloud.disks.delete(disk),
  };
}

function planUpdate(call: Call, id: string): Work {
  const { cloud } = call;
  const disk = call.find(cloud.disks, id);
  const sent = call.body(UpdateDisk);
  const { name, description, labels, size } = disk;
  const asked = applyMask({ name, description, labels, size }, sent, maskPaths(UpdateDisk, sent.updateMask));
  const changes = {
    name: asked.name ?? '',
    description: asked.description ?? '',
    labels: asked.labels ?? {},
    // A size cannot be reset, so a request with no mask may leave it out.
    size: Number(asked.size ?? (sent.updateMask ? 0 : size)),
  };
  checkReady('Disk', disk);
  checkPlacement(call, asked);
  if (changes.size < size) invalid(`The disk's size can only be increased: it is ${size} bytes`);
  checkDiskSize(disk.typeId, changes.size);
  cloud.disks.checkNameIsFree({ ...disk, ...changes });
  return {
    doom: checkQuota(cloud, disk.folderId, [diskUse({ ...disk, ...changes })], diskUse(disk)),
    finish() {
      cloud.disks.checkNameIsFree({ ...disk, ...changes });
      cloud.disks.update(disk, changes);
      return { response: responseOf('Disk', disk) };
    },
  };
}

function planDelete(call: Call, id: string): Work {
  const disk = call.find(call.cloud.disks, id);
  const { status, instanceIds } = disk;
  if (instanceIds.length > 0) wrongState(`Disk ${id} is attached to instance ${instanceIds.join(', ')}`);
  return {
    begin: () => (disk.status = 'DELETING'),
    finish() {
      call.cloud.disks.delete(disk);
      return { response: NO_RESPONSE };
    },
    undo: () => (disk.status = status),
  };
}

function target({ id, folderId }: Disk) {
  return { folderId, metadata: { diskId: id }, locks: [id] };
}

export const diskRoutes: Routes<Call> = {
  'GET /disks': (call) => listFolder(call, call.cloud.disks),
  'GET /disks/:id': (call, id) => call.reply(call.find(call.cloud.disks, id)),
  'POST /disks': (call) => {
    const request = call.body(CreateDisk);
    call.checkFolder(request.folderId, 'write');
    const disk = draftDisk(call, request);
    const schedules = (request.snapshotScheduleIds ?? []).map((id) =>
      call.refer('Snapshot schedule', call.cloud.snapshotSchedules, id),
    );
    for (const { hidden } of schedules) hidden.diskIds.push(disk.id);
    return call.operate({ type: 'CreateDisk', ...target(disk), plan: () => planDisk(call, disk) });
  },
  'PATCH /disks/:id': (call, id) =>
    call.operate({
      type: 'UpdateDisk',
      ...target(call.find(call.cloud.disks, id)),
      plan: () => planUpdate(call, id),
    }),
  'DELETE /disks/:id': (call, id) =>
    call.operate({
      type: 'DeleteDisk',
      ...target(call.find(call.cloud.disks, id)),
      plan: () => planDelete(call, id),
    }),
};
