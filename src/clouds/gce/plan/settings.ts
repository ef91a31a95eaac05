/** Goes through the table of settings, and groups what differs into as few calls as GCE takes. */
import type { Difference } from '../../shared/entries.ts';
import { AT_REST, RUNNING_OR_STOPPED } from '../actions/action.ts';
import { applySettings, tryScheduling } from '../actions/settings.ts';
import type { Instance } from '../resources.ts';
import { impliedScheduling, isSpot } from '../scheduling.ts';
import type { Setter } from '../setters.ts';
import { askedOf, holds, initialOf, SETTINGS, shown, type Setting } from '../settings.ts';
import { patched, valueAt, type Patch } from '../../shared/values.ts';
import { checkScheduling } from './limits.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

interface Wanted {
  setting: Setting;
  value: unknown;
}

type Gap = Wanted & Difference;

function wantedSettings(sheet: Worksheet): Wanted[] {
  const { intent, place } = sheet.survey;
  return SETTINGS.flatMap((setting) => {
    const asked = askedOf(setting, intent.spec, place);
    if (asked !== undefined) return [{ setting, value: asked }];
    return sheet.survey.vm && sheet.isRemoved(setting.field)
      ? [{ setting, value: initialOf(setting, intent.spec) }]
      : [];
  });
}

const patchOf = (wanted: Wanted[]): Patch =>
  Object.fromEntries(wanted.map(({ setting, value }) => [setting.path, value]));

/** `base` with all the settings that the spec asks for. */
export function withSettings(sheet: Worksheet, base: Partial<Instance>): Partial<Instance> {
  const asked = patched(base, patchOf(wantedSettings(sheet)));
  return patched(asked, impliedScheduling(base, asked, sheet.intent.spec.gce));
}

function gapsOf(sheet: Comparing): Gap[] {
  const { raw } = sheet.survey.vm;
  // Whether a Spot VM reads back as preemptible is not documented.
  const staysSpot = isSpot(raw.scheduling) && isSpot(withSettings(sheet, raw).scheduling);
  return wantedSettings(sheet)
    .filter(
      ({ setting }) =>
        sheet.isCompared(setting.field) && !(staysSpot && setting.path === 'scheduling.preemptible'),
    )
    .map(({ setting, value }) => {
      const [from, to] = [valueAt(raw, setting.path), value].map((each) => shown(setting, each));
      return { setting, value, field: setting.field, from, to };
    })
    .filter(({ from, to }) => from !== to);
}

function callFor(sheet: Comparing, gaps: Gap[]) {
  const { raw } = sheet.survey.vm;
  const patch = patchOf(gaps);
  const asked = patched(raw, patch);
  const implied = impliedScheduling(raw, asked, sheet.intent.spec.gce);
  const setters = new Set(gaps.map(({ setting }) => setting.setter));
  if (!holds(asked, implied)) setters.add('setScheduling');
  // One setting may be valid only with another, so several are changed at once, by the call that takes them all.
  const [first] = setters;
  const setter: Setter = setters.size === 1 && first ? first : 'update';
  return { setter, patch, implied };
}

const summaryOf = (gaps: Gap[]) => `change ${gaps.map(({ field }) => field).join(', ')}`;

function changeWhileStopped(sheet: Comparing, gaps: Gap[]): void {
  const phase = gaps.some(({ field }) => field === 'machineType') ? 'Resizing' : undefined;
  const step = applySettings.step(callFor(sheet, gaps), {
    summary: summaryOf(gaps),
    phase,
    allowedIn: ['Stopped'],
  });
  sheet.changeAll(gaps, 'Restart', [step]);
}

function changeLive(sheet: Comparing, gaps: Gap[]): void {
  const args = callFor(sheet, gaps);
  const action = args.setter === 'setScheduling' ? tryScheduling : applySettings;
  const allowedIn = args.setter === 'setDeletionProtection' ? AT_REST : RUNNING_OR_STOPPED;
  sheet.changeAll(gaps, 'Live', [action.step(args, { summary: summaryOf(gaps), allowedIn })]);
}

function planCalls(sheet: Comparing, gaps: Gap[], schedulingNeedsStop: boolean): void {
  // Scheduling goes along with a stop, since what it may be depends on the machine.
  const hasStop = schedulingNeedsStop || gaps.some(({ setting }) => setting.needsStop);
  const stopped = gaps.filter(
    ({ setting }) => setting.needsStop ?? (hasStop && setting.setter === 'setScheduling'),
  );
  const live = gaps.filter((gap) => !stopped.includes(gap));
  for (const setter of new Set(live.map(({ setting }) => setting.setter))) {
    changeLive(
      sheet,
      live.filter(({ setting }) => setting.setter === setter),
    );
  }
  if (stopped.length > 0) changeWhileStopped(sheet, stopped);
}

export function compareSettings(sheet: Comparing, schedulingNeedsStop: boolean): void {
  const { vm, machineType } = sheet.survey;
  checkScheduling(sheet, withSettings(sheet, vm.raw));
  sheet.need('machineType', machineType);

  const takesNewVm = ({ setting, value }: Gap) =>
    !setting.setter ||
    [value, valueAt(vm.raw, setting.path)].some((each) => each && setting.isFixedAt?.(each));
  const gaps = gapsOf(sheet);
  for (const { field, from, to } of gaps.filter(takesNewVm)) sheet.replace({ field, from, to });
  // Edits and drift get separate calls, since a policy may allow the first and not the second.
  for (const isEdit of [true, false]) {
    const batch = gaps.filter((gap) => !takesNewVm(gap) && sheet.isEdited(gap.field) === isEdit);
    planCalls(sheet, batch, schedulingNeedsStop);
  }
}
