/** Reads what a comparison needs, and goes through the fields. */
import type { Comparison, Intent } from '../../plan/cloud.ts';
import { rebootSteps } from './actions/power.ts';
import type { Directory } from './directory.ts';
import { factsOf } from './facts.ts';
import { observe } from './observe.ts';
import { replacement } from './plan/create.ts';
import { Diff, type VmDiff } from './plan/diff.ts';
import { compareEntries, compareMarker } from './plan/entries.ts';
import { checkLimits } from './plan/limits.ts';
import { compareFixedSettings, compareMachineType, compareServiceAccount } from './plan/machine.ts';
import { compareNetwork } from './plan/network.ts';
import { matchNics } from './plan/nics.ts';
import { compareVolumes } from './plan/volumes.ts';
import type { StackitVm } from './server.ts';

async function planReplacement(directory: Directory, present: VmDiff): Promise<void> {
  const { intent, vm } = present.observed;
  // The new VM gets the very image that the plan shows.
  const pinned = { ...intent, pins: { ...intent.pins, ...present.pins } };
  const successor = new Diff({ ...(await observe(directory, pinned, vm, true)), vm });
  present.replaceBy(replacement(successor));
}

export async function compare(
  directory: Directory,
  intent: Intent,
  vm: StackitVm,
  resizesStopped: boolean,
): Promise<Comparison> {
  const diff = new Diff({ ...(await observe(directory, intent, vm, false)), vm });
  const matching = matchNics(diff.observed);

  checkLimits(diff, false);
  compareMarker(diff);
  compareEntries(diff);
  compareServiceAccount(diff);
  compareNetwork(diff, matching);
  compareMachineType(diff, resizesStopped);
  compareFixedSettings(diff);
  compareVolumes(diff);
  if (diff.replacing.length > 0) await planReplacement(directory, diff);

  const reboot = intent.wantsReboot ? rebootSteps(vm) : [];
  return { ...diff.result, facts: factsOf(diff.observed, matching), reboot };
}
