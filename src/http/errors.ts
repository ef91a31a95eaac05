export type HttpFailure =
  /** The endpoint guard would not let us connect. */
  | 'endpointRefused'
  /** `mayCall` said no, or `notAfter` had passed. */
  | 'withheld'
  /** The client was closed, or its signal aborted. */
  | 'closed'
  /** We do not trust the server's certificate. */
  | 'untrusted'
  /** No connection came about. */
  | 'unreachable'
  | 'timeout'
  /** The connection broke before the reply began. */
  | 'dropped'
  /** The reply was cut off, too large, not HTTP, or one redirect too many. */
  | 'badReply';

/** A request got no usable reply. A reply with an error status is not an HttpError. */
export class HttpError extends Error {
  override readonly name = 'HttpError';
  readonly failure: HttpFailure;
  /** False only if it is certain that the request never left us. */
  readonly mayHaveLeft: boolean;

  constructor(
    failure: HttpFailure,
    message: string,
    details: { mayHaveLeft?: boolean; cause?: unknown } = {},
  ) {
    super(message, { cause: details.cause });
    this.failure = failure;
    this.mayHaveLeft = details.mayHaveLeft ?? false;
  }
}
