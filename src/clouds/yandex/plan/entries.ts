/** Compares the marker, the labels, and all that lives in the metadata. */

import type { Difference } from '../../../plan/diff.ts';
import { entryField, isWithin } from '../../../plan/fields.ts';
import { compareMembers } from '../../shared/entries.ts';
import { compareEntries } from '../../shared/guest-metadata/compare.ts';
import { linesOf, SSH_KEYS_KEY, sshKeyDifferences } from '../../shared/guest-metadata/values.ts';
import { entryActions } from '../actions/settings.ts';
import type { VmDiff } from '../observe.ts';
import { storageOf } from '../storage.ts';

/** A guest takes the first key, at its first boot. To edit the metadata would hide a key that still works. */
function editsOfGuestKey(diff: VmDiff): Difference[] {
  const { spec, asked, applied, owner } = diff.intent;
  const [present] = linesOf(diff.observed.vm.metadata[SSH_KEYS_KEY]);
  const [wanted] = spec.sshKeys?.length ? spec.sshKeys : linesOf(spec.metadata?.[SSH_KEYS_KEY]);
  if (wanted !== undefined && wanted === present) return [];
  // A VM that Drover made has booted with the spec's key, whatever others have done to its metadata since.
  return Object.keys({ ...applied, ...asked })
    .filter((field) => isWithin(field, 'sshKeys') || field === entryField('metadata', SSH_KEYS_KEY))
    .filter((field) => diff.isEdited(field) || owner.adopted)
    .map((field) => ({ field, from: present, to: wanted }));
}

export function compareYandexEntries(diff: VmDiff): void {
  const { intent, vm } = diff.observed;
  const keyEdits = editsOfGuestKey(diff);
  for (const difference of keyEdits) diff.replace(difference);
  compareEntries(diff, vm, storageOf(diff.observed), entryActions);
  if (keyEdits.length === 0)
    compareMembers(diff, sshKeyDifferences(intent, vm.metadata[SSH_KEYS_KEY]), entryActions.sshKeys);
  // It is for the first boot, so a new value would do nothing on this VM.
  for (const edit of diff.firstBootEdits()) diff.replace(edit);
}
