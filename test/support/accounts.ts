import { expect } from 'chai';
import { parse, stringify } from 'yaml';
import { cloudAccounts } from '../../src/controller/cluster.ts';
import type { Json } from './json.ts';
import { conditionOf } from './conditions.ts';
import { eventually } from './eventually.ts';
import type { World } from './world.ts';

export const accountOf = (world: World, name = 'default'): Promise<Json> =>
  world.cluster.client.get(cloudAccounts, world.ref(name));

/** Waits for the account's Ready to give this reason, and gives its message. */
export function accountReason(world: World, reason: string, words = '', name = 'default'): Promise<string> {
  return eventually(async () => {
    const account = await accountOf(world, name);
    const ready = conditionOf(account);
    expect(ready, ready?.message).to.include({ reason, observedGeneration: account.metadata.generation });
    expect(ready.status).to.equal(reason === 'Connected' ? 'True' : 'False');
    expect(ready.message).to.include(words);
    return ready.message;
  }, 50);
}

/** The entry of clouds.yaml that the world's account uses. */
export const entryOf = ({ cloud }: World): Json =>
  parse(cloud.secret['clouds.yaml']).clouds[cloud.account.openstack.cloud];

export function applyEntry(world: World, entry: object, secret = 'cloud') {
  const clouds = { [world.cloud.account.openstack.cloud]: entry };
  return world.applySecret(secret, { 'clouds.yaml': stringify({ clouds }) });
}

export function applyPassword(world: World, password: string) {
  const entry = entryOf(world);
  world.secrets.push(password);
  return applyEntry(world, { ...entry, auth: { ...entry.auth, password } });
}

/** The tokens that the operator has sent, oldest first: one for each login. */
export function tokensOf({ cloud }: World): string[] {
  return [...new Set(cloud.requests.list().map(({ headers }) => headers['x-auth-token'] as string))];
}

/** Leaps over back-offs, a sweep at a time, until `check` passes. */
export function leapUntil<T>(world: World, check: () => T | Promise<T>, ms = 30_000): Promise<T> {
  return eventually(async () => {
    try {
      return await check();
    } catch (error) {
      world.clock.skip(ms);
      throw error;
    }
  }, 250);
}

export const reasonsOf = (world: World, names: string[]) =>
  names.map((name) => conditionOf(world.get(name))?.reason);
