/** Compares what can be changed without the guest noticing. */
import type { Power, Step } from '../../../api/operation.ts';
import { markOwnDisks } from '../../../plan/disks/ownership.ts';
import { entryField, removedKeys } from '../../../plan/fields.ts';
import { MARKER_KEYS, markerOf } from '../../../plan/owner.ts';
import { changeInBatches, entryDifferences } from '../../shared/entries.ts';
import { APPROVAL_KEY, MARKING_APPROVAL } from '../../shared/markers.ts';
import { hasTag, propertyOf, setMetadata, setPassword, setProperty, setTags } from '../actions/settings.ts';
import { IMPACTS } from '../impacts.ts';
import { PASSWORD_KEY } from '../markers.ts';
import { storageOf } from '../storage.ts';
import type { VmDiff } from './diff.ts';
import { remarking } from './take-over.ts';

/** The states in which Nova changes metadata and tags. */
const WITH_A_HOST: Power[] = ['Running', 'Stopped', 'Paused', 'Suspended'];

export function compareMarker(diff: VmDiff): void {
  const { observed } = diff;
  const { server, intent } = observed;
  const marker = markerOf(intent.owner);
  const isStale = (key: string) => server.metadata[key] !== marker[key];
  const stale = Object.values(MARKER_KEYS).filter(isStale);
  const step = setMetadata.step(
    { set: marker, remove: stale.filter((key) => !(key in marker)) },
    { summary: "write Drover's marker on the VM", allowedIn: WITH_A_HOST },
  );
  diff.mark([
    ...markOwnDisks(storageOf(observed)),
    ...remarking(observed),
    ...(stale.length > 0 ? [step] : []),
  ]);
}

export const markApproval = (id: string): Step =>
  setMetadata.step(
    { set: { [APPROVAL_KEY]: id }, remove: [] },
    { summary: MARKING_APPROVAL, allowedIn: WITH_A_HOST },
  );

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
    setMetadata.step(
      {
        set: Object.fromEntries(batch.flatMap(({ key, to }) => (to === undefined ? [] : [[key, to]]))),
        remove: batch.filter(({ to }) => to === undefined).map(({ key }) => key),
      },
      { summary: "change the VM's metadata", allowedIn: WITH_A_HOST },
    ),
  );
}

export function compareTags(diff: VmDiff): void {
  if (!diff.has('tags')) return;
  const { server, intent } = diff.observed;
  const { tags = [] } = intent.spec;
  const unwanted = removedKeys(intent, 'tags').filter((tag) => server.tags.includes(tag));
  const staying = { tags: server.tags.filter((tag) => !unwanted.includes(tag)) };
  const missing = tags.filter((tag) => !hasTag(staying, tag));
  const differences = [
    ...missing.map((tag) => ({ tag, field: entryField('tags', tag), from: 'absent', to: 'present' })),
    ...unwanted.map((tag) => ({ tag, field: entryField('tags', tag), from: 'present', to: 'absent' })),
  ];
  changeInBatches(diff, differences, (batch) => {
    const among = (group: string[]) => batch.map(({ tag }) => tag).filter((tag) => group.includes(tag));
    return setTags.step(
      { add: among(missing), remove: among(unwanted) },
      { summary: "change the VM's tags", allowedIn: WITH_A_HOST },
    );
  });
}

export function comparePassword(diff: VmDiff): void {
  if (!diff.intent.spec.adminPassword || !diff.isEdited('adminPassword')) return;
  const step = setPassword.step(
    {},
    { summary: 'set the admin password', allowedIn: ['Running'], carries: ['adminPassword'] },
  );
  diff.change({ ...diff.edit('adminPassword'), impact: IMPACTS.adminPassword, steps: [step] });
}
