import { reference, type Call } from '../compute/call.ts';
import { draftDisk } from '../compute/disks.ts';
import { change } from '../compute/operations.ts';
import { runningUsage, sum } from '../compute/quotas.ts';
import { traitsOf } from '../compute/series.ts';
import type { Attachment, Disk, Instance, MachineType } from '../model.ts';
import { alreadyExists, invalid, notFound, required } from '../protocol/errors.ts';
import { checkName } from '../protocol/formats.ts';
import * as schemas from '../protocol/schemas.ts';
import { checkAvailable, existingDisk, readAttachment } from './attachments.ts';
import { readConfig, SHIELDED_BY_DEFAULT } from './config.ts';
import { checkFit } from './fit.ts';
import { attach, bringUp, remove } from './lifecycle.ts';
import { holdAddresses, readNic } from './nics.ts';

export const LOCAL_SSD_GB = 375;

export function insertInstance(call: Call): object {
  const { cloud, project } = call;
  const template = call.query.get('sourceInstanceTemplate') ?? call.query.get('sourceMachineImage');
  if (template) throw notFound(template);
  const instance = draftInstance(call, schemas.parse(schemas.instance, call.bytes));
  const newDisks = instance.disks.flatMap(({ disk }) => (disk?.status === 'CREATING' ? [disk] : []));
  return change(call, 'insert', instance, () => ({
    needs: { instances: 1, disksGb: sum(newDisks.map(({ sizeGb }) => sizeGb)), ...runningUsage(instance) },
    accept() {
      project.instances.add(instance);
      holdAddresses(instance, instance.nics);
      for (const disk of newDisks) project.disks.add(disk);
      for (const attachment of instance.disks) attach(cloud, instance, attachment);
    },
    *steps() {
      instance.status = 'STAGING';
      for (const disk of newDisks) disk.status = 'READY';
      yield cloud.settings.stepMs;
    },
    finish: () => bringUp(cloud, instance),
    undo: () => remove(cloud, instance, ({ disk }) => newDisks.some((made) => made === disk)),
  }));
}

function draftInstance(call: Call, body: schemas.InstanceBody): Instance {
  const { cloud, project, scope } = call;
  const name = checkName('resource.name', required('resource.name', body.name));
  const resource = cloud.newResource(project, scope, 'instances', name);
  if (project.instances.get(scope, name)) throw alreadyExists(resource.path);
  if (!body.networkInterfaces?.length) {
    throw invalid('resource.networkInterfaces', '', 'At least one network interface is required.');
  }
  const config = readConfig(call, body);
  const disks = readDisks(call, name, body.disks ?? [], config.machineType);
  const hasUefi = disks[0]?.disk?.features.includes('UEFI_COMPATIBLE');
  if (hasUefi) config.shieldedInstanceConfig ??= SHIELDED_BY_DEFAULT;
  const instance: Instance = {
    ...resource,
    project,
    status: 'PROVISIONING',
    config,
    disks,
    nics: body.networkInterfaces.map((nic) => readNic(call, nic)),
    held: [],
    guest: 'off',
    boots: 0,
    stops: 0,
    views: 0,
    serialOutput: '',
  };
  checkFit(instance);
  return instance;
}

function readDisks(
  call: Call,
  instanceName: string,
  bodies: schemas.AttachedDiskBody[],
  machineType: MachineType,
): Attachment[] {
  const [defaultType = ''] = traitsOf(machineType).diskTypes;
  if (!bodies[0]?.boot || bodies[0].type === 'SCRATCH') {
    throw invalid('resource.disks', '', 'The first disk must be a persistent boot disk.');
  }
  const attachments: Attachment[] = [];
  for (const [index, body] of bodies.entries()) {
    if (body.type === 'SCRATCH') checkLocalSsd(call, body);
    const defaultName = index === 0 ? instanceName : `${instanceName}-${index}`;
    const disk = body.type === 'SCRATCH' ? undefined : persistentDisk(call, body, defaultName, defaultType);
    attachments.push(readAttachment(body, disk, attachments));
  }
  return attachments;
}

function checkLocalSsd(call: Call, { initializeParams = {}, autoDelete }: schemas.AttachedDiskBody): void {
  const field = 'resource.disks.initializeParams';
  const { diskType = '', diskSizeGb = LOCAL_SSD_GB } = initializeParams;
  const { name } = reference(call, `${field}.diskType`, diskType, 'diskTypes');
  if (name !== 'local-ssd' || Number(diskSizeGb) !== LOCAL_SSD_GB || !autoDelete) {
    throw invalid(
      field,
      initializeParams,
      `A SCRATCH disk must be a local-ssd of ${LOCAL_SSD_GB} GB with autoDelete.`,
    );
  }
}

function persistentDisk(
  call: Call,
  body: schemas.AttachedDiskBody,
  defaultName: string,
  defaultType: string,
): Disk {
  const { source, initializeParams: wanted, mode } = body;
  const refuse = (why: string) => invalid('resource.disks', source ?? '', why);
  if (source && wanted) throw refuse("Cannot specify both 'source' and 'initializeParams'.");
  if (!wanted) return checkAvailable(existingDisk(call, required('resource.disks.source', source)), mode);
  if (body.boot && !wanted.sourceImage && !wanted.sourceSnapshot)
    throw refuse('A new boot disk needs an image or a snapshot.');
  if (mode === 'READ_ONLY' && !wanted.sourceImage && !wanted.sourceSnapshot)
    throw refuse('A new blank disk cannot be read-only.');
  const { diskName, diskSizeGb = body.diskSizeGb, diskType, ...rest } = wanted;
  const disk = draftDisk(call, {
    ...rest,
    name: diskName || defaultName,
    sizeGb: diskSizeGb,
    type: diskType ?? `${call.scope}/diskTypes/${defaultType}`,
    diskEncryptionKey: body.diskEncryptionKey,
  });
  const namesake = call.project.disks.get(call.scope, disk.name);
  if (!namesake) return disk;
  if (call.cloud.settings.takenDiskName === 'attach') return checkAvailable(namesake, mode);
  throw alreadyExists(disk.path);
}
