/** What a caller makes of a cloud's refusal. */

import { CloudError, type CloudErrorKind } from '../../plan/errors.ts';

async function unless<T>(kinds: CloudErrorKind[], call: Promise<T>): Promise<T | undefined> {
  try {
    return await call;
  } catch (error) {
    if (error instanceof CloudError && kinds.includes(error.kind)) return undefined;
    throw error;
  }
}

/** Undefined only if the service itself says that there is no such thing. */
export const ifFound = <T>(call: Promise<T>) => unless(['notFound'], call);

/** Undefined also if the account may not see the thing, or its id is malformed. That proves no absence. */
export const ifReadable = <T>(read: Promise<T>) => unless(['forbidden', 'invalid', 'notFound'], read);

/** For a call whose status code misleads about the cause, or about whether trying again could help. */
export async function treating<T>(
  from: CloudErrorKind,
  to: CloudErrorKind,
  call: Promise<T>,
  prefix = '',
): Promise<T> {
  try {
    return await call;
  } catch (error) {
    if (!(error instanceof CloudError) || error.kind !== from) throw error;
    throw new CloudError(to, prefix + error.message, { requestId: error.requestId, cause: error });
  }
}
