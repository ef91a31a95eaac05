/** These scenarios look at the simulator from the inside, so none runs on a real cloud. */
import { expect } from 'chai';
import { DEMO_NETWORK } from '../../../../src/sandbox/yandex/seed.ts';
import type { YandexOptions } from '../../../../src/sandbox/yandex/simulator.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World, type WorldOptions } from '../../../support/world.ts';
import type { YandexTestCloud } from '../test-cloud.ts';

export { GIB } from '../simulator/client.ts';

export type YandexWorld = Omit<World, 'cloud'> & { cloud: YandexTestCloud };
type Options = Omit<WorldOptions, 'simulator'> & { simulator?: YandexOptions };
type Play = (world: YandexWorld) => Promise<unknown>;

export const { subnets, securityGroups: groups } = DEMO_NETWORK;

export function simulated(title: string, ...rest: [Play] | [Options, Play]) {
  const [options, play] = rest.length === 1 ? [{}, ...rest] : rest;
  scenario(title, { simulator: {}, ...options }, play);
}

/** The operator's writes since this was last asked, such as `stop`, `update name,labels` or `create disk`. */
export function takeWrites({ cloud }: YandexWorld): string[] {
  const writes = cloud.requests.list(cloud.calls.write).map(({ method, path, body }) => {
    const [, kind, verb] = /^\/(\w+)(?:\/\w+)?[:/]?(\w+)?$/.exec(path)!;
    const what = verb ?? { POST: 'create', PATCH: 'update', DELETE: 'delete' }[method];
    return [what, kind === 'disks' && 'disk', body?.updateMask].filter(Boolean).join(' ');
  });
  cloud.requests.clear();
  return writes;
}

/** Waits for Ready, asserts these writes and then a quiet second pass, and gives the VM as the cloud has it. */
export async function settled(world: YandexWorld, writes?: string[]) {
  const status = await world.ready('web');
  const made = takeWrites(world);
  if (writes) expect(made, 'writes').to.deep.equal(writes);
  await world.expectQuiet('web');
  return { ...world.cloud.simulator.instance(status.id)!, reported: status };
}

export async function created(world: YandexWorld, spec: object = {}, writes?: string[]) {
  await world.apply('web', { ...BASIC, ...spec });
  return settled(world, writes);
}

export async function edited(world: YandexWorld, changes: object, writes?: string[]) {
  await world.edit('web', changes);
  return settled(world, writes);
}

export const inAStop = (...writes: string[]) => ['stop', ...writes, 'start'];

export const REPLACEMENT = ['create disk', 'delete', 'create', 'delete disk'];

/** Waits for a plan that awaits approval, and gives each change as "field impact". */
export async function planned(world: YandexWorld) {
  const { plan } = await world.reason('web', 'AwaitingApproval');
  return { ...plan, changes: plan.changes.map(({ field, impact }) => `${field} ${impact}`) };
}

/** Deletes the object, and gives the ids of the disks that are left. The test means those to stay. */
export async function disksAfterDeletion(world: YandexWorld) {
  await world.delete('web');
  await world.gone('web');
  world.cloud.requests.clear();
  return world.cloud.simulator.disks().map(({ id }) => world.cloud.keep(id));
}
