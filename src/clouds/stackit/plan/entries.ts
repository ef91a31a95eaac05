/** Compares the marker, the name, the labels and the metadata, which one call changes. */
import type { Step } from '../../../api/operation.ts';
import { markOwnDisks } from '../../../plan/disks/ownership.ts';
import { compareEntryMap } from '../../shared/entries.ts';
import {
  APPROVAL_KEY,
  compareMarkerLabels,
  diskMarker,
  isMarkedBy,
  MARKING_APPROVAL,
  MARKING_RESTORE,
  RESTORED_KEY,
  withoutMarker,
} from '../../shared/markers.ts';
import { AWAKE } from '../actions/action.ts';
import { NOUNS, relabel, type PartKind } from '../actions/parts.ts';
import { update } from '../actions/settings.ts';
import { isMarked, type Dependents } from '../dependents.ts';
import { IMPACTS } from '../impacts.ts';
import { UNMARKING } from '../markers.ts';
import type { VmDiff } from '../observe.ts';
import type { Entries, Labelled } from '../resources.ts';
import { storageOf } from '../storage.ts';
import { ENTRY_FAULTS } from './limits.ts';

/** Moves our marker onto the NICs and public IPs that the VM's former owner made. Only the VM's old marker tells what that is. */
export function remarking(dependents: Dependents): Step[] {
  const { intent, nics, publicIps } = dependents;
  const steps = (kind: PartKind, parts: Labelled[]) =>
    parts
      .filter((part) => isMarked(dependents, part) && !isMarkedBy(part.labels, intent.owner))
      .map(({ id }) =>
        relabel.step(
          { kind, id, edits: diskMarker(intent.owner) },
          { summary: `mark the ${NOUNS[kind]} ${id}` },
        ),
      );
  return [...steps('nics', nics), ...steps('public-ips', publicIps)];
}

/** For a NIC or an address that the spec has come to name. It is the user's from now on, even if we made it. */
export function unmarking(dependents: Dependents, kind: PartKind, part: Labelled): Step[] {
  if (!isMarked(dependents, part)) return [];
  return [
    relabel.step(
      { kind, id: part.id, edits: UNMARKING },
      { summary: `hand over the ${NOUNS[kind]} ${part.id}` },
    ),
  ];
}

export const markApproval = (id: string): Step =>
  update.step({ labels: { [APPROVAL_KEY]: id } }, { summary: MARKING_APPROVAL, allowedIn: AWAKE });

export const markRestore = (digest: string): Step =>
  update.step({ labels: { [RESTORED_KEY]: digest } }, { summary: MARKING_RESTORE, allowedIn: AWAKE });

export function compareEntries(diff: VmDiff): void {
  const { intent, vm } = diff.observed;
  const parts = [...markOwnDisks(storageOf(diff.observed)), ...remarking(diff.observed)];
  compareMarkerLabels(diff, vm.labels, parts, (labels, summary) =>
    update.step({ labels }, { summary, allowedIn: AWAKE }),
  );

  const { name = vm.raw.name } = intent.spec;
  if (name !== vm.raw.name) {
    const steps = [update.step({ name }, { summary: 'rename the VM', allowedIn: AWAKE })];
    diff.change({ field: 'name', from: vm.raw.name, to: name, impact: IMPACTS.name, steps });
  }
  for (const collection of ['labels', 'metadata'] as const) {
    const summary = `change the VM's ${collection}`;
    compareEntryMap(diff, collection, vm[collection], (edits) =>
      update.step({ [collection]: edits }, { summary, allowedIn: AWAKE }),
    );
  }
}

/** Those that a user could have written. STACKIT's own services write others, which its API would not take. */
export function writableEntries(collection: 'labels' | 'metadata', entries: Entries = {}): Entries {
  return Object.fromEntries(
    Object.entries(withoutMarker(entries)).filter(([key, value]) => !ENTRY_FAULTS[collection](key, value)),
  );
}
