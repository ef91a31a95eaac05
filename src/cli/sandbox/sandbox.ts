/** Puts a control plane, the simulated clouds and the operator together, and takes them down again. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { destination } from 'pino';
import { crdOf } from '../../api/crd.ts';
import { KINDS } from '../../api/kinds.ts';
import { connect, type KubeClient } from '../../kube/client.ts';
import { systemClock } from '../../runtime/clock.ts';
import { createLogger } from '../../runtime/log.ts';
import { CLOUD_NAMES, SIMULATED_CLOUDS, type CloudName, type SimulatedCloud } from '../../sandbox/clouds.ts';
import {
  startControlPlane,
  type ControlPlane,
  type ControlPlaneOptions,
} from '../../sandbox/control-plane/control-plane.ts';
import { installCrds } from '../../sandbox/control-plane/crds.ts';
import { type OperatorSettings, runOperator } from '../operator.ts';
import { accountReady, installAccount } from './accounts.ts';

export interface SandboxOptions extends ControlPlaneOptions {
  signal: AbortSignal;
  /** The length of each phase of a simulated cloud's work. */
  stepMs: number;
}

export interface Sandbox {
  controlPlane: ControlPlane;
  client: KubeClient;
  clouds: Record<CloudName, SimulatedCloud>;
  operatorLog: string;
  /** How many stored objects lost their VM with the simulator of an earlier start, and get a new one. */
  remade: number;
  /** Aborts with the options' signal, or with the error of a part that has crashed. */
  signal: AbortSignal;
}

/** Calls `use` once every account is Ready. However that or the start ends, nothing is left running. */
export async function withSandbox(
  options: SandboxOptions,
  use: (sandbox: Sandbox) => Promise<void>,
): Promise<void> {
  const crash = new AbortController();
  const signal = AbortSignal.any([options.signal, crash.signal]);
  const cleanups: (() => Promise<void>)[] = [];
  try {
    const controlPlane = await startControlPlane(options);
    cleanups.push(() => controlPlane.stop());
    void controlPlane.crashed.then((error) => crash.abort(error));
    const { kubeconfig } = controlPlane;
    const client = await connect({ kubeconfig });
    cleanups.push(() => client.close());

    options.onProgress?.('Starting the simulated clouds and the operator');
    await installCrds(client, KINDS.map(crdOf));
    const clouds = {} as Sandbox['clouds'];
    let remade = 0;
    for (const name of CLOUD_NAMES) {
      const cloud = (clouds[name] = await SIMULATED_CLOUDS[name](options));
      cleanups.push(cloud.simulator.close);
      remade += await installAccount(client, name, cloud);
    }

    // A simulated guest passes every probe, and its address must not be dialled.
    const guest = createServer((_request, response) => response.end()).listen(0, '127.0.0.1');
    await once(guest, 'listening');
    cleanups.push(async () => {
      await once(guest.close(), 'close');
    });
    const redirectProbe: OperatorSettings['redirectProbe'] = (_address, { status }) =>
      Object.values(clouds).some(({ project }) => project === status?.location?.project)
        ? { host: '127.0.0.1', port: (guest.address() as AddressInfo).port }
        : undefined;

    const operatorLog = join(options.dir, 'operator.log');
    cleanups.push(startOperator({ kubeconfig, redirectProbe }, operatorLog, (error) => crash.abort(error)));
    for (const name of CLOUD_NAMES) await accountReady(client, name, clouds[name], signal);
    await use({ controlPlane, client, clouds, operatorLog, remade, signal });
  } catch (error) {
    // Report the interruption or the crash, not the errors that followed from it.
    signal.throwIfAborted();
    throw error;
  } finally {
    for (const cleanUp of cleanups.reverse()) await cleanUp();
  }
}

/** Gives the function that stops it. */
function startOperator(given: Partial<OperatorSettings>, logFile: string, onCrash: (error: unknown) => void) {
  const stop = new AbortController();
  const log = createLogger('info', destination({ dest: logFile, sync: true }));
  const settings = {
    ...given,
    publishEndpoints: true,
    endpoints: { allowLoopback: true },
    clock: systemClock,
    log,
  };
  const ended = runOperator(settings, stop.signal).catch(onCrash);
  return () => {
    stop.abort();
    return ended;
  };
}
