/** Start, stop, deallocate, reboot and resize. */
import type { Routes } from '../simulator/router.ts';
import type { Process } from '../simulator/timers.ts';
import { bodyOf, fields, NAME, named, required, type Call } from './call.ts';
import { ApiError } from './errors.ts';
import type { Cloud } from './cloud.ts';
import type { Server, Work } from './model.ts';
import { MACHINE_TYPES } from './seed.ts';
import { AWAKE, begin, boot, serverAtRest, setStatus } from './work.ts';

const RESIZE = fields({ machineType: NAME });

/** If the work fails, the server goes back to where it was. */
function* passing(
  cloud: Cloud,
  server: Server,
  work: Work,
  via: string,
  to: string,
): Process<string | undefined> {
  const { status, errorMessage } = server;
  const failure = cloud.failureOf(work);
  setStatus(cloud, server, via);
  yield cloud.settings.stepMs;
  if (failure !== undefined) setStatus(cloud, server, status, errorMessage);
  else if (to === 'ACTIVE') boot(cloud, server);
  else setStatus(cloud, server, to);
  return failure;
}

function move({ cloud }: Call, id: string, work: Work, from: string[], via: string, to: string) {
  const server = serverAtRest(cloud, id, from);
  return begin(cloud, server, passing(cloud, server, work, via, to));
}

function resize(call: Call, id: string) {
  const { cloud } = call;
  const { stoppedResize, resizeLagMs } = cloud.settings;
  const server = serverAtRest(cloud, id, stoppedResize === 'refused' ? ['ACTIVE'] : AWAKE);
  const from = named(MACHINE_TYPES, server.machineType, 'machine type');
  const to = named(MACHINE_TYPES, required(bodyOf(call, RESIZE).machineType, 'machineType'), 'machine type');
  if (to === from) throw new ApiError(400, 'the server has this machine type already');
  if (server.imageId !== undefined && to.disk < from.disk) throw new ApiError(400, 'a disk cannot shrink');
  cloud.requireRoom(403, { vcpu: to.vcpus - from.vcpus, ram: to.ram - from.ram });

  const end = stoppedResize === 'starts' ? 'ACTIVE' : server.status;
  function* process(): Process<string | undefined> {
    yield resizeLagMs;
    const failure = yield* passing(cloud, server, 'resize', 'RESIZING', end);
    if (failure === undefined) server.machineType = to.name;
    return failure;
  }
  return begin(cloud, server, process());
}

export const powerRoutes: Routes<Call> = {
  'POST /servers/:id/start': (call, id) =>
    move(call, id, 'start', ['INACTIVE', 'DEALLOCATED'], 'STARTING', 'ACTIVE'),
  'POST /servers/:id/stop': (call, id) => move(call, id, 'stop', ['ACTIVE'], 'STOPPING', 'INACTIVE'),
  'POST /servers/:id/deallocate': (call, id) =>
    move(call, id, 'deallocate', AWAKE, 'DEALLOCATING', 'DEALLOCATED'),
  'POST /servers/:id/reboot': (call, id) => {
    const from = call.query.get('action') === 'hard' ? [...AWAKE, 'ERROR'] : ['ACTIVE'];
    return move(call, id, 'reboot', from, 'REBOOTING', 'ACTIVE');
  },
  'POST /servers/:id/resize': resize,
};
