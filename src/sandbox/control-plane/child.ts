import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';

/** A program that cannot outlive this process. */
export interface Child {
  /** Resolves once it has ended, for whatever reason. */
  readonly ended: Promise<{ succeeded: boolean; summary: string }>;
  /** An error that says what happened to it and quotes the end of its log. */
  failure(what: string): Error;
  /** Sends the signal, and SIGKILL if that is not enough. Resolves once it has ended. */
  stop(signal: 'SIGTERM' | 'SIGKILL'): Promise<void>;
}

export interface ChildOptions {
  logFile: string;
  env?: NodeJS.ProcessEnv;
}

const STOP_GRACE_MS = 5000;
const QUOTED_LOG_LINES = 12;

export function startChild(program: string, args: string[], { logFile, env }: ChildOptions): Child {
  const log = openSync(logFile, 'w', 0o600);
  // Detached, so that Ctrl-C reaches only us and we can stop things in order.
  const child = spawn(program, args, { env, detached: true, stdio: ['ignore', log, log] });
  closeSync(log);
  const dismissWatchdog = child.pid === undefined ? undefined : startWatchdog(child.pid);

  const ended = new Promise<Awaited<Child['ended']>>((resolve) => {
    child.on('error', (error) =>
      resolve({ succeeded: false, summary: `could not be run (${error.message})` }),
    );
    child.on('exit', (code, signal) =>
      resolve({
        succeeded: code === 0,
        summary: signal ? `was ended by ${signal}` : `exited with code ${String(code)}`,
      }),
    );
  }).finally(dismissWatchdog);

  return {
    ended,
    failure(what) {
      const tail = readFileSync(logFile, 'utf8').trimEnd().split('\n').slice(-QUOTED_LOG_LINES).join('\n');
      return new Error(`${basename(program)} ${what}.${tail && ` Its log ends with:\n${tail}`}`);
    },
    async stop(signal) {
      child.kill(signal);
      const timer = setTimeout(() => child.kill('SIGKILL'), STOP_GRACE_MS);
      await ended;
      clearTimeout(timer);
    },
  };
}

/** Runs a program to its end. Throws if it fails or `signal` aborts. */
export async function runChild(
  program: string,
  args: string[],
  { signal, ...options }: ChildOptions & { signal?: AbortSignal },
): Promise<void> {
  signal?.throwIfAborted();
  const child = startChild(program, args, options);
  const stop = () => void child.stop('SIGKILL');
  signal?.addEventListener('abort', stop);
  const { succeeded, summary } = await child.ended;
  signal?.removeEventListener('abort', stop);
  signal?.throwIfAborted();
  if (!succeeded) throw child.failure(summary);
}

/**
 * No handler of ours runs when we are killed, but the kernel always closes our pipes. The watchdog
 * reads one: a line dismisses it, and the end of input makes it kill the child's process group.
 */
function startWatchdog(pid: number): () => Promise<void> {
  const script = 'read -r dismissed || kill -s KILL -- "-$1"';
  const watchdog = spawn('/bin/sh', ['-c', script, 'drover-watchdog', String(pid)], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const gone = new Promise((resolve) => watchdog.on('exit', resolve).on('error', resolve));
  watchdog.stdin.on('error', () => undefined); // A watchdog that is already gone needs no dismissal.
  return async () => {
    watchdog.stdin.end('\n');
    await gone;
  };
}
