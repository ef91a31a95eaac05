/** How a server gets from one status to another. */
import type { Reply } from '../simulator/service.ts';
import type { Process } from '../simulator/timers.ts';
import { existing } from './call.ts';
import type { Cloud } from './cloud.ts';
import type { Server } from './model.ts';

export const AWAKE = ['ACTIVE', 'INACTIVE'];

export const serverIn = (cloud: Cloud, id: string) => existing(cloud.servers.get(id), `server ${id}`);

export function serverAtRest(cloud: Cloud, id: string, statuses: string[]): Server {
  const server = serverIn(cloud, id);
  if (server.hidden.abandon) throw cloud.wrongState(`server ${id} is in the state of another task`);
  if (!statuses.includes(server.status)) throw cloud.wrongState(`server ${id} is in state ${server.status}`);
  return server;
}

export function setStatus(cloud: Cloud, server: Server, status: string, errorMessage?: string): void {
  Object.assign(server, { status, errorMessage, updatedAt: cloud.time });
  if (['ACTIVE', 'INACTIVE', 'DEALLOCATED'].includes(status)) server.hidden.isOn = status === 'ACTIVE';
}

export function boot(cloud: Cloud, server: Server): void {
  server.hidden.boots += 1;
  server.launchedAt ??= cloud.time;
  setStatus(cloud, server, 'ACTIVE');
}

/** Ends the server's work in hand, and begins `process`. That returns the reason if it fails. */
export function begin(cloud: Cloud, server: Server, process: Process<string | undefined>): Reply {
  const { hidden } = server;
  const job = cloud.newJob();
  const end = (details: string | undefined) => {
    Object.assign(job, { status: details === undefined ? 'UPDATED' : 'FAILED', details });
    hidden.abandon = undefined;
  };
  function* tracked(): Process {
    end(yield* process);
  }
  hidden.abandon?.();
  const cancel = cloud.timers.run(tracked());
  hidden.abandon = () => {
    cancel();
    end('the task was cancelled');
  };
  return { status: 202, headers: { 'x-request-id': job.requestId } };
}

/** Makes a change that takes a while, and that no status of the server tells of. */
export function quietly(cloud: Cloud, server: Server, change: () => void): Reply {
  function* process(): Process<undefined> {
    yield cloud.settings.stepMs;
    change();
    server.updatedAt = cloud.time;
    return undefined;
  }
  return begin(cloud, server, process());
}
