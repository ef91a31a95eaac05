import type { Plan } from '../../api/instance-status.ts';
import type { ComputeInstance, ComputeInstanceSet } from '../../api/kinds.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import type { SetStatus } from '../../api/set.ts';
import { isApproved, summaryOf } from '../approval.ts';
import { digest } from '../digest.ts';
import { UNSAVED } from '../disks/losses.ts';
import { annotateCommand, stalled, type Verdict } from '../verdict.ts';
import { currentVerdict, isAtRest, isDown, type SetAction } from './members.ts';
import { maxUnavailableOf, type Place } from './rollout.ts';

/** One approval for one roll. A set knows what a template costs only from the plans of its members. */

/**
 * A member's plan in words that fit every member. Nothing if the set's approval cannot cover it. The id stands for this template
 * with these impacts and losses, and follows from the last one used, so it never matches a later roll.
 */
export function rollPlan(
  { metadata }: ComputeInstanceSet,
  status: SetStatus,
  revision: string,
  { id, impact, changes, erasesInGeneral: erases, warnings, snapshot }: Plan,
): Plan | undefined {
  const disruptive = changes.filter((change) => change.impact !== 'Live');
  if (changes.some(({ drift }) => drift)) return undefined;
  const asked = disruptive.map((change) => JSON.stringify([change.field, change.to, change.impact])).sort();
  const past = previousApproval(status, revision) ?? '';
  return {
    id:
      id === undefined
        ? undefined
        : digest(
            [metadata.namespace, metadata.name, revision, asked, erases ?? [], warnings?.length ?? 0, past],
            12,
          ),
    impact,
    changes,
    erases,
    warnings,
    snapshot: snapshot &&
      erases && { saves: erases.filter((loss) => !loss.endsWith(UNSAVED)), keepFor: snapshot.keepFor },
  };
}

export function previousApproval({ roll, handled }: SetStatus, revision: string): string | undefined {
  return roll?.revision === revision ? roll.previous : handled?.approve;
}

/** Undefined if the member awaits no approval, or one that only a person can give it. */
export function awaitedPlan(
  set: ComputeInstanceSet,
  status: SetStatus,
  revision: string,
  ordinal: number,
  member: ComputeInstance,
) {
  const plan = currentVerdict(member)?.reason === 'AwaitingApproval' ? member.status?.plan : undefined;
  if (plan?.id === undefined || member.metadata.deletionTimestamp) return undefined;
  // Each member is covered once.
  const given = status.roll?.approved[String(ordinal)]?.memberId ?? plan.id;
  const covering = given === plan.id ? rollPlan(set, status, revision, plan) : undefined;
  return covering?.id === undefined ? undefined : { plan: covering, id: covering.id, memberId: plan.id };
}

/** It has been given the set's approval, and has not made use of it to the end. */
export function holdsApproval(
  { metadata, status }: ComputeInstance,
  given: { memberId: string } | undefined,
): boolean {
  const hasIt = given !== undefined && metadata.annotations?.[ANNOTATIONS.approve] === given.memberId;
  return hasIt && (status?.handled?.approve !== given.memberId || status.operation !== undefined);
}

/** Hands the set's approval on to the members that wait for it, and takes it back if it is withdrawn. */
export function approving(
  set: ComputeInstanceSet,
  status: SetStatus,
  revision: string,
  places: Place[],
  isHalted: boolean,
) {
  const isGiven = (id: string) => isApproved(id, set.metadata.annotations?.[ANNOTATIONS.approve]);
  const actions: SetAction[] = [];
  const approved = { ...status.roll?.approved };
  let [plan, used]: [Plan?, string?] = [];
  // A member may have waited for hours, and others may have gone down meanwhile.
  const isGoing = ({ ordinal, member }: Place) =>
    !member || isDown(member) || (holdsApproval(member, approved[ordinal]) && !isAtRest(member));
  let unavailable = places.filter(isGoing).length;
  for (const place of places.toReversed()) {
    const { ordinal, member, hasTemplate } = place;
    if (!member) continue;
    const present = member.metadata.annotations?.[ANNOTATIONS.approve];
    const annotate = (value: string | null) =>
      actions.push({ kind: 'annotate', member, annotations: { [ANNOTATIONS.approve]: value } });
    const earlier = approved[ordinal];
    if (earlier && holdsApproval(member, earlier) && !isGiven(earlier.id)) annotate(null);

    const awaited = hasTemplate ? awaitedPlan(set, status, revision, ordinal, member) : undefined;
    if (!awaited) continue;
    const { id, memberId } = awaited;
    if (!isGiven(id)) plan = awaited.plan;
    else if (
      !isHalted &&
      present !== memberId &&
      (isGoing(place) || unavailable < maxUnavailableOf(set.spec))
    ) {
      unavailable += Number(!isGoing(place));
      [approved[ordinal], used] = [{ id, memberId }, id];
      annotate(memberId);
    }
  }
  const record =
    used === undefined
      ? {}
      : {
          handled: { ...status.handled, approve: used },
          roll: { revision, previous: previousApproval(status, revision), approved },
        };
  return { actions, record: { ...record, plan } };
}

export function awaitingRoll(
  { metadata }: ComputeInstanceSet,
  { id = '', changes, erases = [], warnings = [] }: Plan,
  count: number,
): Verdict {
  const losses = erases.length > 0 ? ` It erases ${erases.join(', and ')}.` : '';
  const approve = annotateCommand(metadata, 'approve', id, 'ciset');
  return stalled(
    'AwaitingApproval',
    `Plan ${id} would change ${summaryOf(changes)} on up to ${count} of its members.${[losses, ...warnings].join(' ')} To approve it: ${approve}`,
  );
}
