/** Requests as Huawei's own signer (@huaweicloud/huaweicloud-sdk-core 3.1.211) signs them, with a made-up key. */
const SERVER_ID = '11111111-2222-3333-4444-555555555555';

export const SIGNER = {
  host: 'iecs.myhuaweicloud.com',
  accessKey: 'EXAMPLEAK',
  secretKey: 'example-secret-key',
  domainId: '0123456789abcdef0123456789abcdef',
  date: '20260102T030405Z',
  now: Date.parse('2026-01-02T03:04:05Z'),
};

const authorization = (names: string, signature: string) =>
  `SDK-HMAC-SHA256 Access=EXAMPLEAK, SignedHeaders=${names}, Signature=${signature}`;

export const VECTORS = [
  {
    method: 'GET',
    path: `/v1/cloudservers/${SERVER_ID}`,
    authorization: authorization(
      'host;x-domain-id;x-sdk-date',
      '732d399ce36301ad9bc3787d524996afd71d5c899bb5627319e45a65b65b28fc',
    ),
  },
  {
    method: 'GET',
    path: '/v1/cloudservers?offset=0&name=web%201*%C3%A9&limit=100',
    authorization: authorization(
      'host;x-domain-id;x-sdk-date',
      '2e38dfa1b1b4d32ce84a7325a82f4e27594f9acbe9e3985c277a4a0977399f4a',
    ),
  },
  {
    method: 'POST',
    path: '/v1/cloudservers/delete',
    headers: { 'content-type': 'application/json' },
    body: `{"servers":[{"id":"${SERVER_ID}"}]}`,
    securityToken: 'example-token',
    authorization: authorization(
      'content-type;host;x-domain-id;x-sdk-date;x-security-token',
      '96891decd523e967cc5ab75efd030f57107ca978847b7b364239fa1fdc546637',
    ),
  },
];
