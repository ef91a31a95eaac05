/** The API gateway in front of IEC: it checks the signature of each request. */
import { createHash, createHmac } from 'node:crypto';
import { header, type ServiceRequest } from '../simulator/service.ts';
import type { Cloud } from './cloud.ts';
import { fromGateway } from './errors.ts';

const AUTHORIZATION = /^SDK-HMAC-SHA256 Access=([^,]+), ?SignedHeaders=([^,]+), ?Signature=([0-9a-f]{64})$/;
const ALLOWED_SKEW_MS = 15 * 60_000;

const sha256 = (data: string | Buffer) => createHash('sha256').update(data).digest('hex');

function escaped(text: string): string {
  return [...Buffer.from(text)]
    .map((byte) => {
      const character = String.fromCharCode(byte);
      return /[-\w.~]/.test(character) ? character : `%${byte.toString(16).toUpperCase().padStart(2, '0')}`;
    })
    .join('');
}

function canonicalRequest(request: ServiceRequest, signed: string): string {
  const path = new URL(request.root).pathname + request.path;
  const segments = path.replace(/\/$/, '').split('/').map(decodeURIComponent);
  const keys = [...new Set(request.query.keys())].sort();
  const pairs = keys.flatMap((key) =>
    request.query
      .getAll(key)
      .sort()
      .map((value) => `${escaped(key)}=${escaped(value)}`),
  );
  const headers = signed.split(';').map((name) => `${name}:${(header(request, name) ?? '').trim()}\n`);
  return [
    request.method,
    `${segments.map(escaped).join('/')}/`,
    pairs.join('&'),
    headers.join(''),
    signed,
    sha256(request.bytes),
  ].join('\n');
}

export const gatewayTime = ({ clock, settings }: Cloud) => new Date(clock.now() + settings.clockAheadMs);

/** Follows the request's own list of signed headers, since Huawei's signers differ in theirs. */
export function authenticate(cloud: Cloud, request: ServiceRequest): void {
  const refusal = (why: string) => fromGateway(401, `Incorrect IAM authentication information: ${why}`);
  const [, accessKey, signed = '', signature] =
    AUTHORIZATION.exec(header(request, 'authorization') ?? '') ?? [];
  if (accessKey === undefined) throw refusal('x-auth-token not found');
  if (!signed.split(';').includes('x-sdk-date')) throw refusal('x-sdk-date is not signed');

  const date = header(request, 'x-sdk-date') ?? '';
  const signedAt = Date.parse(
    date.replace(/^(\d{4})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)Z$/, '$1-$2-$3T$4:$5:$6Z'),
  );
  const now = gatewayTime(cloud);
  if (!(Math.abs(signedAt - now.getTime()) <= ALLOWED_SKEW_MS)) {
    throw refusal(
      `signature expired, signature time:${date},server time:${now.toISOString().replace(/[-:]|\.\d+/g, '')}`,
    );
  }

  const key = cloud.keys.get(accessKey);
  if (!key) throw refusal(`Get secretKey failed,ak:${accessKey},err:ak not exist`);
  const canonical = canonicalRequest(request, signed);
  const expected = createHmac('sha256', key.secretKey)
    .update(`SDK-HMAC-SHA256\n${date}\n${sha256(canonical)}`)
    .digest('hex');
  // Like Huawei's, this message quotes the signed headers, and so a security token.
  if (signature !== expected)
    throw refusal(`verify aksk signature fail, canonicalRequest:${canonical.replaceAll('\n', '|')}`);
  if (header(request, 'x-security-token') !== key.securityToken) throw refusal('the security token is wrong');
  if (header(request, 'x-domain-id') !== cloud.domainId)
    throw refusal('X-Domain-Id is not the account of this key');
}
