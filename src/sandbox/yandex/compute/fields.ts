/** The fields of an instance that both a create and an update set. */
import type { Caller } from '../call.ts';
import { CODE, invalid, refuse } from '../errors.ts';
import type { InstanceChanges } from '../messages.ts';
import type { InstanceSettings } from '../model.ts';
import { checkSize } from './sizes.ts';

const METADATA_OPTIONS = {
  gceHttpEndpoint: 'ENABLED',
  awsV1HttpEndpoint: 'ENABLED',
  gceHttpToken: 'ENABLED',
  awsV1HttpToken: 'DISABLED',
} as const;

export function checkMetadata(metadata: Record<string, string>): void {
  let total = 0;
  for (const [key, value] of Object.entries(metadata)) {
    if (Buffer.byteLength(value) > 256 * 1024) invalid(`The value of metadata key "${key}" exceeds 256 KB`);
    total += Buffer.byteLength(key + value);
  }
  if (total > 512 * 1024) invalid('The total size of metadata exceeds 512 KB');
}

/** An enum's zero value is the same as none. */
function specified<Value extends string>(value: Value | undefined): Value | undefined {
  return value?.endsWith('_UNSPECIFIED') ? undefined : value;
}

function specifiedIn<Message extends Record<string, string | undefined>>(message: Message | undefined) {
  const entries = Object.entries(message ?? {}).filter(([, value]) => specified(value));
  return entries.length > 0 ? (Object.fromEntries(entries) as Message) : undefined;
}

/** Checks the fields, and fills in what the cloud does. */
export function draftSettings(caller: Caller, fields: InstanceChanges): InstanceSettings {
  const { settings, directory, placementGroups } = caller.cloud;
  const {
    name = '',
    description = '',
    labels = {},
    metadata = {},
    platformId = '',
    serviceAccountId = '',
  } = fields;
  const {
    placementGroupId = '',
    placementGroupPartition = 0,
    hostAffinityRules = [],
  } = fields.placementPolicy ?? {};
  const { memory = 0, cores = 0, coreFraction = 0, gpus = 0 } = fields.resourcesSpec ?? {};
  const filled = <Value>(value: Value) => (settings.fillDefaults ? value : undefined);
  const resources = {
    memory: Number(memory),
    cores: Number(cores),
    coreFraction: Number(coreFraction) || (filled(100) ?? 0),
    gpus: Number(gpus),
  };
  checkSize(platformId, resources);
  checkMetadata(metadata);
  if (serviceAccountId) caller.refer('Service account', directory.accounts, serviceAccountId);
  if (placementGroupId) caller.refer('Placement group', placementGroups, placementGroupId);
  if (fields.reservedInstancePoolId) caller.missing('Reserved instance pool', fields.reservedInstancePoolId);
  if (fields.application) refuse(CODE.unimplemented, 'The simulator runs no applications');
  return {
    name,
    description,
    labels,
    platformId,
    resources,
    metadata,
    metadataOptions: specifiedIn({ ...filled(METADATA_OPTIONS), ...specifiedIn(fields.metadataOptions) }),
    schedulingPolicy: { preemptible: fields.schedulingPolicy?.preemptible ?? false },
    serviceAccountId,
    networkSettings: specifiedIn(fields.networkSettings) ?? filled({ type: 'STANDARD' }),
    placementPolicy: {
      placementGroupId,
      placementGroupPartition: Number(placementGroupPartition),
      hostAffinityRules,
    },
    maintenancePolicy: specified(fields.maintenancePolicy),
    maintenanceGracePeriod: fields.maintenanceGracePeriod,
    serialPortSettings:
      specifiedIn(fields.serialPortSettings) ?? filled({ sshAuthorization: 'INSTANCE_METADATA' }),
  };
}
