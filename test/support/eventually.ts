import { setTimeout as delay } from 'node:timers/promises';
import { isRealCloud } from './cloud-names.ts';

/** Only there to end a test that would otherwise hang. */
export const PATIENCE_MS = Number(process.env.DROVER_TEST_PATIENCE_MS ?? (isRealCloud ? 300_000 : 120_000));

/** Runs `attempt` until it stops throwing, and gives its result. Throws its last error if it never does. */
export async function eventually<T>(
  attempt: () => T | Promise<T>,
  everyMs = isRealCloud ? 250 : 25,
): Promise<T> {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await delay(everyMs);
  }
}
