// Compiles src/ into a clean dist/ and makes the bin executable. With --if-stale, only if an input has changed.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
const stamp = 'node_modules/.built-from';

function digestOfInputs() {
  const sources = readdirSync('src', { recursive: true }).filter((file) => file.endsWith('.ts'));
  const hash = createHash('sha256');
  for (const file of [
    ...sources.sort().map((name) => join('src', name)),
    'tsconfig.json',
    'package-lock.json',
  ]) {
    hash.update(`${file}\0`).update(readFileSync(file));
  }
  return hash.digest('hex');
}

const inputs = digestOfInputs();
const isFresh = existsSync('dist/main.js') && existsSync(stamp) && readFileSync(stamp, 'utf8') === inputs;
if (isFresh && process.argv.includes('--if-stale')) process.exit(0);

console.error('Compiling src/ into dist/');
rmSync(stamp, { force: true });
rmSync('dist', { recursive: true, force: true });
try {
  // Checking the types takes most of the time, and is left to `npm run lint`.
  execFileSync(process.execPath, [tsc, '--noCheck'], { stdio: 'inherit' });
} catch {
  process.exit(1); // tsc has printed the errors
}
chmodSync('dist/main.js', 0o755);
writeFileSync(stamp, inputs);
