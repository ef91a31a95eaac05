import { constants, generateKeyPairSync, sign } from 'node:crypto';
import { expect } from 'chai';
import type { YandexSimulator } from '../../../../src/sandbox/yandex/simulator.ts';
import type { ManualClock } from '../../../support/manual-clock.ts';
import { simulated } from './harness.ts';

async function answer(url: string, init: RequestInit) {
  const response = await fetch(url, init);
  return { status: response.status, body: await response.json() };
}

function login(cloud: YandexSimulator, clock: ManualClock, { header = {}, claims = {}, signing = {} } = {}) {
  const key = JSON.parse(cloud.keyFile());
  const iat = Math.floor(clock.now() / 1000);
  const aud = 'https://iam.api.cloud.yandex.net/iam/v1/tokens';
  const signed = [
    { typ: 'JWT', alg: 'PS256', kid: key.id, ...header },
    { iss: key.service_account_id, aud, iat, exp: iat + 3600, ...claims },
  ]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  const options = {
    key: key.private_key,
    padding: constants.RSA_PKCS1_PSS_PADDING,
    saltLength: 32,
    ...signing,
  };
  const jwt = `${signed}.${sign('sha256', Buffer.from(signed), options).toString('base64url')}`;
  return answer(cloud.endpoints.iam, { method: 'POST', body: JSON.stringify({ jwt }) });
}

function use(cloud: YandexSimulator, token: string, folder = 'demo') {
  const url = `${cloud.endpoints.compute}/instances?folderId=${cloud.folder(folder).id}`;
  return answer(url, { headers: { authorization: `Bearer ${token}` } });
}

describe('Yandex simulator: logins', () => {
  simulated('exchanges a signed JWT for a token, which expires', async ({ cloud, clock }) => {
    const key = JSON.parse(cloud.keyFile());
    expect(key.private_key).to.match(/^PLEASE DO NOT REMOVE THIS LINE!.*\n-----BEGIN PRIVATE KEY-----\n/);
    expect(key.service_account_id).to.equal(cloud.folder().serviceAccounts.operator);
    const { iamToken, expiresAt } = (await login(cloud, clock)).body;
    expect(Date.parse(expiresAt) - clock.now()).to.equal(12 * 3_600_000);
    expect(await use(cloud, iamToken)).to.deep.equal({ status: 200, body: {} });
    const logged = cloud.requests.list({ project: cloud.folder().id });
    expect(logged.map(({ service }) => service)).to.deep.equal(['iam', 'compute']);
    clock.jump(12 * 3_600_000);
    expect(await use(cloud, iamToken)).to.deep.equal({
      status: 401,
      body: { code: 16, message: 'The token has expired' },
    });
  });

  simulated('refuses a JWT that is wrong in any part', async ({ cloud, clock }) => {
    const now = clock.now() / 1000;
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
    const cases: [object, number, RegExp][] = [
      [{ signing: { saltLength: constants.RSA_PSS_SALTLEN_MAX_SIGN } }, 16, /signature/],
      [{ signing: { key: privateKey } }, 16, /signature/],
      [{ header: { alg: 'RS256' }, signing: { padding: constants.RSA_PKCS1_PADDING } }, 16, /alg/],
      [{ header: { kid: 'ajeunknown' } }, 16, /Key ajeunknown/],
      [{ header: { kid: undefined } }, 3, /kid/],
      [{ claims: { iss: cloud.folder('other').serviceAccounts.operator } }, 16, /iss/],
      [{ claims: { aud: cloud.endpoints.iam } }, 16, /aud/],
      [{ claims: { iat: undefined } }, 16, /iat/],
      [{ claims: { iat: now + 600 } }, 16, /future/],
      [{ claims: { exp: now - 1 } }, 16, /exp/],
      [{ claims: { exp: now + 3601 } }, 3, /at most 3600/],
    ];
    for (const [fault, code, message] of cases) {
      const { body } = await login(cloud, clock, fault);
      expect(body.code, String(message)).to.equal(code);
      expect(body.message).to.match(message);
    }
    const post = async (body: string) => (await answer(cloud.endpoints.iam, { method: 'POST', body })).body;
    expect(await post('{"yandexPassportOauthToken":"y0_x"}')).to.include({ code: 16 });
    expect(await post('{"jwt":"nonsense"}')).to.include({ code: 3 });
    expect((await post('{"jwt"')).message).to.match(/not valid JSON/);
  });

  simulated('revokes tokens and credentials, and can hand out a token again', async ({ cloud, clock }) => {
    const token = async () => (await login(cloud, clock)).body.iamToken;
    const [first, others] = [await token(), cloud.issueToken('other')];
    expect(await token()).not.to.equal(first);
    cloud.configure({ reuseTokens: true });
    expect(await token()).to.equal(first);
    cloud.revokeTokens('demo');
    expect((await use(cloud, first)).status).to.equal(401);
    expect((await use(cloud, others, 'other')).status).to.equal(200);
    const { id: kid } = JSON.parse(cloud.keyFile());
    cloud.revokeCredentials();
    expect((await login(cloud, clock, { header: { kid } })).status).to.equal(401);
  });

  simulated('exchanges a federated token', async ({ cloud }) => {
    const { tokenUrl, serviceAccountId, subjectToken } = cloud.federation();
    const form = {
      grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
      requested_token_type: 'urn:ietf:params:oauth:token-type:access_token',
      subject_token_type: 'urn:ietf:params:oauth:token-type:id_token',
      audience: serviceAccountId,
      subject_token: subjectToken,
    };
    const exchange = async (fields = {}) =>
      (await answer(tokenUrl, { method: 'POST', body: new URLSearchParams({ ...form, ...fields }) })).body;
    cloud.configure({ tokenTtlMs: 60_000 });
    const granted = await exchange();
    expect(granted.expires_in).to.equal(60);
    expect((await use(cloud, granted.access_token)).status).to.equal(200);
    expect(await exchange({ audience: tokenUrl })).to.include({ error: 'invalid_target' });
    expect(await exchange({ subject_token_type: 'jwt' })).to.include({ error: 'invalid_request' });
    expect(await exchange({ subject_token: 'mine' })).to.include({ error: 'invalid_grant' });
    cloud.federation('demo', 'mine');
    expect(await exchange({ subject_token: 'mine' })).to.have.property('access_token');
    expect((await answer(tokenUrl, { method: 'POST', body: JSON.stringify(form) })).status).to.equal(400);
  });

  simulated('serves the metadata token path on its own port', async ({ cloud }) => {
    const init = { headers: { 'Metadata-Flavor': 'Google' } };
    cloud.configure({ metadataFolder: 'other' });
    const { body } = await answer(cloud.endpoints.metadata, init);
    expect((await use(cloud, body.access_token, 'other')).status).to.equal(200);
    expect((await fetch(cloud.endpoints.metadata)).status).to.equal(403);
    cloud.configure({ metadataFolder: null });
    expect((await fetch(cloud.endpoints.metadata, init)).status).to.equal(404);
  });

  simulated('keeps folders apart', async ({ cloud, api, refused }) => {
    const other = cloud.addFolder();
    const path = `/instances/${cloud.addInstance({}, other.name)}`;
    expect(other.id).to.match(/^b1g[0-9a-v]{17}$/);
    expect(await refused(7, /Permission/, 'GET', path)).to.equal(403);
    await refused(7, /Permission/, 'GET', `/instances?folderId=${other.id}`);
    await refused(7, /Permission/, 'POST', '/disks', api.diskRequest({ folderId: other.id }));
    await refused(
      7,
      /Permission/,
      'POST',
      '/instances',
      api.instanceRequest({ serviceAccountId: other.serviceAccounts.app }),
    );
    await refused(5, /Folder/, 'GET', '/instances?folderId=b1gnothing');
    cloud.configure({ foreignResourceCode: 5 });
    await refused(5, /not found/, 'DELETE', path);
    cloud.setRoles(['demo', other.id]);
    expect(await api.get(path)).to.include({ folderId: other.id });
  });
});
