import { CloudError } from '../../../plan/errors.ts';
import { MAX_PAGES } from '../../shared/rest-client.ts';
import { isObject } from '../../shared/transport.ts';
import { objectsIn } from './catalog.ts';

type Page = Record<string, unknown>;

/** Far above any real project. It ends a list that invents new items for ever. */
const MAX_ITEMS = 500_000;

/** Yields the items of each page. A list that might be incomplete throws: absence from it would prove nothing. */
export async function* pagesOf(
  serviceName: string,
  key: string,
  fetchPage: (marker: string | undefined) => Promise<Page | undefined>,
): AsyncGenerator<unknown[]> {
  const broken = (how: string) => new CloudError('unavailable', `${serviceName}'s list of ${key} ${how}.`);
  const markers = new Set<string>();
  let marker: string | undefined;
  let count = 0;

  for (;;) {
    const page = (await fetchPage(marker)) ?? {};
    const items = page[key];
    if (!Array.isArray(items) || !items.every(isObject)) {
      throw broken('is missing from its reply. Check the endpoint, and any proxy in front of it');
    }
    yield items;
    count += items.length;

    const link = nextLink(page);
    if (link === undefined) return;
    // Behind a proxy the link often has the wrong host or scheme, and it is no place to send a token.
    marker = new URLSearchParams(link.slice(link.indexOf('?') + 1)).get('marker') ?? undefined;
    if (!marker) throw broken('has a next page but no marker for it');
    if (markers.has(marker)) throw broken('leads back to a page that it already gave');
    if (markers.size >= MAX_PAGES || count > MAX_ITEMS) throw broken('does not end');
    markers.add(marker);
  }
}

/** Glance has `next`, the others a list of links, not always named after the key: `volume_type_links`. */
function nextLink(page: Page): string | undefined {
  const links = Object.keys(page).flatMap((name) => (name.endsWith('_links') ? objectsIn(page[name]) : []));
  const link = page.next ?? links.find(({ rel }) => rel === 'next')?.href;
  return typeof link === 'string' && link !== '' ? link : undefined;
}
