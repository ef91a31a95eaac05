import type { EventRecorder } from '../kube/events.ts';
import type { Clock } from '../runtime/clock.ts';
import type { Logger } from '../runtime/log.ts';
import type { Cluster } from './cluster.ts';
import type { InstalledCrds } from './crds.ts';
import type { Groups } from './groups.ts';
import type { Metrics } from './metrics.ts';
import { Probes } from './probes.ts';

/** What all controllers share. */
export interface Services {
  cluster: Cluster;
  /** Goes into the marker on every VM. */
  clusterId: string;
  crds: InstalledCrds;
  events: EventRecorder;
  groups: Groups;
  probes: Probes;
  isReadyEndpoint: (instanceKey: string) => boolean;
  /** Asked before each reconcile: a process that was frozen may have lost its Lease without having been told. */
  isLeading: () => boolean;
  metrics: Metrics;
  clock: Clock;
  log: Logger;
}
