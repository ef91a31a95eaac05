/** Reads what a comparison needs, and goes through the fields. */
import type { Comparison, Intent } from '../../plan/cloud.ts';
import { rebootSteps } from './actions/power.ts';
import type { Directory } from './directory.ts';
import { factsOf } from './facts.ts';
import { compareBootDisk } from './plan/boot.ts';
import { replacement } from './plan/create.ts';
import { compareDataVolumes } from './plan/data-volumes.ts';
import { compareEntries, compareMarker } from './plan/entries.ts';
import { checkLimits } from './plan/limits.ts';
import { compareFixedSettings, compareMachineType, compareServiceAccount } from './plan/machine.ts';
import { compareNetwork } from './plan/network.ts';
import { matchNics } from './plan/nics.ts';
import { Worksheet, type Comparing } from './plan/worksheet.ts';
import type { StackitVm } from './server.ts';
import { readSurvey } from './survey.ts';

async function planReplacement(directory: Directory, present: Comparing): Promise<void> {
  const { intent, vm } = present.survey;
  // The new VM gets the very image that the plan shows.
  const pinned = { ...intent, pins: { ...intent.pins, ...present.pins } };
  const successor = new Worksheet({ ...(await readSurvey(directory, pinned, vm, true)), vm });
  present.replaceBy(replacement(successor));
}

export async function compare(
  directory: Directory,
  intent: Intent,
  vm: StackitVm,
  resizesStopped: boolean,
): Promise<Comparison> {
  const sheet = new Worksheet({ ...(await readSurvey(directory, intent, vm, false)), vm });
  const matching = matchNics(sheet.survey);

  checkLimits(sheet, false);
  compareMarker(sheet);
  compareEntries(sheet);
  compareServiceAccount(sheet);
  compareNetwork(sheet, matching);
  compareMachineType(sheet, resizesStopped);
  compareFixedSettings(sheet);
  compareBootDisk(sheet);
  compareDataVolumes(sheet);
  if (sheet.replacing.length > 0) await planReplacement(directory, sheet);

  const { changes, obstacles, pins } = sheet;
  const reboot = intent.wantsReboot ? rebootSteps(vm) : [];
  return { facts: factsOf(sheet.survey, matching), changes, obstacles, pins, reboot };
}
