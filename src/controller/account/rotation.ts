import type { Listing } from './listing.ts';

/** About what it costs to read one VM with its interfaces and disks. */
const REQUESTS_PER_VM = 6;

/** Picks, a few at a time, the VMs to read in full because a list does not show all of them. */
export class Rotation {
  #credit = 0;
  #position = 0;

  /** Spends, on average, two requests a sweep and one more for each thousand VMs. */
  next({ byId }: Listing): string[] {
    this.#credit += (2 + byId.size / 1000) / REQUESTS_PER_VM;
    const count = Math.floor(this.#credit);
    this.#credit -= count;
    if (count === 0) return [];

    const candidates = [...byId.values()].filter((vm) => vm.owner && vm.hasUnlistedDetail);
    if (this.#position >= candidates.length) this.#position = 0;
    return candidates.slice(this.#position, (this.#position += count)).map(({ id }) => id);
  }
}
