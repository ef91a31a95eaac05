/** How a plan looks on a terminal, in every command that shows one. */
import type { Plan } from '../../api/instance-status.ts';
import type { Impact, PlannedChange } from '../../api/operation.ts';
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

export function showPlan(terminal: Terminal, { changes, erases = [], keeps = [] }: Plan): void {
  const rows = changes.map((change): Span[] => [
    [COLOURS[change.impact], impactText(change)],
    change.field,
    (change.from ?? change.to) === undefined ? '' : `${valueText(change.from)} -> ${valueText(change.to)}`,
  ]);
  terminal.table(rows, '    ');
  for (const loss of erases) terminal.line('    ', [['bold', 'red'], `Erases ${loss}`]);
  for (const disk of keeps) terminal.line(`    Keeps ${disk}`);
}
