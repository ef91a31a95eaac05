/** One line of the table. */
export interface Figure {
  name: string;
  value: number;
  unit: string;
  /** The same work by bare calls, in the same unit. */
  floor?: number;
  /** The target, where there is one. */
  atMost?: number;
}

const withUnit = (value: number | undefined, unit: string) =>
  value === undefined ? '' : `${value.toLocaleString('en', { maximumSignificantDigits: 3 })} ${unit}`.trim();

function row({ name, value, unit, floor, atMost }: Figure): string {
  const verdict = atMost === undefined ? '' : value <= atMost ? 'met' : '**missed**';
  return `| ${[name, ...[value, floor, atMost].map((each) => withUnit(each, unit)), verdict].join(' | ')} |`;
}

/** Prints a Markdown table, each row as soon as it is known. */
export function startTable(): (figure: Figure) => void {
  console.log('| Figure | Measured | Floor | Target, at most | |\n| --- | --: | --: | --: | --- |');
  return (figure) => console.log(row(figure));
}
