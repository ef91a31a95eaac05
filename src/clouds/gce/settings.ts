/** Every field that is one value on the instance: where it lives, how it reads back, and what changes it. */
import { durationMs, durationText } from '../../api/duration.ts';
import type { GceInstance } from '../../api/gce.ts';
import type { InstanceSpec } from '../../api/instance-spec.ts';
import type { Setting } from '../shared/settings.ts';
import { locate, nameOf, type Place } from './paths.ts';
import type { Duration, Instance } from './resources.ts';
import { isConfidential } from './scheduling.ts';
import { scopeUrl } from './scopes.ts';
import { cannotMigrate } from './series.ts';
import type { Setter } from './setters.ts';

export interface GceSetting extends Setting {
  /** The call that changes it. With none, that takes a new VM. */
  setter?: Setter;
  needsStop?: boolean;
  /** Values to and from which the setter cannot change it. */
  isFixedAt?(value: unknown): boolean;
  encode?(value: unknown, place: Place): unknown;
}

type Way = Pick<GceSetting, 'setter' | 'needsStop'>;

const live = (setter: Setter): Way => ({ setter });
const stopped = (setter: Setter): Way => ({ setter, needsStop: true });
const REPLACES: Way = {};

const row = (field: string, path: string, way: Way, details: Partial<GceSetting> = {}): GceSetting => ({
  field,
  path,
  ...way,
  ...details,
});

/** For a field of the `gce` block that has the API's own path. */
const own = (path: string, way: Way, details?: Partial<GceSetting>) => row(`gce.${path}`, path, way, details);

const isPreemptible = ({ gce: { scheduling } = {} }: InstanceSpec) =>
  scheduling?.provisioningModel === 'SPOT' || scheduling?.preemptible === true;

function defaultOnMaintenance({ gce = {}, machineType = '' }: InstanceSpec): string {
  const hasCards = gce.guestAccelerators?.some(({ count }) => count > 0) ?? false;
  return isPreemptible({ gce }) || hasCards || isConfidential(gce) || cannotMigrate(machineType)
    ? 'TERMINATE'
    : 'MIGRATE';
}

const inSeconds = (seconds: number): Duration => ({ seconds: String(Math.ceil(seconds)) });
const showSeconds = ({ seconds = '0' }: Duration) => `${seconds}s`;
const showSet = (items: string[]) => [...new Set(items)].sort().join(', ') || 'none';

interface Affinity {
  key?: string;
  values?: string[];
}

const showAffinity = (verb: string, { key, values = [] }: Affinity) =>
  key ? `${key} ${verb} (${showSet(values)})` : verb;

const DEFAULT_ACCOUNT = /^\d+-compute@developer\.gserviceaccount\.com$/;

export const SETTINGS: GceSetting[] = [
  row('deletionProtection', 'deletionProtection', live('setDeletionProtection'), { initial: false }),
  row('description', 'description', live('update'), { initial: '' }),
  row('hostname', 'hostname', REPLACES),
  own('canIpForward', live('update'), { initial: false }),

  own('scheduling.automaticRestart', live('setScheduling'), {
    initial: (spec: InstanceSpec) => !isPreemptible(spec),
  }),
  own('scheduling.onHostMaintenance', live('setScheduling'), { initial: defaultOnMaintenance }),
  own('scheduling.instanceTerminationAction', live('setScheduling'), { initial: 'STOP' }),
  row('gce.scheduling.localSsdRecoveryHours', 'scheduling.localSsdRecoveryTimeout', live('setScheduling'), {
    encode: (hours: number) => inSeconds(hours * 3600),
    decode: ({ seconds = '0' }: Duration) => Number(seconds) / 3600,
    show: showSeconds,
  }),
  own('scheduling.provisioningModel', stopped('setScheduling'), { initial: 'STANDARD' }),
  own('scheduling.preemptible', stopped('setScheduling'), { initial: isPreemptible }),
  own('scheduling.maxRunDuration', stopped('setScheduling'), {
    encode: (text: string) => inSeconds(durationMs(text) / 1000),
    decode: ({ seconds = '0' }: Duration) => durationText(Number(seconds) * 1000),
    show: showSeconds,
  }),
  own('scheduling.maintenanceInterval', stopped('setScheduling')),
  own('scheduling.minNodeCpus', stopped('setScheduling'), { initial: 0 }),
  own('scheduling.nodeAffinities', stopped('setScheduling'), {
    initial: [],
    show: (all: (Affinity & { operator: string })[]) =>
      showSet(all.map((one) => showAffinity(one.operator, one))),
  }),

  row('machineType', 'machineType', stopped('setMachineType'), {
    encode: (text: string, place) => locate('machineTypes', nameOf(text), place),
    decode: nameOf,
    show: nameOf,
  }),
  own('minCpuPlatform', stopped('setMinCpuPlatform'), {
    initial: 'Automatic',
    show: (platform: string) => platform.replace(/^(automatic)?$/i, 'Automatic'),
  }),
  own('guestAccelerators', stopped('setMachineResources'), {
    initial: [],
    encode: (cards: NonNullable<GceInstance['guestAccelerators']>, place) =>
      cards
        .filter(({ count }) => count > 0)
        .map(({ type, count }) => ({
          acceleratorType: locate('acceleratorTypes', type, place),
          acceleratorCount: count,
        })),
    decode: (cards: NonNullable<Instance['guestAccelerators']>) =>
      cards.map(({ acceleratorType, acceleratorCount = 0 }) => ({
        type: nameOf(acceleratorType),
        count: acceleratorCount,
      })),
    show: (cards: NonNullable<Instance['guestAccelerators']>) =>
      showSet(
        cards.map(
          ({ acceleratorType, acceleratorCount = 0 }) => `${acceleratorCount} ${nameOf(acceleratorType)}`,
        ),
      ),
  }),
  row('gce.serviceAccount', 'serviceAccounts', stopped('setServiceAccount'), {
    initial: [],
    encode: ({ email = 'default', scopes }: NonNullable<GceInstance['serviceAccount']>) => [
      { email, scopes: [...new Set(scopes.map(scopeUrl))] },
    ],
    decode: ([account]: NonNullable<Instance['serviceAccounts']>) => ({
      email: account?.email,
      scopes: account?.scopes?.toSorted() ?? [],
    }),
    show: (accounts: NonNullable<Instance['serviceAccounts']>) =>
      showSet(
        accounts.map(
          ({ email, scopes = [] }) =>
            `${email.replace(DEFAULT_ACCOUNT, 'default')} (${showSet(scopes.map(nameOf))})`,
        ),
      ),
  }),

  own('shieldedInstanceConfig.enableSecureBoot', stopped('updateShieldedInstanceConfig'), { initial: false }),
  own('shieldedInstanceConfig.enableVtpm', stopped('updateShieldedInstanceConfig'), { initial: true }),
  own('shieldedInstanceConfig.enableIntegrityMonitoring', stopped('updateShieldedInstanceConfig'), {
    initial: true,
  }),
  row('gce.enableDisplay', 'displayDevice.enableDisplay', stopped('updateDisplayDevice'), { initial: false }),

  own('advancedMachineFeatures.enableNestedVirtualization', stopped('update'), { initial: false }),
  own('advancedMachineFeatures.threadsPerCore', stopped('update'), { initial: 0 }),
  own('advancedMachineFeatures.visibleCoreCount', stopped('update'), { initial: 0 }),
  row(
    'gce.totalEgressBandwidthTier',
    'networkPerformanceConfig.totalEgressBandwidthTier',
    stopped('update'),
    { initial: 'DEFAULT' },
  ),
  own('reservationAffinity', stopped('update'), {
    initial: { consumeReservationType: 'ANY_RESERVATION' },
    encode: ({ type, ...label }: NonNullable<GceInstance['reservationAffinity']>) => ({
      consumeReservationType: type,
      ...label,
    }),
    decode: ({
      consumeReservationType: type,
      key,
      values,
    }: Affinity & { consumeReservationType: string }) => ({ type, key, values }),
    show: (affinity: Affinity & { consumeReservationType: string }) =>
      showAffinity(affinity.consumeReservationType, affinity),
    isFixedAt: ({ key }: Affinity) => Boolean(key),
  }),

  own('confidentialInstanceConfig.enableConfidentialCompute', REPLACES, { initial: false }),
  own('confidentialInstanceConfig.confidentialInstanceType', REPLACES),
];
