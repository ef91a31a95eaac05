import { expect } from 'chai';
import * as is from '../../../src/clouds/shared/schema.ts';
import { failureOf, makeCertificates } from '../../support/http.ts';
import { ManualClock } from '../../support/manual-clock.ts';
import { catalogEntry, PASSWORD, scriptedClouds } from './scripted-cloud.ts';

describe('OpenStack login', () => {
  const startCloud = scriptedClouds();
  const keystoneError = (code, message) => [code, { error: { code, title: 'Error', message } }];

  it("times a token by its lifetime, though the cloud's clock is years off", async () => {
    const cloud = await startCloud();
    const clock = new ManualClock();
    const client = cloud.client({ http: { clock } });
    await client.identity();
    await clock.advance(50 * 60_000);
    await client.identity();
    expect(cloud.logins).to.equal(1);
    await clock.advance(6 * 60_000);
    await client.identity();
    expect(cloud.logins).to.equal(2);
  });

  it('refuses a token that is for no project', async () => {
    const cloud = await startCloud();
    delete cloud.token.project;
    const error = await failureOf(cloud.client().list('compute', '/servers', 'servers', is.nothing));
    expect(error.message).to.include('for no project');
    expect(cloud.calls).to.have.length(0);
  });

  for (const [what, reply, kind, message] of [
    [
      'a refusal that quotes the password',
      keystoneError(400, `Bad: ${PASSWORD}`),
      'credentials',
      'Bad: [redacted]',
    ],
    ['a deleted credential', keystoneError(404, 'Could not find it.'), 'credentials', 'refused the login'],
    [
      'a demand for a second factor',
      [401, {}, { 'openstack-auth-receipt': 'r' }],
      'credentials',
      'second factor',
    ],
    ['a wrong path', [404, '<h1>Not Found</h1>'], 'unavailable', 'Check "auth_url"'],
    ['a dashboard', [200, '<h1>Log in</h1>'], 'unavailable', 'Check "auth_url"'],
    ['a server error', [503, 'busy'], 'unavailable', 'is failing (503: busy)'],
    ['throttling', [429, ''], 'throttled', 'limiting logins'],
    ['a lost reply', 'drop', 'unavailable', 'No usable answer from Keystone'],
  ]) {
    it(`explains ${what}, and knows that the call behind it never left`, async () => {
      const cloud = await startCloud();
      cloud.routes['/v3/auth/tokens'] = () => reply;
      const error = await failureOf(cloud.client().request('compute', 'POST', '/servers', is.nothing));
      expect(error).to.include({ kind, unclear: false });
      expect(error.message).to.include(message);
    });
  }

  it('explains a refused endpoint and an unreachable Keystone', async () => {
    const cloud = await startCloud();
    const refused = await failureOf(cloud.client({ http: { policy: { allowLoopback: false } } }).identity());
    expect(refused.kind).to.equal('endpointRefused');
    expect(refused.message).to.include('--allow-loopback-endpoints');
    cloud.close();
    expect((await failureOf(cloud.client().identity())).message).to.include(
      `Cannot reach Keystone at ${cloud.url}`,
    );
  });

  it('explains an untrusted certificate, and its advice works', async () => {
    const pki = await makeCertificates();
    const cloud = await startCloud(undefined, pki.server);
    expect((await failureOf(cloud.client().identity())).message).to.match(/not trusted.*ca\.crt/);
    await cloud.client({ files: { 'ca.crt': Buffer.from(pki.ca) } }).identity();
  });

  it('logs in again once on a 401, and no more', async () => {
    const cloud = await startCloud(({ headers }) => keystoneError(401, `Bad ${headers['x-auth-token']}`));
    const error = await failureOf(cloud.client().request('compute', 'POST', '/servers', is.nothing));
    expect(error).to.include({ kind: 'credentials', unclear: false });
    expect(error.message).not.to.include('canary');
    expect([cloud.logins, cloud.calls.length]).to.deep.equal([2, 2]);
  });

  describe('catalog', () => {
    it('picks by region and interface, and will not guess among regions', async () => {
      const cloud = await startCloud();
      cloud.catalog.push(
        catalogEntry('compute', `${cloud.url}/two`, 'Two'),
        catalogEntry('network', `${cloud.url}/two-public`, 'Two'),
        catalogEntry('network', `${cloud.url}/two-internal`, 'Two', 'internal'),
      );
      await cloud
        .client({ region: 'Two', entry: { interface: 'internal' } })
        .request('network', 'GET', '/ports', is.nothing);
      expect(cloud.calls[0].url).to.equal('/two-internal/v2.0/ports');
      expect((await failureOf(cloud.client().identity())).message).to.include('several regions (One, Two)');
    });

    it('names what is missing', async () => {
      const cloud = await startCloud();
      cloud.catalog[3] = catalogEntry('volume', `${cloud.url}/v1/P`);
      cloud.catalog.push(null, { type: 'volumev3', endpoints: [{ url: 7 }] });
      const messageOf = async (options) =>
        (await failureOf(cloud.client(options).volumeMicroversion())).message;
      expect(await cloud.client().hasService('volume')).to.equal(false);
      expect(await messageOf({})).to.match(/no volume service.*spec\.endpoints\.volume/);
      expect(await messageOf({ region: 'one' })).to.include('no region "one" (its regions: One)');
      const error = await failureOf(cloud.client({ entry: { interface: 'admin' } }).identity());
      expect(error.message).to.include('no admin endpoint, only public');
    });

    it('gives way to an override', async () => {
      const cloud = await startCloud();
      await cloud
        .client({ endpoints: { image: `${cloud.url}/mine/` } })
        .request('image', 'GET', '/images', is.nothing);
      expect(cloud.calls[0].url).to.equal('/mine/v2/images');
    });
  });

  describe('microversions', () => {
    for (const [offered, agreed, header] of [
      ['2.100', 94, '2.94'],
      ['2.9', 9, '2.9'],
      ['', 0, undefined],
    ]) {
      it(`agrees on ${agreed} with a Nova that offers "${offered}"`, async () => {
        const cloud = await startCloud();
        cloud.routes['/compute/v2.1/'] = () => [200, { version: { id: 'v2.1', version: offered } }];
        const client = cloud.client();
        expect(await client.identity()).to.deep.equal({
          projectId: 'P',
          region: 'One',
          microversion: agreed,
        });
        await client.request('compute', 'GET', '/servers', is.nothing);
        expect(cloud.calls[0].headers['openstack-api-version']).to.equal(header && `compute ${header}`);
        expect(cloud.calls[0].headers['x-openstack-nova-api-version']).to.equal(header);
        expect(cloud.requests).to.have.length(3);
      });
    }

    it('sends a volume microversion only when asked to', async () => {
      const cloud = await startCloud();
      cloud.routes['/volume/v3/'] = () => [200, { versions: [{ id: 'v3.0', version: '3.59' }] }];
      const client = cloud.client();
      expect(await client.volumeMicroversion()).to.equal(59);
      await client.request('volume', 'GET', '/volumes', is.nothing);
      await client.request('volume', 'GET', '/volumes', is.nothing, { microversion: 42 });
      expect(cloud.calls.map(({ headers }) => headers['openstack-api-version'])).to.deep.equal([
        undefined,
        'volume 3.42',
      ]);
    });

    it('never takes an error for a cloud that has none, and tries the list of versions', async () => {
      const cloud = await startCloud(() => [404, 'Not Found']);
      delete cloud.routes['/compute/v2.1/'];
      const client = cloud.client();
      expect((await failureOf(client.identity())).message).to.include("without Nova's version document");
      const versions = [
        { id: 'v2.0', version: '' },
        { id: 'v2.1', version: '2.60' },
      ];
      cloud.routes['/compute/'] = () => [300, { versions }];
      expect((await client.identity()).microversion).to.equal(60);
    });

    it('negotiates again after a 406', async () => {
      const cloud = await startCloud(() => [406, { computeFault: { code: 406, message: 'Not supported' } }]);
      const client = cloud.client();
      await failureOf(client.request('compute', 'GET', '/servers', is.nothing));
      cloud.routes['/compute/v2.1/'] = () => [200, { version: { id: 'v2.1', version: '2.79' } }];
      expect((await client.identity()).microversion).to.equal(79);
    });

    it('says so if the cloud has left ours behind', async () => {
      const cloud = await startCloud();
      cloud.routes['/compute/v2.1/'] = () => [
        200,
        { version: { id: 'v2.1', min_version: '2.99', version: '2.120' } },
      ];
      expect((await failureOf(cloud.client().identity())).message).to.include('Upgrade Drover');
    });
  });
});
