import type { Reply } from '../simulator/service.ts';
import type { Call } from './call.ts';
import { ORDERS, sortKey, type Collection } from './collection.ts';
import { invalid } from './errors.ts';
import type { Resource } from './model.ts';

/** The fields that a list can be filtered by. */
export type Filters<Row> = Record<string, (row: Row) => string>;

const VALUE = String.raw`(?:"[^"]*"|'[^']*'|[\w.:-]+)`;
const CONDITION = new RegExp(
  String.raw`^\s*([\w.]+)(?:\s*(!?=)\s*(${VALUE})|\s+(NOT\s+IN|IN)\s*\((\s*${VALUE}(?:\s*,\s*${VALUE})*)\s*\))\s*$`,
  'i',
);

function parseFilter<Row>(filter: string, filters: Filters<Row>): (row: Row) => boolean {
  const conditions = (filter === '' ? [] : filter.split(/\sAND\s/i)).map((text) => {
    const [, field = '', sign, value, word, list] =
      CONDITION.exec(text) ?? invalid(`Invalid filter: ${text}`);
    const read = Object.hasOwn(filters, field) ? filters[field] : undefined;
    if (!read) invalid(`Invalid filter: unsupported field "${field}"`);
    const quoted = (value ?? list ?? '').match(new RegExp(VALUE, 'g')) ?? [];
    const values = new Set(quoted.map((each) => each.replace(/^["']|["']$/g, '')));
    const isWanted = sign === '=' || word?.toUpperCase() === 'IN';
    return (row: Row) => values.has(read(row)) === isWanted;
  });
  return (row) => conditions.every((holds) => holds(row));
}

function pageSize(call: Call): number {
  const text = call.query('pageSize');
  if (!/^\d*$/.test(text) || Number(text) > 1000) {
    invalid('Request validation error: pageSize: must be from 0 to 1000');
  }
  return Math.min(Number(text) || 100, call.cloud.settings.maxPageSize);
}

const TOKEN_START = 'after ';

/** The key of the last row of the page before. */
function cursor(call: Call): string | undefined {
  const token = call.query('pageToken');
  if (token === '') return undefined;
  const text = Buffer.from(token, 'base64url').toString();
  return text.startsWith(TOKEN_START) ? text.slice(TOKEN_START.length) : invalid('Invalid page token');
}

function tokenAfter(key: string): string {
  return Buffer.from(TOKEN_START + key).toString('base64url');
}

/** One page of a folder's resources, in the order of their ids unless the request asks for another. */
export function listFolder<Row extends Resource>(
  call: Call,
  rows: Collection<Row>,
  filters: Filters<Row> = { name: (row) => row.name },
  view: (row: Row) => object = (row) => row,
): Reply {
  const folderId = call.query('folderId');
  call.checkFolder(folderId, rows.kind === 'Image' ? 'read' : 'write');
  const [, field, direction] = /^(\w+)(?: (asc|desc))?$/.exec(call.query('orderBy') || 'id') ?? [];
  const order = ORDERS.find((each) => each === field) ?? invalid(`Invalid orderBy: ${call.query('orderBy')}`);
  const matches = parseFilter(call.query('filter'), filters);
  const size = pageSize(call);
  const page: Row[] = [];
  let nextPageToken = '';
  for (const row of rows.walk(folderId, order, direction === 'desc', cursor(call))) {
    if (!matches(row)) continue;
    const last = page[size - 1];
    if (last) {
      nextPageToken = tokenAfter(sortKey(last, order));
      break;
    }
    page.push(row);
  }
  return call.reply({
    [`${rows.kind.replace(/^./, (first) => first.toLowerCase())}s`]: page.map(view),
    nextPageToken,
  });
}

/** One page of a short list. */
export function listRows(call: Call, name: string, rows: { id: string }[]): Reply {
  const after = cursor(call);
  const start = rows.findIndex(({ id }) => id === after) + 1;
  const page = rows.slice(start, start + pageSize(call));
  const last = page.at(-1);
  return call.reply({ [name]: page, nextPageToken: last && last !== rows.at(-1) ? tokenAfter(last.id) : '' });
}
