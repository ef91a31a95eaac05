import type { Call } from '../call.ts';
import { naiveTime } from '../formats.ts';
import type { Image } from '../glance/images.ts';
import { VOLUME_ZONE, volumeStatus, type Snapshot, type Volume, type VolumeType } from './storage.ts';

export function volumeSummary({ request }: Call, { id, name, projectId }: Volume) {
  const links = [
    { rel: 'self', href: `${request.root}/v3/${projectId}/volumes/${id}` },
    { rel: 'bookmark', href: `${request.root}/${projectId}/volumes/${id}` },
  ];
  return { id, name, links };
}

export function volumeView(call: Call, volume: Volume) {
  const readOnly = volume.readOnly === undefined ? {} : { readonly: volume.readOnly ? 'True' : 'False' };
  return {
    ...volumeSummary(call, volume),
    status: volumeStatus(volume),
    size: volume.sizeGiB,
    availability_zone: VOLUME_ZONE,
    created_at: naiveTime(volume.createdAtMs),
    updated_at: naiveTime(volume.updatedAtMs),
    description: volume.description,
    volume_type: volume.type.name,
    snapshot_id: volume.snapshotId ?? null,
    source_volid: volume.sourceVolumeId ?? null,
    metadata: { ...Object.fromEntries(volume.metadata), ...readOnly },
    user_id: volume.userId,
    bootable: String(volume.bootable),
    encrypted: false,
    replication_status: null,
    consistencygroup_id: null,
    multiattach: volume.type.multiattach,
    attachments: attachmentViews(volume),
    'os-vol-tenant-attr:tenant_id': volume.projectId,
    volume_image_metadata:
      volume.image && volume.condition !== 'creating' ? imageMetadata(volume.image) : undefined,
  };
}

/** A mere reservation does not show. */
function attachmentViews(volume: Volume) {
  return [...volume.attachments]
    .filter(([, { state }]) => state === 'attached' || state === 'detaching')
    .map(([serverId, attachment]) => ({
      id: volume.id,
      attachment_id: attachment.id,
      volume_id: volume.id,
      server_id: serverId,
      host_name: null,
      device: attachment.device,
      attached_at: naiveTime(attachment.attachedAtMs),
    }));
}

function imageMetadata(image: Image) {
  return {
    ...image.properties,
    image_id: image.id,
    image_name: image.name,
    checksum: image.checksum,
    container_format: image.container_format,
    disk_format: image.disk_format,
    min_disk: String(image.min_disk),
    min_ram: String(image.min_ram),
    size: String(image.size),
  };
}

export function snapshotView(snapshot: Snapshot) {
  return {
    id: snapshot.id,
    created_at: naiveTime(snapshot.createdAtMs),
    updated_at: naiveTime(snapshot.updatedAtMs),
    name: snapshot.name,
    description: snapshot.description,
    volume_id: snapshot.volume.id,
    status: snapshot.status,
    size: snapshot.sizeGiB,
    metadata: Object.fromEntries(snapshot.metadata),
    'os-extended-snapshot-attributes:project_id': snapshot.projectId,
    'os-extended-snapshot-attributes:progress': snapshot.status === 'creating' ? '0%' : '100%',
  };
}

export function typeView({ id, name, multiattach }: VolumeType) {
  return {
    id,
    name,
    is_public: true,
    description: name === '__DEFAULT__' ? 'Default Volume Type' : null,
    extra_specs: multiattach ? { multiattach: '<is> True' } : {},
    'os-volume-type-access:is_public': true,
  };
}
