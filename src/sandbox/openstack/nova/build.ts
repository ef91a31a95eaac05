import type { Process } from '../../simulator/timers.ts';
import { ApiError } from '../errors.ts';
import type { NetworkRequest } from './model.ts';
import { plug, refreshAddresses, unplugAll } from './networks.ts';
import { NO_VALID_HOST, pickHost, place } from './scheduler.ts';
import type { Task } from './task.ts';
import { dropAttachments, makeVolumes, setAttachments } from './volumes.ts';

interface BuildPlan {
  networks: NetworkRequest[];
  securityGroups: string[] | undefined;
  forcedHost: string | undefined;
}

export function* build(task: Task, plan: BuildPlan): Process {
  const { cloud, server } = task;
  task.event('conductor_schedule_and_build_instances');
  yield* task.pass('scheduling');
  const host = pickHost(cloud, server, server.flavor, plan.forcedHost);
  if (!host) {
    task.breakServer(NO_VALID_HOST);
    return;
  }
  place(server, host);

  task.event('compute__do_build_and_run_instance');
  // For a moment a server that is far from done has no task.
  yield* task.pass(null, 'networking');
  const aborted = (reason: string) => abort(task, `Build of instance ${server.id} aborted: ${reason}`);
  if (plan.securityGroups && plan.networks.some((request) => lacksPortSecurity(task, request))) {
    exhaustRetries(task);
    return;
  }
  const networkProblem = allocateNetworks(task, plan);
  if (networkProblem) {
    aborted(networkProblem);
    return;
  }

  if (server.blockDevices.length > 0) {
    const refusal = refusalOf(() => makeVolumes(cloud, server));
    yield* task.pass('block_device_mapping');
    if (refusal) {
      aborted(`${refusal.message} (HTTP ${refusal.status})`);
      return;
    }
    setAttachments(cloud, server, 'attached');
  }

  yield* task.pass('spawning');
  if (yield* task.hypervisor('spawn')) {
    exhaustRetries(task);
    return;
  }
  refreshAddresses(cloud, server);
  server.launchedAtMs = cloud.clock.now();
  task.boot();
}

function lacksPortSecurity({ cloud: { networking } }: Task, request: NetworkRequest): boolean {
  const networkId = request.networkId ?? networking.ports.get(request.portId ?? '')?.network_id;
  return networking.networks.get(networkId ?? '')?.port_security_enabled === false;
}

/** A failure on a host is tried on each other one, and its reason shows only in Nova's log. */
function exhaustRetries(task: Task): void {
  const reason = `Exhausted all hosts available for retrying build failures for instance ${task.server.id}.`;
  abort(task, `Exceeded maximum number of retries. ${reason}`);
}

function allocateNetworks({ cloud, server }: Task, plan: BuildPlan): string | undefined {
  for (const request of plan.networks) {
    const refusal = refusalOf(() => plug(cloud, server, request, plan.securityGroups));
    if (refusal?.type === 'InvalidIpForNetwork') {
      const problem = `is not a valid ip address for network ${request.networkId ?? ''}.`;
      return `Invalid input received: Fixed IP ${request.address ?? ''} ${problem}`;
    }
    if (refusal) return 'Failed to allocate the network(s), not rescheduling.';
  }
  return undefined;
}

/** The block devices stay on record, so deleting the failed server still deletes their volumes if asked. */
function abort(task: Task, message: string): void {
  unplugAll(task.cloud, task.server);
  dropAttachments(task.cloud, task.server);
  place(task.server, undefined);
  task.breakServer(message, { quietly: true });
}

function refusalOf(callService: () => unknown): ApiError | undefined {
  try {
    callService();
    return undefined;
  } catch (error) {
    if (error instanceof ApiError) return error;
    throw error;
  }
}
