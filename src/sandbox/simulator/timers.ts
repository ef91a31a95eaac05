import type { Clock } from '../../runtime/clock.ts';

/** Work that takes time, written top to bottom: each `yield` waits that many milliseconds. */
export type Process<Result = void> = Generator<number, Result, undefined>;

/** A simulator's pending work, kept in one place so that closing can cancel all of it. */
export class Timers {
  readonly #clock: Clock;
  readonly #pending = new Set<() => void>();
  #closed = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Returns a function that cancels the call. An infinite delay never ends. */
  after(delayMs: number, callback: () => void): () => void {
    if (this.#closed || delayMs === Infinity) return () => {};
    const cancel = this.#clock.after(delayMs, () => {
      this.#pending.delete(cancel);
      callback();
    });
    this.#pending.add(cancel);
    return () => {
      this.#pending.delete(cancel);
      cancel();
    };
  }

  /** Runs `process` up to its first wait at once, and the rest in time. Returns a function that abandons it. */
  run(process: Process): () => void {
    let abandoned = false;
    let cancelWait = () => {};
    const advance = () => {
      const next = process.next();
      if (!next.done && !abandoned) cancelWait = this.after(next.value, advance);
    };
    advance();
    return () => {
      abandoned = true;
      cancelWait();
    };
  }

  close(): void {
    this.#closed = true;
    for (const cancel of this.#pending) cancel();
    this.#pending.clear();
  }
}
