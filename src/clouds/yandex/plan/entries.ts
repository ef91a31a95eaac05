/** Compares the marker, the labels, and all that lives in the metadata. */

import { compareMembers } from '../../shared/entries.ts';
import { compareEntries } from '../../shared/guest-metadata/compare.ts';
import { SSH_KEYS_KEY, sshKeyDifferences } from '../../shared/guest-metadata/values.ts';
import { entryActions } from '../actions/settings.ts';
import type { VmDiff } from '../observe.ts';
import { storageOf } from '../storage.ts';

export function compareYandexEntries(diff: VmDiff): void {
  const { intent, vm } = diff.observed;
  compareEntries(diff, vm, storageOf(diff.observed), entryActions);
  compareMembers(diff, sshKeyDifferences(intent, vm.metadata[SSH_KEYS_KEY]), entryActions.sshKeys);
  // It is for the first boot, so a new value would do nothing on this VM.
  if (diff.isEdited('userData')) diff.replace(diff.edit('userData'));
}
