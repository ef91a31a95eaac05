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

/** The commit that turns single VMs into a set also prunes their manifests, and must not delete the VMs. */
export function isWantedBy(set: ComputeInstanceSet, { metadata, spec }: ComputeInstance): boolean {
  const accountOf = ({ accountRef }: InstanceSpec) =>
    canonical({ namespace: metadata.namespace, name: 'default', ...accountRef });
  return (
    metadata.annotations?.[ANNOTATIONS.revision] === undefined &&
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

/** On a set, these roll as they do in its template. */
const REQUESTS = [ANNOTATIONS.rebuildAt, ANNOTATIONS.rebootAt];

export function templateOf({ metadata, spec: { template } }: ComputeInstanceSet): Template {
  const own = Object.entries(metadata.annotations ?? {}).filter(([key]) =>
    REQUESTS.some((each) => each === key),
  );
  if (own.length === 0) return template;
  const annotations = { ...template.metadata?.annotations, ...Object.fromEntries(own) };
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

/** A member has the template's labels and annotations and no others, but for what people have asked of Drover on it. */
export function memberFor(
  set: ComputeInstanceSet,
  ordinal: number,
  template: Template,
  zone: string | undefined,
  present: ComputeInstance | undefined,
) {
  const { name, namespace, uid } = set.metadata;
  const revision = revisionOf(template);
  const { [ANNOTATIONS.scaledIn]: _, ...before } = present?.metadata.annotations ?? {};
  const parts = before[ANNOTATIONS.revision]?.split('.') ?? [];
  const isMade = (key: string) =>
    REQUESTS.some((each, at) => each === key && parts[at + 1] === revision.split('.')[at + 1]);
  const annotations = Object.fromEntries([
    ...Object.entries(before).filter(([key]) => key.startsWith(`${GROUP}/`)),
    ...Object.entries(template.metadata?.annotations ?? {}).filter(([key]) => !isMade(key)),
    [ANNOTATIONS.revision, revision],
  ]);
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
