import type { Listing } from './listing.ts';

/** About what it costs to read one VM with its interfaces and disks. */
const REQUESTS_PER_VM = 6;
/** A sweep may cost a request for each so many VMs. */
const VMS_PER_REQUEST = 500;

/** Picks, a few at a time, the VMs to read in full because a list does not show all of them. */
export class Rotation {
  readonly #requestsLeftPerVm: number;
  #credit = 0;
  #position = 0;

  constructor(vmsPerPage = 1000) {
    this.#requestsLeftPerVm = Math.max(0, 1 / VMS_PER_REQUEST - 1 / vmsPerPage);
  }

  /** Spends, on average, two requests a sweep and whatever the list leaves of its allowance. */
  next({ byId }: Listing): string[] {
    this.#credit += (2 + byId.size * this.#requestsLeftPerVm) / REQUESTS_PER_VM;
    const count = Math.floor(this.#credit);
    this.#credit -= count;
    if (count === 0) return [];

    const candidates = [...byId.values()].filter((vm) => vm.owner && vm.hasUnlistedDetail);
    if (this.#position >= candidates.length) this.#position = 0;
    return candidates.slice(this.#position, (this.#position += count)).map(({ id }) => id);
  }
}
