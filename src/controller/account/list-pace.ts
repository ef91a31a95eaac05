/** Spaces lists out, so that a cloud spends at most half of the time answering them. */
export class ListPace {
  #previousMs = 0;

  /** One long list proves nothing: the process may have been suspended meanwhile, or its clock set forward. */
  restAfter(tookMs: number): number {
    const restMs = Math.min(tookMs, this.#previousMs);
    this.#previousMs = tookMs;
    return restMs;
  }
}
