/** With no operation in flight: observe, and ask the planner what to do. */
import { VM_FACTS } from '../../api/instance-status.ts';
import type { Comparison, Vm } from '../../plan/cloud.ts';
import { decide, tooBusyToCompare } from '../../plan/decide.ts';
import { withoutOthersValues } from '../../plan/fields.ts';
import {
  decideCreation,
  decideDeletion,
  decideDiscard,
  keptNote,
  withUnusedDisks,
} from '../../plan/lifetime.ts';
import type { Decision } from '../../plan/situation.ts';
import { invalidSpec, stalled } from '../../plan/verdict.ts';
import { orphaned } from './admit.ts';
import { findVm } from './find-vm.ts';
import { carriedBy, readGuestData } from './guest-data.ts';
import { checkTenant } from './guest.ts';
import type { Inquiry } from './inquiry.ts';
import type { Unsure } from './look.ts';

/** Nothing stands in the way of the object's deletion any more. */
export interface Release {
  release: string;
}

export async function converge(visit: Inquiry): Promise<Decision | Unsure | Release> {
  const { pass, cloud } = visit;
  if (pass.isTerminating && visit.policy.deletion === 'Orphan') return { release: orphaned(pass.status) };
  // Only here, so that a mistyped cron line strands no operation and holds up no deletion.
  const invalid = pass.isTerminating ? undefined : invalidSpec(visit.faults);
  const refusal = invalid ?? (await checkTenant(visit));
  if (refusal) return { outcome: refusal };
  const finding = await findVm(visit);
  if ('outcome' in finding) {
    if (!pass.isTerminating || !finding.isTakenOver) return finding;
    return { release: 'Another object has taken the VM over, and it is left as it is.' };
  }

  const { vm, twin } = finding;
  if (vm) pass.update({ powerState: vm.power, fingerprint: vm.fingerprint });
  if (twin) return decideDiscard(twin, await cloud.planDiscard(visit.intent, twin), 'the late twin');
  if (vm?.neverBuilt && visit.owner.attempt !== undefined && !visit.policy.observeOnly) {
    return decideDiscard(vm, await cloud.planDiscard(visit.intent, vm), 'the failed build');
  }
  if (pass.isTerminating) return terminate(visit, vm);
  if (!vm) return create(visit);
  const busy = tooBusyToCompare(vm);
  if (busy) return { outcome: busy };
  const comparison = await compare(visit, vm);
  return decide(visit.situation, vm, comparison);
}

async function compare(visit: Inquiry, vm: Vm): Promise<Comparison> {
  const { pass } = visit;
  const comparison = await visit.cloud.compare(visit.intent, vm);
  const { facts, changes } = comparison;
  pass.update({
    ...Object.fromEntries(VM_FACTS.map((fact) => [fact, facts[fact]])),
    zone: facts.zone ?? pass.status.zone,
    metadata: facts.metadata && withoutOthersValues(facts.metadata, visit.intent),
  });

  const { obstacles } = await readGuestData(
    visit,
    changes.flatMap(({ steps }) => steps),
  );
  const blocking = obstacles.map((obstacle) => ({
    ...obstacle,
    blocks: changes
      .filter(({ steps }) => carriedBy(steps).includes(obstacle.field))
      .map(({ field }) => field),
  }));
  return { ...comparison, obstacles: [...comparison.obstacles, ...blocking] };
}

async function create(visit: Inquiry): Promise<Decision | Unsure> {
  if (visit.policy.observeOnly) {
    const message = "mode is Observe, and no VM carries this object's marker. Name one in spec.adopt.id.";
    return { outcome: stalled('ReferenceNotFound', message) };
  }
  const creation = await visit.cloud.planCreation(visit.intent);
  const { obstacles } = await readGuestData(visit, creation.steps);
  return decideCreation(visit.situation, { ...creation, obstacles: [...creation.obstacles, ...obstacles] });
}

async function terminate(visit: Inquiry, vm: Vm | undefined): Promise<Decision | Release> {
  const { pass, policy } = visit;
  // After a lost status, only the marker tells that the VM was adopted.
  if (policy.deletion === 'Orphan') return { release: orphaned(pass.status) };
  if (!pass.status.binding && pass.object.spec.adopt?.id !== undefined) {
    return { release: 'No VM was ever adopted.' };
  }
  const planned = await visit.cloud.planDeletion(visit.intent, vm);
  const removal = withUnusedDisks(planned, pass.status.unused ?? [], visit.memory.unused ?? [], policy);
  if (removal.steps.length === 0 && removal.obstacles.length === 0) {
    return { release: `The VM, and all that goes with it, is gone. ${keptNote(removal) ?? ''}`.trim() };
  }
  return decideDeletion(visit.situation, vm, removal);
}
