import { timeText } from '../../src/api/calendar.ts';
import type { World } from './world.ts';

const MINUTE_MS = 60_000;

/** A time so many minutes from now on the world's clock, with a cron line that fires daily then. */
export function inMinutes({ clock }: World, minutes: number) {
  const time = new Date((Math.floor(clock.now() / MINUTE_MS) + minutes) * MINUTE_MS);
  return { at: timeText(time.getTime()), cron: `${time.getUTCMinutes()} ${time.getUTCHours()} * * *` };
}

export const skipTo = ({ clock }: World, { at }: { at: string }) =>
  clock.skip(Math.max(Date.parse(at) - clock.now(), 0));
