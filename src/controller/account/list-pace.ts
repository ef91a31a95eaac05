/** However much is asked of a cloud, it should spend no more time listing for us than resting. */
export class ListPace {
  #previousMs = 0;

  /** One long list proves nothing: the process may have been suspended meanwhile, or its clock set forward. */
  restAfter(tookMs: number): number {
    const restMs = Math.min(tookMs, this.#previousMs);
    this.#previousMs = tookMs;
    return restMs;
  }
}
