/** Given a ComputeInstanceSnapshot and what the cloud holds: its status, and what to do. */
import { timeText } from '../../api/calendar.ts';
import type { ComputeInstance, ComputeInstanceSnapshot } from '../../api/kinds.ts';
import { CAUSE_LABEL } from '../../api/names.ts';
import type { SnapshotStatus } from '../../api/snapshot.ts';
import type { SnapshotSchedule } from '../../api/timing.ts';
import { readyIn, verdictIn } from '../conditions.ts';
import { digest } from '../digest.ts';
import type { Owner } from '../owner.ts';
import { annotateCommand, ready, stalled, working, type Verdict } from '../verdict.ts';
import { diskNameOf, isComplete, isUsable, type Copy, type Snapshot, type SnapshotMarker } from './model.ts';
import { snapshotInFlight, type PlacedSnapshot } from './placement.ts';
import { outcomeOf } from './requests.ts';
import { expiryOf, isSuperseded } from './retention.ts';

export interface SnapshotSituation {
  object: ComputeInstanceSnapshot;
  status: SnapshotStatus;
  /** Undefined if the cloud has no copy of it. */
  snapshot: PlacedSnapshot | undefined;
  /** All of the same instance. */
  siblings: Snapshot[];
  /** The object that it belongs to now, if that exists. */
  instance: ComputeInstance | undefined;
  /** What its markers are to say of that one. */
  owner: Owner | undefined;
  schedule: SnapshotSchedule | undefined;
  /** The name of a ComputeInstance that is restoring from it. */
  heldBy: string | undefined;
  canMark: boolean;
  isRetried: boolean;
  wallTime: number;
}

export type SnapshotAction =
  | { kind: 'deleteCopies'; copies: Copy[] }
  | { kind: 'markCopies'; copies: Copy[]; changes: Partial<SnapshotMarker> }
  | { kind: 'deleteObject' }
  | { kind: 'release' };

export interface SnapshotDecision {
  status: SnapshotStatus;
  verdict: Verdict;
  action?: SnapshotAction;
}

/** Each look at a deletion takes a list of all copies, so one that lasts is looked at less and less often. */
export const deletionPollMs = (ageMs: number) => Math.min(Math.max(ageMs / 4, 500), 600_000);

const isDrovers = ({ metadata }: ComputeInstanceSnapshot) => metadata.labels?.[CAUSE_LABEL] !== undefined;

/** Someone has given it a `keepFor` that the markers do not all have yet. */
function isKeepForEdited({ object, status, snapshot }: SnapshotSituation): boolean {
  const { keepFor } = object.spec;
  const handled = status.handled?.keepFor;
  const isNew = handled === undefined ? object.metadata.generation > 1 : handled !== (keepFor ?? '');
  return isNew && (snapshot?.copies.some(({ marker }) => marker.keepFor !== keepFor) ?? true);
}

/** Drover's own object may be back from a backup that is older than the markers, so those count unless it is edited. */
function keepForOf(situation: SnapshotSituation): string | undefined {
  const { object, snapshot, canMark } = situation;
  const followsMarkers = snapshot && canMark && isDrovers(object) && !isKeepForEdited(situation);
  return followsMarkers ? snapshot.keepFor : object.spec.keepFor;
}

function statusOf(situation: SnapshotSituation): SnapshotStatus {
  const { object, status, snapshot, instance } = situation;
  const next: SnapshotStatus = {
    ...status,
    handled: isKeepForEdited(situation)
      ? status.handled
      : { ...status.handled, keepFor: object.spec.keepFor ?? '' },
    instance: instance?.metadata.name ?? snapshot?.instance ?? status.instance ?? object.spec.instance,
    disks: snapshot?.copies.map(({ id, sizeGiB, marker }) => ({
      name: diskNameOf(marker.disk),
      id,
      sizeGiB: Math.ceil(sizeGiB) || undefined,
    })),
    ...(snapshot && {
      id: snapshot.id,
      cause: snapshot.cause,
      takenAt: snapshot.takenAt,
      omitted: snapshot.omitted,
      builtFrom: snapshot.builtFrom,
    }),
  };
  const expiry = next.takenAt === undefined ? undefined : expiryOf(next.takenAt, keepForOf(situation));
  return { ...next, expiresAt: expiry === undefined ? undefined : timeText(expiry) };
}

/** A `keepFor` on a scheduled snapshot takes it out of the rotation. */
function hasExpired({ siblings, schedule, wallTime }: SnapshotSituation, status: SnapshotStatus): boolean {
  const { expiresAt } = status;
  return expiresAt === undefined
    ? isSuperseded(status, siblings, schedule)
    : Date.parse(expiresAt) <= wallTime;
}

function deleting(
  { snapshot, heldBy, wallTime }: SnapshotSituation,
  status: SnapshotStatus,
): SnapshotDecision | undefined {
  const all = snapshot ? [...snapshot.copies, ...snapshot.surplus] : [];
  if (all.length === 0) return undefined;
  if (heldBy !== undefined)
    return {
      status,
      verdict: working(
        'InUse',
        `Its deletion waits, since the ComputeInstance ${heldBy} is to be restored from it.`,
      ),
    };
  const attached = all.find(({ state }) => state === 'inUse');
  if (attached) {
    const message = `The ${attached.kind} ${attached.id} is attached to a VM, and is not deleted before you detach it.`;
    return { status, verdict: stalled('InUse', message, 'later') };
  }
  const ready = readyIn(status.conditions);
  const ageMs = ready?.reason === 'Progressing' ? wallTime - Date.parse(ready.lastTransitionTime) : 0;
  return {
    status,
    verdict: working('Progressing', 'Deleting its copies.', deletionPollMs(ageMs)),
    action: {
      kind: 'deleteCopies',
      copies: all.filter(({ state }) => state === 'ready' || state === 'failed'),
    },
  };
}

/** A user's object that has no copy yet. Its instance takes it, and tells how that went in its history. */
function requesting(situation: SnapshotSituation, status: SnapshotStatus): SnapshotDecision | undefined {
  const { object, instance, isRetried } = situation;
  const { uid, namespace, name } = object.metadata;
  const outcome = status.id === undefined ? undefined : outcomeOf(instance?.status ?? {}, status.id);
  const hasFailed = !status.requested && readyIn(status.conditions)?.reason === 'SnapshotFailed';
  if (outcome?.outcome === 'Succeeded') return undefined;
  if (hasFailed && !isRetried)
    return { status, verdict: verdictIn(status.conditions) ?? stalled('SnapshotFailed', 'It failed.') };
  if (!instance || instance.metadata.deletionTimestamp) {
    const message = `spec.instance: there is no ComputeInstance ${object.spec.instance} in this namespace, and no copy of this name in the cloud.`;
    return { status, verdict: stalled('ReferenceNotFound', message) };
  }
  if (instance.spec.mode === 'Observe')
    return {
      status,
      verdict: stalled(
        'Unsupported',
        `${instance.metadata.name} is only observed, so Drover writes nothing to its cloud.`,
      ),
    };
  if (outcome && outcome.outcome !== 'Interrupted' && !hasFailed) {
    const retry = annotateCommand({ namespace, name }, 'reconcileAt', undefined, 'cisnap');
    const message = `${outcome.message ?? ''} To try again: ${retry}`;
    return { status: { ...status, requested: undefined }, verdict: stalled('SnapshotFailed', message) };
  }

  // The copies of a try that ended early are being removed, so the next one takes another id.
  const id = outcome || hasFailed || status.id === undefined ? digest([uid, status.id], 12) : status.id;
  const { operation, conditions } = instance.status ?? {};
  const { reason = 'Progressing', status: isReady } = readyIn(conditions) ?? {};
  const message =
    operation?.snapshot?.id === id
      ? `Step ${operation.cursor + 1} of ${operation.steps.length}: ${operation.steps[operation.cursor]?.summary ?? 'finish'}.`
      : `It waits for the ComputeInstance ${instance.metadata.name}${isReady === 'True' ? ' to take it' : `, which reports ${reason}`}.`;
  return {
    status: { ...status, id, cause: 'Manual', requested: true },
    verdict: working('Progressing', message),
  };
}

function verdictOn(snapshot: Snapshot, { expiresAt }: SnapshotStatus, wallTime: number): Verdict {
  const lookAgain = expiresAt === undefined ? undefined : Date.parse(expiresAt) - wallTime;
  const names = snapshot.copies
    .filter(isUsable)
    .map(({ marker }) => diskNameOf(marker.disk))
    .join(', ');
  if (isComplete(snapshot)) {
    const lacks =
      snapshot.omitted.length > 0 ? ` The cloud could not copy: ${snapshot.omitted.join(', ')}.` : '';
    return { ...ready('Complete', `It holds: ${names}.${lacks}`), lookAgain };
  }
  if (snapshot.copies.some(({ state }) => state === 'creating'))
    return working('Progressing', 'The cloud is still making a copy.', 'later');
  const wayOut = names ? `What is left can be restored with restoreFrom.disks: ${names}.` : 'Take another.';
  return stalled(
    'Incomplete',
    `Some of its ${snapshot.count} copies were deleted in the cloud, are broken, or were never made. ${wayOut}`,
    lookAgain,
  );
}

/** The cloud holds the truth, so a new `keepFor` or a new name goes into the markers. */
function marking(situation: SnapshotSituation): SnapshotAction | undefined {
  const { snapshot, instance, owner, canMark } = situation;
  if (!snapshot || !canMark) return undefined;
  const name = instance?.metadata.name ?? snapshot.instance;
  const changes = {
    keepFor: keepForOf(situation),
    instance: name,
    formerInstance: snapshot.formerInstance ?? (name === snapshot.instance ? undefined : snapshot.instance),
    owner: owner ?? snapshot.owner,
  };
  const copies = snapshot.copies.filter(
    (copy) =>
      isUsable(copy) &&
      (copy.marker.keepFor !== changes.keepFor || copy.marker.instance !== changes.instance),
  );
  return copies.length > 0 ? { kind: 'markCopies', copies, changes } : undefined;
}

export function decideSnapshot(situation: SnapshotSituation): SnapshotDecision {
  const { object, snapshot, instance, heldBy, wallTime } = situation;
  const status = statusOf(situation);
  if (object.metadata.deletionTimestamp) {
    if (status.id !== undefined && snapshotInFlight(instance?.status) === status.id)
      return { status, verdict: working('Progressing', 'Its deletion waits until it has been taken.') };
    return (
      deleting(situation, status) ?? {
        status,
        verdict: working('Progressing', 'Its copies are gone.'),
        action: { kind: 'release' },
      }
    );
  }

  const isRequest = status.requested ? !snapshot || !isComplete(snapshot) : status.takenAt === undefined;
  if (isRequest && !isDrovers(object)) {
    const request = requesting(situation, {
      ...status,
      takenAt: undefined,
      expiresAt: undefined,
      disks: undefined,
    });
    if (request) return request;
  }

  const taken = { ...status, requested: undefined };
  const isAbandoned =
    !snapshot && status.id !== undefined && instance?.status?.abandonedSnapshots?.includes(status.id);
  const isOver =
    hasExpired(situation, taken) || (!snapshot && readyIn(status.conditions)?.reason === 'Expired');
  if ((isOver || isAbandoned) && heldBy === undefined) {
    const verdict = ready('Expired', 'It has expired, and its copies are deleted.');
    // A user's object stays, or whatever applied it would have it taken again.
    if (taken.cause !== 'Manual')
      return {
        status: taken,
        verdict: working('Progressing', 'It has expired.'),
        action: { kind: 'deleteObject' },
      };
    return deleting(situation, taken) ?? { status: taken, verdict };
  }
  if (!snapshot) {
    const message =
      'The cloud has none of its copies. Someone has deleted or renamed them. Delete this object, and take another.';
    return { status: taken, verdict: stalled('Lost', message) };
  }
  const verdict = verdictOn(snapshot, isOver ? {} : taken, wallTime);
  const action = marking(situation);
  return { status: taken, verdict: action ? { ...verdict, lookAgain: 'later' } : verdict, action };
}
