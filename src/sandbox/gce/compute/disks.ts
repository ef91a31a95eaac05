import type { Disk } from '../model.ts';
import {
  alreadyExists,
  checkFingerprint,
  inUse,
  invalid,
  notFound,
  notReady,
  required,
} from '../protocol/errors.ts';
import { checkLabels, checkName, fingerprint, link, timestamp } from '../protocol/formats.ts';
import * as schemas from '../protocol/schemas.ts';
import { DISK_TYPES } from '../seed.ts';
import { find, missing, reference, REGIONAL, type Call, type ComputeRoutes } from './call.ts';
import { featuresView, findImage, usable } from './catalog.ts';
import { aggregatedList, list } from './lists.ts';
import { change } from './operations.ts';
import type { Work } from './work.ts';

const LARGEST_GB = 65_536;
const BLANK_DEFAULT_GB = 500;

export const findDisk = (call: Call, name: string) => find(call, call.project.disks, 'disks', name);

/** Checks a new disk, and gives it without adding it to the project. */
export function draftDisk(call: Call, body: schemas.DiskBody): Disk {
  const { cloud, project, scope } = call;
  const name = checkName('resource.name', required('resource.name', body.name));
  if (body.sourceImage && body.sourceSnapshot) {
    throw invalid(
      'resource.sourceSnapshot',
      body.sourceSnapshot,
      'Cannot specify both a source image and a source snapshot.',
    );
  }
  const typeUrl = body.type ?? `${scope}/diskTypes/pd-standard`;
  const type = reference(call, 'resource.type', typeUrl, 'diskTypes');
  if (!DISK_TYPES.includes(type.name)) throw missing('resource.type', typeUrl);
  if (body.provisionedIops !== undefined && type.name.startsWith('pd-'))
    throw invalid(
      'resource.provisionedIops',
      body.provisionedIops,
      `Provisioned IOPS cannot be specified with ${type.name}.`,
    );
  const image = body.sourceImage ? sourceImage(call, body.sourceImage) : undefined;
  const snapshot = body.sourceSnapshot ? sourceSnapshot(call, body.sourceSnapshot) : undefined;
  const source = image ?? snapshot;
  const sizeGb = checkSize(body.sizeGb ?? source?.sizeGb ?? BLANK_DEFAULT_GB);
  if (source && sizeGb < source.sizeGb) {
    const why = `Requested disk size cannot be smaller than the ${image ? 'image' : 'snapshot'} size (${source.sizeGb} GB)`;
    throw invalid('resource.sizeGb', sizeGb, why);
  }
  if (!project.disks.get(scope, name)) cloud.contents.fill(name, snapshot?.path);
  return {
    ...cloud.newResource(project, scope, 'disks', name),
    project,
    status: 'CREATING',
    description: body.description || undefined,
    type: type.path,
    sizeGb,
    labels: checkLabels(body.labels),
    features: source?.features ?? [],
    architecture: source?.architecture,
    key: keyOf(body.diskEncryptionKey),
    resourcePolicies: (body.resourcePolicies ?? []).map(
      (url) => reference(call, 'resource.resourcePolicies', url, 'resourcePolicies', REGIONAL).path,
    ),
    provisionedIops: body.provisionedIops?.toString(),
    image,
    snapshot,
    users: new Set(),
  };
}

/** A key reads back with its version, which a request must not name. Without one, a disk has Google's, whatever its source had. */
export function keyOf({
  kmsKeyName,
  kmsKeyServiceAccount,
  rawKey,
}: schemas.DiskBody['diskEncryptionKey'] = {}): Disk['key'] {
  if (kmsKeyName === undefined) return rawKey === undefined ? undefined : { sha256: fingerprint(rawKey) };
  if (!/\/cryptoKeys\/[^/]+$/.test(kmsKeyName))
    throw invalid('resource.diskEncryptionKey.kmsKeyName', kmsKeyName, 'Must name a key.');
  return { kmsKeyName: `${kmsKeyName}/cryptoKeyVersions/1`, kmsKeyServiceAccount };
}

function sourceImage(call: Call, url: string) {
  const { project, name } = reference(call, 'resource.sourceImage', url, 'images', 'global');
  return usable('resource.sourceImage', findImage(project, name));
}

function sourceSnapshot(call: Call, url: string) {
  const { project, name, path } = reference(call, 'resource.sourceSnapshot', url, 'snapshots', 'global');
  const snapshot = project.snapshots.get('global', name);
  if (!snapshot) throw notFound(path);
  if (snapshot.status !== 'READY') throw notReady(path);
  return snapshot;
}

function checkSize(size: string | number): number {
  if (Number(size) >= 1 && Number(size) <= LARGEST_GB) return Number(size);
  throw invalid('resource.sizeGb', size, `Disk size must be from 1 GB to ${LARGEST_GB} GB.`);
}

function diskView({ version }: Call, disk: Disk): object {
  return {
    kind: 'compute#disk',
    id: disk.id,
    creationTimestamp: timestamp(disk.createdAtMs),
    name: disk.name,
    description: disk.description,
    sizeGb: String(disk.sizeGb),
    zone: link(version, `projects/${disk.project.name}/${disk.scope}`),
    status: disk.status,
    selfLink: link(version, disk.path),
    sourceImage: link(version, disk.image?.path),
    sourceImageId: disk.image?.id,
    sourceSnapshot: link(version, disk.snapshot?.path),
    sourceSnapshotId: disk.snapshot?.id,
    type: link(version, disk.type),
    architecture: disk.architecture,
    diskEncryptionKey: disk.key,
    resourcePolicies: disk.resourcePolicies.map((path) => link(version, path)),
    provisionedIops: disk.provisionedIops,
    guestOsFeatures: featuresView(disk.features),
    lastAttachTimestamp: timestamp(disk.attachedAtMs),
    lastDetachTimestamp: timestamp(disk.detachedAtMs),
    users: [...disk.users].map(({ path }) => link(version, path)),
    labels: disk.labels,
    labelFingerprint: fingerprint(disk.labels),
    physicalBlockSizeBytes: '4096',
  };
}

function insert(call: Call): object {
  const { disks } = call.project;
  const body = schemas.parse(schemas.disk, call.bytes);
  const disk = draftDisk(call, { sourceImage: call.query.get('sourceImage') ?? undefined, ...body });
  if (disks.get(disk.scope, disk.name)) throw alreadyExists(disk.path);
  return change(call, 'insert', disk, () => ({
    needs: { disksGb: disk.sizeGb },
    accept: () => disks.add(disk),
    finish: () => (disk.status = 'READY'),
    undo: () => disks.delete(disk),
  }));
}

function onDisk(type: string, plan: (call: Call, disk: Disk) => Work) {
  return (call: Call, name: string) => {
    const disk = findDisk(call, name);
    return change(call, type, disk, () => {
      if (disk.status !== 'READY') throw notReady(disk.path);
      return plan(call, disk);
    });
  };
}

export const allDisks = (call: Call) => aggregatedList(call, 'disk', call.project.disks, diskView);

export const diskRoutes: ComputeRoutes = {
  'POST /disks': insert,
  'GET /disks': (call) => list(call, 'disk', call.project.disks, diskView),
  'GET /disks/:name': (call, name) => diskView(call, findDisk(call, name)),
  'DELETE /disks/:name': onDisk('delete', (call, disk) => {
    const [user] = disk.users;
    if (user) throw inUse(disk.path, user.path);
    return {
      accept: () => (disk.status = 'DELETING'),
      finish: () => call.project.disks.delete(disk),
      undo: () => (disk.status = 'READY'),
    };
  }),
  'POST /disks/:name/resize': onDisk('resize', (call, disk) => {
    const sizeGb = checkSize(required('sizeGb', schemas.parse(schemas.resize, call.bytes).sizeGb));
    if (sizeGb <= disk.sizeGb) {
      throw invalid(
        'sizeGb',
        sizeGb,
        `New disk size '${sizeGb}' GiB must be larger than existing size '${disk.sizeGb}' GiB.`,
      );
    }
    return { needs: { disksGb: sizeGb - disk.sizeGb }, finish: () => (disk.sizeGb = sizeGb) };
  }),
  'POST /disks/:name/setLabels': onDisk('setLabels', (call, disk) => {
    const body = schemas.parse(schemas.setLabels, call.bytes);
    const labels = checkLabels(body.labels);
    checkFingerprint('labels', body.labelFingerprint, fingerprint(disk.labels));
    return { finish: () => (disk.labels = labels) };
  }),
};
