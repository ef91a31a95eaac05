/** GCE ties some of `scheduling` to the rest of the instance, and refuses a call that leaves them at odds. */
import type { GceInstance } from '../../api/gce.ts';
import type { Patch } from '../shared/values.ts';
import type { Instance, Scheduling } from './resources.ts';
import { cannotMigrate } from './series.ts';

type Settings = Partial<Instance>;

export const isSpot = ({ provisioningModel }: Scheduling = {}) => provisioningModel === 'SPOT';

export const isConfidential = (holder: { confidentialInstanceConfig?: object }) =>
  Object.values(holder.confidentialInstanceConfig ?? {}).some(Boolean);

/** Its hardware keeps it from being migrated or suspended. */
export const isTiedToHost = (instance: Settings) =>
  Boolean(instance.guestAccelerators?.length) ||
  isConfidential(instance) ||
  cannotMigrate(instance.machineType ?? '');

/** Only such a VM takes a termination action. */
export const mayBeEnded = (scheduling: Scheduling = {}) =>
  isSpot(scheduling) || (scheduling.maxRunDuration ?? scheduling.terminationTime) !== undefined;

/** What has to change along as an instance goes from `before` to `after`. */
export function impliedScheduling(before: Settings, after: Settings, gce: GceInstance = {}): Patch {
  const { scheduling: asked = {}, localSsdOnStop } = gce;
  const [old = {}, next = {}] = [before.scheduling, after.scheduling];
  const wasPreemptible = isSpot(old) || old.preemptible === true;
  const isPreemptible = isSpot(next) || (asked.preemptible ?? (!isSpot(old) && next.preemptible === true));
  const isTerminated = isPreemptible || isTiedToHost(after);

  const implied: Patch = {};
  if (isPreemptible !== wasPreemptible || isSpot(next) !== isSpot(old)) {
    implied['scheduling.preemptible'] = isPreemptible;
    implied['scheduling.automaticRestart'] = asked.automaticRestart ?? !isPreemptible;
  }
  if (isTerminated !== (wasPreemptible || isTiedToHost(before))) {
    implied['scheduling.onHostMaintenance'] =
      asked.onHostMaintenance ?? (isTerminated ? 'TERMINATE' : 'MIGRATE');
  }

  const action = mayBeEnded(next) ? (next.instanceTerminationAction ?? 'STOP') : undefined;
  if (action !== next.instanceTerminationAction)
    implied['scheduling.instanceTerminationAction'] = action ?? null;
  if (action === 'STOP' && next.maxRunDuration && localSsdOnStop === 'Discard') {
    implied['scheduling.onInstanceStopAction.discardLocalSsd'] = true;
  }
  return implied;
}
