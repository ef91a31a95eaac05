/** SDK-HMAC-SHA256, the signature that Huawei's API gateway wants on each request. */
import { createHash, createHmac } from 'node:crypto';
import type { HttpRequest } from '../../http/client.ts';
import type { AccessKey } from './access-key.ts';

const ALGORITHM = 'SDK-HMAC-SHA256';

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

const encoded = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (sign) => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`);

const inOrder = (a: string, b: string) => Number(a > b) - Number(a < b);

function canonicalPath({ pathname }: URL): string {
  const path = pathname.split('/').map(decodeURIComponent).map(encoded).join('/');
  return path.endsWith('/') ? path : `${path}/`;
}

function canonicalQuery({ searchParams }: URL): string {
  return [...searchParams]
    .sort(([keyA, valueA], [keyB, valueB]) => inOrder(keyA, keyB) || inOrder(valueA, valueB))
    .map((pair) => pair.map(encoded).join('='))
    .join('&');
}

/** The headers to add. They are good for 15 minutes around `now`. */
export function signatureHeaders(
  { method, url, headers = {}, body = '' }: HttpRequest & { url: URL },
  { accessKey, secretKey, securityToken }: AccessKey,
  domainId: string,
  now: number,
): Record<string, string> {
  const date = new Date(now).toISOString().replace(/[-:]|\.\d+/g, '');
  const added = {
    'x-domain-id': domainId,
    'x-sdk-date': date,
    ...(securityToken && { 'x-security-token': securityToken }),
  };
  const type = headers['content-type'];
  const signed = Object.entries({ ...(type && { 'content-type': type }), host: url.host, ...added });
  const names = signed.map(([name]) => name).join(';');
  const block = signed.map(([name, value]) => `${name}:${value}\n`).join('');

  const request = [method, canonicalPath(url), canonicalQuery(url), block, names, sha256(body)].join('\n');
  const signature = createHmac('sha256', secretKey)
    .update([ALGORITHM, date, sha256(request)].join('\n'))
    .digest('hex');
  return {
    ...added,
    authorization: `${ALGORITHM} Access=${accessKey}, SignedHeaders=${names}, Signature=${signature}`,
  };
}
