/** The steps that make a VM, by itself or in place of another. */
import type { Step } from '../../../api/operation.ts';
import type { Removal } from '../../../plan/cloud.ts';
import { inheritanceOf } from '../../shared/edits.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import { diskDeletion, firmAttachment } from '../actions/disks.ts';
import { createVm } from '../actions/lifecycle.ts';
import type { Disk } from '../resources.ts';
import { bootDiskOf, ledgerOf } from '../survey.ts';
import { bootOfNewVm, reusableBootDisk } from './boot.ts';
import { nicsOfNewVm } from './create-network.ts';
import { dataDisksOfNewVm } from './data-disks.ts';
import { vmRemoval } from './delete.ts';
import { settingAside } from './disks.ts';
import { creationLabels } from './entries.ts';
import { checkLimits } from './limits.ts';
import { isDoomedBootDisk } from './losses.ts';
import { settingsOfNewVm } from './settings.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

/** A create call takes no more. The rest are attached after it. */
const MOST_DISKS_AT_CREATION = 3;

/** What only the console or Terraform can give a VM, so that a successor would lack it. */
const NOT_HANDED_ON = {
  localDisks: 'local disks',
  filesystems: 'file storages',
  application: 'an application',
} as const;

function zoneOfNewVm(sheet: Worksheet): string {
  const { intent, vm } = sheet.survey;
  const zone = intent.spec.zone ?? vm?.zone;
  if (zone === undefined)
    sheet.unsupported('zone', "Yandex has no default. Name the subnet's, such as ru-central1-a.");
  sheet.need('zone', sheet.survey.zone);
  return zone ?? '';
}

function building(sheet: Worksheet, zoneId: string, bootDisk: Disk | undefined, freed: Disk[]) {
  checkLimits(sheet);
  const instance = {
    ...settingsOfNewVm(sheet),
    zoneId,
    gpuSettings: sheet.survey.vm?.raw.gpuSettings,
    labels: creationLabels(sheet),
    networkInterfaceSpecs: nicsOfNewVm(sheet, zoneId),
  };
  const boot = bootOfNewVm(sheet, zoneId, bootDisk, freed);
  const data = dataDisksOfNewVm(sheet, zoneId);
  const inherits = sheet.survey.vm && inheritanceOf(sheet.intent, sheet.survey.vm.metadata);
  const create = createVm.step(
    {
      instance,
      boot: boot.plug,
      plugs: data.plugs.slice(0, MOST_DISKS_AT_CREATION),
      inherits,
    },
    {
      summary: 'create the VM',
      effect: 'createsVm',
      once: true,
      carries: ['userData'],
      inherits: inherits?.keys,
    },
  );
  const attachments = data.plugs
    .slice(MOST_DISKS_AT_CREATION)
    .flatMap((plug) => firmAttachment(plug, 'a further disk'));
  return { boot, disks: [...data.steps, ...boot.before], create, finishing: [...attachments, ...boot.after] };
}

export function creation(sheet: Worksheet): Step[] {
  const zone = zoneOfNewVm(sheet);
  const { disks, create, finishing } = building(sheet, zone, reusableBootDisk(sheet, zone, undefined), []);
  return [...disks, create, ...finishing];
}

/**
 * The new disks are made while the old VM still runs, which is the only check of the quota that there is. The old
 * boot disk goes last: if Yandex refuses the new VM, its data is still there to go back to.
 */
export function replacement(sheet: Comparing): Removal {
  const { survey } = sheet;
  const zone = zoneOfNewVm(sheet);
  const old = bootDiskOf(survey);
  const condemned = old && isDoomedBootDisk(survey, old) ? old : undefined;
  const reused = reusableBootDisk(sheet, zone, condemned);
  const doomed = condemned && condemned !== reused ? [condemned] : [];
  const isRetired = old && old !== reused && doomed.length === 0 && ledgerOf(survey).isOwn(old, BOOT_DISK);
  for (const [key, what] of Object.entries(NOT_HANDED_ON)) {
    if (Object.keys(survey.vm.raw[key as keyof typeof NOT_HANDED_ON] ?? {}).length === 0) continue;
    sheet.unsupported(
      'updatePolicy.replace',
      `the VM has ${what}, which Drover cannot give a new one. Revert the change.`,
    );
  }

  const { boot, disks, create, finishing } = building(sheet, zone, reused, doomed);
  const removal = vmRemoval(survey, doomed);
  const undo = 'made' in boot.plug.disk ? [diskDeletion(boot.plug.disk)] : undefined;
  const steps = [
    ...disks,
    ...removal.steps.map((step) => ({ ...step, undo })),
    ...(isRetired ? [settingAside(old)] : []),
    create,
    // Consent to this was spent on the VM's deletion, so no later edit holds it up.
    ...doomed.map(({ id }) => ({ ...diskDeletion({ id }), optional: true })),
    ...finishing,
  ];
  return { steps, erases: removal.erases, obstacles: [...sheet.obstacles, ...removal.obstacles] };
}
