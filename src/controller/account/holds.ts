/**
 * Keeps an account and its Secret while a ComputeInstance names them. A namespace deletes all of its
 * objects at once, and without these the VMs could not be deleted.
 */
import type { CloudAccount } from '../../api/kinds.ts';
import { FINALIZERS } from '../../api/names.ts';
import type { KubeClient } from '../../kube/client.ts';
import { addFinalizer, removeFinalizer } from '../../kube/finalizers.ts';
import type { Informer } from '../../kube/informer.ts';
import { secrets, type KubeObject, type Resource } from '../../kube/resources.ts';
import { cloudAccounts, type Cluster } from '../cluster.ts';

/** An object that is already being deleted takes no new finalizer. */
function lacksHold({ metadata }: KubeObject): boolean {
  return metadata.deletionTimestamp === undefined && !metadata.finalizers?.includes(FINALIZERS.inUse);
}

/** Nothing is made in a cloud before this holds. */
export function isHeld(cluster: Cluster, account: CloudAccount): boolean {
  const secret = cluster.secretOf(account);
  return !lacksHold(account) && !(secret && lacksHold(secret));
}

async function setHold<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  cache: Informer<T>,
  key: string,
  isInUse: boolean,
): Promise<void> {
  const object = cache.get(key);
  if (!object || (isInUse && !lacksHold(object))) return;
  const updated = await (isInUse ? addFinalizer : removeFinalizer)(
    client,
    resource,
    object,
    FINALIZERS.inUse,
  );
  if (updated && updated !== object) cache.remember(updated);
}

export function holdAccount(cluster: Cluster, key: string): Promise<void> {
  return setHold(cluster.client, cloudAccounts, cluster.accounts, key, cluster.isInUse(key));
}

export function holdSecret(cluster: Cluster, key: string): Promise<void> {
  const isInUse = [...cluster.accountsOfSecret(key)].some((account) => cluster.isInUse(account));
  return setHold(cluster.client, secrets, cluster.secrets, key, isInUse);
}
