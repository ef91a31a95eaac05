import { randomUUID } from 'node:crypto';
import type { Routes } from '../../simulator/router.ts';
import type { Reply } from '../../simulator/service.ts';
import { ACCEPTED, ok, readBody, type Call } from '../call.ts';
import { volumeStatus, type Volume } from '../cinder/storage.ts';
import { refuse, refuseByPolicy } from '../errors.ts';
import { flag, nullable, object, since, text, uuid, wrapped } from '../schema.ts';
import { findServer, refuseInState, requireState } from './guards.ts';
import type { BlockDevice, Server, VmState } from './model.ts';
import { tag } from './schemas.ts';
import { Task } from './task.ts';
import { checkAttachable, freeDeviceName, setAttachment, volumeOf } from './volumes.ts';

const SHELVED_STATES: VmState[] = ['shelved', 'shelved_offloaded'];
const ATTACHABLE_STATES: VmState[] = [
  'active',
  'paused',
  'stopped',
  'resized',
  'soft-delete',
  ...SHELVED_STATES,
];

const device = nullable(text({ pattern: '(^/dev/x{0,1}[a-z]{0,1}d{0,1})([a-z]+)[0-9]*$' }));
const attachBody = wrapped(
  'volumeAttachment',
  object({ volumeId: uuid }, { device, tag: since(49, tag), delete_on_termination: since(79, flag) }),
);
const updateBody = wrapped(
  'volumeAttachment',
  object(
    { volumeId: uuid },
    {
      device: since(85, device),
      tag: since(85, tag),
      delete_on_termination: since(85, flag),
      serverId: since(85, uuid),
      id: since(85, uuid),
    },
  ),
);

export const volumeAttachmentRoutes: Routes<Call> = {
  'GET /servers/:id/os-volume_attachments': (call, id) => {
    const server = findServer(call, id);
    const attached = server.blockDevices.filter(({ volumeId }) => volumeId);
    return ok({ volumeAttachments: attached.map((each) => view(call, server, each)) });
  },
  'GET /servers/:id/os-volume_attachments/:volume': (call, id, volumeId) => {
    const server = findServer(call, id);
    return ok({ volumeAttachment: view(call, server, deviceOf(server, volumeId)) });
  },
  'POST /servers/:id/os-volume_attachments': attach,
  'PUT /servers/:id/os-volume_attachments/:volume': update,
  'DELETE /servers/:id/os-volume_attachments/:volume': detach,
};

function attachedView({ version }: Call, server: Server, device: BlockDevice) {
  return {
    id: device.volumeId,
    serverId: server.id,
    volumeId: device.volumeId,
    device: device.device,
    ...(version >= 70 && { tag: device.tag ?? null }),
    ...(version >= 79 && { delete_on_termination: device.deleteOnTermination }),
  };
}

function view(call: Call, server: Server, device: BlockDevice) {
  const { id, ...rest } = attachedView(call, server, device);
  if (call.version < 89) return { id, ...rest };
  const attachmentId = volumeOf(call.cloud, device)?.attachments.get(server.id)?.id ?? null;
  return { ...rest, attachment_id: attachmentId, bdm_uuid: device.id };
}

function deviceOf(server: Server, volumeId: string): BlockDevice {
  const found = server.blockDevices.find((each) => each.volumeId === volumeId);
  return found ?? refuse(404, `Instance ${server.id} is not attached to volume ${volumeId}`);
}

function requireAttachable(call: Call, server: Server, action: string): void {
  if (call.version < 20 && SHELVED_STATES.includes(server.vmState)) {
    refuseInState(server, action, 'vm_state', server.vmState);
  }
  requireState(server, action, ATTACHABLE_STATES);
}

function checkVolume(call: Call, server: Server, volume: Volume, tagged: boolean): void {
  const holders = [...volume.attachments.keys()];
  if (!volume.type.multiattach && holders.length > 0) {
    refuse(400, `Invalid volume: volume ${volume.id} is already attached to instances: ${holders.join(' ')}`);
  }
  if (holders.includes(server.id)) refuse(400, `Invalid volume: volume ${volume.id} already attached`);
  if (server.vmState === 'shelved_offloaded' && (tagged || volume.type.multiattach)) {
    const what = tagged ? 'Tagged volume attachment' : 'Attaching multiattach volumes';
    refuse(400, `${what} is not supported for shelved-offloaded instances.`);
  }
  checkAttachable(call, volume);
}

/** The server lists the volume at once and has no task. Only Cinder shows when the attachment is done. */
function attach(call: Call, id: string): Reply {
  const { cloud } = call;
  const wanted = readBody(call, attachBody);
  const server = findServer(call, id);
  requireAttachable(call, server, 'attach_volume');
  const volume = cloud.storage.volume(call.projectId, wanted.volumeId);
  checkVolume(call, server, volume, wanted.tag !== undefined);
  const added: BlockDevice = {
    id: randomUUID(),
    source: 'volume',
    destination: 'volume',
    volumeId: volume.id,
    // As with libvirt, the name asked for is only a wish.
    device: server.host ? freeDeviceName(server.blockDevices) : null,
    tag: wanted.tag,
    deleteOnTermination: wanted.delete_on_termination ?? false,
  };
  server.blockDevices.push(added);
  new Task(call, server, 'attach_volume').startAside(function* (task) {
    task.event('compute_attach_volume');
    // An offloaded server has no host to connect to, yet Cinder is told that the volume is attached.
    for (const state of server.host ? (['reserved', 'attaching'] as const) : []) {
      setAttachment(cloud, server, added, state);
      yield cloud.settings.stepMs;
      if (!server.blockDevices.includes(added)) return;
    }
    setAttachment(cloud, server, added, 'attached');
  });
  return ok({ volumeAttachment: attachedView(call, server, added) });
}

/** Works in every state, and on a locked server. */
function update(call: Call, id: string, volumeId: string): Reply {
  const wanted = readBody(call, updateBody);
  const server = findServer(call, id);
  if (call.version < 85 || wanted.volumeId !== volumeId)
    refuseByPolicy('os_compute_api:os-volumes-attachments:swap');
  const found = deviceOf(server, volumeId);
  const fixed = { id: volumeId, serverId: id, device: found.device, tag: found.tag };
  for (const key of ['id', 'serverId', 'device', 'tag'] as const) {
    if (key in wanted && wanted[key] !== fixed[key]) refuse(400, `The ${key} property is not mutable`);
  }
  found.deleteOnTermination = wanted.delete_on_termination ?? found.deleteOnTermination;
  return ACCEPTED;
}

function detach(call: Call, id: string, volumeId: string): Reply {
  const { cloud } = call;
  const server = findServer(call, id);
  const volume = cloud.storage.volume(call.projectId, volumeId);
  const found = deviceOf(server, volumeId);
  if (found.bootIndex === 0) refuse(400, 'Cannot detach a root device volume');
  requireAttachable(call, server, 'detach_volume');
  if (server.host && volumeStatus(volume) !== 'in-use') {
    refuse(
      400,
      'Invalid volume: Invalid input received: Invalid volume: Unable to detach volume. Volume status must be ' +
        "'in-use' and attach_status must be 'attached' to detach. (HTTP 400)",
    );
  }
  new Task(call, server, 'detach_volume').startAside(function* (task) {
    task.event('compute_detach_volume');
    if (server.host) {
      setAttachment(cloud, server, found, 'detaching');
      yield cloud.settings.stepMs;
    }
    volume.attachments.delete(server.id);
    server.blockDevices = server.blockDevices.filter((other) => other !== found);
  });
  return ACCEPTED;
}
