import type { HttpClient, HttpMethod, HttpReply, HttpRequest } from '../../http/client.ts';
import { CloudError, type CloudErrorKind } from '../../plan/errors.ts';
import type { Clock } from '../../runtime/clock.ts';
import { TokenCache, type Grant } from './token-cache.ts';
import { callCloud, jsonObjectOf, retryAfterMs, safeText } from './transport.ts';

export interface RestOptions {
  /** An undefined value is left out. */
  query?: Record<string, string | number | boolean | undefined>;
  body?: object;
  headers?: Record<string, string>;
  /** What `body` holds that an error must not. */
  secrets?: string[];
  /** Yields to other requests in the rate limiter. */
  background?: boolean;
  /** The clock's time after which the request is no longer sent. */
  notAfter?: number;
  /** Hears the headers of each reply, for a cloud that names its job there. */
  onHeaders?: (headers: HttpReply['headers']) => void;
}

export interface RestSettings {
  /** What messages call the service. */
  name: string;
  http: HttpClient;
  clock: Clock;
  /** Gets a bearer token. An API that wants each request signed has `sign` instead. */
  logIn?: () => Promise<Grant<string>>;
  sign?: HttpRequest['sign'];
  /** Reads an error in the cloud's own format. Gives nothing for any other, such as a proxy's. */
  faultOf: (
    status: number,
    body: Record<string, unknown>,
  ) => { kind: CloudErrorKind; message: string } | undefined;
}

/** Far above any real project. It ends a list that invents new page tokens for ever. */
export const MAX_PAGES = 4000;

/** A JSON API behind a bearer token or a signature. Failures are CloudErrors. */
export class RestClient {
  readonly #settings: RestSettings;
  readonly #tokens: TokenCache<string> | undefined;

  constructor(settings: RestSettings) {
    this.#settings = settings;
    this.#tokens = settings.logIn && new TokenCache(settings.clock, settings.logIn);
  }

  async logIn(): Promise<void> {
    await this.#tokens?.get();
  }

  /** The reply's JSON, unchecked. A 401 comes before the service acts, so any method is sent once more with a new token. */
  async request<Body extends object>(
    method: HttpMethod,
    url: string,
    options: RestOptions = {},
  ): Promise<Body> {
    const tokens: string[] = [];
    for (;;) {
      const token = await this.#tokens?.get();
      if (token) tokens.push(token);
      const reply = await this.#send(method, url, token, options);
      options.onHeaders?.(reply.headers);
      if (token && reply.status === 401 && tokens.length === 1) this.#tokens?.invalidate(token);
      else return this.#bodyOf(method, reply, [...tokens, ...(options.secrets ?? [])]) as Body;
    }
  }

  /** A GET that gives undefined only if the service itself says that there is no such thing. */
  async find<Body extends object>(url: string, options?: RestOptions): Promise<Body | undefined> {
    try {
      const thing = await this.request<Body>('GET', url, options);
      if ('id' in thing || 'name' in thing) return thing;
      throw new CloudError(
        'unavailable',
        `${this.#settings.name} answered, but not with what was asked for. Check its endpoint, and any proxy in front of it.`,
      );
    } catch (error) {
      if (error instanceof CloudError && error.kind === 'notFound') return undefined;
      throw error;
    }
  }

  /** Follows `nextPageToken`. A list that might be incomplete throws: absence from it would prove nothing. */
  async *pages<Page extends { nextPageToken?: string }>(
    url: string,
    options: RestOptions = {},
  ): AsyncGenerator<Page> {
    const seen = new Set<string>();
    let pageToken: string | undefined;
    do {
      const query = { ...options.query, pageToken };
      const page = await this.request<Page>('GET', url, { ...options, query });
      yield page;
      pageToken = page.nextPageToken;
      if (pageToken && (seen.has(pageToken) || seen.add(pageToken).size > MAX_PAGES)) {
        throw new CloudError('unavailable', `A list of ${this.#settings.name} does not end.`);
      }
    } while (pageToken);
  }

  #send(
    method: HttpMethod,
    address: string,
    token: string | undefined,
    { query = {}, body, headers, background, notAfter }: RestOptions,
  ) {
    const url = new URL(address);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.append(name, String(value));
    // A space is a plus only in forms, and a server that checks a signature may read it either way.
    url.search = url.search.replaceAll('+', '%20');
    const allHeaders = {
      accept: 'application/json',
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { 'content-type': 'application/json' }),
      ...headers,
    };
    const request = {
      method,
      url,
      headers: allHeaders,
      body: body && JSON.stringify(body),
      sign: this.#settings.sign,
      background,
      notAfter,
    };
    return callCloud(this.#settings.http, request, { name: this.#settings.name });
  }

  #bodyOf(method: HttpMethod, reply: HttpReply, secrets: string[]): object {
    const { name, faultOf, clock } = this.#settings;
    const { status } = reply;
    const body = jsonObjectOf(reply);
    if (body && status < 300) return body;
    if (method !== 'GET' && reply.text === '' && (status === 202 || status === 204)) return {};

    const fault = body && status >= 400 ? faultOf(status, body) : undefined;
    const words = safeText(fault?.message ?? reply.text, secrets);
    const foreign = status === 429 ? 'throttled' : status === 401 ? 'credentials' : 'unavailable';
    const message =
      fault && status < 500
        ? words
        : `${name} answered ${status}${fault ? '' : ', but not in its own format'}${words && status >= 400 ? `: ${words}` : '.'}`;
    throw new CloudError(fault?.kind ?? foreign, message, {
      unclear: method !== 'GET' && (status < 400 || status >= 500),
      retryAfterMs: retryAfterMs(reply, clock.wall()),
    });
  }
}
