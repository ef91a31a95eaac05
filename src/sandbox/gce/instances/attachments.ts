import { queryFlag, reference, type Call, type ComputeRoutes } from '../compute/call.ts';
import type { Attachment, Disk, Instance } from '../model.ts';
import { inUse, invalid, misuse, notFound, notReady, required } from '../protocol/errors.ts';
import * as schemas from '../protocol/schemas.ts';
import { action, AT_REST, RUNNING_OR_STOPPED } from './action.ts';
import { checkFit } from './fit.ts';
import { attach, detach, isStopped } from './lifecycle.ts';

export function existingDisk(call: Call, url: string): Disk {
  const { project, name, path } = reference(call, 'resource.disks.source', url, 'disks');
  const disk = project.disks.get(call.scope, name);
  if (!disk) throw notFound(path);
  return disk;
}

/** Several instances can share a disk only if all of them just read it. */
export function checkAvailable(disk: Disk, mode: Attachment['mode'] = 'READ_WRITE'): Disk {
  if (disk.status !== 'READY') throw notReady(disk.path);
  const onlyReads = (user: Instance) =>
    user.disks.some((each) => each.disk === disk && each.mode === 'READ_ONLY');
  const rival = [...disk.users].find((user) => mode === 'READ_WRITE' || !onlyReads(user));
  if (rival) throw inUse(disk.path, rival.path);
  return disk;
}

/** With no disk, it is a local SSD. */
export function readAttachment(
  body: schemas.AttachedDiskBody,
  disk: Disk | undefined,
  others: Attachment[],
): Attachment {
  const isTaken = (name: string) => others.some(({ deviceName }) => deviceName === name);
  const stem = disk ? 'persistent-disk' : 'local-ssd';
  let number = disk && !body.boot ? 1 : 0;
  while (isTaken(`${stem}-${number}`)) number += 1;
  const deviceName = body.deviceName || `${stem}-${number}`;
  const refuse = (why: string) => invalid('resource.disks.deviceName', deviceName, why);
  if (!/^[\w.-]{1,63}$/.test(deviceName)) throw refuse('The device name is malformed.');
  if (isTaken(deviceName)) throw refuse('The device name is already in use on this instance.');
  if (disk && others.some((other) => other.disk?.path === disk.path)) {
    throw invalid('resource.disks.source', disk.path, 'The disk is already attached to this instance.');
  }
  if (body.boot && others.some(({ boot }) => boot)) throw misuse('An instance can have only one boot disk.');
  const { rawKey, rsaEncryptedKey } = body.diskEncryptionKey ?? {};
  return {
    disk,
    deviceName,
    boot: body.boot ?? false,
    autoDelete: body.autoDelete ?? false,
    mode: body.mode ?? 'READ_WRITE',
    interface: body.interface ?? 'SCSI',
    hasCustomerKey: Boolean(rawKey ?? rsaEncryptedKey),
  };
}

function namedAttachment({ query }: Call, instance: Instance): Attachment {
  const name = required('deviceName', query.get('deviceName'));
  const attachment = instance.disks.find(({ deviceName }) => deviceName === name);
  if (!attachment) throw invalid('deviceName', name, `No attached disk found with device name '${name}'`);
  if (!attachment.disk) throw misuse('A Local SSD lasts exactly as long as its instance.');
  return attachment;
}

export const attachmentRoutes: ComputeRoutes = {
  'POST /instances/:name/attachDisk': action('attachDisk', RUNNING_OR_STOPPED, (call, instance) => {
    const body = schemas.parse(schemas.attachedDisk, call.bytes);
    if (body.type === 'SCRATCH') throw misuse('A Local SSD can only be added when the instance is created.');
    const disk = checkAvailable(existingDisk(call, required('resource.source', body.source)), body.mode);
    if (body.boot && !isStopped(instance))
      throw misuse('To attach a boot disk, the instance must be in TERMINATED state.');
    if (
      body.boot &&
      disk.features.includes('UEFI_COMPATIBLE') !== (instance.config.shieldedInstanceConfig !== undefined)
    )
      throw misuse('UEFI setting must be the same for the instance and the boot disk');
    const attachment = readAttachment(body, disk, instance.disks);
    const disks = attachment.boot ? [attachment, ...instance.disks] : [...instance.disks, attachment];
    checkFit({ ...instance, disks });
    return {
      finish() {
        // The disk may have gone, or gone to another instance, since the request.
        if (existingDisk(call, disk.path) !== disk) throw notFound(disk.path);
        checkAvailable(disk, attachment.mode);
        instance.disks = disks;
        attach(call.cloud, instance, attachment);
      },
    };
  }),
  'POST /instances/:name/detachDisk': action('detachDisk', RUNNING_OR_STOPPED, (call, instance) => {
    const attachment = namedAttachment(call, instance);
    if (attachment.boot && !isStopped(instance))
      throw misuse('To detach the boot disk, the instance must be in TERMINATED state.');
    return {
      finish() {
        instance.disks = instance.disks.filter((each) => each !== attachment);
        detach(call.cloud, instance, attachment);
      },
    };
  }),
  'POST /instances/:name/setDiskAutoDelete': action('setDiskAutoDelete', AT_REST, (call, instance) => {
    const attachment = namedAttachment(call, instance);
    const autoDelete = required('autoDelete', queryFlag(call, 'autoDelete'));
    return { finish: () => (attachment.autoDelete = autoDelete) };
  }),
};
