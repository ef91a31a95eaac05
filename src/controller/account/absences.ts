import type { Listing } from './listing.ts';

/** An entry outlasts its proof by this long, so that whoever waits for it finds it. */
const KEPT_MS = 600_000;

/** Since when VMs have been missing from an account's lists. One is gone once two lists, an interval apart, lack it. */
export class Absences {
  readonly #intervalMs: number;
  readonly #byId = new Map<string, { provenAt: number; instance: string | undefined }>();
  #lastComplete: Listing | undefined;

  constructor(intervalMs: number) {
    this.#intervalMs = intervalMs;
  }

  update(listing: Listing): void {
    for (const [id, { provenAt }] of this.#byId) {
      if (listing.byId.has(id) || listing.startedAt > provenAt + KEPT_MS) this.#byId.delete(id);
    }
    if (!listing.covers()) return;
    for (const { id, owner } of this.#lastComplete?.byId.values() ?? []) {
      if (owner && !listing.byId.has(id)) this.provenAt(id, listing, owner.instance);
    }
    this.#lastComplete = listing;
  }

  has(id: string): boolean {
    return this.#byId.has(id);
  }

  /** For a VM that `listing` lacks: a list begun from this time on proves it gone. */
  provenAt(id: string, listing: Listing, instance?: string): number {
    const absence = this.#byId.get(id) ?? { provenAt: listing.startedAt + this.#intervalMs, instance };
    this.#byId.set(id, absence);
    return absence.provenAt;
  }

  /** The VMs with this instance marker that have dropped out of the lists. */
  marked(instance: string): string[] {
    return [...this.#byId].filter(([, absence]) => absence.instance === instance).map(([id]) => id);
  }

  /** For a VM whose absence is our own doing. */
  forget(id: string): void {
    this.#byId.delete(id);
  }
}
