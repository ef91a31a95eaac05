import type { KubeClient } from '../kube/client.ts';
import { messageOf } from '../kube/errors.ts';
import { namespaces } from '../kube/resources.ts';

export async function readClusterId(client: KubeClient): Promise<string> {
  try {
    const namespace = await client.get(namespaces, { name: 'kube-system' });
    if (namespace) return namespace.metadata.uid;
    throw new Error('it does not exist');
  } catch (cause) {
    throw new Error(
      `Cannot read the namespace kube-system, whose UID is the default --cluster-id: ${messageOf(cause)}`,
      { cause },
    );
  }
}
