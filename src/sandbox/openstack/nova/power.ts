import type { Reply } from '../../simulator/service.ts';
import type { Process } from '../../simulator/timers.ts';
import { ACCEPTED, ok, readBody, type Call } from '../call.ts';
import { refuse } from '../errors.ts';
import { nullable, object, oneOf, text, uuid, wrapped } from '../schema.ts';
import { randomPassword } from './create.ts';
import { requireHost, requireState, requireUnlocked, serverNotFound } from './guards.ts';
import { POWER, rootVolume, type Server, type State, type VmState } from './model.ts';
import { Task } from './task.ts';

const rebootBody = wrapped(
  'reboot',
  object({ type: oneOf('HARD', 'Hard', 'hard', 'SOFT', 'Soft', 'soft') }, {}),
);
const rescueBody = wrapped('rescue', nullable(object({}, { adminPass: text(), rescue_image_ref: uuid })));

const HARD_REBOOT_STATES: VmState[] = ['active', 'stopped', 'paused', 'suspended', 'error'];
const HARD_REBOOT_INTERRUPTS = [
  ...['rebooting', 'reboot_pending', 'reboot_started', 'rebooting_hard'],
  ...['resuming', 'unpausing', 'pausing', 'suspending'],
];

/** Start and stop look for the server in its cell, so they miss one that the scheduler has not placed yet. */
function requirePlaced(server: Server): void {
  if (server.taskState === 'scheduling') serverNotFound(server.id);
  requireUnlocked(server);
  requireHost(server);
}

export function stop(call: Call, server: Server): Reply {
  requirePlaced(server);
  requireState(server, 'stop', ['active', 'error']);
  new Task(call, server, 'stop').start(powerOff);
  return ACCEPTED;
}

export function* powerOff(task: Task): Process {
  task.event('compute_stop_instance');
  yield* task.pass('powering-off');
  if (yield* task.hypervisor('power_off')) {
    task.giveUp();
    return;
  }
  task.set({ vmState: 'stopped', taskState: null, powerState: POWER.shutdown });
}

export function start(call: Call, server: Server): Reply {
  requirePlaced(server);
  requireState(server, 'start', ['stopped']);
  new Task(call, server, 'start').start(function* (task) {
    task.event('compute_start_instance');
    yield* task.pass('powering-on');
    if (yield* task.hypervisor('power_on')) task.giveUp();
    else task.boot();
  });
  return ACCEPTED;
}

export function reboot(call: Call, server: Server): Reply {
  const hard = readBody(call, rebootBody).type.toUpperCase() === 'HARD';
  if (hard) requireState(server, 'reboot', HARD_REBOOT_STATES, HARD_REBOOT_INTERRUPTS);
  else requireState(server, 'reboot', ['active']);
  new Task(call, server, 'reboot').start(function* (task) {
    task.event('compute_reboot_instance');
    yield* hard
      ? task.pass('rebooting_hard', 'reboot_started_hard')
      : task.pass('rebooting', 'reboot_started');
    if (server.guestMissing) task.set({ powerState: POWER.none });
    const error = yield* task.hypervisor(server.guestMissing ? 'spawn' : 'power_on');
    if (!error) task.boot();
    // Nova counts a failed reboot as a success if the guest is still running.
    else if (server.powerState === POWER.running) task.set({ vmState: 'active', taskState: null });
    else task.breakServer(error);
  });
  return ACCEPTED;
}

/** An action of one phase that does not start the guest anew. */
function transition(name: string, from: VmState, taskState: string, to: Omit<State, 'taskState'>) {
  return (call: Call, server: Server): Reply => {
    requireState(server, name, [from]);
    new Task(call, server, name).start(function* (task) {
      task.event(`compute_${name}_instance`);
      yield* task.pass(taskState);
      task.set({ ...to, taskState: null });
    });
    return ACCEPTED;
  };
}

const RUNNING = { vmState: 'active', powerState: POWER.running } as const;

export const pause = transition('pause', 'active', 'pausing', {
  vmState: 'paused',
  powerState: POWER.paused,
});
export const unpause = transition('unpause', 'paused', 'unpausing', RUNNING);
export const resume = transition('resume', 'suspended', 'resuming', RUNNING);
export const suspend = transition('suspend', 'active', 'suspending', {
  vmState: 'suspended',
  powerState: POWER.shutdown,
});

export function rescue(call: Call, server: Server): Reply {
  const adminPass = readBody(call, rescueBody)?.adminPass ?? randomPassword();
  requireState(server, 'rescue', ['active', 'stopped', 'error']);
  if (rootVolume(server) && call.version < 87) {
    refuse(400, `Instance ${server.id} cannot be rescued: Cannot rescue a volume-backed instance`);
  }
  new Task(call, server, 'rescue').start(function* (task) {
    task.event('compute_rescue_instance');
    yield* task.pass('rescuing');
    const error = yield* task.hypervisor('power_off');
    if (error) task.breakServer(`Instance ${server.id} cannot be rescued: Driver Error: ${error}`);
    else task.set({ vmState: 'rescued', taskState: null, powerState: POWER.running });
  });
  return ok({ adminPass });
}

export function unrescue(call: Call, server: Server): Reply {
  requireState(server, 'unrescue', ['rescued']);
  new Task(call, server, 'unrescue').start(function* (task) {
    task.event('compute_unrescue_instance');
    yield* task.pass('unrescuing');
    task.boot();
  });
  return ACCEPTED;
}
