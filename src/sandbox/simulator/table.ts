/** Rows indexed by id and by owner, in the order they were added. */
export class Table<Row extends { id: string }> {
  readonly #rows = new Map<string, Row>();
  readonly #byOwner = new Map<string, Set<Row>>();
  readonly #ownerOf: (row: Row) => string;

  /** A row's owner must not change while it is in the table. */
  constructor(ownerOf: (row: Row) => string) {
    this.#ownerOf = ownerOf;
  }

  add(row: Row): Row {
    const owner = this.#ownerOf(row);
    this.#rows.set(row.id, row);
    this.#byOwner.set(owner, (this.#byOwner.get(owner) ?? new Set<Row>()).add(row));
    return row;
  }

  delete(row: Row): void {
    const owner = this.#ownerOf(row);
    const siblings = this.#byOwner.get(owner);
    this.#rows.delete(row.id);
    siblings?.delete(row);
    if (siblings?.size === 0) this.#byOwner.delete(owner);
  }

  get(id: string): Row | undefined {
    return this.#rows.get(id);
  }

  /** The row, unless it belongs to someone else. */
  getOwned(owner: string, id: string): Row | undefined {
    const row = this.#rows.get(id);
    return row && this.#ownerOf(row) === owner ? row : undefined;
  }

  ownedBy(owner: string): Row[] {
    return [...(this.#byOwner.get(owner) ?? [])];
  }

  countOwnedBy(owner: string): number {
    return this.#byOwner.get(owner)?.size ?? 0;
  }

  all(): Row[] {
    return [...this.#rows.values()];
  }
}
