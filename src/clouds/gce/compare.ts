/** Reads what a comparison needs, and goes through the fields. */
import type { Comparison, Intent } from '../../plan/cloud.ts';
import { resetStep } from './actions/power.ts';
import { factsOf } from './facts.ts';
import { readVm, type GceVm } from './instance.ts';
import { observe, observeForNewVm, readDependents, type Sources } from './observe.ts';
import { compareGceBootDisk } from './plan/boot.ts';
import { Diff, type VmDiff } from './plan/diff.ts';
import { compareGceDataDisks } from './plan/disks.ts';
import { compareEntries } from './plan/entries.ts';
import { checkLimits, checkReferences } from './plan/limits.ts';
import { checkRunLimit, comparePlacement, lossesOfStop } from './plan/machine.ts';
import { compareNetwork } from './plan/network.ts';
import { matchNics } from './plan/nics.ts';
import { replacement, successorSpec } from './plan/replace.ts';
import { compareSettings } from './plan/settings.ts';

export interface Circumstances {
  sources: Sources;
  /** They share no cache with earlier lookups. A VM is not deleted on the word of one. */
  freshSources(): Sources;
  /** The account's, if it names one. */
  region: string | undefined;
  schedulingNeedsStop: boolean;
}

const BETA_FIELD = 'gce.scheduling.maintenanceInterval';

async function planReplacement(sources: Sources, present: VmDiff): Promise<void> {
  const spec = successorSpec(present);
  const dependents = await readDependents(
    sources.api,
    { ...present.intent, spec },
    present.observed.vm,
    spec.zone,
  );
  present.replaceBy(replacement(present, new Diff(await observeForNewVm(sources, dependents))));
}

export async function compare(
  intent: Intent,
  listed: GceVm,
  circumstances: Circumstances,
): Promise<Comparison> {
  const { sources, region, schedulingNeedsStop } = circumstances;
  const needsBeta = BETA_FIELD in intent.asked || BETA_FIELD in intent.applied;
  const vm = (needsBeta ? await readVm(sources.api, listed.id, 'beta') : undefined) ?? listed;
  const diff = new Diff(await observe(sources, { ...(await readDependents(sources.api, intent, vm)), vm }));
  const matching = matchNics(diff);

  // In the order in which to make them.
  checkLimits(diff, region);
  checkReferences(diff);
  compareEntries(diff);
  compareNetwork(diff, matching);
  compareSettings(diff, schedulingNeedsStop);
  compareGceBootDisk(diff);
  comparePlacement(diff);
  compareGceDataDisks(diff);
  checkRunLimit(diff);
  if (diff.replacing.length > 0) await planReplacement(circumstances.freshSources(), diff);

  const reboot = intent.wantsReboot && vm.power === 'Running' ? [resetStep()] : [];
  return {
    ...diff.result,
    facts: factsOf(diff.observed, matching),
    reboot,
    stopErases: lossesOfStop(diff),
  };
}
