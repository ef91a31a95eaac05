import type { Attempt } from '../../api/operation.ts';
import type { HttpMethod, HttpSettings } from '../../http/client.ts';
import type { Receipt } from '../../plan/cloud.ts';
import { CloudError } from '../../plan/errors.ts';
import type { Job } from '../shared/jobs.ts';
import type { Named } from '../shared/names.ts';
import type { RestOptions } from '../shared/rest-client.ts';
import { TokenApi } from '../shared/token-api.ts';
import { safeText } from '../shared/transport.ts';
import { faultOf } from './faults.ts';
import type { Access } from './login.ts';
import {
  isId,
  type Attachment,
  type Entries,
  type Image,
  type MachineType,
  type Nic,
  type PublicIp,
  type Server,
  type Volume,
} from './resources.ts';

export interface Collections {
  servers: Server;
  volumes: Volume;
  nics: Nic;
  'public-ips': PublicIp;
  images: Image;
  networks: Named;
  'security-groups': Named;
  'affinity-groups': Named;
  'machine-types': MachineType;
  'volume-performance-classes': { name: string };
}

type Query = RestOptions['query'];

export interface Request extends Pick<RestOptions, 'query' | 'body' | 'secrets'> {
  method: HttpMethod;
  path: string;
}

/** For a read that only helps, and that the account's roles may not allow. */
export async function ifReadable<T>(read: Promise<T>): Promise<T | undefined> {
  try {
    return await read;
  } catch (error) {
    if (error instanceof CloudError && ['forbidden', 'invalid', 'notFound'].includes(error.kind))
      return undefined;
    throw error;
  }
}

/** The IaaS API, for one project in one region. A path is taken from there on. */
export class Iaas extends TokenApi {
  readonly region: string;
  readonly #root: string;
  readonly #projectRoot: string;

  constructor({ project, region, computeUrl, logIn }: Access, settings: HttpSettings) {
    super({ name: "STACKIT's IaaS API", faultOf }, logIn, settings);
    this.region = region;
    this.#root = computeUrl;
    this.#projectRoot = `${computeUrl}/projects/${project}/regions/${region}`;
  }

  get<Body extends object>(path: string, query?: Query): Promise<Body> {
    return this.rest.request<Body>('GET', this.#url(path), { query });
  }

  /** Undefined if STACKIT says that there is no such thing or that it is deleted, or if nothing can have this id. */
  async find<Kind extends keyof Collections>(kind: Kind, id: string, query?: Query) {
    const found = isId(id)
      ? await this.rest.find<Collections[Kind]>(this.#url(`${kind}/${id}`), { query })
      : undefined;
    return found && isDeleted(found) ? undefined : found;
  }

  async list<Kind extends keyof Collections>(kind: Kind, query?: Query): Promise<Collections[Kind][]> {
    return (await this.#items<Collections[Kind]>(this.#url(kind), query)).filter((item) => !isDeleted(item));
  }

  /** Those that have all of these labels. */
  async labelled<Kind extends 'volumes' | 'nics' | 'public-ips'>(kind: Kind, labels: Entries) {
    const terms = Object.entries(labels);
    const items = await this.list(kind, { label_selector: terms.map((term) => term.join('=')).join() });
    // What is found here may come to be deleted, so the selector is not taken on trust.
    return items.filter((item) => terms.every(([key, value]) => item.labels?.[key] === value));
  }

  attachments(serverId: string): Promise<Attachment[]> {
    return this.#items(this.#url(`servers/${serverId}/volume-attachments`));
  }

  zones(): Promise<string[]> {
    return this.#items(`${this.#root}/regions/${this.region}/availability-zones`);
  }

  /** They belong to the service account, and not to a project. */
  keyPairs(): Promise<{ name: string }[]> {
    return this.#items(`${this.#root}/keypairs`);
  }

  /** Asks for a change. Nothing tells STACKIT that a call is a repeat. */
  async submit({ method, path, ...options }: Request, { notAfter }: Attempt): Promise<Receipt> {
    let requestId: string | undefined;
    const { id } = await this.rest.request<{ id?: string }>(method, this.#url(path), {
      ...options,
      notAfter: Date.parse(notAfter),
      onHeaders: (headers) => (requestId = headers['x-request-id']),
    });
    return { requestId, resourceId: id };
  }

  /** The same, for a call that makes something. */
  async create(request: Omit<Request, 'method'>, attempt: Attempt): Promise<Receipt> {
    const receipt = await this.submit({ ...request, method: 'POST' }, attempt);
    if (receipt.resourceId) return receipt;
    throw new CloudError('unavailable', 'STACKIT did not say what it has made.', { unclear: true });
  }

  /** What became of the attempt's request, if STACKIT keeps track of that. */
  async job({ requestId = '' }: Partial<Attempt> = {}, secrets: string[] = []): Promise<Job | undefined> {
    if (!/^req-[0-9a-f]{32}$/.test(requestId)) return undefined;
    const request = await ifReadable(
      this.get<{ status?: string; details?: string }>(`requests/${requestId}`),
    );
    if (!request) return undefined;
    const { status = '', details = '' } = request;
    if (status !== 'FAILED') return { state: status.endsWith('ING') ? 'running' : 'succeeded' };
    return {
      state: 'failed',
      why: safeText(details, secrets) || `it gives no reason for the request ${requestId}`,
    };
  }

  /** No list has pages. One with no `items` is not taken for empty, since absence from a list is proof. */
  async #items<Item>(url: string, query?: Query): Promise<Item[]> {
    const { items } = await this.rest.request<{ items?: Item[] }>('GET', url, { query });
    if (Array.isArray(items)) return items;
    throw new CloudError('unavailable', "STACKIT's IaaS API answered with no list.");
  }

  #url(path: string): string {
    return `${this.#projectRoot}/${path}`;
  }
}

const isDeleted = (resource: object) => 'status' in resource && resource.status === 'DELETED';
