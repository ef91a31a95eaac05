import type { InstanceSpec } from '../../api/instance-spec.ts';
import type { ComputeInstance, ComputeInstanceSet } from '../../api/kinds.ts';
import { ANNOTATIONS } from '../../api/names.ts';
import type { SetSpec } from '../../api/set.ts';
import { readyIn } from '../conditions.ts';
import { canonical } from '../digest.ts';
import { timeoutOf } from '../policy.ts';
import {
  controllerOf,
  currentVerdict,
  isAtRest,
  isDown,
  isMemberOf,
  revisionOf,
  specFor,
  templateOf,
} from './members.ts';

/** Which members are given the template now. */

export interface Place {
  ordinal: number;
  /** The object of this name, if it is the set's or nobody's. */
  member: ComputeInstance | undefined;
  hasTemplate: boolean;
}

/** The cache replaces an object that changes, so most members are spelt out once and not at every check. */
const spellings = new WeakMap<object, string>();
function spelling(spec: InstanceSpec): string {
  const text = spellings.get(spec) ?? canonical(spec);
  spellings.set(spec, text);
  return text;
}

export function placesOf(
  set: ComputeInstanceSet,
  objects: Map<number, ComputeInstance>,
  zones: string[] | undefined,
): Place[] {
  const template = templateOf(set);
  const revision = revisionOf(template);
  const specs = new Map(
    [undefined, ...new Set(zones)].map((zone) => [zone, canonical(specFor(template, zone))]),
  );
  return Array.from({ length: set.spec.replicas }, (_, ordinal) => {
    const object = objects.get(ordinal);
    const member = object && (isMemberOf(set, object) || !controllerOf(object)) ? object : undefined;
    const { annotations = {} } = member?.metadata ?? {};
    const hasTemplate =
      member !== undefined &&
      isMemberOf(set, member) &&
      annotations[ANNOTATIONS.revision] === revision &&
      !(ANNOTATIONS.scaledIn in annotations) &&
      spelling(member.spec) === specs.get(zones?.[ordinal]);
    return { ordinal, member, hasTemplate };
  });
}

export function maxUnavailableOf({ replicas, rollout }: SetSpec): number {
  const { maxUnavailable = 1 } = rollout ?? {};
  return typeof maxUnavailable === 'number'
    ? maxUnavailable
    : Math.max(1, Math.floor((replicas * parseInt(maxUnavailable)) / 100));
}

/** Edited while it is paused, it would make the change at a time that nobody has counted on. */
export const isPaused = ({ metadata }: ComputeInstance) =>
  metadata.annotations?.[ANNOTATIONS.paused] === 'true';

/**
 * `updating` are the ordinals that were edited, and may go down at any moment. They get a new template first, and then those that
 * are down. Those take turns too, since a failing probe does not prove that a guest serves nobody.
 */
export function nextToEdit(
  spec: SetSpec,
  places: Place[],
  updating: Set<number>,
  isHalted: boolean,
): Place[] {
  const limit = maxUnavailableOf(spec);
  const ordinals = (some: Place[]) => new Set(some.map(({ ordinal }) => ordinal));
  const changing = ordinals(
    places.filter(
      ({ ordinal, member, hasTemplate }) =>
        updating.has(ordinal) || (member && hasTemplate && !isAtRest(member) && !isPaused(member)),
    ),
  );
  const unavailable = ordinals(
    places.filter(({ ordinal, member }) => !member || isDown(member) || changing.has(ordinal)),
  );

  const rank = ({ ordinal }: Place) => (changing.has(ordinal) ? 0 : unavailable.has(ordinal) ? 1 : 2);
  const outdated = places
    .filter(
      ({ member, hasTemplate }) =>
        member && !hasTemplate && !member.metadata.deletionTimestamp && !isPaused(member),
    )
    .filter(({ ordinal }) => ordinal >= (spec.rollout?.partition ?? 0))
    .sort((a, b) => rank(a) - rank(b) || b.ordinal - a.ordinal);
  // These get no approval until those that are down are mended, so they must not keep that from happening.
  const held = places.filter(
    ({ member, hasTemplate }) =>
      member &&
      hasTemplate &&
      !isDown(member) &&
      currentVerdict(member)?.reason === 'AwaitingApproval' &&
      !member.metadata.annotations?.[ANNOTATIONS.approve] &&
      !isPaused(member),
  ).length;
  const next: Place[] = [];
  for (const place of outdated) {
    const taken = unavailable.has(place.ordinal) ? changing.size - held : unavailable.size;
    if (!changing.has(place.ordinal) && (isHalted || taken >= limit)) continue;
    next.push(place);
    for (const each of [changing, unavailable]) each.add(place.ordinal);
  }
  return next;
}

export const isUpdated = ({ member, hasTemplate }: Place) =>
  hasTemplate && member !== undefined && isAtRest(member);

/** How long a member may still fail its probe before that counts as a failure of the roll. */
export function patienceMs({ spec, status }: ComputeInstance, wallTime: number): number {
  const ready = readyIn(status?.conditions);
  if (ready?.reason !== 'ProbeFailing') return Infinity;
  // Ready has been false since before its change, which may have waited for days.
  const times = [ready.lastTransitionTime, status?.lastDisruption?.endedAt, status?.createdAt];
  return (
    Math.max(...times.map((time) => Date.parse(time ?? '') || 0)) + timeoutOf(spec, 'Update').ms - wallTime
  );
}
