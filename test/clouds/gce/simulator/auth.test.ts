import { generateKeyPairSync } from 'node:crypto';
import { expect } from 'chai';
import { decodeJwt, SignJWT } from 'jose';
import { ManualClock } from '../../../support/manual-clock.ts';
import {
  connect,
  postForm,
  RawClient,
  redeem,
  SCOPE,
  send,
  signAssertion,
  useGce,
  vmBody,
} from './client.ts';

describe('GCE simulator: logging in', () => {
  let clock: ManualClock;
  const t = useGce(() => ({ clock: (clock = new ManualClock()) }));
  const sign = (options = {}) => signAssertion(t.gce, { nowMs: clock.now(), ...options });
  const statusWith = async (token: string) =>
    (await new RawClient(t.gce, token).request('GET', 'instances')).status;
  const exchange = (fields = {}) =>
    postForm(t.gce.federation().tokenUrl, {
      grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
      audience: t.gce.federation().audience,
      scope: `${SCOPE}cloud-platform`,
      requested_token_type: 'urn:ietf:params:oauth:token-type:access_token',
      subject_token: t.gce.subjectToken(),
      subject_token_type: t.gce.federation().subjectTokenType,
      ...fields,
    });
  const impersonate = (token: string, body: object, project?: string) =>
    send(t.gce.federation(project).impersonationUrl, {
      method: 'POST',
      headers: { authorization: `Bearer ${token}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
    });

  it('gives a token that lasts until it expires or is revoked', async () => {
    const { body } = await redeem(t.gce, await sign({ header: { kid: undefined } }));
    expect(body).to.include({ expires_in: 3600, token_type: 'Bearer' });
    t.gce.revokeTokens('other');
    expect(await statusWith(body.access_token)).to.equal(200);
    clock.jump(3_600_000);
    expect(await statusWith(body.access_token)).to.equal(401);
    const api = await connect(t.gce, { nowMs: clock.now() });
    t.gce.revokeTokens('demo');
    expect(await api.refusal('GET', 'instances')).to.match(/^401 authError/);
    expect(t.gce.requests.count({ service: 'oauth', project: 'demo' })).to.equal(3);
  });

  it('refuses an assertion with anything wrong in it', async () => {
    const now = clock.now() / 1000;
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const [good, other] = [await sign(), await sign({ project: 'other' })];
    const cases: [string, RegExp][] = [
      ['nonsense', /^invalid_request/],
      [good.replace(/[^.]+$/, other.split('.')[2]), /^invalid_grant Invalid JWT Signature/],
      [await new SignJWT(decodeJwt(good)).setProtectedHeader({ alg: 'ES256' }).sign(privateKey), /Signature/],
      [await sign({ header: { alg: 'PS256' } }), /Signature/],
      [await sign({ header: { kid: 'another' } }), /Signature/],
      [await sign({ claims: { iss: 'nobody@demo.iam.gserviceaccount.com' } }), /account not found/],
      [await sign({ claims: { aud: t.gce.endpoints.token } }), /audience/],
      [await sign({ claims: { scope: 'compute-rw' } }), /^invalid_scope/],
      [await sign({ claims: { scope: undefined } }), /^invalid_scope/],
      [await sign({ claims: { sub: 'someone@example.com' } }), /^unauthorized_client/],
      [await sign({ claims: { exp: now + 7200 } }), /short-lived/],
      [await sign({ claims: { iat: undefined } }), /short-lived/],
      [await sign({ nowMs: clock.now() - 7_200_000 }), /short-lived/],
      [await sign({ nowMs: clock.now() + 600_000 }), /short-lived/],
    ];
    for (const [assertion, complaint] of cases) {
      const { body } = await redeem(t.gce, assertion);
      expect(`${body.error} ${body.error_description}`).to.match(complaint);
    }
    const { body } = await postForm(t.gce.endpoints.token, { grant_type: 'password', assertion: good });
    expect(body.error).to.equal('unsupported_grant_type');
  });

  it('holds a token to its scopes and its project', async () => {
    const reader = await connect(t.gce, {
      nowMs: clock.now(),
      claims: { scope: `${SCOPE}compute.readonly` },
    });
    await reader.get('instances');
    expect(await reader.refusal('POST', 'instances', vmBody('web'))).to.match(/^403 insufficientPermissions/);
    const { name } = t.gce.addProject();
    expect(await t.api.refusal('GET', `projects/${name}/aggregated/instances`)).to.match(/^403 forbidden/);
    expect(await t.api.refusal('GET', 'projects/absent/aggregated/instances')).to.match(/^404 notFound/);
    t.gce.share(name, 'demo');
    await t.api.get(`projects/${name}/aggregated/instances`);
  });

  it('exchanges a subject token for a federated one', async () => {
    const { access_token: token } = (await exchange()).body;
    expect(await statusWith(token)).to.equal(200);
    t.gce.configure({ federatedAccess: false });
    expect(await statusWith(token)).to.equal(403);
    const stale = t.gce.subjectToken('demo', 1000);
    clock.jump(1000);
    for (const [fields, error] of [
      [{ subject_token: stale }, 'invalid_grant'],
      [{ subject_token: t.gce.subjectToken('other') }, 'invalid_grant'],
      [{ audience: 'another' }, 'invalid_target'],
      [{ subject_token_type: 'saml' }, 'invalid_request'],
      [{ requested_token_type: '' }, 'invalid_request'],
    ] as const) {
      expect((await exchange(fields)).body.error).to.equal(error);
    }
  });

  it('lets a federated token impersonate its own service account', async () => {
    t.gce.configure({ federatedAccess: false });
    const { access_token: token } = (await exchange()).body;
    const scope = [`${SCOPE}compute`];
    const { body } = await impersonate(token, { scope, lifetime: '600s' });
    expect(body.expireTime).to.equal('2030-01-01T00:10:00Z');
    expect(await statusWith(body.accessToken)).to.equal(200);
    const narrow = (await exchange({ scope: scope[0] })).body.access_token;
    const refused = await Promise.all([
      impersonate('unknown', { scope }),
      impersonate(narrow, { scope }),
      impersonate(token, { scope }, 'other'),
      impersonate(token, { scope, lifetime: '7200s' }),
      impersonate(token, { scope, scopes: scope }),
      impersonate(token, {}),
    ]);
    expect(refused.map(({ status }) => status)).to.deep.equal([401, 403, 403, 400, 400, 400]);
  });

  it('gives a token on the metadata path only with its header', async () => {
    const ask = () => send(t.gce.endpoints.metadataToken, { headers: { 'Metadata-Flavor': 'Google' } });
    expect((await send(t.gce.endpoints.metadataToken)).status).to.equal(403);
    expect(await statusWith((await ask()).body.access_token)).to.equal(200);
    t.gce.configure({ metadataProject: 'other', tokenTtlMs: 5000 });
    const { body } = await ask();
    expect(body.expires_in).to.equal(5);
    expect(await statusWith(body.access_token)).to.equal(403);
  });
});
