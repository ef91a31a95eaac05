import type { Routes } from '../../simulator/router.ts';
import type { Reply } from '../../simulator/service.ts';
import { ACCEPTED, ok, readBody, type Call } from '../call.ts';
import { refuse } from '../errors.ts';
import { checkGigabytes, deleteSnapshot } from './lifecycle.ts';
import { listStored } from './list.ts';
import { newSnapshot } from './schemas.ts';
import { volumeStatus, type Snapshot } from './storage.ts';
import { snapshotView } from './views.ts';

const find = ({ cloud, projectId }: Call, id: string) => cloud.storage.snapshot(projectId, id);

export const snapshotRoutes: Routes<Call> = {
  'GET /snapshots': list,
  'GET /snapshots/detail': list,
  'POST /snapshots': create,
  'GET /snapshots/:id': (call, id) => ok({ snapshot: snapshotView(find(call, id)) }),
  'DELETE /snapshots/:id': (call, id) => {
    const snapshot = find(call, id);
    if (snapshot.status !== 'available') {
      refuse(
        400,
        'Invalid snapshot: Snapshot status must be available or error and must not be part of a group.',
      );
    }
    deleteSnapshot(call.cloud, snapshot);
    return ACCEPTED;
  },
};

function list(call: Call): Reply {
  return listStored<Snapshot>(call, {
    key: 'snapshots',
    oldestFirst: call.cloud.storage.snapshots.ownedBy(call.projectId),
    filters: {
      name: ({ name }) => name,
      status: ({ status }) => status,
      volume_id: ({ volume }) => volume.id,
    },
    find: (id) => find(call, id),
    view: snapshotView,
  });
}

function create(call: Call): Reply {
  const { cloud, projectId } = call;
  const wanted = readBody(call, newSnapshot);
  const volume = cloud.storage.volume(projectId, wanted.volume_id);
  const status = volumeStatus(volume);
  if (status !== 'available' && !(status === 'in-use' && (wanted.force ?? call.version >= 66))) {
    refuse(
      400,
      `Invalid volume: Volume ${volume.id} status must be available, but current status is: ${status}.`,
    );
  }
  checkGigabytes(cloud, projectId, volume.sizeGiB);
  const allowed = cloud.quotasOf(projectId).snapshots ?? Infinity;
  if (cloud.storage.snapshots.countOwnedBy(projectId) >= allowed) {
    refuse(413, `SnapshotLimitExceeded: Maximum number of snapshots allowed (${allowed}) exceeded`);
  }
  const snapshot = cloud.storage.snapshots.add({
    id: cloud.ids.uuid('snapshot'),
    projectId,
    volume,
    name: wanted.name ?? null,
    description: wanted.description ?? null,
    sizeGiB: volume.sizeGiB,
    metadata: wanted.metadata ?? new Map<string, string>(),
    createdAtMs: cloud.clock.now(),
    status: 'creating',
  });
  cloud.storage.snapshotsByVolume.add(snapshot);
  cloud.soon(() => Object.assign(snapshot, { status: 'available', updatedAtMs: cloud.clock.now() }));
  return { status: 202, body: { snapshot: snapshotView(snapshot) } };
}
