import { refuse } from '../errors.ts';
import type { Image } from '../glance/images.ts';
import type { BlockDevice, Flavor, Server } from './model.ts';

const GIB = 2 ** 30;

/** Checks that an image can boot, and gives the least that any later flavor must offer. */
export function checkImage(image: Image, flavor: Flavor, root: BlockDevice | undefined): Server['minimum'] {
  if (image.status !== 'active') refuse(400, `Image ${image.id} is not active.`);
  checkFlavorFits({ diskGiB: image.min_disk, ramMiB: image.min_ram }, flavor, root);
  const [sizeBytes, diskBytes] = [image.size ?? 0, flavor.diskGiB * GIB];
  if (!root && sizeBytes > diskBytes) {
    const figures = `Flavor disk is ${diskBytes} bytes, image is ${sizeBytes} bytes.`;
    refuse(400, `Flavor's disk is too small for requested image. ${figures}`);
  }
  return { diskGiB: Math.max(image.min_disk, flavor.diskGiB), ramMiB: image.min_ram };
}

export function checkFlavorFits(
  minimum: Server['minimum'],
  flavor: Flavor,
  root: BlockDevice | undefined,
): void {
  if (flavor.ramMiB < minimum.ramMiB) refuse(400, "Flavor's memory is too small for requested image.");
  if (!root && flavor.diskGiB === 0) {
    refuse(403, 'Only volume-backed servers are allowed for flavors with zero disk.');
  }
  const sizeGiB = root ? (root.size ?? Infinity) : flavor.diskGiB;
  if (sizeGiB >= minimum.diskGiB) return;
  const [subject, measure] = root ? ['Volume', 'Volume size'] : ["Flavor's disk", 'Flavor disk'];
  refuse(
    400,
    `${subject} is smaller than the minimum size specified in image metadata. ` +
      `${measure} is ${sizeGiB * GIB} bytes, minimum size is ${minimum.diskGiB * GIB} bytes.`,
  );
}
