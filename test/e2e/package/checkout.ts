import { execFile, type ExecFileOptions } from 'node:child_process';
import { chmod, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** `npm run` passes on the checkout's own settings and programs, which a user would not have. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(package_|lifecycle_|config_local_prefix)/.test(name),
    ),
  ),
  PATH: process.env.PATH.split(':')
    .filter((folder) => !folder.endsWith('node_modules/.bin'))
    .join(':'),
  npm_config_prefer_offline: 'true',
};

/** Gives what a command prints, or throws with all of it. */
export async function run([program, ...args]: string[], options: ExecFileOptions): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { env, ...options, encoding: 'utf8' })).stdout;
  } catch (error) {
    error.message += error.stdout ?? '';
    throw error;
  }
}

/** Runs `play` with a scratch folder and a clone of the last commit, so uncommitted work is not tested. */
export async function withClone(play: (clone: string, dir: string) => Promise<unknown>) {
  const dir = await mkdtemp(join(tmpdir(), 'drover-clone-'));
  try {
    await chmod(dir, 0o755);
    await run(['git', 'clone', '--quiet', process.cwd(), 'clone'], { cwd: dir });
    await play(join(dir, 'clone'), dir);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
