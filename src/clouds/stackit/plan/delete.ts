/** The steps that remove a VM, and what goes with it. */
import type { Step } from '../../../api/operation.ts';
import type { Obstacle, Removal } from '../../../plan/cloud.ts';
import { serverDeletion } from '../actions/lifecycle.ts';
import { partDeletion } from '../actions/parts.ts';
import { powerRoute } from '../actions/power.ts';
import { keeping } from '../actions/volumes.ts';
import { ledgerOf, rivalAmong, type Dependents } from '../dependents.ts';
import { BOOT_VOLUME } from '../markers.ts';
import type { Volume } from '../resources.ts';
import type { StackitVm } from '../server.ts';
import { remarking } from './entries.ts';
import { EPHEMERAL_DISK_CANNOT_STAY, isDoomedBootVolume, keepsBootDisk, lossesOf } from './losses.ts';
import { nicDeletion } from './network.ts';
import { ownNics } from './nics.ts';
import { ownPublicIps, publicIpDeletion } from './public-ips.ts';
import { settingAside } from './volumes.ts';

function inUse(dependents: Dependents, volume: Volume): Obstacle[] {
  const rival = rivalAmong(dependents, volume.serverId);
  if (rival === undefined) return [];
  const field = isDoomedBootVolume(dependents, volume) ? 'bootDisk' : 'dataDisks';
  const message = `the volume ${volume.id} is to be erased, but the VM ${rival} uses it. Detach it there, or turn its deleteWithInstance off.`;
  return [{ field, reason: 'InUse', message }];
}

/** A deallocated server may refuse this. It is started for it only if a successor is going to run anyway. */
function keepingAll({ power }: StackitVm, ids: string[], hasSuccessor = false): Step[] {
  const steps = ids.map(keeping);
  if (power !== 'Shelved' || steps.length === 0) return steps;
  if (hasSuccessor) return [...powerRoute(power, 'Running').map(({ step }) => step), ...steps];
  return steps.map((step) => ({ ...step, summary: `${step.summary} (starting the VM may help)` }));
}

/** Its steps end with the VM gone, and no volume taken along but those in `doomed`, which are left to the caller. */
export function vmRemoval(dependents: Dependents, doomed: Volume[], hasSuccessor?: true): Removal {
  const { vm, autoDeleted } = dependents;
  const mayErase = doomed.map(({ id }) => id);
  const steps = vm && [
    ...remarking(dependents),
    ...keepingAll(
      vm,
      autoDeleted.filter((id) => !mayErase.includes(id)),
      hasSuccessor,
    ),
    serverDeletion({ id: vm.id, mayErase, hasSuccessor }),
  ];
  return {
    steps: steps ?? [],
    erases: lossesOf(dependents, doomed),
    obstacles: doomed.flatMap((volume) => inUse(dependents, volume)),
  };
}

export function deletion(dependents: Dependents): Removal {
  const { intent, vm, volumes } = dependents;
  const doomed = volumes.filter(
    (volume) => isDoomedBootVolume(dependents, volume) || ledgerOf(dependents).isDoomedData(volume),
  );
  // Or a later object of the same name would take it for its own, and erase it.
  const spared = volumes.filter(
    (volume) => ledgerOf(dependents).isOwn(volume, BOOT_VOLUME) && !doomed.includes(volume),
  );
  const nics = ownNics(dependents);
  const ports = Object.entries(intent.pins).flatMap(([field, id]) =>
    field.startsWith('networkInterfaces[') ? [id] : [],
  );
  const nicIds = [...nics.map(({ id }) => id), ...(vm?.nics.map(({ nicId }) => nicId) ?? []), ...ports];

  const { steps, erases, obstacles } = vmRemoval(dependents, doomed);
  const losesKeptDisk = vm && !vm.bootVolumeId && !vm.neverBuilt && keepsBootDisk(intent);
  return {
    steps: [
      ...steps,
      ...ownPublicIps(dependents, nicIds).map(publicIpDeletion),
      ...nics.flatMap((nic) => nicDeletion(dependents, nic)),
      ...doomed.map(({ id }) => ({ ...partDeletion('volumes', { id }), erases: true })),
      ...spared.map(settingAside),
    ],
    erases,
    keeps: ledgerOf(dependents).kept(doomed, ({ id, serverId }) =>
      rivalAmong(dependents, serverId) ? undefined : partDeletion('volumes', { id }),
    ),
    obstacles: [...obstacles, ...(losesKeptDisk ? [EPHEMERAL_DISK_CANNOT_STAY] : [])],
  };
}
