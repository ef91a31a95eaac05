import { CloudError } from '../../plan/errors.ts';

/** Far above any real project. It ends a list that invents new pages for ever. */
export const MAX_PAGES = 4000;

/**
 * Yields each page of a list. One that might be incomplete throws, since absence from it would prove nothing.
 * `name` begins a message, as in "Nova's list of servers".
 */
export async function* pagesOf<Page>(
  name: string,
  read: (cursor: string | undefined) => Promise<Page>,
  nextCursor: (page: Page) => string | undefined,
): AsyncGenerator<Page> {
  const seen = new Set<string>();
  let cursor: string | undefined;
  for (;;) {
    const page = await read(cursor);
    yield page;
    cursor = nextCursor(page);
    if (!cursor) return;
    if (seen.has(cursor))
      throw new CloudError('unavailable', `${name} leads back to a page that it already gave.`);
    if (seen.add(cursor).size > MAX_PAGES) throw new CloudError('unavailable', `${name} does not end.`);
  }
}
