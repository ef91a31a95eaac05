/** Reads what a comparison needs, and goes through the fields. */
import type { Comparison, Intent } from '../../plan/cloud.ts';
import { rebootStep } from './actions/power.ts';
import type { Directory } from './directory.ts';
import { factsOf } from './facts.ts';
import { replacement } from './plan/create.ts';
import { compareDisks } from './plan/disks.ts';
import { compareIdentity } from './plan/identity.ts';
import { checkLimits } from './plan/limits.ts';
import { compareNetwork } from './plan/network.ts';
import { comparePlacement } from './plan/placement.ts';
import { compareSystem } from './plan/system.ts';
import { Worksheet, type Comparing } from './plan/worksheet.ts';
import type { IecVm } from './server.ts';
import { readSupply, readSurvey, readSystem } from './survey.ts';

async function planReplacement(directory: Directory, present: Comparing): Promise<void> {
  const { survey } = present;
  const [supply, system] = await Promise.all([
    readSupply(directory, survey),
    readSystem(directory, survey.intent, survey.vm),
  ]);
  // The new VM gets the very image that the plan shows. Only one in createOnly is looked up now.
  const isShown = present.isCompared('image');
  const successor = new Worksheet({ ...survey, ...(isShown ? { keyPair: system.keyPair } : system) });
  present.replaceBy(replacement(successor, supply));
  if (!isShown && system.imageId !== undefined) present.pins.image = system.imageId;
}

export async function compare(directory: Directory, intent: Intent, vm: IecVm): Promise<Comparison> {
  const sheet = new Worksheet({ ...(await readSurvey(directory, intent, vm)), vm });
  checkLimits(sheet, false);
  compareIdentity(sheet);
  comparePlacement(sheet);
  compareNetwork(sheet);
  compareDisks(sheet);
  // Last, since IEC may end the stop that a rebuild shares with the others.
  compareSystem(sheet);
  if (sheet.replacing.length > 0) await planReplacement(directory, sheet);

  const { obstacles, pins } = sheet;
  // A plan leads with what takes a new VM.
  const changes = sheet.changes.toSorted(
    (a, b) => Number(b.impact === 'Replace') - Number(a.impact === 'Replace'),
  );
  const reboot = intent.wantsReboot && vm.power !== 'Stopped' ? [rebootStep()] : [];
  return { facts: factsOf(sheet.survey), changes, obstacles, pins, reboot };
}
