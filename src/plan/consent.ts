/** Whether the policy lets one change go ahead. */
import { OWNER_FIELD, type Change } from './cloud.ts';
import type { Policy } from './policy.ts';

export type Consent = 'given' | 'needsApproval' | 'protected' | 'forbidden' | 'reportOnly';

export const POLICY_KEYS = { Restart: 'restart', Rebuild: 'rebuild', Replace: 'replace' } as const;

export function consentFor(change: Change, isDrift: boolean, policy: Policy): Consent {
  const { field, impact, erases = [] } = change;
  if (policy.observeOnly) return 'reportOnly';
  // Without its marker a VM could be leaked or doubled, so no policy holds that back.
  if (field === OWNER_FIELD) return 'given';
  if (isDrift && policy.drift === 'Report') return 'reportOnly';
  if (policy.deletionProtection && (erases.length > 0 || impact === 'Replace')) return 'protected';

  const key = impact === 'Live' || impact === 'Delete' ? undefined : POLICY_KEYS[impact];
  if (key && policy[key] === 'Never') return 'forbidden';
  if (key && (isDrift || policy[key] === 'Approve')) return 'needsApproval';
  return erases.every((loss) => loss.ownBootDisk) ? 'given' : 'needsApproval';
}
