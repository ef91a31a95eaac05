/** The three ways to an IAM token. */
import { decodeProtectedHeader, errors } from 'jose';
import { serviceAccountKey, verifyJwt } from '../simulator/jwt.ts';
import { header, isRecord, type Reply, type Service, type ServiceRequest } from '../simulator/service.ts';
import { decodeBody } from './call.ts';
import type { Cloud } from './cloud.ts';
import type { ServiceAccount } from './directory.ts';
import { CODE, errorReply, invalid, refusalReply, refuse } from './errors.ts';
import { CreateToken } from './messages.ts';

/** A JWT names the real service, wherever it is sent. */
const AUDIENCE = 'https://iam.api.cloud.yandex.net/iam/v1/tokens';
const MAX_JWT_S = 3600;
const CLOCK_SKEW_S = 60;

export const METADATA_TOKEN_PATH = '/computeMetadata/v1/instance/service-accounts/default/token';

/** The authorised key as `yc iam key create` saves it. */
export function keyFile({ id, keyId = '' }: ServiceAccount): string {
  const { privatePem, publicPem } = serviceAccountKey();
  const key = {
    id: keyId,
    service_account_id: id,
    created_at: '2026-01-01T00:00:00.123456789Z',
    key_algorithm: 'RSA_2048',
    public_key: publicPem,
    private_key: `PLEASE DO NOT REMOVE THIS LINE! Yandex.Cloud SA Key ID <${keyId}>\n${privatePem}`,
  };
  return JSON.stringify(key, undefined, 2);
}

function keyIdOf(jwt: string): string | undefined {
  try {
    return decodeProtectedHeader(jwt).kid;
  } catch {
    return undefined;
  }
}

function ownerOfKey({ directory }: Cloud, keyId: string | undefined): ServiceAccount | undefined {
  return keyId ? [...directory.accounts.values()].find((account) => account.keyId === keyId) : undefined;
}

async function exchangeJwt(cloud: Cloud, request: ServiceRequest): Promise<Reply> {
  const { jwt, yandexPassportOauthToken } = decodeBody(CreateToken, request);
  if (yandexPassportOauthToken) refuse(CODE.unauthenticated, 'OAuth token is invalid or expired');
  if (!jwt) invalid('Request validation error: jwt: field is required');
  const keyId = keyIdOf(jwt) ?? invalid('Invalid JWT: it needs a header with a kid');
  const account = ownerOfKey(cloud, keyId) ?? refuse(CODE.unauthenticated, `Key ${keyId} was not found`);
  const claims = await verifyJwt(jwt, {
    algorithms: ['PS256'],
    issuer: account.id,
    audience: AUDIENCE,
    requiredClaims: ['iat', 'exp'],
    currentDate: new Date(cloud.clock.now()),
  });
  if (claims instanceof errors.JOSEError) refuse(CODE.unauthenticated, `Invalid JWT: ${claims.message}`);
  const { iat = 0, exp = 0 } = claims;
  if (iat > cloud.clock.now() / 1000 + CLOCK_SKEW_S)
    refuse(CODE.unauthenticated, 'Invalid JWT: "iat" is in the future');
  if (exp - iat > MAX_JWT_S) invalid(`Invalid JWT: "exp" must be at most ${MAX_JWT_S} seconds after "iat"`);
  const { text, expiresAtMs } = cloud.directory.issue(account);
  // IAM's times have nanoseconds.
  const expiresAt = new Date(expiresAtMs).toISOString().replace('Z', '123456Z');
  return { status: 200, body: { iamToken: text, expiresAt } };
}

export function iamService(cloud: Cloud): Service {
  return {
    name: 'iam',
    mounts: ['/iam/v1'],
    errorReply,
    projectOf: ({ body }) =>
      isRecord(body) && typeof body.jwt === 'string'
        ? ownerOfKey(cloud, keyIdOf(body.jwt))?.folderId
        : undefined,
    handle: (request) =>
      request.method === 'POST' && request.path === '/tokens'
        ? exchangeJwt(cloud, request).catch(refusalReply)
        : { status: 404 },
  };
}

function oauthToken(cloud: Cloud, account: ServiceAccount) {
  const { text, expiresAtMs } = cloud.directory.issue(account);
  return {
    access_token: text,
    token_type: 'Bearer',
    expires_in: Math.floor((expiresAtMs - cloud.clock.now()) / 1000),
  };
}

function oauthError(status: number, error: string, description: string): Reply {
  return { status, body: { error, error_description: description } };
}

const EXCHANGE = {
  grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
  requested_token_type: 'urn:ietf:params:oauth:token-type:access_token',
  subject_token_type: 'urn:ietf:params:oauth:token-type:id_token',
};

export function federationService(cloud: Cloud): Service {
  const formOf = (request: ServiceRequest) =>
    new URLSearchParams(
      header(request, 'content-type')?.includes('urlencoded') ? request.bytes.toString() : '',
    );
  const accountOf = (request: ServiceRequest) =>
    cloud.directory.accounts.get(formOf(request).get('audience') ?? '');
  return {
    name: 'federation',
    mounts: ['/oauth'],
    errorReply: (status, message) =>
      oauthError(status, status < 500 ? 'invalid_request' : 'server_error', message),
    projectOf: (request) => accountOf(request)?.folderId,
    handle(request) {
      if (request.method !== 'POST' || request.path !== '/token') return { status: 404 };
      const form = formOf(request);
      const wrong = Object.entries(EXCHANGE).find(([name, value]) => form.get(name) !== value);
      if (wrong) return oauthError(400, 'invalid_request', `The form's ${wrong[0]} must be ${wrong[1]}`);
      const account = accountOf(request);
      if (!account)
        return oauthError(400, 'invalid_target', 'The audience must be the id of a service account');
      if (!account.subjectTokens.has(form.get('subject_token') ?? '')) {
        return oauthError(400, 'invalid_grant', 'No federated credential matches the subject token');
      }
      return {
        status: 200,
        body: { ...oauthToken(cloud, account), issued_token_type: EXCHANGE.requested_token_type },
      };
    },
  };
}

function plainText(status: number, body: string): Reply {
  return { status, headers: { 'Content-Type': 'text/plain' }, body };
}

export function metadataService(cloud: Cloud): Service {
  const folderId = () => cloud.directory.folderNamed(cloud.settings.metadataFolder ?? '')?.id;
  return {
    name: 'metadata',
    mounts: ['/computeMetadata/v1'],
    errorReply: plainText,
    projectOf: folderId,
    handle(request) {
      if (header(request, 'metadata-flavor') !== 'Google')
        return plainText(403, 'Missing Metadata-Flavor:Google header');
      const account = cloud.directory.operatorOf(folderId() ?? '');
      const isTokenCall =
        request.method === 'GET' && `/computeMetadata/v1${request.path}` === METADATA_TOKEN_PATH;
      if (!account || !isTokenCall) return plainText(404, 'Not Found');
      return { status: 200, headers: { 'Metadata-Flavor': 'Google' }, body: oauthToken(cloud, account) };
    },
  };
}
