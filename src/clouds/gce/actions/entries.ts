/** Each of these calls replaces a whole set, so it is merged into a fresh read, whose fingerprint guards it. */
import {
  digestsSchema,
  edited,
  editsFromSpec,
  editsSchema,
  hasDigests,
  hasEdits,
  secretsIn,
  setEdits,
  USER_DATA_KEYS,
  type Edits,
} from '../../shared/edits.ts';
import { SSH_KEYS_KEY, userDataEntries, withSshKeys } from '../../shared/entries.ts';
import * as is from '../../shared/schema.ts';
import type { GceVm } from '../instance.ts';
import { vmAction, type VmCall } from './action.ts';

export const setLabels = vmAction('setLabels', is.shape({ edits: editsSchema }), {
  isDone: ({ edits }, { vm }) => hasEdits(vm.labels, edits),
  call: ({ edits }, { vm }) => ({
    verb: 'setLabels',
    body: { labels: edited(vm.labels, edits), labelFingerprint: vm.raw.labelFingerprint },
  }),
});

const hasMembers = (members: string[], { add, remove }: is.Static<typeof setEdits>) =>
  add.every((member) => members.includes(member)) && !remove.some((member) => members.includes(member));

export const setTags = vmAction('setTags', setEdits, {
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

/** Values can be large, so they are taken from the spec. */
export const setMetadata = vmAction('setMetadata', is.shape({ digests: digestsSchema }), {
  isDone: ({ digests }, { vm }) => hasDigests(vm.metadata, digests),
  call: ({ digests }, { vm, spec }) => metadataCall(vm, editsFromSpec(spec, digests)),
});

export const setSshKeys = vmAction('setSshKeys', setEdits, {
  isDone: (edits, { vm }) => hasMembers(vm.metadata[SSH_KEYS_KEY]?.split(/\r?\n/) ?? [], edits),
  call: ({ add, remove }, { vm }) =>
    metadataCall(vm, { [SSH_KEYS_KEY]: withSshKeys(vm.metadata[SSH_KEYS_KEY], add, remove) }),
});

export const setUserData = vmAction('setUserData', is.nothing, {
  call: (_args, { vm, guest }) =>
    metadataCall(vm, {
      ...Object.fromEntries(USER_DATA_KEYS.map((key) => [key, null])),
      ...userDataEntries(guest),
    }),
});
