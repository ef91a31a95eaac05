import type { Reply } from '../../simulator/service.ts';
import type { Process } from '../../simulator/timers.ts';
import { ACCEPTED, NO_CONTENT, readBody, type Call } from '../call.ts';
import { refuse } from '../errors.ts';
import { findFlavor } from './flavors.ts';
import { requireState } from './guards.ts';
import { checkFlavorFits } from './image-fit.ts';
import { checkQuota } from './limits.ts';
import { rootVolume, type Flavor, type Resize, type Server } from './model.ts';
import { rebindPorts } from './networks.ts';
import { pickHost, place } from './scheduler.ts';
import * as schemas from './schemas.ts';
import { periodicTask, Task, type Origin } from './task.ts';

export function resize(call: Call, server: Server): Reply {
  const { flavorRef } = readBody(call, schemas.resize);
  requireState(server, 'resize', ['active', 'stopped']);
  const flavor = findFlavor(call, flavorRef, 400);
  const localDisk = !rootVolume(server);
  if (localDisk && flavor.diskGiB === 0) {
    refuse(400, 'Server disk was unable to be resized because: Resize to zero disk flavor is not allowed.');
  }
  if (flavor === server.flavor) refuse(400, 'When resizing, instances must change flavor!');
  checkGrowth(call, server, flavor);
  if (localDisk) checkFlavorFits(server.minimum, flavor, undefined);
  new Task(call, server, 'resize').start((task) => migrate(task, flavor));
  return ACCEPTED;
}

function checkGrowth(call: Call, { flavor: from }: Server, to: Flavor): void {
  checkQuota(call, { instances: 0, cores: to.vcpus - from.vcpus, ram: to.ramMiB - from.ramMiB });
}

function* migrate(task: Task, flavor: Flavor): Process {
  const { cloud, server } = task;
  const old = { flavor: server.flavor, host: server.host, stopped: server.vmState === 'stopped' };
  task.event('conductor_migrate_server');
  task.event('cold_migrate');
  yield* task.pass('resize_prep');
  const host = pickHost(cloud, server, flavor);
  if (!host) {
    task.giveUp();
    return;
  }

  task.event('compute_prep_resize');
  task.event('compute_resize_instance');
  yield* task.pass('resize_migrating');
  // The API compares with the disk that the server was made with. Only the hypervisor sees the present one.
  if (!rootVolume(server) && flavor.diskGiB < old.flavor.diskGiB) {
    task.giveUp();
    return;
  }
  const sourceError = yield* task.hypervisor('migrate');
  if (sourceError) {
    task.breakServer(sourceError);
    return;
  }

  place(server, host);
  rebindPorts(cloud, server);
  yield* task.pass('resize_migrated');
  task.event('compute_finish_resize');
  server.flavor = flavor;
  yield* task.pass('resize_finish');
  const destinationError = yield* task.hypervisor('finish_migration');
  if (destinationError) {
    server.flavor = old.flavor;
    server.guestMissing = true;
    task.breakServer(destinationError);
    return;
  }

  if (!old.stopped) task.boot();
  const finished: Resize = { status: 'finished', old };
  server.resize = finished;
  server.launchedAtMs = cloud.clock.now();
  task.set({ vmState: 'resized', taskState: null });
  confirmLater(task, finished);
}

function confirmLater({ cloud, server }: Task, pending: Resize): void {
  if (cloud.settings.autoConfirmResizeMs <= 0) return;
  cloud.timers.after(cloud.settings.autoConfirmResizeMs, () => {
    const waiting = server.resize === pending && pending.status === 'finished';
    if (waiting && server.vmState === 'resized' && !server.taskState)
      confirm(periodicTask(cloud), server, pending);
  });
}

function pendingResize(server: Server, action: string): Resize {
  requireState(server, action, ['resized']);
  return server.resize?.status === 'finished' ? server.resize : refuse(400, 'Instance has not been resized.');
}

export function confirmResize(call: Call, server: Server): Reply {
  confirm(call, server, pendingResize(server, 'confirmResize'));
  return NO_CONTENT;
}

/** Sets no task state, so for a while the server looks as if nobody had confirmed. */
function confirm(origin: Origin, server: Server, pending: Resize): void {
  pending.status = 'confirming';
  new Task(origin, server, 'confirmResize').start(function* (task) {
    task.event('compute_confirm_resize');
    yield 2 * task.cloud.settings.stepMs;
    const error = server.host === pending.old.host ? undefined : yield* task.hypervisor('destroy');
    server.resize = undefined;
    if (error) task.breakServer(error);
    else task.set({ vmState: pending.old.stopped ? 'stopped' : 'active' });
  });
}

export function revertResize(call: Call, server: Server): Reply {
  const { old } = pendingResize(server, 'revertResize');
  checkGrowth(call, server, old.flavor);
  new Task(call, server, 'revertResize').start(function* (task) {
    task.event('compute_revert_resize');
    yield* task.pass('resize_reverting');
    const error = yield* task.hypervisor('destroy');
    server.resize = undefined;
    if (error) {
      task.breakServer(error);
      return;
    }
    server.flavor = old.flavor;
    place(server, old.host);
    rebindPorts(task.cloud, server);
    if (old.stopped) task.set({ vmState: 'stopped', taskState: null });
    else task.boot();
  });
  return ACCEPTED;
}
