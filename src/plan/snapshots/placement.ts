/** Whose a snapshot is. An object reaches only those of its own namespace, cluster and fleet. */
import { DEFAULT_FLEET } from '../../api/account.ts';
import type { InstanceStatus } from '../../api/instance-status.ts';
import type { CloudAccount, ComputeInstance, ComputeInstanceSnapshot } from '../../api/kinds.ts';
import { CAUSE_LABEL, FINALIZERS } from '../../api/names.ts';
import { instanceHash, standsFor } from '../owner.ts';
import { objectNamesOf, type Snapshot } from './model.ts';

export interface PlacedSnapshot extends Snapshot {
  instance: string;
}

/**
 * Those of this cluster and account, with the names that a marker with little room has only as hashes. `objects` gives the
 * account's ComputeInstances.
 */
export function snapshotsOfAccount(
  all: Snapshot[],
  { metadata, spec }: CloudAccount,
  cluster: string,
  objects: () => ComputeInstance[],
): PlacedSnapshot[] {
  const admitted = [metadata.namespace, ...(spec.allowedNamespaces ?? [])];
  const place = (snapshot: Snapshot, namespace: string): PlacedSnapshot[] => {
    const words = snapshot.name.split('-');
    const names =
      snapshot.instance === undefined
        ? [
            ...words.map((_, end) => words.slice(0, end).join('-')),
            ...objects().map((object) => object.metadata.name),
          ]
        : [snapshot.instance];
    const hash = snapshot.owner.instance;
    const instance = names.find(
      (name) => instanceHash(spec.fleet ?? DEFAULT_FLEET, namespace, name) === hash,
    );
    return instance === undefined
      ? []
      : [{ ...snapshot, instance, owner: { instance: hash, namespace, cluster } }];
  };
  return all
    .filter(({ owner }) => standsFor(owner.cluster, cluster))
    .flatMap((snapshot) =>
      admitted
        .filter((namespace) => ['', namespace].includes(snapshot.owner.namespace))
        .flatMap((namespace) => place(snapshot, namespace)),
    );
}

/** A user's object first looks for copies with its name, as after the loss of a cluster. */
export function standsForSnapshot(
  { metadata, spec, status }: ComputeInstanceSnapshot,
  snapshot: PlacedSnapshot,
): boolean {
  if (metadata.namespace !== snapshot.owner.namespace) return false;
  if (status?.id !== undefined) return status.id === snapshot.id;
  return (
    objectNamesOf(snapshot).includes(metadata.name) &&
    [snapshot.instance, snapshot.formerInstance].includes(spec.instance)
  );
}

/** The object that mirrors a snapshot. It has no owner and none of the instance's labels, so no prune reaches it. */
export function objectFor({ owner, instance, cause, keepFor, consistency }: PlacedSnapshot, name: string) {
  return {
    metadata: {
      namespace: owner.namespace,
      name,
      labels: { [CAUSE_LABEL]: cause },
      finalizers: [FINALIZERS.copies],
    },
    spec: { instance, keepFor, consistency: consistency === 'Stopped' ? consistency : undefined },
  };
}

/** Its operation has copies yet to make. */
export function snapshotInFlight({ operation }: InstanceStatus = {}): string | undefined {
  return operation?.steps.slice(operation.cursor).some(({ copies }) => copies)
    ? operation.snapshot?.id
    : undefined;
}
