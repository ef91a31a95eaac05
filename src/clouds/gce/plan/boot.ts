/** Compares the boot disk. GCE has no rebuild, so that is a swap of disks on the stopped VM. */

import type { Step } from '../../../api/operation.ts';
import type { Difference } from '../../../plan/diff.ts';
import { compareBootDisk, planSwap, tidyBootDisks } from '../../../plan/disks/boot-disk.ts';
import { settingsOf, type Disk, type Provisioner } from '../../../plan/disks/model.ts';
import { bootDiskOf, bootEntry } from '../../../plan/disks/ownership.ts';
import type { StepDetails } from '../../shared/actions.ts';
import { AT_REST } from '../actions/action.ts';
import { attachDisk, detachDisk } from '../actions/disks.ts';
import { setUserData } from '../actions/entries.ts';
import { IMPACTS } from '../impacts.ts';
import type { VmDiff } from '../observe.ts';
import { bootAttachment } from '../storage.ts';
import { bootOf, checkBoot, hasUefi } from './fit.ts';
import { isMeantToBoot } from './machine.ts';

const inASwap = (summary: string): StepDetails => ({ summary, phase: 'Rebuilding', allowedIn: ['Stopped'] });

const settingUserData = (details: StepDetails) => setUserData.step({}, { ...details, carries: ['userData'] });

function reattaching({ id, name, attachment }: Disk): Step {
  const plug = { disk: { id }, boot: true, ...settingsOf(attachment) };
  return attachDisk.step({ plug, isFallback: true }, inASwap(`attach the boot disk ${name} again`));
}

/** Taking the old disk off is the point of no return for an edit. Until the new one is on, a failure puts it back. */
function rebuild(
  diff: VmDiff,
  provisioner: Provisioner,
  differences: Difference[],
  old: Disk | undefined,
): void {
  const boot = bootOf(diff, bootEntry(provisioner).diskId);
  // An instance keeps the firmware that it was made with.
  const firmwares = [boot, old && bootOf(diff, old.id)].flatMap((each) => hasUefi(each) ?? []);
  if (new Set(firmwares).size > 1) {
    for (const difference of differences) diff.replace(difference);
    return;
  }

  const { disk, autoDelete, preparations, disposal, erases } = planSwap(provisioner, differences, old);
  diff.serving(
    differences.map(({ field }) => field),
    () => checkBoot(diff, boot, diff.observed.vm.nics),
  );
  const swap = [
    ...(old
      ? [detachDisk.step({ path: old.id }, { ...inASwap(`detach the boot disk ${old.name}`), erases: true })]
      : []),
    ...(diff.isManaged('userData') ? [settingUserData(inASwap('write the user data'))] : []),
    attachDisk.step({ plug: { disk, boot: true, autoDelete } }, inASwap('attach the new boot disk')),
  ];
  const steps = [...swap.map((step) => ({ ...step, undo: old && [reattaching(old)] })), ...disposal];
  for (const difference of differences)
    diff.change({ ...difference, impact: IMPACTS.image['as a rule'], preparations, steps, erases });
}

/** After a swap whose record was lost half-way, or someone else's detachment. */
function compareMissingDisk(diff: VmDiff, provisioner: Provisioner): void {
  const former = bootDiskOf(provisioner);
  const [user] = former?.otherVms ?? [];
  const difference = { field: 'bootDisk.attached', from: 'false', to: 'true' };
  if (former && user === undefined) {
    diff.changeAll([difference], IMPACTS['bootDisk.attached']['to put back one that was detached'], [
      reattaching(former),
    ]);
    return;
  }
  if (!former && diff.observed.source) rebuild(diff, provisioner, [difference], undefined);
  if (!isMeantToBoot(diff)) return;
  const wayOut = user === undefined ? 'Attach one, or approve status.plan.' : `The VM ${user} has it.`;
  diff.obstruct(
    'powerState',
    user === undefined ? 'ReferenceNotFound' : 'InUse',
    `the VM has no boot disk. ${wayOut}`,
  );
}

export function compareGceBootDisk(diff: VmDiff, provisioner: Provisioner): void {
  provisioner.boot.swap = (differences, old) => rebuild(diff, provisioner, differences, old);
  tidyBootDisks(provisioner);
  if (!bootAttachment(diff.observed)) compareMissingDisk(diff, provisioner);

  const userData = diff.firstBootEdits();
  const isGiven = diff.intent.spec.bootDisk?.diskId !== undefined;
  compareBootDisk(provisioner, isGiven ? [] : userData);
  if (!isGiven) return;
  // A disk that the user gave is never rebuilt, so new user data is only left for its guest to find.
  const step = settingUserData({ summary: 'write the user data', allowedIn: AT_REST });
  diff.changeAll(userData, IMPACTS.userData['with bootDisk.diskId'], [step]);
}
