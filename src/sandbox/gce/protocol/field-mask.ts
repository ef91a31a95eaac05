import { isRecord } from '../../simulator/service.ts';
import { ApiError } from './errors.ts';

/** The fields to keep. An empty mask keeps everything. */
type Mask = Map<string, Mask>;

/** Compiles a `fields` parameter, such as `nextPageToken,items(name,disks/source)`, to a function that trims a reply. */
export function fieldMask(text: string | null): (body: unknown) => unknown {
  if (!text) return (body) => body;
  const tokens = text.match(/[\w*-]+|\S/g) ?? [];
  const refuse = () => new ApiError(400, `Invalid field selection ${text}`, 'invalidParameter');
  const take = (...wanted: string[]) => wanted.includes(tokens[0] ?? '') && Boolean(tokens.shift());

  function readList(into: Mask): void {
    do {
      let mask = into;
      do {
        const name = tokens.shift() ?? '';
        if (!/^[\w*-]+$/.test(name)) throw refuse();
        const child = mask.get(name) ?? new Map<string, Mask>();
        mask.set(name, child);
        mask = child;
      } while (take('/', '.'));
      if (take('(')) {
        readList(mask);
        if (!take(')')) throw refuse();
      }
    } while (take(','));
  }

  const root: Mask = new Map();
  readList(root);
  if (tokens.length > 0) throw refuse();
  return (body) => trim(body, root) ?? {};
}

function trim(value: unknown, mask: Mask): unknown {
  if (mask.size === 0) return value;
  if (Array.isArray(value)) return value.map((item) => trim(item, mask) ?? {});
  if (!isRecord(value)) return undefined;
  let kept: Record<string, unknown> | undefined;
  for (const key in value) {
    const below = mask.get(key) ?? mask.get('*');
    const field = below && trim(value[key], below);
    if (field !== undefined) (kept ??= {})[key] = field;
  }
  return kept;
}
