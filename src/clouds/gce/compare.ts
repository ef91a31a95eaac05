/** Reads what a comparison needs, and goes through the fields. */
import type { Comparison, Intent } from '../../plan/cloud.ts';
import { resetStep } from './actions/power.ts';
import { factsOf } from './facts.ts';
import { readVm, type GceVm } from './instance.ts';
import { compareBootDisk } from './plan/boot.ts';
import { compareDataDisks } from './plan/disks.ts';
import { compareEntries, compareMarker } from './plan/entries.ts';
import { checkLimits } from './plan/limits.ts';
import { checkRunLimit, comparePlacement, lossesOfStop } from './plan/machine.ts';
import { compareNetwork } from './plan/network.ts';
import { matchNics } from './plan/nics.ts';
import { replacement, successorSpec } from './plan/replace.ts';
import { compareSettings } from './plan/settings.ts';
import { Worksheet, type Comparing } from './plan/worksheet.ts';
import { readHoldings, readSurvey, readSurveyForNew, type Sources } from './survey.ts';

export interface Circumstances {
  sources: Sources;
  /** They share no cache with earlier lookups. A VM is not deleted on the word of one. */
  freshSources(): Sources;
  /** The account's, if it names one. */
  region: string | undefined;
  schedulingNeedsStop: boolean;
}

const BETA_FIELD = 'gce.scheduling.maintenanceInterval';

async function planReplacement(sources: Sources, present: Comparing): Promise<void> {
  const spec = successorSpec(present);
  const holdings = await readHoldings(sources.api, { ...present.intent, spec }, present.survey.vm, spec.zone);
  present.replaceBy(replacement(present, new Worksheet(await readSurveyForNew(sources, holdings))));
}

export async function compare(
  intent: Intent,
  listed: GceVm,
  circumstances: Circumstances,
): Promise<Comparison> {
  const { sources, region, schedulingNeedsStop } = circumstances;
  const needsBeta = BETA_FIELD in intent.asked || BETA_FIELD in intent.applied;
  const vm = (needsBeta ? await readVm(sources.api, listed.id, 'beta') : undefined) ?? listed;
  const sheet = new Worksheet(
    await readSurvey(sources, { ...(await readHoldings(sources.api, intent, vm)), vm }),
  );
  const matching = matchNics(sheet);

  // In the order in which to make them.
  checkLimits(sheet, region);
  compareMarker(sheet);
  compareEntries(sheet);
  compareDataDisks(sheet);
  compareNetwork(sheet, matching);
  compareSettings(sheet, schedulingNeedsStop);
  compareBootDisk(sheet);
  comparePlacement(sheet);
  checkRunLimit(sheet);
  if (sheet.replacing.length > 0) await planReplacement(circumstances.freshSources(), sheet);

  const { changes, obstacles, pins } = sheet;
  const reboot = intent.wantsReboot && vm.power === 'Running' ? [resetStep()] : [];
  return {
    facts: factsOf(sheet.survey, matching),
    changes,
    obstacles,
    pins,
    reboot,
    stopErases: lossesOfStop(sheet),
  };
}
