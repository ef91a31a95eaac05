import type { Readable } from 'node:stream';
import { KubeError, type Status } from './errors.ts';

export interface WatchEvent<T> {
  /** A BOOKMARK's object holds nothing but a resourceVersion. */
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: T;
}

type WatchLine<T> = WatchEvent<T> | { type: 'ERROR'; object: Status };

/** Reads the body of a watch, an event to a line. An ERROR event is thrown as a KubeError. */
export async function* readWatchEvents<T>(
  body: Readable,
  signal: AbortSignal,
): AsyncGenerator<WatchEvent<T>> {
  const destroy = () => body.destroy();
  signal.addEventListener('abort', destroy);
  if (signal.aborted) destroy();

  const decoder = new TextDecoder();
  let unfinished = '';
  try {
    for await (const chunk of body as AsyncIterable<Buffer>) {
      const [rest = '', ...others] = decoder.decode(chunk, { stream: true }).split('\n');
      const lines = [unfinished + rest, ...others];
      unfinished = lines.pop() ?? '';
      for (const line of lines) {
        const event = parseLine<T>(line);
        if (event.type === 'ERROR') {
          const { code = 500, reason = '', message = 'The watch failed.' } = event.object;
          throw new KubeError(code, reason, message);
        }
        yield event;
      }
    }
  } finally {
    signal.removeEventListener('abort', destroy);
  }
}

function parseLine<T>(line: string): WatchLine<T> {
  try {
    return JSON.parse(line) as WatchLine<T>;
  } catch {
    // The parser's own message quotes the text, which may be a Secret.
    throw new Error('The watch sent a line that is not JSON.');
  }
}
