import { closedToTenants, isTenant, newClaims, notItsOwn } from '../../plan/tenants.ts';
import { obstructed, type Verdict } from '../../plan/verdict.ts';
import { ReconcileContext } from './context.ts';

/** Refuses a tenant of another namespace's account what is not its own. It must run before anything is looked up. */
export async function checkTenant(context: ReconcileContext): Promise<Verdict | undefined> {
  const { instance, cloud, sources } = context;
  if (!isTenant(instance.object, sources.account)) return undefined;
  // Without a binding, `applied` and `pins` may be from another account, and would vouch for others' resources.
  if (!instance.status.binding) instance.update({ applied: undefined, pins: undefined });

  const { intent } = context;
  const obstacles = closedToTenants(intent);
  for (const claim of newClaims(intent)) {
    if (!(await cloud.wasMadeFor?.(intent, claim))) obstacles.push(notItsOwn(claim));
  }
  return obstructed(obstacles);
}
