/** The order of the steps that make a VM, by itself or in place of another. */

import type { NetworkInterface } from '../../api/instance-spec.ts';
import type { Step } from '../../api/operation.ts';
import type { NewVm, Replacement } from '../cloud.ts';
import { inOrder } from '../order.ts';
import { withUndo } from '../sequence.ts';
import { bootAutoDelete, bootDiskToReuse, prepareBootDisk } from './boot-disk.ts';
import { deleteDisk, deleteUnused, removeVm, retireDisks, sharedDiskObstacles } from './deletion.ts';
import { erasedAfterRetry, erasedByRestore, erasesBootDisk, lossOf } from './erasure.ts';
import { settingsOf, type Disk, type DiskAttachment, type Provisioner, type Storage } from './model.ts';
import {
  bootDiskOf,
  bootEntry,
  dataEntries,
  diskFor,
  diskWithId,
  entries,
  isOwn,
  markOwnDisks,
  othersDisks,
  roleOf,
  setAside,
} from './ownership.ts';
import { attachmentFor, checkAmbiguous, checkDistinct, prepareDataDisk, type Prepared } from './provision.ts';
import { BOOT_DISK, KEPT_DISK, PARKED_DISK } from './roles.ts';

/** The disks that a new VM is made with. */
export interface NewVmDisks {
  /** Unset if it boots from its host. */
  boot: DiskAttachment | undefined;
  /** The disk behind `boot`, if that exists already. */
  reusedBootDisk: Disk | undefined;
  /** Those of the spec and others' that it inherits, in the order of the old VM. */
  data: DiskAttachment[];
  /** The old boot disk, if that is gone once the steps in `after` begin. */
  erased: Disk | undefined;
}

/** An adapter's steps for a new VM, apart from those for its disks. */
export interface Construction {
  /** They need nothing that the old VM holds, so the cloud's refusal costs no downtime. */
  before: Step[];
  /** They end with the call that makes the VM. */
  create: Step[];
  after: Step[];
}

export type Construct = (disks: NewVmDisks) => Construction;

/** Others' disks. After a failed build the status names them, and one that has found another use is left out. */
function inheritedDisks(provisioner: Provisioner): (Prepared & { attachment: DiskAttachment })[] {
  const { vm, intent, zone, diff, traits } = provisioner;
  const held = vm
    ? othersDisks(provisioner).map((disk) => ({ disk, settings: settingsOf(disk.attachment) }))
    : (intent.inherited?.disks ?? []).flatMap(({ id, ...settings }) => {
        const disk = diskWithId(provisioner, id);
        const isFree = disk && (disk.otherVms.length === 0 || provisioner.canShare?.(disk));
        const isListed = entries(provisioner).some((entry) => diskFor(provisioner, entry) === disk);
        return isFree && !isListed ? [{ disk, settings: settingsOf(settings) }] : [];
      });

  return held.map(({ disk, settings }) => {
    if (zone !== undefined && (disk.zone ?? zone) !== zone) {
      const subject = `the ${traits.noun} ${disk.name}, which someone else attached,`;
      diff.unsupported('zone', `${subject} cannot move to ${zone}. Detach it first.`);
    }
    const ref = { id: disk.id };
    const steps = provisioner.awaitFree('dataDisks', disk);
    return { ref, steps, waitsForVm: true, attachment: { ...settings, disk: ref } };
  });
}

/** Consent was spent on the old VM's deletion. So a refusal stops nothing, and after an interruption it is tried again. */
function eraseLast(provisioner: Provisioner, disk: Disk): Step {
  const step = { ...deleteDisk(provisioner, disk), optional: true };
  return { ...step, undo: [step] };
}

const replacedByRestore = (storage: Storage) =>
  entries(storage).flatMap((entry) => erasedByRestore(storage, entry));

/** All steps for a new VM, with `removal` of the old one between those that can be made beforehand and the rest. */
function sequenceAround(
  provisioner: Provisioner,
  construct: Construct,
  reusedBootDisk: Disk | undefined,
  erased: Disk | undefined,
  removal: (undo: Step[]) => Step[],
): Step[] {
  checkDistinct(provisioner);
  const data = [
    ...dataEntries(provisioner).map((entry) => {
      if (!entry.copy) checkAmbiguous(provisioner, entry);
      const prepared = prepareDataDisk(provisioner, entry);
      const present = diskFor(provisioner, entry)?.attachment;
      return {
        ...prepared,
        isSpare: entry.copy !== undefined,
        attachment: attachmentFor(provisioner, entry, prepared.ref, present?.isBoot ? undefined : present),
      };
    }),
    ...inheritedDisks(provisioner),
  ];
  const boot = prepareBootDisk(provisioner, reusedBootDisk);
  const isOthers =
    reusedBootDisk && ![BOOT_DISK, PARKED_DISK].some((role) => isOwn(provisioner, reusedBootDisk, role));
  const { before, create, after } = construct({
    boot: boot && {
      disk: boot.ref,
      entry: bootEntry(provisioner),
      autoDelete: bootAutoDelete(provisioner) && !isOthers,
    },
    reusedBootDisk,
    data: inOrder(data, provisioner.guestOrder(), ({ ref }) => ('id' in ref ? [ref.id] : [])).map(
      ({ attachment }) => attachment,
    ),
    erased,
  });

  const all: (Prepared & { isSpare?: boolean })[] = boot
    ? [...data, { ...boot, isSpare: 'made' in boot.ref }]
    : data;
  // While the old VM is there, a disk that stands in for one of its own is of no use after an early end.
  const undoOf = (made: typeof all) =>
    made.filter(({ isSpare }) => isSpare && provisioner.vm).map(({ ref }) => deleteUnused(provisioner, ref));
  return [
    ...before,
    ...all.flatMap(({ steps, waitsForVm }, index) =>
      waitsForVm ? [] : steps.map((step) => withUndo(step, undoOf(all.slice(0, index)))),
    ),
    ...removal(undoOf(all)),
    ...all.filter(({ waitsForVm }) => waitsForVm).flatMap(({ steps }) => steps),
    ...create,
    ...retireDisks(provisioner, replacedByRestore(provisioner)),
    ...(erased ? [eraseLast(provisioner, erased)] : []),
    ...after,
  ];
}

export function planCreation(provisioner: Provisioner, construct: Construct): NewVm {
  const reused = bootDiskToReuse(provisioner);
  const replaced = replacedByRestore(provisioner);
  const old = erasedAfterRetry(provisioner);
  const erased = old === reused || replaced.some((disk) => disk === old) ? undefined : old;
  return {
    steps: sequenceAround(provisioner, construct, reused, erased, () => markOwnDisks(provisioner)),
    erases: replaced.map((disk) => lossOf(provisioner, disk)),
    hasKeptDisks: provisioner.disks.some((disk) => (roleOf(provisioner, disk) ?? KEPT_DISK) !== KEPT_DISK),
  };
}

/**
 * The new disks are made while the old VM still runs. The old boot disk is erased last, once its successor runs: if the
 * cloud refuses the new VM, the data is still there to go back to.
 * `marking` is what a take-over has left to mark beside disks, and `networkInterfaces` are those that others attached.
 */
export function planReplacement(
  provisioner: Provisioner,
  construct: Construct,
  { marking = [], networkInterfaces }: { marking?: Step[]; networkInterfaces: NetworkInterface[] },
): Replacement {
  const { diff } = provisioner;
  const old = bootDiskOf(provisioner);
  const text = provisioner.intent.applied.image;
  const reused = bootDiskToReuse(provisioner);
  const retired = old === reused ? undefined : old;
  const erased = retired && erasesBootDisk(provisioner, retired) ? retired : undefined;
  const isSetAside = retired && !erased && isOwn(provisioner, retired, BOOT_DISK);
  const replaced = replacedByRestore(provisioner);
  const removal = removeVm(provisioner, erased ? [erased] : [], true);

  const steps = sequenceAround(provisioner, construct, reused, erased, (undo) => {
    const deletion = removal.steps.findIndex(({ effect }) => effect === 'deletesVm');
    return [
      ...removal.steps.map((step, index) => (index <= deletion ? withUndo(step, undo) : step)),
      ...(isSetAside ? [setAside(provisioner, retired)] : []),
    ];
  });
  return {
    steps: [...markOwnDisks(provisioner), ...marking, ...steps],
    erases: [...removal.erases, ...replaced.map((disk) => lossOf(provisioner, disk))],
    obstacles: [...removal.obstacles, ...sharedDiskObstacles(provisioner, replaced), ...diff.obstacles],
    inherited: {
      networkInterfaces,
      order: provisioner.guestOrder(),
      bootDisk: old && {
        id: old.id,
        image: text !== undefined && old.imageId !== undefined ? { text, id: old.imageId } : undefined,
        isReused: old === reused || undefined,
        erases: old === erased || undefined,
      },
      disks: othersDisks(provisioner).map(({ id, attachment }) => ({ id, ...settingsOf(attachment) })),
    },
  };
}
