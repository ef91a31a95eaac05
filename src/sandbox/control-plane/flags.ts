import type { State } from './state.ts';

const CONTROLLERS = [
  'namespace-controller',
  'garbage-collector-controller',
  'serviceaccount-controller',
  'clusterrole-aggregation-controller',
];

export function etcdFlags(state: State, etcdUrl: string): string[] {
  return [
    `--data-dir=${state.etcdData}`,
    `--listen-client-urls=${etcdUrl}`,
    `--advertise-client-urls=${etcdUrl}`,
    '--listen-peer-urls=http://127.0.0.1:0',
    '--unsafe-no-fsync',
    // A lone member still waits out one election when it restarts.
    '--heartbeat-interval=20',
    '--election-timeout=200',
  ];
}

export function apiServerFlags(state: State, etcdUrl: string, port: number): string[] {
  return [
    `--etcd-servers=${etcdUrl}`,
    '--bind-address=127.0.0.1',
    `--secure-port=${port}`,
    `--cert-dir=${state.certificates}`,
    // The endpoint reconciler refuses a loopback address.
    '--advertise-address=127.0.0.1',
    '--endpoint-reconciler-type=none',
    '--service-cluster-ip-range=10.0.0.0/24',
    '--authorization-mode=RBAC',
    `--token-auth-file=${state.tokens}`,
    '--service-account-issuer=https://kubernetes.default.svc',
    `--service-account-key-file=${state.serviceAccountKey}`,
    `--service-account-signing-key-file=${state.serviceAccountKey}`,
    '--profiling=false',
  ];
}

export function controllerManagerFlags(state: State): string[] {
  return [
    `--kubeconfig=${state.kubeconfig}`,
    `--controllers=${CONTROLLERS.join(',')}`,
    '--leader-elect=false',
    '--secure-port=0',
    // Deleting one namespace takes a request or two for each kind; the default allows 20 a second.
    '--kube-api-qps=500',
    '--kube-api-burst=1000',
  ];
}
