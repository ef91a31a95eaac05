import { expect } from 'chai';
import type { StackitOptions } from '../../../../src/sandbox/stackit/simulator.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World, type WorldOptions } from '../../../support/world.ts';
import type { StackitTestCloud } from '../test-cloud.ts';

export type StackitWorld = Omit<World, 'cloud'> & { cloud: StackitTestCloud };
type Options = Omit<WorldOptions, 'simulator'> & { simulator?: StackitOptions };
type Play = (world: StackitWorld) => Promise<unknown>;

export const NO_SUCH_ID = '00000000-0000-4000-8000-000000000000';

export function simulated(title: string, ...rest: [Play] | [Options, Play]) {
  const [options, play] = rest.length === 1 ? [{}, ...rest] : rest;
  scenario(title, { simulator: {}, ...options }, play);
}

const VERBS = { POST: 'create', PATCH: 'update', DELETE: 'delete' };
const VERBS_ON_SERVER = { PUT: 'attach', PATCH: 'keep', DELETE: 'detach' };
const NOUNS = {
  volumes: 'volume',
  'volume-attachments': 'volume',
  nics: 'nic',
  'public-ips': 'ip',
  'service-accounts': 'account',
};

function nameOfWrite({ method, path, body }): string {
  const [kind, , inner] = path.split('/').slice(5);
  const keys = method === 'PATCH' && Object.keys(body).join();
  if (kind === 'servers' && inner)
    return inner in NOUNS ? `${VERBS_ON_SERVER[method]} ${NOUNS[inner]}` : inner;
  return inner === 'resize'
    ? 'grow volume'
    : [VERBS[method], NOUNS[inner ?? kind], keys].filter(Boolean).join(' ');
}

/** The operator's writes since this was last asked, such as `stop`, `update name` or `create volume`. */
export function takeWrites({ cloud }: StackitWorld): string[] {
  const writes = cloud.requests.list(cloud.calls.write).map(nameOfWrite);
  cloud.requests.clear();
  return writes;
}

export const expectWrites = (world: StackitWorld, writes: string[]) =>
  expect(takeWrites(world), 'writes').to.deep.equal(writes);

/** Waits for Ready, asserts these writes and then a quiet second pass, and gives the server as the cloud has it. */
export async function settled(world: StackitWorld, writes?: string[]) {
  await world.ready('web');
  if (writes) expectWrites(world, writes);
  else takeWrites(world);
  const reported = await world.expectQuiet('web');
  return { ...world.cloud.server(reported.id), reported };
}

export async function created(world: StackitWorld, spec: object = {}, writes?: string[]) {
  await world.apply('web', { ...BASIC, ...spec });
  return settled(world, writes);
}

export async function edited(world: StackitWorld, changes: object, writes?: string[]) {
  await world.edit('web', changes);
  return settled(world, writes);
}

/** Adopts a server that someone else made with `fields`, so that deleting the object deletes it. */
export async function adopted(world: StackitWorld, fields: object, spec: object = {}) {
  const id = await world.cloud.makeVm('other', {}, fields);
  await world.apply('web', { adopt: { id }, deletionPolicy: 'Delete', ...spec });
  return settled(world, ['update labels']);
}

/** Waits for a plan that awaits approval, and gives each change as "field impact". */
export async function planned(world: StackitWorld) {
  const { plan } = await world.reason('web', 'AwaitingApproval');
  return { ...plan, changes: plan.changes.map(({ field, impact }) => `${field} ${impact}`) };
}

/** Deletes the object, and gives the ids of the volumes that are left. The test means those to stay. */
export async function volumesAfterDeletion(world: StackitWorld, writes?: string[]) {
  await world.delete('web');
  await world.gone('web');
  if (writes) expectWrites(world, writes);
  else takeWrites(world);
  return world.cloud.simulator.volumes().map(({ id }) => world.cloud.keep(id));
}

export const volumeOf = ({ cloud }: StackitWorld, id?: string) =>
  cloud.simulator.volumes().find((each) => each.id === id)!;
export const nicOf = ({ cloud }: StackitWorld, id?: string) =>
  cloud.simulator.nics().find((each) => each.id === id)!;
