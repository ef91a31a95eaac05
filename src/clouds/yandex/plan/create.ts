/** The steps that make a VM, by itself or in place of another. */
import type { Step } from '../../../api/operation.ts';
import type { Removal } from '../../../plan/cloud.ts';
import { inheritanceOf } from '../../shared/edits.ts';
import { BOOT_DISK } from '../../shared/markers.ts';
import { diskDeletion, firmAttachment } from '../actions/disks.ts';
import { createVm } from '../actions/lifecycle.ts';
import { bootDiskOf, ledgerOf } from '../observe.ts';
import type { Disk } from '../resources.ts';
import { bootOfNewVm, reusableBootDisk } from './boot.ts';
import { nicsOfNewVm } from './create-network.ts';
import { dataDisksOfNewVm } from './data-disks.ts';
import { vmRemoval } from './delete.ts';
import type { Diff, VmDiff } from './diff.ts';
import { settingAside } from './disks.ts';
import { creationLabels } from './entries.ts';
import { checkLimits } from './limits.ts';
import { isDoomedBootDisk } from './losses.ts';
import { settingsOfNewVm } from './settings.ts';

/** A create call takes no more. The rest are attached after it. */
const MAX_DISKS_AT_CREATION = 3;

/** What only the console or Terraform can give a VM, so that a successor would lack it. */
const NOT_HANDED_ON = {
  localDisks: 'local disks',
  filesystems: 'file storages',
  application: 'an application',
} as const;

function zoneOfNewVm(diff: Diff): string {
  const { intent, vm } = diff.observed;
  const zone = intent.spec.zone ?? vm?.zone;
  if (zone === undefined)
    diff.unsupported('zone', "Yandex has no default. Name the subnet's, such as ru-central1-a.");
  diff.need('zone', diff.observed.zone);
  return zone ?? '';
}

function building(diff: Diff, zoneId: string, bootDisk: Disk | undefined, freed: Disk[]) {
  checkLimits(diff);
  const instance = {
    ...settingsOfNewVm(diff),
    zoneId,
    gpuSettings: diff.observed.vm?.raw.gpuSettings,
    labels: creationLabels(diff),
    networkInterfaceSpecs: nicsOfNewVm(diff, zoneId),
  };
  const boot = bootOfNewVm(diff, zoneId, bootDisk, freed);
  const data = dataDisksOfNewVm(diff, zoneId);
  const inherits = diff.observed.vm && inheritanceOf(diff.intent, diff.observed.vm.metadata);
  const create = createVm.step(
    {
      instance,
      boot: boot.plug,
      plugs: data.plugs.slice(0, MAX_DISKS_AT_CREATION),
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
    .slice(MAX_DISKS_AT_CREATION)
    .flatMap((plug) => firmAttachment(plug, 'a further disk'));
  return { boot, disks: [...data.steps, ...boot.before], create, finishing: [...attachments, ...boot.after] };
}

export function creation(diff: Diff): Step[] {
  const zone = zoneOfNewVm(diff);
  const { disks, create, finishing } = building(diff, zone, reusableBootDisk(diff, zone, undefined), []);
  return [...disks, create, ...finishing];
}

/**
 * The new disks are made while the old VM still runs, which is the only check of the quota that there is. The old
 * boot disk goes last: if Yandex refuses the new VM, its data is still there to go back to.
 */
export function replacement(diff: VmDiff): Removal {
  const { observed } = diff;
  const zone = zoneOfNewVm(diff);
  const old = bootDiskOf(observed);
  const condemned = old && isDoomedBootDisk(observed, old) ? old : undefined;
  const reused = reusableBootDisk(diff, zone, condemned);
  const doomed = condemned && condemned !== reused ? [condemned] : [];
  const isRetired = old && old !== reused && doomed.length === 0 && ledgerOf(observed).isOwn(old, BOOT_DISK);
  for (const [key, what] of Object.entries(NOT_HANDED_ON)) {
    if (Object.keys(observed.vm.raw[key as keyof typeof NOT_HANDED_ON] ?? {}).length === 0) continue;
    diff.unsupported(
      'updatePolicy.replace',
      `the VM has ${what}, which Drover cannot give a new one. Revert the change.`,
    );
  }

  const { boot, disks, create, finishing } = building(diff, zone, reused, doomed);
  const removal = vmRemoval(observed, doomed);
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
  return { steps, erases: removal.erases, obstacles: [...diff.obstacles, ...removal.obstacles] };
}
