import type { ServiceRequest } from '../simulator/service.ts';
import type { Call } from './call.ts';
import { refuse } from './errors.ts';

const DEFAULT_MAX_LIMIT = 1000;

/** The page size in Nova, Cinder and Glance, which lower a large `limit` without a word. */
export function pageLimit({ cloud, request }: Call, fallback = Infinity): number {
  const asked = request.query.get('limit');
  if (asked !== null && !/^\d+$/.test(asked)) {
    refuse(
      400,
      `Invalid input for query parameters limit. Value: ${asked}. '${asked}' does not match '^[0-9]*$'`,
    );
  }
  return Math.min(Number(asked) || fallback, cloud.settings.pageSize ?? DEFAULT_MAX_LIMIT);
}

/** Up to `limit` wanted rows from `start` on. Stops early, so a page costs no more than it must. */
export function takePage<Row>(
  rows: Row[],
  start: number,
  limit: number,
  wanted: (row: Row) => boolean,
): Row[] {
  const page: Row[] = [];
  for (let index = start; index < rows.length && page.length < limit; index++) {
    const row = rows[index] as Row;
    if (wanted(row)) page.push(row);
  }
  return page;
}

/** Where the page starts: just after the request's marker. `onUnknown` refuses in the service's words. */
export function startAfterMarker(
  call: Call,
  rows: { id: string }[],
  onUnknown: (id: string) => never,
): number {
  const marker = call.request.query.get('marker');
  return marker ? rows.findIndex((row) => row.id === marker) + 1 || onUnknown(marker) : 0;
}

export function pathWithMarker(request: ServiceRequest, marker: string | undefined): string {
  const query = new URLSearchParams(request.query);
  query.delete('marker');
  query.delete('page_reverse');
  if (marker !== undefined) query.set('marker', marker);
  return query.size > 0 ? `${request.path}?${query.toString()}` : request.path;
}

/** A full page links to a next one, even if it is the last. */
export function nextLink({ request }: Call, collection: string, page: { id: string }[], limit: number) {
  if (page.length < limit) return {};
  return {
    [`${collection}_links`]: [{ rel: 'next', href: request.root + pathWithMarker(request, page.at(-1)?.id) }],
  };
}
