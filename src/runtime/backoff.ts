export interface Backoff {
  firstMs: number;
  longestMs: number;
}

/** Doubles with each failure. `jitter` is from 0 to 1, and takes up to a quarter off so that retries drift apart. */
export function backoffMs({ firstMs, longestMs }: Backoff, failures: number, jitter: number): number {
  return Math.round(Math.min(firstMs * 2 ** (failures - 1), longestMs) * (1 - jitter / 4));
}
