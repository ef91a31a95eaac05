export interface Backoff {
  firstMs: number;
  longestMs: number;
}

/** Doubles with each failure. Up to a quarter is taken off at random, so that retries drift apart. */
export function backoffMs({ firstMs, longestMs }: Backoff, failures: number, random = Math.random): number {
  return Math.round(Math.min(firstMs * 2 ** (failures - 1), longestMs) * (1 - random() / 4));
}
