/** The steps that remove a VM, and what goes with it. */
import type { Step } from '../../../api/operation.ts';
import type { Obstacle, Removal } from '../../../plan/cloud.ts';
import { entryField, isEdited } from '../../../plan/fields.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import { OPERATION_KEY } from '../../shared/markers.ts';
import { deleteServer, purgeServer } from '../actions/delete.ts';
import { powerRoute } from '../actions/power.ts';
import { detachVolume, keepVolume, volumeDeletion } from '../actions/volumes.ts';
import type { Flavor } from '../directory.ts';
import { SINCE } from '../features.ts';
import { PARKED_DISK } from '../markers.ts';
import { attachedPorts, diskNameOf, isAttached, rootVolume, type Dependents } from '../observe.ts';
import type { Server } from '../server.ts';
import { isRestoredCopy, otherUsersOf, type Volume } from '../volumes.ts';
import { isGiven, isOwnBootVolume, localLosses, lossOfVolume } from './losses.ts';
import { deleting, detaching, isDeletable } from './ports.ts';
import { isReleasable, releasing } from './public-ips.ts';
import { ownVolume, renaming } from './volumes.ts';

/** A volume that was given counts only if this object has really had it. */
function isGivenAs(dependents: Dependents, field: string, volume: Volume): boolean {
  const { server, intent } = dependents;
  return (
    intent.asked[field] === volume.id &&
    (server ? isAttached(dependents, volume) : intent.applied[field] === volume.id)
  );
}

export function isDoomedBootVolume(dependents: Dependents, volume: Volume): boolean {
  const { intent } = dependents;
  const { bootDisk = {}, dataDisks = [] } = intent.spec;
  const isRoot = volume.id === rootVolume(dependents)?.id;
  // A spec that names another disk to boot from no longer speaks for this one.
  const isSwitching = isEdited(intent, 'bootDisk.diskId') || isEdited(intent, 'bootDisk.snapshotId');
  if (isSwitching && intent.applied[BOOT_FATE] === 'false') return false;
  if (dataDisks.some(({ diskId }) => diskId === volume.id)) return false;
  if (isOwnBootVolume(dependents, volume))
    return (isRoot || !isRestoredCopy(volume)) && (bootDisk.deleteWithInstance ?? true);
  const isMeant = bootDisk.diskId === undefined ? isRoot : isGivenAs(dependents, 'bootDisk.diskId', volume);
  return isMeant && bootDisk.deleteWithInstance === true;
}

function isDoomedDataDisk(dependents: Dependents, volume: Volume): boolean {
  const { dataDisks = [], bootDisk } = dependents.intent.spec;
  if (volume.id === rootVolume(dependents)?.id || volume.id === bootDisk?.diskId) return false;
  if (isGiven(dependents, volume)) {
    return dataDisks
      .filter(({ diskId }) => diskId === volume.id)
      .every(
        ({ name, deleteWithInstance }) =>
          deleteWithInstance && isGivenAs(dependents, entryField('dataDisks', name), volume),
      );
  }
  const disk = dataDisks.find(({ name }) => name === diskNameOf(dependents, volume));
  if (!disk?.deleteWithInstance || disk.diskId !== undefined || disk.openstack?.local) return false;
  return (
    !isRestoredCopy(volume) || (isAttached(dependents, volume) && volume === ownVolume(dependents, disk.name))
  );
}

/** Keeps Nova from taking volumes along that have to stay. */
function rescue(
  dependents: Dependents,
  server: Server,
  doomed: Volume[],
): Pick<Removal, 'steps' | 'obstacles'> {
  const isOurMake = dependents.intent.owner.attempt !== undefined;
  const endangered = server.volumes.filter(
    ({ id, autoDelete = !isOurMake }) => autoDelete && !doomed.some((volume) => volume.id === id),
  );
  if (dependents.microversion >= SINCE.changeAutoDelete) {
    const steps = endangered.map(({ id }) =>
      keepVolume.step({ id }, { summary: `keep Nova from deleting the volume ${id}` }),
    );
    return { steps, obstacles: [] };
  }
  const rootId = rootVolume(dependents)?.id;
  const message = `Nova would delete the boot volume ${rootId ?? ''} with the VM, and this cloud is too old to turn that off. Set it to true, or keep the VM.`;
  return {
    steps: endangered
      .filter(({ id }) => id !== rootId)
      .map(({ id }) => detachVolume.step({ id }, { summary: `detach the volume ${id}` })),
    obstacles: endangered.some(({ id }) => id === rootId)
      ? [{ field: BOOT_FATE, reason: 'Unsupported', message }]
      : [],
  };
}

function courtesies(dependents: Dependents, server: Server): Step[] {
  const { stopBeforeDelete, detachPortsBeforeDelete } = dependents.intent.spec.openstack ?? {};
  // The deletion has to wait for a lock anyway, but not for a task that may never end.
  if (server.task !== undefined || !['idle', 'held'].includes(server.activity.kind)) return [];
  const stop =
    stopBeforeDelete && server.power === 'Running'
      ? powerRoute('Running', 'Stopped').map(({ step }) => step)
      : [];
  const detachments = detachPortsBeforeDelete ? attachedPorts(dependents).map(detaching) : [];
  return [...stop, ...detachments].map((step) => ({ ...step, optional: true }));
}

function sharedVolumeObstacles(dependents: Dependents, doomed: Volume[], purged: string[]): Obstacle[] {
  return doomed.flatMap((volume) =>
    otherUsersOf(volume, dependents.server?.id)
      .filter((user) => !purged.includes(user))
      .map((user): Obstacle => ({
        field: isDoomedBootVolume(dependents, volume) ? 'bootDisk' : 'dataDisks',
        reason: 'InUse',
        message: `the volume ${volume.id} is to be erased, but the VM ${user} uses it. Detach it there, or turn its deleteWithInstance off.`,
      })),
  );
}

const purging = (id: string) => purgeServer.step({ id }, { summary: `purge the VM ${id}` });

/** The soft-deleted VMs that hold a doomed volume, and that would take no other volume along. */
function purgeable({ softDeleted }: Dependents, doomed: Volume[]): string[] {
  const isDoomed = (id: string) => doomed.some((volume) => volume.id === id);
  return softDeleted
    .filter(
      ({ 'os-extended-volumes:volumes_attached': held = [] }) =>
        held.some(({ id }) => isDoomed(id)) &&
        held.every(({ id, delete_on_termination }) => isDoomed(id) || !delete_on_termination),
    )
    .map(({ id }) => id);
}

/** `mustFree`: whatever the VM holds is needed again at once, so a soft deletion will not do. */
export function removal(
  dependents: Dependents,
  flavor: Partial<Flavor>,
  doomed: Volume[],
  mustFree: boolean,
): Removal {
  const { server, intent } = dependents;
  const erases = [
    ...localLosses(dependents, flavor),
    ...doomed.map((volume) => lossOfVolume(dependents, volume)),
  ];
  const purged = purgeable(dependents, doomed);
  const erasing = doomed.map(({ id }) =>
    volumeDeletion(id, `delete the volume ${id}`, server?.id ?? purged[0]),
  );
  const obstacles = sharedVolumeObstacles(dependents, doomed, purged);
  if (!server) {
    const purges = purged.map((id) => ({ ...purging(id), erases: true }));
    return { steps: [...purges, ...erasing], erases, obstacles };
  }

  const { id } = server;
  const kept = rescue(dependents, server, doomed);
  const deletion = deleteServer.step(
    { id, force: intent.spec.openstack?.forceDelete, mayErase: doomed.map((volume) => volume.id) },
    { summary: `delete the VM ${id}`, effect: 'deletesVm', erases: true },
  );
  // The guest goes on unharmed if Nova refuses to spare a volume. One that has to be detached waits for the stop.
  const preparations =
    dependents.microversion >= SINCE.changeAutoDelete
      ? [...kept.steps, ...courtesies(dependents, server)]
      : [...courtesies(dependents, server), ...kept.steps];
  const purge = mustFree || doomed.length > 0 ? [purging(id)] : [];
  return {
    steps: [...preparations, deletion, ...purge, ...erasing],
    erases,
    obstacles: [...obstacles, ...kept.obstacles],
  };
}

export function deletion(dependents: Dependents, flavor: Partial<Flavor>): Removal {
  const { volumes, ports, floatingIps } = dependents;
  const doomed = volumes.filter(
    (volume) => isDoomedBootVolume(dependents, volume) || isDoomedDataDisk(dependents, volume),
  );
  const { steps, ...rest } = removal(dependents, flavor, doomed, false);
  const spared = volumes.filter((volume) => isOwnBootVolume(dependents, volume) && !doomed.includes(volume));
  const isFreeToDelete = (volume: Volume) =>
    diskNameOf(dependents, volume) !== undefined &&
    !isGiven(dependents, volume) &&
    !volume.attachments?.length;
  return {
    ...rest,
    keeps: volumes
      .filter((volume) => !doomed.includes(volume))
      .map((volume) => ({
        what: `the volume ${volume.id}`,
        diskId: volume.id,
        deletion: isFreeToDelete(volume)
          ? volumeDeletion(volume.id, `delete the unused volume ${volume.id}`)
          : undefined,
      })),
    steps: [
      ...steps,
      ...spared.map((volume) => renaming(volume, PARKED_DISK, `mark the volume ${volume.id} as kept`)),
      ...floatingIps.filter((address) => isReleasable(dependents, address)).map(releasing),
      ...ports.filter((port) => isDeletable(dependents, port)).map(deleting),
    ],
  };
}

/** Only a boot volume that was made for this very server is certain to hold nothing. */
export function discard(dependents: Dependents & { server: Server }): Removal {
  const { server, volumes } = dependents;
  const madeFor = server.metadata[OPERATION_KEY];
  const isUnused = (volume: Volume) =>
    server.neverBuilt &&
    isOwnBootVolume(dependents, volume) &&
    madeFor !== undefined &&
    volume.metadata?.[OPERATION_KEY] === madeFor;
  return removal(dependents, {}, volumes.filter(isUnused), true);
}
