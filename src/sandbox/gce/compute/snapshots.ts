import type { Disk, Snapshot } from '../model.ts';
import {
  alreadyExists,
  checkFingerprint,
  notFound,
  notReady,
  operationFailure,
  required,
} from '../protocol/errors.ts';
import { checkLabels, checkName, fingerprint, link, timestamp } from '../protocol/formats.ts';
import * as schemas from '../protocol/schemas.ts';
import { find, reference, type Call, type ComputeRoutes } from './call.ts';
import { featuresView } from './catalog.ts';
import { findDisk, keyOf } from './disks.ts';
import { list } from './lists.ts';
import { change } from './operations.ts';
import type { Work } from './work.ts';

const findSnapshot = (call: Call, name: string) => find(call, call.project.snapshots, 'snapshots', name);

function snapshotView({ version }: Call, snapshot: Snapshot): object {
  return {
    kind: 'compute#snapshot',
    id: snapshot.id,
    creationTimestamp: timestamp(snapshot.createdAtMs),
    name: snapshot.name,
    description: snapshot.description,
    status: snapshot.status,
    sourceDisk: link(version, snapshot.disk.path),
    sourceDiskId: snapshot.disk.id,
    diskSizeGb: String(snapshot.sizeGb),
    architecture: snapshot.architecture,
    guestOsFeatures: featuresView(snapshot.features),
    snapshotEncryptionKey: snapshot.key,
    labels: snapshot.labels,
    labelFingerprint: fingerprint(snapshot.labels),
    selfLink: link(version, snapshot.path),
  };
}

function draft({ cloud, project, bytes }: Call, disk: Disk): Snapshot {
  const body = schemas.parse(schemas.snapshot, bytes);
  const name = checkName('resource.name', required('resource.name', body.name));
  const resource = cloud.newResource(project, 'global', 'snapshots', name);
  if (project.snapshots.get('global', name)) throw alreadyExists(resource.path);
  if (disk.status !== 'READY') throw notReady(disk.path);
  const { sizeGb, features, architecture } = disk;
  // Guides differ on whether it inherits the disk's key, so here it has only the one that is asked for.
  const key = keyOf(body.snapshotEncryptionKey);
  const labels = checkLabels(body.labels);
  return {
    ...resource,
    project,
    status: 'CREATING',
    description: body.description,
    labels,
    sizeGb,
    features,
    architecture,
    key,
    disk,
  };
}

function take({ cloud }: Call, snapshot: Snapshot): Work {
  return {
    needs: { snapshots: 1 },
    accept: () => snapshot.project.snapshots.add(snapshot),
    *steps() {
      if (yield* cloud.contents.copy(snapshot.path, snapshot.disk.name, cloud.settings.stepMs)) return;
      throw operationFailure('INTERNAL_ERROR', 'Internal error. Please try again or contact Google Support.');
    },
    finish: () => (snapshot.status = 'READY'),
    undo: () => snapshot.project.snapshots.delete(snapshot),
  };
}

export function createSnapshot(call: Call, diskName: string): object {
  const disk = findDisk(call, diskName);
  return change(call, 'createSnapshot', disk, () => take(call, draft(call, disk)));
}

export const snapshotRoutes: ComputeRoutes = {
  'POST /snapshots': (call) => {
    const url = required('resource.sourceDisk', schemas.parse(schemas.snapshot, call.bytes).sourceDisk);
    const scope = /zones\/[^/]+/.exec(url)?.[0] ?? 'a zone';
    const { project, name, path } = reference(call, 'resource.sourceDisk', url, 'disks', scope);
    const disk = project.disks.get(scope, name);
    if (!disk) throw notFound(path);
    const snapshot = draft(call, disk);
    return change(call, 'insert', snapshot, () => take(call, snapshot));
  },
  'GET /snapshots': (call) => list(call, 'snapshot', call.project.snapshots, snapshotView),
  'GET /snapshots/:name': (call, name) => snapshotView(call, findSnapshot(call, name)),
  'POST /snapshots/:name/setLabels': (call, name) => {
    const snapshot = findSnapshot(call, name);
    return change(call, 'setLabels', snapshot, () => {
      const body = schemas.parse(schemas.setLabels, call.bytes);
      const labels = checkLabels(body.labels);
      checkFingerprint('labels', body.labelFingerprint, fingerprint(snapshot.labels));
      return { finish: () => (snapshot.labels = labels) };
    });
  },
  'DELETE /snapshots/:name': (call, name) => {
    const snapshot = findSnapshot(call, name);
    return change(call, 'delete', snapshot, () => {
      if (snapshot.status !== 'READY') throw notReady(snapshot.path);
      return {
        accept: () => (snapshot.status = 'DELETING'),
        finish: () => call.project.snapshots.delete(snapshot),
        undo: () => (snapshot.status = 'READY'),
      };
    });
  },
};
