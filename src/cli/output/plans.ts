/** How a plan looks on a terminal, in every command that shows one. */
import type { Plan } from '../../api/instance-status.ts';
import type { Impact, PlannedChange } from '../../api/operation.ts';
import { keptForText } from '../../plan/snapshots/taking.ts';
import type { Span, Style, Terminal } from './terminal.ts';

const COLOURS: Record<Impact, Style> = {
  Live: 'green',
  Restart: 'yellow',
  Rebuild: 'red',
  Replace: 'red',
  Delete: 'red',
};

export function valueText(value: string | undefined): string {
  return value === undefined ? '(none)' : value === '' ? '""' : value;
}

export const impactText = ({ impact, drift }: PlannedChange) => (drift ? `${impact} (drift)` : impact);

/** Each with whether it tells of something that is saved. `quote` is for the text from the plan. */
export function savingLines(snapshot: Plan['snapshot'], quote = (text: string) => text): [boolean, string][] {
  const { saves = [], omits = [], keepFor } = snapshot ?? {};
  return [
    ...saves.map((what): [boolean, string] => [
      true,
      `Saves ${quote(what)} first, and keeps that ${keptForText(keepFor)}`,
    ]),
    ...omits.map((what): [boolean, string] => [false, `Cannot save ${quote(what)}`]),
  ];
}

export function showPlan(
  terminal: Terminal,
  { changes, erases = [], keeps = [], warnings = [], snapshot }: Plan,
): void {
  const rows = changes.map((change): Span[] => [
    [COLOURS[change.impact], impactText(change)],
    change.field,
    (change.from ?? change.to) === undefined ? '' : `${valueText(change.from)} -> ${valueText(change.to)}`,
  ]);
  terminal.table(rows, '    ');
  for (const loss of erases) terminal.line('    ', [['bold', 'red'], `Erases ${loss}`]);
  for (const [isSaved, line] of savingLines(snapshot))
    terminal.line('    ', [isSaved ? 'green' : 'red', line]);
  for (const warning of warnings) terminal.line('    ', ['yellow', warning]);
  for (const disk of keeps) terminal.line(`    Keeps ${disk}`);
}

export const MOST_SHOWN_WHOLE = 3;

/** Many are one table. Nothing that is changed or erased is left out of it. */
export function showPlans(terminal: Terminal, plans: { title: string; plan: Plan }[]): void {
  if (plans.length <= MOST_SHOWN_WHOLE) {
    for (const { title, plan } of plans) {
      terminal.line(['bold', title], `: plan ${plan.id ?? ''}`);
      showPlan(terminal, plan);
    }
    return;
  }
  const rows = plans.map(({ title, plan: { id = '', impact, changes, erases = [], snapshot } }): Span[] => {
    const saved = snapshot?.saves.length ?? 0;
    const changed = changes.map(
      ({ field, to, drift }) =>
        field + (to === undefined ? '' : ` -> ${valueText(to)}`) + (drift ? ' (drift)' : ''),
    );
    const copy: Span =
      saved === erases.length ? (saved > 0 ? 'yes' : '-') : ['red', saved > 0 ? 'partly' : 'no'];
    return [title, id, [COLOURS[impact], impact], changed.join(', '), copy, erases.join(', ') || '-'];
  });
  terminal.table([['NAME', 'PLAN', 'IMPACT', 'CHANGES', 'SAVED', 'ERASES'], ...rows]);
}
