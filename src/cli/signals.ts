import { once } from 'node:events';
import { constants } from 'node:os';

/** Why a stop signal aborted. */
export class Interrupted extends Error {
  /** What a shell reports for a program that the signal ended. */
  readonly exitCode: number;

  constructor(signal: NodeJS.Signals) {
    super(`Interrupted by ${signal}.`);
    this.exitCode = 128 + constants.signals[signal];
  }
}

/** Aborts on the first SIGINT, SIGTERM or SIGHUP. Later ones are ignored, so that the clean-up is not cut short. */
export function stopSignal(): AbortSignal {
  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => stop.abort(new Interrupted(signal)));
  }
  return stop.signal;
}

/** Aborts when the output can no longer be written, as after `| head`. Unhandled, that error would crash the process. */
export function outputClosedSignal(): AbortSignal {
  const closed = new AbortController();
  for (const output of [process.stdout, process.stderr]) {
    output.on('error', () => closed.abort(new Interrupted('SIGPIPE')));
  }
  return closed.signal;
}

/** Gives undefined as soon as `stop` aborts, without waiting for `work`. */
export function unlessStopped<T>(work: Promise<T>, stop: AbortSignal): Promise<T | undefined> {
  const stopped = stop.aborted ? Promise.resolve() : once(stop, 'abort');
  return Promise.race([work, stopped.then(() => undefined)]);
}
