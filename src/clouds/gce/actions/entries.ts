/** Each of these calls replaces a whole set, so it is merged into a fresh read, whose fingerprint guards it. */
import { digest } from '../../../plan/digest.ts';
import { SSH_KEYS_KEY, USER_DATA_KEY, userDataEntries, withSshKeys } from '../../shared/entries.ts';
import { OPERATION_KEY } from '../../shared/markers.ts';
import type { GceVm } from '../instance.ts';
import { secretsIn, vmAction, type VmCall } from './action.ts';

/** Null removes a key. */
export type Edits = Record<string, string | null | undefined>;

export function edited(entries: Record<string, string>, edits: Edits): Record<string, string> {
  const all = Object.entries({ ...entries, ...edits });
  return Object.fromEntries(all.filter((entry): entry is [string, string] => typeof entry[1] === 'string'));
}

export const hasEdits = (entries: Record<string, string>, edits: Edits) =>
  Object.entries(edits).every(
    ([key, value]) => (Object.hasOwn(entries, key) ? entries[key] : null) === value,
  );

interface LabelArgs {
  edits: Edits;
  /** Also notes that this operation writes the boot disk. */
  stamps?: boolean;
}

const labelEdits = ({ edits, stamps }: LabelArgs, operationId: string): Edits =>
  stamps ? { ...edits, [OPERATION_KEY]: operationId } : edits;

export const setLabels = vmAction<LabelArgs>('setLabels', {
  isDone: (args, { vm, operationId }) => hasEdits(vm.labels, labelEdits(args, operationId)),
  call: (args, { vm, operationId }) => ({
    verb: 'setLabels',
    body: {
      labels: edited(vm.labels, labelEdits(args, operationId)),
      labelFingerprint: vm.raw.labelFingerprint,
    },
  }),
});

interface SetEdits {
  add: string[];
  remove: string[];
}

const hasMembers = (members: string[], { add, remove }: SetEdits) =>
  add.every((member) => members.includes(member)) && !remove.some((member) => members.includes(member));

export const setTags = vmAction<SetEdits>('setTags', {
  isDone: (edits, { vm }) => hasMembers(vm.tags, edits),
  call({ add, remove }, { vm }) {
    const items = [...new Set([...vm.tags, ...add])].filter((tag) => !remove.includes(tag));
    return { verb: 'setTags', body: { items, fingerprint: vm.raw.tags?.fingerprint } };
  },
});

export const itemsOf = (metadata: Record<string, string>) =>
  Object.entries(metadata).map(([key, value]) => ({ key, value }));

function metadataCall(vm: GceVm, edits: Edits): VmCall {
  const metadata = edited(vm.metadata, edits);
  const body = { items: itemsOf(metadata), fingerprint: vm.raw.metadata?.fingerprint };
  return { verb: 'setMetadata', body, secrets: secretsIn(metadata) };
}

export const digestOfValue = (value: string | undefined) => (value === undefined ? null : digest(value));

/** Values can be large, so they are taken from the spec. */
export const setMetadata = vmAction<{ digests: Record<string, string | null> }>('setMetadata', {
  isDone: ({ digests }, { vm }) =>
    Object.entries(digests).every(
      ([key, wanted]) => digestOfValue(new Map(Object.entries(vm.metadata)).get(key)) === wanted,
    ),
  call({ digests }, { vm, spec }) {
    const values = new Map(Object.entries(spec.metadata ?? {}));
    return metadataCall(vm, Object.fromEntries(Object.keys(digests).map((key) => [key, values.get(key)])));
  },
});

export const setSshKeys = vmAction<SetEdits>('setSshKeys', {
  isDone: (edits, { vm }) => hasMembers(vm.metadata[SSH_KEYS_KEY]?.split(/\r?\n/) ?? [], edits),
  call: ({ add, remove }, { vm }) =>
    metadataCall(vm, { [SSH_KEYS_KEY]: withSshKeys(vm.metadata[SSH_KEYS_KEY], add, remove) }),
});

export const USER_DATA_KEYS = [USER_DATA_KEY, `${USER_DATA_KEY}-encoding`];

export const setUserData = vmAction<object>('setUserData', {
  call: (_args, { vm, guest }) =>
    metadataCall(vm, {
      ...Object.fromEntries(USER_DATA_KEYS.map((key) => [key, null])),
      ...userDataEntries(guest),
    }),
});
