export const DURATION_PATTERN = '^[1-9][0-9]{0,5}(d|h|m|s|ms)([0-9]{1,6}(h|m|s|ms))*$';

const UNIT_MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** Reads a duration that the schema has accepted, such as `1h30m`. */
export function durationMs(duration: string): number {
  return [...duration.matchAll(/(\d+)(ms|d|h|m|s)/g)].reduce(
    (sum, [, count, unit]) => sum + Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS],
    0,
  );
}

/** Such as `1h30m`. Empty for none. */
export function durationText(ms: number): string {
  let left = Math.round(ms);
  const parts = Object.entries(UNIT_MS).map(([unit, unitMs]) => {
    const count = Math.floor(left / unitMs);
    left -= count * unitMs;
    return count > 0 ? `${count}${unit}` : '';
  });
  return parts.join('');
}
