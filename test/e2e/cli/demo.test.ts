import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import { Screen } from '../../../src/cli/demo/screen.ts';
import { eventually } from '../../support/eventually.ts';
import { copyOfPackage, drover, expectClearError, expectNoProcess, type Command } from './installed.ts';

async function expectNothingLeft(demo: Command, children: { pid: number }[] = []) {
  expectNoProcess(demo.temp, children);
  expect(await readdir(demo.temp), 'its TMPDIR and working folder').to.deep.equal([]);
}

/** Runs the demo of a package in which one file has been changed. */
async function demoWith(file: string, from: string, to: string) {
  const root = await copyOfPackage();
  const text = await readFile(join(root, file), 'utf8');
  expect(text).to.include(from);
  await writeFile(join(root, file), text.replace(from, to));
  return drover(['demo'], { root });
}

describe('drover demo', function () {
  this.timeout(180_000);

  // It mostly waits, so it runs alongside the other tests.
  let whole: Command;
  before(async () => (whole = await drover(['demo'])));
  after(() => whole.stop());

  const runs = (program: string) => (demo: Command) =>
    eventually(() =>
      expect(
        demo
          .children()
          .map(({ command }) => command)
          .join('\n'),
      ).to.include(program),
    );

  const interruptions: [string, (demo: Command) => Promise<unknown>, (demo: Command) => unknown, number][] = [
    [
      'Ctrl-C in the middle of a step',
      runs('kubectl apply'),
      ({ child }) => process.kill(-child.pid!, 'SIGINT'),
      130,
    ],
    ['SIGINT to the process alone as etcd starts', runs('etcd'), (demo) => demo.stop('SIGINT'), 130],
    ['SIGTERM as the API server starts', runs('kube-apiserver'), (demo) => demo.stop('SIGTERM'), 143],
    ['its reader has left', runs('kube-apiserver'), ({ child }) => child.stdout.destroy(), 141],
  ];
  for (const [title, moment, interrupt, code] of interruptions) {
    it(`ends quietly and leaves nothing after ${title}`, async () => {
      const demo = await drover(['demo']);
      await moment(demo);
      const children = demo.children();
      expect(await readdir(demo.temp)).to.have.length(1);
      interrupt(demo);
      expect([await demo.exited, demo.stderr]).to.deep.equal([code, '']);
      await expectNothingLeft(demo, children);
    });
  }

  it('fails if a step stalls, or if the cloud differs from what the step should leave', async () => {
    const [stalling, differing] = await Promise.all([
      demoWith('examples/openstack.yaml', 'machineType: small', 'machineType: smal'),
      demoWith('examples/openstack.yaml', 'machineType: small', 'machineType: large'),
    ]);
    await expectClearError(stalling, '"Create a VM" ended as ReferenceNotFound');
    await expectClearError(differing, /After "Create a VM" the cloud has .*"large".*, not .*"small"/);
    await expectNothingLeft(stalling);
    await expectNothingLeft(differing);
  });

  it('takes a VM through every transition, and leaves nothing', async () => {
    expect([await whole.exited, whole.stderr]).to.deep.equal([0, '']);
    const rows = [...whole.stdout.matchAll(/^web-1 +(\S+) +\S+ +(\S+) +(\S+) +(\S+)/gm)];
    expect(rows.map((row) => row.slice(1).join(' '))).to.deep.equal([
      'Running UpToDate small debian-12',
      'Stopped UpToDate small debian-12',
      'Stopped UpToDate medium debian-12',
      'Running UpToDate medium debian-12',
      'Running AwaitingApproval medium debian-12',
      'Running UpToDate medium debian-13',
      'Suspended UpToDate medium debian-13',
      'Shelved UpToDate medium debian-13',
      'Running UpToDate medium debian-13',
      'Running UpToDate medium debian-13',
      'Running UpToDate medium debian-13',
      'Running UpToDate medium debian-13',
    ]);
    expect(whole.stdout)
      .to.include("$ kubectl patch ci web-1 --type=merge -p 'spec: {powerState: Stopped}'")
      .and.include('Step 2 of 2: confirm the resize.')
      .and.match(/To approve it, add the annotation \S+ "(\w+)"[^]*Approved plan \1 of default\/web-1/)
      .and.match(/^web-1-deleted-\w+ +web-1 +Deletion/m)
      .and.match(/Approved plan \w+ of default\/shop \(set\)[^]*shop-2 +updated[^]*\nshop +3 +3 +3 +UpToDate/)
      .and.match(/No such file or directory[^]*is restored[^]*\nthe orders of this year/)
      .and.not.include('\x1b');
    await expectNothingLeft(whole);
  });

  it('has colour only on a terminal, and not under NO_COLOR', () => {
    const hasColour = (isTTY: boolean, env: NodeJS.ProcessEnv) => {
      let written = '';
      new Screen({ isTTY, write: (text) => (written += text) }, env).heading('Create a VM');
      return written.includes('\x1b[');
    };
    expect(hasColour(true, {})).to.equal(true);
    expect(hasColour(false, {})).to.equal(false);
    expect(hasColour(true, { NO_COLOR: '1' })).to.equal(false);
    expect(hasColour(true, { TERM: 'dumb' })).to.equal(false);
  });
});
