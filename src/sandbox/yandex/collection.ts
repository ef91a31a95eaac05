import { CODE, refuse } from './errors.ts';
import type { Resource } from './model.ts';

export const ORDERS = ['id', 'name', 'createdAt'] as const;
export type Order = (typeof ORDERS)[number];

/** Unique, and sorts as the field does. */
export function sortKey(row: Resource, order: Order): string {
  return order === 'id' ? row.id : `${row[order]} ${row.id}`;
}

/** The resources of one kind. Each folder's are kept sorted, so that a page costs its own length and no more. */
export class Collection<Row extends Resource> {
  readonly kind: string;
  readonly #rows = new Map<string, Row>();
  readonly #folders = new Map<string, Record<Order, Row[]>>();

  constructor(kind: string) {
    this.kind = kind;
  }

  get(id: string): Row | undefined {
    return this.#rows.get(id);
  }

  inFolder(folderId: string, order: Order = 'id'): readonly Row[] {
    return this.#folders.get(folderId)?.[order] ?? [];
  }

  add(row: Row): void {
    const sorted = this.#folders.get(row.folderId) ?? { id: [], name: [], createdAt: [] };
    this.#folders.set(row.folderId, sorted);
    this.#rows.set(row.id, row);
    for (const order of ORDERS)
      sorted[order].splice(this.#position(row.folderId, order, sortKey(row, order)), 0, row);
  }

  delete(row: Row): void {
    const sorted = this.#folders.get(row.folderId);
    if (!sorted || !this.#rows.delete(row.id)) return;
    for (const order of ORDERS)
      sorted[order].splice(this.#position(row.folderId, order, sortKey(row, order)), 1);
  }

  /** The only way to change a row's name or folder. */
  update(row: Row, changes: Partial<Row>): void {
    this.delete(row);
    this.add(Object.assign(row, changes));
  }

  /** Names are optional, and unique within a folder. */
  checkNameIsFree({ id, folderId, name }: Pick<Resource, 'id' | 'folderId' | 'name'>): void {
    const holder = this.inFolder(folderId, 'name')[this.#position(folderId, 'name', name)];
    if (name === '' || holder?.name !== name || holder.id === id) return;
    refuse(CODE.alreadyExists, `${this.kind} with name "${name}" already exists`);
  }

  /** The rows that follow the one with the sort key `after`, whether or not that one still exists. */
  *walk(folderId: string, order: Order, descending: boolean, after?: string): Generator<Row> {
    const rows = this.inFolder(folderId, order);
    const start = descending ? rows.length : 0;
    const edge = after === undefined ? start : this.#position(folderId, order, after);
    for (let at = descending ? edge - 1 : edge, row; (row = rows[at]); at += descending ? -1 : 1) {
      if (sortKey(row, order) !== after) yield row;
    }
  }

  /** How many rows sort before `key`. */
  #position(folderId: string, order: Order, key: string): number {
    const rows = this.inFolder(folderId, order);
    let [low, high] = [0, rows.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      const row = rows[middle];
      if (row && sortKey(row, order) < key) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
