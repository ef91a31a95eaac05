/** Changing a map of labels or metadata that others write to as well. */
import type { InstanceSpec } from '../../api/instance-spec.ts';
import type { Call } from '../../plan/cloud.ts';
import { digest } from '../../plan/digest.ts';
import { SSH_KEYS_KEY, USER_DATA_KEY, userDataEntries, withSshKeys } from './entries.ts';

/** Null removes a key. */
export type Edits = Record<string, string | null | undefined>;

const entryOf = (entries: Record<string, string> = {}, key: string) =>
  Object.hasOwn(entries, key) ? entries[key] : undefined;

export function edited(entries: Record<string, string>, edits: Edits): Record<string, string> {
  const all = Object.entries({ ...entries, ...edits });
  return Object.fromEntries(all.filter((entry): entry is [string, string] => typeof entry[1] === 'string'));
}

export const hasEdits = (entries: Record<string, string>, edits: Edits) =>
  Object.entries(edits).every(([key, value]) => (entryOf(entries, key) ?? null) === value);

/** A metadata value can be too large for a step, which holds its digest instead. Null removes a key. */
export type Digests = Record<string, string | null>;

export const digestOfValue = (value: string | undefined) => (value === undefined ? null : digest(value));

export const hasDigests = (metadata: Record<string, string>, digests: Digests) =>
  Object.entries(digests).every(([key, wanted]) => digestOfValue(entryOf(metadata, key)) === wanted);

export const editsFromSpec = ({ metadata }: InstanceSpec, digests: Digests): Edits =>
  Object.fromEntries(Object.keys(digests).map((key) => [key, entryOf(metadata, key)]));

export const USER_DATA_KEYS = [USER_DATA_KEY, `${USER_DATA_KEY}-encoding`];

/** A shorter value could be any word of a message. */
const SHORTEST_SECRET = 8;

export const secretsIn = (metadata: Record<string, string>) =>
  Object.values(metadata).filter((value) => value.length >= SHORTEST_SECRET);

/** What a successor gets of the old VM's metadata. */
export interface Inheritance {
  /** Entries that cannot be secret. */
  plain: Record<string, string>;
  /** The keys of the rest, whose values pass through memory alone. */
  keys: string[];
}

/** The metadata of a new VM. `bequest` is that of the VM which it replaces. */
export function metadataFor(
  { spec, guest }: Call,
  inherits: Inheritance | undefined,
  bequest: Record<string, string> = {},
): Record<string, string> {
  const handedOver = Object.entries(bequest).filter(([key]) => inherits?.keys.includes(key));
  const entries = {
    ...inherits?.plain,
    ...Object.fromEntries(handedOver),
    ...spec.metadata,
    ...userDataEntries(guest),
  };
  const keys = spec.sshKeys && { [SSH_KEYS_KEY]: withSshKeys(entries[SSH_KEYS_KEY], spec.sshKeys, []) };
  return edited(entries, keys ?? {});
}
