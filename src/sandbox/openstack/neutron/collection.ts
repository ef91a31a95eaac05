import type { Routes } from '../../simulator/router.ts';
import { NO_CONTENT, ok, readBody, type Call } from '../call.ts';
import { refuse } from '../errors.ts';
import { compareText, pythonRepr, sameText } from '../formats.ts';
import { pathWithMarker } from '../paging.ts';
import { list, text, wrapped } from '../schema.ts';
import type { FixedIp, Resource } from './model.ts';

/** What differs between Neutron's kinds of resource. Listing, showing and tagging are the same for all. */
export interface Collection<Row extends Resource> {
  path: string;
  /** The key of one resource in a body. */
  key: string;
  filters: string[];
  /** At least the rows that the request could match. */
  candidates: (call: Call) => Row[];
  find: (call: Call, id: string) => Row;
  view?: (call: Call, row: Row) => object;
  create: (call: Call) => Row;
  update: (call: Call, row: Row) => void;
  remove: (call: Call, row: Row) => void;
}

const NOT_FILTERS = ['fields', 'limit', 'marker', 'page_reverse', 'sort_key', 'sort_dir', 'verbose'];
const TAG_FILTERS = ['tags', 'tags-any', 'not-tags', 'not-tags-any'];
const COMMON_FILTERS = ['id', 'project_id', 'tenant_id', 'description', 'revision_number', ...TAG_FILTERS];
const tagsBody = wrapped('tags', list(text({ max: 255 })));

export function collectionRoutes<Row extends Resource>(collection: Collection<Row>): Routes<Call> {
  const { path, key, find } = collection;
  const one = (call: Call, row: Row) => ({ [key]: present(collection, call, row) });
  const retag = (call: Call, id: string, change: (tags: string[]) => string[]) => {
    const row = find(call, id);
    row.tags = [...new Set(change(row.tags))];
    return { tags: row.tags };
  };
  return {
    [`GET ${path}`]: (call) => ok(listRows(collection, call)),
    [`POST ${path}`]: (call) => ({ status: 201, body: one(call, collection.create(call)) }),
    [`GET ${path}/:id`]: (call, id) => ok(one(call, find(call, id))),
    [`PUT ${path}/:id`]: (call, id) => {
      const row = find(call, id);
      collection.update(call, row);
      return ok(one(call, row));
    },
    [`DELETE ${path}/:id`]: (call, id) => {
      collection.remove(call, find(call, id));
      return NO_CONTENT;
    },
    [`GET ${path}/:id/tags`]: (call, id) => ok({ tags: find(call, id).tags }),
    [`PUT ${path}/:id/tags`]: (call, id) => ok(retag(call, id, () => readBody(call, tagsBody))),
    [`PUT ${path}/:id/tags/:tag`]: (call, id, tag) => {
      retag(call, id, (tags) => [...tags, tag]);
      return { status: 201 };
    },
    [`DELETE ${path}/:id/tags/:tag`]: (call, id, tag) => {
      if (!find(call, id).tags.includes(tag)) refuse(404, `Tag ${tag} could not be found.`, 'TagNotFound');
      retag(call, id, (tags) => tags.filter((other) => other !== tag));
      return NO_CONTENT;
    },
  };
}

function present<Row extends Resource>(collection: Collection<Row>, call: Call, row: Row): object {
  const view = collection.view?.(call, row) ?? row;
  const fields = call.request.query.getAll('fields').filter(Boolean);
  // A copy, since the reply may be held back while the row changes.
  if (fields.length === 0) return { ...view };
  return Object.fromEntries(Object.entries(view).filter(([name]) => fields.includes(name)));
}

function listRows<Row extends Resource>(collection: Collection<Row>, call: Call) {
  const { request } = call;
  const { query } = request;
  const names = [...new Set(query.keys())].filter((name) => !NOT_FILTERS.includes(name));
  const unknown = names.filter(
    (name) => !COMMON_FILTERS.includes(name) && !collection.filters.includes(name),
  );
  if (unknown.length > 0) refuse(400, `${pythonRepr(unknown)} is invalid attribute for filtering`);
  const filters = names.map((name) => filterOn(name, query.getAll(name)));

  const limit = limitOf(call);
  const backwards = sameText(query.get('page_reverse') ?? '', 'true');
  const direction = backwards ? -1 : 1;
  const marker = limit === Infinity ? null : query.get('marker');
  if (marker) collection.find(call, marker);
  const page = collection
    .candidates(call)
    .filter(
      (row) => (!marker || compareText(row.id, marker) === direction) && filters.every((test) => test(row)),
    )
    .sort((left, right) => direction * compareText(left.id, right.id))
    .slice(0, limit);
  if (backwards) page.reverse();

  const plural = `${collection.key}s`;
  const rows = { [plural]: page.map((row) => present(collection, call, row)) };
  if (limit === Infinity) return rows;
  const next = { rel: 'next', href: request.root + pathWithMarker(request, page.at(-1)?.id) };
  const earlier = new URL(request.root + pathWithMarker(request, page[0]?.id));
  earlier.searchParams.set('page_reverse', 'True');
  const previous = { rel: 'previous', href: earlier.href };
  return { ...rows, [`${plural}_links`]: page.length === limit ? [next, previous] : [previous] };
}

function limitOf({ request, cloud }: Call): number {
  const asked = request.query.get('limit') ?? '0';
  if (!/^\d+$/.test(asked)) {
    refuse(400, `Bad limit request: Limit must be an integer 0 or greater and not '${asked}'.`, 'BadRequest');
  }
  return Math.min(Number(asked) || Infinity, cloud.settings.pageSize ?? Infinity);
}

/** A repeated parameter matches any of its values. */
function filterOn(name: string, values: string[]): (row: Resource) => boolean {
  if (TAG_FILTERS.includes(name)) {
    const tags = values.flatMap((value) => value.split(','));
    const quantifier = name.endsWith('-any') ? 'some' : 'every';
    return (row) => tags[quantifier]((tag) => row.tags.includes(tag)) !== name.startsWith('not-');
  }
  const fieldOf = (row: Resource): unknown => row[name as keyof Resource];
  if (name === 'fixed_ips')
    return (row) => (fieldOf(row) as FixedIp[]).some((ip) => matchesFixedIp(ip, values));
  const wanted = new Set(values.map((value) => value.toLowerCase()));
  return (row) => [fieldOf(row)].flat().some((value) => wanted.has(String(value).toLowerCase()));
}

function matchesFixedIp({ ip_address, subnet_id }: FixedIp, conditions: string[]): boolean {
  const holds = (key: string, test: (value: string) => boolean) => {
    const values = conditions
      .filter((each) => each.startsWith(`${key}=`))
      .map((each) => each.slice(key.length + 1));
    return values.length === 0 || values.some(test);
  };
  return (
    holds('ip_address', (value) => value === ip_address) &&
    holds('ip_address_substr', (value) => ip_address.includes(value)) &&
    holds('subnet_id', (value) => value === subnet_id)
  );
}
