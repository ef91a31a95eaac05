import type { InstanceSpec } from '../../api/instance-spec.ts';
import { type ComputeInstance, type ComputeInstanceSet, setKind } from '../../api/kinds.ts';
import { ANNOTATIONS, API_VERSION, GROUP } from '../../api/names.ts';
import type { SetStatus, Template } from '../../api/set.ts';
import { verdictIn } from '../conditions.ts';
import { canonical, digest } from '../digest.ts';
import { hasRebuilt } from '../fields.ts';
import { isUnavailable } from '../group.ts';
import type { Verdict } from '../verdict.ts';

/** Which objects a set stands for, and what each is to be. */

export const memberName = ({ metadata }: ComputeInstanceSet, ordinal: number) =>
  `${metadata.name}-${ordinal}`;

/** The set that would have a member of this name. */
export function placeOf(name: string): { set: string; ordinal: number } | undefined {
  const [, set, ordinal] = /^(.+)-(0|[1-9]\d{0,5})$/.exec(name) ?? [];
  return set === undefined ? undefined : { set, ordinal: Number(ordinal) };
}

export const controllerOf = ({ metadata }: ComputeInstance) =>
  metadata.ownerReferences?.find(({ controller }) => controller);

export const isMemberOf = (set: ComputeInstanceSet, object: ComputeInstance) =>
  controllerOf(object)?.uid === set.metadata.uid;

export function nameTaken(object: ComputeInstance): string {
  const { kind = '', name = '' } = controllerOf(object) ?? {};
  return `The name ${object.metadata.name} is taken by an object of the ${kind} ${name}. Delete that object, or give the set another name.`;
}

/** By ordinal, all objects that have a member's name, whoever owns them. */
export function byOrdinal(set: ComputeInstanceSet, objects: ComputeInstance[]): Map<number, ComputeInstance> {
  return new Map(
    objects.flatMap((object) => {
      const place = placeOf(object.metadata.name);
      const isIn = place?.set === set.metadata.name && object.metadata.namespace === set.metadata.namespace;
      return isIn ? [[place.ordinal, object] as const] : [];
    }),
  );
}

const PRUNED_WITHIN_MS = 3_600_000;

/**
 * For an object that is being deleted. The commit that turns single VMs into a set also prunes their manifests, before or soon after
 * the set has taken them over, and must not delete the VMs.
 */
export function isWantedBy(set: ComputeInstanceSet, { metadata, spec }: ComputeInstance): boolean {
  const accountOf = ({ accountRef }: InstanceSpec) =>
    canonical({ namespace: metadata.namespace, name: 'default', ...accountRef });
  const { annotations = {}, deletionTimestamp = '' } = metadata;
  const memberForMs = Date.parse(deletionTimestamp) - Date.parse(annotations[ANNOTATIONS.takenOverAt] ?? '');
  return (
    (!(ANNOTATIONS.revision in annotations) || memberForMs < PRUNED_WITHIN_MS) &&
    !(ANNOTATIONS.scaledIn in annotations) &&
    !set.metadata.deletionTimestamp &&
    (placeOf(metadata.name)?.ordinal ?? Infinity) < set.spec.replicas &&
    accountOf(spec) === accountOf(set.spec.template.spec)
  );
}

/** An ordinal keeps the zone that it first had. An empty one stands for a VM whose zone is not managed. */
export function zonesOf(
  { spec }: ComputeInstanceSet,
  { zones: known = [] }: SetStatus,
  objects: Map<number, ComputeInstance>,
): string[] | undefined {
  const { zones, replicas } = spec;
  if (!zones) return undefined;
  return Array.from({ length: Math.max(replicas, known.length) }, (_, ordinal) => {
    const object = objects.get(ordinal);
    return known[ordinal] ?? (object ? object.spec.zone : zones[ordinal % zones.length]) ?? '';
  });
}

/** Each new value has its effect once on each member. */
const REQUESTS = [ANNOTATIONS.rebuildAt, ANNOTATIONS.rebootAt];

/** A reboot is asked for on the set, since that is no edit of a spec. It rolls as if it were in the template. */
export function templateOf({ metadata, spec: { template } }: ComputeInstanceSet): Template {
  const rebootAt = metadata.annotations?.[ANNOTATIONS.rebootAt];
  if (!rebootAt) return template;
  const annotations = { ...template.metadata?.annotations, [ANNOTATIONS.rebootAt]: rebootAt };
  return { ...template, metadata: { ...template.metadata, annotations } };
}

/** For a member that is made or edited. */
export function templateAt(
  set: ComputeInstanceSet,
  { currentTemplate }: SetStatus,
  ordinal: number,
): Template {
  return (ordinal < (set.spec.rollout?.partition ?? 0) ? currentTemplate : undefined) ?? templateOf(set);
}

/** It has a part for each request, so that a later roll does not make an old request again. It is a stored format. */
export function revisionOf(template: Template): string {
  const requests = REQUESTS.map((key) => digest(template.metadata?.annotations?.[key] ?? '', 6));
  return [digest(template, 12), ...requests].join('.');
}

export const specFor = ({ spec }: Template, zone: string | undefined): InstanceSpec =>
  zone ? { ...spec, zone } : spec;

/** The template's, and those of Drover's that the member has and that still hold. */
function annotationsFor(template: Template, before: Record<string, string> = {}): Record<string, string> {
  const revision = revisionOf(template);
  const [parts, formerParts] = [revision.split('.'), before[ANNOTATIONS.revision]?.split('.')];
  const made: string[] = REQUESTS.filter((_, at) => formerParts?.[at + 1] === parts[at + 1]);
  // An approval or a request that was for another template must not outlast it.
  const outdated: string[] = [
    ANNOTATIONS.scaledIn,
    ...(before[ANNOTATIONS.revision] === revision ? [] : [ANNOTATIONS.approve]),
    ...REQUESTS.filter((key) => !made.includes(key)),
  ];
  return Object.fromEntries([
    ...Object.entries(before).filter(([key]) => key.startsWith(`${GROUP}/`) && !outdated.includes(key)),
    ...Object.entries(template.metadata?.annotations ?? {}).filter(([key]) => !made.includes(key)),
    [ANNOTATIONS.revision, revision],
  ]);
}

/** `now` is a time, as text. */
export function memberFor(
  set: ComputeInstanceSet,
  ordinal: number,
  template: Template,
  zone: string | undefined,
  present: ComputeInstance | undefined,
  now: string,
) {
  const { name, namespace, uid } = set.metadata;
  const annotations: Record<string, string> = {
    ...annotationsFor(template, present?.metadata.annotations),
    ...(present && !isMemberOf(set, present) && { [ANNOTATIONS.takenOverAt]: now }),
  };
  const others = present?.metadata.ownerReferences?.filter((owner) => owner.uid !== uid) ?? [];
  const owner = {
    apiVersion: API_VERSION,
    kind: setKind.kind,
    name,
    uid,
    controller: true,
    blockOwnerDeletion: true,
  };
  return {
    metadata: {
      ...{ namespace, name: memberName(set, ordinal), labels: template.metadata?.labels, annotations },
      ownerReferences: [...others, owner],
    },
    spec: specFor(template, zone),
  };
}

export type MemberManifest = ReturnType<typeof memberFor>;

export type SetAction =
  | { kind: 'create'; manifest: MemberManifest }
  | { kind: 'edit'; member: ComputeInstance; manifest: MemberManifest }
  | { kind: 'annotate'; member: ComputeInstance; annotations: Record<string, string | null> }
  | { kind: 'delete'; member: ComputeInstance };

/** Whether it has made all that it was asked to, or sleeps and will make it when it wakes. */
export function isAtRest(member: ComputeInstance): boolean {
  const {
    metadata: { annotations = {} },
    status,
  } = member;
  const verdict = currentVerdict(member);
  const rebootAt = annotations[ANNOTATIONS.rebootAt];
  // An annotation moves no generation.
  const isServed =
    hasRebuilt(status?.applied, annotations[ANNOTATIONS.rebuildAt]) &&
    (!rebootAt || status?.handled?.rebootAt === rebootAt);
  return verdict?.reason.startsWith('DeferredWhile') === true || (verdict?.state === 'ready' && isServed);
}

export function currentVerdict({ metadata, status }: ComputeInstance): Verdict | undefined {
  return status?.observedGeneration === metadata.generation ? verdictIn(status.conditions) : undefined;
}

/** One that rests stopped on request does not count. */
export const isDown = ({ metadata, status }: ComputeInstance) =>
  metadata.deletionTimestamp !== undefined || status?.powerState === undefined || isUnavailable(status);

export const isStalled = (member: ComputeInstance) => currentVerdict(member)?.state === 'stalled';
