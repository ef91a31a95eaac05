import type { IncomingHttpHeaders } from 'node:http';

/** A request as a simulated service sees it. */
export interface ServiceRequest {
  service: string;
  method: string;
  /** The URL at which the service was reached, for the links in its replies. */
  root: string;
  /** The path below `root`, without the query. */
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  /** Parsed JSON or form fields. Undefined if the body is empty or is neither. */
  body: unknown;
}

export interface Reply {
  status: number;
  headers?: Record<string, string>;
  /** A string is sent as it is, as HTML unless `headers` says otherwise. Anything else is sent as JSON. */
  body?: unknown;
}

/** One API of a simulated cloud. All of a cloud's services share a port and differ by path. */
export interface Service {
  name: string;
  /** Path prefixes at which the service answers. The first service with a matching one wins; '' matches all. */
  mounts: string[];
  /**
   * Synchronous wherever it changes resources, so that no two requests interleave. Slow work goes on `Timers`. A
   * promise is for checking a signature, or for a long poll.
   */
  handle(request: ServiceRequest): Reply | Promise<Reply>;
  /** An error in this service's own format. */
  errorReply(status: number, message: string, request: ServiceRequest): Reply;
  /** The project or folder that the request acts for, by which tests tell their requests apart. */
  projectOf?(request: ServiceRequest): string | undefined;
}

export function header(request: ServiceRequest, name: string): string | undefined {
  const value = request.headers[name];
  return Array.isArray(value) ? value[0] : value;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
