import { loseCluster } from '../../support/instances.ts';
import type { Json } from '../../support/json.ts';
import { loadObject } from '../../support/load-object.ts';
import type { World } from '../../support/world.ts';

/** An account whose deletions wait for approval. */
export const ASKS_FIRST = { account: { defaults: { deletionPolicy: 'Approve' } } };

export const userData = (value: string) => ({ userData: { value } });

/** Leaps ahead whenever `waiting` has not settled yet, as if the operator's waits took no time. */
export async function hurrying<T>(world: World, waiting: Promise<T>): Promise<T> {
  const timer = setInterval(() => world.clock.skip(1000), 100);
  return waiting.finally(() => clearInterval(timer));
}

/** Puts a copy of `web` back as a restore of etcd does: with its generation, its finalizer and any deletion. */
export async function restoreEtcd(world: World, backup: Json) {
  if (world.get('web')) await loseCluster(world);
  await world.stopOperator();
  await loadObject(world, backup);
  world.cloud.requests.clear();
  world.startOperator();
}

export async function warningsOf(world: World, reason: string): Promise<string[]> {
  const events = await world.events();
  return events
    .filter((event) => event.type === 'Warning' && event.reason === reason)
    .map((event) => event.message);
}
