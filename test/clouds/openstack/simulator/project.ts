import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import {
  startOpenStack,
  type OpenStackOptions,
  type OpenStackSimulator,
} from '../../../../src/sandbox/openstack/simulator.ts';
import { isRealCloud, names } from '../../../support/cloud-names.ts';
import { ManualClock } from '../../../support/manual-clock.ts';
import { answers, logIn, type Api } from '../member.ts';
import type { Json } from '../../../support/json.ts';
import { TestServer } from './test-server.ts';

export const STEP_MS = 250;
export const UNKNOWN_ID = '0f0f0f0f-0f0f-4f0f-8f0f-0f0f0f0f0f0f';
const MAX_POLLS = 200;

type Named = 'small' | 'medium' | 'large' | 'imageA' | 'imageB' | 'groupA' | 'groupB';
type Ids = Record<Named | 'network' | 'otherNetwork' | 'publicNetwork' | 'defaultGroup', string>;

/** A member's view of a project that others may be using too. Remembers what it makes, to delete it. */
export class Project {
  /** Starts the name of everything made here. */
  readonly prefix = `fidelity-${randomBytes(4).toString('hex')}`;
  /** A simulator's time passes only while a test polls, so every passing state can be seen. */
  readonly clock = new ManualClock();
  readonly ids = {} as Ids;
  cloudsYaml = '';
  cloudName: string | undefined;
  projectId!: string;
  nova!: Api;
  neutron!: Api;
  glance!: Api;
  cinder!: Api;
  #simulator: OpenStackSimulator | undefined;
  #ticking = Promise.resolve();
  #count = 0;
  readonly #servers: TestServer[] = [];
  readonly #leftovers: (() => Promise<unknown>)[] = [];

  async openSimulated(options: OpenStackOptions = {}): Promise<OpenStackSimulator> {
    this.#simulator = await startOpenStack({ clock: this.clock, stepMs: STEP_MS, ...options });
    await this.#open(this.#simulator.cloudsYaml());
    return this.#simulator;
  }

  async openReal(): Promise<void> {
    const { OS_CLIENT_CONFIG_FILE: file, OS_CLOUD: cloud } = process.env;
    if (!file || !cloud) throw new Error('A real cloud needs OS_CLIENT_CONFIG_FILE and OS_CLOUD.');
    this.cloudName = cloud;
    await this.#open(await readFile(file, 'utf8'));
  }

  async close(): Promise<void> {
    if (this.#simulator) return this.#simulator.close();
    const results: PromiseSettledResult<unknown>[] = await Promise.allSettled(
      this.#servers.map((server) => server.discard()),
    );
    results.push(...(await Promise.allSettled(this.#leftovers.map((remove) => remove()))));
    expect(results.flatMap((result) => (result.status === 'rejected' ? String(result.reason) : []))).to.eql(
      [],
    );
  }

  /** Reads until the value is as wanted, and gives it. */
  async until<T>(read: () => Promise<T>, wanted: (value: T) => unknown): Promise<T> {
    for (let polls = 1; ; polls++) {
      const value = await read();
      if (wanted(value)) return value;
      if (polls === MAX_POLLS) expect.fail(`Never got to ${wanted}. Last seen: ${JSON.stringify(value)}`);
      if (this.#simulator) await (this.#ticking = this.#ticking.then(() => this.clock.advance(STEP_MS)));
      else await sleep(STEP_MS);
    }
  }

  serverBody(fields = {}) {
    const { small, imageA, network } = this.ids;
    const name = `${this.prefix}-${++this.#count}`;
    return { server: { name, flavorRef: small, imageRef: imageA, networks: [{ uuid: network }], ...fields } };
  }

  /** Returns as soon as Nova has accepted it. */
  async create(fields = {}, hints?: object): Promise<TestServer> {
    const body = { ...this.serverBody(fields), 'os:scheduler_hints': hints };
    const { server } = await answers(202, this.nova.post('/servers', body));
    const created = new TestServer(this, server.id);
    this.#servers.push(created);
    return created;
  }

  async boot(fields = {}): Promise<TestServer> {
    const server = await this.create(fields);
    await server.reaches('ACTIVE');
    return server;
  }

  async serverGroup(policy: string): Promise<string> {
    const wanted = { server_group: { name: this.prefix, policy } };
    const { id } = (await answers(200, this.nova.post('/os-server-groups', wanted))).server_group;
    this.#leftovers.push(() => this.nova.delete(`/os-server-groups/${id}`));
    return id;
  }

  async port(fields = {}): Promise<Json> {
    const wanted = { name: this.prefix, network_id: this.ids.network, ...fields };
    const { port } = await answers(201, this.neutron.post('/ports', { port: wanted }));
    this.#leftovers.push(() => this.neutron.delete(`/ports/${port.id}`));
    return port;
  }

  async floatingIp(fields = {}): Promise<Json> {
    const wanted = { description: this.prefix, floating_network_id: this.ids.publicNetwork, ...fields };
    const { floatingip } = await answers(201, this.neutron.post('/floatingips', { floatingip: wanted }));
    this.#leftovers.push(() => this.neutron.delete(`/floatingips/${floatingip.id}`));
    return floatingip;
  }

  async volume(fields = {}): Promise<Json> {
    const wanted = { name: this.prefix, size: 1, ...fields };
    const { volume } = await answers(202, this.cinder.post('/volumes', { volume: wanted }));
    const path = `/volumes/${volume.id}`;
    // Cinder refuses until it has heard that the server is gone.
    this.#leftovers.push(() =>
      this.until(
        () => this.cinder.delete(`${path}?cascade=true`),
        ({ status }) => status === 202 || status === 404,
      ),
    );
    return this.volumeReaches(volume.id, 'available');
  }

  volumeReaches(id: string, status: string): Promise<Json> {
    const read = async () => (await this.cinder.read(`/volumes/${id}`)).volume;
    return this.until(read, (volume) => volume.status === status);
  }

  async gone(api: Api, path: string): Promise<void> {
    await this.until(
      () => api.get(path),
      ({ status }) => status === 404,
    );
  }

  async #open(cloudsYaml: string): Promise<void> {
    Object.assign(this, { cloudsYaml }, await logIn(cloudsYaml, this.cloudName));
    const [{ flavors }, { networks }, { security_groups: groups }, a, b] = await Promise.all([
      this.nova.read('/flavors'),
      this.neutron.read('/networks'),
      this.neutron.read(`/security-groups?project_id=${this.projectId}`),
      this.glance.read(`/images?name=${names.imageA}`),
      this.glance.read(`/images?name=${names.imageB}`),
    ]);
    const idOf = (rows: Json[], name: string) =>
      rows.find((row) => row.name === name)?.id ?? expect.fail(`The cloud has nothing named ${name}.`);
    const { ids } = this;
    for (const key of ['small', 'medium', 'large'] as const) ids[key] = idOf(flavors, names[key]);
    for (const key of ['network', 'otherNetwork', 'publicNetwork'] as const)
      ids[key] = idOf(networks, names[key]);
    for (const key of ['groupA', 'groupB'] as const) ids[key] = idOf(groups, names[key]);
    ids.defaultGroup = idOf(groups, 'default');
    ids.imageA = idOf(a.images, names.imageA);
    ids.imageB = idOf(b.images, names.imageB);
  }
}

/** A project for the enclosing `describe`: simulated, unless the environment asks for a real cloud. */
export function useProject(): Project {
  const project = new Project();
  before(() => (isRealCloud ? project.openReal() : project.openSimulated()));
  after(() => project.close());
  return project;
}
