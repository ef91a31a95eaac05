import { expect } from 'chai';
import type { IecOptions } from '../../../../src/sandbox/huawei-iec/simulator.ts';
import { matches } from '../../../../src/sandbox/simulator/request-log.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World, type WorldOptions } from '../../../support/world.ts';
import type { IecTestCloud } from '../test-cloud.ts';

export type IecWorld = Omit<World, 'cloud'> & { cloud: IecTestCloud };
type Options = Omit<WorldOptions, 'simulator'> & { simulator?: IecOptions };
type Play = (world: IecWorld) => Promise<unknown>;

export const UNASKED = { updatePolicy: { rebuild: 'Automatic', replace: 'Automatic' } };

export const CREATION = ['create', 'label'];
export const REPLACEMENT = ['delete', ...CREATION];
export const REBUILD = ['stop', 'rebuild', 'label', 'start'];

export const FRONT = { subnet: 'hangzhou-front' };
export const BACK = { subnet: 'hangzhou-back' };

export const WITH_PASSWORD = {
  keyPair: undefined,
  adminPassword: { secretKeyRef: { name: 'login', key: 'password' } },
};

export function simulated(title: string, ...rest: [Play] | [Options, Play]) {
  const [options, play] = rest.length === 1 ? [{}, ...rest] : rest;
  scenario(title, { simulator: {}, ...options }, play);
}

/** The operator's writes since this was last asked: by their names in `cloud.calls`, or such as `PUT ports`. */
export function takeWrites({ cloud: { calls, requests } }: IecWorld): string[] {
  const { write, ...named } = calls;
  const writes = requests.list(write).map((request) => {
    const path = request.path.replace(/\/[-0-9a-f]{36}/, '').replace(/^\/(cloudservers\/)?/, '');
    return Object.keys(named).find((name) => matches(request, named[name])) ?? `${request.method} ${path}`;
  });
  requests.clear();
  return writes;
}

/** Waits for Ready, asserts these writes and then a quiet second pass, and gives the VM as the cloud has it. */
export async function settled(world: IecWorld, writes?: string[]) {
  const status = await world.ready('web');
  const made = takeWrites(world);
  if (writes) expect(made, 'writes').to.deep.equal(writes);
  await world.expectQuiet('web');
  return { ...world.cloud.simulator.server(status.id), reported: status };
}

export async function created(world: IecWorld, spec: object = {}, writes?: string[]) {
  await world.apply('web', { ...BASIC, ...spec });
  return settled(world, writes);
}

export async function edited(world: IecWorld, changes: object, writes?: string[]) {
  await world.edit('web', changes);
  return settled(world, writes);
}

/** Waits for a plan that awaits approval, asserts that nothing was written, and gives each change as "field impact". */
export async function planned(world: IecWorld) {
  const { plan } = await world.reason('web', 'AwaitingApproval');
  expect(takeWrites(world), 'writes before approval').to.deep.equal([]);
  return { ...plan, changes: plan.changes.map(({ field, impact }) => `${field} ${impact}`) };
}

/** Asserts the plan that an edit leads to, and approves it. */
export async function approved(world: IecWorld, changes: object, expected: string[], writes = REPLACEMENT) {
  await world.edit('web', changes);
  expect((await planned(world)).changes).to.have.members(expected);
  await world.approve('web');
  return settled(world, writes);
}

export async function setPassword(world: IecWorld, password: string) {
  world.secrets.push(password);
  await world.applySecret('login', { password: `${password}\n` });
}
