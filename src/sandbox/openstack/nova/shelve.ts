import type { Reply } from '../../simulator/service.ts';
import type { Process } from '../../simulator/timers.ts';
import { ACCEPTED, readBody, type Call } from '../call.ts';
import { refuse, refuseByPolicy } from '../errors.ts';
import { UPLOADED } from '../glance/images.ts';
import { changedAt, either, nullable, object, oneOf, text, wrapped, type Check } from '../schema.ts';
import { requireState } from './guards.ts';
import { POWER, rootVolume, type Server } from './model.ts';
import { rebindPorts } from './networks.ts';
import { pickHost, place, requireZone } from './scheduler.ts';
import { name } from './schemas.ts';
import { Task } from './task.ts';
import { freeDeviceName, setAttachments } from './volumes.ts';

type Destination = { availability_zone?: string | null; host?: string } | null;

/** Before 2.77 the body is not even looked at. */
const ignored: Check<Destination> = () => null;
const unshelveBody: Check<Destination> = wrapped(
  'unshelve',
  changedAt(
    77,
    ignored,
    changedAt(
      91,
      nullable(object({ availability_zone: name }, {})),
      either(object({}, { availability_zone: nullable(text()), host: text() }), oneOf(null)),
    ),
  ),
);

export function shelve(call: Call, server: Server): Reply {
  requireState(server, 'shelve', ['active', 'stopped', 'paused', 'suspended']);
  // A boot volume needs no snapshot, so such a server is offloaded at once on every cloud.
  new Task(call, server, 'shelve').start(rootVolume(server) ? (task) => offload(task, 'shelving') : snapshot);
  return ACCEPTED;
}

function* snapshot(task: Task): Process {
  const { cloud, server } = task;
  const image = cloud.images.add({
    name: `${server.name}-shelved`,
    owner: server.projectId,
    visibility: 'private',
    properties: { image_type: 'snapshot', instance_uuid: server.id, base_image_ref: server.imageId },
  });
  task.event('compute_shelve_instance');
  yield* task.pass('shelving');
  // Either failure leaves the image behind, queued.
  if (yield* task.hypervisor('power_off')) {
    task.giveUp();
    return;
  }
  yield* task.pass('shelving_image_pending_upload');
  if (yield* task.hypervisor('snapshot')) {
    task.giveUp();
    return;
  }
  yield* task.pass('shelving_image_uploading');
  Object.assign(image, UPLOADED);
  server.shelvedImageId = image.id;
  task.set({ vmState: 'shelved', taskState: null, powerState: POWER.shutdown });

  const { shelveOffloadMs } = cloud.settings;
  if (shelveOffloadMs > 0) {
    task.finishEvent('Success');
    yield shelveOffloadMs;
  }
  yield* offload(task, 'shelving_offloading');
}

function* offload(task: Task, taskState: string): Process {
  const { cloud, server } = task;
  task.event('compute_shelve_offload_instance');
  yield* task.pass(taskState);
  if ((yield* task.hypervisor('power_off')) ?? (yield* task.hypervisor('destroy'))) {
    task.giveUp();
    return;
  }
  place(server, undefined);
  rebindPorts(cloud, server);
  setAttachments(cloud, server, 'reserved');
  task.set({ vmState: 'shelved_offloaded', taskState: null, powerState: POWER.shutdown });
}

export function unshelve(call: Call, server: Server): Reply {
  const { availability_zone: zone, host } = readBody(call, unshelveBody) ?? {};
  if (host && !call.cloud.settings.allowForcedHost)
    refuseByPolicy('os_compute_api:os-shelve:unshelve_to_host');
  requireState(server, 'unshelve', ['shelved', 'shelved_offloaded']);
  if ((zone !== undefined || host) && server.vmState === 'shelved') {
    refuse(
      409,
      `Specifying an availability zone or a host when unshelving server "${server.id}" with status "shelved" ` +
        'is not supported. The server status must be SHELVED_OFFLOADED.',
    );
  }
  if (zone) requireZone(call.cloud, zone);
  if (zone !== undefined) server.pinnedZone = zone ?? undefined;
  new Task(call, server, 'unshelve').start((task) => wake(task, host));
  return ACCEPTED;
}

function* wake(task: Task, forcedHost: string | undefined): Process {
  const { cloud, server } = task;
  task.event('conductor_unshelve_instance');
  yield* task.pass('unshelving');
  if (server.host) {
    task.event('compute_start_instance');
    yield* task.pass('powering-on');
    if (yield* task.hypervisor('power_on')) {
      task.giveUp();
      return;
    }
  } else {
    const host = pickHost(cloud, server, server.flavor, forcedHost);
    if (!host) {
      task.giveUp();
      return;
    }
    task.event('compute_unshelve_instance');
    yield* task.pass('spawning');
    if (yield* task.hypervisor('spawn')) {
      task.giveUp();
      return;
    }
    place(server, host);
    rebindPorts(cloud, server);
    for (const each of server.blockDevices) each.device ??= freeDeviceName(server.blockDevices);
    setAttachments(cloud, server, 'attached');
    server.launchedAtMs = cloud.clock.now();
  }
  cloud.images.remove(server.shelvedImageId);
  server.shelvedImageId = undefined;
  task.boot();
}
