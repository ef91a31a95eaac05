import { DEFAULT_FLEET } from '../api/account.ts';
import type { CloudAccount } from '../api/kinds.ts';
import { claimsOf } from '../controller/account/leftovers.ts';
import { accountKeyOf, cloudAccounts, computeInstances } from '../controller/cluster.ts';
import type { KubeClient } from '../kube/client.ts';
import { KubeError } from '../kube/errors.ts';
import { keyOf } from '../kube/resources.ts';
import type { MarkedResource } from '../plan/cloud.ts';
import { formerName, leftoversAmong } from '../plan/leftovers.ts';
import { warn } from './output/terminal.ts';

/** Finds an account's leftovers for a command. */
export interface Leftover extends MarkedResource {
  /** Unset if the marker's hash fits no name that the cloud shows. */
  objectName: string | undefined;
}

/** Someone who may not list every namespace can judge only the account's own. */
async function readClaims(client: KubeClient, account: CloudAccount) {
  const read = async (namespace?: string) => {
    const [objects, accounts] = await Promise.all([
      client.list(computeInstances, { namespace }),
      client.list(cloudAccounts, { namespace }),
    ]);
    const byKey = new Map(accounts.map((each) => [keyOf(each.metadata), each]));
    return { namespace, claims: claimsOf(objects, (object) => byKey.get(accountKeyOf(object))) };
  };
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof KubeError) || error.status !== 403) throw error;
    const { namespace } = account.metadata;
    warn(
      `You may not list all namespaces, so only what ${namespace} has left behind is taken for a leftover.`,
    );
    return read(namespace);
  }
}

/** Call it after `resources` were listed, so that an object which is made meanwhile is not missed. */
export async function leftoversOf(
  client: KubeClient,
  account: CloudAccount,
  clusterId: string,
  resources: MarkedResource[],
): Promise<Leftover[]> {
  if (resources.length === 0) return [];
  const { claims, namespace } = await readClaims(client, account);
  const leftovers = leftoversAmong(resources, clusterId, claims, namespace);
  const fleet = account.spec.fleet ?? DEFAULT_FLEET;
  return leftovers.map((each) => ({ ...each, objectName: formerName(each.owner, fleet, leftovers) }));
}
