const UNIT_MS = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** Reads a duration that the schema has accepted, such as `1h30m`. */
export function durationMs(duration: string): number {
  return [...duration.matchAll(/(\d+)(ms|h|m|s)/g)].reduce(
    (sum, [, count, unit]) => sum + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS],
    0,
  );
}
