import { crdOf } from '../../../src/api/crd.ts';
import { KINDS } from '../../../src/api/kinds.ts';
import { cloudAccounts } from '../../../src/controller/cluster.ts';
import { secrets } from '../../../src/kube/resources.ts';
import { installCrds } from '../../../src/sandbox/control-plane/crds.ts';
import type { Json } from '../../support/json.ts';
import { startCluster } from '../../support/cluster.ts';
import { World } from '../../support/world.ts';

export interface Landlord {
  /** For a tenant's spec. */
  accountRef: { namespace: string; name: string };
  allow(...namespaces: string[]): Promise<Json>;
  account(): Promise<Json>;
}

/** Gives the function that declares a test in which the world's namespace is a tenant in another's account. */
export function tenantScenarios() {
  // An operator that serves every namespace cannot share a cluster with those of other tests.
  let cluster;
  before(async () => {
    cluster = await startCluster({ controllerManager: false });
    await installCrds(cluster.client, KINDS.map(crdOf));
  });
  after(() => cluster?.stop());

  return (title: string, play: (world: World, landlord: Landlord) => Promise<unknown>) =>
    it(title, async () => {
      const { client } = cluster;
      const world = await World.start({ cluster, operator: false });
      const metadata = { namespace: await cluster.newNamespace(), name: 'shared' };
      const { spec } = await client.get(cloudAccounts, world.ref('default'));
      const { data } = await client.get(secrets, world.ref('cloud'));
      await client.create(secrets, { metadata: { ...metadata, name: 'cloud' }, data });
      const allow = (...allowedNamespaces: string[]) =>
        client.apply(cloudAccounts, { metadata, spec: { ...spec, allowedNamespaces } });
      await allow(world.namespace);
      world.startOperator({ namespace: undefined });

      let hasPassed = false;
      try {
        await play(world, {
          accountRef: metadata,
          allow,
          account: () => client.get(cloudAccounts, metadata),
        });
        hasPassed = true;
      } finally {
        await world.close(hasPassed);
        for (const ref of [metadata, world.ref('default')]) {
          await client.patch(cloudAccounts, ref, { metadata: { finalizers: null } });
          await client.delete(cloudAccounts, ref);
        }
      }
    }).timeout(600_000);
}
