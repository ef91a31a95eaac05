import type { CloudError } from '../../../plan/errors.ts';
import { badCredentials, listNames, QUOTING_ADVICE } from './secret-files.ts';

const TRUE_WORDS = ['true', 'yes', 'on', '1'];
const FALSE_WORDS = ['false', 'no', 'off', '0'];

/** One entry of `clouds:`, built up in layers: its profile, then clouds.yaml, then secure.yaml, then its region's values. */
export class CloudEntry {
  readonly #label: string;
  readonly #settings = new Map<string, unknown>();
  readonly #auth = new Map<string, unknown>();

  constructor(label: string) {
    this.#label = label;
  }

  /** Lays `layer` over what is there. `auth` is the only nested mapping that we read, so the only one merged. */
  merge(layer: unknown, what: string): void {
    for (const [name, value] of this.#settingsOf(layer, what)) {
      if (name !== 'auth') this.#settings.set(name, value);
      else for (const setting of this.#settingsOf(value, '"auth"')) this.#auth.set(...setting);
    }
  }

  /** Fills in from a profile what is not set. An entry that names a region takes none of the profile's list. */
  inherit(layer: unknown, what: string): void {
    const profile = new CloudEntry(this.#label);
    profile.merge(layer, what);
    if (this.#settings.has('region_name')) profile.#settings.delete('regions');
    for (const [name, value] of profile.#settings)
      if (!this.#settings.has(name)) this.#settings.set(name, value);
    for (const [name, value] of profile.#auth) if (!this.#auth.has(name)) this.#auth.set(name, value);
  }

  /** Picks the region, the first unless one is asked for, and applies its values. */
  enterRegion(wanted: string | undefined): string | undefined {
    const regions = this.#regions();
    if (regions.length === 0) return wanted;
    const region = regions.find(({ name }) => wanted === undefined || name === wanted);
    if (!region) {
      const names = listNames(regions.map(({ name }) => name));
      throw this.problem(
        `it has no region "${wanted ?? ''}", only ${names}. Correct spec.region, or list it under "regions".`,
      );
    }
    this.merge(region.values, '"values" of a region');
    return region.name;
  }

  /** The first of `names` that is set. */
  text(...names: string[]): string | undefined {
    return this.#firstText(this.#settings, names);
  }

  /** Like `text`, for settings that belong under `auth` but also count beside it. */
  auth(...names: string[]): string | undefined {
    return this.#firstText(this.#auth, names) ?? this.text(...names);
  }

  flag(name: string): boolean | undefined {
    const word = this.text(name)?.toLowerCase();
    if (word === undefined) return undefined;
    if (![...TRUE_WORDS, ...FALSE_WORDS].includes(word))
      throw this.problem(`"${name}" must be true or false.`);
    return TRUE_WORDS.includes(word);
  }

  problem(message: string): CloudError {
    return badCredentials(`${this.#label}: ${message}`);
  }

  #regions(): { name: string; values?: unknown }[] {
    const listed = this.#settings.get('regions') ?? this.#settings.get('region_name') ?? [];
    const items: unknown = typeof listed === 'string' ? listed.split(',').map((name) => name.trim()) : listed;
    if (!Array.isArray(items)) throw this.problem('"regions" must be a list.');
    return items.map((item: unknown) => {
      if (typeof item === 'string') return { name: item };
      const { name, values, ...others } = Object.fromEntries(this.#settingsOf(item, 'a region'));
      if (typeof name === 'string' && Object.keys(others).length === 0) return { name, values };
      throw this.problem('each item of "regions" must be a name, or have only "name" and "values".');
    });
  }

  #settingsOf(mapping: unknown, what: string): [string, unknown][] {
    if (mapping === undefined || mapping === null) return [];
    if (!(mapping instanceof Map)) {
      throw this.problem(`${what} must have its settings indented below it, each as "name: value".`);
    }
    return [...(mapping as Map<unknown, unknown>)].flatMap(([name, value]): [string, unknown][] =>
      typeof name === 'string' && value !== null && value !== '' ? [[name.replaceAll('-', '_'), value]] : [],
    );
  }

  #firstText(settings: Map<string, unknown>, names: string[]): string | undefined {
    const name = names.find((candidate) => settings.has(candidate));
    if (name === undefined) return undefined;
    const value = settings.get(name);
    if (typeof value === 'string') return value;
    throw this.problem(`"${name}" must be text, not a list or a mapping. ${QUOTING_ADVICE}`);
  }
}
