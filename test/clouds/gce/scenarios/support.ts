/** What GCE's own scenarios share. They run on the simulator alone, under `npm test -- gce`. */
import { expect } from 'chai';
import type { GceOptions, GceSimulator } from '../../../../src/sandbox/gce/simulator.ts';
import type { Json } from '../../../support/json.ts';
import { provider } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import type { World, WorldOptions } from '../../../support/world.ts';
import type { GceTestCloud } from '../test-cloud.ts';

if (provider !== 'gce') throw new Error('These scenarios need DROVER_TEST_PROVIDER=gce.');

export type GceWorld = World & { cloud: GceTestCloud };
type Options = Omit<WorldOptions, 'simulator'> & { simulator?: GceOptions };
type Play = (world: GceWorld, gce: GceSimulator) => Promise<unknown>;

export function gceScenario(title: string, ...rest: [Play] | [Options, Play]) {
  const [options, play] = rest.length === 1 ? [{}, ...rest] : rest;
  scenario(title, { simulator: {}, ...options } as WorldOptions, (world: GceWorld) =>
    play(world, world.cloud.simulator),
  );
}

export const N2 = { machineType: 'n2-standard-2' };
export const AUTOMATIC = { updatePolicy: { rebuild: 'Automatic', replace: 'Automatic' } };

export const AFFINITIES = [
  { key: 'zone', operator: 'NOT_IN', values: ['y', 'x'] },
  { key: 'rack', operator: 'IN', values: ['2', '1', '3'] },
];
export const SORTED_AFFINITIES = AFFINITIES.map((each) => ({
  ...each,
  values: each.values.toSorted(),
})).toReversed();
export const gce = (fields: object) => ({ gce: fields });
export const scheduling = (fields: object) => gce({ scheduling: fields });

export const call = (verb: string) => ({ method: /POST|PATCH/, path: new RegExp(`/${verb}$`) });
/** A replacement that erases the old boot disk. */
export const REPLACEMENT = ['disks.insert', 'setDiskAutoDelete', 'delete', 'insert', 'disks.delete'];
export const inAStop = (...verbs: string[]) => ['stop', ...verbs, 'start'];

/** The VM `web` as the API shows it, with its unordered lists sorted. */
export const resource = (world: GceWorld): Json => world.cloud.simulator.instance('web').resource;

function verbOf({ method, path }: Json): string {
  const [, kind, name, verb] = /\/(instances|disks)(\/[^/]+)?(?:\/(\w+))?$/.exec(path)!;
  const action = verb ?? { POST: 'insert', PUT: 'update', DELETE: 'delete' }[name ? method : 'POST'];
  return kind === 'disks' ? `disks.${action}` : action;
}

/** Asserts every change that the operator has asked for since this was last called, by the API's names. */
export function expectWrites({ cloud }: GceWorld, expected: string[], what = 'writes') {
  expect(cloud.requests.list(cloud.calls.write).map(verbOf), what).to.deep.equal(expected);
  cloud.requests.clear();
}

/** An edit of `web`, the calls that it must take, and what the VM must then show, by nested paths. */
export type Move = [edit: object, writes: string[], shows?: object];

/** Makes each edit in turn. After each, a second pass must find nothing to do. */
export async function walk(world: GceWorld, moves: Move[]) {
  for (const [edit, writes, shows] of moves) {
    await world.edit('web', edit);
    await world.ready('web');
    await world.expectQuiet('web');
    expectWrites(world, writes, JSON.stringify(edit));
    if (shows) expect(resource(world), JSON.stringify(edit)).to.deep.nested.include(shows);
  }
}

/** Asserts that the sweeps alone keep an eye on `web`, and leave its status as it is. */
export async function expectAtRest(world: GceWorld) {
  await world.expectQuiet('web');
  const { resourceVersion } = world.get('web').metadata;
  await world.sweeps(3);
  expect(world.get('web').metadata.resourceVersion, 'a status write').to.equal(resourceVersion);
  expectWrites(world, []);
}
