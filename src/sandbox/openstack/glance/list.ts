import type { Call } from '../call.ts';
import { refuse } from '../errors.ts';
import { compareText, sameText } from '../formats.ts';
import { pageLimit, pathWithMarker, startAfterMarker, takePage } from '../paging.ts';
import { isVisible, VISIBILITIES, type Image } from './images.ts';

const DEFAULT_PAGE = 25;
const NOT_FILTERS = [
  'limit',
  'marker',
  'sort',
  'sort_key',
  'sort_dir',
  'member_status',
  'visibility',
  'os_hidden',
];
const TAKE_OPERATORS = ['id', 'name', 'status', 'disk_format', 'container_format'];
const SORT_KEYS = [
  'id',
  'name',
  'status',
  'size',
  'disk_format',
  'container_format',
  'created_at',
  'updated_at',
];

type Filter = (image: Image) => boolean;

export function imageView({ properties, ...image }: Image) {
  const self = `/v2/images/${image.id}`;
  return {
    ...properties,
    ...image,
    virtual_size: image.size,
    self,
    file: `${self}/file`,
    schema: '/v2/schemas/image',
  };
}

export function listImages(call: Call) {
  const { request, projectId } = call;
  const { query } = request;
  const filters = [
    visibilityFilter(query.get('visibility'), projectId),
    (image: Image) => image.os_hidden === sameText(query.get('os_hidden') ?? '', 'true'),
    ...[...query]
      .filter(([key]) => !NOT_FILTERS.includes(key))
      .map(([key, value]) => fieldFilter(key, value)),
  ];
  const visible = call.cloud.images.table.all().filter((image) => isVisible(image, projectId));
  const images = sorted(visible, query);
  const limit = pageLimit(call, DEFAULT_PAGE);
  const start = startAfterMarker(call, images, (id) => refuse(400, `No image found with ID ${id}`));
  const page = takePage(images, start, limit, (image) => filters.every((filter) => filter(image)));
  return {
    images: page.map(imageView),
    first: pathWithMarker(request, undefined),
    schema: '/v2/schemas/images',
    next: page.length === limit ? pathWithMarker(request, page.at(-1)?.id) : undefined,
  };
}

function visibilityFilter(asked: string | null, projectId: string): Filter {
  if (asked === null) return (image) => image.visibility !== 'community' || image.owner === projectId;
  if (![...VISIBILITIES, 'all'].includes(asked)) refuse(400, `Invalid visibility value: ${asked}`);
  return (image) => asked === 'all' || image.visibility === asked;
}

function fieldFilter(key: string, value: string): Filter {
  if (key === 'tag') return (image) => image.tags.includes(value);
  if (key === 'size_min') return (image) => (image.size ?? 0) >= Number(value);
  if (key === 'size_max') return (image) => (image.size ?? 0) <= Number(value);
  const wanted = TAKE_OPERATORS.includes(key) ? operands(value) : [value];
  return (image) => wanted.some((each) => sameText(each, fieldOf(image, key)));
}

function operands(value: string): string[] {
  const [, operator = 'eq', rest = value] = /^([^:]*):(.*)$/s.exec(value) ?? [];
  if (operator === 'eq') return [rest];
  if (operator !== 'in') refuse(400, `Unable to filter by unknown operator '${operator}'.`);
  return [...rest.matchAll(/"([^"]*)"|([^,]+)/g)].map(([, quoted, bare]) => quoted ?? bare ?? '');
}

function fieldOf(image: Image, key: string): string {
  const value: unknown = Object.hasOwn(image, key) ? image[key as keyof Image] : image.properties[key];
  return typeof value === 'string' ? value : JSON.stringify(value ?? null);
}

/** Newest first by default. Only the first sort key counts. */
function sorted(oldestFirst: Image[], query: URLSearchParams): Image[] {
  const [sortKey, sortDirection] = query.get('sort')?.split(',')[0]?.split(':') ?? [];
  const key = sortKey ?? query.get('sort_key') ?? 'created_at';
  if (!SORT_KEYS.includes(key))
    refuse(400, `Invalid sort key: ${key}. It must be one of: ${SORT_KEYS.join(', ')}.`);
  const sortable = (image: Image) => fieldOf(image, key).padStart(key === 'size' ? 20 : 0);
  const ascending = oldestFirst.sort((left, right) => compareText(sortable(left), sortable(right)));
  return (sortDirection ?? query.get('sort_dir')) === 'asc' ? ascending : ascending.reverse();
}
