import type { Cloud } from '../../plan/cloud.ts';
import type { Listing } from './listing.ts';

/** A sweep may cost a request for each so many VMs. */
const VMS_PER_REQUEST = 500;

/** Picks, a few at a time, the VMs to read in full because a list does not show all of them. */
export class Rotation {
  readonly #requestsLeftPerVm: number;
  readonly #requestsPerRead: number;
  #credit = 0;
  #position = 0;

  constructor({
    vmsPerPage = 1000,
    requestsPerComparison = 6,
  }: Pick<Cloud, 'vmsPerPage' | 'requestsPerComparison'>) {
    this.#requestsPerRead = requestsPerComparison;
    this.#requestsLeftPerVm = Math.max(0, 1 / VMS_PER_REQUEST - 1 / vmsPerPage);
  }

  /** Spends, on average, two requests a sweep and whatever the list leaves of its allowance. */
  next({ byId }: Listing): string[] {
    this.#credit += (2 + byId.size * this.#requestsLeftPerVm) / this.#requestsPerRead;
    const count = Math.floor(this.#credit);
    this.#credit -= count;
    if (count === 0) return [];

    const candidates = [...byId.values()].filter((vm) => vm.owner && vm.hasUnlistedDetail);
    if (this.#position >= candidates.length) this.#position = 0;
    return candidates.slice(this.#position, (this.#position += count)).map(({ id }) => id);
  }
}
