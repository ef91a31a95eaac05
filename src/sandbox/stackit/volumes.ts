/** Volumes, and their attachment to servers. */
import * as Type from 'typebox/type';
import type { Routes } from '../simulator/router.ts';
import {
  bodyOf,
  existing,
  fields,
  LABELS,
  merged,
  NAME,
  NO_CONTENT,
  ok,
  required,
  selected,
  UUID,
  type Call,
} from './call.ts';
import type { Cloud } from './cloud.ts';
import { ApiError } from './errors.ts';
import { shown, type Server, type Volume } from './model.ts';
import { DEFAULT_PERFORMANCE_CLASS, PERFORMANCE_CLASSES, ZONES } from './seed.ts';
import { AWAKE, quietly, serverAtRest, serverIn } from './work.ts';

export const SIZE = Type.Integer({ minimum: 1 });

const CREATE = fields({
  name: NAME,
  availabilityZone: Type.String(),
  size: SIZE,
  performanceClass: NAME,
  labels: LABELS,
  encryptionParameters: Type.Object({}),
  bootable: Type.Boolean(),
  source: Type.Object({ type: Type.Enum(['image', 'snapshot', 'backup']), id: UUID }),
});
const UPDATE = fields({ name: NAME, labels: LABELS });
const RESIZE = fields({ size: SIZE });
const ATTACHMENT = fields({ deleteOnTermination: Type.Boolean() });

export type VolumeRequest = Type.Static<typeof CREATE>;

export const volumeIn = (cloud: Cloud, id: string) => existing(cloud.volumes.get(id), `volume ${id}`);

export function checkZone(zone: string): string {
  if (!ZONES.includes(zone)) throw new ApiError(400, `availability zone ${zone} is invalid`);
  return zone;
}

function leastSize(cloud: Cloud, { source }: VolumeRequest): number {
  if (!source) return 1;
  if (source.type === 'image') return existing(cloud.images.get(source.id), `image ${source.id}`).minDiskSize;
  return (source.type === 'backup' ? backupIn : snapshotIn)(cloud, source.id).size;
}

export const snapshotIn = (cloud: Cloud, id: string) => existing(cloud.snapshots.get(id), `snapshot ${id}`);
export const backupIn = (cloud: Cloud, id: string) => existing(cloud.backups.get(id), `backup ${id}`);

/** A volume from a snapshot lies beside the one that the snapshot is of, and has its class and its key. */
function originOf(
  cloud: Cloud,
  { source, availabilityZone, performanceClass }: VolumeRequest,
): Volume | undefined {
  if (source?.type !== 'snapshot') return undefined;
  const origin = volumeIn(cloud, snapshotIn(cloud, source.id).volumeId);
  if (availabilityZone !== origin.availabilityZone)
    throw new ApiError(400, 'the volume must be in the availability zone of its source');
  if (performanceClass !== undefined)
    throw new ApiError(400, 'a volume from a snapshot takes no performanceClass');
  return origin;
}

/** The volume is AVAILABLE at once. */
export function addVolume(cloud: Cloud, request: VolumeRequest): Volume {
  const origin = originOf(cloud, request);
  const {
    name,
    source,
    labels,
    performanceClass = origin?.performanceClass ?? DEFAULT_PERFORMANCE_CLASS,
  } = request;
  const least = leastSize(cloud, request);
  const size = required(request.size ?? (source?.type === 'snapshot' ? least : undefined), 'size');
  if (size < least) throw new ApiError(400, `the source needs a volume of ${least} GB`);
  if (!PERFORMANCE_CLASSES.includes(performanceClass))
    throw new ApiError(404, `performance class ${performanceClass} not found`);
  cloud.requireRoom(413, { volumes: 1, gigabytes: size });
  const volume = {
    ...{ id: cloud.ids.uuid('volume'), name, size, performanceClass, source },
    availabilityZone: checkZone(required(request.availabilityZone, 'availabilityZone')),
    status: 'AVAILABLE',
    bootable: request.bootable ?? origin?.bootable ?? source?.type === 'image',
    encrypted: origin?.encrypted ?? request.encryptionParameters !== undefined,
    labels: merged({}, labels),
    createdAt: cloud.time,
    hidden: { deleteOnTermination: false },
  };
  cloud.volumes.set(volume.id, volume);
  cloud.contents.fill(volume.id, source?.id);
  return volume;
}

export function checkAttachable(cloud: Cloud, { id, status, availabilityZone }: Volume, zone: string): void {
  if (status !== 'AVAILABLE') throw cloud.wrongState(`volume ${id} is in state ${status}`);
  if (availabilityZone !== zone) throw new ApiError(400, `volume ${id} is in another availability zone`);
}

export function attach(volume: Volume, server: Server, deleteOnTermination = false): void {
  Object.assign(volume, { status: 'ATTACHED', serverId: server.id, hidden: { deleteOnTermination } });
  (server.hidden.attachOrder ??= []).push(volume.id);
}

export function detach(volume: Volume): void {
  Object.assign(volume, { status: 'AVAILABLE', serverId: undefined, hidden: { deleteOnTermination: false } });
}

export function listedVolumes(cloud: Cloud, server: Server): Volume[] {
  const { attachOrder = [] } = server.hidden;
  return cloud
    .volumesOf(server)
    .sort((a, b) => attachOrder.lastIndexOf(a.id) - attachOrder.lastIndexOf(b.id))
    .filter(({ id }) => cloud.settings.listsBootVolume || id !== server.hidden.bootVolumeId);
}

const attachmentView = ({ id, serverId, hidden }: Volume) => ({ volumeId: id, serverId, ...hidden });

function attachedTo(cloud: Cloud, server: Server, id: string): Volume {
  const volume = volumeIn(cloud, id);
  return existing(volume.serverId === server.id ? volume : undefined, `attachment of volume ${id}`);
}

function passing(cloud: Cloud, volume: Volume, status: string, finish: () => void): void {
  volume.status = status;
  cloud.timers.after(cloud.settings.stepMs, finish);
}

export const volumeRoutes: Routes<Call> = {
  'GET /volumes': (call) => ok({ items: selected(call, call.cloud.volumes.values()).map(shown) }),
  'GET /volumes/:id': ({ cloud }, id) => ok(cloud.reported(shown(volumeIn(cloud, id)))),
  'POST /volumes': (call) => {
    const { cloud } = call;
    const volume = addVolume(cloud, bodyOf(call, CREATE));
    const status = cloud.failureOf('createVolume') === undefined ? 'AVAILABLE' : 'ERROR';
    passing(cloud, volume, 'CREATING', () => (volume.status = status));
    return ok(shown(volume), 201);
  },
  'PATCH /volumes/:id': (call, id) => {
    const volume = volumeIn(call.cloud, id);
    const { name = volume.name, labels } = bodyOf(call, UPDATE);
    return ok(shown(Object.assign(volume, { name, labels: merged(volume.labels, labels) })));
  },
  'DELETE /volumes/:id': ({ cloud }, id) => {
    const volume = volumeIn(cloud, id);
    if (!['AVAILABLE', 'ERROR'].includes(volume.status))
      throw cloud.wrongState(`volume ${id} is in state ${volume.status}`);
    if (cloud.hasSnapshots(volume)) throw cloud.wrongState(`volume ${id} cannot be deleted in this state`);
    passing(cloud, volume, 'DELETING', () => cloud.volumes.delete(id));
    return NO_CONTENT;
  },
  'POST /volumes/:id/resize': (call, id) => {
    const { cloud } = call;
    const volume = volumeIn(cloud, id);
    const size = required(bodyOf(call, RESIZE).size, 'size');
    const canGrow =
      volume.status === 'AVAILABLE' || (volume.status === 'ATTACHED' && cloud.settings.growsAttachedVolumes);
    if (!canGrow) throw cloud.wrongState(`volume ${id} is in state ${volume.status}`);
    if (size <= volume.size) throw new ApiError(400, 'the new size must be greater than the current one');
    cloud.requireRoom(413, { gigabytes: size - volume.size });
    passing(cloud, volume, 'RESIZING', () =>
      Object.assign(volume, { size, status: volume.serverId === undefined ? 'AVAILABLE' : 'ATTACHED' }),
    );
    return { status: 202 };
  },

  'GET /servers/:id/volume-attachments': ({ cloud }, id) =>
    ok({ items: listedVolumes(cloud, serverIn(cloud, id)).map(attachmentView) }),
  'PUT /servers/:id/volume-attachments/:volume': (call, id, volumeId) => {
    const { cloud } = call;
    const server = serverAtRest(cloud, id, AWAKE);
    const volume = volumeIn(cloud, volumeId);
    const { deleteOnTermination } = bodyOf(call, ATTACHMENT);
    checkAttachable(cloud, volume, server.availabilityZone);
    attach(volume, server, deleteOnTermination);
    volume.status = 'ATTACHING';
    return { ...quietly(cloud, server, () => (volume.status = 'ATTACHED')), body: attachmentView(volume) };
  },
  'PATCH /servers/:id/volume-attachments/:volume': (call, id, volumeId) => {
    const { cloud } = call;
    const asleep = cloud.settings.updatesDeallocatedAttachment ? ['DEALLOCATED'] : [];
    const server = serverAtRest(cloud, id, [...AWAKE, 'ERROR', ...asleep]);
    const volume = attachedTo(cloud, server, volumeId);
    if (volumeId === server.hidden.bootVolumeId && !cloud.settings.updatesBootAttachment)
      throw new ApiError(400, 'the attachment of a boot volume cannot be updated');
    Object.assign(volume.hidden, bodyOf(call, ATTACHMENT));
    return ok(attachmentView(volume));
  },
  'DELETE /servers/:id/volume-attachments/:volume': ({ cloud }, id, volumeId) => {
    const server = serverAtRest(cloud, id, AWAKE);
    const volume = attachedTo(cloud, server, volumeId);
    if (volumeId === server.hidden.bootVolumeId) throw new ApiError(400, 'a boot volume cannot be detached');
    volume.status = 'DETACHING';
    return { ...quietly(cloud, server, () => detach(volume)), status: 204 };
  },
};
