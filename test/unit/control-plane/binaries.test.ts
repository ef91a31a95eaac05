import { expect } from 'chai';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, utimes, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { findBinaries } from '../../../src/sandbox/control-plane/binaries.ts';
import { envtestRelease } from '../../../src/sandbox/control-plane/envtest.ts';
import { rejection, until } from '../../support/kube.ts';
import { processesMentioning } from '../../support/processes.ts';

const REQUIRED = ['etcd', 'kube-apiserver', 'kubectl'];

describe('findBinaries', () => {
  let dir, cache, server, envtest, archive, downloads;

  async function programs(folder, names, script = '') {
    await mkdir(join(dir, folder), { recursive: true });
    for (const name of names)
      await writeFile(join(dir, folder, name), `#!/bin/sh\n${script}`, { mode: 0o755 });
    return join(dir, folder);
  }
  const find = (env = {}, options = {}) =>
    findBinaries({ env: { DROVER_CACHE_DIR: cache, ...env }, envtest, ...options });

  beforeEach(async () => {
    dir = await mkdtemp(join(tmpdir(), 'drover-binaries-'));
    cache = join(dir, 'cache');
    await programs('controller-tools/envtest', REQUIRED);
    archive = execFileSync('tar', ['-czf', '-', '-C', dir, 'controller-tools']);
    downloads = 0;
    server = createServer((request, response) => {
      if (request.url === '/release') response.writeHead(302, { location: '/asset' }).end();
      else if (request.url === '/cut') response.writeHead(200).write('half', () => response.destroy());
      else if (request.url === '/asset') response.end(archive, () => downloads++);
      else response.writeHead(404).end();
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    envtest = {
      url: `http://127.0.0.1:${server.address().port}/release`,
      sha512: createHash('sha512').update(archive).digest('hex'),
    };
  });
  afterEach(async () => {
    server.close().closeAllConnections();
    await rm(dir, { recursive: true });
  });

  it('takes KUBEBUILDER_ASSETS first, and says what it lacks', async () => {
    const PATH = await programs('path', REQUIRED);
    const assets = await programs('assets', REQUIRED);
    expect((await find({ KUBEBUILDER_ASSETS: assets, PATH })).etcd).to.equal(join(assets, 'etcd'));

    const error = await rejection(find({ KUBEBUILDER_ASSETS: await programs('partial', ['etcd']), PATH }));
    expect(error.message).to.match(/KUBEBUILDER_ASSETS .* lacks kube-apiserver, kubectl/);
  });

  it('takes from PATH the kubectl that is beside the server', async () => {
    const first = await programs('first', ['kubectl', 'etcd']);
    const second = await programs('second', ['kubectl', 'kube-apiserver']);
    expect(await find({ PATH: [first, second].join(delimiter) })).to.include({
      kubectl: join(second, 'kubectl'),
      etcd: join(first, 'etcd'),
      kubeControllerManager: undefined,
    });
  });

  describe('with conda', () => {
    const conda = (script) => programs('conda', ['mamba'], `PATH='${process.env.PATH}'\n${script}`);
    const install = () => `
      echo "$@" >> '${dir}/calls'
      while [ "$1" != --prefix ]; do shift; done
      mkdir -p "$2" && cp -R '${dir}/controller-tools/envtest' "$2/bin"`;

    it('installs once, from conda-forge alone', async () => {
      const PATH = await conda(install());
      const progress = [];
      const onProgress = (message) => progress.push(message);
      expect(await find({ PATH }, { onProgress })).to.deep.equal(await find({ PATH }, { onProgress }));
      expect(await readFile(join(dir, 'calls'), 'utf8')).to.match(
        /^create .* --override-channels --channel conda-forge kubernetes-server=1.34 .*\n$/,
      );
      expect([progress.length, downloads]).to.deep.equal([1, 0]);
    });

    it('reports a failed install and keeps none of it', async () => {
      const error = await rejection(find({ PATH: await conda(`${install()}\necho 'disk full'; exit 3`) }));
      expect(error.message).to.include('mamba exited with code 3').and.include('disk full');
      expect(await readdir(cache)).to.deep.equal([]);
    });

    it('ends a cancelled install and keeps none of it', async () => {
      const PATH = await conda(`${install()}\ntouch '${dir}/halfway'; while sleep 1; do :; done`);
      const cancel = new AbortController();
      const failure = rejection(find({ PATH }, { signal: cancel.signal }));
      await until(() => existsSync(join(dir, 'halfway')));
      cancel.abort();
      expect(await failure).to.equal(cancel.signal.reason);
      expect(await readdir(cache)).to.deep.equal([]);
      await until(() => processesMentioning(dir).length === 0);
    });
  });

  describe('without conda', () => {
    it('downloads the envtest release once, into the XDG cache', async () => {
      const env = { DROVER_CACHE_DIR: undefined, XDG_CACHE_HOME: cache };
      const { kubeApiserver } = await find(env);
      expect(kubeApiserver).to.equal(join(cache, 'drover/kubernetes-1.34-envtest/bin/kube-apiserver'));
      await find(env);
      expect(downloads).to.equal(1);
    });

    it('refuses a wrong checksum, an error page and half a download', async () => {
      const messageFor = async (change) =>
        (await rejection(find({}, { envtest: { ...envtest, ...change } }))).message;
      expect(await messageFor({ sha512: 'abc' })).to.include(
        `SHA-512 ${envtest.sha512}, but abc was expected`,
      );
      expect(await messageFor({ url: new URL('/absent', envtest.url).href })).to.include('HTTP 404');
      expect(await messageFor({ url: new URL('/cut', envtest.url).href })).to.include('Cannot download');
      expect(await readdir(cache)).to.deep.equal([]);
    });

    it('survives several installs at once', async () => {
      const [first, ...others] = await Promise.all([find(), find(), find()]);
      expect(others).to.deep.equal([first, first]);
      expect(await readdir(cache)).to.deep.equal(['kubernetes-1.34-envtest']);
    });

    it('mends a damaged cache, and clears an abandoned install but not a live one', async () => {
      await programs('cache/kubernetes-1.34-envtest/bin', ['etcd']);
      await programs('cache/.installing-live', ['etcd']);
      await utimes(await programs('cache/.installing-abandoned', ['etcd']), 0, 0);
      expect(existsSync((await find()).kubectl)).to.equal(true);
      expect(await readdir(cache)).to.have.members(['.installing-live', 'kubernetes-1.34-envtest']);
    });

    it('knows which platforms have a release', () => {
      expect(envtestRelease('linux', 'x64').url).to.match(/^https:.*envtest-v1\.34\.1-linux-amd64\.tar\.gz$/);
      expect(envtestRelease('darwin', 'arm64').sha512).to.have.length(128);
      expect(() => envtestRelease('freebsd', 'x64')).to.throw('Set KUBEBUILDER_ASSETS');
    });
  });
});
