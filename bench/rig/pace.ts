import { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';

/** As many as the operator has connections to the API server. */
const AT_ONCE = 32;
/** Only there to end a run that would otherwise hang. */
const PATIENCE_MS = 3_600_000;

export function inBulk<T>(items: T[], work: (item: T) => Promise<unknown>, concurrency = AT_ONCE) {
  return Readable.from(items).forEach(work, { concurrency });
}

/** Starts each piece on time, however long the earlier ones take, so that a stall costs every sample in it. */
export function evenly<T, R>(items: T[], everyMs: number, work: (item: T) => Promise<R>): Promise<R[]> {
  return Promise.all(items.map((item, index) => delay(index * everyMs).then(() => work(item))));
}

export async function until(what: string, holds: () => boolean | Promise<boolean>, everyMs = 50) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await holds())) {
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
    await delay(everyMs);
  }
}
