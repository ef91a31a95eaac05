// Compiles src/ into a clean dist/ and makes the bin executable.
import { execFileSync } from 'node:child_process';
import { chmodSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');

rmSync('dist', { recursive: true, force: true });
try {
  execFileSync(process.execPath, [tsc], { stdio: 'inherit' });
} catch {
  process.exit(1); // tsc has printed the errors
}
chmodSync('dist/main.js', 0o755);
