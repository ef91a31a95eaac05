/** What the operator would do with an object, found by its own planner. Nothing is stored, and nothing is sent. */
import type { Reason } from '../../api/conditions.ts';
import type { Plan } from '../../api/instance-status.ts';
import type { Fields } from '../../api/operation.ts';
import { isApproved } from '../../plan/approval.ts';
import { ownerChanged } from '../../plan/claim.ts';
import { titleOf } from '../../plan/progress.ts';
import type { Decision } from '../../plan/situation.ts';
import type { Verdict } from '../../plan/verdict.ts';
import { accountChanged, orphaned } from './admit.ts';
import { converge } from './converge.ts';
import type { Inquiry } from './inquiry.ts';
import { isAtRest } from './rest.ts';

export type Action =
  | 'none'
  | 'create'
  | 'adopt'
  | 'update'
  | 'replace'
  | 'reboot'
  | 'delete'
  /** The object goes, and its VM stays or is gone already. */
  | 'release'
  /** The VM is in the middle of something, and what follows depends on how that ends. */
  | 'unknown'
  /** A person has to act first. */
  | 'stalled';

export interface Preview {
  action: Action;
  vmId?: string;
  /** What a new VM is asked to be, by field. */
  fields?: Fields;
  plan?: Plan;
  /** Whether the object carries `plan.id` in its approve annotation. */
  approved?: boolean;
  /** Why any of it waits. */
  reason?: Reason;
  message?: string;
}

/** These leave the plan as it is shown. Any other cause to stall keeps it from being carried out. */
const PLAN_STANDS: Reason[] = ['AwaitingApproval', 'Drifted'];

export function ofVerdict({ state, reason, message }: Verdict): Preview {
  return { action: state === 'stalled' ? 'stalled' : 'unknown', reason, message };
}

function ofDecision({ pass, intent }: Inquiry, { next, outlook }: Decision): Preview {
  const start = 'start' in next ? next.start : undefined;
  const verdict = outlook ? outlook.verdict : 'verdict' in next ? next.verdict : undefined;
  const plan = outlook?.plan;
  const approved = plan?.id === undefined ? undefined : isApproved(plan.id, pass.annotation('approve'));
  const details = { plan, approved, reason: verdict?.reason, message: verdict?.message };

  if (verdict?.state === 'stalled' && !PLAN_STANDS.includes(verdict.reason))
    return { action: 'stalled', ...details };
  if (start?.goal === 'Create') return { action: 'create', fields: intent.asked };
  if (plan) {
    const action = plan.impact === 'Delete' ? 'delete' : plan.impact === 'Replace' ? 'replace' : 'update';
    return { action, ...details };
  }
  if (start?.goal === 'Reboot' || verdict?.reason === 'WaitingForGroup')
    return { action: 'reboot', ...details };
  if (!outlook) return verdict ? ofVerdict(verdict) : inTheMiddleOf(start ? titleOf(start) : 'Something');
  const isAdopting = pass.status.binding?.adopted === true && !pass.object.status?.binding;
  return { action: isAdopting ? 'adopt' : 'none' };
}

function inTheMiddleOf(title: string): Preview {
  const message = `${title} comes first, and what follows depends on how that ends. Plan again afterwards.`;
  return { action: 'unknown', reason: 'Progressing', message };
}

export async function preview(inquiry: Inquiry): Promise<Preview> {
  const { pass, sources, policy, timetable } = inquiry;
  const { operation } = pass.status;
  const isLetGo = pass.isTerminating && (policy.observeOnly || policy.deletion === 'Orphan');
  if (isLetGo) return { action: 'release', vmId: pass.status.id, message: orphaned(pass.status) };
  const moved =
    accountChanged(sources.account.metadata.name, pass.status, sources.location) ??
    ownerChanged(pass.status, inquiry.owner);
  if (moved) return ofVerdict(moved);
  if (operation && !policy.observeOnly) return { ...inTheMiddleOf(titleOf(operation)), vmId: pass.status.id };
  if (isAtRest(inquiry)) return { action: 'none', vmId: pass.status.id };

  pass.update({
    nextPowerChange: timetable?.next,
    ...(pass.isAsked('reconcileAt') && { failures: undefined }),
  });
  const decision = await converge(inquiry);
  const vmId = pass.status.id;
  if ('release' in decision) return { action: 'release', vmId, message: decision.release };
  if (!('outcome' in decision)) return { ...ofDecision(inquiry, decision), vmId };
  const { outcome } = decision;
  return {
    ...(outcome.state === 'quiet' ? inTheMiddleOf('A new list of the VMs') : ofVerdict(outcome)),
    vmId,
  };
}
