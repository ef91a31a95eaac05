import type { Clock } from '../runtime/clock.ts';

/** Background work yields, but not for ever: a busy account still needs its sweeps. */
const TURNS_BEFORE_BACKGROUND = 9;

/** A token bucket that holds one second's worth of requests. */
export class RateLimiter {
  readonly #clock: Clock;
  readonly #perSecond: number;
  readonly #capacity: number;
  readonly #foreground: (() => void)[] = [];
  readonly #background: (() => void)[] = [];
  #tokens: number;
  #refilledAt: number;
  #turnsYielded = 0;
  #cancelTimer: (() => void) | undefined;
  #closed = false;

  constructor(clock: Clock, perSecond: number) {
    if (!(perSecond > 0)) throw new RangeError('requestsPerSecond must be above 0');
    this.#clock = clock;
    this.#perSecond = perSecond;
    this.#capacity = this.#tokens = Math.max(1, perSecond);
    this.#refilledAt = clock.now();
  }

  /** Resolves when it is the caller's turn, or when the limiter is closed. */
  turn(background = false): Promise<void> {
    if (this.#closed) return Promise.resolve();
    return new Promise((resolve) => {
      (background ? this.#background : this.#foreground).push(resolve);
      if (!this.#cancelTimer) this.#serve();
    });
  }

  close(): void {
    this.#closed = true;
    this.#cancelTimer?.();
    for (const wake of [...this.#foreground.splice(0), ...this.#background.splice(0)]) wake();
  }

  #serve(): void {
    this.#cancelTimer = undefined;
    this.#refill();
    while (this.#foreground.length + this.#background.length > 0) {
      if (this.#tokens < 1) {
        const waitMs = Math.ceil(((1 - this.#tokens) * 1000) / this.#perSecond);
        this.#cancelTimer = this.#clock.after(waitMs, () => this.#serve());
        return;
      }
      this.#tokens -= 1;
      this.#nextInLine()?.();
    }
  }

  #nextInLine(): (() => void) | undefined {
    if (this.#background.length === 0) return this.#foreground.shift();
    if (this.#foreground.length > 0 && this.#turnsYielded < TURNS_BEFORE_BACKGROUND) {
      this.#turnsYielded += 1;
      return this.#foreground.shift();
    }
    this.#turnsYielded = 0;
    return this.#background.shift();
  }

  #refill(): void {
    const now = this.#clock.now();
    const elapsedMs = Math.max(0, now - this.#refilledAt);
    this.#tokens = Math.min(this.#capacity, this.#tokens + (elapsedMs * this.#perSecond) / 1000);
    this.#refilledAt = now;
  }
}
