/** Finds the object's VM, and binds the object to it if it is not bound yet. */
import {
  claimMarked,
  claimVm,
  duplicates,
  ownedElsewhere,
  rivalOwner,
  wantsAdoption,
  type Claim,
} from '../../plan/claim.ts';
import type { Vm } from '../../plan/cloud.ts';
import { withoutVm } from '../../plan/journal.ts';
import { isSameOwner } from '../../plan/owner.ts';
import { stalled } from '../../plan/verdict.ts';
import { confirmMarked, lookUp, searchByMarker, type Unsure } from './look.ts';
import type { Visit } from './visit.ts';

/** `vm` is undefined if it is certain that there is none. `twin` came from a create call of ours that arrived late. */
export type Finding = { vm: Vm | undefined; twin?: Vm } | Unsure;

const isLateTwin = ({ pass }: Visit, { owner }: Vm) =>
  owner?.attempt !== undefined && (pass.status.abandonedAttempts ?? []).includes(owner.attempt);

export async function findVm(visit: Visit): Promise<Finding> {
  const { pass } = visit;
  const boundId = pass.status.binding && pass.status.id;
  if (boundId !== undefined) {
    const sight = await lookUp(visit, boundId);
    if ('outcome' in sight) return sight;
    if (sight.vm) return checkBound(visit, sight.vm);
    pass.status = withoutVm(pass.status);
  }

  const claim = await findUnbound(visit);
  if (claim && 'binding' in claim) return bind(visit, claim);
  const finding = claim ? { outcome: 'verdict' in claim ? claim.verdict : claim.outcome } : { vm: undefined };
  if (boundId === undefined) return finding;
  if (claim) {
    pass.update({ id: boundId });
    return finding;
  }
  return afterLoss(visit, boundId);
}

function afterLoss({ pass, policy }: Visit, id: string): Finding {
  const news = `The VM ${id} was deleted outside Drover.`;
  if (pass.isTerminating) return { vm: undefined };
  if (policy.recreate && !policy.observeOnly) {
    pass.announce({ type: 'Warning', reason: 'Lost', message: `${news} A new one is made.` });
    return { vm: undefined };
  }
  pass.update({ id, plan: undefined });
  const wayOut = 'Set spec.onExternalDeletion to Recreate, adopt another VM, or delete this object.';
  return { outcome: stalled('Lost', `${news} ${wayOut}`) };
}

async function checkBound(visit: Visit, vm: Vm): Promise<Finding> {
  const { pass, owner, inventory } = visit;
  const { spec } = pass.object;
  const { binding } = pass.status;
  if (visit.policy.observeOnly) return { vm };

  const rival = rivalOwner(vm, owner, binding);
  if (rival) return { outcome: ownedElsewhere(vm, rival, owner) };
  const adoptId = spec.adopt?.id;
  if (wantsAdoption(spec, binding) && adoptId !== undefined && adoptId !== vm.id && !pass.isTerminating) {
    const message = `spec.adopt.id: this object already has the VM ${vm.id}. Revert it, and adopt ${adoptId} with a new object.`;
    return { outcome: stalled('Unsupported', message) };
  }
  const takenFrom = isSameOwner(vm.owner, owner) ? undefined : binding?.takenFrom;
  pass.update({ binding: { ...binding, adoptId, takenFrom } });

  const listed = inventory.listing?.marked(owner.instance) ?? [];
  const otherIds = listed.filter((other) => other.id !== vm.id && isSameOwner(other.owner, owner));
  const others = await confirmMarked(
    visit,
    otherIds.map(({ id }) => id),
  );
  const twin = others.find((other) => isLateTwin(visit, other));
  return twin || others.length === 0 ? { vm, twin } : { outcome: duplicates([vm, ...others]) };
}

async function findUnbound(visit: Visit): Promise<Claim | Unsure | undefined> {
  const { pass, owner, policy } = visit;
  const { spec } = pass.object;
  const search = await searchByMarker(visit);
  if ('outcome' in search) return search;

  const mayAdopt = wantsAdoption(spec, pass.status.binding) && !pass.isTerminating;
  const mayTake = policy.observeOnly || (mayAdopt && spec.adopt?.takeOver === true);
  const originals = search.marked.filter((vm) => !isLateTwin(visit, vm));
  const candidates = originals.length > 0 ? originals : search.marked.slice(0, 1);
  const claim = claimMarked(candidates, owner, spec, mayTake);
  const adoptId = spec.adopt?.id;
  if (claim || !mayAdopt || adoptId === undefined) return claim;

  const vm = await visit.read(adoptId);
  if (!vm) {
    const message = `spec.adopt.id: the project ${visit.location.project} has no VM ${adoptId}.`;
    return { verdict: stalled('ReferenceNotFound', message, 'later') };
  }
  // A VM that was adopted in its sleep has an owner, but no marker yet.
  const holders = [...pass.context.cluster.instancesOfVm(vm.id)].filter((key) => key !== pass.key);
  if (holders.length === 0 || vm.owner || policy.observeOnly) return claimVm(vm, owner, spec, mayTake);
  const message = `The VM ${vm.id} has been adopted by another ComputeInstance in this cluster. Delete that one with deletionPolicy Orphan first.`;
  return { verdict: stalled('OwnedElsewhere', message, 'later') };
}

/** With no record of its past, every difference from the spec is drift, and no annotation is a fresh request. */
function bind(visit: Visit, { vm, binding }: Extract<Claim, { vm: Vm }>): Finding | Promise<Finding> {
  const { pass, memory } = visit;
  pass.update({ id: vm.id, applied: visit.intent.asked, pins: undefined });
  memory.fingerprint = vm.fingerprint;
  // Watching a VM gives no claim to it, so a later switch to Manage starts from scratch.
  if (visit.policy.observeOnly) {
    pass.update({ binding: undefined });
    return { vm };
  }

  memory.absentSince = undefined;
  pass.update({ binding, location: visit.location, failures: undefined });
  pass.markHandled('approve');
  pass.markHandled('rebootAt');
  const isNew = !isSameOwner(vm.owner, visit.owner);
  pass.announce({
    type: 'Normal',
    reason: isNew ? 'Adopted' : 'Found',
    message: isNew ? `Adopted the VM ${vm.id}.` : `Found the VM ${vm.id} by its marker.`,
  });
  return checkBound(visit, vm);
}
