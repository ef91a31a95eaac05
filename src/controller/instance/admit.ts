/** All that can end a pass before it reaches the cloud. */
import { instanceKind, type CloudAccount } from '../../api/kinds.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import type { Location } from '../../api/operation.ts';
import { validateSpec } from '../../api/validate.ts';
import { readyIn } from '../../plan/conditions.ts';
import { canonical } from '../../plan/digest.ts';
import { invalidSpec, stalled, working, type Verdict } from '../../plan/verdict.ts';
import type { Link } from '../account/accounts.ts';
import { isHeld } from '../account/holds.ts';
import type { Memory } from './memory.ts';
import { quiet, type Outcome, type Pass } from './pass.ts';
import { policyFor, Visit } from './visit.ts';

export async function admit(
  pass: Pass,
  account: CloudAccount | undefined,
  link: Link | undefined,
  memory: Memory,
): Promise<Visit | Outcome> {
  const { object, status, context } = pass;
  if (pass.isTerminating && !pass.hasFinalizer) return quiet();
  if (pass.annotation('paused') === 'true') {
    return working(
      'Paused',
      `Drover leaves the VM alone until the annotation ${ANNOTATIONS.paused} is removed.`,
    );
  }
  const farewell = pass.isTerminating && (await reasonToLetGo(pass, account));
  if (farewell) return pass.release(farewell);

  const invalid = invalidSpec(validateSpec(instanceKind, object.spec));
  if (invalid) return invalid;
  if (context.crds.problem) return stalled('CrdOutdated', context.crds.problem);

  const name = object.spec.accountRef?.name ?? 'default';
  if (!account) {
    const message = `The CloudAccount ${name} does not exist in this namespace. Create it, or set spec.accountRef.`;
    return stalled('AccountNotReady', message);
  }
  const health = link?.refusal ?? link?.connection?.health;
  if (health && health.state !== 'ready') {
    return { ...health, reason: 'AccountNotReady', message: `CloudAccount ${name}: ${health.message}` };
  }
  const location = link?.connection?.inventory.listing?.location;
  if (!link?.connection || !location || !isHeld(context.cluster, account)) return quiet();

  const home = status.location ?? status.operation?.location;
  if (home && canonical(home) !== canonical(location)) return accountChanged(name, home, location);

  // From here on there may be a VM to answer for.
  if (object.spec.mode !== 'Observe' && !(await pass.hold())) return quiet();
  const { cloud, inventory } = link.connection;
  return new Visit(pass, { account, cloud, inventory, location, slots: link.slots, memory });
}

/** None of these needs the cloud, so they work with broken credentials too. */
async function reasonToLetGo(pass: Pass, account: CloudAccount | undefined): Promise<string | undefined> {
  const policy = policyFor(pass, account);
  if (policy.observeOnly) return 'The VM was only observed, and is left as it is.';
  if (await pass.context.crds.isBeingDeleted())
    return 'The CRD is being deleted, so the VM is left as it is.';

  // Nobody would thank us for a VM left stopped half-way through a resize.
  const { operation, conditions } = pass.status;
  const finishesFirst = operation?.goal === 'Update' && readyIn(conditions)?.reason === 'Progressing';
  return policy.deletion === 'Orphan' && !finishesFirst ? 'The VM is left as it is.' : undefined;
}

function accountChanged(account: string, home: Location, found: Location): Verdict {
  const place = ({ project, region }: Location) => `project ${project}${region && ` in ${region}`}`;
  return stalled(
    'AccountChanged',
    `The VM is in ${place(home)}, but the CloudAccount ${account} leads to ${place(found)}. Nothing is changed until the credentials lead back. To leave the VM behind, set spec.deletionPolicy to Orphan and delete this object.`,
  );
}
