/** With no operation in flight: observe, and ask the planner what to do. */
import { VM_FACTS } from '../../api/instance-status.ts';
import type { Comparison, Vm } from '../../plan/cloud.ts';
import { decide, tooBusyToCompare } from '../../plan/decide.ts';
import { decideCreation, decideDeletion, decideDiscard } from '../../plan/lifetime.ts';
import type { Decision } from '../../plan/situation.ts';
import { stalled } from '../../plan/verdict.ts';
import { ORPHANED } from './admit.ts';
import { findVm } from './find-vm.ts';
import { carriedBy, readGuestData } from './guest-data.ts';
import type { Unsure } from './look.ts';
import type { Visit } from './visit.ts';

export async function converge(visit: Visit): Promise<Decision | Unsure> {
  const { pass, cloud } = visit;
  if (pass.isTerminating && visit.policy.deletion === 'Orphan') return orphan(visit);
  const finding = await findVm(visit);
  if ('outcome' in finding) {
    const isAnothers = finding.outcome.state === 'stalled' && finding.outcome.reason === 'OwnedElsewhere';
    if (!pass.isTerminating || !isAnothers) return finding;
    return { outcome: await pass.release("The VM is someone else's, and is left as it is.") };
  }

  const { vm, twin } = finding;
  if (vm) pass.update({ powerState: vm.power, fingerprint: vm.fingerprint });
  if (twin) return decideDiscard(twin, await cloud.planDiscard(visit.intent, twin), 'the late twin');
  if (pass.isTerminating) return terminate(visit, vm);
  if (!vm) return create(visit);

  if (vm.neverBuilt && visit.owner.attempt !== undefined && !visit.policy.observeOnly) {
    return decideDiscard(vm, await cloud.planDiscard(visit.intent, vm), 'the failed build');
  }
  const busy = tooBusyToCompare(vm);
  if (busy) return { outcome: busy };
  const comparison = await compare(visit, vm);
  return decide(visit.situation, vm, comparison);
}

async function compare(visit: Visit, vm: Vm): Promise<Comparison> {
  const { pass } = visit;
  const comparison = await visit.cloud.compare(visit.intent, vm);
  const { facts, changes } = comparison;
  pass.update({
    ...Object.fromEntries(VM_FACTS.map((fact) => [fact, facts[fact]])),
    zone: facts.zone ?? pass.status.zone,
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

async function create(visit: Visit): Promise<Decision | Unsure> {
  if (visit.policy.observeOnly) {
    const message = "mode is Observe, and no VM carries this object's marker. Name one in spec.adopt.id.";
    return { outcome: stalled('ReferenceNotFound', message) };
  }
  const creation = await visit.cloud.planCreation(visit.intent);
  const { obstacles } = await readGuestData(visit, creation.steps);
  return decideCreation(visit.situation, { ...creation, obstacles: [...creation.obstacles, ...obstacles] });
}

async function orphan({ pass }: Visit): Promise<Unsure> {
  return { outcome: await pass.release(ORPHANED) };
}

async function terminate(visit: Visit, vm: Vm | undefined): Promise<Decision | Unsure> {
  const { pass, policy } = visit;
  // After a lost status, only the marker tells that the VM was adopted.
  if (policy.deletion === 'Orphan') return orphan(visit);
  if (!pass.status.binding && pass.object.spec.adopt?.id !== undefined) {
    return { outcome: await pass.release('No VM was ever adopted.') };
  }
  const removal = await visit.cloud.planDeletion(visit.intent, vm);
  if (removal.steps.length === 0 && removal.obstacles.length === 0) {
    return { outcome: await pass.release('The VM, and all that goes with it, is gone.') };
  }
  return decideDeletion(visit.situation, vm, removal);
}
