/** The volumes, NICs and public IPs that an object has to do with, and whose they are. */
import type { Intent } from '../../plan/cloud.ts';
import { mayOwnMoreDisks, namedDiskIds } from '../../plan/disks/ownership.ts';
import { MARKER_KEYS } from '../../plan/owner.ts';
import { restoredFrom } from '../shared/copies.ts';
import { isMarkedBy, ownersOf } from '../shared/markers.ts';
import type { Iaas } from './client.ts';
import type { Labelled, Nic, PublicIp, Volume } from './resources.ts';
import { readAutoDeleted, volumeIdsOf, type StackitVm } from './server.ts';
import { storageOf, type Volumes } from './storage.ts';

interface Subject {
  intent: Intent;
  vm: StackitVm | undefined;
}

export interface Dependents extends Volumes {
  /** Those that carry our marker. */
  nics: Nic[];
  /** All in the project, if any could matter. */
  publicIps: PublicIp[];
}

export const isMarked = ({ intent, vm }: Subject, { labels }: Labelled) =>
  ownersOf(intent, vm).some((owner) => isMarkedBy(labels, owner));

export const volumeIn = ({ volumes }: Dependents, id: string | undefined) =>
  volumes.find((volume) => volume.id === id);

export const bootVolumeOf = (dependents: Dependents) => volumeIn(dependents, dependents.vm?.bootVolumeId);

export const otherServerOf = ({ otherServers }: Dependents, serverId: string | undefined) =>
  otherServers.find((id) => id === serverId);

async function readMarked<Kind extends 'volumes' | 'nics'>(api: Iaas, subject: Subject, kind: Kind) {
  const lists = await Promise.all(
    ownersOf(subject.intent, subject.vm).map(({ instance, cluster }) =>
      api.labelled(kind, { [MARKER_KEYS.instance]: instance, [MARKER_KEYS.cluster]: cluster }),
    ),
  );
  return lists.flat();
}

function asOriginal(volume: Volume): Volume {
  const restored = restoredFrom(volume.labels, volume.source?.id);
  if (!restored) return volume;
  return {
    ...volume,
    source: restored.imageId === undefined ? undefined : { type: 'image', id: restored.imageId },
  };
}

async function readVolumes(api: Iaas, subject: Subject, isThorough: boolean): Promise<Volume[]> {
  const { intent, vm } = subject;
  const ids = [...new Set([...volumeIdsOf(vm), ...namedDiskIds(intent)])];
  const known = (await Promise.all(ids.map((id) => api.find('volumes', id)))).flatMap(
    (volume) => volume ?? [],
  );
  const lacksOne = mayOwnMoreDisks(
    storageOf({ ...subject, volumes: known, autoDeleted: [], otherServers: [] }),
  );
  const marked = isThorough || lacksOne ? await readMarked(api, subject, 'volumes') : [];
  return [...known, ...marked.filter(({ id }) => !ids.includes(id))].map(asOriginal);
}

/** Those of these servers that exist, but for the VM itself. */
export async function readOtherServers(
  api: Iaas,
  vm: StackitVm | undefined,
  serverIds: (string | undefined)[],
) {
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
  const searches = isThorough || ownersOf(intent, vm).length > 1;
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
  return {
    ...subject,
    volumes,
    autoDeleted,
    nics,
    publicIps,
    otherServers: await readOtherServers(api, vm, holders),
  };
}
