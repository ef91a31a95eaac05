/** The image, the login and the user data: all that only a new system disk can change. */
import type { Step } from '../../../api/operation.ts';
import { UNSETTLED } from '../../../plan/fields.ts';
import type { Difference } from '../../shared/entries.ts';
import { found } from '../../shared/names.ts';
import { SHOWS_WITHIN_MS } from '../actions/action.ts';
import { changeOs } from '../actions/build.ts';
import { powerStep } from '../actions/power.ts';
import { update } from '../actions/update.ts';
import { IMPACTS } from '../impacts.ts';
import type { Image } from '../resources.ts';
import { isBootDisk } from '../server.ts';
import { bootDiskLoss } from './delete.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

export function usableImage(sheet: Worksheet): Image | undefined {
  if (!sheet.survey.image) sheet.unsupported('image', 'a new system disk needs one.');
  const image = sheet.need('image', sheet.survey.image);
  if (image?.status && image.status !== 'active') {
    sheet.obstruct(
      'image',
      'ReferenceNotFound',
      `the image ${image.id} is ${image.status}. Wait for it, or name another.`,
    );
  }
  return image;
}

/** Where IEC does not tell the VM's image, only an edit is a difference. */
function imageDifferences(sheet: Comparing): Difference[] {
  const { vm, intent, imageId } = sheet.survey;
  const text = intent.spec.image;
  if (text === undefined) return [];
  const differs = vm.imageId === undefined ? sheet.isEdited('image') : vm.imageId !== imageId;
  if (!differs && intent.applied.image !== UNSETTLED) return [];
  // The id is part of what is approved, since a name can come to mean another image.
  const to = imageId === undefined || imageId === text ? text : `${text} (${imageId})`;
  return [{ field: 'image', from: vm.raw.metadata?.image_name || vm.imageId, to }];
}

function differencesOf(sheet: Comparing): Difference[] {
  const { vm, intent } = sheet.survey;
  const { keyPair } = intent.spec;
  const hasOtherKey =
    keyPair !== undefined && (keyPair !== vm.raw.key_name || intent.applied.keyPair === UNSETTLED);
  return [
    ...imageDifferences(sheet),
    ...(hasOtherKey ? [{ field: 'keyPair', from: vm.raw.key_name, to: keyPair }] : []),
    ...(sheet.isEdited('userData') ? [sheet.edit('userData')] : []),
  ].filter(({ field }) => sheet.isCompared(field));
}

/** The VM is not to run once the rebuild is over. */
function staysOff({ intent: { spec, owner }, survey: { vm } }: Comparing): boolean {
  const wanted = spec.powerState ?? (owner.adopted ? 'Unmanaged' : 'Running');
  return (wanted === 'Unmanaged' ? vm.power : wanted) === 'Stopped';
}

function rebuilding(sheet: Comparing): Step[] {
  const { vm, intent, keyPair } = sheet.survey;
  const hasUserData = intent.spec.userData !== undefined;
  const args = {
    imageId: usableImage(sheet)?.id ?? '',
    keyName: sheet.need('keyPair', keyPair) ?? '',
    setsUserData: hasUserData || sheet.isRemoved('userData'),
    from: { diskId: vm.attachments.find(isBootDisk)?.id, imageId: vm.imageId },
  };
  const rebuild = changeOs.step(args, {
    summary: 'give the VM a new system disk',
    phase: 'Rebuilding',
    allowedIn: ['Stopped'],
    once: true,
    erases: true,
    showsWithinMs: SHOWS_WITHIN_MS,
    carries: hasUserData ? ['userData'] : undefined,
  });
  const sequels = [
    update.step({ stamps: true }, { summary: "note the rebuild in the VM's marker", optional: true }),
    // IEC may boot the new disk unasked.
    ...(staysOff(sheet) ? [powerStep('stop')] : []),
  ];
  // They serve no field, or their failure would call for another rebuild.
  return [rebuild, ...sequels.map((step) => ({ ...step, fields: [] }))];
}

export function compareSystem(sheet: Comparing): void {
  const { survey, intent } = sheet;
  if (intent.spec.image !== undefined && survey.imageId !== undefined) sheet.pins.image = survey.imageId;
  if (intent.spec.adminPassword && sheet.isEdited('adminPassword'))
    sheet.replace(sheet.edit('adminPassword'));

  const differences = differencesOf(sheet);
  if (differences.length === 0) return;
  const boot = survey.volumes.find(isBootDisk);
  const outgrowsDisk = (found(survey.image)?.min_disk ?? 0) > (boot?.size ?? Infinity);
  const rebuilt = differences.filter(({ field }) => survey.keyPair && !(outgrowsDisk && field === 'image'));
  for (const difference of differences) if (!rebuilt.includes(difference)) sheet.replace(difference);
  if (rebuilt.length === 0) return;

  const steps = sheet.serving(
    rebuilt.map(({ field }) => field),
    () => rebuilding(sheet),
  );
  const impact = IMPACTS.image['on a VM with a key pair'];
  for (const difference of rebuilt)
    sheet.change({ ...difference, impact, steps, erases: [bootDiskLoss(survey)] });
}
