/** Yandex has no fingerprints, so what a call replaces whole is merged into the read that precedes it. */
import { edited, secretsIn } from '../../shared/edits.ts';
import { entryActionsFor } from '../../shared/guest-metadata/actions.ts';
import * as is from '../../shared/schema.ts';
import { hasSettings } from '../../shared/settings.ts';
import { patchSchema } from '../../shared/values.ts';
import type { YandexVm } from '../instance.ts';
import { asRequest, SETTINGS, updateRequest } from '../settings.ts';
import { vmAction, type VmCall } from './action.ts';

export const update = vmAction('update', is.shape({ values: patchSchema }), {
  isDone: ({ values }, { vm }) => hasSettings(SETTINGS, asRequest(vm.raw), values),
  call: ({ values }, { vm }) => ({ method: 'PATCH', body: updateRequest(vm.raw, values) }),
});

export const entryActions = entryActionsFor<YandexVm, VmCall>(vmAction, {
  labels: ({ labels }, edits) => ({
    method: 'PATCH',
    body: { updateMask: 'labels', labels: edited(labels, edits) },
  }),
  metadata(_vm, edits) {
    const upsert = edited({}, edits);
    const unwanted = Object.keys(edits).filter((key) => !Object.hasOwn(upsert, key));
    return { verb: '/updateMetadata', body: { upsert, delete: unwanted }, secrets: secretsIn(upsert) };
  },
});
