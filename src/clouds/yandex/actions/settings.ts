/** Yandex has no fingerprints, so what a call replaces whole is merged into the read that precedes it. */
import {
  digestsSchema,
  edited,
  editsFromSpec,
  editsSchema,
  hasDigests,
  hasEdits,
  secretsIn,
  setEdits,
  type Edits,
} from '../../shared/edits.ts';
import { SSH_KEYS_KEY, withSshKeys } from '../../shared/entries.ts';
import * as is from '../../shared/schema.ts';
import { patchSchema } from '../../shared/values.ts';
import { hasValues, updateRequest } from '../settings.ts';
import { vmAction, type VmCall } from './action.ts';

export const update = vmAction('update', is.shape({ values: patchSchema }), {
  isDone: ({ values }, { vm }) => hasValues(vm.raw, values),
  call: ({ values }, { vm }) => ({ method: 'PATCH', body: updateRequest(vm.raw, values) }),
});

export const setLabels = vmAction('setLabels', is.shape({ edits: editsSchema }), {
  isDone: ({ edits }, { vm }) => hasEdits(vm.labels, edits),
  call: ({ edits }, { vm }) => ({
    method: 'PATCH',
    body: { updateMask: 'labels', labels: edited(vm.labels, edits) },
  }),
});

function metadataCall(edits: Edits): VmCall {
  const upsert = edited({}, edits);
  const unwanted = Object.keys(edits).filter((key) => !Object.hasOwn(upsert, key));
  return { verb: '/updateMetadata', body: { upsert, delete: unwanted }, secrets: secretsIn(upsert) };
}

export const setMetadata = vmAction('setMetadata', is.shape({ digests: digestsSchema }), {
  isDone: ({ digests }, { vm }) => hasDigests(vm.metadata, digests),
  call: ({ digests }, { spec }) => metadataCall(editsFromSpec(spec, digests)),
});

export const setSshKeys = vmAction('setSshKeys', setEdits, {
  isDone({ add, remove }, { vm }) {
    const text = vm.metadata[SSH_KEYS_KEY];
    return withSshKeys(text, add, remove) === withSshKeys(text, [], []);
  },
  call: ({ add, remove }, { vm }) =>
    metadataCall({ [SSH_KEYS_KEY]: withSshKeys(vm.metadata[SSH_KEYS_KEY], add, remove) }),
});
