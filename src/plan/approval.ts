import type { Plan } from '../api/instance-status.ts';
import type { Impact, PlannedChange } from '../api/operation.ts';
import type { Change } from './cloud.ts';
import { digest } from './digest.ts';
import { describeLoss } from './disks/losses.ts';
import { snapshotPlan, type Taking } from './snapshots/taking.ts';
import { annotateCommand, stalled, type Subject, type Verdict } from './verdict.ts';

const IMPACTS: Impact[] = ['Live', 'Restart', 'Rebuild', 'Replace', 'Delete'];
const MAX_CHANGES_NAMED = 4;
const MAX_SHOWN_LENGTH = 300;

export function lossesOf(changes: Change[]): string[] {
  return [...new Set(changes.flatMap(({ erases = [] }) => erases.map(describeLoss)))];
}

/**
 * Names exactly these changes to exactly this VM. The last id used goes in too,
 * so an approval that stays in Git never matches a later plan.
 */
export function planId(vmId: string | undefined, gated: Change[], lastUsed: string | undefined): string {
  const changes = gated
    .map(({ field, from, to, impact }) => JSON.stringify([field, from, to, impact]))
    .sort();
  return digest([vmId ?? '', changes, lossesOf(gated).sort(), lastUsed ?? ''], 12);
}

export function isApproved(id: string, annotation: string | undefined): boolean {
  return annotation?.split(',').some((approved) => approved.trim() === id) ?? false;
}

export function planOf(
  changes: Change[],
  isDrift: (change: Change) => boolean,
  id?: string,
  taking?: Taking,
): Plan | undefined {
  const impact = IMPACTS.findLast((worst) => changes.some((change) => change.impact === worst));
  if (!impact) return undefined;
  const erases = lossesOf(changes);
  return {
    id,
    impact,
    erases: erases.length > 0 ? erases : undefined,
    snapshot: snapshotPlan(taking),
    changes: changes.map((change): PlannedChange => ({
      field: change.field,
      from: change.from?.slice(0, MAX_SHOWN_LENGTH),
      to: change.to?.slice(0, MAX_SHOWN_LENGTH),
      impact: change.impact,
      drift: isDrift(change) || undefined,
    })),
  };
}

/** Such as "machineType from small to medium, tags[web]". */
export function summaryOf(changes: Pick<Change, 'field' | 'from' | 'to'>[]): string {
  const shown = (word: string, value: string | undefined) => (value ? ` ${word} ${value.slice(0, 80)}` : '');
  const named = changes
    .slice(0, MAX_CHANGES_NAMED)
    .map(({ field, from, to }) => field + shown('from', to && from) + shown('to', to));
  const more = changes.length - named.length;
  return named.join(', ') + (more > 0 ? ` and ${more} more` : '');
}

export function awaitingApproval(
  subject: Subject,
  id: string,
  what: string,
  changes: Change[],
  note?: string,
): Verdict {
  const losses = lossesOf(changes);
  const erases = losses.length > 0 ? ` It erases ${losses.join(', ')}.` : '';
  return stalled(
    'AwaitingApproval',
    `Plan ${id} would ${what}.${erases}${note ? ` ${note}` : ''} To approve it: ${annotateCommand(subject, 'approve', id)}`,
  );
}
