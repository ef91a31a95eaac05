/** STACKIT's errors repeat the HTTP status and add a message, so the rest has to be read from its words. */
import type { CloudErrorKind } from '../../plan/errors.ts';

const KINDS: Record<number, CloudErrorKind | undefined> = {
  400: 'invalid',
  401: 'credentials',
  // Never "gone", whatever STACKIT's own SDK makes of it: a lost role would leak every VM.
  403: 'forbidden',
  404: 'notFound',
  409: 'conflict',
  410: 'notFound',
  413: 'quota',
  422: 'invalid',
  429: 'throttled',
};

function kindOf(status: number, message: string): CloudErrorKind {
  if ([400, 403, 409].includes(status) && /quota/i.test(message)) return 'quota';
  if (status === 400 && /\b(state|status)\b/i.test(message)) return 'conflict';
  return KINDS[status] ?? 'unavailable';
}

export function faultOf(status: number, { code, msg }: Record<string, unknown>) {
  return code === status && typeof msg === 'string' ? { kind: kindOf(status, msg), message: msg } : undefined;
}
