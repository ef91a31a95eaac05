import type { Reply } from '../simulator/service.ts';

/** The API reports gRPC's numbers, over REST too. */
export const CODE = {
  cancelled: 1,
  invalidArgument: 3,
  notFound: 5,
  alreadyExists: 6,
  permissionDenied: 7,
  resourceExhausted: 8,
  failedPrecondition: 9,
  aborted: 10,
  unimplemented: 12,
  internal: 13,
  unauthenticated: 16,
} as const;

/** Where codes share an HTTP status, the first is the one that an injected fault gets. */
const HTTP_STATUS = new Map([
  [3, 400],
  [9, 400],
  [11, 400],
  [16, 401],
  [7, 403],
  [5, 404],
  [10, 409],
  [6, 409],
  [8, 429],
  [1, 499],
  [13, 500],
  [2, 500],
  [12, 501],
  [14, 503],
  [4, 504],
]);

/** The body of a refusal, and the `error` of an operation. */
export interface Status {
  code: number;
  message: string;
}

export class ApiError extends Error {
  readonly status: Status;

  constructor(status: Status) {
    super(status.message);
    this.status = status;
  }
}

export function refuse(code: number, message: string): never {
  throw new ApiError({ code, message });
}

export function invalid(message: string): never {
  refuse(CODE.invalidArgument, message);
}

export function wrongState(message: string): never {
  refuse(CODE.failedPrecondition, message);
}

/** The reply to a refusal. Any other error is a bug, and is thrown on. */
export function refusalReply(error: unknown): Reply {
  if (!(error instanceof ApiError)) throw error;
  return { status: HTTP_STATUS.get(error.status.code) ?? 500, body: error.status };
}

export function errorReply(status: number, message: string): Reply {
  const code = [...HTTP_STATUS].find(([, http]) => http === status)?.[0] ?? 2;
  return { status, body: { code, message } };
}
