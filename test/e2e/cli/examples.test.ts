import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import { PACKAGE_ROOT } from '../../../src/cli/package-files.ts';
import { findBinaries } from '../../../src/sandbox/control-plane/binaries.ts';
import { drover, execute, newFolder } from './installed.ts';

const EXAMPLES = join(PACKAGE_ROOT, 'examples');

describe('the examples', () => {
  it('all become Ready in the sandbox', async () => {
    const dir = await newFolder();
    const program = (await findBinaries()).kubectl;
    const env = { ...process.env, KUBECONFIG: join(dir, 'kubeconfig'), KUBECACHEDIR: join(dir, 'cache') };
    const kubectl = async (...args: string[]) => (await execute(program, args, { env })).stdout;
    // account.yaml leads to a real cloud, so it is only ever validated.
    const files = (await readdir(EXAMPLES)).filter((file) => !['account.yaml', 'sets'].includes(file));

    const sandbox = await drover(['sandbox', '--dir', dir]);
    try {
      await sandbox.printed('Ctrl-C');
      await kubectl('apply', ...files.flatMap((file) => ['-f', join(EXAMPLES, file)]));
      await kubectl('wait', 'ci', '--all', '--for=condition=Ready', '--timeout=90s');
      const { items } = JSON.parse(await kubectl('get', 'ci', '-o', 'json'));
      const statusOf = (name: string) => items.find(({ metadata }) => metadata.name === name).status;

      expect(items).to.have.length(files.length);
      expect(statusOf('db-1').disks.map(({ sizeGiB }) => sizeGiB)).to.deep.equal([20, 100]);
      const { address, networkInterfaces } = statusOf('web-2');
      expect(networkInterfaces).to.have.length(2);
      expect(networkInterfaces.map(({ publicIP }) => publicIP)).to.include(address);
      for (const name of ['gce-web-1', 'yandex-web-1'])
        expect(
          statusOf(name).disks.map(({ sizeGiB }) => sizeGiB),
          name,
        ).to.deep.equal([20, 50]);

      await kubectl('apply', '-f', join(EXAMPLES, 'sets'));
      await kubectl('wait', 'ciset', '--all', '--for=condition=Ready', '--timeout=90s');
      await kubectl(
        'wait',
        'endpointslice/shop-drover-ipv4-0',
        '--for=jsonpath={.endpoints[2].conditions.ready}=true',
      );
    } finally {
      await sandbox.stop();
    }
  }).timeout(180_000);
});
