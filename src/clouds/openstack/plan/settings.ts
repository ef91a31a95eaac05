/** Compares what can be changed without the guest noticing. */
import type { Power, Step } from '../../../api/operation.ts';
import { markOwnDisks } from '../../../plan/disks/ownership.ts';
import { edited, type Edits } from '../../shared/edits.ts';
import { changeInBatches, compareMembers, entryDifferences, tagDifferences } from '../../shared/entries.ts';
import {
  APPROVAL_KEY,
  compareMarkerLabels,
  MARKING_APPROVAL,
  MARKING_RESTORE,
  RESTORED_KEY,
} from '../../shared/markers.ts';
import { isAlike, propertyOf, setMetadata, setPassword, setProperty, setTags } from '../actions/settings.ts';
import { IMPACTS } from '../impacts.ts';
import { PASSWORD_KEY } from '../markers.ts';
import { storageOf } from '../storage.ts';
import type { VmDiff } from './diff.ts';
import { remarking } from './take-over.ts';

/** The states in which Nova changes metadata and tags. */
const WITH_A_HOST: Power[] = ['Running', 'Stopped', 'Paused', 'Suspended'];

function metadataStep(edits: Edits, summary = "change the VM's metadata"): Step {
  const set = edited({}, edits);
  const remove = Object.keys(edits).filter((key) => !Object.hasOwn(set, key));
  return setMetadata.step({ set, remove }, { summary, allowedIn: WITH_A_HOST });
}

export function compareMarker(diff: VmDiff): void {
  const { observed } = diff;
  const parts = [...markOwnDisks(storageOf(observed)), ...remarking(observed)];
  compareMarkerLabels(diff, observed.server.metadata, parts, metadataStep);
}

export const markApproval = (id: string): Step => metadataStep({ [APPROVAL_KEY]: id }, MARKING_APPROVAL);

export const markRestore = (digest: string): Step =>
  metadataStep({ [RESTORED_KEY]: digest }, MARKING_RESTORE);

export function compareProperties(diff: VmDiff): void {
  const { server, intent } = diff.observed;
  for (const property of ['name', 'description', 'hostname'] as const) {
    if (property !== 'name' && !diff.has(property)) continue;
    const value =
      intent.spec[property] ?? (property === 'description' && diff.isRemoved(property) ? '' : undefined);
    const from = propertyOf(server, property);
    if (value === undefined || value === from) continue;
    const steps = [setProperty.step({ property, value }, { summary: `set the VM's ${property}` })];
    diff.change({ field: property, from, to: value, impact: IMPACTS[property], steps });
  }
}

export function compareMetadata(diff: VmDiff): void {
  const { server, intent } = diff.observed;
  const differences = entryDifferences(intent, 'metadata', server.metadata).map((difference) =>
    difference.key === PASSWORD_KEY ? { ...difference, from: undefined } : difference,
  );
  changeInBatches(diff, differences, (batch) =>
    metadataStep(Object.fromEntries(batch.map(({ key, to }) => [key, to]))),
  );
}

export function compareTags(diff: VmDiff): void {
  if (!diff.has('tags')) return;
  const { server, intent } = diff.observed;
  compareMembers(diff, tagDifferences(intent, server.tags, isAlike), (edits) =>
    setTags.step(edits, { summary: "change the VM's tags", allowedIn: WITH_A_HOST }),
  );
}

export function comparePassword(diff: VmDiff): void {
  if (!diff.intent.spec.adminPassword || !diff.isEdited('adminPassword')) return;
  const step = setPassword.step(
    {},
    { summary: 'set the admin password', allowedIn: ['Running'], carries: ['adminPassword'] },
  );
  diff.change({ ...diff.edit('adminPassword'), impact: IMPACTS.adminPassword, steps: [step] });
}
