import { isRecord, type Reply } from '../../simulator/service.ts';
import { ok, type Call } from '../call.ts';
import { refuse } from '../errors.ts';
import { sameText } from '../formats.ts';
import { nextLink, pageLimit, startAfterMarker, takePage } from '../paging.ts';

const NOT_FILTERS = ['limit', 'marker', 'sort', 'sort_key', 'sort_dir', 'offset', 'with_count'];

interface Listing<Row> {
  key: string;
  oldestFirst: Row[];
  /** How to read each field that a member may filter on, apart from `metadata`. */
  filters: Record<string, (row: Row) => string | null>;
  find: (id: string) => Row;
  view: (row: Row) => unknown;
}

export function listStored<Row extends { id: string; metadata: Map<string, string> }>(
  call: Call,
  { key, oldestFirst, filters, find, view }: Listing<Row>,
): Reply {
  const asked = [...call.request.query].filter(([name]) => !NOT_FILTERS.includes(name));
  const unknown = asked
    .map(([name]) => name)
    .filter((name) => name !== 'metadata' && !Object.hasOwn(filters, name));
  // Older microversions drop such a filter without a word.
  if (unknown.length > 0 && call.version >= 31) {
    refuse(400, `Invalid filters ${unknown.join(',')} are found in query options.`);
  }
  const tests = asked
    .filter(([name]) => !unknown.includes(name))
    .map(([name, value]): ((row: Row) => boolean) => {
      if (name !== 'metadata') return (row) => sameText(filters[name]?.(row) ?? '', value);
      const wanted = parseDictionary(value);
      return (row) =>
        wanted?.every(([item, text]) => sameText(row.metadata.get(item) ?? '\0', text)) ?? false;
    });
  const rows = oldestFirst.reverse();
  const limit = pageLimit(call);
  const start = startAfterMarker(call, rows, (id) => refuse(404, `marker [${find(id).id}] not found`));
  const page = takePage(rows, start, limit, (row) => tests.every((test) => test(row)));
  return ok({ [key]: page.map(view), ...nextLink(call, key, page, limit) });
}

/** Cinder reads a Python literal, so either kind of quotes will do. */
function parseDictionary(literal: string): [string, string][] | undefined {
  try {
    const parsed: unknown = JSON.parse(literal.includes('"') ? literal : literal.replaceAll("'", '"'));
    return isRecord(parsed) ? Object.entries(parsed).map(([key, value]) => [key, String(value)]) : undefined;
  } catch {
    return undefined;
  }
}
