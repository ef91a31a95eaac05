/** Changing a map of labels or metadata that others write to as well. */
import type { InstanceSpec } from '../../api/instance-spec.ts';
import type { Call, Intent } from '../../plan/cloud.ts';
import { digest } from '../../plan/digest.ts';
import { entryField, sshKeyField } from '../../plan/fields.ts';
import { SSH_KEYS_KEY, USER_DATA_KEY, userDataEntries, withSshKeys } from './entries.ts';
import * as is from './schema.ts';

/** Null removes a key. */
export type Edits = Record<string, string | null | undefined>;
export const editsSchema: is.Schema<Edits> = is.map(is.nullable(is.text));

/** Changes to a set, such as of tags or SSH keys. */
export const setEdits = is.shape({ add: is.texts, remove: is.texts });

const entryOf = (entries: Record<string, string> = {}, key: string) =>
  Object.hasOwn(entries, key) ? entries[key] : undefined;

export function edited(entries: Record<string, string>, edits: Edits): Record<string, string> {
  const all = Object.entries({ ...entries, ...edits });
  return Object.fromEntries(all.filter((entry): entry is [string, string] => typeof entry[1] === 'string'));
}

export const hasEdits = (entries: Record<string, string>, edits: Edits) =>
  Object.entries(edits).every(([key, value]) => (entryOf(entries, key) ?? null) === value);

/** A metadata value can be too large for a step, which holds its digest instead. Null removes a key. */
export const digestsSchema = is.map(is.nullable(is.text));
export type Digests = is.Static<typeof digestsSchema>;

export const digestOfValue = (value: string | undefined) => (value === undefined ? null : digest(value));

export const hasDigests = (metadata: Record<string, string>, digests: Digests) =>
  Object.entries(digests).every(([key, wanted]) => digestOfValue(entryOf(metadata, key)) === wanted);

export const editsFromSpec = ({ metadata }: InstanceSpec, digests: Digests): Edits =>
  Object.fromEntries(Object.keys(digests).map((key) => [key, entryOf(metadata, key)]));

export const USER_DATA_KEYS = [USER_DATA_KEY, `${USER_DATA_KEY}-encoding`];

/** A shorter value could be any word of a message. */
const MIN_SECRET_LENGTH = 8;

export const secretsIn = (metadata: Record<string, string>) =>
  Object.values(metadata).filter((value) => value.length >= MIN_SECRET_LENGTH);

/** What a successor gets of the old VM's metadata. Others' values may be secret, so they pass through memory alone. */
export const inheritance = is.shape({
  keys: is.texts,
  /** Lines of `ssh-keys` that the spec has dropped. */
  'formerSshKeys?': is.texts,
  /** Only in a step that 0.1.0 stored. */
  'plain?': is.textMap,
});
export type Inheritance = is.Static<typeof inheritance>;

export function inheritedMetadata({ formerMetadata }: Call, keys: string[] = []): Record<string, string> {
  return Object.fromEntries(Object.entries(formerMetadata).filter(([key]) => keys.includes(key)));
}

/** The metadata of a new VM, on a cloud that keeps user data and SSH keys there too. */
export function metadataFor(call: Call, inherits: Inheritance | undefined): Record<string, string> {
  const { spec, guest } = call;
  const { keys, plain, formerSshKeys = [] } = inherits ?? {};
  const entries = { ...plain, ...inheritedMetadata(call, keys), ...spec.metadata, ...userDataEntries(guest) };
  const changesKeys = spec.sshKeys !== undefined || formerSshKeys.length > 0;
  return edited(
    entries,
    changesKeys
      ? { [SSH_KEYS_KEY]: withSshKeys(entries[SSH_KEYS_KEY], spec.sshKeys ?? [], formerSshKeys) }
      : {},
  );
}

/** Of the metadata that a VM has, the part that the spec does not speak for, now or when it was last applied. */
export function inheritanceOf(intent: Intent, metadata: Record<string, string>): Inheritance {
  const isManaged = (field: string) => field in intent.asked || field in intent.applied;
  const lines = metadata[SSH_KEYS_KEY]?.split(/\r?\n/).filter((line) => line.trim() !== '') ?? [];
  const isOurs = (key: string) =>
    isManaged(entryField('metadata', key)) ||
    (USER_DATA_KEYS.includes(key) && isManaged('userData')) ||
    (key === SSH_KEYS_KEY && lines.every((line) => isManaged(sshKeyField(line))));
  return {
    keys: Object.keys(metadata).filter((key) => !isOurs(key)),
    formerSshKeys: lines.filter(
      (line) => isManaged(sshKeyField(line)) && !(sshKeyField(line) in intent.asked),
    ),
  };
}
