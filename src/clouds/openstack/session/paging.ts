import { CloudError } from '../../../plan/errors.ts';
import { pagesOf } from '../../shared/paging.ts';
import * as is from '../../shared/schema.ts';

/** Far above any real project. It ends a list that invents new items for ever. */
const MAX_ITEMS = 500_000;

const links = is.nullable(is.list(is.shape({ rel: is.text, href: is.text })));

/** Glance has `next`, the others a list of links, not always named after the key: `volume_type_links`. */
type Page = { next?: string } & Record<`${string}_links`, is.Static<typeof links>>;

/** Yields the items under `key` of each page. */
export async function* itemPages<Item>(
  serviceName: string,
  key: string,
  item: is.Schema<Item>,
  read: <Body>(schema: is.Schema<Body>, marker: string | undefined) => Promise<Body>,
): AsyncGenerator<Item[]> {
  const name = `${serviceName}'s list of ${key}`;
  const schema = is.typed<Page & Record<string, unknown>>({
    ...is.shape({ [key]: is.list(item), 'next?': is.text }),
    patternProperties: { _links$: links },
  });
  let count = 0;
  for await (const page of pagesOf(
    name,
    (marker) => read(schema, marker),
    (each) => nextMarker(name, each),
  )) {
    const items = page[key] as Item[]; // The schema requires it.
    count += items.length;
    if (count > MAX_ITEMS) throw new CloudError('unavailable', `${name} does not end.`);
    yield items;
  }
}

function nextMarker(name: string, page: Page): string | undefined {
  const linkKeys = Object.keys(page).filter((key): key is `${string}_links` => key.endsWith('_links'));
  const link =
    page.next ?? linkKeys.flatMap((key) => page[key] ?? []).find(({ rel }) => rel === 'next')?.href;
  if (!link) return undefined;
  // Behind a proxy the link often has the wrong host or scheme, so only its marker is used.
  const marker = new URLSearchParams(link.slice(link.indexOf('?') + 1)).get('marker');
  if (marker) return marker;
  throw new CloudError('unavailable', `${name} has a next page but no marker for it.`);
}
