/** Snapshots, which lie beside their volume, and backups, which outlive it. */
import * as Type from 'typebox/type';
import type { Routes } from '../simulator/router.ts';
import type { Process } from '../simulator/timers.ts';
import {
  NAME,
  LABELS,
  UUID,
  fields,
  ok,
  selected,
  merged,
  required,
  bodyOf,
  NO_CONTENT,
  type Call,
} from './call.ts';
import type { Cloud } from './cloud.ts';
import type { Snapshot } from './model.ts';
import { backupIn, snapshotIn, volumeIn } from './volumes.ts';

const NAMING = { name: NAME, labels: LABELS };
const CREATE_SNAPSHOT = fields({ ...NAMING, volumeId: UUID });
const CREATE_BACKUP = fields({
  ...NAMING,
  source: Type.Object({ type: Type.Literal('snapshot'), id: UUID }),
});
const UPDATE = fields(NAMING);

function* copying(cloud: Cloud, copy: Snapshot, sourceId: string): Process {
  const isMade = yield* cloud.contents.copy(copy.id, sourceId, cloud.settings.stepMs);
  copy.status = isMade ? 'AVAILABLE' : 'ERROR';
}

function* backingUp(cloud: Cloud, backup: Snapshot, snapshot: Snapshot): Process {
  snapshot.status = 'BACKING-UP';
  yield* copying(cloud, backup, snapshot.id);
  snapshot.status = 'AVAILABLE';
}

function routesOf(collection: 'snapshots' | 'backups'): Routes<Call> {
  const find = (cloud: Cloud, id: string) => (collection === 'snapshots' ? snapshotIn : backupIn)(cloud, id);
  return {
    [`GET /${collection}`]: (call) =>
      ok({ items: selected<Snapshot>(call, call.cloud[collection].values()) }),
    [`GET /${collection}/:id`]: ({ cloud }, id) => ok(find(cloud, id)),
    [`PATCH /${collection}/:id`]: (call, id) => {
      const copy = find(call.cloud, id);
      const { name = copy.name, labels } = bodyOf(call, UPDATE);
      return ok(Object.assign(copy, { name, labels: merged(copy.labels, labels) }));
    },
    [`DELETE /${collection}/:id`]: ({ cloud }, id) => {
      const { status } = find(cloud, id);
      if (!['AVAILABLE', 'ERROR'].includes(status)) throw cloud.wrongState(`${id} is in state ${status}`);
      cloud[collection].delete(id);
      return NO_CONTENT;
    },
  };
}

export const copyRoutes: Routes<Call> = {
  ...routesOf('snapshots'),
  ...routesOf('backups'),
  'POST /snapshots': (call) => {
    const { cloud } = call;
    const { name, labels, volumeId } = bodyOf(call, CREATE_SNAPSHOT);
    const { id, availabilityZone, size } = volumeIn(cloud, required(volumeId, 'volumeId'));
    cloud.requireRoom(413, { snapshots: 1 });
    const snapshot = {
      ...{ id: cloud.ids.uuid('snapshot'), name, volumeId: id, availabilityZone, size },
      ...{ status: 'CREATING', labels: merged({}, labels), createdAt: cloud.time },
    };
    cloud.snapshots.set(snapshot.id, snapshot);
    cloud.timers.run(copying(cloud, snapshot, id));
    return ok(snapshot, 201);
  },
  'POST /backups': (call) => {
    const { cloud } = call;
    const { name, labels, source } = bodyOf(call, CREATE_BACKUP);
    const snapshot = snapshotIn(cloud, required(source, 'source').id);
    if (snapshot.status !== 'AVAILABLE')
      throw cloud.wrongState(`snapshot ${snapshot.id} is in state ${snapshot.status}`);
    cloud.requireRoom(413, { backups: 1 });
    const backup = {
      ...snapshot,
      ...{ id: cloud.ids.uuid('backup'), name, snapshotId: snapshot.id },
      ...{ status: 'CREATING', labels: merged({}, labels), createdAt: cloud.time },
      encrypted: volumeIn(cloud, snapshot.volumeId).encrypted,
    };
    cloud.backups.set(backup.id, backup);
    cloud.timers.run(backingUp(cloud, backup, snapshot));
    return ok(backup, 201);
  },
};
