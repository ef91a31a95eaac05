import { Ids } from '../../simulator/ids.ts';
import type { Routes } from '../../simulator/router.ts';
import type { Call, Caller } from '../call.ts';
import type { Cloud } from '../cloud.ts';
import { CODE, invalid, refuse, wrongState } from '../errors.ts';
import { AttachDisk, DetachDisk, type AttachedDiskSpec } from '../messages.ts';
import { attachedDisks, type AttachedDisk, type Disk, type Instance } from '../model.ts';
import { judge } from '../operations.ts';
import { newId } from '../wire.ts';
import { checkReady, draftDisk, newZonalId } from './disks.ts';
import { checkQuota, diskUse } from './limits.ts';
import { update, type Prepare } from './state.ts';

/** On legacy hardware, a VM with more cores than this takes 16 disks in place of 8. */
const MANY_CORES: Record<string, number | undefined> = {
  'standard-v1': 18,
  'standard-v2': 20,
  'standard-v3': 32,
};
const MAX_LEGACY_DEVICES = 14;

export interface Attachment {
  entry: AttachedDisk;
  disk: Disk;
  /** The request describes the disk, which does not exist yet. */
  isNew: boolean;
}

type Place = Pick<Instance, 'folderId' | 'zoneId'>;

function diskFor(caller: Caller, { folderId, zoneId }: Place, { diskId, diskSpec }: AttachedDiskSpec): Disk {
  if (diskSpec && diskId === undefined) return draftDisk(caller, { ...diskSpec, folderId, zoneId });
  if (diskSpec || !diskId)
    invalid('Request validation error: exactly one of diskId and diskSpec must be set');
  const disk = caller.refer('Disk', caller.cloud.disks, diskId);
  if (disk.zoneId !== zoneId)
    invalid(`Disk ${diskId} is in zone ${disk.zoneId}, and the instance in ${zoneId}`);
  if (disk.instanceIds.length > 0)
    wrongState(`Disk ${diskId} is already attached to ${disk.instanceIds.join(', ')}`);
  checkReady('Disk', disk);
  return disk;
}

export function draftAttachment(caller: Caller, place: Place, spec: AttachedDiskSpec): Attachment {
  const disk = diskFor(caller, place, spec);
  const entry: AttachedDisk = {
    mode: spec.mode === 'READ_ONLY' ? 'READ_ONLY' : 'READ_WRITE',
    deviceName: spec.deviceName ?? newId(new Ids(disk.id), 'device', disk.id.slice(0, 3)),
    autoDelete: spec.autoDelete ?? false,
    diskId: disk.id,
  };
  return { entry, disk, isNew: spec.diskSpec !== undefined };
}

/** Refuses disks that cannot be on one VM together. */
export function checkTogether(instance: Instance, entries: AttachedDisk[]): void {
  const {
    platformId,
    resources: { cores },
    hardwareGeneration,
    networkInterfaces,
  } = instance;
  const isLegacy = hardwareGeneration.legacyFeatures?.pciTopology === 'PCI_TOPOLOGY_V1';
  const legacyDisks = Math.min(
    cores > (MANY_CORES[platformId] ?? 0) ? 16 : 8,
    MAX_LEGACY_DEVICES - networkInterfaces.length,
  );
  const maxDisks = isLegacy ? legacyDisks : cores > 4 ? 80 : 62;
  if (entries.length > maxDisks) wrongState(`An instance can have at most ${maxDisks} disks`);
  for (const field of ['deviceName', 'diskId'] as const) {
    const twin = entries.find((entry, at) => entries.findIndex((each) => each[field] === entry[field]) < at);
    if (twin) invalid(`Duplicate ${field} "${twin[field]}"`);
  }
}

export function connect(cloud: Cloud, instance: Instance, { disk, isNew }: Attachment): void {
  if (isNew) cloud.disks.add(disk);
  disk.instanceIds = [instance.id];
}

function attach(call: Call, id: string) {
  const { cloud } = call;
  const spec = call.body(AttachDisk).attachedDiskSpec;
  const diskId = spec.diskId ?? newZonalId(cloud.ids, 'disk', call.find(cloud.instances, id).zoneId);
  const prepare: Prepare = (instance, status) => {
    const attachment = draftAttachment(call, instance, spec);
    const { entry, disk, isNew } = attachment;
    checkTogether(instance, [...attachedDisks(instance), entry]);
    const verdict = status === 'RUNNING' ? cloud.settings.hotDiskAttach : 'accept';
    return {
      doom:
        checkQuota(cloud, instance.folderId, isNew ? [diskUse(disk)] : []) ??
        judge(verdict, CODE.failedPrecondition, 'The disk cannot be attached while the instance is running'),
      apply() {
        // A new disk takes the id that the operation announced.
        Object.assign(disk, { id: diskId, status: 'READY' });
        connect(cloud, instance, attachment);
        instance.secondaryDisks.push({ ...entry, diskId });
      },
    };
  };
  return update(call, id, 'AttachInstanceDisk', prepare, { metadata: { diskId }, locks: [diskId] });
}

function detach(call: Call, id: string) {
  const { cloud } = call;
  const { diskId, deviceName } = call.body(DetachDisk);
  if ((diskId === undefined) === (deviceName === undefined)) {
    invalid('Request validation error: exactly one of diskId and deviceName must be set');
  }
  const entryIn = (instance: Instance) =>
    attachedDisks(instance).find((entry) => entry.diskId === diskId || entry.deviceName === deviceName) ??
    refuse(
      cloud.settings.missingReferenceCode,
      `Disk ${diskId ?? deviceName ?? ''} is not attached to instance ${id}`,
    );
  const prepare: Prepare = (instance, status) => {
    const entry = entryIn(instance);
    if (entry === instance.bootDisk) wrongState('The boot disk cannot be detached');
    const verdict = status === 'RUNNING' ? cloud.settings.hotDiskDetach : 'accept';
    return {
      doom: judge(
        verdict,
        CODE.failedPrecondition,
        'The disk cannot be detached while the instance is running',
      ),
      apply() {
        instance.secondaryDisks = instance.secondaryDisks.filter((each) => each !== entry);
        cloud.disks.get(entry.diskId)?.instanceIds.splice(0);
      },
    };
  };
  const metadata = { diskId: diskId ?? entryIn(call.find(cloud.instances, id)).diskId };
  return update(call, id, 'DetachInstanceDisk', prepare, { metadata, locks: [metadata.diskId] });
}

export const attachmentRoutes: Routes<Call> = {
  'POST /instances/:id:attachDisk': attach,
  'POST /instances/:id:detachDisk': detach,
};
