import type { State, VmState } from './model.ts';

const AT_REST: Record<VmState, string> = {
  building: 'BUILD',
  active: 'ACTIVE',
  stopped: 'SHUTOFF',
  paused: 'PAUSED',
  suspended: 'SUSPENDED',
  rescued: 'RESCUE',
  resized: 'VERIFY_RESIZE',
  shelved: 'SHELVED',
  shelved_offloaded: 'SHELVED_OFFLOADED',
  error: 'ERROR',
  'soft-delete': 'SOFT_DELETED',
  deleted: 'DELETED',
};

/** The few tasks that show in `status`, and in which states. Under any other, the status lags. */
const BUSY: [status: string, task: RegExp, states: VmState[]][] = [
  ['HARD_REBOOT', /^reboot.*_hard$/, ['active']],
  ['REBOOT', /^reboot/, ['active']],
  ['PASSWORD', /^updating_password$/, ['active']],
  ['REBUILD', /^rebuild/, ['active', 'stopped', 'error']],
  ['MIGRATING', /^migrating$/, ['active', 'paused']],
  ['RESIZE', /^resize_(prep|migrating|migrated|finish)$/, ['active', 'stopped']],
  ['REVERT_RESIZE', /^resize_reverting$/, ['resized']],
];

export function statusOf({ vmState, taskState }: State): string {
  const busy = taskState && BUSY.find(([, task, states]) => states.includes(vmState) && task.test(taskState));
  return busy ? busy[0] : AT_REST[vmState];
}

export function isStatus(status: string): boolean {
  return Object.values(AT_REST).includes(status) || BUSY.some(([name]) => name === status);
}

/** Filtering on a resting status looks at `vm_state` alone, so ACTIVE also finds a server that is rebooting. */
export function matchesStatus(state: State, status: string): boolean {
  return AT_REST[state.vmState] === status || statusOf(state) === status;
}
