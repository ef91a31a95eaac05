import { isRecord, type Reply, type ServiceRequest } from '../simulator/service.ts';
import type { Cloud } from './cloud.ts';
import { demand } from './errors.ts';

export interface Call extends Pick<ServiceRequest, 'query' | 'body'> {
  cloud: Cloud;
}

export const ok = (body: object, status = 200): Reply => ({ status, body });

/** An object of a request's body. Each accessor refuses a field that is missing or of another type. */
export class Fields {
  readonly #values: Record<string, unknown>;

  constructor(value: unknown, name = 'The body') {
    demand(isRecord(value), `${name} must be an object.`);
    this.#values = value;
  }

  has(key: string): boolean {
    return this.#values[key] !== undefined;
  }

  is(key: string, value: unknown): boolean {
    return this.#values[key] === value;
  }

  text(key: string): string {
    const value = this.#values[key];
    demand(typeof value === 'string', `${key} must be a string.`);
    return value;
  }

  textIfAny(key: string): string | undefined {
    return this.has(key) ? this.text(key) : undefined;
  }

  integer(key: string, least: number, most: number): number {
    const value = Number.isInteger(this.#values[key]) ? Number(this.#values[key]) : NaN;
    demand(value >= least && value <= most, `${key} must be from ${least} to ${most}.`);
    return value;
  }

  object(key: string): Fields {
    return new Fields(this.#values[key], key);
  }

  /** A list that is left out is empty. */
  list(key: string): unknown[] {
    const value = this.#values[key] ?? [];
    demand(Array.isArray(value), `${key} must be a list.`);
    return value;
  }

  objects(key: string): Fields[] {
    return this.list(key).map((item) => new Fields(item, key));
  }

  /** Of a list such as `[{id}]`. */
  ids(key: string): string[] {
    return this.objects(key).map((item) => item.text('id'));
  }
}

/** Whether the query has no such filter, or one for this value. */
export const passes = ({ query }: Call, key: string, value: string | undefined) =>
  (query.get(key) ?? value) === value;

export function pageOf<Item>(
  { cloud, query }: Call,
  items: Item[],
  offsetMeans = 'row',
  most = 1000,
): Item[] {
  const [limit, offset] = [Number(query.get('limit') ?? 25), Number(query.get('offset') ?? 0)];
  demand(
    limit >= 0 && limit <= most && offset >= 0,
    `limit must be from 0 to ${most}, and offset not negative.`,
  );
  const size = Math.min(limit, cloud.settings.largestPage);
  const page = offsetMeans === 'pageFrom1' ? Math.max(offset - 1, 0) : offset;
  const start = offsetMeans === 'row' ? offset : page * size;
  return items.slice(start, start + size);
}
