/** The CloudAccounts of a sandbox's simulated clouds. */
import { GROUP } from '../../api/names.ts';
import { cloudAccounts, computeInstances } from '../../controller/cluster.ts';
import type { KubeClient } from '../../kube/client.ts';
import { secrets } from '../../kube/resources.ts';
import { readyIn } from '../../plan/conditions.ts';
import { sleep, systemClock } from '../../runtime/clock.ts';
import type { SimulatedCloud } from '../../sandbox/clouds.ts';

const NAMESPACE = 'default';
/** On a simulated cloud's Secret, for the next start. */
const PROJECT_ANNOTATION = `${GROUP}/simulated-project`;
const READY_WITHIN_MS = 60_000;
const POLL_EVERY_MS = 50;

/** Call it before the operator runs. Gives the number of objects whose VM went with an earlier simulator. */
export async function installAccount(
  client: KubeClient,
  name: string,
  { account, secret, project }: SimulatedCloud,
): Promise<number> {
  const metadata = { namespace: NAMESPACE, name };
  const earlier = (await client.get(secrets, metadata))?.metadata.annotations?.[PROJECT_ANNOTATION];
  const forgotten = earlier === undefined ? 0 : await forgetVms(client, earlier);

  const files = Object.entries(secret).map(
    ([key, text]) => [key, Buffer.from(text).toString('base64')] as const,
  );
  await client.apply(secrets, {
    metadata: { ...metadata, annotations: { [PROJECT_ANNOTATION]: project } },
    data: Object.fromEntries(files),
  });
  await client.apply(cloudAccounts, {
    metadata,
    spec: { ...account, credentials: { secretRef: { name } }, syncInterval: '1s' },
  });
  return forgotten;
}

/**
 * With no status, an object gets a new VM, where it would otherwise stall as AccountChanged.
 * Objects on any other project are left alone: they may have real VMs.
 */
async function forgetVms(client: KubeClient, project: string): Promise<number> {
  const instances = await client.list(computeInstances);
  const bereft = instances.filter(
    ({ status }) => (status?.location ?? status?.operation?.location)?.project === project,
  );
  for (const instance of bereft) await client.replaceStatus(computeInstances, { ...instance, status: {} });
  return bereft.length;
}

/** The project tells this start's status from an earlier one's. */
export async function accountReady(
  client: KubeClient,
  name: string,
  { project }: SimulatedCloud,
  signal: AbortSignal,
): Promise<void> {
  const deadline = Date.now() + READY_WITHIN_MS;
  for (;;) {
    signal.throwIfAborted();
    const status = (await client.get(cloudAccounts, { namespace: NAMESPACE, name }))?.status;
    const ready = readyIn(status?.conditions);
    if (ready?.status === 'True' && status?.project === project) return;
    if (Date.now() > deadline) {
      const cause = ready?.status === 'False' ? ready.message : 'The operator has not reported on it.';
      throw new Error(`The CloudAccount ${name} did not get ready. ${cause}`);
    }
    await sleep(systemClock, POLL_EVERY_MS, signal);
  }
}
