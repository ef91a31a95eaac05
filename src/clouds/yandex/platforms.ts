/** The API lists neither platforms nor their sizes, and refuses a size only once the VM has been stopped for it. */
import { Miss } from '../../plan/lookup.ts';
import { byName, notFound } from '../shared/names.ts';

export interface Size {
  cores: number;
  memoryGiB: number;
  coreFraction: number;
  gpus: number;
}

interface Platform {
  fractions: number[];
  mostCores: number;
  mostGiBPerCore: number;
}

const PLATFORMS = new Map<string, Platform>([
  ['standard-v1', { fractions: [5, 20, 100], mostCores: 32, mostGiBPerCore: 8 }],
  ['standard-v2', { fractions: [5, 20, 50, 100], mostCores: 80, mostGiBPerCore: 16 }],
  ['standard-v3', { fractions: [20, 50, 100], mostCores: 96, mostGiBPerCore: 16 }],
]);

/** Any id with a generation in it may be a platform that is newer than this table. Yandex then judges it. */
export function unknownPlatform(id: string): Miss | undefined {
  if (/^[-a-z0-9]+-v\d[-a-z0-9]*$/.test(id)) return undefined;
  return notFound('platform', id, [...PLATFORMS.keys()].map(byName));
}

function memoryPerCore(id: string, { mostGiBPerCore }: Platform, fraction: number): number[] {
  const upTo = (most: number, step: number) =>
    Array.from({ length: most / step }, (_, at) => (at + 1) * step);
  if (fraction === 100) return upTo(mostGiBPerCore, 1);
  if (fraction > 5) return upTo(4, 0.5);
  return [...(id === 'standard-v2' ? [0.25] : []), ...upTo(2, 0.5)];
}

/** The first part of the size that the platform does not offer, and what it offers instead. */
export function misfit(
  id: string,
  { cores, memoryGiB, coreFraction, gpus }: Size,
): [keyof Size, string] | undefined {
  const platform = PLATFORMS.get(id);
  if (!platform) return undefined;
  const { fractions, mostCores } = platform;
  if (gpus > 0) return ['gpus', `${id} has no GPUs. Name a platform that has, in spec.machineType.`];
  if (!fractions.includes(coreFraction)) return ['coreFraction', `${id} offers ${fractions.join(', ')}.`];
  if (coreFraction < 100 && cores !== 2 && cores !== 4) {
    return ['cores', 'with a coreFraction below 100, a VM has 2 or 4.'];
  }
  if (cores % (cores > 16 ? 4 : 2) !== 0 || cores > mostCores) {
    return ['cores', `${id} offers 2 to 16 in steps of 2, and up to ${mostCores} in steps of 4.`];
  }
  const sizes = memoryPerCore(id, platform, coreFraction).map((each) => each * cores);
  if (sizes.includes(memoryGiB)) return undefined;
  return ['memoryGiB', `for ${cores} cores at ${coreFraction}%, ${id} offers ${sizes.join(', ')}.`];
}
