import type { Routes } from '../../simulator/router.ts';
import type { Call } from '../call.ts';
import { CODE, refuse } from '../errors.ts';
import { listFolder } from '../listing.ts';
import { CreateSnapshot, UpdateSnapshot } from '../messages.ts';
import type { Snapshot } from '../model.ts';
import { NO_RESPONSE, responseOf, type OperationType, type Work } from '../operations.ts';
import { applyMask, maskPaths, newId } from '../wire.ts';
import { checkReady } from './disks.ts';
import { checkQuota } from './limits.ts';

function planCreate(call: Call, id: string): Work {
  const { cloud } = call;
  const { folderId, diskId, name = '', description = '', labels = {} } = call.body(CreateSnapshot);
  const disk = call.refer('Disk', cloud.disks, diskId);
  checkReady('Disk', disk);
  const snapshot: Snapshot = {
    id,
    folderId,
    createdAt: cloud.now(),
    name,
    description,
    labels,
    storageSize: disk.size,
    diskSize: disk.size,
    status: 'CREATING',
    hardwareGeneration: disk.hardwareGeneration,
    kmsKey: disk.kmsKey,
    sourceDiskId: diskId,
  };
  cloud.snapshots.checkNameIsFree(snapshot);
  return {
    doom: checkQuota(cloud, folderId, [{ snapshots: 1 }]),
    begin: () => cloud.snapshots.add(snapshot),
    *finish() {
      if (!(yield* cloud.contents.copy(id, diskId, cloud.settings.stepMs)))
        refuse(CODE.internal, 'Internal error');
      snapshot.status = 'READY';
      return responseOf('Snapshot', snapshot);
    },
    undo: () => cloud.snapshots.delete(snapshot),
  };
}

function planUpdate(call: Call, id: string): Work {
  const snapshot = call.find(call.cloud.snapshots, id);
  const sent = call.body(UpdateSnapshot);
  const { name, description, labels } = snapshot;
  const asked = applyMask({ name, description, labels }, sent, maskPaths(UpdateSnapshot, sent.updateMask));
  return {
    finish() {
      call.cloud.snapshots.update(snapshot, { name: '', description: '', labels: {}, ...asked });
      return { response: responseOf('Snapshot', snapshot) };
    },
  };
}

function operateOnSnapshot(
  call: Call,
  id: string,
  type: OperationType,
  plan: (call: Call, id: string) => Work,
) {
  const { folderId } = call.find(call.cloud.snapshots, id);
  return call.operate({
    type,
    folderId,
    metadata: { snapshotId: id },
    locks: [id],
    plan: () => plan(call, id),
  });
}

function planDelete(call: Call, id: string): Work {
  const snapshot = call.find(call.cloud.snapshots, id);
  const { status } = snapshot;
  return {
    begin: () => (snapshot.status = 'DELETING'),
    finish() {
      call.cloud.snapshots.delete(snapshot);
      return { response: NO_RESPONSE };
    },
    undo: () => (snapshot.status = status),
  };
}

export const snapshotRoutes: Routes<Call> = {
  'GET /snapshots': (call) => listFolder(call, call.cloud.snapshots),
  'GET /snapshots/:id': (call, id) => call.reply(call.find(call.cloud.snapshots, id)),
  'POST /snapshots': (call) => {
    const { folderId, diskId } = call.body(CreateSnapshot);
    call.checkFolder(folderId, 'write');
    const snapshotId = newId(call.cloud.ids, 'snapshot', 'fd8');
    return call.operate({
      type: 'CreateSnapshot',
      folderId,
      metadata: { snapshotId, diskId },
      locks: [snapshotId, diskId],
      plan: () => planCreate(call, snapshotId),
    });
  },
  'PATCH /snapshots/:id': (call, id) => operateOnSnapshot(call, id, 'UpdateSnapshot', planUpdate),
  'DELETE /snapshots/:id': (call, id) => operateOnSnapshot(call, id, 'DeleteSnapshot', planDelete),
};
