/** The API server's refusal of a request. A failure to reach the server is a plain Error. */
export class KubeError extends Error {
  override readonly name = 'KubeError';
  /** The HTTP status. */
  readonly status: number;
  /** Such as `NotFound` or `Invalid`. Empty when the reply was not a Kubernetes Status. */
  readonly reason: string;

  constructor(status: number, reason: string, message: string) {
    super(message);
    this.status = status;
    this.reason = reason;
  }
}

/** The body of a refusal, and of a watch's ERROR event. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
}

/** The object changed after it was read. */
export function isConflict(error: unknown): boolean {
  return error instanceof KubeError && error.reason === 'Conflict';
}

export function isAlreadyExists(error: unknown): boolean {
  return error instanceof KubeError && error.reason === 'AlreadyExists';
}

/** The server says that the object is not there. A bare 404 (from a proxy, say) proves nothing. */
export function isNotFound(error: unknown): boolean {
  return error instanceof KubeError && error.reason === 'NotFound';
}

/** The server no longer has the history that a watch or a list's next page asked for. */
export function isExpired(error: unknown): boolean {
  return error instanceof KubeError && error.status === 410;
}

export async function unlessNotFound<T>(request: Promise<T>): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (isNotFound(error)) return undefined;
    throw error;
  }
}

export function messageOf(error: unknown): string {
  // When every address of a host refuses, Node throws an AggregateError with no message of its own.
  if (error instanceof AggregateError && !error.message) return error.errors.map(messageOf).join('; ');
  return error instanceof Error ? error.message : String(error);
}
