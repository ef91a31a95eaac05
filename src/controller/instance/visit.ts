import { keyOf } from '../../kube/resources.ts';
import { isMassLoss } from '../../plan/loss.ts';
import type { Inventory } from '../account/inventory.ts';
import type { Listing } from '../account/listing.ts';
import type { Poll } from '../account/poll.ts';
import type { Slots } from '../account/slots.ts';
import type { Cluster } from '../cluster.ts';
import { Inquiry, type Sources } from './inquiry.ts';
import type { Pass } from './pass.ts';

interface Access extends Pick<Sources, 'account' | 'cloud' | 'location' | 'memory'> {
  inventory: Inventory;
  poll: Poll;
  slots: Slots;
}

/** Each lost VM asks, so the answer is kept for as long as the list that it rests on. */
const massLosses = new WeakMap<Listing, boolean>();

function hasMassLoss(
  cluster: Cluster,
  { account, inventory: { listing, absences } }: Pick<Access, 'account' | 'inventory'>,
): boolean {
  if (!listing) return false;
  if (!massLosses.has(listing)) {
    const keys = [...cluster.instancesOfAccount(keyOf(account.metadata))];
    const statuses = keys.flatMap((key) => cluster.instances.get(key)?.status ?? []);
    massLosses.set(
      listing,
      isMassLoss(statuses, {
        listedAt: listing.startedAt,
        isListed: (id) => listing.byId.has(id),
        isMissed: (id) => absences.has(id),
      }),
    );
  }
  return massLosses.get(listing) === true;
}

/** The part of a pass that has a working account, and may act. */
export class Visit extends Inquiry {
  declare readonly pass: Pass;
  readonly poll: Poll;
  readonly slots: Slots;
  readonly sweepWithin: Inventory['sweepWithin'];

  constructor(pass: Pass, { poll, slots, ...access }: Access) {
    const { cluster, clusterId, clock, groups } = pass.context;
    const { metadata, spec } = pass.object;
    const secretKey =
      spec.adminPassword && keyOf({ ...metadata, name: spec.adminPassword.secretKeyRef.name });
    super(pass, {
      ...access,
      clusterId,
      clock,
      client: cluster.client,
      passwordVersion: secretKey && cluster.secrets.get(secretKey)?.metadata.resourceVersion,
      holdersOf: cluster.instancesOfVm,
      isMassLoss: () => hasMassLoss(cluster, access),
      groupHold: () => groups.holdOn({ ...pass.object, status: pass.status }),
    });
    this.poll = poll;
    this.slots = slots;
    this.sweepWithin = (delayMs) => access.inventory.sweepWithin(delayMs);
  }
}
