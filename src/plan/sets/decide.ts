import type { ComputeInstance, ComputeInstanceSet } from '../../api/kinds.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import type { SetStatus } from '../../api/set.ts';
import { readyIn } from '../conditions.ts';
import { timeoutOf } from '../policy.ts';
import { ready, stalled, type Verdict, working } from '../verdict.ts';
import { approving, awaitedPlan, awaitingRoll } from './approval.ts';
import {
  byOrdinal,
  currentVerdict,
  isAtRest,
  isMemberOf,
  memberFor,
  memberName,
  nameTaken,
  revisionOf,
  type SetAction,
  templateAt,
  templateOf,
  zonesOf,
} from './members.ts';
import { isPaused, nextToEdit, type Place, placesOf } from './rollout.ts';

/** Given a set and the objects that have its members' names: its status, and what to write. */

/** The status has to be stored before the actions are made. */
export interface SetDecision {
  status: SetStatus;
  verdict: Verdict;
  actions: SetAction[];
}

const MAX_NAMED = 3;

function reportOf(member: ComputeInstance): string {
  const verdict = currentVerdict(member);
  return `${member.metadata.name} ${verdict ? `reports ${verdict.reason}: ${verdict.message}` : 'has not been looked at yet.'}`;
}

/** How long a member may still fail its probe before that counts as a failure of the roll. */
function patienceMs({ spec, status }: ComputeInstance, wallTime: number): number {
  const ready = readyIn(status?.conditions);
  if (ready?.reason !== 'ProbeFailing') return Infinity;
  return Date.parse(ready.lastTransitionTime) + timeoutOf(spec, 'Update').ms - wallTime;
}

/** `all` are the objects of its namespace that have a member's name. `isRetried`: its reconcile-at has a new value. */
export function decideSet(
  set: ComputeInstanceSet,
  stored: SetStatus,
  all: ComputeInstance[],
  wallTime: number,
  isRetried = false,
): SetDecision {
  const { replicas, rollout: { partition = 0 } = {} } = set.spec;
  const template = templateOf(set);
  const revision = revisionOf(template);
  const status = { ...stored, roll: stored.roll?.revision === revision ? stored.roll : undefined };
  const objects = byOrdinal(set, all);
  const zones = zonesOf(set, status, objects);
  const places = placesOf(set, objects, zones);
  const owned = [...objects].filter(([, object]) => isMemberOf(set, object));
  const surplus = owned.flatMap(([ordinal, member]) => (ordinal >= replicas ? member : []));

  const isStalled = (member: ComputeInstance) => currentVerdict(member)?.state === 'stalled';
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
    memberFor(set, ordinal, templateAt(set, status, ordinal), zones?.[ordinal], member);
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

  const isUpdated = ({ member, hasTemplate }: Place) =>
    hasTemplate && member !== undefined && isAtRest(member);
  const updated = places.filter(isUpdated).length;
  const behind = places.filter((place) =>
    place.ordinal < partition ? !place.member || !isAtRest(place.member) : !isUpdated(place),
  );
  const next: SetStatus = {
    ...status,
    ...approval.record,
    ...(updated === replicas && { roll: undefined }),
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

  const verdictOf = (): Verdict => {
    const held = places.flatMap(({ ordinal, member }) => (member ? [] : (objects.get(ordinal) ?? [])))[0];
    if (held) return stalled('OwnedElsewhere', nameTaken(held));
    if (failed)
      return stalled(
        'RolloutHalted',
        `No further member is changed until this is mended or reverted. ${reportOf(failed)}`,
      );
    if (next.plan) return awaitingRoll(set, next.plan, replicas - partition - updated);
    const kept = surplus.find((member) => member.metadata.deletionTimestamp && isStalled(member));
    if (kept) return stalled('RolloutHalted', `It cannot scale in. ${reportOf(kept)}`);
    const rest = updated < replicas ? ` ${replicas - updated} under the partition keep an older one.` : '';
    if (behind.length + surplus.length === 0)
      return ready(
        'UpToDate',
        `${updated} of ${replicas} members have the template, and all are at rest.${rest}`,
      );

    const busy = behind.filter(({ member }) => !member || !isAtRest(member)).map(({ ordinal }) => ordinal);
    const waiting = [...new Set([...edited.map(({ ordinal }) => ordinal), ...busy.toReversed()])].map(
      (ordinal) => memberName(set, ordinal),
    );
    const names = [...waiting, ...surplus.map(({ metadata }) => metadata.name)];
    const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : '';
    const paused = behind.find(({ member }) => member && isPaused(member))?.member?.metadata.name;
    const lookAgain = Math.min(...rolled.map((member) => patienceMs(member, wallTime)));
    return working(
      'Progressing',
      `${updated} of ${replicas} members have the template.${names.length > 0 ? ` It waits for ${names.slice(0, MAX_NAMED).join(', ')}${more}.` : ''}${paused === undefined ? '' : ` ${paused} is paused.`}`,
      lookAgain === Infinity ? undefined : lookAgain,
    );
  };
  return { status: next, verdict: verdictOf(), actions };
}
