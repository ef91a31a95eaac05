/** For the metrics: how old the newest complete snapshot is of each VM that has a schedule. */
import type { ComputeInstance } from '../../api/kinds.ts';
import { policyFaults } from '../../api/timing.ts';
import { keyOf } from '../../kube/resources.ts';
import { maxAgeMs, newestOf } from '../../plan/snapshots/retention.ts';
import { Cluster } from '../cluster.ts';
import type { GaugeValues } from '../metrics.ts';

/** A VM that has none counts from its creation. */
export function snapshotAges(
  cluster: Cluster,
  instances: ComputeInstance[],
  now: number,
): GaugeValues['snapshotAges'] {
  return instances.flatMap((instance) => {
    const { metadata, spec, status } = instance;
    const defaults = cluster.accountOf(instance)?.spec.defaults;
    const schedule = spec.snapshots?.schedule ?? defaults?.snapshots?.schedule;
    if (!schedule || spec.mode === 'Observe' || policyFaults('spec', { snapshots: { schedule } }).length > 0)
      return [];
    const since = newestOf(cluster.snapshotsOf(keyOf(metadata)))?.status?.takenAt ?? status?.createdAt;
    if (since === undefined) return [];
    return [
      {
        namespace: metadata.namespace,
        name: metadata.name,
        ageMs: now - Date.parse(since),
        maxAgeMs: maxAgeMs(schedule, now),
      },
    ];
  });
}
