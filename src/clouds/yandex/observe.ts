/** All the reading that a plan needs, so that planning itself makes no request. */
import type { Intent } from '../../plan/cloud.ts';
import { isEdited } from '../../plan/fields.ts';
import { found, type Lookup } from '../../plan/lookup.ts';
import { isSameOwner, ownerIn } from '../../plan/owner.ts';
import { DiskLedger, givenDiskIds } from '../shared/disk-ledger.ts';
import { BOOT_DISK, DISK_KEY } from '../shared/markers.ts';
import type { Directory } from './directory.ts';
import { attachmentOf, type YandexVm } from './instance.ts';
import { isName, type Disk, type Image, type Snapshot } from './resources.ts';

export interface Dependents {
  intent: Intent;
  vm: YandexVm | undefined;
  /** Those on the VM, those that the spec names, and, if they were searched for, those that carry our marker. */
  disks: Disk[];
  /** What each `diskId` of the spec led to. */
  given: Map<string, Lookup<Disk>>;
}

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

/** Its name in `dataDisks`, BOOT_DISK or KEPT_DISK, if we made it. A VM that is taken over brings its disks along. */
export function roleOf({ intent, vm }: Pick<Dependents, 'intent' | 'vm'>, disk: Disk): string | undefined {
  const { id, labels = {}, sourceSnapshotId } = disk;
  const isMarked = [intent.owner, vm?.owner].some((owner) => owner && isSameOwner(ownerIn(labels), owner));
  // A backup tool may copy the labels to a disk that it restores.
  const isCopy =
    Boolean(sourceSnapshotId) &&
    sourceSnapshotId !== intent.spec.bootDisk?.snapshotId &&
    !attachmentOf(vm, id);
  return isMarked && !isCopy ? labels[DISK_KEY] : undefined;
}

export function ledgerOf(dependents: Dependents): DiskLedger<Disk> {
  const { intent, disks, vm } = dependents;
  return new DiskLedger({
    intent,
    disks,
    vm: vm && { bootDiskId: vm.raw.bootDisk?.diskId, diskIds: vm.attachments.map(({ diskId }) => diskId) },
    roleOf: (disk) => roleOf(dependents, disk),
    bootRole: BOOT_DISK,
    noun: 'disk',
  });
}

export const bootDiskOf = ({ vm, disks }: Dependents) =>
  disks.find(({ id }) => id === vm?.raw.bootDisk?.diskId);

/** Unless `isThorough`, the folder is searched only if a disk of ours may lie there unattached. */
export async function readDependents(
  directory: Directory,
  intent: Intent,
  vm: YandexVm | undefined,
  isThorough: boolean,
): Promise<Dependents> {
  const attachedIds = vm?.attachments.map(({ diskId }) => diskId) ?? [];
  const [attached, given] = await Promise.all([
    Promise.all(attachedIds.map((id) => directory.api.find('disks', id))),
    Promise.all(
      givenDiskIds(intent)
        .filter((id) => !attachedIds.includes(id))
        .map(async (id) => [id, await directory.disk(id)] as const),
    ),
  ]);
  const disks = [...attached, ...given.map(([, disk]) => found(disk))].filter((disk) => disk !== undefined);

  const roles = disks.map((disk) => roleOf({ intent, vm }, disk));
  const lacksDisk =
    intent.spec.dataDisks?.some(({ name, diskId }) => !diskId && !roles.includes(name)) ?? false;
  const isTakenOver = vm?.owner !== undefined && !isSameOwner(vm.owner, intent.owner);
  const listed = isThorough || lacksDisk || isTakenOver ? await directory.allDisks() : [];
  const marked = listed.filter(
    (disk) => roleOf({ intent, vm }, disk) && !disks.some(({ id }) => id === disk.id),
  );
  return {
    intent,
    vm,
    disks: [...disks, ...marked],
    given: new Map([...disks.map((disk) => [disk.id, disk] as const), ...given]),
  };
}

/** A name that has not been edited stands for the image that the VM has, unless a pin says otherwise. */
async function readImages(directory: Directory, dependents: Dependents) {
  const { intent } = dependents;
  const text = intent.spec.image;
  const presentId = bootDiskOf(dependents)?.sourceImageId || undefined;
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
      isForNewVm ? undefined : bootDiskOf(dependents)?.name,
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
