import type { Process } from '../../simulator/timers.ts';
import { queryFlag, type Call, type ComputeRoutes } from '../compute/call.ts';
import { runningUsage } from '../compute/quotas.ts';
import type { Work } from '../compute/work.ts';
import type { Instance, Status } from '../model.ts';
import { badRequest, misuse, notReady } from '../protocol/errors.ts';
import { action, AT_REST, RUNNING_OR_STOPPED } from './action.ts';
import { checkSuspendable, hasLocalSsd } from './fit.ts';
import { boot, bringDown, bringUp, isStopped, remove } from './lifecycle.ts';

/** Shows `status` while the operation runs, and the former one again if it fails. */
export function passingThrough(instance: Instance, status: Status): Work {
  const former = instance.status;
  return { begin: () => (instance.status = status), undo: () => (instance.status = former) };
}

export function keepsLocalSsd(call: Call, instance: Instance): boolean {
  const discard = queryFlag(call, 'discardLocalSsd');
  if (discard === undefined && hasLocalSsd(instance.disks)) {
    throw badRequest('VM has a Local SSD attached but an undefined value for `discard-local-ssd`.');
  }
  return discard === false;
}

export function* staging(call: Call, instance: Instance): Process {
  instance.status = 'STAGING';
  yield call.cloud.settings.stepMs;
}

function comingUp(call: Call, instance: Instance): Work {
  return {
    ...passingThrough(instance, 'PROVISIONING'),
    needs: runningUsage(instance),
    steps: () => staging(call, instance),
    finish: () => bringUp(call.cloud, instance),
  };
}

function shuttingDown(call: Call, instance: Instance): Work {
  const isGraceful =
    instance.config.scheduling.gracefulShutdown?.enabled && !queryFlag(call, 'noGracefulShutdown');
  if (!isGraceful || instance.status !== 'RUNNING') return passingThrough(instance, 'STOPPING');
  return {
    ...passingThrough(instance, 'PENDING_STOP'),
    *steps() {
      instance.status = 'STOPPING';
      yield call.cloud.settings.stepMs;
    },
  };
}

export const powerRoutes: ComputeRoutes = {
  'POST /instances/:name/start': action('start', RUNNING_OR_STOPPED, (call, instance) => {
    if (instance.status === 'RUNNING') return {};
    if (!instance.disks.some(({ boot }) => boot)) throw misuse('The instance has no boot disk attached.');
    return comingUp(call, instance);
  }),
  'POST /instances/:name/resume': action('resume', ['SUSPENDED'], comingUp),
  'POST /instances/:name/reset': action('reset', ['RUNNING'], (_, instance) => ({
    finish: () => boot(instance),
  })),
  'POST /instances/:name/stop': action('stop', [...AT_REST, 'REPAIRING'], (call, instance) => {
    if (isStopped(instance)) return {};
    if (instance.status === 'SUSPENDED' && !call.cloud.settings.stopsSuspended) throw notReady(instance.path);
    const keeps = keepsLocalSsd(call, instance);
    return {
      ...shuttingDown(call, instance),
      finish: () => bringDown(call.cloud, instance, 'TERMINATED', keeps),
    };
  }),
  'POST /instances/:name/suspend': action('suspend', ['RUNNING'], (call, instance) => {
    checkSuspendable(instance);
    const keeps = keepsLocalSsd(call, instance);
    return {
      ...passingThrough(instance, 'SUSPENDING'),
      finish: () => bringDown(call.cloud, instance, 'SUSPENDED', keeps),
    };
  }),
  'DELETE /instances/:name': action('delete', [...AT_REST, 'REPAIRING', 'PENDING'], (call, instance) => {
    if (instance.config.deletionProtection)
      throw misuse("Resource cannot be deleted if it's protected against deletion.");
    return { ...shuttingDown(call, instance), finish: () => remove(call.cloud, instance) };
  }),
};
