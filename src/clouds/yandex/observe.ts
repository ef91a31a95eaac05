/** All the reading that a plan needs, so that planning itself makes no request. */
import type { Intent } from '../../plan/cloud.ts';
import { isEdited } from '../../plan/fields.ts';
import { found, type Lookup } from '../../plan/lookup.ts';
import type { Directory } from './directory.ts';
import { type YandexVm } from './instance.ts';
import { isName, type Image, type Snapshot } from './resources.ts';
import { readDependents, type Dependents } from './storage.ts';

export interface Observed extends Dependents {
  /** What `spec.image` stands for. */
  image?: Lookup<Image>;
  /** Known even if that image is gone. */
  imageId?: string;
  /** The image that the VM's boot disk was made from. */
  presentImage?: Lookup<Image>;
  /** The id of whatever else has the name that the VM, or its boot disk, is to get. */
  namesakes: { vm?: string; bootDisk?: string };
  /** These two are read only for a VM that is yet to be made. */
  zone?: Lookup<string>;
  snapshot?: Lookup<Snapshot>;
}

export const rawBootDisk = ({ vm, disks }: Dependents) =>
  disks.find(({ id }) => id === vm?.raw.bootDisk?.diskId);

/** A name that has not been edited stands for the image that the VM has, unless a pin says otherwise. */
async function readImages(directory: Directory, dependents: Dependents) {
  const { intent } = dependents;
  const text = intent.spec.image;
  const presentId = rawBootDisk(dependents)?.sourceImageId || undefined;
  const presentImage = presentId === undefined ? undefined : await directory.imageById(presentId);
  if (text === undefined) return { presentImage };

  const looksLikeId = /^[a-z0-9]{20}$/.test(text);
  const standsForPresent = text === presentId || (!looksLikeId && !isEdited(intent, 'image'));
  const pin = intent.pins.image ?? (standsForPresent ? presentId : undefined);
  const image = await (pin === undefined ? directory.image(text) : directory.imageById(pin));
  return { presentImage, image, imageId: pin ?? found(image)?.id };
}

async function namesake(
  { api }: Directory,
  kind: 'instances' | 'disks',
  name: string | undefined,
  present: string | undefined,
) {
  return name === undefined || name === present || !isName(name)
    ? undefined
    : (await api.named(kind, name))?.id;
}

export async function observe(
  directory: Directory,
  intent: Intent,
  vm: YandexVm | undefined,
  isForNewVm: boolean,
): Promise<Observed> {
  const { name = vm ? undefined : intent.objectName, zone = vm?.zone, bootDisk = {} } = intent.spec;
  const dependents = await readDependents(directory, intent, vm, isForNewVm);
  const [images, vmNamesake, diskNamesake, place, snapshot] = await Promise.all([
    readImages(directory, dependents),
    namesake(directory, 'instances', name, vm?.raw.name),
    namesake(
      directory,
      'disks',
      bootDisk.yandex?.name,
      isForNewVm ? undefined : rawBootDisk(dependents)?.name,
    ),
    isForNewVm && zone !== undefined ? directory.zone(zone) : undefined,
    isForNewVm && bootDisk.snapshotId !== undefined ? directory.snapshot(bootDisk.snapshotId) : undefined,
  ]);
  return {
    ...dependents,
    ...images,
    namesakes: { vm: vmNamesake, bootDisk: diskNamesake },
    zone: place,
    snapshot,
  };
}
