/** What went wrong with a call, in words that hold for every cloud. */
export type CloudErrorKind =
  /** The credentials are malformed, or the cloud turned them down. */
  | 'credentials'
  /** The endpoint guard would not let us connect. */
  | 'endpointRefused'
  /** No answer, a server error, or an answer that is not the service's own. */
  | 'unavailable'
  | 'throttled'
  /** Not in this state, or in use. */
  | 'conflict'
  | 'quota'
  | 'forbidden'
  /** The service itself says that the thing does not exist. A proxy's 404 is `unavailable`. */
  | 'notFound'
  | 'invalid';

interface CloudErrorDetails {
  /** The call may have taken effect: it left us, and no refusal came back. */
  unclear?: boolean;
  /** What to quote to the cloud's admin. */
  requestId?: string;
  retryAfterMs?: number;
  cause?: unknown;
}

/** A call to a cloud failed. The message holds no secret, so it may go into status. */
export class CloudError extends Error {
  override readonly name = 'CloudError';
  readonly kind: CloudErrorKind;
  readonly unclear: boolean;
  readonly requestId: string | undefined;
  readonly retryAfterMs: number | undefined;

  constructor(kind: CloudErrorKind, message: string, details: CloudErrorDetails = {}) {
    super(message, { cause: details.cause });
    this.kind = kind;
    this.unclear = details.unclear ?? false;
    this.requestId = details.requestId;
    this.retryAfterMs = details.retryAfterMs;
  }
}
