import type { Dispatcher } from 'undici';
import type { Clock } from '../runtime/clock.ts';
import { HttpError, type HttpFailure } from './errors.ts';

export interface HttpReply {
  status: number;
  /** Names are in lower case. Of a repeated header, the first value. */
  headers: Record<string, string | undefined>;
  text: string;
}

interface ExchangeLimits {
  clock: Clock;
  timeoutMs: number;
  maxReplyBytes: number;
  signal: AbortSignal;
  /** Asked with the socket ready and nothing written yet. An error stops the request. */
  objection: () => HttpError | undefined;
}

const UNTRUSTED_CODE = /CERT|^UNABLE_TO_VERIFY_LEAF_SIGNATURE$|^INVALID_(CA|PURPOSE)$/;
const DROPPED_CODES = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'];

/**
 * Sends one request, once, and reads its whole reply. This uses undici's handler interface because only
 * that tells the moment at which a request is written, which divides "not sent" from "perhaps done".
 */
export function exchange(
  dispatcher: Dispatcher,
  request: Dispatcher.DispatchOptions,
  limits: ExchangeLimits,
): Promise<HttpReply> {
  return new Promise((resolve, reject) => {
    let written: Dispatcher.DispatchController | undefined;
    let head: Omit<HttpReply, 'text'> | undefined;
    let failed: HttpError | undefined;
    const chunks: Buffer[] = [];
    let size = 0;

    const onAbort = () => fail('closed', 'the request was cancelled');
    limits.signal.addEventListener('abort', onAbort);
    const cancelDeadline = limits.clock.after(limits.timeoutMs, () =>
      fail('timeout', `no complete reply came within ${limits.timeoutMs / 1000} s`),
    );

    function release() {
      cancelDeadline();
      limits.signal.removeEventListener('abort', onAbort);
    }

    function fail(failure: HttpFailure, message: string, cause?: unknown) {
      if (failed) return;
      failed = new HttpError(failure, message, { mayHaveLeft: written !== undefined, cause });
      release();
      reject(failed);
      written?.abort(failed);
    }

    dispatcher.dispatch(request, {
      onRequestStart(controller) {
        // undici starts a request again if it gave up the first socket by itself.
        if (written) fail('dropped', 'the connection closed before the reply');
        const objection = failed ?? limits.objection();
        if (objection) controller.abort(objection);
        else written = controller;
      },
      onResponseStart(_, status, headers) {
        const firstValues = Object.entries(headers).map(
          ([name, value]) => [name, [value].flat()[0]] as const,
        );
        head = { status, headers: Object.fromEntries(firstValues) };
      },
      onResponseData(_, chunk) {
        size += chunk.length;
        if (size <= limits.maxReplyBytes) chunks.push(chunk);
        else fail('badReply', `the reply is larger than the limit of ${limits.maxReplyBytes} bytes`);
      },
      onResponseEnd() {
        release();
        if (head) resolve({ ...head, text: new TextDecoder().decode(Buffer.concat(chunks)) });
        else fail('badReply', 'the reply has no status');
      },
      onResponseError(_, error) {
        if (error instanceof HttpError) fail(error.failure, error.message);
        else if (!written) fail(...explainConnecting(error), error);
        else if (head) fail('badReply', 'the reply was cut off', error);
        else if (DROPPED_CODES.includes(codeOf(error))) {
          fail('dropped', 'the connection closed before the reply', error);
        } else fail('badReply', `the reply could not be read (${codeOf(error)})`);
      },
    });
  });
}

export function explainConnecting(error: Error): [HttpFailure, string] {
  const code = codeOf(error);
  if (code.startsWith('ERR_SSL_')) return ['unreachable', `the TLS handshake failed (${code})`];
  if (UNTRUSTED_CODE.test(code)) return ['untrusted', error.message];
  switch (code) {
    case 'ECONNREFUSED':
      return ['unreachable', 'the connection was refused'];
    case 'ENOTFOUND':
    case 'EAI_AGAIN':
      return ['unreachable', 'the host name does not resolve'];
    case 'ETIMEDOUT':
    case 'UND_ERR_CONNECT_TIMEOUT':
      return ['unreachable', 'connecting timed out'];
    default:
      return ['unreachable', `connecting failed (${code})`];
  }
}

function codeOf(error: NodeJS.ErrnoException): string {
  return error.code ?? error.name;
}
