/** Errors come from IEC or from the API gateway in front of it, in several shapes. Only IEC can say that a thing is gone. */
import type { CloudErrorKind } from '../../plan/errors.ts';
import { isObject } from '../../runtime/objects.ts';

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

/** IEC's codes are not published, so its words have to tell these apart. */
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
  return status === 404 ? 'notFound' : kindOfRefusal(status, message);
}

export function faultOf(status: number, body: Record<string, unknown>) {
  const words = wordsIn(body);
  return (
    words && { kind: kindOf(status, words.code, words.message), message: `${words.code}: ${words.message}` }
  );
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
