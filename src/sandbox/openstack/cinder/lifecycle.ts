import type { Process } from '../../simulator/timers.ts';
import type { Cloud } from '../cloud.ts';
import { refuse } from '../errors.ts';
import type { Image } from '../glance/images.ts';
import { volumeStatus, type Snapshot, type Volume } from './storage.ts';

type NewVolume = Partial<Volume> & Pick<Volume, 'projectId' | 'userId' | 'sizeGiB'>;

/** As on a server, `sandbox_fail` in the metadata names the steps that fail. */
function fails(volume: Volume, step: 'create' | 'extend' | 'reimage'): boolean {
  return volume.metadata.get('sandbox_fail')?.split(',').includes(step) ?? false;
}

export function setCondition(cloud: Cloud, volume: Volume, condition: Volume['condition']): void {
  volume.condition = condition;
  volume.updatedAtMs = cloud.clock.now();
}

export function checkGigabytes(cloud: Cloud, projectId: string, requested: number): void {
  const quota = cloud.quotasOf(projectId).gigabytes;
  if (quota === undefined) return;
  const used = cloud.storage.gigabytesUsed(projectId);
  if (used + requested <= quota) return;
  refuse(
    413,
    'VolumeSizeExceedsAvailableQuota: Requested volume or snapshot exceeds allowed gigabytes quota. ' +
      `Requested ${requested}G, quota is ${quota}G and ${used}G has been consumed.`,
  );
}

function* filling(cloud: Cloud, volume: Volume): Process {
  const { contents, settings, storage } = cloud;
  const source = storage.volumes.get(volume.sourceVolumeId ?? '');
  let isFilled = true;
  // Only the clone of a volume that is in use is a copy in the sense of `contents`.
  if (source?.attachments.size) isFilled = yield* contents.copy(volume.id, source.id, settings.stepMs);
  else {
    yield settings.stepMs;
    contents.fill(volume.id, source?.id ?? volume.image?.id);
  }
  const hasFailed = !isFilled || fails(volume, 'create');
  volume.bootable ||= !hasFailed && volume.image !== undefined;
  setCondition(cloud, volume, hasFailed ? 'error' : undefined);
}

export function createVolume(cloud: Cloud, fields: NewVolume): Volume {
  const { storage } = cloud;
  const allowed = cloud.quotasOf(fields.projectId).volumes ?? Infinity;
  checkGigabytes(cloud, fields.projectId, fields.sizeGiB);
  if (storage.volumes.countOwnedBy(fields.projectId) >= allowed) {
    refuse(
      413,
      `VolumeLimitExceeded: Maximum number of volumes allowed (${allowed}) exceeded for quota 'volumes'.`,
    );
  }
  const volume = storage.volumes.add({
    id: cloud.ids.uuid('volume'),
    name: null,
    description: null,
    metadata: new Map(),
    createdAtMs: cloud.clock.now(),
    condition: 'creating',
    bootable: false,
    attachments: new Map(),
    ...fields,
    type: fields.type ?? storage.defaultType,
  });
  cloud.timers.run(filling(cloud, volume));
  return volume;
}

export function extendVolume(cloud: Cloud, volume: Volume, sizeGiB: number): void {
  checkGigabytes(cloud, volume.projectId, sizeGiB - volume.sizeGiB);
  setCondition(cloud, volume, 'extending');
  cloud.soon(() => {
    if (fails(volume, 'extend')) {
      setCondition(cloud, volume, 'error_extending');
      return;
    }
    volume.sizeGiB = sizeGiB;
    setCondition(cloud, volume, undefined);
  });
}

/** Gives how long it takes until Nova is told, which after a failure is never. `sandbox_delay` slows it. */
export function reimageVolume(cloud: Cloud, volume: Volume, image: Image): number {
  const durationMs = (Number(volume.metadata.get('sandbox_delay')) || 0) * 1000;
  const isFailing = fails(volume, 'reimage');
  setCondition(cloud, volume, 'downloading');
  cloud.timers.after(durationMs, () => {
    if (!isFailing) volume.image = { ...image };
    setCondition(cloud, volume, isFailing ? 'error' : undefined);
  });
  return isFailing ? Infinity : durationMs;
}

export function isDeletable(cloud: Cloud, volume: Volume, cascade = false): boolean {
  return (
    ['available', 'error', 'error_extending'].includes(volumeStatus(volume)) &&
    volume.attachments.size === 0 &&
    (cascade || cloud.storage.snapshotsByVolume.countOwnedBy(volume.id) === 0)
  );
}

export function deleteVolume(cloud: Cloud, volume: Volume): void {
  for (const snapshot of cloud.storage.snapshotsByVolume.ownedBy(volume.id)) deleteSnapshot(cloud, snapshot);
  setCondition(cloud, volume, 'deleting');
  cloud.soon(() => cloud.storage.volumes.delete(volume));
}

export function deleteSnapshot(cloud: Cloud, snapshot: Snapshot): void {
  snapshot.status = 'deleting';
  cloud.soon(() => {
    cloud.storage.snapshots.delete(snapshot);
    cloud.storage.snapshotsByVolume.delete(snapshot);
  });
}
