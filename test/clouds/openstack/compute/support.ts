import { randomBytes } from 'node:crypto';
import { expect } from 'chai';
import { answers, requestToken } from '../member.ts';
import type { Json } from '../../../support/json.ts';
import { eventually } from '../../../support/eventually.ts';
import { BASIC, type World } from '../../../support/world.ts';

/** Waits for Ready, asserts that a second pass is quiet, and gives the status and Nova's own view. */
export async function settle(world: World, name = 'web') {
  await world.ready(name);
  const status = await world.expectQuiet(name);
  return { id: status.id as string, status, server: await world.cloud.server(status.id) };
}

export async function create(world: World, spec: object = {}, name = 'web') {
  await world.apply(name, { ...BASIC, ...spec });
  return settle(world, name);
}

/** Also gives the calls that the edit caused. */
export async function change(world: World, edit: object, name = 'web') {
  const before = world.writes().length;
  await world.edit(name, edit);
  return { ...(await settle(world, name)), calls: callsSince(world, before) };
}

/** Asserts that the edit waits for approval with this impact and nothing done, then approves it. */
export async function changeApproved(world: World, edit: object, impact: string) {
  const { plan } = await refused(world, edit, 'AwaitingApproval');
  expect(plan.impact).to.equal(impact);
  await world.approve('web');
  return { ...(await settle(world)), plan };
}

/** Asserts that the edit gives this reason before anything is changed. */
export async function refused(world: World, edit: object, reason: string, words?: string | RegExp) {
  const before = world.writes().length;
  await world.edit('web', edit);
  const status = await world.reason('web', reason, words);
  expect(callsSince(world, before)).to.deep.equal([]);
  return status;
}

/** An action by its name, anything else as "PUT /tags/web". */
export function callsSince(world: World, count: number) {
  return world
    .writes()
    .slice(count)
    .map((call) => call.replace(/^POST \S+\/action /, '').replace(/\/servers\/[^/]+\/?/, '/'));
}

export const lastBody = (world: World, call: object): Json => world.cloud.requests.list(call).at(-1)!.body;

export const outlastNameCache = (world: World) => world.clock.skip(5000);

export const zoneOf = (server: Json) => server['OS-EXT-AZ:availability_zone'];

export const base64 = (data: string | Buffer) => Buffer.from(data).toString('base64');

export const uniqueName = (stem: string) => `${stem}-${randomBytes(4).toString('hex')}`;

export const setMetadata = (world: World, id: string, metadata: object) =>
  answers(200, world.cloud.nova.post(`/servers/${id}/metadata`, { metadata }));

/** Makes things that the world does not know of, and so would not delete. */
export class Fixtures {
  readonly #world: World;
  readonly #removals: (() => Promise<unknown>)[] = [];

  constructor(world: World) {
    this.#world = world;
  }

  async image(name: string, properties: object = {}): Promise<string> {
    const { glance, secret, account } = this.#world.cloud;
    const fields = { name, disk_format: 'raw', container_format: 'bare', ...properties };
    const { id } = await answers(201, glance.post('/images', fields));
    this.#removals.push(() => glance.delete(`/images/${id}`));
    const login = await requestToken(secret['clouds.yaml'], account.openstack.cloud);
    const upload = await fetch(`${glance.url}/images/${id}/file`, {
      method: 'PUT',
      headers: {
        'content-type': 'application/octet-stream',
        'x-auth-token': login.headers.get('x-subject-token')!,
      },
      body: Buffer.alloc(1024),
    });
    expect(upload.status).to.equal(204);
    await eventually(async () => expect((await glance.read(`/images/${id}`)).status).to.equal('active'));
    return id;
  }

  async keyPair(): Promise<string> {
    const { nova } = this.#world.cloud;
    const name = uniqueName('key');
    const key = Buffer.concat([Buffer.from('\0\0\0\x0bssh-ed25519\0\0\0\x20'), randomBytes(32)]);
    await answers(
      201,
      nova.post('/os-keypairs', { keypair: { name, public_key: `ssh-ed25519 ${base64(key)}` } }),
    );
    this.#removals.push(() => nova.delete(`/os-keypairs/${name}`));
    return name;
  }

  async serverGroup(): Promise<string> {
    const { nova } = this.#world.cloud;
    const server_group = { name: uniqueName('group'), policy: 'soft-anti-affinity' };
    const { id } = (await answers(200, nova.post('/os-server-groups', { server_group }))).server_group;
    this.#removals.push(() => nova.delete(`/os-server-groups/${id}`));
    return id;
  }

  async remove() {
    await Promise.all(this.#removals.map((removal) => removal()));
  }
}

export const withFixtures =
  (play: (world: World, fixtures: Fixtures) => Promise<void>) => async (world: World) => {
    const fixtures = new Fixtures(world);
    try {
      await play(world, fixtures);
    } finally {
      await fixtures.remove();
    }
  };
