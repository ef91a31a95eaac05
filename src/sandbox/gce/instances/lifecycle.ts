/** What happens to an instance as it comes up, goes down or goes away, whoever caused it. */
import type { Cloud } from '../cloud.ts';
import { systemOperation } from '../compute/work.ts';
import type { Attachment, Instance, Status } from '../model.ts';
import { holdAddresses, setEphemeralAddresses } from './nics.ts';
import { runLimitMs } from './scheduling.ts';

const DAY_MS = 86_400_000;
const MAX_SUSPENSION_MS = 60 * DAY_MS;

export const isStopped = ({ status }: Instance) => status === 'TERMINATED' || status === 'STOPPED';

export function boot(instance: Instance): void {
  instance.boots += 1;
  instance.serialOutput += `Booting from Hard Disk 0...\r\n${instance.name} login: \r\n`;
}

export function bringUp(cloud: Cloud, instance: Instance): void {
  if (instance.guest !== 'asleep') boot(instance);
  Object.assign(instance, { status: 'RUNNING', startedAtMs: cloud.clock.now(), guest: 'on' });
  for (const attachment of instance.disks) attachment.preserved = false;
  setEphemeralAddresses(instance, true);
  setDeadline(cloud, instance, runLimitMs(instance.config.scheduling), () => endRun(cloud, instance));
}

export function bringDown(cloud: Cloud, instance: Instance, status: Status, keepsLocalSsd = false): void {
  const isSuspension = status === 'SUSPENDED';
  instance.status = status;
  instance.stops += 1;
  instance.guest = isSuspension ? 'asleep' : 'off';
  instance[isSuspension ? 'suspendedAtMs' : 'stoppedAtMs'] = cloud.clock.now();
  for (const attachment of instance.disks) attachment.preserved = keepsLocalSsd && !attachment.disk;
  setEphemeralAddresses(instance, false);
  setDeadline(cloud, instance, isSuspension ? MAX_SUSPENSION_MS : undefined, () =>
    bringDown(cloud, instance, 'TERMINATED'),
  );
}

export function forceStatus(cloud: Cloud, instance: Instance, status: Status): void {
  if (['TERMINATED', 'STOPPED', 'SUSPENDED'].includes(status)) bringDown(cloud, instance, status);
  else if (status === 'RUNNING' && instance.guest !== 'on') bringUp(cloud, instance);
  else instance.status = status;
}

export function attach(cloud: Cloud, instance: Instance, { disk }: Attachment): void {
  if (!disk) return;
  disk.users.add(instance);
  disk.attachedAtMs = cloud.clock.now();
}

export function detach(cloud: Cloud, instance: Instance, { disk }: Attachment): void {
  if (!disk) return;
  disk.users.delete(instance);
  disk.detachedAtMs = cloud.clock.now();
}

export function remove(
  cloud: Cloud,
  instance: Instance,
  erases = ({ autoDelete }: Attachment) => autoDelete,
): void {
  instance.cancelDeadline?.();
  holdAddresses(instance, []);
  instance.project.instances.delete(instance);
  for (const attachment of instance.disks) {
    const { disk } = attachment;
    detach(cloud, instance, attachment);
    if (disk?.users.size === 0 && erases(attachment)) disk.project.disks.delete(disk);
  }
}

export function preempt(cloud: Cloud, instance: Instance): void {
  systemOperation(cloud, 'compute.instances.preempted', instance, 'Instance was preempted.');
  terminate(cloud, instance);
}

/** A legacy preemptible VM's day ends as a preemption. */
export function endRun(cloud: Cloud, instance: Instance): void {
  const { maxRunDuration, instanceTerminationAction } = instance.config.scheduling;
  if (!maxRunDuration) {
    preempt(cloud, instance);
    return;
  }
  const type = instanceTerminationAction === 'DELETE' ? 'deferredDelete' : 'deferredStop';
  systemOperation(cloud, `compute.instances.${type}`, instance, 'Instance reached its run limit.');
  terminate(cloud, instance);
}

export function shutDownGuest(cloud: Cloud, instance: Instance): void {
  systemOperation(
    cloud,
    'compute.instances.guestTerminate',
    instance,
    'Instance terminated by guest OS shutdown.',
  );
  bringDown(cloud, instance, 'TERMINATED');
}

function terminate(cloud: Cloud, instance: Instance): void {
  if (instance.config.scheduling.instanceTerminationAction === 'DELETE') remove(cloud, instance);
  else bringDown(cloud, instance, 'TERMINATED');
}

function setDeadline(cloud: Cloud, instance: Instance, delayMs: number | undefined, act: () => void): void {
  instance.cancelDeadline?.();
  if (delayMs === undefined) return;
  const dueAtMs = cloud.clock.now() + delayMs;
  instance.cancelDeadline = cloud.timers.run(
    (function* () {
      // One timer cannot span months, and an operation in flight goes first.
      while (cloud.clock.now() < dueAtMs) yield Math.min(dueAtMs - cloud.clock.now(), 20 * DAY_MS);
      while (instance.operation) yield Math.max(cloud.settings.stepMs, 1);
      act();
    })(),
  );
}
