/** Labels, metadata and SSH keys: of each we own only the entries that we wrote. */
import type { Impact, Step } from '../../api/operation.ts';
import type { Intent } from '../../plan/cloud.ts';
import type { Diff, Difference } from '../../plan/diff.ts';
import { entryField, removedKeys, shownMetadata } from '../../plan/fields.ts';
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

export type MemberDifference = Difference & { member: string };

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

/** `faultOf` says why the cloud would not take an entry, if so. */
export function checkEntries(
  diff: Diff,
  collection: 'labels' | 'metadata',
  faultOf: (key: string, value: string, index: number) => string | false | undefined,
): void {
  for (const [index, [key, value]] of Object.entries(diff.intent.spec[collection] ?? {}).entries()) {
    // Nova's database is blind to case.
    const fault = key.toLowerCase().startsWith(MARKER_PREFIX)
      ? `keys that begin with ${MARKER_PREFIX} are Drover's own. Rename it.`
      : faultOf(key, value, index);
    if (fault) diff.unsupported(entryField(collection, key), fault);
  }
}

/** `isAlike` is for a cloud that takes several spellings for one tag. */
export function tagDifferences(
  intent: Intent,
  present: string[],
  isAlike = (a: string, b: string) => a === b,
): MemberDifference[] {
  const unwanted = removedKeys(intent, 'tags').filter((tag) => present.includes(tag));
  const isStaying = (tag: string) => present.some((held) => !unwanted.includes(held) && isAlike(held, tag));
  const missing = (intent.spec.tags ?? []).filter((tag) => !isStaying(tag));
  return memberDifferences(missing, unwanted, (tag) => entryField('tags', tag));
}
