import { closedToGuests, isGuest, newClaims, notItsOwn } from '../../plan/guests.ts';
import { obstructed, type Verdict } from '../../plan/verdict.ts';
import type { Inquiry } from './inquiry.ts';

/** Stops a guest in another namespace's account from reaching for what is not its own. Nothing else runs before it. */
export async function vetGuest(visit: Inquiry): Promise<Verdict | undefined> {
  const { pass, cloud, sources } = visit;
  if (!isGuest(pass.object, sources.account)) return undefined;
  // Only a binding ties the record to this account.
  if (!pass.status.binding) pass.update({ applied: undefined, pins: undefined });

  const { intent } = visit;
  const obstacles = closedToGuests(intent);
  for (const claim of newClaims(intent)) {
    if (!(await cloud.wasMadeFor?.(intent, claim))) obstacles.push(notItsOwn(claim));
  }
  return obstructed(obstacles);
}
