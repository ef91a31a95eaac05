/** Goes through the table of settings, and groups what differs into as few calls as GCE takes. */
import type { Difference } from '../../../plan/diff.ts';
import { patched, valueAt, type Patch } from '../../shared/values.ts';
import { AT_REST, RUNNING_OR_STOPPED } from '../actions/action.ts';
import { applySettings, tryScheduling } from '../actions/settings.ts';
import type { Instance } from '../resources.ts';
import { impliedScheduling, isSpot } from '../scheduling.ts';
import type { Setter } from '../setters.ts';
import { askedOf, holds, initialOf, SETTINGS, shown, type Setting } from '../settings.ts';
import type { Diff, VmDiff } from './diff.ts';
import { checkScheduling } from './limits.ts';

interface Wanted {
  setting: Setting;
  value: unknown;
}

type Gap = Wanted & Difference;

function wantedSettings(diff: Diff): Wanted[] {
  const { intent, place } = diff.observed;
  return SETTINGS.flatMap((setting) => {
    const asked = askedOf(setting, intent.spec, place);
    if (asked !== undefined) return [{ setting, value: asked }];
    return diff.observed.vm && diff.isRemoved(setting.field)
      ? [{ setting, value: initialOf(setting, intent.spec) }]
      : [];
  });
}

const patchOf = (wanted: Wanted[]): Patch =>
  Object.fromEntries(wanted.map(({ setting, value }) => [setting.path, value]));

/** `base` with all the settings that the spec asks for. */
export function withSettings(diff: Diff, base: Partial<Instance>): Partial<Instance> {
  const asked = patched(base, patchOf(wantedSettings(diff)));
  return patched(asked, impliedScheduling(base, asked, diff.intent.spec.gce));
}

function gapsOf(diff: VmDiff): Gap[] {
  const { raw } = diff.observed.vm;
  // Whether a Spot VM reads back as preemptible is not documented.
  const staysSpot = isSpot(raw.scheduling) && isSpot(withSettings(diff, raw).scheduling);
  return wantedSettings(diff)
    .filter(
      ({ setting }) =>
        diff.isCompared(setting.field) && !(staysSpot && setting.path === 'scheduling.preemptible'),
    )
    .map(({ setting, value }) => {
      const [from, to] = [valueAt(raw, setting.path), value].map((each) => shown(setting, each));
      return { setting, value, field: setting.field, from, to };
    })
    .filter(({ from, to }) => from !== to);
}

function callFor(diff: VmDiff, gaps: Gap[]) {
  const { raw } = diff.observed.vm;
  const patch = patchOf(gaps);
  const asked = patched(raw, patch);
  const implied = impliedScheduling(raw, asked, diff.intent.spec.gce);
  const setters = new Set(gaps.map(({ setting }) => setting.setter));
  if (!holds(asked, implied)) setters.add('setScheduling');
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
  const hasStop = schedulingNeedsStop || gaps.some(({ setting }) => setting.needsStop);
  const stopped = gaps.filter(
    ({ setting }) => setting.needsStop ?? (hasStop && setting.setter === 'setScheduling'),
  );
  const live = gaps.filter((gap) => !stopped.includes(gap));
  for (const setter of new Set(live.map(({ setting }) => setting.setter))) {
    changeLive(
      diff,
      live.filter(({ setting }) => setting.setter === setter),
    );
  }
  if (stopped.length > 0) changeWhileStopped(diff, stopped);
}

export function compareSettings(diff: VmDiff, schedulingNeedsStop: boolean): void {
  const { vm, machineType } = diff.observed;
  checkScheduling(diff, withSettings(diff, vm.raw));
  diff.need('machineType', machineType);

  const takesNewVm = ({ setting, value }: Gap) =>
    !setting.setter ||
    [value, valueAt(vm.raw, setting.path)].some((each) => each && setting.isFixedAt?.(each));
  const gaps = gapsOf(diff);
  for (const { field, from, to } of gaps.filter(takesNewVm)) diff.replace({ field, from, to });
  // Edits and drift get separate calls, since a policy may allow the first and not the second.
  for (const isEdit of [true, false]) {
    const batch = gaps.filter((gap) => !takesNewVm(gap) && diff.isEdited(gap.field) === isEdit);
    planCalls(diff, batch, schedulingNeedsStop);
  }
}
