/** Reads what a comparison needs, and goes through the fields. */
import type { Comparison, Intent } from '../../plan/cloud.ts';
import { restartStep } from './actions/power.ts';
import type { Directory } from './directory.ts';
import { factsOf } from './facts.ts';
import type { YandexVm } from './instance.ts';
import { compareBootDisk } from './plan/boot.ts';
import { replacement } from './plan/create.ts';
import { compareDataDisks } from './plan/data-disks.ts';
import { compareLabels, compareMarker, compareMetadata } from './plan/entries.ts';
import { checkLimits } from './plan/limits.ts';
import { compareNetwork } from './plan/network.ts';
import { matchNics } from './plan/nics.ts';
import { comparePlacement, compareSettings } from './plan/settings.ts';
import { Worksheet, type Comparing } from './plan/worksheet.ts';
import { readSurvey } from './survey.ts';

async function planReplacement(directory: Directory, present: Comparing): Promise<void> {
  const { intent, vm } = present.survey;
  // The new VM gets the very image that the plan shows.
  const pinned = { ...intent, pins: { ...intent.pins, ...present.pins } };
  const successor = new Worksheet({ ...(await readSurvey(directory, pinned, vm, true)), vm });
  present.replaceBy(replacement(successor));
}

export async function compare(directory: Directory, intent: Intent, vm: YandexVm): Promise<Comparison> {
  const sheet = new Worksheet({ ...(await readSurvey(directory, intent, vm, false)), vm });
  const matching = matchNics(sheet.survey);

  checkLimits(sheet);
  compareMarker(sheet);
  compareLabels(sheet);
  compareMetadata(sheet);
  compareSettings(sheet);
  comparePlacement(sheet);
  compareNetwork(sheet, matching);
  compareBootDisk(sheet);
  compareDataDisks(sheet);
  if (sheet.replacing.length > 0) await planReplacement(directory, sheet);

  const { changes, obstacles, pins } = sheet;
  const reboot = intent.wantsReboot && vm.power !== 'Stopped' ? [restartStep()] : [];
  return { facts: factsOf(sheet.survey, matching), changes, obstacles, pins, reboot };
}
