/** Looking for VMs. A VM's absence is believed only when two lists, a sync interval apart, agree. */
import type { Vm } from '../../plan/cloud.ts';
import { working } from '../../plan/verdict.ts';
import type { Listing } from '../account/listing.ts';
import type { Inquiry } from './inquiry.ts';
import { quiet, type Outcome } from './pass.ts';

/** No answer yet. */
export interface Unsure {
  outcome: Outcome;
}

const LAGGING_LIST_MS = 1000;

function freshListing({ inventory, memory, pass, now }: Inquiry): Listing | undefined {
  return inventory.after((memory.absentSince ??= now), pass.key);
}

function stillListed({ memory }: Inquiry, id: string): Unsure {
  memory.absentSince = undefined;
  const message = `The cloud says that the VM ${id} does not exist, but still lists it.`;
  return { outcome: working('WaitingForCloud', message, LAGGING_LIST_MS) };
}

function incompleteList(consequence: string): Unsure {
  const message = `Part of the cloud does not answer, so its list of VMs is incomplete. ${consequence}`;
  return { outcome: working('WaitingForCloud', message, 'later') };
}

/** For a VM that `listing` lacks. Gives nothing once an earlier list, a whole interval before, lacked it too. */
function awaitingProof(visit: Inquiry, id: string, listing: Listing): Unsure | undefined {
  const { inventory, memory, now } = visit;
  const provenAt = inventory.absences.provenAt(id, listing);
  if (listing.startedAt >= provenAt) return undefined;
  if (now < provenAt) {
    const message = `The cloud no longer shows the VM ${id}. Drover takes it for gone if it is still missing a syncInterval later.`;
    return { outcome: working('WaitingForCloud', message, provenAt - now) };
  }
  memory.absentSince = now;
  freshListing(visit);
  return { outcome: quiet() };
}

/** `vm` is undefined if it is proven gone. One list is enough if that `isExpected`, as after our own deletion. */
export async function lookUp(
  visit: Inquiry,
  id: string,
  isExpected: boolean,
): Promise<{ vm: Vm | undefined } | Unsure> {
  const { memory, pass } = visit;
  // It was not there a moment ago, and the list that has to agree is still on its way.
  if (memory.absentSince !== undefined && !freshListing(visit)) return { outcome: quiet() };
  const vm = await visit.read(id);
  if (id === pass.status.id) memory.fingerprint = vm?.fingerprint;
  if (vm) {
    memory.absentSince = memory.createSentAt = undefined;
    return { vm };
  }

  const listing = freshListing(visit);
  if (!listing) return { outcome: quiet() };
  if (listing.byId.has(id)) return stillListed(visit, id);
  if (!listing.covers(pass.status.zone))
    return incompleteList(`Drover cannot tell whether the VM ${id} is gone.`);
  return (isExpected ? undefined : awaitingProof(visit, id, listing)) ?? { vm: undefined };
}

/** Those of the listed VMs that, read directly, still carry this object's instance marker. */
export async function confirmMarked(visit: Inquiry, ids: string[]): Promise<Vm[]> {
  const { instance } = visit.owner;
  const vms = await Promise.all(ids.map((id) => visit.read(id)));
  return vms.filter((vm): vm is Vm => vm?.owner?.instance === instance);
}

/** The VMs that carry this object's instance marker, under any cluster id. None means that there is none. */
export async function searchByMarker(visit: Inquiry): Promise<{ marked: Vm[]; asOf: number } | Unsure> {
  const listing = freshListing(visit);
  if (!listing) return { outcome: quiet() };
  const listed = listing.marked(visit.owner.instance).map(({ id }) => id);
  const marked = await confirmMarked(visit, listed);
  const readable = (await Promise.all(listed.map((id) => visit.read(id)))).map((vm) => vm?.id);
  const found = { marked, asOf: listing.startedAt };
  if (marked.length > 0) return found;
  if (!listing.covers()) return incompleteList('Drover cannot rule out that this object already has a VM.');
  // Listed, but not found by a read: the two disagree, so neither proves anything yet.
  const [unread] = listed.filter((id) => !readable.includes(id));
  if (unread !== undefined) return stillListed(visit, unread);
  for (const id of visit.inventory.absences.marked(visit.owner.instance)) {
    const unsure = awaitingProof(visit, id, listing);
    if (unsure) return unsure;
  }
  return found;
}

/** For a search that found nothing in a list begun at `asOf`. Gives nothing once a new VM would have shown by then. */
export function awaitingNewVm({ cloud, memory, now }: Inquiry, asOf: number): Unsure | undefined {
  if (cloud.showsVmWithinMs === undefined || memory.createSentAt === undefined) return undefined;
  const shownAt = memory.createSentAt + cloud.showsVmWithinMs;
  if (asOf >= shownAt) return undefined;
  memory.absentSince = undefined;
  const message =
    'The status was lost, and the cloud may not show a new VM yet. Drover waits until it would.';
  return { outcome: working('WaitingForCloud', message, Math.max(shownAt - now, 0)) };
}
