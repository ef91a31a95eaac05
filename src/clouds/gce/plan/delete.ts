/** The steps that remove a VM, and the disks that go with it. */
import type { Step } from '../../../api/operation.ts';
import type { KeptDisk, Loss, Obstacle, Removal } from '../../../plan/cloud.ts';
import { isEdited } from '../../../plan/fields.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import { AT_REST } from '../actions/action.ts';
import { deleteVm } from '../actions/lifecycle.ts';
import { applySettings } from '../actions/settings.ts';
import {
  bootAttachment,
  diskAt,
  displacedBootDisks,
  isAttached,
  isGiven,
  isOwnBootDisk,
  localSsdLosses,
  lossOfBootDisk,
  otherUsersOf,
  ownDisks,
  roleOf,
  type Dependents,
  type KnownDisk,
} from '../dependents.ts';
import type { GceVm } from '../instance.ts';
import { nameOf } from '../paths.ts';
import { settingAutoDelete } from './disks.ts';
import { bootSlot, dataSlots, deleting, diskFor, identityOf, settingAside, type Slot } from './provide.ts';

export interface Doomed {
  disk: KnownDisk;
  field: string;
  loss: Loss;
}

/** A spec that names another disk to boot from no longer speaks for the present one. */
export function isSparedByRecord({ intent }: Dependents): boolean {
  const isSwitching = isEdited(intent, 'bootDisk.diskId') || isEdited(intent, 'bootDisk.snapshotId');
  return isSwitching && intent.applied[BOOT_FATE] === 'false';
}

/** A disk that was given counts only if this object has really had it. */
function givenDisk(dependents: Dependents, slot: Slot): KnownDisk[] {
  const disk = diskFor(dependents, slot);
  const wasHad =
    disk && (dependents.vm ? isAttached(dependents, disk) : !isEdited(dependents.intent, identityOf(slot)));
  return wasHad ? [disk] : [];
}

export function doomedBootDisks(dependents: Dependents): Doomed[] {
  const slot = bootSlot(dependents);
  if (slot.deleteWithInstance === false || isSparedByRecord(dependents)) return [];
  const booted = dependents.disks.filter(
    (disk) => disk.path === bootAttachment(dependents)?.source && !isGiven(dependents, disk),
  );
  const others = slot.diskId === undefined ? booted : givenDisk(dependents, slot);
  const own = ownDisks(dependents, BOOT_DISK).filter(
    (disk) => !displacedBootDisks(dependents).includes(disk),
  );
  const disks = new Set([...own, ...(slot.deleteWithInstance ? others : [])]);
  return [...disks].map((disk) => ({ disk, field: BOOT_FATE, loss: lossOfBootDisk(dependents, disk) }));
}

function doomedDataDisks(dependents: Dependents): Doomed[] {
  return dataSlots(dependents)
    .filter(({ deleteWithInstance }) => deleteWithInstance)
    .flatMap((slot) =>
      (slot.diskId === undefined ? ownDisks(dependents, slot.role) : givenDisk(dependents, slot))
        .filter(({ path }) => path !== bootAttachment(dependents)?.source)
        .map((disk) => ({
          disk,
          field: `${slot.field}.deleteWithInstance`,
          loss: { what: `the disk ${disk.name} of ${slot.field}`, ownBootDisk: false, diskId: disk.path },
        })),
    );
}

function sharedDiskObstacles(dependents: Dependents, doomed: Doomed[]): Obstacle[] {
  return doomed.flatMap(({ disk, field }) =>
    otherUsersOf(dependents, disk).map((user): Obstacle => ({
      field,
      reason: 'InUse',
      message: `the disk ${disk.name} is to be erased, but the VM ${nameOf(user)} uses it. Detach it there, or set this to false.`,
    })),
  );
}

/** GCE's own protection is lifted only if it was this object that asked for it. */
function protectionObstacles({ intent, vm }: Dependents): Obstacle[] {
  const isManaged = 'deletionProtection' in intent.asked || 'deletionProtection' in intent.applied;
  if (!vm?.raw.deletionProtection || isManaged) return [];
  const message = "someone else has turned on GCE's deletion protection. To lift it, set this to false.";
  return [{ field: 'deletionProtection', reason: 'DeletionProtected', message }];
}

export function vmRemovalSteps(vm: GceVm, doomed: Doomed[]): Step[] {
  const mayErase = doomed.map(({ disk }) => disk.path);
  const endangered = vm.disks.filter(({ source, autoDelete }) => autoDelete && !mayErase.includes(source));
  const unprotect = applySettings.step(
    { setter: 'setDeletionProtection', patch: { deletionProtection: false } },
    { summary: "lift GCE's deletion protection", allowedIn: AT_REST },
  );
  return [
    ...endangered.map(({ source }) => settingAutoDelete(source, false)),
    ...(vm.raw.deletionProtection ? [unprotect] : []),
    deleteVm.step(
      { path: vm.path, mayErase },
      { summary: `delete the VM ${vm.id}`, effect: 'deletesVm', erases: true, allowedIn: AT_REST },
    ),
  ];
}

export function costOfRemoval(dependents: Dependents, doomed: Doomed[]): Omit<Removal, 'steps'> {
  return {
    erases: [...doomed.map(({ loss }) => loss), ...localSsdLosses(dependents)],
    obstacles: [...protectionObstacles(dependents), ...sharedDiskObstacles(dependents, doomed)],
  };
}

export function deletion(dependents: Dependents): Removal {
  const doomed = [...doomedBootDisks(dependents), ...doomedDataDisks(dependents)];
  // A later object of this name must not take a kept boot disk for its own to erase.
  const kept = ownDisks(dependents, BOOT_DISK).filter((disk) => !doomed.some((each) => each.disk === disk));
  const steps = [
    ...(dependents.vm ? vmRemovalSteps(dependents.vm, doomed) : []),
    ...doomed.map(({ disk }) => ({ ...deleting(disk), erases: true })),
    ...kept.map(settingAside),
  ];
  return { ...costOfRemoval(dependents, doomed), steps, keeps: keptDisks(dependents, doomed) };
}

function keptDisks(dependents: Dependents, doomed: Doomed[]): KeptDisk[] {
  const paths = new Set([
    ...dependents.disks.map(({ path }) => path),
    ...(dependents.vm?.disks ?? []).map(({ source }) => source),
  ]);
  for (const { disk } of doomed) paths.delete(disk.path);
  return [...paths].map((path) => {
    const disk = diskAt(dependents, path);
    const isFreeToDelete =
      disk && roleOf(dependents, disk) !== undefined && !isGiven(dependents, disk) && !disk.users?.length;
    return {
      what: `the disk ${nameOf(path)}`,
      diskId: path,
      deletion: isFreeToDelete ? deleting(disk) : undefined,
    };
  });
}

/** Only the boot disk that was made along with this very VM is certain to hold nothing. */
export function discard(dependents: Dependents, vm: GceVm): Removal {
  const doomed = dependents.disks
    .filter(
      (disk) =>
        isOwnBootDisk(dependents, disk) &&
        isAttached(dependents, disk) &&
        disk.name.endsWith(`-${vm.builtBy ?? ''}`),
    )
    .map((disk) => ({ disk, field: BOOT_FATE, loss: lossOfBootDisk(dependents, disk) }));
  return {
    steps: [...vmRemovalSteps(vm, doomed), ...doomed.map(({ disk }) => deleting(disk))],
    erases: [],
    obstacles: [],
  };
}
