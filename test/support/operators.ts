import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { runOperator, type OperatorSettings } from '../../src/cli/operator.ts';
import { PACKAGE_ROOT } from '../../src/cli/package-files.ts';
import { createLogger } from '../../src/runtime/log.ts';

export interface RunningOperator {
  /** Resolves with the exit code once it has ended. A signal other than SIGTERM needs a process. */
  stop(signal?: NodeJS.Signals): Promise<number | null>;
}

let isBuilt = false;

/** The compiled program, which starts in a quarter of the time. It is built first if the source has changed. */
export function builtMain(): string {
  if (!isBuilt) execFileSync(process.execPath, ['scripts/build.js', '--if-stale'], { cwd: PACKAGE_ROOT });
  isBuilt = true;
  return join(PACKAGE_ROOT, 'dist/main.js');
}

/** In this process: quick to start, and on a clock that the test can move. */
export function startOperator(settings: Omit<OperatorSettings, 'log'>, logs: string[]): RunningOperator {
  const stop = new AbortController();
  const log = createLogger('trace', { write: (line) => void logs.push(line) });
  const running = runOperator({ ...settings, log }, stop.signal);
  running.catch((err) => log.error({ err }, 'The operator ended'));
  return {
    async stop() {
      stop.abort();
      await running;
      return 0;
    },
  };
}

/** `drover run` as a process of its own, which can be killed or frozen. */
export function spawnOperator(
  args: string[],
  logs: string[],
  env = process.env,
  nodeFlags: string[] = [],
  main = builtMain(),
) {
  const child = spawn(process.execPath, [...nodeFlags, main, 'run', '--listen', '127.0.0.1:0', ...args], {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const exited = once(child, 'close').then(([code]) => code as number | null);
  const killAtExit = () => child.kill('SIGKILL');
  process.on('exit', killAtExit);
  void exited.then(() => process.off('exit', killAtExit));

  const own: string[] = [];
  const url = new Promise<string>((resolve, reject) => {
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        own.push(line);
        logs.push(line);
        if (line.includes('Serving probes')) resolve(`http://127.0.0.1:${JSON.parse(line).address.port}`);
      });
    }
    void exited.then((code) => reject(new Error(`drover run ended with ${code}:\n${own.join('\n')}`)));
  });
  url.catch(() => {}); // Not every test asks for it.

  return {
    child,
    exited,
    logs: own,
    /** Where it serves its probes and metrics. */
    url,
    stop(signal: NodeJS.Signals = 'SIGTERM') {
      child.kill(signal);
      child.kill('SIGCONT');
      return exited;
    },
  };
}
