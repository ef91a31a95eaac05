import { matches, type LoggedRequest, type RequestMatch } from './request-log.ts';
import type { Reply } from './service.ts';

export interface FaultOptions {
  /** How many matching requests it strikes. Default 1; `Infinity` lasts until the fault is removed. */
  times?: number;
  /** Whether the cloud carries out the request first. Default: true for `drop`, else false. */
  afterActing?: boolean;
}

export interface Fault {
  readonly hits: number;
  /** Resolves at the first strike, after the cloud has acted if it is going to. */
  readonly struck: Promise<LoggedRequest>;
  /** Ends the fault. Requests that it holds go on, and take effect even if their client has left. */
  remove(): void;
}

type Effect = { kind: 'answer'; reply: Reply } | { kind: 'drop' } | { kind: 'hang'; released: Promise<void> };

export interface Strike {
  effect: Effect;
  afterActing: boolean;
  announce(): void;
}

interface Rule {
  match: RequestMatch;
  effect: Effect;
  afterActing: boolean;
  times: number;
  hits: number;
  announce(request: LoggedRequest): void;
  release(): void;
}

/** Makes matching requests go wrong. Where several faults match, the oldest strikes. */
export class Faults {
  readonly #rules = new Set<Rule>();

  /** Sends `reply` in place of the real one. With no body, it is an error in the service's own format. */
  answer(match: RequestMatch, reply: Reply, options: FaultOptions = {}): Fault {
    return this.#add(match, { kind: 'answer', reply }, options);
  }

  /** Closes the connection with no reply. */
  drop(match: RequestMatch, options: FaultOptions = {}): Fault {
    return this.#add(match, { kind: 'drop' }, { afterActing: true, ...options });
  }

  /** Holds the request until the fault is removed. */
  hang(match: RequestMatch, options: FaultOptions = {}): Fault {
    const released = deferred<undefined>();
    return this.#add(match, { kind: 'hang', released: released.promise }, options, () =>
      released.resolve(undefined),
    );
  }

  /** Removes every fault. */
  clear(): void {
    for (const rule of this.#rules) this.#remove(rule);
  }

  /** For the server: uses up one strike of the fault that matches, if any. */
  take(request: LoggedRequest): Strike | undefined {
    for (const rule of this.#rules) {
      if (rule.hits >= rule.times || !matches(request, rule.match)) continue;
      rule.hits += 1;
      return { effect: rule.effect, afterActing: rule.afterActing, announce: () => rule.announce(request) };
    }
    return undefined;
  }

  #add(match: RequestMatch, effect: Effect, options: FaultOptions, release = () => {}): Fault {
    const struck = deferred<LoggedRequest>();
    const { times = 1, afterActing = false } = options;
    const rule: Rule = { match, effect, times, afterActing, hits: 0, announce: struck.resolve, release };
    this.#rules.add(rule);
    return {
      get hits() {
        return rule.hits;
      },
      struck: struck.promise,
      remove: () => this.#remove(rule),
    };
  }

  #remove(rule: Rule): void {
    this.#rules.delete(rule);
    rule.release();
  }
}

function deferred<T>() {
  let resolve: (value: T) => void = () => {};
  const promise = new Promise<T>((settle) => (resolve = settle));
  return { promise, resolve };
}
