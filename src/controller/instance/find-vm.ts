/** Finds the object's VM, and binds the object to it if it is not bound yet. */
import {
  claimMarked,
  claimVm,
  duplicates,
  isKnownAs,
  isTakenOver,
  ownedElsewhere,
  rivalOwner,
  wantsAdoption,
  type Claim,
} from '../../plan/claim.ts';
import type { Vm } from '../../plan/cloud.ts';
import { CloudError } from '../../plan/errors.ts';
import { editedFields } from '../../plan/fields.ts';
import { withoutVm } from '../../plan/journal.ts';
import { isReportedLost } from '../../plan/loss.ts';
import { isSameOwner, ownerKey } from '../../plan/owner.ts';
import { caughtUp, isOutdatedBy, newRecord } from '../../plan/record.ts';
import { annotateCommand, stalled } from '../../plan/verdict.ts';
import type { Inquiry } from './inquiry.ts';
import { awaitingNewVm, confirmMarked, lookUp, searchByMarker, type Unsure } from './look.ts';

/** `vm` is undefined if it is certain that there is none. `twin` came from a create call of ours that arrived late. */
export type Finding = { vm: Vm | undefined; twin?: Vm } | (Unsure & { isTakenOver?: boolean });

const isLateTwin = ({ pass }: Inquiry, { owner }: Vm) =>
  owner?.attempt !== undefined && (pass.status.abandonedAttempts ?? []).includes(owner.attempt);

export async function findVm(visit: Inquiry): Promise<Finding> {
  const { pass } = visit;
  const boundId = pass.status.binding && pass.status.id;
  if (boundId !== undefined) {
    const sight = await lookUp(visit, boundId, isReportedLost(pass.status));
    if ('outcome' in sight) return sight;
    if (sight.vm) return checkBound(visit, sight.vm);
  }

  const claim = await findUnbound(visit);
  if (claim && 'outcome' in claim) return claim;
  // Until a lost VM has a successor, its id keeps the loss on record. It may even be restored.
  const { binding, deletionDueAt } = pass.status;
  pass.status = { ...withoutVm(pass.status), id: boundId, binding, deletionDueAt, plan: undefined };
  if (claim) return 'verdict' in claim ? { outcome: claim.verdict } : bind(visit, claim);
  return boundId === undefined ? { vm: undefined } : afterLoss(visit, boundId);
}

/** The cloud's clock may be ahead of ours. */
const CLOCK_SKEW_MS = 60_000;

/** To make a new VM unasked would defeat the limit. */
function isHeldByRunLimit({ pass, intent, wallTime }: Inquiry): boolean {
  const hasRunOut = Date.parse(pass.status.deletionDueAt ?? '') <= wallTime + CLOCK_SKEW_MS;
  return hasRunOut && !pass.isTerminating && !pass.isAsked('rebootAt') && editedFields(intent).length === 0;
}

function afterLoss(visit: Inquiry, id: string): Finding {
  const { pass, policy } = visit;
  if (policy.recreate && isHeldByRunLimit(visit)) {
    const again = annotateCommand(pass.object.metadata, 'rebootAt');
    const message = `The VM ${id} was deleted at the end of its run limit. For a new one, edit the spec, or run: ${again}`;
    return { outcome: stalled('RunLimitReached', message) };
  }
  if (
    pass.status.binding?.recreate === undefined &&
    !isReportedLost(pass.status) &&
    visit.sources.isMassLoss()
  )
    pass.update({ binding: { ...pass.status.binding, recreate: false } });
  if (pass.status.binding?.recreate === false && (policy.recreate || pass.isTerminating)) {
    const ask = annotateCommand(pass.object.metadata, 'reconcileAt');
    const message = `The VM ${id} vanished together with most of the account's, which may be a fault of the cloud. Drover carries on if it comes back. ${pass.isTerminating ? 'If it is really gone' : 'To have a new one made'}: ${ask}`;
    return { outcome: stalled('Lost', message) };
  }
  const news = `The VM ${id} was deleted outside Drover.`;
  if (pass.isTerminating || (policy.recreate && !policy.observeOnly)) {
    pass.status = withoutVm(pass.status);
    const message = `${news} A new one is made.`;
    if (!pass.isTerminating) pass.announce({ type: 'Warning', reason: 'Lost', message });
    return { vm: undefined };
  }
  const wayOut = 'Set spec.onExternalDeletion to Recreate, adopt another VM, or delete this object.';
  return { outcome: stalled('Lost', `${news} ${wayOut}`) };
}

async function checkBound(visit: Inquiry, vm: Vm): Promise<Finding> {
  const { pass, owner, inventory } = visit;
  const { spec } = pass.object;
  const { binding } = pass.status;
  if (visit.policy.observeOnly) return { vm };

  const rival = rivalOwner(vm, owner, binding);
  if (rival) return { outcome: ownedElsewhere(vm, rival, owner), isTakenOver: isTakenOver(vm, pass.status) };
  const adoptId = spec.adopt?.id;
  if (
    wantsAdoption(spec, binding) &&
    adoptId !== undefined &&
    !isKnownAs(vm, adoptId) &&
    !pass.isTerminating
  ) {
    const message = `spec.adopt.id: this object already has the VM ${vm.id}. Revert it, and adopt ${adoptId} with a new object.`;
    return { outcome: stalled('Unsupported', message) };
  }
  const isOutdated = isOutdatedBy(vm, pass.status);
  const takenFrom = isSameOwner(vm.owner, owner) ? undefined : binding?.takenFrom;
  pass.update({
    owner: ownerKey(owner),
    unused: vm.neverBuilt ? pass.status.unused : undefined,
    binding: {
      ...binding,
      adoptId,
      takenFrom,
      builtBy: vm.builtBy ?? binding?.builtBy,
      approval: vm.approval,
      foundBusy: vm.activity.kind === 'idle' ? undefined : binding?.foundBusy,
      recreate: undefined,
    },
  });
  if (isOutdated) dropOutdatedRecord(visit, vm);
  else if (!pass.status.applied) startRecord(visit, vm);
  else pass.update(caughtUp(pass.status, vm, visit.intent.asked));

  const listed = inventory.listing?.marked(owner.instance) ?? [];
  const otherIds = listed.filter((other) => other.id !== vm.id && isSameOwner(other.owner, owner));
  const others = await confirmMarked(
    visit,
    otherIds.map(({ id }) => id),
  );
  const twin = others.find((other) => isLateTwin(visit, other));
  return twin || others.length === 0 ? { vm, twin } : { outcome: duplicates([vm, ...others]) };
}

async function findUnbound(visit: Inquiry): Promise<Claim | Unsure | undefined> {
  const { pass, owner, policy } = visit;
  const { spec } = pass.object;
  const search = await searchByMarker(visit);
  if ('outcome' in search) return search;
  const unsure = search.marked.length === 0 && awaitingNewVm(visit, search.asOf);
  if (unsure) return unsure;

  const mayAdopt = wantsAdoption(spec, pass.status.binding) && !pass.isTerminating;
  const mayTake = policy.observeOnly || (mayAdopt && spec.adopt?.takeOver === true);
  const originals = search.marked.filter((vm) => !isLateTwin(visit, vm));
  const candidates = originals.length > 0 ? originals : search.marked.slice(0, 1);
  const claim = claimMarked(candidates, owner, spec, mayTake);
  const adoptId = spec.adopt?.id;
  if (claim || !mayAdopt || adoptId === undefined) return claim;

  return adopt(visit, adoptId, mayTake);
}

async function adopt(visit: Inquiry, adoptId: string, mayTake: boolean): Promise<Claim> {
  const { pass, owner, policy } = visit;
  let vm;
  try {
    vm = await visit.read(adoptId);
  } catch (error) {
    if (!(error instanceof CloudError) || !['invalid', 'conflict'].includes(error.kind)) throw error;
    const reason = error.kind === 'conflict' ? 'ReferenceAmbiguous' : 'ReferenceNotFound';
    return { verdict: stalled(reason, `spec.adopt.id: ${error.message}`, 'later') };
  }
  if (!vm) {
    const message = `spec.adopt.id: the project ${visit.location.project} has no VM ${adoptId}.`;
    return { verdict: stalled('ReferenceNotFound', message, 'later') };
  }
  // A VM that was adopted in its sleep has an owner, but no marker yet.
  const holders = [...visit.sources.holdersOf(vm.id)].filter((key) => key !== pass.key);
  if (holders.length === 0 || vm.owner || policy.observeOnly)
    return claimVm(vm, owner, pass.object.spec, mayTake);
  const message = `The VM ${vm.id} has been adopted by another ComputeInstance in this cluster. Delete that one with deletionPolicy Orphan first.`;
  return { verdict: stalled('OwnedElsewhere', message, 'later') };
}

function startRecord({ pass, intent, owner }: Inquiry, vm: Vm): void {
  const annotations = { approve: pass.annotation('approve'), rebootAt: pass.annotation('rebootAt') };
  pass.update(
    newRecord(pass.status, vm, intent.asked, { ...annotations, isOurs: isSameOwner(vm.owner, owner) }),
  );
}

function dropOutdatedRecord(visit: Inquiry, vm: Vm): void {
  const { pass } = visit;
  startRecord(visit, vm);
  if (pass.isTerminating) pass.update({ binding: { ...pass.status.binding, isNewer: true } });
  const message = `The status is older than the last rebuild or approved change of the VM ${vm.id}, so Drover starts a new record.`;
  pass.announce({ type: 'Warning', reason: 'StatusOutdated', message });
}

function bind(visit: Inquiry, { vm, binding }: Extract<Claim, { vm: Vm }>): Finding | Promise<Finding> {
  const { pass, memory } = visit;
  pass.update({ id: vm.id });
  memory.fingerprint = vm.fingerprint;
  // Watching a VM gives no claim to it, so a later switch to Manage starts from scratch.
  if (visit.policy.observeOnly) {
    pass.update({ binding: undefined, applied: visit.intent.asked, pins: undefined });
    return { vm };
  }

  memory.absentSince = undefined;
  // The status is from before this VM, unless it has never named one or the VM is from one of its own calls.
  const isNewer = pass.isTerminating && pass.status.binding !== undefined && !isLateTwin(visit, vm);
  pass.update({
    binding: { ...binding, builtBy: vm.builtBy, approval: vm.approval, isNewer: isNewer || undefined },
    location: visit.location,
    // From now on it holds data, and a copy of it must not be taken for a twin.
    abandonedAttempts: pass.status.abandonedAttempts?.filter((id) => id !== binding.attempt),
  });
  startRecord(visit, vm);
  const isNew = !isSameOwner(vm.owner, visit.owner);
  pass.announce({
    type: 'Normal',
    reason: isNew ? 'Adopted' : 'Found',
    message: isNew ? `Adopted the VM ${vm.id}.` : `Found the VM ${vm.id} by its marker.`,
  });
  return checkBound(visit, vm);
}
