/** `drover sandbox`. */
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { messageOf } from '../../kube/errors.ts';
import { CLOUD_NAMES } from '../../sandbox/clouds.ts';
import { exampleFile } from '../package-files.ts';
import { shellLine } from '../shell.ts';
import { Interrupted } from '../signals.ts';
import { withSandbox, type Sandbox } from './sandbox.ts';

/** Slow enough to follow with `kubectl get --watch`. */
const STEP_MS = 500;
/** What a sandbox calls its cluster, user and context. */
const OWN_KUBECONFIG = /^\s+(- )?name: drover-sandbox$/m;

export async function serveSandbox(folder: string, stop: AbortSignal): Promise<void> {
  const dir = await prepare(folder);
  // Scripts wait for this file, so it exists only while the sandbox is ready.
  const kubeconfig = join(dir, 'kubeconfig');
  const withdraw = () => rm(kubeconfig, { force: true });
  if (existsSync(kubeconfig) && !OWN_KUBECONFIG.test(await readFile(kubeconfig, 'utf8'))) {
    throw new Error(`${kubeconfig} is not a sandbox's, and would be overwritten. Choose another --dir.`);
  }

  const options = { dir, signal: stop, stepMs: STEP_MS, controllerManager: true };
  try {
    await withSandbox({ ...options, onClaimed: withdraw, onProgress: console.log }, async (sandbox) => {
      try {
        await writeFile(`${kubeconfig}.new`, sandbox.controlPlane.kubeconfigText, { mode: 0o600 });
        await rename(`${kubeconfig}.new`, kubeconfig);
        console.log(instructions(sandbox, kubeconfig));
        if (!sandbox.signal.aborted) await once(sandbox.signal, 'abort');
        sandbox.signal.throwIfAborted();
      } finally {
        await withdraw();
      }
    });
  } catch (error) {
    if (!(error instanceof Interrupted)) throw error;
    console.log('\nThe sandbox has stopped.');
  }
}

async function prepare(folder: string): Promise<string> {
  if (folder === '') throw new Error('--dir is empty. Name a folder.');
  try {
    await mkdir(folder, { recursive: true });
    return resolve(folder);
  } catch (cause) {
    throw new Error(`Cannot use ${folder} as a folder (${messageOf(cause)}). Choose another --dir.`, {
      cause,
    });
  }
}

function instructions({ controlPlane, operatorLog, remade }: Sandbox, kubeconfig: string): string {
  const earlier = `ComputeInstances from the last start, whose simulated VMs are being made again: ${remade}\n`;
  return `
The sandbox is ready. In another terminal:

  export KUBECONFIG=${shellLine([kubeconfig])}
  alias kubectl=${shellLine([shellLine([controlPlane.kubectl])])}
  kubectl apply -f ${shellLine([exampleFile('openstack')])}
  kubectl get ci --watch

CloudAccounts on simulated clouds: ${CLOUD_NAMES.join(', ')}
The operator's log: ${operatorLog}
${remade > 0 ? earlier : ''}
Ctrl-C stops it. Objects are kept for the next start in this folder; simulated VMs are not.`;
}
