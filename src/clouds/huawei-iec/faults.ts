/** Errors come from IEC or from the API gateway in front of it, in several shapes. Only IEC can say that a thing is gone. */
import type { CloudErrorKind } from '../../plan/errors.ts';
import { isObject } from '../../runtime/objects.ts';
import type { Fault } from '../shared/rest-client.ts';

const ALLOWED_SKEW_MS = 15 * 60_000;

function wordsIn(body: Record<string, unknown>) {
  for (const fields of [body, ...Object.values(body).filter(isObject)]) {
    const [code, message] = [fields.error_code ?? fields.code, fields.error_msg ?? fields.message];
    if (typeof message !== 'string') continue;
    // A proxy may repeat the HTTP status as `code`. So does the Nova behind IEC, but under a name of its own.
    if (fields === body.itemNotFound) return { code: 'itemNotFound', message };
    if (typeof code === 'string' && !/^\d{3}$/.test(code)) return { code, message };
  }
  return undefined;
}

/** Huawei publishes these, all with the status 400. Their words would mislead. */
const KNOWN_CODES: Record<string, Omit<Fault, 'message'> | undefined> = {
  // IEC could not read the quota.
  'IEC.000000': { kind: 'unavailable' },
  // It could not update or read a VPC, perhaps in the middle of a change.
  'IEC.020111': { kind: 'unavailable', unclear: true },
  'IEC.020112': { kind: 'unavailable', unclear: true },
  // The edge cloud is busy, or has failed for good.
  'IEC.010002': { kind: 'conflict' },
  'IEC.010009': { kind: 'invalid' },
};
/** A bad query, body or path. */
const MALFORMED = /^IEC\.0000(0[678]|10|3[01])$/;

/** For a code that we do not know, only the words tell these apart. */
function kindOfRefusal(status: number, message: string): CloudErrorKind {
  if (/quota|配额/i.test(message)) return 'quota';
  if (status === 409 || /\b(state|status|locked)\b|状态/i.test(message)) return 'conflict';
  return status === 403 ? 'forbidden' : 'invalid';
}

function kindOf(status: number, code: string, message: string): CloudErrorKind {
  if (status === 401) return 'credentials';
  if (status === 429) return 'throttled';
  if (status >= 500) return 'unavailable';
  if (code.startsWith('APIG')) return status === 403 ? 'forbidden' : 'unavailable';
  if (MALFORMED.test(code)) return 'invalid';
  return status === 404 ? 'notFound' : kindOfRefusal(status, message);
}

export function faultOf(status: number, body: Record<string, unknown>): Fault | undefined {
  const words = wordsIn(body);
  if (!words) return undefined;
  const { code, message } = words;
  return { kind: kindOf(status, code, message), ...KNOWN_CODES[code], message: `${code}: ${message}` };
}

/** The gateway answers a wrong clock and a wrong key alike, with 401. `aheadMs` is NaN if its reply had no date. */
export function explainRefusal(words: string, aheadMs: number): { kind: CloudErrorKind; message: string } {
  const isFarOff = Math.abs(aheadMs) > ALLOWED_SKEW_MS;
  if (!isFarOff && !/signature expired/i.test(words)) {
    const advice = "Check the key in the Secret, and that spec.project is its account's id.";
    return { kind: 'credentials', message: `Huawei turned the access key down. ${advice} ${words}` };
  }
  const skew = isFarOff
    ? `${Math.round(Math.abs(aheadMs) / 60_000)} min ${aheadMs > 0 ? 'ahead of' : 'behind'}`
    : 'too far from';
  const message = `The operator's clock is ${skew} Huawei's, which takes a signature only within 15 min. Correct the clock of the operator's node.`;
  return { kind: 'unavailable', message };
}
