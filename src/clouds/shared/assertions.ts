/** Logging in with a JWT that a service account's key has signed. */
import { SignJWT, type JWTPayload } from 'jose';
import type { KeyObject } from 'node:crypto';
import type { HttpClient } from '../../http/client.ts';
import type { Grant } from './token-cache.ts';
import { formPost, oauthGrant } from './token-calls.ts';

export interface Signer {
  key: KeyObject;
  alg: 'RS256' | 'RS512' | 'PS256';
  kid: string | undefined;
}

/** An hour is the most that the clouds take. */
const LIFETIME_S = 3600;

export function signAssertion({ key, alg, kid }: Signer, claims: JWTPayload, now: number): Promise<string> {
  const iat = Math.floor(now / 1000);
  return new SignJWT({ ...claims, iat, exp: iat + LIFETIME_S })
    .setProtectedHeader({ alg, typ: 'JWT', kid })
    .sign(key);
}

/** RFC 7523. */
export function assertionGrant(
  http: HttpClient,
  service: string,
  url: string,
  assertion: string,
  now: number,
): Promise<Grant<string>> {
  const call = formPost(url, { grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer', assertion });
  return oauthGrant(http, { ...call, service, secrets: [assertion] }, now);
}
