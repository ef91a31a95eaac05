/** Each of these calls replaces a whole set, so it is merged into a fresh read, whose fingerprint guards it. */
import { edited, hasMembers, secretsIn, setEdits, type Edits } from '../../shared/edits.ts';
import { entryActionsFor } from '../../shared/guest-metadata/actions.ts';
import { USER_DATA_KEYS, userDataEntries } from '../../shared/guest-metadata/values.ts';
import * as is from '../../shared/schema.ts';
import type { GceVm } from '../instance.ts';
import { AT_REST, vmAction, type VmCall } from './action.ts';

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

const labelsCall = ({ labels, raw: { labelFingerprint } }: GceVm, edits: Edits): VmCall => ({
  verb: 'setLabels',
  body: { labels: edited(labels, edits), labelFingerprint },
});

export const entryActions = entryActionsFor<GceVm, VmCall>(
  vmAction,
  { labels: labelsCall, metadata: metadataCall },
  AT_REST,
);

export const setUserData = vmAction('setUserData', is.nothing, {
  call: (_args, { vm, guest }) =>
    metadataCall(vm, {
      ...Object.fromEntries(USER_DATA_KEYS.map((key) => [key, null])),
      ...userDataEntries(guest),
    }),
});
