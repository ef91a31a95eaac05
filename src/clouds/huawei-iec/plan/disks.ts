/** IEC makes a VM's disks with it, and has no call to add, grow, retype or detach one. */
import type { DataDisk } from '../../../api/instance-spec.ts';
import { entryField, removedKeys } from '../../../plan/fields.ts';
import { found } from '../../../plan/lookup.ts';
import { pick } from '../../shared/names.ts';
import type { Dependents, Diff, VmDiff } from '../observe.ts';
import type { Image, Volume } from '../resources.ts';
import { isBootDisk } from '../server.ts';
import { BOOT_GIB, DATA_GIB, MAX_DATA_DISKS } from './limits.ts';

type Shape = Pick<DataDisk, 'sizeGiB' | 'type'>;

const DEFAULT_TYPE = 'SAS';

const fieldOf = (name: string) => entryField('dataDisks', name);

export const dataVolumes = ({ volumes }: Pick<Dependents, 'volumes'>) =>
  volumes.filter((volume) => !isBootDisk(volume));

/** The name in `dataDisks`, past or present, of each volume that has one. A volume takes no marker, so its pin tells, or else its shape. */
export function namesOfVolumes(dependents: Dependents): Map<Volume, string> {
  const { spec, pins, applied } = dependents.intent;
  const names = new Map<Volume, string>();
  const assign = (
    disks: (Shape & { name: string })[],
    fits: (disk: Shape & { name: string }, volume: Volume) => boolean,
  ) => {
    for (const disk of disks.filter(({ name }) => ![...names.values()].includes(name))) {
      const volume = dataVolumes(dependents).find((each) => !names.has(each) && fits(disk, each));
      if (volume) names.set(volume, disk.name);
    }
  };
  const wanted = spec.dataDisks ?? [];
  const removed = removedKeys(dependents.intent, 'dataDisks').map((name) => ({ name }));
  const hasSize = ({ sizeGiB = 0 }: Shape, { size }: Volume) => size === Math.max(sizeGiB, DATA_GIB.least);

  assign([...wanted, ...removed], ({ name }, { id }) => pins[fieldOf(name)] === id);
  assign(wanted, (disk, volume) => hasSize(disk, volume) && disk.type === volume.volume_type);
  assign(wanted, hasSize);
  assign(
    wanted.toSorted((a, b) => (b.sizeGiB ?? 0) - (a.sizeGiB ?? 0)),
    ({ sizeGiB = 0 }, { size = 0 }) => size >= sizeGiB,
  );
  assign([...wanted, ...removed], ({ name }) => fieldOf(name) in applied);
  return names;
}

function compareShape(
  diff: VmDiff,
  field: string,
  { sizeGiB, type }: Shape,
  { size, volume_type }: Volume,
): void {
  const sizeField = `${field}.sizeGiB`;
  if (sizeGiB !== undefined && size !== undefined) {
    const isLowered = sizeGiB < size && Number(diff.intent.applied[sizeField]) === size;
    if (sizeGiB > size) diff.replace({ field: sizeField, from: String(size), to: String(sizeGiB) });
    else if (isLowered) diff.unsupported(sizeField, `the disk has ${size} GiB, and a disk never shrinks.`);
  }
  if (type === undefined || !volume_type) return;
  const typeName = found(pick('volume type', type, diff.observed.volumeTypes))?.name ?? type;
  if (typeName !== volume_type) diff.replace({ field: `${field}.type`, from: volume_type, to: type });
}

export function compareDisks(diff: VmDiff): void {
  const { observed, intent } = diff;
  const { bootDisk = {}, dataDisks = [] } = intent.spec;
  const boot = observed.volumes.find(isBootDisk);
  if (boot) compareShape(diff, 'bootDisk', bootDisk, boot);

  const names = namesOfVolumes(observed);
  for (const [volume, name] of names) {
    const disk = dataDisks.find((each) => each.name === name);
    diff.pins[fieldOf(name)] = volume.id;
    if (disk) compareShape(diff, fieldOf(name), disk, volume);
    else diff.replace({ field: fieldOf(name), from: volume.id });
  }
  for (const { name, sizeGiB = 0 } of dataDisks) {
    if (![...names.values()].includes(name)) diff.replace({ field: fieldOf(name), to: `${sizeGiB} GiB` });
  }
}

function newVolume(
  diff: Diff,
  field: string,
  { sizeGiB, type }: Shape,
  old: Volume | undefined,
  least: number,
) {
  const { volumeTypes } = diff.observed;
  const usual =
    (volumeTypes.find(({ name }) => name === DEFAULT_TYPE) ?? volumeTypes[0])?.name ?? DEFAULT_TYPE;
  const named =
    type === undefined ? undefined : diff.need(`${field}.type`, pick('volume type', type, volumeTypes));
  return {
    size: Math.max(sizeGiB ?? old?.size ?? 0, least),
    volume_type: named?.name ?? (old?.volume_type || usual),
  };
}

/** A successor also gets blank disks like those that the spec never spoke of, as far as there is room. */
export function volumesOfNewVm(diff: Diff, image: Image | undefined) {
  const { observed, intent } = diff;
  const { bootDisk = {}, dataDisks = [] } = intent.spec;
  const leastBoot = Math.max(BOOT_GIB.least, image?.min_disk ?? 0);
  if (leastBoot > BOOT_GIB.most) {
    diff.unsupported(
      'image',
      `it needs ${leastBoot} GiB, and on IEC a system disk has at most ${BOOT_GIB.most}.`,
    );
  }
  const names = namesOfVolumes(observed);
  const volumeOf = (name: string) => dataVolumes(observed).find((volume) => names.get(volume) === name);
  const data = [
    ...dataDisks.map((disk) =>
      newVolume(diff, fieldOf(disk.name), disk, volumeOf(disk.name), DATA_GIB.least),
    ),
    ...dataVolumes(observed)
      .filter((volume) => !names.has(volume))
      .map((volume) => newVolume(diff, 'dataDisks', {}, volume, DATA_GIB.least)),
  ];
  return {
    root_volume: newVolume(diff, 'bootDisk', bootDisk, observed.volumes.find(isBootDisk), leastBoot),
    data_volumes: data.length > 0 ? data.slice(0, MAX_DATA_DISKS) : undefined,
  };
}
