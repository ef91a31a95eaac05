/** Every field that is one value on the instance, which a create and an update spell alike. */
import { durationMs, durationText } from '../../api/duration.ts';
import type { InstanceSpec } from '../../api/instance-spec.ts';
import { yandexInstance } from '../../api/yandex.ts';
import { patched, valueAt, type Patch } from '../shared/values.ts';
import { inBytes, inGiB, type Instance, type Int64 } from './resources.ts';

type Value = string | number | boolean;

export interface Setting {
  /** Its path below `spec`. */
  field: string;
  /** Its path in a request. */
  path: string;
  impact: 'Live' | 'Restart';
  /** In Yandex's form, what no value means. A field that is removed from the spec goes back to it; with none, it stays. */
  initial?: Value;
  /** Turns the spec's value into Yandex's. */
  encode?(value: Value): Value;
  /** The other way round, from what `show` gives. */
  decode?(text: string): Value | undefined;
  /** Yandex's value as a text that is the same for all its spellings. */
  show?(value: Value): string;
}

type Details = Omit<Setting, 'field' | 'path' | 'impact'>;

const row =
  (impact: Setting['impact']) =>
  (field: string, path: string, details?: Details): Setting => ({ field, path, impact, ...details });
const live = row('Live');
const stopped = row('Restart');

const METADATA_OPTIONS = Object.keys(yandexInstance.properties.metadataOptions.properties);

export const SETTINGS: Setting[] = [
  live('name', 'name'),
  live('description', 'description', { initial: '' }),
  live('yandex.serviceAccountId', 'serviceAccountId', { initial: '' }),
  live('yandex.maintenancePolicy', 'maintenancePolicy', { initial: 'MAINTENANCE_POLICY_UNSPECIFIED' }),
  live('yandex.maintenanceGracePeriod', 'maintenanceGracePeriod', {
    encode: (text: string) => `${durationMs(text) / 1000}s`,
    decode: (seconds) => durationText(parseFloat(seconds) * 1000) || undefined,
    show: (seconds: string) => `${parseFloat(seconds)}s`,
  }),
  ...METADATA_OPTIONS.map((option) => live(`yandex.metadataOptions.${option}`, `metadataOptions.${option}`)),

  stopped('machineType', 'platformId'),
  stopped('yandex.resources.cores', 'resourcesSpec.cores', { decode: Number }),
  stopped('yandex.resources.memoryGiB', 'resourcesSpec.memory', {
    encode: inBytes,
    decode: Number,
    show: (bytes: Int64) => String(inGiB(bytes)),
  }),
  stopped('yandex.resources.coreFraction', 'resourcesSpec.coreFraction', {
    initial: 100,
    decode: Number,
    show: (percent: Int64) => String(Number(percent) || 100),
  }),
  stopped('yandex.resources.gpus', 'resourcesSpec.gpus', { initial: 0, decode: Number }),
  stopped('yandex.preemptible', 'schedulingPolicy.preemptible', {
    initial: false,
    decode: (text) => text === 'true',
  }),
  stopped('yandex.networkAcceleration', 'networkSettings.type', {
    initial: 'STANDARD',
    show: (type: string) => type.replace('TYPE_UNSPECIFIED', 'STANDARD'),
  }),
  stopped('yandex.placementGroupId', 'placementPolicy.placementGroupId', { initial: '' }),
];

/** Yandex can set these too. Drover does not, but hands them on to a successor. */
const UNMANAGED = ['serialPortSettings', 'reservedInstancePoolId'];

const topOf = (path: string) => path.replace(/\..*/s, '');

/** The instance in the words of a request. */
const asRequest = (raw: Instance) => ({ ...raw, resourcesSpec: raw.resources });

export function shown(setting: Setting, value: unknown): string {
  const known = (value ?? setting.initial) as Value | undefined;
  return known === undefined ? '' : (setting.show?.(known) ?? String(known));
}

export const presentValue = ({ path }: Setting, raw: Instance) => valueAt(asRequest(raw), path);

/** In Yandex's form. Undefined if the field is not managed. */
export function wantedValue(setting: Setting, spec: InstanceSpec, isRemoved: boolean): Value | undefined {
  const value = valueAt(spec, setting.field) as Value | undefined;
  if (value === undefined) return isRemoved ? setting.initial : undefined;
  return setting.encode?.(value) ?? value;
}

/** By field, in the spec's form: the settings that are not as Yandex makes them unasked. */
export function describedSettings(raw: Instance): Patch {
  return Object.fromEntries(
    SETTINGS.flatMap((setting) => {
      const text = shown(setting, presentValue(setting, raw));
      const isUnset = ['', shown(setting, undefined)].includes(text) || text.endsWith('_UNSPECIFIED');
      return isUnset ? [] : [[setting.field, setting.decode ? setting.decode(text) : text]];
    }),
  );
}

export function hasValues(raw: Instance, values: Patch): boolean {
  return SETTINGS.filter(({ path }) => path in values).every(
    (setting) => shown(setting, presentValue(setting, raw)) === shown(setting, values[setting.path]),
  );
}

function partsOf(raw: Instance | undefined, values: Patch, paths: string[]): Record<string, unknown> {
  const whole = patched(raw ? asRequest(raw) : {}, values);
  return Object.fromEntries(paths.map(topOf).map((top) => [top, valueAt(whole, top)]));
}

/** What the mask names is replaced whole, and with no mask all else would be reset. */
export function updateRequest(raw: Instance, values: Patch): object {
  const parts = partsOf(raw, values, Object.keys(values));
  return { updateMask: Object.keys(parts).sort().join(), ...parts };
}

/** The settings of a new VM: those of its predecessor, if it has one, under `values`. */
export function creationSettings(predecessor: Instance | undefined, values: Patch): Record<string, unknown> {
  return partsOf(predecessor, values, [...SETTINGS.map(({ path }) => path), ...UNMANAGED]);
}
