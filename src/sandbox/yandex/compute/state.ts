/** What an instance's status allows, and what comes and goes with it. */
import type { Reply } from '../../simulator/service.ts';
import type { Call } from '../call.ts';
import type { Cloud } from '../cloud.ts';
import { ApiError, wrongState, type Status } from '../errors.ts';
import { basicView, type Instance, type InstanceStatus } from '../model.ts';
import { responseOf, type OperationType, type Order, type Work } from '../operations.ts';

export function checkStatus(
  { id, status }: Pick<Instance, 'id' | 'status'>,
  ...allowed: InstanceStatus[]
): void {
  if (!allowed.includes(status))
    wrongState(`Instance ${id} must be ${allowed.join(' or ')}, but it is ${status}`);
}

/** A dynamic public address is lost when the VM stops, and another comes when it runs. */
export function setStatus(cloud: Cloud, instance: Instance, status: InstanceStatus): void {
  instance.status = status;
  if (status !== 'RUNNING' && status !== 'STOPPED') return;
  for (const { primaryV4Address } of instance.networkInterfaces) {
    const nat = primaryV4Address?.oneToOneNat;
    if (!nat || cloud.vpc.reserved.has(nat.address)) continue;
    nat.address = status === 'RUNNING' ? nat.address || cloud.vpc.dynamicAddress() : '';
  }
  cloud.vpc.claim(instance);
}

export function boot(cloud: Cloud, instance: Instance): void {
  const { hidden } = instance;
  setStatus(cloud, instance, 'RUNNING');
  hidden.boots += 1;
  if (!instance.schedulingPolicy.preemptible) return;
  // A restart does not buy it more time.
  hidden.cancelPreemption ??= cloud.timers.after(cloud.settings.preemptAfterMs, () =>
    stopUnasked(cloud, instance, 'PreemptInstance'),
  );
}

export function halt(cloud: Cloud, instance: Instance): void {
  const { hidden } = instance;
  setStatus(cloud, instance, 'STOPPED');
  hidden.stoppedAtMs = cloud.clock.now();
  hidden.cancelPreemption?.();
  hidden.cancelPreemption = undefined;
}

export function stopUnasked(
  cloud: Cloud,
  instance: Instance,
  cause: 'PreemptInstance' | 'GuestStopInstance',
): void {
  if (instance.status === 'DELETING') return;
  cloud.operations.abort(instance.id);
  halt(cloud, instance);
  cloud.operations.record(cause, instance);
}

export function instanceResponse(instance: Instance): object {
  return responseOf('Instance', basicView(instance));
}

/** What an operation adds to its metadata, and the disks that it locks beside the instance. */
type Extras = Partial<Pick<Order, 'metadata' | 'locks' | 'takesOver'>>;

export function operateOn(
  call: Call,
  id: string,
  type: OperationType,
  plan: (instance: Instance) => Work,
  { metadata, locks = [], takesOver }: Extras = {},
): Reply {
  // An operation that waited its turn may find the instance gone.
  const find = () => call.find(call.cloud.instances, id);
  return call.operate({
    type,
    folderId: find().folderId,
    metadata: { instanceId: id, ...metadata },
    locks: [id, ...locks],
    takesOver,
    plan: () => plan(find()),
  });
}

/** A change that has passed its checks. */
export interface Change {
  doom?: Status;
  apply(): void;
}

/** Takes the instance, with the status that it has when it is not UPDATING. */
export type Prepare = (instance: Instance, status: InstanceStatus) => Change;

/**
 * An operation during which the instance is UPDATING. `prepare` runs twice: on the request, and just before the
 * change, by when another VM may have taken a name or an address.
 */
export function update(
  call: Call,
  id: string,
  type: OperationType,
  prepare: Prepare,
  extras?: Extras,
): Reply {
  const plan = (instance: Instance): Work => {
    const { status } = instance;
    checkStatus(instance, 'RUNNING', 'STOPPED');
    return {
      doom: prepare(instance, status).doom,
      begin: () => (instance.status = 'UPDATING'),
      finish() {
        const change = prepare(instance, status);
        if (change.doom) throw new ApiError(change.doom);
        change.apply();
        setStatus(call.cloud, instance, status);
        return { response: instanceResponse(instance) };
      },
      undo: () => (instance.status = status),
    };
  };
  return operateOn(call, id, type, plan, extras);
}
