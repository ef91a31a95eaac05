/** The calls that trade a proof of identity for a bearer token. */
import type { HttpClient, HttpReply, HttpRequest } from '../../http/client.ts';
import { CloudError } from '../../plan/errors.ts';
import { isObject } from '../../runtime/objects.ts';
import type { Grant } from './token-cache.ts';
import { callCloud, jsonObjectOf, retryAfterMs, safeText } from './transport.ts';

export interface TokenCall extends HttpRequest {
  /** What messages call the service. */
  service: string;
  /** What the request holds that an error must not. */
  secrets: string[];
}

const TOLERATED_SKEW_MS = 60_000;

/** A token service may turn down a good key for the times that it signed, and not say so. */
function clockAdvice({ headers }: HttpReply, now: number): string {
  const aheadMs = now - Date.parse(headers.date ?? '');
  if (!(Math.abs(aheadMs) > TOLERATED_SKEW_MS)) return '';
  const skew = `${Math.round(Math.abs(aheadMs) / 60_000)} min ${aheadMs > 0 ? 'ahead of' : 'behind'}`;
  return ` (The operator's clock is ${skew} the cloud's. Correct that first.)`;
}

/** Gives the reply's JSON. A refusal is a CloudError of kind `credentials`. */
async function callForToken(http: HttpClient, { service, secrets, ...request }: TokenCall, now: number) {
  const reply = await callCloud(http, request, { name: service, harmless: true });
  const { status } = reply;
  const body = jsonObjectOf(reply);
  if (body && status === 200) return body;

  const { error, error_description, message } = body ?? {};
  const reason = [error_description, isObject(error) ? error.message : error, message].find(
    (part) => typeof part === 'string',
  );
  const words = safeText(reason ?? '', secrets);
  if (body && status >= 400 && status < 500 && status !== 429) {
    throw new CloudError(
      'credentials',
      `${service} turned the login down (${status})${words && `: ${words}`}${clockAdvice(reply, now)}`,
    );
  }
  throw new CloudError(
    status === 429 ? 'throttled' : 'unavailable',
    `${service} answered ${status} with no token${words && `: ${words}`}`,
    {
      retryAfterMs: retryAfterMs(reply, now),
    },
  );
}

/** Renewed at least this often, whatever the cloud allows, so that a deleted key is noticed. */
const MAX_LIFETIME_MS = 3_600_000;
/** Our clock may be ahead of the cloud's. A token that has really run out gets a 401, and is renewed then. */
const MIN_LIFETIME_MS = 60_000;

function grantOf(service: string, token: unknown, lifetimeMs: number): Grant<string> {
  if (typeof token !== 'string' || !/^[!-~]+$/.test(token))
    throw new CloudError('unavailable', `${service} answered with no token.`);
  return {
    token,
    lifetimeMs: Math.min(Math.max(lifetimeMs || 0, MIN_LIFETIME_MS), MAX_LIFETIME_MS),
  };
}

/** For a reply in OAuth's form. */
export async function oauthGrant(http: HttpClient, call: TokenCall, now: number): Promise<Grant<string>> {
  const { access_token, expires_in } = await callForToken(http, call, now);
  return grantOf(call.service, access_token, Number(expires_in) * 1000);
}

/** For a service that takes JSON, and names the token and its time of expiry by these `fields`. */
export async function jsonGrant(
  http: HttpClient,
  { body, headers, ...call }: Omit<TokenCall, 'method' | 'body'> & { body: object },
  fields: { token: string; expiry: string },
  now: number,
): Promise<Grant<string>> {
  const json = { headers: { ...headers, 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const reply = await callForToken(http, { ...call, ...json, method: 'POST' }, now);
  return grantOf(call.service, reply[fields.token], Date.parse(String(reply[fields.expiry])) - now);
}

export function formPost(url: string, form: Record<string, string>): HttpRequest {
  const headers = { 'content-type': 'application/x-www-form-urlencoded' };
  return { method: 'POST', url, headers, body: new URLSearchParams(form).toString() };
}
