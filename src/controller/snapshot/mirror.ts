/** Makes an object for each snapshot of an account that has none, and removes the copies that are no part of one. */
import { randomUUID } from 'node:crypto';
import type { Attempt } from '../../api/operation.ts';
import { isAlreadyExists, KubeError } from '../../kube/errors.ts';
import { keyOf } from '../../kube/resources.ts';
import { SEND_WINDOW_MS } from '../../plan/advance.ts';
import type { Cloud } from '../../plan/cloud.ts';
import { CloudError } from '../../plan/errors.ts';
import { objectNamesOf } from '../../plan/snapshots/model.ts';
import {
  objectFor,
  snapshotInFlight,
  standsForSnapshot,
  type PlacedSnapshot,
} from '../../plan/snapshots/placement.ts';
import type { Clock } from '../../runtime/clock.ts';
import { newId } from '../../runtime/ids.ts';
import { Cluster, instanceSnapshots } from '../cluster.ts';
import type { Services } from '../services.ts';
import { SnapshotInventory } from './inventory.ts';

/** A call that is safe to repeat needs no record. */
export function attemptNow(clock: Clock): Attempt {
  return { id: newId(), key: randomUUID(), notAfter: new Date(clock.now() + SEND_WINDOW_MS).toISOString() };
}

/** The first name that is free. Nothing if an object stands for the snapshot already. */
function nameToMake({ snapshots }: Cluster, snapshot: PlacedSnapshot): string | undefined {
  const names = objectNamesOf(snapshot);
  const objects = names.map((name) => snapshots.get(keyOf({ namespace: snapshot.owner.namespace, name })));
  if (objects.some((object) => object && standsForSnapshot(object, snapshot))) return undefined;
  return names.find((_, index) => !objects[index]);
}

/** False if the namespace is gone, or is being deleted. */
async function makeObject(
  { client, snapshots }: Cluster,
  snapshot: PlacedSnapshot,
  name: string,
): Promise<boolean> {
  try {
    snapshots.remember(await client.create(instanceSnapshots, objectFor(snapshot, name)));
  } catch (error) {
    if (error instanceof KubeError && [403, 404].includes(error.status)) return false;
    if (!isAlreadyExists(error)) throw error;
  }
  return true;
}

/** Says whether it is to be called again, with a new list. */
export async function mirrorSnapshots(
  { cluster, clock, log }: Services,
  accountKey: string,
  cloud: Cloud,
  inventory: SnapshotInventory,
): Promise<boolean> {
  // The statuses are read first. An operation that ends during the list must not have its partial snapshot taken for whole.
  // Another account may lead to the same project, so those of all objects count.
  const statusesNow = () => cluster.instances.values().map(({ status }) => status);
  const before = statusesNow().map(snapshotInFlight);
  const listing = inventory.isDue || !inventory.listing ? await inventory.fresh() : inventory.listing;
  const statuses = statusesNow();
  const inFlight = new Set([...before, ...statuses.map(snapshotInFlight)]);
  const abandoned = new Set(statuses.flatMap((status) => status?.abandonedSnapshots ?? []));
  const snapshots = listing.snapshots.filter(({ id }) => !inFlight.has(id));

  const closed = new Set<string>();
  let leftovers = 0;
  for (const snapshot of snapshots.filter(({ id }) => !abandoned.has(id))) {
    const { namespace } = snapshot.owner;
    const name = nameToMake(cluster, snapshot);
    const isWatched = namespace === (cluster.namespace ?? namespace);
    if (name === undefined || !isWatched || snapshot.copies.every(({ state }) => state === 'deleting'))
      continue;
    if (!closed.has(namespace) && (await makeObject(cluster, snapshot, name))) continue;
    closed.add(namespace);
    leftovers += 1;
  }
  inventory.leftovers = leftovers;

  const surplus = snapshots.flatMap(({ id, copies, surplus }) =>
    abandoned.has(id) ? [...copies, ...surplus] : surplus,
  );
  for (const copy of surplus.filter(({ state }) => state === 'ready' || state === 'failed')) {
    log.info(
      { account: accountKey, copy: copy.id, snapshot: copy.marker.name },
      'Deleting a copy that is no part of a snapshot',
    );
    await cloud.deleteCopy(copy, attemptNow(clock)).catch((error: unknown) => {
      if (!(error instanceof CloudError)) throw error;
      log.warn({ account: accountKey, copy: copy.id, error: error.message }, 'Cannot delete the copy');
    });
  }
  return surplus.some(({ state }) => state !== 'inUse');
}
