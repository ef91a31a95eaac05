import { expect } from 'chai';
import { runCommand, settingsOf } from '../../../src/cli/run.ts';
import type { Cluster } from '../../support/cluster.ts';
import type { Installation } from '../../support/installation.ts';
import { argsOfPod, FOR_SIMULATOR, release } from '../chart/release.ts';

/** A release for one world, whose operator has the Deployment's arguments and its token, and no more. */
export async function installChart(
  cluster: Cluster,
  scope: 'cluster' | 'namespace',
): Promise<Required<Installation>> {
  const namespace = await cluster.newNamespace();
  const home = `${namespace}-operator`;
  await release(cluster, home, {
    ...FOR_SIMULATOR,
    clusterId: namespace,
    watchNamespace: scope === 'namespace' ? namespace : '',
    crds: { install: false },
    logLevel: 'debug',
    publishEndpoints: true,
  });
  const args = await argsOfPod(cluster, home);

  const command = runCommand().action(() => {});
  const settings = settingsOf(command.parse(args, { from: 'user' }).opts());
  return {
    cluster,
    namespace,
    args,
    settings,
    async close(logs) {
      const refusals = logs.filter((line) => line.includes('system:serviceaccount:'));
      expect(refusals, 'calls that RBAC refused').to.deep.equal([]);
    },
  };
}
