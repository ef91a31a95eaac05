import type { Reply } from '../../simulator/service.ts';
import type { Process } from '../../simulator/timers.ts';
import { ACCEPTED, NO_CONTENT, type Call } from '../call.ts';
import { crash } from '../errors.ts';
import { requireState, requireUnlocked } from './guards.ts';
import { POWER, type Server } from './model.ts';
import { unplugAll } from './networks.ts';
import { Task } from './task.ts';
import { releaseVolumes } from './volumes.ts';

export function deleteServer(call: Call, server: Server): Reply {
  const { softDeleteMs } = call.cloud.settings;
  requireUnlocked(server);
  if (softDeleteMs <= 0 || server.launchedAtMs === undefined || !server.host) startDeleting(call, server);
  else if (server.vmState !== 'soft-delete' && !isBeingDeleted(server)) {
    new Task(call, server, 'delete').start((task) => softDelete(task, softDeleteMs));
  }
  return NO_CONTENT;
}

export function forceDelete(call: Call, server: Server): Reply {
  requireUnlocked(server);
  startDeleting(call, server);
  return ACCEPTED;
}

export function restore(call: Call, server: Server): Reply {
  requireState(server, 'restore', ['soft-delete']);
  new Task(call, server, 'restore').start(function* (task) {
    task.event('compute_restore_instance');
    yield* task.pass('restoring');
    task.boot();
  });
  return ACCEPTED;
}

function isBeingDeleted(server: Server): boolean {
  return server.deleting || server.taskState === 'deleting' || server.taskState === 'soft-deleting';
}

function startDeleting(call: Call, server: Server): void {
  if (isBeingDeleted(server)) return;
  const task = new Task(call, server, 'delete');
  if (server.resize?.status === 'confirming') {
    // The delete confirms the resize a second time, and trips over the confirmation that is under way.
    server.abandonTask?.();
    server.resize = undefined;
    task.breakServer('Migration could not be confirmed twice.');
    crash('oslo_messaging.rpc.client.RemoteError');
  }
  if (server.host) task.start(destroy);
  else forget(task);
}

function* softDelete(task: Task, reclaimAfterMs: number): Process {
  task.event('compute_soft_delete_instance');
  task.server.resize = undefined;
  yield* task.pass('soft-deleting');
  task.set({ vmState: 'soft-delete', taskState: null, powerState: POWER.shutdown });
  yield reclaimAfterMs;
  yield* destroy(task);
}

function* destroy(task: Task): Process {
  const { server } = task;
  const finishesFirst = server.vmState === 'resized' || server.taskState === 'spawning';
  server.deleting = true;
  task.event('compute_terminate_instance');
  yield* task.pass('deleting');
  if (finishesFirst) {
    // The build, or the confirmation that the delete forces, ends by clearing the task.
    task.set({ vmState: server.resize?.old.stopped ? 'stopped' : 'active' });
    server.resize = undefined;
    yield* task.pass(null);
  }
  const error = yield* task.hypervisor('destroy');
  if (error) {
    server.deleting = false;
    task.breakServer(error);
    return;
  }
  release(task);
  yield task.cloud.settings.stepMs;
  task.cloud.compute.markGone(server);
}

/** With no host to ask, the API deletes the server before it replies. */
function forget(task: Task): void {
  task.server.abandonTask?.();
  release(task);
  task.cloud.compute.markGone(task.server);
}

function release(task: Task): void {
  const { cloud, server } = task;
  unplugAll(cloud, server);
  releaseVolumes(cloud, server);
  cloud.images.remove(server.shelvedImageId);
  server.terminatedAtMs = cloud.clock.now();
  task.set({ vmState: 'deleted', taskState: null, powerState: POWER.none });
}
