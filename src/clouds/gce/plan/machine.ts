/** What ties a VM to its place and its host: name, zone, local SSDs, and the limit on its run. */
import type { Loss } from '../../../plan/cloud.ts';
import { localSsdLosses } from '../holdings.ts';
import type { GceVm } from '../instance.ts';
import type { Comparing, Worksheet } from './worksheet.ts';

/** GCE's timestamps are taken a moment off the times that it counts from. */
const RUN_LIMIT_SLACK_MS = 5000;

export function runLimitEnd({ raw }: GceVm): number | undefined {
  const seconds = raw.scheduling?.maxRunDuration?.seconds;
  if (seconds === undefined || raw.lastStartTimestamp === undefined) return undefined;
  return Date.parse(raw.lastStartTimestamp) + Number(seconds) * 1000;
}

/** To start the VM again unasked would defeat the limit. */
export function checkRunLimit(sheet: Comparing): void {
  const { vm, intent } = sheet.survey;
  const stoppedAt = Date.parse(vm.raw.lastStopTimestamp ?? '');
  const hasRunOut = vm.power === 'Stopped' && stoppedAt >= (runLimitEnd(vm) ?? Infinity) - RUN_LIMIT_SLACK_MS;
  const isAskedAgain =
    intent.wantsReboot || sheet.isEdited('powerState') || sheet.isEdited('gce.scheduling.maxRunDuration');
  if (!hasRunOut || isAskedAgain || !isMeantToBoot(sheet)) return;
  const message =
    'the VM has run for its maxRunDuration, and is left stopped. For another run, give the annotation compute.drover.dev/reboot-at a new value.';
  sheet.obstruct('powerState', 'RunLimitReached', message);
}

export function isMeantToBoot({ intent: { spec, owner } }: Worksheet): boolean {
  return spec.powerState === undefined ? !owner.adopted : ['Running', 'Suspended'].includes(spec.powerState);
}

export function wantedSsds(sheet: Worksheet): { count: number; kind: string } {
  const asked = sheet.intent.spec.gce?.localSsds;
  const held = sheet.isRemoved('gce.localSsds') ? [] : (sheet.survey.vm?.localSsds ?? []);
  return { count: asked?.count ?? held.length, kind: asked?.interface ?? held[0]?.interface ?? 'NVME' };
}

export function comparePlacement(sheet: Comparing): void {
  const { vm, intent } = sheet.survey;
  const held = { name: vm.raw.name, zone: vm.zone };
  for (const field of ['name', 'zone'] as const) {
    const to = intent.spec[field];
    if (to !== undefined && to !== held[field]) sheet.replace({ field, from: held[field], to });
  }

  const show = (count: number, kind = '') => (count > 0 ? `${count} ${kind}` : 'none');
  const { count, kind } = wantedSsds(sheet);
  const [from, to] = [show(vm.localSsds.length, vm.localSsds[0]?.interface), show(count, kind)];
  if (from !== to) sheet.replace({ field: 'gce.localSsds', from, to });
}

export function lossesOfStop({ survey, intent: { spec } }: Comparing): Loss[] {
  const goesDown = survey.vm.power !== 'Stopped' || spec.powerState === 'Suspended';
  return goesDown && spec.gce?.localSsdOnStop === 'Discard' ? localSsdLosses(survey) : [];
}
