/** Time, passed in so that tests can move it. */
export interface Clock {
  /** For order and durations: milliseconds since the epoch as of the process's start. It is monotonic. */
  now(): number;
  /** For cron lines, and for times that others read or wrote. It jumps when the system's clock is set. */
  wall(): number;
  /** Calls `callback` once after the delay. Returns a function that cancels it. */
  after(delayMs: number, callback: () => void): () => void;
}

/** Node fires a timer at once if its delay does not fit in 31 bits. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: () => Math.floor(performance.timeOrigin + performance.now()),
  wall: () => Date.now(),
  after(delayMs, callback) {
    const timer = setTimeout(callback, Math.min(delayMs, MAX_TIMER_MS));
    return () => clearTimeout(timer);
  },
};

/** Resolves after the delay, or as soon as `signal` aborts. */
export function sleep(clock: Clock, delayMs: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) {
      resolve();
      return;
    }
    const cancel = clock.after(delayMs, wake);
    signal?.addEventListener('abort', wake);
    function wake() {
      cancel();
      signal?.removeEventListener('abort', wake);
      resolve();
    }
  });
}
