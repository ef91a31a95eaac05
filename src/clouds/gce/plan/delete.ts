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
  type Holdings,
  type KnownDisk,
} from '../holdings.ts';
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
export function isSparedByRecord({ intent }: Holdings): boolean {
  const isSwitching = isEdited(intent, 'bootDisk.diskId') || isEdited(intent, 'bootDisk.snapshotId');
  return isSwitching && intent.applied[BOOT_FATE] === 'false';
}

/** A disk that was given counts only if this object has really had it. */
function givenDisk(holdings: Holdings, slot: Slot): KnownDisk[] {
  const disk = diskFor(holdings, slot);
  const wasHad =
    disk && (holdings.vm ? isAttached(holdings, disk) : !isEdited(holdings.intent, identityOf(slot)));
  return wasHad ? [disk] : [];
}

export function doomedBootDisks(holdings: Holdings): Doomed[] {
  const slot = bootSlot(holdings);
  if (slot.deleteWithInstance === false || isSparedByRecord(holdings)) return [];
  const booted = holdings.disks.filter(
    (disk) => disk.path === bootAttachment(holdings)?.source && !isGiven(holdings, disk),
  );
  const others = slot.diskId === undefined ? booted : givenDisk(holdings, slot);
  const own = ownDisks(holdings, BOOT_DISK).filter((disk) => !displacedBootDisks(holdings).includes(disk));
  const disks = new Set([...own, ...(slot.deleteWithInstance ? others : [])]);
  return [...disks].map((disk) => ({ disk, field: BOOT_FATE, loss: lossOfBootDisk(holdings, disk) }));
}

function doomedDataDisks(holdings: Holdings): Doomed[] {
  return dataSlots(holdings)
    .filter(({ deleteWithInstance }) => deleteWithInstance)
    .flatMap((slot) =>
      (slot.diskId === undefined ? ownDisks(holdings, slot.role) : givenDisk(holdings, slot))
        .filter(({ path }) => path !== bootAttachment(holdings)?.source)
        .map((disk) => ({
          disk,
          field: `${slot.field}.deleteWithInstance`,
          loss: { what: `the disk ${disk.name} of ${slot.field}`, ownBootDisk: false, diskId: disk.path },
        })),
    );
}

function sharedDiskObstacles(holdings: Holdings, doomed: Doomed[]): Obstacle[] {
  return doomed.flatMap(({ disk, field }) =>
    otherUsersOf(holdings, disk).map((user): Obstacle => ({
      field,
      reason: 'InUse',
      message: `the disk ${disk.name} is to be erased, but the VM ${nameOf(user)} uses it. Detach it there, or set this to false.`,
    })),
  );
}

/** GCE's own protection is lifted only if it was this object that asked for it. */
function protectionObstacles({ intent, vm }: Holdings): Obstacle[] {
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

export function costOfRemoval(holdings: Holdings, doomed: Doomed[]): Omit<Removal, 'steps'> {
  return {
    erases: [...doomed.map(({ loss }) => loss), ...localSsdLosses(holdings)],
    obstacles: [...protectionObstacles(holdings), ...sharedDiskObstacles(holdings, doomed)],
  };
}

export function deletion(holdings: Holdings): Removal {
  const doomed = [...doomedBootDisks(holdings), ...doomedDataDisks(holdings)];
  // A later object of this name must not take a kept boot disk for its own to erase.
  const kept = ownDisks(holdings, BOOT_DISK).filter((disk) => !doomed.some((each) => each.disk === disk));
  const steps = [
    ...(holdings.vm ? vmRemovalSteps(holdings.vm, doomed) : []),
    ...doomed.map(({ disk }) => ({ ...deleting(disk), erases: true })),
    ...kept.map(settingAside),
  ];
  return { ...costOfRemoval(holdings, doomed), steps, keeps: keptDisks(holdings, doomed) };
}

function keptDisks(holdings: Holdings, doomed: Doomed[]): KeptDisk[] {
  const paths = new Set([
    ...holdings.disks.map(({ path }) => path),
    ...(holdings.vm?.disks ?? []).map(({ source }) => source),
  ]);
  for (const { disk } of doomed) paths.delete(disk.path);
  return [...paths].map((path) => {
    const disk = diskAt(holdings, path);
    const isFreeToDelete =
      disk && roleOf(holdings, disk) !== undefined && !isGiven(holdings, disk) && !disk.users?.length;
    return {
      what: `the disk ${nameOf(path)}`,
      diskId: path,
      deletion: isFreeToDelete ? deleting(disk) : undefined,
    };
  });
}

/** Only the boot disk that was made along with this very VM is certain to hold nothing. */
export function discard(holdings: Holdings, vm: GceVm): Removal {
  const doomed = holdings.disks
    .filter(
      (disk) =>
        isOwnBootDisk(holdings, disk) &&
        isAttached(holdings, disk) &&
        disk.name.endsWith(`-${vm.builtBy ?? ''}`),
    )
    .map((disk) => ({ disk, field: BOOT_FATE, loss: lossOfBootDisk(holdings, disk) }));
  return {
    steps: [...vmRemovalSteps(vm, doomed), ...doomed.map(({ disk }) => deleting(disk))],
    erases: [],
    obstacles: [],
  };
}
