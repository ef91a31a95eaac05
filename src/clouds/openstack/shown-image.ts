/**
 * A server that shows an image may boot from a volume all the same: if that image only lists snapshots of volumes, or was
 * given beside a boot volume. Only an admin is told the root device.
 */
import type { Image } from './directory.ts';
import type { Volume } from './volumes.ts';

const FIRST_DEVICE = /^\/dev\/(v|s|h|xv)da$/;
const FIRST_ON_BUS: Record<string, string | undefined> = {
  virtio: '/dev/vda',
  scsi: '/dev/sda',
  sata: '/dev/sda',
  ide: '/dev/hda',
  xen: '/dev/xvda',
};

/** The snapshots that the image lists, that of the boot volume first. */
export function listedSnapshots({ block_device_mapping: mapping = '' }: Image): string[] {
  const devices = mapping.match(/\{[^{}]*\}/g) ?? [];
  const isBoot = (device: string) => Number(/"boot_index": *"?0\b/.test(device));
  return devices
    .toSorted((a, b) => isBoot(b) - isBoot(a))
    .flatMap((device) => /"snapshot_id": *"([^"]+)"/.exec(device)?.[1] ?? []);
}

/** What a disk on the host would be called if it were made from the image. */
function rootDeviceOf({ disk_format, root_device_name, hw_disk_bus = 'virtio' }: Image): string | undefined {
  return disk_format === 'iso' ? undefined : (root_device_name ?? FIRST_ON_BUS[hw_disk_bus]);
}

/**
 * For a bootable volume of a server that shows `imageId`. `image` is unset if that is gone. A data volume can be the first
 * on a bus of its own, and a mistake here would hide the loss of a disk on the host, so it takes a second sign.
 */
export function isRootBehindImage(
  { snapshot_id, volume_image_metadata }: Pick<Volume, 'snapshot_id' | 'volume_image_metadata'>,
  device: string | null | undefined,
  imageId: string,
  image: Image | undefined,
): boolean {
  if (!FIRST_DEVICE.test(device ?? '')) return false;
  if (volume_image_metadata?.image_id === imageId) return true;
  if (!image) return snapshot_id !== null;
  return listedSnapshots(image)[0] === snapshot_id || rootDeviceOf(image) === device;
}
