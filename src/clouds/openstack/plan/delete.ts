/** The steps that remove a VM, and what goes with it. */
import type { Step } from '../../../api/operation.ts';
import type { Obstacle, Removal } from '../../../plan/cloud.ts';
import { entryField } from '../../../plan/fields.ts';
import { HOT_PLUG_STATES } from '../actions/action.ts';
import { deleteServer, purgeServer } from '../actions/delete.ts';
import { deletePort, detachPort } from '../actions/ports.ts';
import { powerRoute } from '../actions/power.ts';
import { detachVolume, keepVolume, volumeDeletion } from '../actions/volumes.ts';
import type { Flavor } from '../directory.ts';
import { SINCE } from '../features.ts';
import { OPERATION_KEY } from '../markers.ts';
import type { Server } from '../server.ts';
import { attachedPorts, diskNameOf, isAttached, isOwn, rootVolume, type Holdings } from '../survey.ts';
import { otherUsersOf, type Volume } from '../volumes.ts';
import { isOwnBootVolume, localLosses, lossOfVolume } from './losses.ts';
import { isReleasable, releasing } from './public-ips.ts';

/** A volume that was given counts only if this object has really had it. */
function isGivenAs(holdings: Holdings, field: string, volume: Volume): boolean {
  const { server, intent } = holdings;
  return (
    intent.asked[field] === volume.id &&
    (server ? isAttached(holdings, volume) : intent.applied[field] === volume.id)
  );
}

export function isDoomedBootVolume(holdings: Holdings, volume: Volume): boolean {
  const { bootDisk = {}, dataDisks = [] } = holdings.intent.spec;
  if (dataDisks.some(({ diskId }) => diskId === volume.id)) return false;
  if (isOwnBootVolume(holdings, volume)) return bootDisk.deleteWithInstance ?? true;
  const isMeant =
    bootDisk.diskId === undefined
      ? volume.id === rootVolume(holdings)?.id
      : isGivenAs(holdings, 'bootDisk.diskId', volume);
  return isMeant && bootDisk.deleteWithInstance === true;
}

function isDoomedDataDisk(holdings: Holdings, volume: Volume): boolean {
  return (holdings.intent.spec.dataDisks ?? []).some(
    ({ name, diskId, deleteWithInstance }) =>
      deleteWithInstance &&
      (diskId === undefined
        ? diskNameOf(holdings, volume) === name
        : isGivenAs(holdings, entryField('dataDisks', name), volume)),
  );
}

/** Keeps Nova from taking volumes along that have to stay. */
function rescue(holdings: Holdings, server: Server, doomed: Volume[]): Pick<Removal, 'steps' | 'obstacles'> {
  const isOurMake = holdings.intent.owner.attempt !== undefined;
  const endangered = server.volumes.filter(
    ({ id, autoDelete = !isOurMake }) => autoDelete && !doomed.some((volume) => volume.id === id),
  );
  if (holdings.microversion >= SINCE.changeAutoDelete) {
    const steps = endangered.map(({ id }) =>
      keepVolume.step({ id }, { summary: `keep Nova from deleting the volume ${id}` }),
    );
    return { steps, obstacles: [] };
  }
  const rootId = rootVolume(holdings)?.id;
  const message = `Nova would delete the boot volume ${rootId ?? ''} with the VM, and this cloud is too old to turn that off. Set it to true, or keep the VM.`;
  return {
    steps: endangered
      .filter(({ id }) => id !== rootId)
      .map(({ id }) => detachVolume.step({ id }, { summary: `detach the volume ${id}` })),
    obstacles: endangered.some(({ id }) => id === rootId)
      ? [{ field: 'bootDisk.deleteWithInstance', reason: 'Unsupported', message }]
      : [],
  };
}

function courtesies(holdings: Holdings, server: Server): Step[] {
  const { stopBeforeDelete, detachPortsBeforeDelete } = holdings.intent.spec.openstack ?? {};
  if (server.activity.kind !== 'idle') return [];
  const stop =
    stopBeforeDelete && server.power === 'Running'
      ? powerRoute('Running', 'Stopped').map(({ step }) => step)
      : [];
  const detachments = (detachPortsBeforeDelete ? attachedPorts(holdings) : []).map(({ id }) =>
    detachPort.step({ id }, { summary: `detach the port ${id}`, allowedIn: HOT_PLUG_STATES }),
  );
  return [...stop, ...detachments].map((step) => ({ ...step, optional: true }));
}

function sharedVolumeObstacles({ server }: Holdings, doomed: Volume[]): Obstacle[] {
  return doomed.flatMap((volume) =>
    otherUsersOf(volume, server?.id).map((user): Obstacle => ({
      field: 'dataDisks',
      reason: 'InUse',
      message: `the volume ${volume.id} is to be erased, but the VM ${user} uses it. Detach it there, or turn its deleteWithInstance off.`,
    })),
  );
}

/** `mustFree`: whatever the VM holds is needed again at once, so a soft deletion will not do. */
export function removal(
  holdings: Holdings,
  flavor: Partial<Flavor>,
  doomed: Volume[],
  mustFree: boolean,
): Removal {
  const { server, intent } = holdings;
  const erases = [
    ...localLosses(holdings, flavor),
    ...doomed.map((volume) => lossOfVolume(holdings, volume)),
  ];
  const erasing = doomed.map(({ id }) => volumeDeletion(id, `delete the volume ${id}`, server?.id));
  const obstacles = sharedVolumeObstacles(holdings, doomed);
  if (!server) return { steps: erasing, erases, obstacles };

  const { id } = server;
  const kept = rescue(holdings, server, doomed);
  const deletion = deleteServer.step(
    { id, force: intent.spec.openstack?.forceDelete, mayErase: doomed.map((volume) => volume.id) },
    { summary: `delete the VM ${id}`, effect: 'deletesVm', erases: true },
  );
  const purge =
    mustFree || doomed.length > 0 ? [purgeServer.step({ id }, { summary: `purge the VM ${id}` })] : [];
  const steps = [...courtesies(holdings, server), ...kept.steps, deletion, ...purge, ...erasing];
  return { steps, erases, obstacles: [...obstacles, ...kept.obstacles] };
}

export function deletion(holdings: Holdings, flavor: Partial<Flavor>): Removal {
  const { server, intent, volumes, ports, floatingIps } = holdings;
  const doomed = volumes.filter(
    (volume) => isDoomedBootVolume(holdings, volume) || isDoomedDataDisk(holdings, volume),
  );
  const { steps, ...rest } = removal(holdings, flavor, doomed, false);

  const isNamed = ({ id, name }: { id: string; name: string }) =>
    intent.spec.networkInterfaces?.some(({ port }) => port === id || port === name);
  const ownPorts = ports.filter(
    (port) => isOwn(holdings, port) && !isNamed(port) && [server?.id, ''].includes(port.device_id),
  );
  return {
    ...rest,
    steps: [
      ...steps,
      ...floatingIps.filter((address) => isReleasable(holdings, address)).map(releasing),
      ...ownPorts.map(({ id }) =>
        deletePort.step({ id, formerServer: server?.id }, { summary: `delete the port ${id}` }),
      ),
    ],
  };
}

/** Only a boot volume that was made for this very server is certain to hold nothing. */
export function discard(holdings: Holdings & { server: Server }): Removal {
  const { server, volumes } = holdings;
  const madeFor = server.metadata[OPERATION_KEY];
  const isUnused = (volume: Volume) =>
    server.neverBuilt &&
    isOwnBootVolume(holdings, volume) &&
    madeFor !== undefined &&
    volume.metadata?.[OPERATION_KEY] === madeFor;
  return removal(holdings, {}, volumes.filter(isUnused), true);
}
