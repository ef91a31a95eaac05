/** `2030-01-02T03:04:05Z` */
export function zuluTime(timeMs: number): string {
  return `${new Date(timeMs).toISOString().slice(0, 19)}Z`;
}

/** `2030-01-02T03:04:05.000000`: UTC, though it does not say so. */
export function naiveTime(timeMs: number | undefined): string | null {
  return timeMs === undefined ? null : zuluTime(timeMs).replace('Z', '.000000');
}

/** Text compares as in MariaDB's default collation, which ignores case. */
export function sameText(left: string, right: string): boolean {
  return left.toLowerCase() === right.toLowerCase();
}

export function compareText(left: string, right: string): number {
  return left < right ? -1 : Number(left > right);
}

/** Python's `repr`, with which the services quote their input. */
export function pythonRepr(value: unknown): string {
  if (value === null || value === undefined) return 'None';
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (typeof value === 'string') {
    const escaped = JSON.stringify(value).slice(1, -1).replaceAll('\\"', '"');
    return value.includes("'") && !value.includes('"')
      ? `"${escaped}"`
      : `'${escaped.replaceAll("'", "\\'")}'`;
  }
  if (Array.isArray(value)) return `[${value.map(pythonRepr).join(', ')}]`;
  if (typeof value !== 'object') return JSON.stringify(value);
  const entries = Object.entries(value).map(([key, item]) => `${pythonRepr(key)}: ${pythonRepr(item)}`);
  return `{${entries.join(', ')}}`;
}
