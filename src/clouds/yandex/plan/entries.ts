/** Compares the marker, the labels, and all that lives in the metadata. */
import type { Step } from '../../../api/operation.ts';
import { markOwnDisks } from '../../../plan/disks/ownership.ts';
import { digestOfValue, USER_DATA_KEYS } from '../../shared/edits.ts';
import {
  changeInBatches,
  compareEntryMap,
  compareMembers,
  entryDifferences,
  SSH_KEYS_KEY,
  sshKeyDifferences,
} from '../../shared/entries.ts';
import { APPROVAL_KEY, compareMarkerLabels, MARKING_APPROVAL } from '../../shared/markers.ts';
import { setLabels, setMetadata, setSshKeys } from '../actions/settings.ts';
import { storageOf } from '../storage.ts';
import type { VmDiff } from './diff.ts';

export const markApproval = (id: string): Step =>
  setLabels.step({ edits: { [APPROVAL_KEY]: id } }, { summary: MARKING_APPROVAL });

export function compareLabels(diff: VmDiff): void {
  const { labels } = diff.observed.vm;
  const step = (edits: Record<string, string | null>, summary = "change the VM's labels") =>
    setLabels.step({ edits }, { summary });
  compareMarkerLabels(diff, labels, markOwnDisks(storageOf(diff.observed)), step);
  compareEntryMap(diff, 'labels', labels, step);
}

export function compareMetadata(diff: VmDiff): void {
  const { intent, vm } = diff.observed;
  const { metadata = {}, sshKeys, userData } = intent.spec;
  // A key that has moved from `metadata` to a field of its own is not to be removed.
  const hasOwnField = (key: string) =>
    Boolean(key === SSH_KEYS_KEY ? sshKeys : USER_DATA_KEYS.includes(key) && userData);
  const differences = entryDifferences(intent, 'metadata', vm.metadata)
    .filter(({ key }) => !hasOwnField(key))
    .map(({ key, field, from, to }) => ({
      key,
      field,
      digest: digestOfValue(to),
      ...(!USER_DATA_KEYS.includes(key) && { from, to }),
    }));
  changeInBatches(diff, differences, (batch) =>
    setMetadata.step(
      { digests: Object.fromEntries(batch.map(({ key, digest }) => [key, digest])) },
      { summary: "change the VM's metadata" },
    ),
  );

  const keyDifferences = SSH_KEYS_KEY in metadata ? [] : sshKeyDifferences(intent, vm.metadata[SSH_KEYS_KEY]);
  compareMembers(diff, keyDifferences, (edits) =>
    setSshKeys.step(edits, { summary: "change the VM's SSH keys" }),
  );

  // It is for the first boot, so a new value would do nothing on this VM.
  if (diff.isEdited('userData')) diff.replace(diff.edit('userData'));
}
