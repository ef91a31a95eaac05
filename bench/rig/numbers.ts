export const range = (count: number, from = 0) => Array.from({ length: count }, (_, index) => from + index);

export const mean = (values: number[]) => values.reduce((sum, value) => sum + value, 0) / values.length;

export function quantile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

/** Adds up the matching series of a page of Prometheus metrics. */
export function sumOf(metrics: string, series: RegExp): number {
  const lines = metrics.split('\n').filter((line) => !line.startsWith('#') && series.test(line));
  return lines.reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(' '))), 0);
}

export async function timeMs(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return performance.now() - startedAt;
}
