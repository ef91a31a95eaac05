import { isDeepStrictEqual } from 'node:util';
import type { Call } from '../compute/call.ts';
import { invalid } from '../protocol/errors.ts';
import { sortedBy, withoutEmpty } from '../protocol/formats.ts';
import { unknownName, type Duration, type Scheduling } from '../protocol/schemas.ts';

const HOUR_S = 3600;
const DAY_S = 24 * HOUR_S;

const refuse = (field: keyof Scheduling, value: unknown, why: string) =>
  invalid(`resource.scheduling.${field}`, value, why);

export const isSpot = ({ provisioningModel }: Scheduling) => provisioningModel === 'SPOT';
export const isPreemptible = (scheduling: Scheduling) =>
  isSpot(scheduling) || scheduling.preemptible === true;

/** How long a VM may run from each start. */
export function runLimitMs(scheduling: Scheduling): number | undefined {
  if (scheduling.maxRunDuration) return Number(scheduling.maxRunDuration.seconds) * 1000;
  return scheduling.preemptible && !isSpot(scheduling) ? DAY_S * 1000 : undefined;
}

/** The fields that differ, where an empty value equals none. */
export function changedFields<T extends object>(before: T, after: T): (keyof T)[] {
  const fields = Object.keys({ ...before, ...after }) as (keyof T)[];
  return fields.filter(
    (field) => !isDeepStrictEqual(withoutEmpty(before[field]), withoutEmpty(after[field])),
  );
}

/** The request replaces the whole of `present`: a field that it leaves out goes back to its default. */
export function readScheduling(
  { cloud, version }: Call,
  body: Scheduling = {},
  present?: Scheduling,
): Scheduling {
  const { spotIsPreemptible, v1DropsBetaFields, fixedSchedulingFields } = cloud.settings;
  if (version === 'v1' && body.maintenanceInterval)
    throw unknownName('maintenanceInterval', 'resource.scheduling');
  if (isSpot(body) && spotIsPreemptible && body.preemptible === false) {
    throw refuse('preemptible', false, 'Preemptible must be true when the provisioning model is SPOT.');
  }
  const action = body.instanceTerminationAction;
  const hiddenInterval = version === 'v1' && !v1DropsBetaFields ? present?.maintenanceInterval : undefined;
  const affinities = (body.nodeAffinities ?? []).map(({ key, operator, values = [] }) => ({
    key,
    operator,
    values: values.toSorted(),
  }));
  const scheduling: Scheduling = {
    ...body,
    automaticRestart: body.automaticRestart ?? !isPreemptible(body),
    onHostMaintenance: body.onHostMaintenance ?? (isPreemptible(body) ? 'TERMINATE' : 'MIGRATE'),
    preemptible: body.preemptible ?? (isSpot(body) && spotIsPreemptible),
    provisioningModel: body.provisioningModel ?? 'STANDARD',
    instanceTerminationAction:
      action === 'STOP' || action === 'DELETE' ? action : isSpot(body) ? 'STOP' : undefined,
    maxRunDuration: readDuration(body.maxRunDuration),
    localSsdRecoveryTimeout: readDuration(body.localSsdRecoveryTimeout),
    maintenanceInterval: body.maintenanceInterval ?? hiddenInterval,
    minNodeCpus: body.minNodeCpus || undefined,
    nodeAffinities: sortedBy(affinities, (affinity) => JSON.stringify(affinity)),
  };
  checkLifetime(scheduling);
  checkHost(scheduling);
  const fixed =
    present && changedFields(present, scheduling).find((field) => fixedSchedulingFields.includes(field));
  if (fixed) throw refuse(fixed, scheduling[fixed], 'This field cannot be changed on an existing instance.');
  return scheduling;
}

function readDuration(duration: Duration | undefined): Duration | undefined {
  return duration && { seconds: String(duration.seconds ?? 0), nanos: duration.nanos ?? 0 };
}

function checkLifetime(scheduling: Scheduling): void {
  const { maxRunDuration, instanceTerminationAction: action } = scheduling;
  if (isPreemptible(scheduling) && scheduling.automaticRestart) {
    throw refuse(
      'preemptible',
      true,
      'Scheduling must have preemptible be false when AutomaticRestart is true.',
    );
  }
  if (isPreemptible(scheduling) && scheduling.onHostMaintenance === 'MIGRATE') {
    throw refuse(
      'preemptible',
      true,
      "Scheduling must have preemptible be false when OnHostMaintenance isn't TERMINATE.",
    );
  }
  if (!maxRunDuration) {
    if (!action || isSpot(scheduling) || 'terminationTime' in scheduling) return;
    throw refuse(
      'instanceTerminationAction',
      action,
      'A termination action needs the SPOT provisioning model or a run limit.',
    );
  }
  const seconds = Number(maxRunDuration.seconds);
  if (seconds < 30 || seconds > 120 * DAY_S) {
    throw refuse('maxRunDuration', seconds, 'Max run duration must be between 30 seconds and 120 days.');
  }
  if (scheduling.preemptible && !isSpot(scheduling)) {
    throw refuse('maxRunDuration', seconds, 'Max run duration is not supported for preemptible instances.');
  }
  if (!action)
    throw refuse('maxRunDuration', seconds, 'Max run duration needs an instance termination action.');
}

function checkHost({ localSsdRecoveryTimeout, nodeAffinities = [] }: Scheduling): void {
  const hours = Number(localSsdRecoveryTimeout?.seconds ?? 0) / HOUR_S;
  if (!Number.isInteger(hours) || hours < 0 || hours > 168) {
    throw refuse('localSsdRecoveryTimeout', localSsdRecoveryTimeout, 'Must be from 0 to 168 whole hours.');
  }
  const incomplete = nodeAffinities.find(({ key, operator, values }) => !key || !operator || !values?.length);
  if (incomplete)
    throw refuse('nodeAffinities', incomplete, 'A node affinity needs a key, an operator and values.');
}
