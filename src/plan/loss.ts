import type { InstanceStatus } from '../api/instance-status.ts';
import { readyIn } from './conditions.ts';

/** Tells VMs that someone has deleted from a cloud that has only stopped showing them. */
const FEWEST_LOST_TOGETHER = 3;

/** Its VM has been proven gone, and the status says so. */
export function isReportedLost({ conditions }: InstanceStatus): boolean {
  const reason = readyIn(conditions)?.reason;
  return reason === 'Lost' || reason === 'RunLimitReached';
}

/** Whether most of an account's VMs have vanished together, which is more likely a fault of the cloud's. */
export function isMassLoss(statuses: InstanceStatus[], isAbsent: (vmId: string) => boolean): boolean {
  const ids = statuses.flatMap((status) => {
    const { id, binding, operation } = status;
    const isOldNews = isReportedLost(status) && binding?.recreate === undefined;
    const isOurDoing =
      operation?.steps[operation.cursor]?.effect !== undefined && operation.attempt !== undefined;
    return id === undefined || !binding || isOldNews || isOurDoing ? [] : [id];
  });
  const lost = ids.filter(isAbsent).length;
  return lost >= FEWEST_LOST_TOGETHER && lost > ids.length / 2;
}
