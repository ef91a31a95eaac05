/** All that can end a pass before it reaches the cloud. */
import type { InstanceStatus } from '../../api/instance-status.ts';
import { instanceKind, type CloudAccount, type ComputeInstance } from '../../api/kinds.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import type { Goal, Location } from '../../api/operation.ts';
import { validateSpec } from '../../api/validate.ts';
import { ownerChanged } from '../../plan/claim.ts';
import { awaitingReference, readyIn } from '../../plan/conditions.ts';
import { canonical } from '../../plan/digest.ts';
import { locationFor } from '../../plan/tenants.ts';
import { invalidSpec, stalled, working, type Verdict } from '../../plan/verdict.ts';
import type { Link } from '../account/accounts.ts';
import { isHeld } from '../account/holds.ts';
import { accountRefOf } from '../cluster.ts';
import { markerHashOf, policyFor } from './inquiry.ts';
import type { Memory } from './memory.ts';
import { quiet, type Outcome, type Pass } from './pass.ts';
import { Visit } from './visit.ts';

export function orphaned({ id, disks = [] }: InstanceStatus): string {
  const kept = disks.length > 0 ? `, with the disks ${disks.map((disk) => disk.id).join(', ')}` : '';
  return id === undefined
    ? 'Whatever was made for it is left as it is.'
    : `The VM ${id} is left as it is${kept}.`;
}

export async function admit(
  pass: Pass,
  account: CloudAccount | undefined,
  link: Link | undefined,
  memory: Memory,
): Promise<Visit | Outcome> {
  if (pass.isTerminating && !pass.hasFinalizer) return quiet();
  if (pass.annotation('paused') === 'true') {
    return working(
      'Paused',
      `Drover leaves the VM alone until the annotation ${ANNOTATIONS.paused} is removed.`,
    );
  }
  if (!pass.isTerminating) return connect(pass, account, link, memory);

  // Letting go needs no cloud, so it works with broken credentials too.
  const policy = policyFor(pass, account);
  if (policy.observeOnly) return pass.release('The VM was only observed, and is left as it is.');
  if (!isCarryingOut(pass, 'Delete') && (await pass.context.crds.isBeingDeleted())) {
    return pass.release('The CRD is being deleted, so the VM is left as it is.');
  }
  if (policy.deletion !== 'Orphan') return connect(pass, account, link, memory);
  // Nobody would thank us for a VM left stopped half-way through a resize, or deleted for a replacement.
  const access = isCarryingOut(pass, 'Update', 'Replace') && (await connect(pass, account, link, memory));
  return access && (access instanceof Visit || access.state === 'quiet')
    ? access
    : pass.release(orphaned(pass.status));
}

/** An operation with one of these goals is in flight, and is not stuck. */
function isCarryingOut({ status: { operation, conditions } }: Pass, ...goals: Goal[]): boolean {
  return goals.some((goal) => goal === operation?.goal) && readyIn(conditions)?.reason === 'Progressing';
}

async function connect(
  pass: Pass,
  account: CloudAccount | undefined,
  link: Link | undefined,
  memory: Memory,
): Promise<Visit | Outcome> {
  const { object, status, context } = pass;
  const invalid = invalidSpec(validateSpec(instanceKind, object.spec));
  if (invalid) return invalid;
  if (context.crds.problem) return stalled('CrdOutdated', context.crds.problem);

  if (!account)
    return awaitingReference(noAccount(object), status, context.clock.now() - (memory.seenAt ?? 0));
  const { name } = account.metadata;
  const health = link?.refusal ?? link?.connection?.health;
  if (health && health.state !== 'ready') {
    return {
      state: health.state,
      reason: 'AccountNotReady',
      message: `CloudAccount ${name}: ${health.message}`,
    };
  }
  const listing = link?.connection?.inventory.listing;
  if (!link?.connection || !listing || !isHeld(context.cluster, account)) return quiet();

  const location = locationFor(object, account, listing.location);
  const us = {
    instance: markerHashOf(object, account),
    namespace: object.metadata.namespace,
    cluster: context.clusterId,
  };
  const moved = accountChanged(name, status, location) ?? ownerChanged(status, us);
  if (moved) return moved;

  // From here on there may be a VM to answer for.
  if (object.spec.mode !== 'Observe' && !(await pass.hold())) return quiet();
  const { cloud, inventory, poll } = link.connection;
  return new Visit(pass, { account, cloud, inventory, poll, location, slots: link.slots, memory });
}

export function noAccount(object: ComputeInstance): Verdict {
  const { namespace, name } = accountRefOf(object);
  const own = object.metadata.namespace;
  return stalled(
    'AccountNotReady',
    namespace === own
      ? `The CloudAccount ${name} does not exist in this namespace. Create it, or set spec.accountRef.`
      : `There is no CloudAccount ${name} in the namespace ${namespace} that has ${own} in its allowedNamespaces.`,
  );
}

export function accountChanged(
  account: string,
  status: InstanceStatus,
  found: Location,
): Verdict | undefined {
  const home = status.location ?? status.operation?.location;
  if (!home || canonical(home) === canonical(found)) return undefined;
  const place = ({ project, region, account: lender }: Location) =>
    `project ${project}${region && ` in ${region}`}${lender ? ` as a guest of ${lender}` : ''}`;
  return stalled(
    'AccountChanged',
    `The VM is in ${place(home)}, but the CloudAccount ${account} leads to ${place(found)}. Nothing is changed until the credentials lead back. To leave the VM behind, set spec.deletionPolicy to Orphan and delete this object.`,
  );
}
