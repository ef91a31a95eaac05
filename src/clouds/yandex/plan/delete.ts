/** The steps that remove a VM, and what goes with it. */
import type { Obstacle, Removal } from '../../../plan/cloud.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import { detachment, diskDeletion } from '../actions/disks.ts';
import { vmDeletion } from '../actions/lifecycle.ts';
import { ledgerOf, type Dependents } from '../observe.ts';
import type { Disk } from '../resources.ts';
import { otherUserOf, settingAside } from './disks.ts';
import { remarking } from './entries.ts';
import { bootDiskCannotStay, isDoomedBootDisk } from './losses.ts';

function obstaclesTo(dependents: Dependents, doomed: Disk[]): Obstacle[] {
  const boot = dependents.vm?.raw.bootDisk;
  const isBootEndangered = boot?.autoDelete && !doomed.some(({ id }) => id === boot.diskId);
  const inUse = doomed.flatMap((disk): Obstacle[] => {
    const user = otherUserOf(dependents, disk);
    if (user === undefined) return [];
    const field = isDoomedBootDisk(dependents, disk) ? 'bootDisk' : 'dataDisks';
    const message = `the disk ${disk.id} is to be erased, but the VM ${user} uses it. Detach it there, or turn its deleteWithInstance off.`;
    return [{ field, reason: 'InUse', message }];
  });
  return [...(isBootEndangered ? [bootDiskCannotStay(boot.diskId)] : []), ...inUse];
}

/** Its steps end with the VM gone. They detach any disk that Yandex would take along, and leave `doomed` to the caller. */
export function vmRemoval(dependents: Dependents, doomed: Disk[]): Removal {
  const { vm } = dependents;
  const erases = doomed.map((disk) => ledgerOf(dependents).lossOf(disk));
  const obstacles = obstaclesTo(dependents, doomed);
  if (!vm) return { steps: [], erases, obstacles };

  const mayErase = doomed.map(({ id }) => id);
  const { secondaryDisks = [], localDisks = [] } = vm.raw;
  const endangered = secondaryDisks.filter(
    ({ diskId, autoDelete }) => autoDelete && !mayErase.includes(diskId),
  );
  if (localDisks.length > 0) erases.push({ what: `the local disks of the VM ${vm.id}`, ownBootDisk: false });
  return {
    steps: [
      ...remarking(dependents),
      ...endangered.flatMap(({ diskId }) => detachment(diskId)),
      vmDeletion({ id: vm.id, mayErase }),
    ],
    erases,
    obstacles,
  };
}

export function deletion(dependents: Dependents): Removal {
  const { disks } = dependents;
  const doomed = disks.filter(
    (disk) => isDoomedBootDisk(dependents, disk) || ledgerOf(dependents).isDoomedData(disk),
  );
  // Or a later object of the same name would take it for its own, and erase it.
  const spared = disks.filter(
    (disk) => ledgerOf(dependents).isOwn(disk, BOOT_DISK) && !doomed.includes(disk),
  );
  const { steps, ...rest } = vmRemoval(dependents, doomed);
  const erasing = doomed.map(({ id }) => ({ ...diskDeletion({ id }), erases: true }));
  const keeps = ledgerOf(dependents).kept(doomed, ({ id, instanceIds }) =>
    instanceIds?.length ? undefined : diskDeletion({ id }),
  );
  return { ...rest, keeps, steps: [...steps, ...erasing, ...spared.map(settingAside)] };
}
