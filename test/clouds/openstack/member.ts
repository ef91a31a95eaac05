import { expect } from 'chai';
import { parse } from 'yaml';
import type { Json } from '../../support/json.ts';

export interface Answer {
  status: number;
  headers: Headers;
  body: Json;
}

export async function send(method: string, url: string, body?: unknown, headers = {}): Promise<Answer> {
  const response = await fetch(url, {
    method,
    headers: { 'content-type': 'application/json', 'user-agent': 'drover-fidelity', ...headers },
    body: body === undefined ? undefined : JSON.stringify(body),
  });
  const text = await response.text();
  const isJson = text && response.headers.get('content-type')?.includes('json');
  return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
}

/** Asserts the status, and gives the body. */
export async function answers(status: number, pending: Answer | Promise<Answer>): Promise<Json> {
  const answer = await pending;
  expect(answer.status, JSON.stringify(answer.body)).to.equal(status);
  return answer.body;
}

/** Asserts the status, and the message in whichever envelope the service uses. */
export async function refuses(status: number, words: string, pending: Promise<Answer>): Promise<void> {
  const [error] = Object.values<Json>(await answers(status, pending));
  expect(`${error.type ?? ''} ${error.message}`).to.include(words);
}

/** One service, with no retries and no interpretation. */
export class Api {
  readonly url: string;
  readonly #token: string;
  readonly #version: string | undefined;

  constructor(url: string, token: string, version?: string) {
    this.url = url;
    this.#token = token;
    this.#version = version;
  }

  /** The same service at a microversion, such as `compute 2.47`, or with none asked for. */
  at = (version?: string) => new Api(this.url, this.#token, version);
  get = (path: string) => this.#send('GET', path);
  post = (path: string, body?: unknown) => this.#send('POST', path, body);
  put = (path: string, body?: unknown) => this.#send('PUT', path, body);
  delete = (path: string) => this.#send('DELETE', path);
  read = (path: string) => answers(200, this.get(path));

  #send(method: string, path: string, body?: unknown) {
    const version = this.#version && { 'openstack-api-version': this.#version };
    const url = path.startsWith('http') ? path : this.url + path;
    return send(method, url, body, { 'x-auth-token': this.#token, ...version });
  }
}

/** Asks for a token as an entry of clouds.yaml says, with `changes` laid over its `auth`. */
export function requestToken(cloudsYaml: string, cloud = 'sandbox', changes = {}): Promise<Answer> {
  const auth = { ...parse(cloudsYaml).clouds[cloud].auth, ...changes };
  const domain = (of: string) => {
    const id = auth[`${of}_domain_id`];
    return id ? { id } : { name: auth[`${of}_domain_name`] };
  };
  const user = { name: auth.username, password: auth.password, domain: domain('user') };
  const project = auth.project_name && { name: auth.project_name, domain: domain('project') };
  const credential = { id: auth.application_credential_id, secret: auth.application_credential_secret };
  const request = credential.id
    ? { identity: { methods: ['application_credential'], application_credential: credential } }
    : { identity: { methods: ['password'], password: { user } }, scope: project && { project } };
  return send('POST', `${auth.auth_url.replace(/(\/v3)?\/?$/, '/v3')}/auth/tokens`, { auth: request });
}

export async function logIn(cloudsYaml: string, cloud?: string) {
  const answer = await requestToken(cloudsYaml, cloud);
  const { token } = await answers(201, answer);
  const api = (type: string, suffix: string, version?: string) => {
    const { endpoints } = token.catalog.find((service: Json) => service.type === type);
    const { url } = endpoints.find((endpoint: Json) => endpoint.interface === 'public');
    return new Api(url.replace(/\/$/, '') + suffix, answer.headers.get('x-subject-token')!, version);
  };
  return {
    projectId: token.project.id as string,
    nova: api('compute', '', 'compute 2.93'),
    neutron: api('network', '/v2.0'),
    glance: api('image', '/v2'),
    cinder: api('volumev3', ''),
  };
}
