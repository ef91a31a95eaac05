import { setTimeout as delay } from 'node:timers/promises';
import type { KubeClient } from '../../kube/client.ts';
import { KubeError } from '../../kube/errors.ts';
import { customResourceDefinitions, type CustomResourceDefinition } from '../../kube/resources.ts';

const SERVED_WITHIN_MS = 30_000;
const POLL_EVERY_MS = 25;

/** Applies the CRDs, and resolves once they are established and kubectl can discover them. */
export async function installCrds(
  client: KubeClient,
  manifests: readonly { metadata: { name: string } }[],
): Promise<void> {
  await Promise.all(
    manifests.map(async (manifest) => {
      const { metadata } = await client.apply(customResourceDefinitions, manifest);
      const deadline = Date.now() + SERVED_WITHIN_MS;
      for (;;) {
        const obstacle = await findObstacle(client, metadata.name);
        if (!obstacle) return;
        if (Date.now() > deadline) throw new Error(`The CRD ${metadata.name} is not served: ${obstacle}.`);
        await delay(POLL_EVERY_MS);
      }
    }),
  );
}

async function findObstacle(client: KubeClient, name: string): Promise<string | undefined> {
  const crd = await client.get(customResourceDefinitions, { name });
  if (!crd) throw new Error(`The CRD ${name} was deleted while it was being installed.`);
  const condition = (type: string) => crd.status?.conditions?.find((candidate) => candidate.type === type);

  const names = condition('NamesAccepted');
  if (names?.status === 'False')
    throw new Error(`The CRD ${name} clashes with another: ${names.message ?? ''}.`);
  if (condition('Established')?.status !== 'True') return 'it is not established';
  return (await isDiscoverable(client, crd)) ? undefined : 'discovery does not list it';
}

async function isDiscoverable(client: KubeClient, { spec }: CustomResourceDefinition): Promise<boolean> {
  const version = spec.versions.find(({ served }) => served);
  if (!version) return true;
  try {
    const text = await client.getText(`/apis/${spec.group}/${version.name}`);
    const { resources } = JSON.parse(text) as { resources: { name: string }[] };
    return resources.some(({ name }) => name === spec.names.plural);
  } catch (error) {
    if (error instanceof KubeError && error.status === 404) return false;
    throw error;
  }
}
