import { systemClock, type Clock } from '../../src/runtime/clock.ts';

/** Runs as the real clock does, and can also leap over a long wait. */
export class SkippingClock implements Clock {
  #skippedMs = 0;
  #setByMs = 0;
  readonly #timers = new Set<{ dueAt: number; arm: () => void; fire: () => void }>();

  now() {
    return systemClock.now() + this.#skippedMs;
  }

  wall() {
    return this.now() + this.#setByMs;
  }

  /** Sets the wall clock forward, or back, as an admin or NTP would. No time passes. */
  set(byMs: number) {
    this.#setByMs += byMs;
  }

  after(delayMs: number, callback: () => void) {
    let disarm = () => {};
    const cancel = () => {
      disarm();
      this.#timers.delete(timer);
    };
    const timer = {
      dueAt: this.now() + delayMs,
      arm: () => {
        disarm();
        disarm = systemClock.after(Math.max(timer.dueAt - this.now(), 0), timer.fire);
      },
      fire: () => {
        cancel();
        callback();
      },
    };
    this.#timers.add(timer);
    timer.arm();
    return cancel;
  }

  /** The timers that it leaps over fire before it returns, or the test's next request would race with them. */
  skip(ms: number) {
    this.#skippedMs += ms;
    for (const timer of [...this.#timers].sort((a, b) => a.dueAt - b.dueAt)) {
      if (!this.#timers.has(timer)) continue;
      if (timer.dueAt <= this.now()) timer.fire();
      else timer.arm();
    }
  }
}
