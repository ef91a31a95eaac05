/** Gathers what the decision on a ComputeInstanceSnapshot depends on, from the caches. */
import type { CloudAccount, ComputeInstance, ComputeInstanceSnapshot } from '../../api/kinds.ts';
import { keyOf } from '../../kube/resources.ts';
import { policyOf } from '../../plan/policy.ts';
import type { SnapshotSituation } from '../../plan/snapshots/decide.ts';
import type { PlacedSnapshot } from '../../plan/snapshots/placement.ts';
import { isRestoring } from '../../plan/snapshots/restore.ts';
import { accountKeyOf, Cluster, instanceKeyOf, keysIn } from '../cluster.ts';
import { isRequested } from '../instance/annotations.ts';
import { markerHashOf } from '../instance/context.ts';
import type { Services } from '../services.ts';
import { WorkingCopy } from '../shared/working-copy.ts';
import { SnapshotListing } from './inventory.ts';

/** The object that a snapshot of this name and time belongs to now. */
function instanceOf(
  cluster: Cluster,
  key: string,
  accountKey: string,
  takenAt: string | undefined,
): ComputeInstance | undefined {
  const successor = cluster.instancesAt(cluster.successorsOf(key)).find(({ metadata, status }) => {
    const { from, at = '' } = status?.binding?.renamed ?? {};
    return keysIn(metadata, from).includes(key) && Date.parse(takenAt ?? '') <= Date.parse(at);
  });
  return [successor, cluster.instances.get(key)].find((each) => each && accountKeyOf(each) === accountKey);
}

export function situationOf(
  { cluster, clusterId, clock }: Services,
  copy: WorkingCopy<ComputeInstanceSnapshot>,
  account: CloudAccount,
  listing: SnapshotListing,
  canMark: boolean,
): SnapshotSituation {
  const { key, object, status } = copy;
  const { namespace } = object.metadata;
  const accountKey = keyOf(account.metadata);
  const isAbandoned = ({ id, instance }: PlacedSnapshot) =>
    cluster.instances.get(keyOf({ namespace, name: instance }))?.status?.abandonedSnapshots?.includes(id);
  const snapshot = listing.ofObject(object).find((each) => !isAbandoned(each));
  const instanceKey = instanceKeyOf(object);
  const instance = instanceOf(cluster, instanceKey, accountKey, snapshot?.takenAt ?? status.takenAt);
  const schedule = instance && policyOf(instance.spec, account.spec.defaults, false).snapshotSchedule;
  return {
    object,
    status,
    snapshot,
    siblings: keysIn(object.metadata, instance?.metadata.name, snapshot?.instance)
      .flatMap((each) => listing.ofInstance(each))
      .filter((each) => !isAbandoned(each)),
    instance,
    owner: instance && { instance: markerHashOf(instance, account), namespace, cluster: clusterId },
    schedule,
    heldBy: cluster.instancesAt(cluster.instancesOfSnapshot(key)).find(isRestoring)?.metadata.name,
    canMark,
    isRetried: isRequested(copy, 'reconcileAt'),
    wallTime: clock.wall(),
  };
}
