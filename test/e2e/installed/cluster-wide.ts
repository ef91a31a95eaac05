// With `mocha --require` of this file, each world gets a release that serves all namespaces.
// Its operator would meddle in any other world, so worlds that run at once each borrow a cluster.
import { KINDS } from '../../../src/api/kinds.ts';
import { cloudAccounts } from '../../../src/controller/cluster.ts';
import { unlessNotFound } from '../../../src/kube/errors.ts';
import { installCrds } from '../../../src/sandbox/control-plane/crds.ts';
import { shippedCrd } from '../../support/crds.ts';
import { startCluster, type Cluster } from '../../support/cluster.ts';
import { World } from '../../support/world.ts';
import { installChart } from './install.ts';

const started: ReturnType<typeof startCluster>[] = [];
const idle: Cluster[] = [];

async function newCluster() {
  const cluster = await started[started.push(startCluster()) - 1];
  await installCrds(cluster.client, await Promise.all(KINDS.map(shippedCrd)));
  return cluster;
}

/** Or the next operator would call a simulator that is gone. */
async function removeAccounts({ client }: Cluster) {
  for (const { metadata } of await client.list(cloudAccounts)) {
    await client.delete(cloudAccounts, metadata);
    await unlessNotFound(client.patch(cloudAccounts, metadata, { metadata: { finalizers: null } }));
  }
}

World.install = async (own) => {
  if (own) return installChart(own, 'cluster');
  const cluster = idle.pop() ?? (await newCluster());
  const installation = await installChart(cluster, 'cluster');
  return {
    ...installation,
    async close(logs) {
      await installation.close(logs);
      await removeAccounts(cluster);
      idle.push(cluster);
    },
  };
};

export async function mochaGlobalTeardown() {
  await Promise.allSettled(started.map(async (cluster) => (await cluster).stop()));
}
