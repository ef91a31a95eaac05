/** Compares the marker, the labels, and all that lives in the metadata. */
import type { Step } from '../../../api/operation.ts';
import { OWNER_FIELD } from '../../../plan/cloud.ts';
import { removedKeys } from '../../../plan/fields.ts';
import { isSameOwner, ownerIn } from '../../../plan/owner.ts';
import { digestOfValue, edited, hasEdits, USER_DATA_KEYS } from '../../shared/edits.ts';
import { changeInBatches, entryDifferences, SSH_KEYS_KEY, sshKeyDifferences } from '../../shared/entries.ts';
import {
  APPROVAL_KEY,
  diskMarker,
  markerEdits,
  MARKING_APPROVAL,
  withoutMarker,
} from '../../shared/markers.ts';
import { updateDisk } from '../actions/disks.ts';
import { setLabels, setMetadata, setSshKeys } from '../actions/settings.ts';
import { roleOf, type Holdings } from '../survey.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

/** Moves our marker onto the disks that the VM's former owner made. Only the VM's old marker tells which those are. */
export function remarking(holdings: Holdings): Step[] {
  const { owner } = holdings.intent;
  return holdings.disks
    .filter((disk) => roleOf(holdings, disk) && !isSameOwner(ownerIn(disk.labels ?? {}), owner))
    .map(({ id }) =>
      updateDisk.step({ disk: { id }, labels: diskMarker(owner) }, { summary: `mark the disk ${id}` }),
    );
}

export function compareMarker(sheet: Comparing): void {
  const { survey } = sheet;
  const edits = markerEdits(survey.intent.owner);
  if (hasEdits(survey.vm.labels, edits)) return;
  const step = setLabels.step({ edits }, { summary: "write Drover's marker on the VM" });
  sheet.changes.push({ field: OWNER_FIELD, impact: 'Live', steps: [...remarking(survey), step] });
}

export const markApproval = (id: string): Step =>
  setLabels.step({ edits: { [APPROVAL_KEY]: id } }, { summary: MARKING_APPROVAL });

export function compareLabels(sheet: Comparing): void {
  changeInBatches(sheet, entryDifferences(sheet.intent, 'labels', sheet.survey.vm.labels), (batch) =>
    setLabels.step(
      { edits: Object.fromEntries(batch.map(({ key, to }) => [key, to ?? null])) },
      { summary: "change the VM's labels" },
    ),
  );
}

export function compareMetadata(sheet: Comparing): void {
  const { intent, vm } = sheet.survey;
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
  changeInBatches(sheet, differences, (batch) =>
    setMetadata.step(
      { digests: Object.fromEntries(batch.map(({ key, digest }) => [key, digest])) },
      { summary: "change the VM's metadata" },
    ),
  );

  const keyDifferences = SSH_KEYS_KEY in metadata ? [] : sshKeyDifferences(intent, vm.metadata[SSH_KEYS_KEY]);
  changeInBatches(sheet, keyDifferences, (batch) => {
    const lines = (state: string) => batch.filter(({ to }) => to === state).map(({ line }) => line);
    return setSshKeys.step(
      { add: lines('present'), remove: lines('absent') },
      { summary: "change the VM's SSH keys" },
    );
  });

  // It is for the first boot, so a new value would do nothing on this VM.
  if (sheet.isEdited('userData')) sheet.replace(sheet.edit('userData'));
}

/** A new VM's labels: the spec's, over those that others gave its predecessor. */
export function creationLabels({ intent, survey: { vm } }: Worksheet): Record<string, string> {
  const removed = Object.fromEntries(removedKeys(intent, 'labels').map((key) => [key, null]));
  return edited(withoutMarker(vm?.labels ?? {}), { ...removed, ...intent.spec.labels });
}
