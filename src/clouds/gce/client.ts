import type { Attempt } from '../../api/operation.ts';
import type { HttpMethod, HttpSettings } from '../../http/client.ts';
import { CloudError } from '../../plan/errors.ts';
import type { Job } from '../shared/jobs.ts';
import type { RestOptions } from '../shared/rest-client.ts';
import { TokenApi } from '../shared/token-api.ts';
import { faultOf, jobOf } from './faults.ts';
import type { Access } from './login.ts';
import { isPath } from './paths.ts';
import type { Operation, Page } from './resources.ts';

export type Version = 'v1' | 'beta';

export interface Request extends Pick<RestOptions, 'query' | 'body' | 'secrets'> {
  method: HttpMethod;
  path: string;
  version?: Version;
}

/** Compute Engine's API for one project. */
export class Compute extends TokenApi {
  readonly project: string;
  readonly #root: string;

  constructor({ project, computeUrl, logIn }: Access, settings: HttpSettings) {
    super({ name: 'Compute Engine', faultOf }, logIn, settings);
    this.project = project;
    this.#root = computeUrl.replace(/\/v1$/, '');
  }

  /** Undefined if GCE says that there is no such thing, or if nothing can have this path. */
  async find<Resource extends object>(path: string, version?: Version): Promise<Resource | undefined> {
    return isPath(path) ? this.rest.find<Resource>(this.#url(path, version)) : undefined;
  }

  pages<Body extends { nextPageToken?: string }>(path: string, options: RestOptions): AsyncGenerator<Body> {
    return this.rest.pages<Body>(this.#url(path), options);
  }

  async list<Item>(path: string, filter?: string): Promise<Item[]> {
    const items: Item[] = [];
    for await (const page of this.pages<Page<Item>>(path, { query: { filter } }))
      items.push(...(page.items ?? []));
    return items;
  }

  async serialOutput(instancePath: string): Promise<string> {
    const url = this.#url(`${instancePath}/serialPort`);
    return (await this.rest.request<{ contents?: string }>('GET', url)).contents ?? '';
  }

  /** Asks for a change. GCE ignores a repeat of the same attempt's key. */
  async submit({ method, path, version, query, ...options }: Request, { key, notAfter }: Attempt) {
    const { name, targetId } = await this.rest.request<Operation>(method, this.#url(path, version), {
      ...options,
      query: { ...query, requestId: key },
      notAfter: Date.parse(notAfter),
    });
    if (name !== undefined) return { requestId: name, resourceId: targetId };
    throw new CloudError('unavailable', 'Compute Engine answered with no operation.', { unclear: true });
  }

  /** The attempt's operation, found by its key if the reply was lost. GCE may have forgotten it, or never had it. */
  async job(zone: string, attempt: Attempt | undefined): Promise<Job | undefined> {
    const { requestId, key } = attempt ?? {};
    let operation;
    if (requestId !== undefined) operation = await this.find<Operation>(`${zone}/operations/${requestId}`);
    else if (key !== undefined)
      [operation] = await this.list<Operation>(`${zone}/operations`, `clientOperationId = "${key}"`);
    return operation && jobOf(operation);
  }

  #url(path: string, version: Version = 'v1'): string {
    if (!isPath(path)) throw new CloudError('invalid', `"${path}" is not the path of a resource.`);
    return `${this.#root}/${version}/${path}`;
  }
}
