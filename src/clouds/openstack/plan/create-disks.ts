/**
 * The disks of a new VM. We make the volumes ourselves, since Nova's would carry no marker, and never
 * ask Nova to delete one: it would do so after a failed build too.
 */
import type { NewVmDisks } from '../../../plan/disks/creation.ts';
import type { DiskAttachment } from '../../../plan/disks/model.ts';
import { found } from '../../../plan/lookup.ts';
import { inOrder } from '../../../plan/order.ts';
import type { CreateArgs } from '../actions/build.ts';
import type { DiskTarget } from '../resolve.ts';
import type { Diff } from './diff.ts';
import { checkDevices } from './disks.ts';
import { guestOrder } from './order.ts';
import { targetOf } from './volumes.ts';

type Device = CreateArgs['devices'][number];

const VOLUME = { source_type: 'volume', destination_type: 'volume', delete_on_termination: false };

function deviceOf({ spec: { openstack = {} } }: DiskTarget, bootIndex = openstack.bootIndex ?? -1): Device {
  return { boot_index: bootIndex, device_type: openstack.deviceType, disk_bus: openstack.diskBus };
}

export function devicesOf(diff: Diff, { boot, data }: NewVmDisks): Device[] {
  const { dataDisks, image } = diff.observed.target;
  const volumeDevice = ({ disk, entry }: DiskAttachment, bootIndex?: number): Device => ({
    ...VOLUME,
    ...(entry ? deviceOf(targetOf(diff, entry), bootIndex) : { boot_index: -1 }),
    volume: disk,
  });
  const listed = [
    ...dataDisks.map((disk) => {
      const attachment = data.find(({ entry }) => entry?.role === disk.name);
      return attachment ? volumeDevice(attachment) : localDevice(disk);
    }),
    ...data.filter(({ entry }) => !entry).map((attachment) => volumeDevice(attachment)),
  ];
  const devices = inOrder(listed, guestOrder(diff.observed), ({ volume }) =>
    volume && 'id' in volume ? [volume.id] : [],
  );
  checkDevices(diff);
  checkBootOrder(diff);
  checkLocalSpace(diff);

  if (boot) return [volumeDevice(boot, 0), ...devices];
  const root = {
    source_type: 'image',
    destination_type: 'local',
    boot_index: 0,
    delete_on_termination: true,
  };
  return devices.length > 0 ? [{ uuid: found(image)?.id, ...root }, ...devices] : [];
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

function checkBootOrder(diff: Diff): void {
  const { dataDisks } = diff.observed.target;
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
