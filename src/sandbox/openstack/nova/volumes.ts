import { randomUUID } from 'node:crypto';
import type { Call } from '../call.ts';
import { createVolume, deleteVolume, isDeletable } from '../cinder/lifecycle.ts';
import { volumeStatus, type Attachment, type Volume } from '../cinder/storage.ts';
import type { Cloud } from '../cloud.ts';
import { refuse } from '../errors.ts';
import type { BlockDevice, Server } from './model.ts';

export function volumeOf(cloud: Cloud, device: BlockDevice | undefined): Volume | undefined {
  return cloud.storage.volumes.get(device?.volumeId ?? '');
}

/** `/dev/sda` is the boot disk's. */
export function freeDeviceName(devices: BlockDevice[]): string {
  const letters = (index: number): string =>
    (index < 26 ? '' : letters(Math.floor(index / 26) - 1)) + String.fromCharCode(97 + (index % 26));
  for (let index = 1; ; index++) {
    const name = `/dev/sd${letters(index)}`;
    if (!devices.some(({ device }) => device === name)) return name;
  }
}

export function checkAttachable(call: Call, volume: Volume): void {
  const { multiattach } = volume.type;
  if (multiattach && call.version < 60) {
    refuse(400, 'Multiattach volumes are only supported starting with compute API version 2.60.');
  }
  const status = volumeStatus(volume);
  if (status === 'available' || (multiattach && status === 'in-use')) return;
  refuse(
    400,
    `Invalid volume: Invalid input received: Invalid volume: Volume ${volume.id} status must be available or ` +
      `downloading to reserve, but the current status is ${status}. (HTTP 400)`,
  );
}

export function setAttachment(
  cloud: Cloud,
  server: Server,
  device: BlockDevice,
  state: Attachment['state'],
): void {
  const volume = volumeOf(cloud, device);
  if (!volume) return;
  const now = cloud.clock.now();
  const known = volume.attachments.get(server.id) ?? { id: randomUUID() };
  volume.attachments.set(server.id, {
    ...known,
    device: device.device,
    state,
    ...(state === 'attached' && { attachedAtMs: now }),
  });
  volume.updatedAtMs = now;
}

export function setAttachments(cloud: Cloud, server: Server, state: Attachment['state']): void {
  for (const device of server.blockDevices) setAttachment(cloud, server, device, state);
}

export function dropAttachments(cloud: Cloud, server: Server): void {
  for (const device of server.blockDevices) volumeOf(cloud, device)?.attachments.delete(server.id);
}

/** Makes the volumes that a create asked for. They get no name and no metadata. */
export function makeVolumes(cloud: Cloud, server: Server): void {
  for (const device of server.blockDevices) {
    if (device.destination !== 'volume' || device.volumeId) continue;
    const { source, sourceId = '' } = device;
    const snapshot = source === 'snapshot' ? cloud.storage.snapshot(server.projectId, sourceId) : undefined;
    const image = source === 'image' ? cloud.images.table.get(sourceId) : snapshot?.volume.image;
    if (snapshot && (device.size ?? Infinity) < snapshot.sizeGiB) {
      refuse(
        400,
        `Invalid input received: Volume size cannot be smaller than the snapshot size ${snapshot.sizeGiB}GB.`,
      );
    }
    device.volumeId = createVolume(cloud, {
      projectId: server.projectId,
      userId: server.userId,
      sizeGiB: device.size ?? snapshot?.sizeGiB ?? 1,
      name: source === 'blank' ? `${server.id}-blank-vol` : '',
      description: '',
      type: cloud.storage.findType(device.requestedType ?? '') ?? snapshot?.volume.type,
      image: image && { ...image },
      bootable: snapshot?.volume.bootable ?? false,
      snapshotId: snapshot?.id,
    }).id;
  }
}

/** A volume that Cinder refuses to delete, such as one with a snapshot, stays without any error. */
export function releaseVolumes(cloud: Cloud, server: Server): void {
  dropAttachments(cloud, server);
  for (const device of server.blockDevices.splice(0)) {
    const volume = volumeOf(cloud, device);
    if (volume && device.deleteOnTermination && isDeletable(cloud, volume)) deleteVolume(cloud, volume);
  }
}
