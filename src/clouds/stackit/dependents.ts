/** The volumes, NICs and public IPs that an object has to do with, and whose they are. */
import type { Intent } from '../../plan/cloud.ts';
import { isSameOwner, MARKER_KEYS, ownerIn } from '../../plan/owner.ts';
import { DiskLedger, givenDiskIds } from '../shared/disk-ledger.ts';
import { DISK_KEY } from '../shared/markers.ts';
import type { Iaas } from './client.ts';
import { BOOT_VOLUME } from './markers.ts';
import { sourceOf, type Labelled, type Nic, type PublicIp, type Volume } from './resources.ts';
import { readAutoDeleted, volumeIdsOf, type StackitVm } from './server.ts';

interface Subject {
  intent: Intent;
  vm: StackitVm | undefined;
}

export interface Dependents extends Subject {
  /** Those on the VM, those that the spec names, and, if they were searched for, those that carry our marker. */
  volumes: Volume[];
  /** The ids of those that STACKIT would delete with the VM. */
  autoDeleted: string[];
  /** Those that carry our marker. */
  nics: Nic[];
  /** All in the project, if any could matter. */
  publicIps: PublicIp[];
  /** The other servers that hold any of those volumes and NICs. One that is gone can still be named for a while. */
  rivals: string[];
}

/** A VM that is taken over brings along what its former owner made. */
const ownersOf = ({ intent, vm }: Subject) =>
  vm?.owner && !isSameOwner(vm.owner, intent.owner) ? [intent.owner, vm.owner] : [intent.owner];

export const isMarked = (subject: Subject, { labels }: Labelled) =>
  ownersOf(subject).some((owner) => isSameOwner(ownerIn(labels ?? {}), owner));

/** Its name in `dataDisks`, BOOT_VOLUME or KEPT_VOLUME, if we made it. */
export function roleOf(subject: Subject, volume: Volume): string | undefined {
  const { source, id, labels } = volume;
  // A clone, or a volume restored from a backup, may have been given the labels of its original.
  const isOriginal =
    !source ||
    source.type === 'image' ||
    source.id === subject.intent.spec.bootDisk?.snapshotId ||
    (sourceOf(volume, 'snapshot') !== undefined && volumeIdsOf(subject.vm).includes(id));
  return isOriginal && isMarked(subject, volume) ? labels?.[DISK_KEY] : undefined;
}

export function ledgerOf(dependents: Dependents): DiskLedger<Volume> {
  const { intent, volumes: disks, vm } = dependents;
  return new DiskLedger({
    intent,
    disks,
    vm: vm && { bootDiskId: vm.bootVolumeId, diskIds: volumeIdsOf(vm) },
    roleOf: (volume) => roleOf(dependents, volume),
    bootRole: BOOT_VOLUME,
    noun: 'volume',
  });
}

export const volumeIn = ({ volumes }: Dependents, id: string | undefined) =>
  volumes.find((volume) => volume.id === id);

export const bootVolumeOf = (dependents: Dependents) => volumeIn(dependents, dependents.vm?.bootVolumeId);

export const rivalAmong = ({ rivals }: Dependents, serverId: string | undefined) =>
  rivals.find((id) => id === serverId);

async function readMarked<Kind extends 'volumes' | 'nics'>(api: Iaas, subject: Subject, kind: Kind) {
  const lists = await Promise.all(
    ownersOf(subject).map(({ instance, cluster }) =>
      api.labelled(kind, { [MARKER_KEYS.instance]: instance, [MARKER_KEYS.cluster]: cluster }),
    ),
  );
  return lists.flat();
}

async function readVolumes(api: Iaas, subject: Subject, isThorough: boolean): Promise<Volume[]> {
  const { intent, vm } = subject;
  const ids = [...new Set([...volumeIdsOf(vm), ...givenDiskIds(intent)])];
  const known = (await Promise.all(ids.map((id) => api.find('volumes', id)))).flatMap(
    (volume) => volume ?? [],
  );
  const roles = known.map((volume) => roleOf(subject, volume));
  const lacksOne = intent.spec.dataDisks?.some(({ name, diskId }) => !diskId && !roles.includes(name));
  const marked = isThorough || lacksOne ? await readMarked(api, subject, 'volumes') : [];
  return [...known, ...marked.filter(({ id }) => !ids.includes(id))];
}

/** Those of these servers that exist, but for the VM itself. */
export async function readRivals(api: Iaas, vm: StackitVm | undefined, serverIds: (string | undefined)[]) {
  const others = [...new Set(serverIds)].flatMap((id) => (id && id !== vm?.id ? [id] : []));
  return (await Promise.all(others.map((id) => api.find('servers', id)))).flatMap(
    (server) => server?.id ?? [],
  );
}

/** Unless `isThorough`, what may lie about unattached is searched for only if there is a sign of it. */
export async function readDependents(
  api: Iaas,
  intent: Intent,
  vm: StackitVm | undefined,
  isThorough: boolean,
): Promise<Dependents> {
  const subject = { intent, vm };
  const searches = isThorough || ownersOf(subject).length > 1;
  const hasPublicIps =
    vm?.nics.some(({ publicIp }) => publicIp) === true ||
    Object.keys({ ...intent.asked, ...intent.applied }).some((field) => field.endsWith('].publicIP'));
  const [volumes, autoDeleted, nics, publicIps] = await Promise.all([
    readVolumes(api, subject, searches),
    readAutoDeleted(api, vm),
    readMarked(api, subject, 'nics'),
    searches || hasPublicIps ? api.list('public-ips') : [],
  ]);
  const holders = [...volumes.map(({ serverId }) => serverId), ...nics.map(({ device }) => device)];
  return { ...subject, volumes, autoDeleted, nics, publicIps, rivals: await readRivals(api, vm, holders) };
}
