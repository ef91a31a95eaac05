import { systemClock, type Clock } from '../../src/runtime/clock.ts';

/** Runs as the real clock does, and can also leap over a long wait. */
export class SkippingClock implements Clock {
  #skippedMs = 0;
  readonly #timers = new Set<{ arm: () => void }>();

  now() {
    return Date.now() + this.#skippedMs;
  }

  after(delayMs: number, callback: () => void) {
    const dueAt = this.now() + delayMs;
    let disarm = () => {};
    const cancel = () => {
      disarm();
      this.#timers.delete(timer);
    };
    const timer = {
      arm: () => {
        disarm();
        disarm = systemClock.after(Math.max(dueAt - this.now(), 0), () => {
          cancel();
          callback();
        });
      },
    };
    this.#timers.add(timer);
    timer.arm();
    return cancel;
  }

  skip(ms: number) {
    this.#skippedMs += ms;
    for (const timer of this.#timers) timer.arm();
  }
}
