import { CloudError } from '../../plan/errors.ts';
import { backoffMs, type Backoff } from '../../runtime/backoff.ts';
import type { Clock } from '../../runtime/clock.ts';

export interface Grant<Token> {
  token: Token;
  /** A duration, not a time, so that the cloud's clock need not agree with ours. */
  lifetimeMs: number;
}

const RENEW_AHEAD_MS = 5 * 60_000;
const RENEWAL_RETRY_MS = 15_000;
/** Clouds lock an account after a few wrong passwords. New credentials get a new cache, so they never wait. */
const AFTER_REFUSAL: Backoff = { firstMs: 30_000, longestMs: 15 * 60_000 };

/** One login for all the callers of one set of credentials. */
export class TokenCache<Token> {
  readonly #clock: Clock;
  readonly #login: () => Promise<Grant<Token>>;
  #held: { token: Token; renewAt: number; expiresAt: number } | undefined;
  #pending: Promise<Token> | undefined;
  #pause: { error: CloudError; until: number } | undefined;
  #refusals = 0;

  /** `login` throws a CloudError of kind `credentials` when the cloud turns the credentials down. */
  constructor(clock: Clock, login: () => Promise<Grant<Token>>) {
    this.#clock = clock;
    this.#login = login;
  }

  async get(): Promise<Token> {
    const now = this.#clock.now();
    const held = this.#held;
    if (!held || now >= held.expiresAt) return this.#sharedLogin();
    if (now < held.renewAt || this.#pending) return held.token;

    // Only this caller waits for the renewal, and the old token still serves if it fails.
    try {
      return await this.#sharedLogin();
    } catch (error) {
      if (this.#held !== held || this.#clock.now() >= held.expiresAt) throw error;
      held.renewAt = this.#clock.now() + RENEWAL_RETRY_MS;
      return held.token;
    }
  }

  /** Forgets a token that the cloud refused. A late refusal of an older token leaves the new one alone. */
  invalidate(token: Token): void {
    if (this.#held?.token === token) this.#held = undefined;
  }

  #sharedLogin(): Promise<Token> {
    if (this.#pause && this.#clock.now() < this.#pause.until) return Promise.reject(this.#pause.error);
    this.#pending ??= this.#logIn().finally(() => (this.#pending = undefined));
    return this.#pending;
  }

  async #logIn(): Promise<Token> {
    const startedAt = this.#clock.now();
    try {
      const { token, lifetimeMs } = await this.#login();
      const expiresAt = startedAt + lifetimeMs;
      this.#held = { token, expiresAt, renewAt: expiresAt - Math.min(RENEW_AHEAD_MS, lifetimeMs / 2) };
      this.#refusals = 0;
      return token;
    } catch (error) {
      if (error instanceof CloudError) this.#pauseAfter(error);
      throw error;
    }
  }

  #pauseAfter(error: CloudError): void {
    const pauseMs =
      error.kind === 'credentials' ? backoffMs(AFTER_REFUSAL, ++this.#refusals, 0) : error.retryAfterMs;
    this.#pause = pauseMs ? { error, until: this.#clock.now() + pauseMs } : undefined;
  }
}
