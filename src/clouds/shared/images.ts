/** Which image a spec stands for, on a cloud whose images go by ids. */

import type { Intent } from '../../plan/cloud.ts';
import { Diff } from '../../plan/diff.ts';
import type { BootOptions, Storage } from '../../plan/disks/model.ts';
import { attachedBootDisk } from '../../plan/disks/ownership.ts';
import { isEdited } from '../../plan/fields.ts';
import { found, Miss, type Lookup } from '../../plan/lookup.ts';

interface ImageDirectory<Image> {
  imageById(id: string): Promise<Lookup<Image>>;
  image(text: string): Promise<Lookup<Image>>;
}

export interface ObservedImages<Image> {
  /** What `spec.image` stands for. */
  image?: Lookup<Image>;
  /** Known even if that image is gone. */
  imageId?: string;
  /** The image that the VM's boot disk was made from. */
  presentImage?: Lookup<Image>;
}

export const missingImage = (id: string) =>
  new Miss('ReferenceNotFound', `the image ${id} is gone, or hidden from the account. Name another.`);

/** A name that has not been edited stands for the image that the VM has, unless a pin says otherwise. */
export function pinnedImageId(
  intent: Intent,
  presentId: string | undefined,
  isId: (text: string) => boolean,
): string | undefined {
  const text = intent.spec.image;
  if (text === undefined) return undefined;
  const standsForPresent = text === presentId || (!isId(text) && !isEdited(intent, 'image'));
  return intent.pins.image ?? (standsForPresent ? presentId : undefined);
}

export async function readImages<Image extends { id: string }>(
  directory: ImageDirectory<Image>,
  intent: Intent,
  presentId: string | undefined,
  isId: (text: string) => boolean,
): Promise<ObservedImages<Image>> {
  const text = intent.spec.image;
  const presentImage = presentId === undefined ? undefined : await directory.imageById(presentId);
  if (text === undefined) return { presentImage };
  const pin = pinnedImageId(intent, presentId, isId);
  const image = await (pin === undefined ? directory.image(text) : directory.imageById(pin));
  return { presentImage, image, imageId: pin ?? found(image)?.id };
}

/** The image for a new boot disk: the spec's, or else that of the present one. `ready` is the status of one that can be used. */
export function neededImage<Image extends { id: string; name?: string; status?: string }>(
  diff: Diff,
  { image, presentImage }: ObservedImages<Image>,
  ready: string,
): Image | undefined {
  if (!image && !presentImage) diff.unsupported('image', 'a new boot disk needs one. Set it.');
  const needed = diff.need('image', image ?? presentImage);
  if (needed?.status && needed.status !== ready)
    diff.obstruct(
      'image',
      'ReferenceNotFound',
      `the image ${needed.name || needed.id} is ${needed.status}. Wait for it, or name another.`,
    );
  return needed;
}

export function bootOptions(
  storage: Storage,
  imageId: string | undefined,
  presentImageName: string | undefined,
): BootOptions {
  const id = storage.intent.spec.bootDisk?.snapshotId ?? imageId;
  const present = attachedBootDisk(storage) ?? storage.localBootDisk?.source;
  return {
    source: id === undefined ? undefined : { id, name: id },
    presentSource: (field) =>
      field === 'image' ? (presentImageName ?? present?.imageId) : present?.snapshotId,
  };
}
