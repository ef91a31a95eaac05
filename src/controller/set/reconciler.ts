/** Reconciles ComputeInstanceSets. It talks only to Kubernetes: the members' own reconciles do the rest. */
import { Readable } from 'node:stream';
import { type ComputeInstance, type ComputeInstanceSet, setKind } from '../../api/kinds.ts';
import { specFaults } from '../../api/manifest.ts';
import { ANNOTATIONS, FINALIZERS } from '../../api/names.ts';
import {
  isAlreadyExists,
  isConflict,
  isNotFound,
  KubeError,
  messageOf,
  unlessNotFound,
} from '../../kube/errors.ts';
import type { WorkResult } from '../../kube/queue.ts';
import { digest } from '../../plan/digest.ts';
import { decideSet } from '../../plan/sets/decide.ts';
import { currentVerdict, isAtRest, isDown, isMemberOf, type SetAction } from '../../plan/sets/members.ts';
import { invalidSpec, sentence, stalled, working } from '../../plan/verdict.ts';
import { AccountReconciler } from '../account/reconciler.ts';
import { computeInstances, instanceSets } from '../cluster.ts';
import { annotationOf, isRequested, markHandled } from '../instance/annotations.ts';
import type { Services } from '../services.ts';
import type { Reconciler } from '../shared/controller.ts';
import { requeueDelayMs, type Result, unchanged } from '../shared/result.ts';
import { release, type StatusOptions, StatusWriter } from '../shared/status-writer.ts';

const WRITES_AT_ONCE = 16;
const STALE_CACHE_MS = 200;

const isRace = (error: unknown) => isConflict(error) || isAlreadyExists(error) || isNotFound(error);

/** All of a member that its set's decision depends on. */
export function lookOfMember(member: ComputeInstance | undefined) {
  if (!member) return undefined;
  const { metadata, status } = member;
  const { state, reason, message } = currentVerdict(member) ?? {};
  return [
    ...[metadata.generation, metadata.annotations, metadata.ownerReferences, metadata.deletionTimestamp],
    ...[state, reason, state === 'stalled' && message, status?.plan?.id, isDown(member), isAtRest(member)],
  ];
}

export class SetReconciler implements Reconciler<ComputeInstanceSet> {
  readonly status: StatusOptions<ComputeInstanceSet> = { logField: 'set', finalizer: FINALIZERS.members };
  readonly #services: Services;
  readonly #accounts: AccountReconciler;

  constructor(services: Services, accounts: AccountReconciler) {
    this.#services = services;
    this.#accounts = accounts;
  }

  isOurs({ metadata, spec }: ComputeInstanceSet): boolean {
    return this.#accounts.isOurs(this.#services.cluster.accountOf({ metadata, spec: spec.template.spec }));
  }

  async reconcile(writer: StatusWriter<ComputeInstanceSet>): Promise<WorkResult | undefined> {
    const result = await this.#reconcile(writer);
    if (result.state !== 'unchanged') await writer.save(result);
    return {
      requeueAfterMs: requeueDelayMs(result, writer.storedStatus.conditions, this.#services.clock.wall()),
    };
  }

  async #reconcile(writer: StatusWriter<ComputeInstanceSet>): Promise<Result> {
    const { cluster, crds, clock } = this.#services;
    const { copy } = writer;
    const { key, object: set } = copy;
    const objects = () => cluster.instancesAt(cluster.instancesNamedFor(key));
    if (copy.isTerminating && !writer.hasFinalizer) return unchanged();
    if (annotationOf(copy, 'paused') === 'true')
      return working(
        'Paused',
        `Drover makes, edits and deletes no member until the annotation ${ANNOTATIONS.paused} is removed.`,
      );
    if (copy.isTerminating) return this.#release(writer, objects());
    if (crds.problem) return stalled('CrdOutdated', crds.problem);
    const invalid = invalidSpec(specFaults(setKind, set.spec, set.metadata.annotations));
    if (invalid) return invalid;

    // After a lost status, an approval that is still in Git may have been used.
    const approvals = annotationOf(copy, 'approve');
    if (writer.hasFinalizer && !copy.status.conditions && approvals)
      copy.update({ handled: { approve: digest(approvals, 12) } });
    if (!(await writer.addFinalizer())) return unchanged();

    const { status, verdict, actions } = decideSet(
      set,
      copy.status,
      objects(),
      clock.wall(),
      isRequested(copy, 'reconcileAt'),
    );
    copy.status = status;
    if (actions.length > 0) {
      // A member that was orphaned a moment ago must not be taken back by a set that is about to go.
      const latest = await cluster.client.get(instanceSets, set.metadata);
      if (latest?.metadata.resourceVersion !== writer.storedVersion) return unchanged(STALE_CACHE_MS);
      await writer.saveBeforeCall(verdict);
      const refusal = await this.#act(actions);
      if (refusal !== undefined)
        return stalled('RolloutHalted', `The API server refuses a member: ${sentence(refusal)}`, 'later');
    }
    markHandled(copy, 'reconcileAt');
    return verdict;
  }

  /** Gives the reason if the API server refuses one. An action on a member that has moved on is dropped, and decided again. */
  async #act(actions: SetAction[]): Promise<string | undefined> {
    const errors: unknown[] = [];
    await Readable.from(actions).forEach(
      async (action: SetAction) => {
        if (errors.every(isRace)) await this.#write(action).catch((error: unknown) => errors.push(error));
      },
      { concurrency: WRITES_AT_ONCE },
    );
    const refusal = errors.find(
      (error) => error instanceof KubeError && [400, 403, 422].includes(error.status),
    );
    if (refusal) return messageOf(refusal);
    const fault = errors.find((error) => !isRace(error));
    if (fault instanceof Error) throw fault;
    if (errors.length > 0) throw new KubeError(409, 'Conflict', messageOf(errors[0]));
    return undefined;
  }

  async #write(action: SetAction): Promise<void> {
    const { client, instances } = this.#services.cluster;
    if (action.kind === 'create') {
      instances.remember(await client.create(computeInstances, action.manifest));
      return;
    }
    const { member } = action;
    const { uid } = member.metadata;
    const annotate = (annotations: object) =>
      client.patch(computeInstances, member.metadata, { metadata: { uid, annotations } });
    if (action.kind === 'edit') {
      const { metadata, spec } = action.manifest;
      instances.remember(
        await client.replace(computeInstances, {
          ...member,
          metadata: { ...member.metadata, ...metadata },
          spec,
        }),
      );
    } else if (action.kind === 'annotate') {
      instances.remember(await annotate(action.annotations));
    } else {
      await annotate({ [ANNOTATIONS.scaledIn]: 'true' });
      await client.delete(computeInstances, member.metadata, { preconditions: { uid } });
    }
  }

  /** The garbage collector then deletes the members that still name the set as their owner. */
  async #release(writer: StatusWriter<ComputeInstanceSet>, objects: ComputeInstance[]): Promise<Result> {
    const { cluster, crds } = this.#services;
    const set = writer.copy.object;
    // The collector orphans only the members that it has heard of, and then deletes the rest.
    const isOrphaning = set.metadata.finalizers?.includes('orphan') === true;
    if (!isOrphaning && !(await crds.isBeingDeleted(setKind)))
      return release(writer, 'Its members are left to the garbage collector.');
    for (const { metadata } of objects.filter((object) => isMemberOf(set, object))) {
      const ownerReferences = metadata.ownerReferences?.filter(({ uid }) => uid !== set.metadata.uid);
      await unlessNotFound(
        cluster.client.patch(computeInstances, metadata, {
          metadata: { uid: metadata.uid, ownerReferences },
        }),
      );
    }
    return release(writer, 'Its members are left as they are, with no owner.');
  }
}
