import type { OperatorSettings } from '../../src/cli/operator.ts';
import { clusterWithCrds } from './crds.ts';
import type { Cluster } from './cluster.ts';

/** Where a world lives, and how its operator is started there. */
export interface Installation {
  cluster: Cluster;
  /** Also the operator's cluster id. */
  namespace: string;
  /** For `drover run` as a process. */
  args: string[];
  /** The same, for an operator in this process. */
  settings: Omit<OperatorSettings, 'clock' | 'log'>;
  /** Called last, with the operator's log, if the test has passed. */
  close?(logs: string[]): Promise<void>;
}

let withCrds: Promise<Cluster> | undefined;

/** The default: an administrator's kubeconfig, and one namespace of the cluster that all tests share. */
export async function installAsAdministrator(ownCluster?: Cluster, name?: string): Promise<Installation> {
  const cluster = ownCluster ?? (await (withCrds ??= clusterWithCrds()));
  const { kubeconfig } = cluster;
  const namespace = await cluster.newNamespace(name);
  const scope = ['--namespace', namespace, '--cluster-id', namespace];
  return {
    cluster,
    namespace,
    args: ['--kubeconfig', kubeconfig, ...scope, '--allow-loopback-endpoints', '--log-level', 'debug'],
    settings: { kubeconfig, namespace, clusterId: namespace, endpoints: { allowLoopback: true } },
  };
}
