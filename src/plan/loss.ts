import type { InstanceStatus } from '../api/instance-status.ts';
import { readyIn } from './conditions.ts';

/** Tells VMs that someone has deleted from a cloud that has only stopped showing them. */
const MIN_LOST_TOGETHER = 3;

/** Its VM has been proven gone, and the status says so. */
export function isReportedLost({ conditions }: InstanceStatus): boolean {
  const reason = readyIn(conditions)?.reason;
  return reason === 'Lost' || reason === 'RunLimitReached';
}

/** What the latest complete list says. */
export interface Sighting {
  listedAt: number;
  isListed(vmId: string): boolean;
  /** An earlier list had it, or its object has looked for it in vain. */
  isMissed(vmId: string): boolean;
}

/** Whether most of an account's VMs have vanished together, which is more likely a fault of the cloud's. */
export function isMassLoss(statuses: InstanceStatus[], sighting: Sighting): boolean {
  const vms = statuses.flatMap((status) => {
    const { id, binding, operation, history } = status;
    const isOldNews = isReportedLost(status) && binding?.recreate === undefined;
    const isOurDoing =
      operation?.steps[operation.cursor]?.effect !== undefined && operation.attempt !== undefined;
    if (id === undefined || !binding || isOldNews || isOurDoing) return [];
    const mayBeNew =
      operation !== undefined || Date.parse(history?.[0]?.finishedAt ?? '') > sighting.listedAt;
    return [{ isLost: !sighting.isListed(id) && (!mayBeNew || sighting.isMissed(id)) }];
  });
  const lost = vms.filter(({ isLost }) => isLost).length;
  return lost >= MIN_LOST_TOGETHER && lost > vms.length / 2;
}
