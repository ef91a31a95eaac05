import { setImmediate } from 'node:timers/promises';
import { HttpClient, type HttpMethod, type HttpReply, type HttpSettings } from '../../../http/client.ts';
import { CloudError } from '../../../plan/errors.ts';
import type { Clock } from '../../../runtime/clock.ts';
import { TokenCache } from '../../shared/token-cache.ts';
import { callCloud } from '../../shared/transport.ts';
import { readCloudsYaml, type CredentialSource } from './clouds-yaml.ts';
import { logIn, type Session } from './keystone.ts';
import { agreeOnMicroversion, microversionHeaders, type VersionedService } from './microversions.ts';
import { pagesOf } from './paging.ts';
import { bodyOf, errorOf, requestIdOf } from './replies.ts';
import { secretsInBody } from './request-secrets.ts';
import { SERVICES, TRUST_ADVICE, type Service } from './services.ts';
import { serviceUrls, withQuery, type Query, type ServiceUrls } from './urls.ts';

export { path } from './urls.ts';
export type { Query, Service };

/** A page of servers takes tens of milliseconds to digest, and edits should not wait for that. */
const ITEMS_BETWEEN_BREAKS = 100;

export interface OpenStackClientOptions extends CredentialSource {
  http: HttpSettings;
}

export interface Identity {
  projectId: string;
  /** Empty on a cloud whose catalog names no region. */
  region: string;
  /** Nova's minor version, such as 93; 0 on a cloud that has no microversions. */
  microversion: number;
}

export interface RequestOptions {
  query?: Query;
  body?: unknown;
  /** The minor version. Default: the negotiated one for compute, the base version for volume. */
  microversion?: number;
  /** Further values to keep out of errors. The credentials, and secret fields of `body`, always are. */
  secrets?: string[];
  /** Gives way to other requests. */
  background?: boolean;
  /** The clock's time after which the request is no longer sent. */
  notAfter?: number;
}

export interface ListOptions<Item, Raw = Item> extends Pick<
  RequestOptions,
  'query' | 'microversion' | 'background'
> {
  /** Applied page by page, so that a long list is never held in full. */
  map?: (item: Raw) => Item;
}

/** One account's way into OpenStack. Paths are relative to a service's versioned root; failures are CloudErrors. */
export class OpenStackClient {
  readonly #http: HttpClient;
  readonly #clock: Clock;
  readonly #loginSecret: string;
  readonly #sessions: TokenCache<Session>;
  readonly #microversions = new Map<Service, Promise<number>>();

  /** Sends nothing yet. Throws a CloudError of kind `credentials` if the Secret cannot be used. */
  constructor({ http, ...source }: OpenStackClientOptions) {
    const config = readCloudsYaml(source);
    this.#http = new HttpClient(http, config.tls);
    this.#clock = http.clock;
    this.#loginSecret = config.auth.secret;
    this.#sessions = new TokenCache(http.clock, () => logIn(this.#http, config, http.clock));
  }

  async identity(): Promise<Identity> {
    const { projectId, catalog } = await this.#sessions.get();
    return { projectId, region: catalog.region(), microversion: await this.#microversion('compute') };
  }

  async hasService(service: Service): Promise<boolean> {
    const { catalog } = await this.#sessions.get();
    return catalog.find(service) !== undefined;
  }

  /** Cinder's minor version, such as 70. */
  volumeMicroversion(): Promise<number> {
    return this.#microversion('volume');
  }

  /** `body` is the reply's JSON, unchecked, or undefined if the reply has none. */
  // eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- the caller knows the route
  async request<Body = unknown>(
    service: Service,
    method: HttpMethod,
    path: string,
    options: RequestOptions = {},
  ): Promise<{ body: Body; requestId?: string }> {
    const microversion =
      options.microversion ?? (service === 'compute' ? await this.#microversion(service) : undefined);
    const { reply, tokens } = await this.#send(service, method, ({ root }) => root + path, {
      ...options,
      microversion,
    });
    // The cloud was downgraded, or another server now answers for it.
    if (reply.status === 406) this.#microversions.delete(service);

    const secrets = [
      this.#loginSecret,
      ...tokens,
      ...secretsInBody(options.body),
      ...(options.secrets ?? []),
    ];
    const body = bodyOf({ service, method, secrets }, reply, this.#clock.wall());
    return { body: body as Body, requestId: requestIdOf(reply) };
  }

  /** A GET that gives undefined only if the service itself says that there is no such thing. */
  async find<Body>(service: Service, path: string, options: RequestOptions = {}): Promise<Body | undefined> {
    try {
      const { body, requestId } = await this.request<Body | undefined>(service, 'GET', path, options);
      if (body !== undefined) return body;
      throw new CloudError('unavailable', `${SERVICES[service].name} answered with no content.`, {
        requestId,
      });
    } catch (error) {
      if (error instanceof CloudError && error.kind === 'notFound') return undefined;
      throw error;
    }
  }

  /** All pages of the list under `key`. The first has no limit or marker, with which Nova would hide a down cell. */
  async list<Item, Raw = Item>(
    service: Service,
    path: string,
    key: string,
    { map, ...options }: ListOptions<Item, Raw> = {},
  ): Promise<Item[]> {
    const fetchPage = async (marker: string | undefined) => {
      const query = { ...options.query, marker };
      return (await this.request<Record<string, unknown>>(service, 'GET', path, { ...options, query })).body;
    };
    const items: Item[] = [];
    for await (const page of pagesOf(SERVICES[service].name, key, fetchPage)) {
      for (const item of page) {
        items.push(map ? map(item as Raw) : (item as Item));
        if (items.length % ITEMS_BETWEEN_BREAKS === 0) await setImmediate();
      }
    }
    return items;
  }

  /** Sends nothing more, and lets requests that have left finish. Never rejects. */
  close(): Promise<void> {
    return this.#http.close();
  }

  /** A 401 comes before the service acts, so any method may be sent again with a new token. */
  async #send(
    service: Service,
    method: HttpMethod,
    addressOf: (urls: ServiceUrls) => string,
    { query, body, microversion, background, notAfter }: RequestOptions,
  ): Promise<{ reply: HttpReply; tokens: string[] }> {
    const tokens: string[] = [];
    for (;;) {
      const session = await this.#sessions.get();
      tokens.push(session.token);
      const reply = await callCloud(
        this.#http,
        {
          method,
          url: withQuery(addressOf(urlsOf(session, service)), query),
          headers: {
            accept: 'application/json',
            'x-auth-token': session.token,
            ...microversionHeaders(service, microversion),
            ...(body !== undefined && { 'content-type': 'application/json' }),
          },
          body: body === undefined ? undefined : JSON.stringify(body),
          background,
          notAfter,
        },
        { name: SERVICES[service].name, trustAdvice: TRUST_ADVICE },
      );
      if (reply.status !== 401 || tokens.length > 1) return { reply, tokens };
      this.#sessions.invalidate(session);
    }
  }

  #microversion(service: VersionedService): Promise<number> {
    let agreed = this.#microversions.get(service);
    if (!agreed) {
      agreed = this.#negotiate(service);
      this.#microversions.set(service, agreed);
      agreed.catch(() => this.#microversions.delete(service));
    }
    return agreed;
  }

  /** Only a version document can say "no microversions": to assume it after an error would drop features. */
  async #negotiate(service: VersionedService): Promise<number> {
    const { versioned, unversioned } = urlsOf(await this.#sessions.get(), service);
    const own = await this.#send(service, 'GET', () => `${versioned}/`, {});
    let agreed = agreeOnMicroversion(service, versioned, own.reply);
    if (agreed === undefined && [403, 404].includes(own.reply.status)) {
      // Some gateways publish only the list of versions.
      const { reply } = await this.#send(service, 'GET', () => `${unversioned}/`, {});
      agreed = agreeOnMicroversion(service, versioned, reply);
    }
    if (agreed !== undefined) return agreed;

    const { status } = own.reply;
    if (status === 401 || status === 429 || status >= 500) {
      throw errorOf(
        { service, method: 'GET', secrets: [this.#loginSecret, ...own.tokens] },
        own.reply,
        this.#clock.wall(),
      );
    }
    throw new CloudError(
      'unavailable',
      `${versioned}/ answered ${status} without ${SERVICES[service].name}'s version document. Check the ${service} endpoint, and any proxy in front of it.`,
    );
  }
}

function urlsOf({ catalog, projectId }: Session, service: Service): ServiceUrls {
  return serviceUrls(service, catalog.require(service), projectId);
}
