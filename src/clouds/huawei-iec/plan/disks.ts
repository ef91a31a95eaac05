/** IEC makes a VM's disks with it, and has no call to add, grow, retype or detach one. */
import type { DataDisk } from '../../../api/instance-spec.ts';
import { entryField, removedKeys } from '../../../plan/fields.ts';
import { found, pick } from '../../shared/names.ts';
import type { Image, Volume } from '../resources.ts';
import { isBootDisk } from '../server.ts';
import type { Holdings } from '../survey.ts';
import { BOOT_GIB, DATA_GIB, MOST_DATA_DISKS } from './limits.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

type Shape = Pick<DataDisk, 'sizeGiB' | 'type'>;

const DEFAULT_TYPE = 'SAS';

const fieldOf = (name: string) => entryField('dataDisks', name);

export const dataVolumes = ({ volumes }: Pick<Holdings, 'volumes'>) =>
  volumes.filter((volume) => !isBootDisk(volume));

/** The name in `dataDisks`, past or present, of each volume that has one. A volume takes no marker, so its pin tells, or else its shape. */
export function namesOfVolumes(holdings: Holdings): Map<Volume, string> {
  const { spec, pins, applied } = holdings.intent;
  const names = new Map<Volume, string>();
  const assign = (
    disks: (Shape & { name: string })[],
    fits: (disk: Shape & { name: string }, volume: Volume) => boolean,
  ) => {
    for (const disk of disks.filter(({ name }) => ![...names.values()].includes(name))) {
      const volume = dataVolumes(holdings).find((each) => !names.has(each) && fits(disk, each));
      if (volume) names.set(volume, disk.name);
    }
  };
  const wanted = spec.dataDisks ?? [];
  const removed = removedKeys(holdings.intent, 'dataDisks').map((name) => ({ name }));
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
  sheet: Comparing,
  field: string,
  { sizeGiB, type }: Shape,
  { size, volume_type }: Volume,
): void {
  const sizeField = `${field}.sizeGiB`;
  if (sizeGiB !== undefined && size !== undefined) {
    const isLowered = sizeGiB < size && Number(sheet.intent.applied[sizeField]) === size;
    if (sizeGiB > size) sheet.replace({ field: sizeField, from: String(size), to: String(sizeGiB) });
    else if (isLowered) sheet.unsupported(sizeField, `the disk has ${size} GiB, and a disk never shrinks.`);
  }
  if (type === undefined || !volume_type) return;
  const typeName = found(pick('volume type', type, sheet.survey.volumeTypes))?.name ?? type;
  if (typeName !== volume_type) sheet.replace({ field: `${field}.type`, from: volume_type, to: type });
}

export function compareDisks(sheet: Comparing): void {
  const { survey, intent } = sheet;
  const { bootDisk = {}, dataDisks = [] } = intent.spec;
  const boot = survey.volumes.find(isBootDisk);
  if (boot) compareShape(sheet, 'bootDisk', bootDisk, boot);

  const names = namesOfVolumes(survey);
  for (const [volume, name] of names) {
    const disk = dataDisks.find((each) => each.name === name);
    sheet.pins[fieldOf(name)] = volume.id;
    if (disk) compareShape(sheet, fieldOf(name), disk, volume);
    else sheet.replace({ field: fieldOf(name), from: volume.id });
  }
  for (const { name, sizeGiB = 0 } of dataDisks) {
    if (![...names.values()].includes(name)) sheet.replace({ field: fieldOf(name), to: `${sizeGiB} GiB` });
  }
}

function newVolume(
  sheet: Worksheet,
  field: string,
  { sizeGiB, type }: Shape,
  old: Volume | undefined,
  least: number,
) {
  const { volumeTypes } = sheet.survey;
  const usual =
    (volumeTypes.find(({ name }) => name === DEFAULT_TYPE) ?? volumeTypes[0])?.name ?? DEFAULT_TYPE;
  const named =
    type === undefined ? undefined : sheet.need(`${field}.type`, pick('volume type', type, volumeTypes));
  return {
    size: Math.max(sizeGiB ?? old?.size ?? 0, least),
    volume_type: named?.name ?? (old?.volume_type || usual),
  };
}

/** A successor also gets blank disks like those that the spec never spoke of, as far as there is room. */
export function volumesOfNewVm(sheet: Worksheet, image: Image | undefined) {
  const { survey, intent } = sheet;
  const { bootDisk = {}, dataDisks = [] } = intent.spec;
  const leastBoot = Math.max(BOOT_GIB.least, image?.min_disk ?? 0);
  if (leastBoot > BOOT_GIB.most) {
    sheet.unsupported(
      'image',
      `it needs ${leastBoot} GiB, and on IEC a system disk has at most ${BOOT_GIB.most}.`,
    );
  }
  const names = namesOfVolumes(survey);
  const volumeOf = (name: string) => dataVolumes(survey).find((volume) => names.get(volume) === name);
  const data = [
    ...dataDisks.map((disk) =>
      newVolume(sheet, fieldOf(disk.name), disk, volumeOf(disk.name), DATA_GIB.least),
    ),
    ...dataVolumes(survey)
      .filter((volume) => !names.has(volume))
      .map((volume) => newVolume(sheet, 'dataDisks', {}, volume, DATA_GIB.least)),
  ];
  return {
    root_volume: newVolume(sheet, 'bootDisk', bootDisk, survey.volumes.find(isBootDisk), leastBoot),
    data_volumes: data.length > 0 ? data.slice(0, MOST_DATA_DISKS) : undefined,
  };
}
