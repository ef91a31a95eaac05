import type { IncomingHttpHeaders } from 'node:http';
import { isRecord } from './service.ts';

export interface LoggedRequest {
  timeMs: number;
  service: string;
  project: string | undefined;
  method: string;
  /** Below the service's root, without the query. */
  path: string;
  /** Without the question mark. */
  query: string;
  /** The whole path and query, as sent. */
  url: string;
  userAgent: string;
  headers: IncomingHttpHeaders;
  body: unknown;
  /** 0 until a reply is sent, and for good if none is. */
  status: number;
}

/** A request matches if it agrees with every field that is given. */
export interface RequestMatch {
  service?: string;
  project?: string;
  method?: string | RegExp;
  /** A string must equal the whole path. */
  path?: string | RegExp;
  userAgent?: string | RegExp;
  /** A key at the top of the body, such as the name of an action. */
  bodyKey?: string;
  where?: (request: LoggedRequest) => boolean;
}

export function matches(request: LoggedRequest, match: RequestMatch): boolean {
  return (
    agrees(request.service, match.service) &&
    agrees(request.project ?? '', match.project) &&
    agrees(request.method, match.method) &&
    agrees(request.path, match.path) &&
    agrees(request.userAgent, match.userAgent) &&
    (match.bodyKey === undefined || (isRecord(request.body) && Object.hasOwn(request.body, match.bodyKey))) &&
    (match.where?.(request) ?? true)
  );
}

function agrees(actual: string, wanted: string | RegExp | undefined): boolean {
  if (wanted === undefined) return true;
  return typeof wanted === 'string' ? actual === wanted : actual.search(wanted) >= 0;
}

/** The latest requests, oldest first. */
export class RequestLog {
  #entries: LoggedRequest[] = [];
  readonly #limit: () => number;

  constructor(limit: () => number) {
    this.#limit = limit;
  }

  record(request: LoggedRequest): void {
    this.#entries.push(request);
    // Trimming in batches keeps the cost per request constant.
    if (this.#entries.length > 2 * this.#limit()) this.#entries = this.#kept();
  }

  list(match: RequestMatch = {}): LoggedRequest[] {
    return this.#kept().filter((request) => matches(request, match));
  }

  count(match: RequestMatch = {}): number {
    return this.list(match).length;
  }

  clear(): void {
    this.#entries = [];
  }

  #kept(): LoggedRequest[] {
    return this.#entries.slice(Math.max(0, this.#entries.length - this.#limit()));
  }
}
