import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock } from '../../src/runtime/clock.ts';

interface Timer {
  dueAt: number;
  callback: () => void;
}

/** A clock that moves only when told to. */
export class ManualClock implements Clock {
  #now: number;
  readonly #timers = new Set<Timer>();

  constructor(now = Date.parse('2030-01-01T00:00:00Z')) {
    this.#now = now;
  }

  now() {
    return this.#now;
  }

  wall() {
    return this.#now;
  }

  after(delayMs: number, callback: () => void) {
    const timer = { dueAt: this.#now + Math.max(0, delayMs), callback };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  /** How long each pending timer has left, soonest first. */
  get pendingMs() {
    return [...this.#timers].map(({ dueAt }) => dueAt - this.#now).sort((a, b) => a - b);
  }

  /** Fires the timers that fall due, in order, and lets the work that each starts run, short of I/O. */
  async advance(ms: number) {
    const target = this.#now + ms;
    await settle();
    for (let timer = this.#earliest(); timer && timer.dueAt <= target; timer = this.#earliest()) {
      this.#now = Math.max(this.#now, timer.dueAt);
      this.#timers.delete(timer);
      timer.callback();
      await settle();
    }
    this.#now = target;
  }

  /** Moves the time and fires no timer, as a process finds it on waking from SIGSTOP. */
  jump(ms: number) {
    this.#now += ms;
  }

  #earliest() {
    let earliest: Timer | undefined;
    for (const timer of this.#timers) {
      if (!earliest || timer.dueAt < earliest.dueAt) earliest = timer;
    }
    return earliest;
  }
}

/** Lets promises and a short chain of `setImmediate` calls run. */
export async function settle() {
  for (let turn = 0; turn < 10; turn++) await nextTurn();
}
