/** Compares the marker, labels, metadata, SSH keys and tags. All of them change without the guest noticing. */
import type { Step } from '../../../api/operation.ts';
import { markOwnDisks } from '../../../plan/disks/ownership.ts';
import { entryField, NOT_SHOWN, removedKeys } from '../../../plan/fields.ts';
import { digestOfValue, hasEdits } from '../../shared/edits.ts';
import { changeInBatches, entryDifferences, SSH_KEYS_KEY, sshKeyDifferences } from '../../shared/entries.ts';
import { APPROVAL_KEY, markerEdits, MARKING_APPROVAL } from '../../shared/markers.ts';
import { AT_REST } from '../actions/action.ts';
import { setLabels, setMetadata, setSshKeys, setTags } from '../actions/entries.ts';
import { storageOf } from '../storage.ts';
import type { VmDiff } from './diff.ts';

const MAX_PLAIN_VALUE_LENGTH = 255;

/** Whether a value of the metadata may go into the status. Scripts and long values often hold secrets. */
const isPlain = (key: string, value: string) =>
  key === SSH_KEYS_KEY || (value.length <= MAX_PLAIN_VALUE_LENGTH && !/script|user-data/.test(key));

export const shownValue = (key: string, value: string) => (isPlain(key, value) ? value : NOT_SHOWN);

const writing = (what: string) => ({ summary: `write ${what}`, allowedIn: AT_REST });

export function compareMarker(diff: VmDiff): void {
  const { vm, intent } = diff.observed;
  const edits = markerEdits(intent.owner);
  const step = setLabels.step({ edits }, writing("Drover's marker on the VM"));
  diff.mark([...markOwnDisks(storageOf(diff.observed)), ...(hasEdits(vm.labels, edits) ? [] : [step])]);
}

export const markApproval = (id: string): Step =>
  setLabels.step({ edits: { [APPROVAL_KEY]: id } }, { summary: MARKING_APPROVAL, allowedIn: AT_REST });

function setEdits<T extends { to?: string }>(batch: T[], memberOf: (difference: T) => string) {
  const members = (to: string) => batch.filter((difference) => difference.to === to).map(memberOf);
  return { add: members('present'), remove: members('absent') };
}

function tagDifferences({ intent, observed: { vm } }: VmDiff) {
  const difference = (tag: string, from: string, to: string) => ({
    tag,
    field: entryField('tags', tag),
    from,
    to,
  });
  const missing = (intent.spec.tags ?? []).filter((tag) => !vm.tags.includes(tag));
  const unwanted = removedKeys(intent, 'tags').filter((tag) => vm.tags.includes(tag));
  return [
    ...missing.map((tag) => difference(tag, 'absent', 'present')),
    ...unwanted.map((tag) => difference(tag, 'present', 'absent')),
  ];
}

export function compareEntries(diff: VmDiff): void {
  const { vm, intent } = diff.observed;
  changeInBatches(diff, entryDifferences(intent, 'labels', vm.labels), (batch) => {
    const edits = Object.fromEntries(batch.map(({ key, to }) => [key, to ?? null]));
    return setLabels.step({ edits }, writing("the VM's labels"));
  });

  const metadata = entryDifferences(intent, 'metadata', vm.metadata).map(({ key, field, from, to }) => ({
    key,
    field,
    digest: digestOfValue(to),
    from: from && shownValue(key, from),
    to: to && shownValue(key, to),
  }));
  changeInBatches(diff, metadata, (batch) => {
    const digests = Object.fromEntries(batch.map(({ key, digest }) => [key, digest]));
    return setMetadata.step({ digests }, writing("the VM's metadata"));
  });

  changeInBatches(diff, sshKeyDifferences(intent, vm.metadata[SSH_KEYS_KEY]), (batch) =>
    setSshKeys.step(
      setEdits(batch, ({ line }) => line),
      writing("the VM's SSH keys"),
    ),
  );
  changeInBatches(diff, tagDifferences(diff), (batch) =>
    setTags.step(
      setEdits(batch, ({ tag }) => tag),
      writing("the VM's tags"),
    ),
  );
}
