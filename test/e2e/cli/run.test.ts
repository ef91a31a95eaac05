import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { expect } from 'chai';
import { PACKAGE_ROOT } from '../../../src/cli/package-files.ts';
import { cloudAccounts } from '../../../src/controller/cluster.ts';
import { namespaces } from '../../../src/kube/resources.ts';
import { kubeconfigWith } from '../../support/kube.ts';
import { sharedCluster, startCluster } from '../../support/cluster.ts';
import { conditionOf } from '../../support/conditions.ts';
import { eventually } from '../../support/eventually.ts';
import { spawnOperator } from '../../support/operators.ts';
import { scenario } from '../../support/scenario.ts';
import { BASIC } from '../../support/world.ts';
import { drover, expectClearError, newFolder } from './installed.ts';

const run = (...args: string[]) => drover(['run', '--listen', '127.0.0.1:0', ...args]);

/** For a test that is a scenario only so that it runs while the first one waits. */
const BARE = { account: false, operator: false, simulator: {} } as const;

/** Accepts connections, and does with each only what it is told. */
async function withListener(onSocket: (socket: Socket) => void, use: (address: string) => Promise<void>) {
  const server = createServer((socket) => onSocket(socket.on('error', () => {}).resume()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  await use(`127.0.0.1:${(server.address() as AddressInfo).port}`).finally(() => server.close());
}

describe('drover run', function () {
  this.timeout(180_000);

  scenario(
    'exits with 0 on SIGTERM while a cloud call hangs',
    { operator: 'process', simulator: {} },
    async (world) => {
      const held = world.cloud.faults.hang(world.cloud.calls.create, { afterActing: true });
      await world.apply('web', BASIC);
      await held.struck;
      expect(await world.stopOperator()).to.equal(0);

      world.startOperator();
      await world.ready('web');
      expect(await world.cloud.vms()).to.have.length(1);
    },
  );

  scenario(
    'refuses loopback endpoints unless told, and marks VMs with the UID of kube-system',
    { operator: false, simulator: {} },
    async (world) => {
      const { cluster, cloud, namespace } = world;
      const args = ['--kubeconfig', cluster.kubeconfig, '--namespace', namespace];
      const logins = () => cloud.simulator!.requests.count({ service: 'identity' });
      const before = logins();
      world.operator = spawnOperator(args, world.logs);
      await world.apply('web', BASIC);
      await world.reason('web', 'AccountNotReady', '--allow-loopback-endpoints');
      const account = () => cluster.client.get(cloudAccounts, world.ref('default'));
      await eventually(async () => expect(conditionOf(await account())?.reason).to.equal('EndpointRefused'));
      expect([logins(), cloud.requests.count()]).to.deep.equal([before, 0]);
      expect(await world.stopOperator('SIGINT')).to.equal(0);

      world.operator = spawnOperator([...args, '--allow-loopback-endpoints'], world.logs);
      const { id } = await world.ready('web');
      const { uid } = (await cluster.client.get(namespaces, { name: 'kube-system' }))!.metadata;
      expect((await cloud.server(id)).metadata['drover-cluster']).to.equal(uid);
      expect((await account())!.status!.clusterId).to.equal(uid);
    },
  );

  scenario('is healthy at once, ready only once the CRDs are applied, and logs JSON', BARE, async () => {
    const cluster = await startCluster({ controllerManager: false });
    const operator = await run('--kubeconfig', cluster.kubeconfig);
    try {
      await operator.printed('Is the CustomResourceDefinition installed?');
      const lines = () =>
        operator.stdout
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line));
      const { port } = lines().find(({ address }) => address).address;
      const probe = async (path: string) => (await fetch(`http://127.0.0.1:${port}${path}`)).status;
      expect([await probe('/healthz'), await probe('/readyz'), await probe('/')]).to.deep.equal([
        200, 503, 404,
      ]);

      expect(
        (await cluster.kubectl(['apply', '--server-side', '-f', join(PACKAGE_ROOT, 'crds')])).code,
      ).to.equal(0);
      await eventually(async () => expect(await probe('/readyz')).to.equal(200));
      await operator.printed('Drover is running');

      expect([await operator.stop(), operator.stderr]).to.deep.equal([0, '']);
      for (const line of lines()) expect(line).to.include.keys('level', 'time', 'msg');
      expect(lines().at(-1)).to.include({ level: 'info', msg: 'Stopped' });
    } finally {
      await operator.stop('SIGKILL');
      await cluster.stop();
    }
  });

  scenario('says what is wrong with a kubeconfig', BARE, async ({ cluster: { controlPlane } }) => {
    const dir = await newFolder();
    await writeFile(join(dir, 'broken'), 'clusters: [\n');
    await withListener(
      (socket) => socket.destroy(),
      async (address) => {
        const cases = [
          [join(dir, 'missing'), /Cannot read the kubeconfig .*missing.*no such file/],
          [join(dir, 'broken'), 'is not valid YAML'],
          [await kubeconfigWith(controlPlane, dir, { user: { token: 'wrong' } }), 'refused the credentials'],
          [await kubeconfigWith(controlPlane, dir, { cluster: { server: `https://${address}` } }), address],
        ] as const;
        await Promise.all(
          cases.map(async ([file, words]) => expectClearError(await run('--kubeconfig', file), words)),
        );
      },
    );
  });

  it('names a bad flag', async () => {
    const cases = [
      [['--listen', '8080'], 'Give HOST:PORT'],
      [['--log-level', 'loud'], 'error, warn, info, debug, trace'],
      [['--cluster-id', 'My Cluster'], /--cluster-id.*lower-case/],
      [['--allowed-endpoints', '10.0.0.0/99'], /--allowed-endpoints.*10\.0\.0\.0\/99/],
      [['--kubeconfg', 'x'], 'Did you mean --kubeconfig?'],
    ] as const;
    await Promise.all(cases.map(async ([args, words]) => expectClearError(await run(...args), words)));
  });

  it('says that its port is in use', async () => {
    const { kubeconfig } = await sharedCluster();
    await withListener(
      (socket) => socket.destroy(),
      async (address) =>
        expectClearError(
          await run('--kubeconfig', kubeconfig, '--listen', address),
          `Cannot listen on ${address}`,
        ),
    );
  });

  it('exits with 0 on SIGTERM while it waits for an API server that says nothing', async () => {
    const { controlPlane, dir } = await sharedCluster();
    let connections = 0;
    await withListener(
      () => connections++,
      async (address) => {
        const kubeconfig = await kubeconfigWith(controlPlane, dir, {
          cluster: { server: `http://${address}` },
        });
        const operator = await run('--kubeconfig', kubeconfig);
        await eventually(() => expect(connections).to.be.above(0));
        expect([await operator.stop(), operator.stderr]).to.deep.equal([0, '']);
      },
    );
  });
});
