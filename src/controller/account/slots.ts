import type { Reason } from '../../api/conditions.ts';
import type { InstanceStatus } from '../../api/instance-status.ts';
import { readyIn } from '../../plan/conditions.ts';
import { isInBackground } from '../../plan/snapshots/requests.ts';

/** An operation in these states goes on by itself. An outage must not hand its slot to another. */
const UNDER_WAY: (Reason | undefined)[] = ['Progressing', 'CloudUnavailable', 'AccountNotReady'];

export function needsSlot({ operation, conditions }: InstanceStatus = {}): boolean {
  return (
    operation !== undefined && !isInBackground(operation) && UNDER_WAY.includes(readyIn(conditions)?.reason)
  );
}

export const needsSnapshotSlot = ({ operation }: InstanceStatus = {}) =>
  operation !== undefined && isInBackground(operation);

/** Limits how many of an account's VMs are changing at once. First come, first served. */
export class Slots {
  readonly #holders = new Set<string>();
  readonly #waiting = new Set<string>();
  readonly #wake: (key: string) => void;
  #limit = 0;

  constructor(wake: (key: string) => void) {
    this.#wake = wake;
  }

  get inUse(): number {
    return this.#holders.size;
  }

  setLimit(limit: number): void {
    this.#limit = limit;
    this.#fillFreeSlots();
  }

  /** If there is no room, the key is woken once a slot has been set aside for it. */
  take(key: string): boolean {
    if (!this.#holders.has(key)) {
      (this.#holders.size < this.#limit ? this.#holders : this.#waiting).add(key);
    }
    return this.#holders.has(key);
  }

  /** Work that has begun goes on, even over the limit. */
  keep(key: string): void {
    this.#waiting.delete(key);
    this.#holders.add(key);
  }

  release(key: string): void {
    this.#waiting.delete(key);
    if (this.#holders.delete(key)) this.#fillFreeSlots();
  }

  /** Frees the slots of objects that have left the account. */
  releaseAllBut(keys: ReadonlySet<string>): void {
    for (const key of [...this.#holders]) if (!keys.has(key)) this.release(key);
  }

  #fillFreeSlots(): void {
    for (const key of this.#waiting) {
      if (this.#holders.size >= this.#limit) return;
      this.keep(key);
      this.#wake(key);
    }
  }
}
