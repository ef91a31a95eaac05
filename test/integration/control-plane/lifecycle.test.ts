import { expect } from 'chai';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect } from '../../../src/kube/client.ts';
import { configMaps } from '../../../src/kube/resources.ts';
import { findBinaries } from '../../../src/sandbox/control-plane/binaries.ts';
import { startControlPlane } from '../../../src/sandbox/control-plane/control-plane.ts';
import { rejection, until } from '../../support/kube.ts';
import { processesMentioning } from '../../support/processes.ts';

describe("a control plane's processes", () => {
  let dir, binaries, controlPlane;
  const children = () => processesMentioning(join(dir, 'control-plane'));
  const childNamed = (name) => children().find(({ command }) => command.includes(`/${name} `));

  before(async () => (binaries = await findBinaries()));
  beforeEach(async () => (dir = await mkdtemp(join(tmpdir(), 'drover-control-plane-'))));
  afterEach(async () => {
    await controlPlane?.stop();
    await rm(dir, { recursive: true });
  });

  it('stop, start again with their objects, and report a crash', async () => {
    const ref = { namespace: 'default', name: 'kept' };
    controlPlane = await startControlPlane({ dir });
    expect(children()).to.have.length(2);
    expect(await readdir(dir)).to.deep.equal(['control-plane']);
    expect((await stat(controlPlane.kubeconfig)).mode & 0o077).to.equal(0);
    expect((await rejection(startControlPlane({ dir }))).message).to.include('already runs a control plane');

    let client = await connect(controlPlane);
    const created = await client.create(configMaps, { metadata: ref });
    await client.close();
    await Promise.all([controlPlane.stop(), controlPlane.stop()]);
    expect(children()).to.deep.equal([]);
    expect((await rejection(controlPlane.restartApiServer())).message).to.include('was stopped');
    expect(await Promise.race([controlPlane.crashed, 'no crash'])).to.equal('no crash');

    const progress = [];
    controlPlane = await startControlPlane({
      dir,
      controllerManager: true,
      binaries: { ...binaries, kubeControllerManager: undefined },
      onProgress: (message) => progress.push(message),
    });
    expect(controlPlane.hasControllerManager).to.equal(false);
    expect(progress.at(-1)).to.include('kube-controller-manager is not installed');
    client = await connect(controlPlane);
    expect(await client.get(configMaps, ref)).to.deep.equal(created);
    await client.close();

    process.kill(childNamed('etcd').pid, 'SIGKILL');
    expect((await controlPlane.crashed).message).to.include('etcd was ended by SIGKILL');
  });

  it('end when one of them cannot start, with its own words', async () => {
    const error = await rejection(startControlPlane({ dir, apiServerFlags: ['--no-such-flag'] }));
    expect(error.message).to.include('kube-apiserver exited with code 1').and.include('--no-such-flag');
    expect(children()).to.deep.equal([]);

    const absent = await rejection(
      startControlPlane({ dir, binaries: { ...binaries, etcd: join(dir, 'etcd') } }),
    );
    expect(absent.message).to.include('etcd could not be run');
  });

  it('end when the start is cancelled', async () => {
    const cancel = new AbortController();
    const failure = rejection(startControlPlane({ dir, signal: cancel.signal }));
    await until(() => childNamed('kube-apiserver'));
    cancel.abort();
    expect(await failure).to.equal(cancel.signal.reason);
    expect(children()).to.deep.equal([]);
  });

  for (const [how, end] of [
    ['exits', (owner) => owner.stdin.end()],
    ['is killed', (owner) => owner.kill('SIGKILL')],
  ]) {
    it(`end when their owner ${how}, and leave the folder usable`, async () => {
      const module = new URL('../../../src/sandbox/control-plane/control-plane.ts', import.meta.url);
      const script = `
        import { startControlPlane } from '${module}';
        process.stdin.resume().on('end', () => process.exit());
        await startControlPlane({ dir: process.argv[1] });`;
      const owner = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script, dir], {
        stdio: ['pipe', 'inherit', 'inherit'],
      });
      const exited = once(owner, 'exit');
      await until(() => childNamed('kube-apiserver')).finally(() => end(owner));
      await exited;
      await until(() => children().length === 0);

      // A refused flag shows that the folder was claimed and etcd came up, without a whole start.
      const error = await rejection(startControlPlane({ dir, apiServerFlags: ['--no-such-flag'] }));
      expect(error.message).to.include('--no-such-flag');
    });
  }
});
