import { timeText } from '../../api/calendar.ts';
import type { ComputeInstance, ComputeInstanceSet } from '../../api/kinds.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import type { SetStatus } from '../../api/set.ts';
import { type Verdict } from '../verdict.ts';
import { approving, awaitedPlan, holdsApproval } from './approval.ts';
import { explainSet } from './explain.ts';
import {
  byOrdinal,
  currentVerdict,
  isAtRest,
  isMemberOf,
  isStalled,
  memberFor,
  revisionOf,
  type SetAction,
  templateAt,
  templateOf,
  zonesOf,
} from './members.ts';
import { isUpdated, nextToEdit, patienceMs, placesOf } from './rollout.ts';

/** Given a set and the objects that have its members' names: its status, and what to write. */

/** The status has to be stored before the actions are made. */
export interface SetDecision {
  status: SetStatus;
  verdict: Verdict;
  actions: SetAction[];
}

/** `all` are the objects of its namespace that have a member's name. `isRetried`: its reconcile-at has a new value. */
export function decideSet(
  set: ComputeInstanceSet,
  stored: SetStatus,
  all: ComputeInstance[],
  wallTime: number,
  isRetried = false,
): SetDecision {
  const { replicas } = set.spec;
  const template = templateOf(set);
  const revision = revisionOf(template);
  const status = { ...stored, roll: stored.roll?.revision === revision ? stored.roll : undefined };
  const objects = byOrdinal(set, all);
  const zones = zonesOf(set, status, objects);
  const places = placesOf(set, objects, zones);
  const owned = [...objects].filter(([, object]) => isMemberOf(set, object));
  const surplus = owned.flatMap(([ordinal, member]) => (ordinal >= replicas ? member : []));

  const rolled = places.flatMap(({ ordinal, member, hasTemplate }) =>
    member && hasTemplate && !awaitedPlan(set, status, revision, ordinal, member) ? member : [],
  );
  const failed = rolled.findLast((member) => isStalled(member) || patienceMs(member, wallTime) <= 0);
  const updating = new Set(
    status.updating?.filter((ordinal) => {
      const member = places[ordinal]?.member;
      return member && !isAtRest(member);
    }),
  );
  const edited = nextToEdit(set.spec, places, updating, failed !== undefined);
  const approval = approving(set, status, revision, places, failed !== undefined);

  const manifestAt = (ordinal: number, member?: ComputeInstance) =>
    memberFor(set, ordinal, templateAt(set, status, ordinal), zones?.[ordinal], member, timeText(wallTime));
  const retry = { [ANNOTATIONS.reconcileAt]: set.metadata.annotations?.[ANNOTATIONS.reconcileAt] ?? '' };
  const actions: SetAction[] = [
    ...places.flatMap(({ ordinal }): SetAction[] =>
      objects.has(ordinal) ? [] : [{ kind: 'create', manifest: manifestAt(ordinal) }],
    ),
    ...edited.flatMap(({ ordinal, member }): SetAction[] =>
      member ? [{ kind: 'edit', member, manifest: manifestAt(ordinal, member) }] : [],
    ),
    ...approval.actions,
    ...(isRetried ? owned : []).flatMap(([, member]): SetAction[] =>
      isStalled(member) ? [{ kind: 'annotate', member, annotations: retry }] : [],
    ),
    ...surplus.flatMap((member): SetAction[] =>
      member.metadata.deletionTimestamp ? [] : [{ kind: 'delete', member }],
    ),
  ];

  const updated = places.filter(isUpdated).length;
  // A member that sleeps may still hold an approval, which has to stay revocable.
  const isOver =
    updated === replicas &&
    !places.some(({ ordinal, member }) => member && holdsApproval(member, status.roll?.approved[ordinal]));
  const next: SetStatus = {
    ...status,
    ...approval.record,
    ...(isOver && { roll: undefined }),
    replicas: owned.length,
    readyReplicas: owned.filter(([, member]) => currentVerdict(member)?.state === 'ready').length,
    updatedReplicas: updated,
    selector:
      Object.entries(template.metadata?.labels ?? {})
        .map((pair) => pair.join('='))
        .sort()
        .join() || undefined,
    updating: [...new Set([...updating, ...edited.map(({ ordinal }) => ordinal)])].sort((a, b) => a - b),
    zones,
    currentTemplate: updated === replicas ? template : (status.currentTemplate ?? template),
  };

  const outlook = { places, objects, surplus, failed, edited, rolled };
  return { status: next, verdict: explainSet(set, next, outlook, wallTime), actions };
}
