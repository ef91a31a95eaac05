/**
 * The disks of a new VM. We make the volumes ourselves, since Nova's would carry no marker, and never
 * ask Nova to delete one: it would do so after a failed build too.
 */
import type { Step } from '../../../api/operation.ts';
import { found } from '../../../plan/lookup.ts';
import { BOOT_FATE } from '../../shared/disk-ledger.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import type { CreateArgs } from '../actions/build.ts';
import { PARKED_DISK } from '../markers.ts';
import { diskNameOf, isBootable, rootVolume } from '../observe.ts';
import type { DiskTarget } from '../resolve.ts';
import { isRestoredCopy, type Volume } from '../volumes.ts';
import type { Diff } from './diff.ts';
import { isGiven, LOCAL_BOOT_DISK } from './losses.ts';
import { checkDisks, provide, readying, renaming, volumeOf } from './volumes.ts';

type Device = CreateArgs['devices'][number];

export interface DiskPlan {
  steps: Step[];
  devices: Device[];
}

const VOLUME = { source_type: 'volume', destination_type: 'volume', delete_on_termination: false };

function deviceOf({ spec: { openstack = {} } }: DiskTarget, bootIndex = openstack.bootIndex ?? -1): Device {
  return { boot_index: bootIndex, device_type: openstack.deviceType, disk_bus: openstack.diskBus };
}

/**
 * A boot volume of ours that outlives its VM is used again, if it was made from what the spec still asks for.
 * While there is a VM, only its own counts: any other holds stale data.
 */
export function reusableBootVolume(diff: Diff, doomed: Volume[]): Volume | undefined {
  const { observed, intent } = diff;
  const disk = observed.target.bootVolume;
  if (!disk || disk.given) return found(disk?.given);
  const { snapshotId } = intent.spec.bootDisk ?? {};
  const imageId = intent.pins.image ?? found(disk.image)?.id;
  const hasSameSource = (volume: Volume) =>
    snapshotId === undefined
      ? volume.volume_image_metadata?.image_id === imageId && !volume.snapshot_id
      : volume.snapshot_id === snapshotId;
  const isSound = ({ id, status }: Volume) =>
    !/^(error|deleting)/.test(status) && !doomed.some((other) => other.id === id);
  const isOurs = (volume: Volume) =>
    [BOOT_DISK, PARKED_DISK].includes(diskNameOf(observed, volume) ?? '') && !isGiven(observed, volume);
  const candidates = observed.volumes
    .filter((volume) => !observed.server || volume === rootVolume(observed))
    .filter((volume) => isOurs(volume) && isSound(volume) && hasSameSource(volume));
  return candidates.findLast((volume) => !isRestoredCopy(volume)) ?? candidates.at(-1);
}

/** `inherited` are volumes that others attached to the VM being replaced. */
export function planDisks(diff: Diff, bootVolume: Volume | undefined, inherited: Volume[]): DiskPlan {
  const { observed } = diff;
  const plan: DiskPlan = { steps: [], devices: [] };
  const addVolume = (disk: DiskTarget, volume: Volume | undefined, device: Device) => {
    const { ref, steps } = provide(diff, disk, volume);
    plan.steps.push(...steps);
    plan.devices.push({ ...VOLUME, ...device, volume: ref });
  };

  const { bootVolume: bootDisk, dataDisks } = observed.target;
  if (bootDisk) addVolume(bootDisk, bootVolume, deviceOf(bootDisk, 0));
  if (bootVolume && !bootDisk?.given && diskNameOf(observed, bootVolume) === PARKED_DISK) {
    plan.steps.push(renaming(bootVolume, BOOT_DISK, `take the volume ${bootVolume.id} back into use`));
  }
  for (const disk of dataDisks) {
    if (disk.spec.openstack?.local) plan.devices.push(localDevice(disk));
    else addVolume(disk, volumeOf(observed, disk), deviceOf(disk));
  }
  for (const volume of inherited) {
    plan.steps.push(...readying(diff, 'dataDisks', volume));
    plan.devices.push({ ...VOLUME, boot_index: -1, volume: { id: volume.id } });
  }

  const image = found(observed.target.image);
  if (!bootDisk && image && plan.devices.length > 0) {
    plan.devices.unshift({
      uuid: image.id,
      source_type: 'image',
      destination_type: 'local',
      boot_index: 0,
      delete_on_termination: true,
    });
  }
  checkDisks(diff);
  checkBooting(diff);
  checkLocalSpace(diff);
  return plan;
}

function localDevice(disk: DiskTarget): Device {
  const { sizeGiB = 0, openstack } = disk.spec;
  return {
    ...deviceOf(disk),
    source_type: 'blank',
    destination_type: 'local',
    delete_on_termination: true,
    guest_format: openstack?.guestFormat,
    // Nova counts swap, and only swap, in MiB.
    volume_size: openstack?.guestFormat === 'swap' ? sizeGiB * 1024 : sizeGiB,
  };
}

function checkBooting(diff: Diff): void {
  const { bootVolume, dataDisks } = diff.observed.target;
  const given = found(bootVolume?.given);
  if (given && !isBootable(given) && given.status === 'available') {
    diff.unsupported(
      'bootDisk.diskId',
      `the volume ${given.id} is not bootable. Mark it so, or use another.`,
    );
  }
  if (!bootVolume && diff.intent.spec.bootDisk?.deleteWithInstance === false)
    diff.unsupported(BOOT_FATE, LOCAL_BOOT_DISK);

  const order = dataDisks
    .flatMap(({ field, spec }) =>
      spec.openstack?.bootIndex ? [{ field, index: spec.openstack.bootIndex }] : [],
    )
    .sort((a, b) => a.index - b.index);
  const stray = order.find(({ index }, position) => index !== position + 1);
  if (stray) {
    diff.unsupported(
      `${stray.field}.openstack.bootIndex`,
      'Nova takes no gap or repeat in the boot order. Number the disks from 1.',
    );
  }
}

function checkLocalSpace(diff: Diff): void {
  const flavor = found(diff.observed.target.flavor);
  if (!flavor) return;
  const left = { swap: (flavor.swap || 0) / 1024, ephemeral: flavor['OS-FLV-EXT-DATA:ephemeral'] ?? 0 };
  for (const { field, spec } of diff.observed.target.dataDisks.filter((disk) => disk.spec.openstack?.local)) {
    const kind = spec.openstack?.guestFormat === 'swap' ? 'swap' : 'ephemeral';
    if ((spec.sizeGiB ?? 0) > left[kind]) {
      diff.unsupported(
        field,
        `the flavor ${flavor.name} has ${left[kind]} GiB of ${kind} space left for it. Use another flavor, or a volume.`,
      );
    }
    // Nova takes one swap disk.
    left[kind] = kind === 'swap' ? 0 : Math.max(left[kind] - (spec.sizeGiB ?? 0), 0);
  }
}
