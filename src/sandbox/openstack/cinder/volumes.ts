import type { Routes } from '../../simulator/router.ts';
import { isRecord, type Reply } from '../../simulator/service.ts';
import { ACCEPTED, ok, readBody, type Call } from '../call.ts';
import { refuse } from '../errors.ts';
import { sameText } from '../formats.ts';
import { listedSnapshots, type Image } from '../glance/images.ts';
import { createVolume, deleteVolume, extendVolume, isDeletable, setCondition } from './lifecycle.ts';
import { listStored } from './list.ts';
import * as schemas from './schemas.ts';
import { VOLUME_ZONE, volumeStatus, type Volume } from './storage.ts';
import { volumeSummary, volumeView } from './views.ts';

const find = ({ cloud, projectId }: Call, id: string) => cloud.storage.volume(projectId, id);
const metadataReply = (volume: Volume) => ok({ metadata: Object.fromEntries(volume.metadata) });

export const volumeRoutes: Routes<Call> = {
  'GET /volumes': (call) => list(call, volumeSummary),
  'GET /volumes/detail': (call) => list(call, volumeView),
  'POST /volumes': create,
  'GET /volumes/:id': (call, id) => ok({ volume: volumeView(call, find(call, id)) }),
  'PUT /volumes/:id': (call, id) => {
    const volume = Object.assign(find(call, id), readBody(call, schemas.volumeChanges));
    return ok({ volume: volumeView(call, volume) });
  },
  'DELETE /volumes/:id': remove,
  'POST /volumes/:id/action': act,
  'GET /volumes/:id/metadata': (call, id) => metadataReply(find(call, id)),
  'POST /volumes/:id/metadata': (call, id) => {
    const volume = find(call, id);
    volume.metadata = new Map([...volume.metadata, ...readBody(call, schemas.wholeMetadata)]);
    return metadataReply(volume);
  },
  'PUT /volumes/:id/metadata': (call, id) => {
    const volume = find(call, id);
    volume.metadata = readBody(call, schemas.wholeMetadata);
    return metadataReply(volume);
  },
  'GET /volumes/:id/metadata/:key': (call, id, key) =>
    ok({ meta: { [key]: metadataValue(find(call, id), key) } }),
  'PUT /volumes/:id/metadata/:key': (call, id, key) => {
    const value =
      readBody(call, schemas.metadataItem).get(key) ?? refuse(400, 'Request body and URI mismatch');
    find(call, id).metadata.set(key, value);
    return ok({ meta: { [key]: value } });
  },
  'DELETE /volumes/:id/metadata/:key': (call, id, key) => {
    const volume = find(call, id);
    metadataValue(volume, key);
    volume.metadata.delete(key);
    return { status: 200 };
  },
};

function metadataValue(volume: Volume, key: string): string {
  return volume.metadata.get(key) ?? refuse(404, `Volume ${volume.id} has no metadata with key ${key}.`);
}

function list(call: Call, view: (call: Call, volume: Volume) => unknown): Reply {
  return listStored<Volume>(call, {
    key: 'volumes',
    oldestFirst: call.cloud.storage.volumes.ownedBy(call.projectId),
    filters: {
      name: (volume) => volume.name,
      status: volumeStatus,
      bootable: (volume) => String(volume.bootable),
      availability_zone: () => VOLUME_ZONE,
      size: (volume) => String(volume.sizeGiB),
    },
    find: (id) => find(call, id),
    view: (volume) => view(call, volume),
  });
}

function invalidInput(reason: string): never {
  refuse(400, `Invalid input received: ${reason}`);
}

/** Any zone is accepted and becomes Cinder's only one, as with `allow_availability_zone_fallback`. */
function create(call: Call): Reply {
  const { cloud, projectId, userId } = call;
  const wanted = readBody(call, schemas.newVolume).volume;
  const type = wanted.volume_type ? cloud.storage.type(wanted.volume_type) : undefined;
  const imageId = wanted.imageRef ?? wanted.image_id;
  // From 3.46 an image that lists a boot snapshot stands for it. Before, the volume gets the image's data, which is none.
  const listed = listedSnapshots(cloud.images.find(projectId, imageId ?? '')).find(
    ({ boot_index }) => boot_index === 0 && call.version >= 46,
  );
  const snapshotId = listed?.snapshot_id ?? wanted.snapshot_id;
  const snapshot = snapshotId ? cloud.storage.snapshot(projectId, snapshotId) : undefined;
  const original = wanted.source_volid ? find(call, wanted.source_volid) : undefined;
  const source = snapshot ?? original;
  const sizeGiB = wanted.size ?? source?.sizeGiB;
  if (sizeGiB === undefined) {
    refuse(
      400,
      'The server could not comply with the request since it is either malformed or otherwise incorrect.',
    );
  }
  if (snapshot && snapshot.status !== 'available') {
    refuse(400, "Invalid snapshot: Originating snapshot status must be one of 'available' values");
  }
  if (original && !['available', 'in-use'].includes(volumeStatus(original))) {
    const rule = 'Source volume status must be available or in-use';
    refuse(400, `Invalid volume: ${rule}, but current status is: ${volumeStatus(original)}.`);
  }
  if (source && sizeGiB < source.sizeGiB) {
    const kind = snapshot ? 'snapshot' : 'volume';
    const rule = `They must be >= original ${kind} size.`;
    invalidInput(
      `Volume size '${sizeGiB}'GB cannot be smaller than the ${kind} size ${source.sizeGiB}GB. ${rule}`,
    );
  }
  const parent = snapshot?.volume ?? original;
  const volume = createVolume(cloud, {
    projectId,
    userId,
    sizeGiB,
    name: wanted.name ?? null,
    description: wanted.description ?? null,
    metadata: wanted.metadata ?? new Map<string, string>(),
    type: type ?? parent?.type,
    image: imageId && !listed ? sourceImage(call, imageId, sizeGiB) : parent?.image,
    bootable: parent?.bootable ?? false,
    snapshotId: snapshot?.id,
    sourceVolumeId: original?.id,
  });
  const view = { ...volumeView(call, volume), 'os-vol-tenant-attr:tenant_id': undefined };
  return { status: 202, body: { volume: view } };
}

function sourceImage({ cloud, projectId }: Call, id: string, sizeGiB: number): Image {
  const image = cloud.images.find(projectId, id);
  if (!image) refuse(400, 'Invalid image identifier or unable to access requested image.');
  if (image.status !== 'active') invalidInput(`Image ${id} is not active.`);
  if (sizeGiB < image.min_disk) {
    invalidInput(
      `Volume size ${sizeGiB}GB cannot be smaller than the image minDisk size ${image.min_disk}GB.`,
    );
  }
  return { ...image };
}

function remove(call: Call, id: string): Reply {
  const volume = find(call, id);
  if (!isDeletable(call.cloud, volume, sameText(call.request.query.get('cascade') ?? '', 'true'))) {
    refuse(
      400,
      'Invalid volume: Volume status must be available or error or error_restoring or error_extending or ' +
        'error_managing and must not be migrating, attached, belong to a group, have snapshots, awaiting a ' +
        'transfer, or be disassociated from snapshots after volume transfer.',
    );
  }
  deleteVolume(call.cloud, volume);
  return ACCEPTED;
}

const ACTIONS = new Map<string, (call: Call, volume: Volume) => Reply>([
  ['os-extend', extend],
  ['os-retype', retype],
  ['os-update_readonly_flag', setReadOnly],
  ['os-set_bootable', setBootable],
]);

function act(call: Call, id: string): Reply {
  const [name = ''] = isRecord(call.request.body) ? Object.keys(call.request.body) : [];
  const advice = 'Verify the request body and Content-Type header and try again.';
  const action = ACTIONS.get(name) ?? refuse(400, `There is no such action: ${name}. ${advice}`);
  return action(call, find(call, id));
}

function extend(call: Call, volume: Volume): Reply {
  const size = readBody(call, schemas.extend).new_size;
  const status = volumeStatus(volume);
  if (status !== 'available' && !(status === 'in-use' && call.version >= 42)) {
    const rule = "status must be '{'status': 'available'}' to extend";
    refuse(400, `Invalid volume: Volume ${volume.id} ${rule}, currently ${status}.`);
  }
  if (size <= volume.sizeGiB) {
    const sizes = `(current: ${volume.sizeGiB}, extended: ${size})`;
    invalidInput(`New size for extend must be greater than current size. ${sizes}.`);
  }
  extendVolume(call.cloud, volume, size);
  return ACCEPTED;
}

function retype(call: Call, volume: Volume): Reply {
  const type = call.cloud.storage.type(readBody(call, schemas.retype).new_type);
  const status = volumeStatus(volume);
  if (type === volume.type) invalidInput(`New volume_type must be different from the current one.`);
  if (status !== 'available' && type.multiattach !== volume.type.multiattach) {
    invalidInput(
      'Invalid volume_type passed, retypes affecting multiattach are only allowed on available volumes',
    );
  }
  if (status !== 'available' && status !== 'in-use') {
    refuse(400, 'Invalid volume: Retype needs volume to be in available or in-use state.');
  }
  setCondition(call.cloud, volume, 'retyping');
  call.cloud.soon(() => {
    volume.type = type;
    setCondition(call.cloud, volume, undefined);
  });
  return ACCEPTED;
}

function setReadOnly(call: Call, volume: Volume): Reply {
  const { readonly } = readBody(call, schemas.readOnlyFlag);
  const status = volumeStatus(volume);
  if (status !== 'available') {
    const rule = 'status must be available to update readonly flag';
    refuse(400, `Invalid volume: Volume ${volume.id} ${rule}, but current status is: ${status}.`);
  }
  volume.readOnly = readonly;
  return ACCEPTED;
}

function setBootable(call: Call, volume: Volume): Reply {
  volume.bootable = readBody(call, schemas.bootableFlag).bootable;
  return { status: 200 };
}
