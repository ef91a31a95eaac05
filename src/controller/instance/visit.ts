import { keyOf } from '../../kube/resources.ts';
import type { Inventory } from '../account/inventory.ts';
import type { Poll } from '../account/poll.ts';
import type { Slots } from '../account/slots.ts';
import { Inquiry, type Sources } from './inquiry.ts';
import type { Pass } from './pass.ts';

interface Access extends Pick<Sources, 'account' | 'cloud' | 'location' | 'memory'> {
  inventory: Inventory;
  poll: Poll;
  slots: Slots;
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
      groupHold: () => groups.holdOn({ ...pass.object, status: pass.status }),
    });
    this.poll = poll;
    this.slots = slots;
    this.sweepWithin = (delayMs) => access.inventory.sweepWithin(delayMs);
  }
}
