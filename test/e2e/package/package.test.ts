import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import { run, withClone } from './checkout.ts';

async function expectDemoAfterInstalling(source: string, dir: string) {
  const cwd = join(dir, 'user');
  await mkdir(cwd);
  await writeFile(join(cwd, 'package.json'), '{}');
  await run(['npm', 'install', source], { cwd });

  const installed = await readdir(join(cwd, 'node_modules'));
  expect(installed).not.to.include('typescript').and.not.to.include('tsx');
  expect(await readdir(join(cwd, 'node_modules/drover-operator'))).to.include.members([
    'charts',
    'crds',
    'deploy',
  ]);
  expect(await run(['node_modules/.bin/kubectl-drover', '--version'], { cwd })).to.match(/^\d+\.\d+\.\d+/);
  expect(await run(['node_modules/.bin/drover', 'demo'], { cwd })).to.match(
    /All \d+ steps ended as they should/,
  );
}

describe('the npm package', function () {
  this.timeout(1_200_000);

  it('runs the demo when installed from npm pack', () =>
    withClone(async (cwd, dir) => {
      await run(['npm', 'ci', '--ignore-scripts'], { cwd });
      const tarball = (await run(['npm', 'pack', '--silent'], { cwd })).trim();
      await expectDemoAfterInstalling(join(cwd, tarball), dir);
    }));

  it('runs the demo when installed from a git URL', () =>
    withClone((clone, dir) => expectDemoAfterInstalling(`git+file://${clone}`, dir)));
});
