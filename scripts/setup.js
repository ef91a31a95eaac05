// Makes a checkout ready to run: installs the packages if the lock file changed, and builds if the source did.
// It runs before any package is installed, so it uses only Node's own modules.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, copyFileSync } from 'node:fs';

const installedLock = 'node_modules/.installed-lock.json';

function npm(...args) {
  const { status } = spawnSync('npm', args, { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
}

if (!existsSync(installedLock) || !readFileSync(installedLock).equals(readFileSync('package-lock.json'))) {
  npm('ci', '--include=dev', '--ignore-scripts');
  copyFileSync('package-lock.json', installedLock);
}
if (!process.argv.includes('--no-build')) npm('run', '--silent', 'build', '--', '--if-stale');
