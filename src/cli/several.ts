import { Readable } from 'node:stream';

const AT_ONCE = 8;

/** Like `Promise.all` over `map`, but with a limit on how many run at once. */
export function severalAtATime<Item extends object | string, Result extends object>(
  items: Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  return Readable.from(items).map(work, { concurrency: AT_ONCE }).toArray() as Promise<Result[]>;
}
