/** Labels, metadata and SSH keys: of each we own only the entries that we wrote. */
import { isUtf8 } from 'node:buffer';
import type { Impact, Step } from '../../api/operation.ts';
import type { GuestData, Intent } from '../../plan/cloud.ts';
import type { Diff, Difference } from '../../plan/diff.ts';
import { entryField, removedKeys, shownMetadata, sshKeyField } from '../../plan/fields.ts';
import { MARKER_PREFIX } from '../../plan/owner.ts';

/** `to` is unset for a key that is to be removed. No manifest, past or present, has a say in the marker. */
export function entryDifferences(
  intent: Intent,
  collection: 'labels' | 'metadata',
  present: Record<string, string>,
): (Difference & { key: string })[] {
  const held = new Map(Object.entries(present));
  const wanted = new Map(Object.entries(intent.spec[collection] ?? {}));
  const shown = (key: string, value: string | undefined) =>
    collection === 'metadata' && value !== undefined ? shownMetadata(intent, key, value) : value;
  return [...wanted.keys(), ...removedKeys(intent, collection)]
    .filter((key) => !key.startsWith(MARKER_PREFIX) && held.get(key) !== wanted.get(key))
    .map((key) => ({
      key,
      field: entryField(collection, key),
      from: shown(key, held.get(key)),
      to: wanted.get(key),
    }));
}

/** One call for the edits and one for the drift, since a policy may allow the first and not the second. */
export function changeInBatches<T extends Difference>(
  diff: Diff,
  differences: T[],
  stepFor: (batch: T[]) => Step,
  impact: Impact = 'Live',
): void {
  for (const isEdit of [true, false]) {
    const batch = differences.filter(
      ({ field }) => diff.isCompared(field) && diff.isEdited(field) === isEdit,
    );
    const steps = batch.length > 0 ? [stepFor(batch)] : [];
    for (const { field, from, to } of batch) diff.change({ field, from, to, impact, steps });
  }
}

/** For a cloud whose call takes the entries to set, and null for each to remove. */
export function compareEntryMap(
  diff: Diff,
  collection: 'labels' | 'metadata',
  present: Record<string, string>,
  stepFor: (edits: Record<string, string | null>) => Step,
): void {
  changeInBatches(diff, entryDifferences(diff.intent, collection, present), (batch) =>
    stepFor(Object.fromEntries(batch.map(({ key, to }) => [key, to ?? null]))),
  );
}

/** For a cloud whose call takes the members to add, and those to remove. */
export function compareMembers(
  diff: Diff,
  differences: MemberDifference[],
  stepFor: (edits: { add: string[]; remove: string[] }) => Step,
): void {
  const members = (batch: MemberDifference[], state: string) =>
    batch.filter(({ to }) => to === state).map(({ member }) => member);
  changeInBatches(diff, differences, (batch) =>
    stepFor({ add: members(batch, 'present'), remove: members(batch, 'absent') }),
  );
}

type MemberDifference = Difference & { member: string };

export function memberDifferences(
  missing: string[],
  unwanted: string[],
  fieldOf: (member: string) => string,
): MemberDifference[] {
  return [
    ...missing.map((member) => ({ member, field: fieldOf(member), from: 'absent', to: 'present' })),
    ...unwanted.map((member) => ({ member, field: fieldOf(member), from: 'present', to: 'absent' })),
  ];
}

/** A new VM's entries: the spec's, over those that others gave its predecessor. */
export function withOthersEntries(
  intent: Intent,
  collection: 'labels' | 'metadata',
  former: Record<string, string>,
): Record<string, string> {
  const removed = removedKeys(intent, collection);
  const others = Object.entries(former).filter(
    ([key]) => !key.startsWith(MARKER_PREFIX) && !removed.includes(key),
  );
  return { ...Object.fromEntries(others), ...intent.spec[collection] };
}

/** The metadata keys in which GCE and Yandex both keep these. */
export const SSH_KEYS_KEY = 'ssh-keys';
export const USER_DATA_KEY = 'user-data';

const linesOf = (text: string | undefined) =>
  (text ?? '').split(/\r?\n/).filter((line) => line.trim() !== '');

/** `text` is the value of the `ssh-keys` metadata. Its lines are the members. */
export function sshKeyDifferences(
  { spec, asked, applied }: Intent,
  text: string | undefined,
): MemberDifference[] {
  const held = linesOf(text);
  const missing = (spec.sshKeys ?? []).filter((line) => !held.includes(line));
  const unwanted = held.filter((line) => sshKeyField(line) in applied && !(sshKeyField(line) in asked));
  return memberDifferences(missing, unwanted, sshKeyField);
}

/** Undefined if no key is left. */
export function withSshKeys(text: string | undefined, add: string[], remove: string[]): string | undefined {
  return (
    [...new Set([...linesOf(text), ...add])].filter((line) => !remove.includes(line)).join('\n') || undefined
  );
}

/** Metadata holds only text. cloud-init decodes base64 where `user-data-encoding` says so. */
export function userDataEntries({ userData }: GuestData): Record<string, string> {
  if (!userData) return {};
  const bytes = Buffer.from(userData);
  if (isUtf8(bytes)) return { [USER_DATA_KEY]: bytes.toString() };
  return { [USER_DATA_KEY]: bytes.toString('base64'), [`${USER_DATA_KEY}-encoding`]: 'base64' };
}
