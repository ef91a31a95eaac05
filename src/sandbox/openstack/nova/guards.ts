import type { Call } from '../call.ts';
import type { Cloud } from '../cloud.ts';
import { crash, refuse } from '../errors.ts';
import type { Server, VmState } from './model.ts';

export function serverNotFound(id: string): never {
  refuse(404, `Instance ${id} could not be found.`);
}

export function isInDownCell({ settings }: Cloud, server: Server): boolean {
  return settings.downCell !== undefined && settings.downCell.zone === server.cell;
}

export function cellFailure(): never {
  crash('nova.exception.NovaException');
}

/** Another project's server looks just like a deleted one. */
export function findServer({ cloud, projectId }: Call, id: string): Server {
  const server = cloud.compute.find(id);
  if (server?.projectId !== projectId) serverNotFound(id);
  return isInDownCell(cloud, server) ? cellFailure() : server;
}

export function refuseInState(server: Server, action: string, attribute: string, state: string): never {
  refuse(409, `Cannot '${action}' instance ${server.id} while it is in ${attribute} ${state}`);
}

export function requireUnlocked(server: Server): void {
  if (server.lock) refuse(409, `Instance ${server.id} is locked`);
}

export function requireHost(server: Server): void {
  if (!server.host) refuse(409, `Instance ${server.id} is not ready`);
}

/** Nova's checks before an action, in its order. By default no task may be under way. */
export function requireState(
  server: Server,
  action: string,
  states: VmState[],
  tasks: string[] | 'any' = [],
): void {
  requireUnlocked(server);
  if (!states.includes(server.vmState)) refuseInState(server, action, 'vm_state', server.vmState);
  if (server.taskState && tasks !== 'any' && !tasks.includes(server.taskState)) {
    refuseInState(server, action, 'task_state', server.taskState);
  }
  if (server.launchedAtMs === undefined)
    refuse(409, `Instance ${server.id} is in an invalid state for '${action}'`);
}
