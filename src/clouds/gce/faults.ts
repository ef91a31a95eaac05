/** GCE tells a failure in an HTTP reply, in camelCase, or inside an operation, in UPPER_SNAKE. */
import type { CloudErrorKind } from '../../plan/errors.ts';
import { isObject } from '../../runtime/objects.ts';
import type { Job } from '../shared/jobs.ts';
import { safeText } from '../shared/transport.ts';
import type { Operation } from './resources.ts';

/** These count for more than the status: a 403 may mean throttling, and a 400 a busy VM. */
const KINDS_BY_REASON: [RegExp, CloudErrorKind][] = [
  [/rate_?limit_?exceeded|RATE_EXCEEDED|CONCURRENT_OPERATIONS/i, 'throttled'],
  [/quota_?exceeded/i, 'quota'],
  [/resource_?not_?ready|operation_?in_?progress|condition_?not_?met/i, 'conflict'],
];

const KINDS_BY_STATUS: Record<number, CloudErrorKind | undefined> = {
  401: 'credentials',
  403: 'forbidden',
  404: 'notFound',
  409: 'conflict',
  412: 'conflict',
  429: 'throttled',
};

const kindOf = (reasons: string) => KINDS_BY_REASON.find(([pattern]) => pattern.test(reasons))?.[1];

/** GCE quotes a value that it refuses, and metadata holds user data. */
const withoutMetadata = (message: string) =>
  message.replace(/(field '[^']*metadata[^']*'): '.*'/s, '$1: [redacted]');

export function faultOf(status: number, { error }: Record<string, unknown>) {
  if (!isObject(error) || error.code !== status || typeof error.message !== 'string') return undefined;
  const reasons = [error.errors, error.details].flat().map((entry) => (isObject(entry) ? entry.reason : ''));
  const kind =
    status >= 500 ? 'unavailable' : (kindOf(reasons.join()) ?? KINDS_BY_STATUS[status] ?? 'invalid');
  return { kind, message: withoutMetadata(error.message) };
}

/** DONE is not success. */
export function jobOf({ status, error }: Operation): Job {
  if (status !== 'DONE') return { state: 'running' };
  if (!error) return { state: 'succeeded' };

  const { errors = [] } = error;
  const codes = errors.map(({ code }) => code).join();
  const kind = kindOf(codes);
  if (kind === 'conflict' || kind === 'throttled') return { state: 'bounced' };
  const words = errors.map(({ code = 'ERROR', message = '' }) => `${code}: ${withoutMetadata(message)}`);
  const lacking =
    kind === 'quota' ? 'quota' : codes.includes('RESOURCE_POOL_EXHAUSTED') ? 'capacity' : undefined;
  return { state: 'failed', why: safeText(words.join(' '), []) || 'it gives no reason', lacking };
}
