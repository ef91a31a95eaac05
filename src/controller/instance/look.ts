/** Looking for VMs. A VM's absence is believed only when a list agrees. */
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

function incompleteList(consequence: string): Unsure {
  const message = `Part of the cloud does not answer, so its list of VMs is incomplete. ${consequence}`;
  return { outcome: working('WaitingForCloud', message, 'later') };
}

/** `vm` is undefined if it is proven gone. */
export async function lookUp(visit: Inquiry, id: string): Promise<{ vm: Vm | undefined } | Unsure> {
  const { memory, pass } = visit;
  // It was not there a moment ago, and the list that has to agree is still on its way.
  if (memory.absentSince !== undefined && !freshListing(visit)) return { outcome: quiet() };
  const vm = await visit.read(id);
  if (id === pass.status.id) memory.fingerprint = vm?.fingerprint;
  if (vm) {
    memory.absentSince = undefined;
    return { vm };
  }

  const listing = freshListing(visit);
  if (!listing) return { outcome: quiet() };
  if (listing.byId.has(id)) {
    memory.absentSince = undefined;
    const message = `The cloud says that the VM ${id} does not exist, but still lists it.`;
    return { outcome: working('WaitingForCloud', message, LAGGING_LIST_MS) };
  }
  if (listing.covers(pass.status.zone)) return { vm: undefined };
  return incompleteList(`Drover cannot tell whether the VM ${id} is gone.`);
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
  const marked = await confirmMarked(
    visit,
    listing.marked(visit.owner.instance).map(({ id }) => id),
  );
  if (marked.length > 0 || listing.covers()) return { marked, asOf: listing.startedAt };
  return incompleteList('Drover cannot rule out that this object already has a VM.');
}
