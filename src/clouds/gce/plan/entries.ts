/** Compares the marker, labels, metadata, SSH keys and tags. All of them change without the guest noticing. */
import type { Step } from '../../../api/operation.ts';
import { markOwnDisks } from '../../../plan/disks/ownership.ts';
import { entryField, NOT_SHOWN, removedKeys } from '../../../plan/fields.ts';
import { digestOfValue } from '../../shared/edits.ts';
import {
  changeInBatches,
  compareEntryMap,
  compareMembers,
  entryDifferences,
  memberDifferences,
  SSH_KEYS_KEY,
  sshKeyDifferences,
} from '../../shared/entries.ts';
import { APPROVAL_KEY, compareMarkerLabels, MARKING_APPROVAL } from '../../shared/markers.ts';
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

export const markApproval = (id: string): Step =>
  setLabels.step({ edits: { [APPROVAL_KEY]: id } }, { summary: MARKING_APPROVAL, allowedIn: AT_REST });

export function compareEntries(diff: VmDiff): void {
  const { vm, intent } = diff.observed;
  compareMarkerLabels(diff, vm.labels, markOwnDisks(storageOf(diff.observed)), (edits, summary) =>
    setLabels.step({ edits }, { summary, allowedIn: AT_REST }),
  );
  compareEntryMap(diff, 'labels', vm.labels, (edits) =>
    setLabels.step({ edits }, writing("the VM's labels")),
  );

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
  compareMembers(diff, sshKeyDifferences(intent, vm.metadata[SSH_KEYS_KEY]), (edits) =>
    setSshKeys.step(edits, writing("the VM's SSH keys")),
  );

  const missing = (intent.spec.tags ?? []).filter((tag) => !vm.tags.includes(tag));
  const unwanted = removedKeys(intent, 'tags').filter((tag) => vm.tags.includes(tag));
  const tags = memberDifferences(missing, unwanted, (tag) => entryField('tags', tag));
  compareMembers(diff, tags, (edits) => setTags.step(edits, writing("the VM's tags")));
}
