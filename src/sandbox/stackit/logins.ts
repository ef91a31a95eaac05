/** The two token calls: for a service account's key, and for a federated workload. */
import { randomBytes } from 'node:crypto';
import { STATUS_CODES } from 'node:http';
import { decodeProtectedHeader } from 'jose';
import { serviceAccountKey, verifyJwt } from '../simulator/jwt.ts';
import { isRecord, type Reply, type Service } from '../simulator/service.ts';
import type { Cloud } from './cloud.ts';

export const TOKEN_PATH = '/token';
export const FEDERATION_PATH = '/oauth/v2/token';

const AUDIENCE = 'https://stackit-service-account-prod.apps.01.cf.eu01.stackit.cloud';
const LIFETIME_S = 3600;
const CLOCK_TOLERANCE_S = 60;

export function keyFile({ account, time }: Cloud, tokenEndpoint: string): string {
  const { privatePem, publicPem } = serviceAccountKey();
  const { id, mail, keyId } = account;
  const key = {
    id: keyId,
    publicKey: publicPem,
    createdAt: time,
    keyType: 'USER_MANAGED',
    keyOrigin: 'GENERATED',
    keyAlgorithm: 'RSA_2048',
    active: true,
    credentials: { kid: keyId, iss: mail, sub: id, aud: AUDIENCE, privateKey: privatePem, tokenEndpoint },
  };
  return JSON.stringify(key, undefined, 2);
}

export function issueToken(cloud: Cloud): string {
  const token = `ey${randomBytes(24).toString('base64url')}`;
  cloud.tokens.set(token, cloud.now + LIFETIME_S * 1000);
  return token;
}

/** Gives the reason, if the form is to be turned down. */
type Judge = (form: Record<string, unknown>) => string | undefined | Promise<string | undefined>;

function loginService(cloud: Cloud, name: string, path: string, judge: Judge): Service {
  const errorReply = (code: number, message: string): Reply => ({
    status: code,
    headers: { date: new Date(cloud.now).toUTCString() },
    body: { error: { code, message, status: STATUS_CODES[code] } },
  });
  return {
    name,
    mounts: [path],
    errorReply,
    async handle({ method, headers, body }) {
      if (method !== 'POST' || !headers['content-type']?.includes('urlencoded') || !isRecord(body))
        return errorReply(400, 'expected a form');
      const refusal = await judge(body);
      if (refusal !== undefined) return errorReply(400, refusal);
      const grant = {
        access_token: issueToken(cloud),
        token_type: 'Bearer',
        expires_in: LIFETIME_S,
        scope: '',
      };
      return { status: 200, body: grant };
    },
  };
}

export const tokenService = (cloud: Cloud) =>
  loginService(cloud, 'token', TOKEN_PATH, async ({ grant_type: grant, assertion }) => {
    if (grant !== 'urn:ietf:params:oauth:grant-type:jwt-bearer') return 'unsupported grant type';
    const claims = await verifyJwt(String(assertion), {
      algorithms: ['RS512'],
      issuer: cloud.account.mail,
      subject: cloud.account.id,
      audience: AUDIENCE,
      requiredClaims: ['jti', 'exp'],
      maxTokenAge: LIFETIME_S,
      clockTolerance: CLOCK_TOLERANCE_S,
      currentDate: new Date(cloud.now),
    });
    // Like many token services, it does not say what is wrong.
    if (claims instanceof Error) return 'invalid assertion';
    return decodeProtectedHeader(String(assertion)).kid === cloud.account.keyId ? undefined : 'unknown key';
  });

export const federationService = (cloud: Cloud) =>
  loginService(cloud, 'federation', FEDERATION_PATH, (form) => {
    if (form.grant_type !== 'client_credentials') return 'unsupported grant type';
    if (form.client_assertion_type !== 'urn:schwarz:params:oauth:client-assertion-type:workload-jwt')
      return 'unsupported assertion type';
    if (form.client_id !== cloud.account.mail) return 'unknown client';
    return cloud.trustedTokens.has(String(form.client_assertion))
      ? undefined
      : 'no federation matches the assertion';
  });
