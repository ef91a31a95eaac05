import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { Client } from 'undici';
import { connect } from '../../kube/client.ts';
import { messageOf } from '../../kube/errors.ts';
import { findBinaries, type Binaries } from './binaries.ts';
import { apiServerFlags, controllerManagerFlags, etcdFlags } from './flags.ts';
import { Programs } from './programs.ts';
import { openState, writeKubeconfig, type State } from './state.ts';

export interface ControlPlaneOptions {
  /** Data and logs go in its subfolder control-plane/. Objects stored there earlier are served again. */
  dir: string;
  onProgress?: (message: string) => void;
  /** Runs once it is certain that no other control plane uses `dir`, before any program starts. */
  onClaimed?: () => Promise<void>;
  /** Cancels the start. Once started, only `stop` or the end of this process ends the control plane. */
  signal?: AbortSignal;
  /**
   * Also runs kube-controller-manager, without which a deleted namespace never goes away and owners
   * leave their dependents behind. Skipped where it is not installed. Default: false.
   */
  controllerManager?: boolean;
  /** Added to kube-apiserver's own, which they override. */
  apiServerFlags?: string[];
  /** Default: what `findBinaries` gives. */
  binaries?: Binaries;
}

export interface ControlPlane {
  /** The path of an administrator's kubeconfig. */
  kubeconfig: string;
  kubeconfigText: string;
  /** The path of the kubectl that matches the server. */
  kubectl: string;
  server: string;
  etcdUrl: string;
  hasControllerManager: boolean;
  /** Resolves if a program ends unasked, with the end of its log. */
  crashed: Promise<Error>;
  /** Kills the API server and starts it again, with the same address and credentials. */
  restartApiServer(): Promise<void>;
  stop(): Promise<void>;
}

const PROBE_TIMEOUT_MS = 5000;

/** Starts a real etcd and kube-apiserver on free loopback ports, and resolves once they serve. */
export async function startControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  try {
    return await startOnFreePorts(options);
  } catch (error) {
    // A port that was free can be taken by any connection on the machine before the program binds it.
    if (!messageOf(error).includes('address already in use')) throw error;
    return startOnFreePorts(options);
  }
}

async function startOnFreePorts(options: ControlPlaneOptions): Promise<ControlPlane> {
  const { dir, onProgress, signal } = options;
  signal?.throwIfAborted();
  const binaries = options.binaries ?? (await findBinaries({ onProgress, signal }));
  const controllerManager = options.controllerManager ? binaries.kubeControllerManager : undefined;
  const [etcdPort, apiPort] = await twoFreePorts();
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  const server = `https://127.0.0.1:${apiPort}`;
  const state = await openState(dir);
  const programs = new Programs(state);

  const flags = [...apiServerFlags(state, etcdUrl, apiPort), ...(options.apiServerFlags ?? [])];
  let kubeconfigText = '';
  const startApiServer = (cancel?: AbortSignal) =>
    programs.start('kube-apiserver', binaries.kubeApiserver, flags, {
      signal: cancel,
      async probe() {
        const text = kubeconfigText || (await writeKubeconfig(state, server));
        await expectServed(
          state,
          ['/readyz', '/api/v1/namespaces/default', '/api/v1/namespaces/kube-system'],
          cancel,
        );
        kubeconfigText = text;
      },
    });

  try {
    await options.onClaimed?.();
    onProgress?.('Starting etcd and kube-apiserver');
    await programs.start('etcd', binaries.etcd, etcdFlags(state, etcdUrl), {
      signal,
      env: etcdEnvironment(),
      probe: () => expectEtcdHealthy(etcdUrl),
    });
    await startApiServer(signal);
    if (controllerManager) {
      onProgress?.('Starting kube-controller-manager');
      await programs.start('kube-controller-manager', controllerManager, controllerManagerFlags(state), {
        signal,
        // Making this account is among the first things it does.
        probe: () => expectServed(state, ['/api/v1/namespaces/default/serviceaccounts/default'], signal),
      });
    } else if (options.controllerManager) {
      onProgress?.('kube-controller-manager is not installed, so deleted namespaces will stay Terminating');
    }
    signal?.throwIfAborted();
  } catch (error) {
    await programs.stopAll();
    throw error;
  }

  return {
    kubeconfig: state.kubeconfig,
    kubeconfigText,
    kubectl: binaries.kubectl,
    server,
    etcdUrl,
    hasControllerManager: controllerManager !== undefined,
    crashed: programs.crashed,
    async restartApiServer() {
      await programs.stop('kube-apiserver');
      await startApiServer();
    },
    stop: () => programs.stopAll(),
  };
}

/** etcd refuses to start if an ETCD_ variable repeats a flag, and 3.4 on Arm unless it is told to. */
function etcdEnvironment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('ETCD_'));
  return {
    ...Object.fromEntries(inherited),
    ...(process.arch === 'arm64' && { ETCD_UNSUPPORTED_ARCH: 'arm64' }),
  };
}

async function expectEtcdHealthy(etcdUrl: string): Promise<void> {
  const client = new Client(etcdUrl, { headersTimeout: PROBE_TIMEOUT_MS });
  try {
    const { statusCode, body } = await client.request({ method: 'GET', path: '/health' });
    await body.dump();
    if (statusCode !== 200) throw new Error(`/health gave HTTP ${statusCode}`);
  } finally {
    await client.destroy();
  }
}

async function expectServed({ kubeconfig }: State, paths: string[], signal?: AbortSignal): Promise<void> {
  const client = await connect({ kubeconfig, timeoutMs: PROBE_TIMEOUT_MS });
  try {
    for (const path of paths) await client.getText(path, signal);
  } finally {
    await client.close();
  }
}

/** Both are held at once, so that they differ. */
async function twoFreePorts(): Promise<[number, number]> {
  const servers = [createServer(), createServer()] as const;
  await Promise.all(servers.map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  const ports = servers.map((server) => (server.address() as AddressInfo).port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports as [number, number];
}
