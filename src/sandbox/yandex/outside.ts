/** Resources that someone else made, ready at once. */
import { Caller } from './call.ts';
import { STANDARD_IMAGES, type Cloud } from './cloud.ts';
import { draftDisk, newZonalId, planDisk } from './compute/disks.ts';
import { planCreate } from './compute/lifetime.ts';
import type { ServiceAccount } from './directory.ts';
import { ApiError } from './errors.ts';
import { CreateDisk, CreateInstance, type DiskRequest, type InstanceRequest } from './messages.ts';
import type { Work } from './operations.ts';
import { decode, GIB } from './wire.ts';

const ZONE = 'ru-central1-a';

function runToEnd(work: Work): void {
  if (work.doom) throw new ApiError(work.doom);
  work.begin?.();
  const rest = work.finish();
  if (!('response' in rest)) while (!rest.next().done);
}

export function addInstance(
  cloud: Cloud,
  account: ServiceAccount,
  subnetId: string,
  fields: Partial<InstanceRequest>,
): string {
  const imageId = cloud.latestImage(STANDARD_IMAGES, 'debian-12')?.id;
  const request = decode(CreateInstance, {
    folderId: account.folderId,
    zoneId: ZONE,
    platformId: 'standard-v3',
    resourcesSpec: { cores: 2, memory: 2 * GIB },
    bootDiskSpec: { autoDelete: true, diskSpec: { size: 10 * GIB, imageId } },
    networkInterfaceSpecs: [{ subnetId, primaryV4AddressSpec: {} }],
    ...fields,
  });
  const id = newZonalId(cloud.ids, 'instance', request.zoneId);
  runToEnd(planCreate(new Caller(cloud, account), id, request));
  return id;
}

export function addDisk(cloud: Cloud, account: ServiceAccount, fields: Partial<DiskRequest>): string {
  const caller = new Caller(cloud, account);
  const request = decode(CreateDisk, { folderId: account.folderId, zoneId: ZONE, size: 10 * GIB, ...fields });
  const disk = draftDisk(caller, request);
  runToEnd(planDisk(caller, disk));
  return disk.id;
}
