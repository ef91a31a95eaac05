import { randomUUID } from 'node:crypto';
import type { Call } from '../call.ts';
import { refuse } from '../errors.ts';
import { listedSnapshots, type Image } from '../glance/images.ts';
import type { BlockDevice, Flavor } from './model.ts';
import type { BlockDeviceRequest } from './schemas.ts';
import { checkAttachable, freeDeviceName } from './volumes.ts';

const DISK_BUSES = ['fdc', 'ide', 'sata', 'scsi', 'usb', 'virtio', 'xen', 'lxc', 'uml'];

function invalid(details: string): never {
  refuse(400, `Block Device Mapping is Invalid: ${details}`);
}

/** The snapshots that an image lists become volumes. The server shows that image, even if it boots from one of them. */
export function withDevicesOfImage(
  { cloud, projectId }: Call,
  imageId: string,
  requests: BlockDeviceRequest[],
): BlockDeviceRequest[] {
  const listed = listedSnapshots(cloud.images.find(projectId, imageId)).map(
    ({ snapshot_id, boot_index, volume_size, delete_on_termination }): BlockDeviceRequest => ({
      source_type: 'snapshot',
      destination_type: 'volume',
      uuid: snapshot_id,
      boot_index,
      volume_size,
      delete_on_termination,
    }),
  );
  const hasRoot = listed.some(({ boot_index }) => boot_index === 0);
  const isDisplaced = ({ boot_index, source_type }: BlockDeviceRequest) =>
    hasRoot && boot_index === 0 && source_type === 'image';
  return [...listed, ...requests.filter((request) => !isDisplaced(request))];
}

/** Reads `block_device_mapping_v2`, refusing what is wrong on its face. */
export function parseBlockDevices(requests: BlockDeviceRequest[], hasImageRef: boolean): BlockDevice[] {
  const devices: BlockDevice[] = [];
  const rootFirst = requests
    .filter((request) => !request.no_device)
    .sort((left, right) => Number(right.boot_index === 0) - Number(left.boot_index === 0));
  for (const request of rootFirst) {
    const { source_type: source, uuid, volume_type, disk_bus } = request;
    if (source === 'blank' && uuid) invalid('Invalid device UUID.');
    if (source !== 'blank' && !uuid) invalid('Missing device UUID.');
    if (!source) invalid('Some required fields are missing');
    const destination = request.destination_type ?? (source === 'blank' ? 'local' : 'volume');
    if (source === 'image' && destination === 'local' && !(hasImageRef && request.boot_index === 0)) {
      invalid('Mapping image to local is not supported.');
    }
    if (volume_type && destination === 'local') {
      invalid('Specifying a volume_type with destination_type=local is not supported.');
    }
    if (volume_type && source === 'volume')
      invalid('Specifying volume type to existing volume is not supported.');
    if (disk_bus && !DISK_BUSES.includes(disk_bus)) {
      refuse(400, `Block Device Mapping is invalid: The provided disk bus ${disk_bus} is not valid.`);
    }
    devices.push({
      id: randomUUID(),
      source,
      destination,
      sourceId: uuid,
      volumeId: source === 'volume' ? uuid : undefined,
      requestedType: volume_type ?? undefined,
      size: request.volume_size,
      bootIndex: request.boot_index ?? undefined,
      guestFormat: request.guest_format,
      device: request.boot_index === 0 ? '/dev/sda' : freeDeviceName(devices),
      tag: request.tag,
      deleteOnTermination: request.delete_on_termination ?? false,
    });
  }
  return devices;
}

/** The image behind the boot volume, where one is known. */
export function bootImage({ cloud, projectId }: Call, root: BlockDevice | undefined): Image | undefined {
  const id = root?.sourceId;
  if (!id) return undefined;
  if (root.source === 'image')
    return cloud.images.find(projectId, id) ?? invalid(`failed to get image ${id}.`);
  const volume =
    root.source === 'snapshot'
      ? (cloud.storage.snapshots.getOwned(projectId, id)?.volume ??
        refuse(400, `Snapshot ${id} could not be found.`))
      : (cloud.storage.volumes.getOwned(projectId, id) ?? invalid(`failed to get volume ${id}.`));
  if (!volume.bootable) refuse(400, `Block Device ${volume.id} is not bootable.`);
  if (listedSnapshots(volume.image).length > 0) {
    refuse(
      400,
      'Invalid image metadata. Error: A list is required in field img_block_device_mapping, not a str',
    );
  }
  return volume.image;
}

/** Checks the devices against the flavor and against Cinder. */
export function checkBlockDevices(call: Call, devices: BlockDevice[], flavor: Flavor): void {
  if (devices.length === 0) return;
  for (const { volumeId } of devices) {
    if (volumeId && !call.cloud.storage.volumes.getOwned(call.projectId, volumeId)) {
      refuse(400, `Volume ${volumeId} could not be found.`);
    }
  }
  // `imageRef` does not count as device 0: beside other devices it needs a mapping of its own, to local.
  const order = devices
    .flatMap(({ bootIndex = -1 }) => (bootIndex < 0 ? [] : bootIndex))
    .sort((a, b) => a - b);
  if (order.length === 0 || order.some((bootIndex, position) => bootIndex !== position)) {
    invalid('Boot sequence for the instance and image/block device mapping combination is not valid.');
  }
  for (const device of devices) checkSource(call, device);
  checkLocalDisks(devices, flavor);
}

function checkSource(
  call: Call,
  { source, destination, sourceId: id = '', size, requestedType }: BlockDevice,
): void {
  const { cloud, projectId } = call;
  if (requestedType && !cloud.storage.findType(requestedType)) {
    refuse(400, `Volume type ${requestedType} could not be found.`);
  }
  if (source === 'volume') checkAttachable(call, cloud.storage.volume(projectId, id));
  if (source === 'image' && !cloud.images.find(projectId, id)) invalid(`failed to get image ${id}.`);
  if (source === 'snapshot' && !cloud.storage.snapshots.getOwned(projectId, id)) {
    invalid(`failed to get snapshot ${id}.`);
  }
  if (destination !== 'volume' || size) return;
  if (source === 'image')
    refuse(400, "Images with destination_type 'volume' need to have a non-zero size specified");
  if (source === 'blank')
    refuse(400, "Blank volumes (source: 'blank', dest: 'volume') need to have non-zero size");
}

function checkLocalDisks(devices: BlockDevice[], flavor: Flavor): void {
  const blanks = devices.filter(({ source, destination }) => source === 'blank' && destination === 'local');
  const swaps = blanks.filter(({ guestFormat }) => guestFormat === 'swap');
  const ephemeralGiB = blanks
    .filter((device) => !swaps.includes(device))
    .reduce((sum, { size }) => sum + (size ?? flavor.ephemeralGiB), 0);
  if (ephemeralGiB > flavor.ephemeralGiB) {
    refuse(
      400,
      'Ephemeral disks requested are larger than the instance type allows. If no size is given in one block ' +
        'device mapping, flavor ephemeral size will be used.',
    );
  }
  if (swaps.length > 1) invalid('More than one swap drive requested.');
  if ((swaps[0]?.size ?? 0) > flavor.swapMiB)
    refuse(400, 'Swap drive requested is larger than instance type allows.');
}
