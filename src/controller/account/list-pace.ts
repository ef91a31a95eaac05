/** Creations and deletions wait for a list, so a pause has to end however long the last lists seemed to take. */
const MAX_REST_MS = 60_000;

/** Spaces lists out, so that a slow cloud gets as long to rest as it takes to answer one. */
export class ListPace {
  #previousMs = 0;

  /** One long list proves nothing: the process may have been suspended meanwhile, or its clock set forward. */
  restAfter(tookMs: number): number {
    const restMs = Math.min(tookMs, this.#previousMs, MAX_REST_MS);
    this.#previousMs = tookMs;
    return restMs;
  }
}
