/** Compares the marker, the labels, and all that lives in the metadata. */
import type { Step } from '../../../api/operation.ts';
import { markOwnDisks } from '../../../plan/disks/ownership.ts';
import { removedKeys } from '../../../plan/fields.ts';
import { digestOfValue, edited, hasEdits, USER_DATA_KEYS } from '../../shared/edits.ts';
import { changeInBatches, entryDifferences, SSH_KEYS_KEY, sshKeyDifferences } from '../../shared/entries.ts';
import { APPROVAL_KEY, markerEdits, MARKING_APPROVAL, withoutMarker } from '../../shared/markers.ts';
import { setLabels, setMetadata, setSshKeys } from '../actions/settings.ts';
import { storageOf } from '../storage.ts';
import type { Diff, VmDiff } from './diff.ts';

export function compareMarker(diff: VmDiff): void {
  const { observed } = diff;
  const edits = markerEdits(observed.intent.owner);
  const step = setLabels.step({ edits }, { summary: "write Drover's marker on the VM" });
  diff.mark([...markOwnDisks(storageOf(observed)), ...(hasEdits(observed.vm.labels, edits) ? [] : [step])]);
}

export const markApproval = (id: string): Step =>
  setLabels.step({ edits: { [APPROVAL_KEY]: id } }, { summary: MARKING_APPROVAL });

export function compareLabels(diff: VmDiff): void {
  changeInBatches(diff, entryDifferences(diff.intent, 'labels', diff.observed.vm.labels), (batch) =>
    setLabels.step(
      { edits: Object.fromEntries(batch.map(({ key, to }) => [key, to ?? null])) },
      { summary: "change the VM's labels" },
    ),
  );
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
  changeInBatches(diff, keyDifferences, (batch) => {
    const lines = (state: string) => batch.filter(({ to }) => to === state).map(({ line }) => line);
    return setSshKeys.step(
      { add: lines('present'), remove: lines('absent') },
      { summary: "change the VM's SSH keys" },
    );
  });

  // It is for the first boot, so a new value would do nothing on this VM.
  if (diff.isEdited('userData')) diff.replace(diff.edit('userData'));
}

/** A new VM's labels: the spec's, over those that others gave its predecessor. */
export function creationLabels({ intent, observed: { vm } }: Diff): Record<string, string> {
  const removed = Object.fromEntries(removedKeys(intent, 'labels').map((key) => [key, null]));
  return edited(withoutMarker(vm?.labels ?? {}), { ...removed, ...intent.spec.labels });
}
