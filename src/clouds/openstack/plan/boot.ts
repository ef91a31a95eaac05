/** Compares what goes into the boot disk. Changing any of it takes a rebuild, or a new VM where Nova has no such rebuild. */
import { UNSETTLED } from '../../../plan/fields.ts';
import { found, type Lookup } from '../../shared/names.ts';
import { rebuild } from '../actions/build.ts';
import { isUuid, type Flavor, type Image } from '../directory.ts';
import { LAST_WITH_PERSONALITY } from '../features.ts';
import { IMPACTS } from '../impacts.ts';
import { rootVolume, type Holdings } from '../survey.ts';
import { localLosses, lossOfVolume } from './losses.ts';
import type { Comparing, Difference, Worksheet } from './worksheet.ts';

const PERSONALITY = 'openstack.personality';

export function presentImageId(holdings: Holdings): string | undefined {
  return holdings.server?.imageId ?? rootVolume(holdings)?.volume_image_metadata?.image_id;
}

/** A name that has not been edited stands for the image that the VM has, unless a pin says otherwise. */
export function imagePin(holdings: Holdings): string | undefined {
  const { spec, asked, applied, pins } = holdings.intent;
  const standsForPresent = spec.image !== undefined && !isUuid(spec.image) && asked.image === applied.image;
  return pins.image ?? (standsForPresent ? presentImageId(holdings) : undefined);
}

export function checkImageFits(
  sheet: Worksheet,
  image: Image,
  flavor: Partial<Flavor>,
  volumeGiB: number | undefined,
): void {
  const { min_ram: ram = 0, min_disk: disk = 0 } = image;
  // A flavor with no disk size takes that of the image.
  const diskGiB = volumeGiB ?? (flavor.disk || Infinity);
  if (ram > (flavor.ram ?? Infinity) || disk > diskGiB) {
    sheet.unsupported(
      'image',
      `${image.name} needs ${ram} MiB of RAM and a disk of ${disk} GiB. Give the VM that much first.`,
    );
  }
}

function imageDifference(sheet: Comparing, present: Lookup<Image> | undefined): Difference[] {
  const { survey, intent } = sheet;
  const text = intent.spec.image;
  const presentId = presentImageId(survey);
  if (text === undefined) return [];

  const wantedId =
    intent.pins.image ?? found(survey.target.image)?.id ?? (text === presentId ? text : undefined);
  if (wantedId !== undefined) sheet.pins.image = wantedId;
  const isUnknowable = presentId === undefined && !sheet.isEdited('image');
  const isSame = wantedId !== undefined && wantedId === presentId && intent.applied.image !== UNSETTLED;
  if (isSame || isUnknowable) return [];
  // The id is part of what is approved, since a name can come to mean another image.
  const to = wantedId === undefined || wantedId === text ? text : `${text} (${wantedId})`;
  return [{ field: 'image', from: found(present)?.name ?? presentId, to }];
}

function guestDifferences(sheet: Comparing): Difference[] {
  const { server, intent } = sheet.survey;
  const heldKey = server.raw.key_name ?? undefined;
  const isKeyManaged = intent.spec.keyPair !== undefined || sheet.isRemoved('keyPair');
  const isKeyWrong =
    (isKeyManaged && heldKey !== intent.spec.keyPair) || intent.applied.keyPair === UNSETTLED;
  return [
    ...(isKeyWrong ? [{ field: 'keyPair', from: heldKey, to: intent.spec.keyPair }] : []),
    ...['userData', PERSONALITY].filter((field) => sheet.isEdited(field)).map((field) => sheet.edit(field)),
  ];
}

/** The microversion at which one rebuild can make all of these changes, if there is one. */
function rebuildVersion(sheet: Comparing, fields: string[], hasImage: boolean): number | undefined {
  const { server, microversion, intent } = sheet.survey;
  const hasFiles = Boolean(intent.spec.openstack?.personality?.length);
  const needs = (field: string) => fields.includes(field);
  const isPossible =
    (server.imageId !== undefined || (sheet.has('rebuildVolume') && hasImage && !hasFiles)) &&
    (!needs('keyPair') || sheet.has('rebuildKeyPair')) &&
    (!needs('userData') || (sheet.has('rebuildUserData') && !hasFiles));
  if (!isPossible) return undefined;
  return hasFiles ? Math.min(microversion, LAST_WITH_PERSONALITY) : microversion;
}

/** `present` is the image that the VM has, if it came from one. */
export function compareBootContent(sheet: Comparing, present: Lookup<Image> | undefined): void {
  const { survey, intent } = sheet;
  const { spec } = intent;
  const differences = [...imageDifference(sheet, present), ...guestDifferences(sheet)].filter(({ field }) =>
    sheet.isCompared(field),
  );
  const fields = differences.map(({ field }) => field);
  if (fields.length === 0) return;

  // A volume that the user gave, or a snapshot, holds more than its image did.
  const comesFromImage = spec.image !== undefined || survey.server.imageId !== undefined;
  const microversion = rebuildVersion(sheet, fields, comesFromImage);
  if (microversion === undefined) {
    for (const difference of differences) sheet.replace(difference);
    return;
  }

  const root = rootVolume(survey);
  const obstaclesBefore = sheet.obstacles.length;
  const image = sheet.need(
    'image',
    fields.includes('image') ? survey.target.image : (present ?? survey.target.image),
  );
  if (image && image.status !== 'active') {
    const message = `the VM's image ${image.id} is ${image.status}, and a rebuild needs one. Name another.`;
    sheet.obstruct('image', 'ReferenceNotFound', message);
  }
  if (image)
    checkImageFits(
      sheet,
      image,
      found(survey.target.flavor) ?? survey.flavor,
      root && Math.max(root.size, spec.bootDisk?.sizeGiB ?? 0),
    );
  if (fields.includes('keyPair')) sheet.need('keyPair', survey.target.keyPair);
  for (const obstacle of sheet.obstacles.slice(obstaclesBefore)) obstacle.blocks = fields;

  const hasFiles = Boolean(spec.openstack?.personality?.length);
  const setsUserData =
    fields.includes('userData') || (spec.userData !== undefined && sheet.has('rebuildUserData') && !hasFiles);
  const step = rebuild.step(
    {
      microversion,
      imageId: image?.id ?? '',
      keyName: fields.includes('keyPair') ? (spec.keyPair ?? null) : undefined,
      setsUserData,
      setsPersonality: hasFiles,
    },
    {
      summary: `rebuild the VM from ${image?.name ?? 'its image'}`,
      phase: 'Rebuilding',
      allowedIn: ['Running', 'Stopped', 'Error'],
      once: true,
      erases: true,
      carries: setsUserData ? ['userData', 'adminPassword'] : ['adminPassword'],
    },
  );
  const steps = [step];
  const erases = [...(root ? [lossOfVolume(survey, root)] : []), ...localLosses(survey, survey.flavor)];
  for (const difference of differences)
    sheet.change({ ...difference, impact: IMPACTS.image['as a rule'], restartsGuest: true, steps, erases });
}
