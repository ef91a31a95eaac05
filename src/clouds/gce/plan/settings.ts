/** Goes through the table of settings, and groups what differs into as few calls as GCE takes. */
import type { Difference } from '../../../plan/diff.ts';
import {
  hasSettings,
  patchOf,
  settingDifferences,
  wantedSettings,
  type Wanted,
} from '../../shared/settings.ts';
import { patched, valueAt } from '../../shared/values.ts';
import { AT_REST, RUNNING_OR_STOPPED } from '../actions/action.ts';
import { applySettings, tryScheduling } from '../actions/settings.ts';
import type { Diff, VmDiff } from '../observe.ts';
import type { Instance } from '../resources.ts';
import { impliedScheduling, isSpot } from '../scheduling.ts';
import { changesInPlace } from '../series.ts';
import type { Setter } from '../setters.ts';
import { SETTINGS, type GceSetting } from '../settings.ts';
import { machineTypeOf } from './fit.ts';
import { checkScheduling } from './limits.ts';

type Gap = Wanted<GceSetting> & Difference;

const wantedOf = (diff: Diff) => wantedSettings(diff, SETTINGS, diff.observed.place);

/** `base` with all the settings that the spec asks for. */
export function withSettings(diff: Diff, base: Partial<Instance>): Partial<Instance> {
  const asked = patched(base, patchOf(wantedOf(diff)));
  return patched(asked, impliedScheduling(base, asked, diff.intent.spec.gce));
}

function gapsOf(diff: VmDiff): Gap[] {
  const { raw } = diff.observed.vm;
  // Whether a Spot VM reads back as preemptible is not documented.
  const staysSpot = isSpot(raw.scheduling) && isSpot(withSettings(diff, raw).scheduling);
  return settingDifferences(diff, wantedOf(diff), raw).filter(
    ({ path }) => !(staysSpot && path === 'scheduling.preemptible'),
  );
}

function callFor(diff: VmDiff, gaps: Gap[]) {
  const { raw } = diff.observed.vm;
  const patch = patchOf(gaps);
  const asked = patched(raw, patch);
  const implied = impliedScheduling(raw, asked, diff.intent.spec.gce);
  const setters = new Set(gaps.map((gap) => gap.setter));
  if (!hasSettings(SETTINGS, asked, implied)) setters.add('setScheduling');
  // One setting may be valid only with another, so several are changed at once, by the call that takes them all.
  const [first] = setters;
  const setter: Setter = setters.size === 1 && first ? first : 'update';
  return { setter, patch, implied };
}

const summaryOf = (gaps: Gap[]) => `change ${gaps.map(({ field }) => field).join(', ')}`;

function changeWhileStopped(diff: VmDiff, gaps: Gap[]): void {
  const phase = gaps.some(({ field }) => field === 'machineType') ? 'Resizing' : undefined;
  const step = applySettings.step(callFor(diff, gaps), {
    summary: summaryOf(gaps),
    phase,
    allowedIn: ['Stopped'],
  });
  diff.changeAll(gaps, 'Restart', [step]);
}

function changeLive(diff: VmDiff, gaps: Gap[]): void {
  const args = callFor(diff, gaps);
  const action = args.setter === 'setScheduling' ? tryScheduling : applySettings;
  const allowedIn = args.setter === 'setDeletionProtection' ? AT_REST : RUNNING_OR_STOPPED;
  diff.changeAll(gaps, 'Live', [action.step(args, { summary: summaryOf(gaps), allowedIn })]);
}

function planCalls(diff: VmDiff, gaps: Gap[], schedulingNeedsStop: boolean): void {
  // Scheduling goes along with a stop, since what it may be depends on the machine.
  const hasStop = schedulingNeedsStop || gaps.some((gap) => gap.needsStop);
  const stopped = gaps.filter((gap) => gap.needsStop ?? (hasStop && gap.setter === 'setScheduling'));
  const live = gaps.filter((gap) => !stopped.includes(gap));
  for (const setter of new Set(live.map((gap) => gap.setter))) {
    changeLive(
      diff,
      live.filter((gap) => gap.setter === setter),
    );
  }
  if (stopped.length > 0) changeWhileStopped(diff, stopped);
}

export function compareSettings(diff: VmDiff, schedulingNeedsStop: boolean): void {
  const { vm, machineType } = diff.observed;
  checkScheduling(diff, withSettings(diff, vm.raw));
  diff.need('machineType', machineType);

  const takesNewVm = (gap: Gap) =>
    !gap.setter ||
    (gap.field === 'machineType' &&
      !changesInPlace(vm.raw.machineType, machineTypeOf(diff), vm.localSsds.length > 0)) ||
    [gap.value, valueAt(vm.raw, gap.path)].some((each) => each && gap.isFixedAt?.(each));
  const gaps = gapsOf(diff);
  for (const { field, from, to } of gaps.filter(takesNewVm)) diff.replace({ field, from, to });
  // Edits and drift get separate calls, since a policy may allow the first and not the second.
  for (const isEdit of [true, false]) {
    const batch = gaps.filter((gap) => !takesNewVm(gap) && diff.isEdited(gap.field) === isEdit);
    planCalls(diff, batch, schedulingNeedsStop);
  }
}
