/** One readiness probe. It goes straight to the address, follows no redirect, and reads no body. */
import { request as plainRequest } from 'node:http';
import { request as secureRequest } from 'node:https';
import { connect } from 'node:net';

export interface ProbeTarget {
  host: string;
  port: number;
  /** Unset for a bare connection. */
  get?: { path: string; isSecure: boolean };
  timeoutMs: number;
}

/** Gives why it failed, if it did. Nothing that the guest says is in that but its status. */
export function probe({ host, port, get, timeoutMs }: ProbeTarget): Promise<string | undefined> {
  return new Promise((resolve) => {
    const options = {
      host,
      port,
      path: get?.path,
      agent: false,
      rejectUnauthorized: false,
      headers: { 'user-agent': 'drover-probe' },
    };
    const attempt = get
      ? (get.isSecure ? secureRequest : plainRequest)(options, ({ statusCode: status = 0 }) =>
          end(status >= 200 && status < 400 ? undefined : `it answered ${status}`),
        ).end()
      : connect({ host, port }, () => end(undefined));
    const timer = setTimeout(() => end(`it did not answer within ${timeoutMs / 1000} s`), timeoutMs);
    function end(failure: string | undefined) {
      clearTimeout(timer);
      attempt.destroy();
      resolve(failure);
    }
    attempt.on('error', ({ code = 'no reason' }: NodeJS.ErrnoException) =>
      end(`the connection failed (${code})`),
    );
  });
}
