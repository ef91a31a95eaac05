/** What ties a VM to its place and its host: name, zone, local SSDs, and the limit on its run. */
import type { Loss } from '../../../plan/disks/losses.ts';
import type { GceVm } from '../instance.ts';
import type { Diff, VmDiff } from '../observe.ts';
import { localSsdLosses } from '../storage.ts';

/** GCE's timestamps are taken a moment off the times that it counts from. */
const RUN_LIMIT_SLACK_MS = 5000;

export function runLimitEnd({ raw }: GceVm): number | undefined {
  const seconds = raw.scheduling?.maxRunDuration?.seconds;
  if (seconds === undefined || raw.lastStartTimestamp === undefined) return undefined;
  return Date.parse(raw.lastStartTimestamp) + Number(seconds) * 1000;
}

/** To start the VM again unasked would defeat the limit. */
export function checkRunLimit(diff: VmDiff): void {
  const { vm, intent } = diff.observed;
  const stoppedAt = Date.parse(vm.raw.lastStopTimestamp ?? '');
  const hasRunOut = vm.power === 'Stopped' && stoppedAt >= (runLimitEnd(vm) ?? Infinity) - RUN_LIMIT_SLACK_MS;
  const isAskedAgain =
    intent.wantsReboot || diff.isEdited('powerState') || diff.isEdited('gce.scheduling.maxRunDuration');
  if (!hasRunOut || isAskedAgain || !isMeantToBoot(diff)) return;
  const message =
    'the VM has run for its maxRunDuration, and is left stopped. For another run, give the annotation compute.drover.dev/reboot-at a new value.';
  diff.obstruct('powerState', 'RunLimitReached', message);
}

export function isMeantToBoot({ intent: { spec, owner } }: Diff): boolean {
  return spec.powerState === undefined ? !owner.adopted : ['Running', 'Suspended'].includes(spec.powerState);
}

export function wantedSsds(diff: Diff): { count: number; kind: string } {
  const asked = diff.intent.spec.gce?.localSsds;
  const held = diff.isRemoved('gce.localSsds') ? [] : (diff.observed.vm?.localSsds ?? []);
  return { count: asked?.count ?? held.length, kind: asked?.interface ?? held[0]?.interface ?? 'NVME' };
}

export function comparePlacement(diff: VmDiff): void {
  const { vm, intent } = diff.observed;
  const held = { name: vm.raw.name, zone: vm.zone };
  for (const field of ['name', 'zone'] as const) {
    const to = intent.spec[field];
    if (to !== undefined && to !== held[field]) diff.replace({ field, from: held[field], to });
  }

  const show = (count: number, kind = '') => (count > 0 ? `${count} ${kind}` : 'none');
  const { count, kind } = wantedSsds(diff);
  const [from, to] = [show(vm.localSsds.length, vm.localSsds[0]?.interface), show(count, kind)];
  if (from !== to) diff.replace({ field: 'gce.localSsds', from, to });
}

export function lossesOfStop({ observed, intent: { spec } }: VmDiff): Loss[] {
  const goesDown = observed.vm.power !== 'Stopped' || spec.powerState === 'Suspended';
  return goesDown && spec.gce?.localSsdOnStop === 'Discard' ? localSsdLosses(observed) : [];
}
