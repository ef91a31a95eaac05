import { closedToTenants, isTenant, newClaims, notItsOwn } from '../../plan/tenants.ts';
import { obstructed, type Verdict } from '../../plan/verdict.ts';
import type { Inquiry } from './inquiry.ts';

/** Stops a guest in another namespace's account from reaching for what is not its own. Nothing else runs before it. */
export async function checkTenant(visit: Inquiry): Promise<Verdict | undefined> {
  const { pass, cloud, sources } = visit;
  if (!isTenant(pass.object, sources.account)) return undefined;
  // Only a binding ties the record to this account.
  if (!pass.status.binding) pass.update({ applied: undefined, pins: undefined });

  const { intent } = visit;
  const obstacles = closedToTenants(intent);
  for (const claim of newClaims(intent)) {
    if (!(await cloud.wasMadeFor?.(intent, claim))) obstacles.push(notItsOwn(claim));
  }
  return obstructed(obstacles);
}
