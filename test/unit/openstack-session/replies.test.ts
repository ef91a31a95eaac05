import { expect } from 'chai';
import * as is from '../../../src/clouds/shared/schema.ts';
import { failureOf } from '../../support/http.ts';
import { PASSWORD, scriptedClouds } from './scripted-cloud.ts';

const nova = (code, type, message, headers = {}) => [code, { [type]: { code, message } }, headers];
const neutron = (code, type, message) => [code, { NeutronError: { type, message, detail: '' } }];
const glance = (code, message) => [
  code,
  { code: `${code} Error`, title: 'Error', message: `${message}<br /><br />\n` },
];
const NO_ROUTE = 'The resource could not be found.';

describe('OpenStack replies', () => {
  const startCloud = scriptedClouds();
  const clientGetting = async (reply) => (await startCloud(() => reply)).client();

  for (const [service, reply, kind, message] of [
    ['compute', nova(400, 'badRequest', 'Bad flavor'), 'invalid', 'Bad flavor'],
    ['compute', nova(403, 'forbidden', 'Quota exceeded for cores'), 'quota', 'Quota exceeded for cores'],
    ['compute', nova(403, 'forbidden', 'Maximum number of ports exceeded'), 'quota', 'Maximum number'],
    ['compute', nova(403, 'forbidden', "Policy doesn't allow os-quota-sets"), 'forbidden', 'Policy'],
    ['compute', nova(409, 'conflictingRequest', 'It is locked'), 'conflict', 'It is locked'],
    ['volume', nova(413, 'overLimit', 'VolumeLimitExceeded', { 'retry-after': '0' }), 'quota', 'VolumeLimit'],
    ['compute', nova(413, 'overLimit', 'Too fast', { 'retry-after': '9' }), 'throttled', 'Too fast'],
    ['compute', [413, 'Request is too large.'], 'invalid', 'Nova answered 413: Request is too large.'],
    ['network', neutron(409, 'OverQuota', 'No more ports'), 'quota', 'No more ports'],
    ['network', neutron(409, 'PortInUse', 'In use'), 'conflict', 'In use'],
    ['image', glance(403, 'Not yours'), 'forbidden', 'Not yours'],
    ['compute', [403, '<h1>Blocked</h1>'], 'unavailable', 'not as Nova does: Blocked'],
  ]) {
    it(`takes ${service}'s ${reply[0]} "${message}" as a refusal of kind ${kind}`, async () => {
      const error = await failureOf(
        (await clientGetting(reply)).request(service, 'POST', '/things', is.nothing),
      );
      expect(error).to.include({ kind, unclear: false, requestId: 'req-1' });
      expect(error.message).to.include(message);
    });
  }

  it('passes on how long to wait', async () => {
    const client = await clientGetting([429, 'Slow down', { 'retry-after': '7' }]);
    const error = await failureOf(client.request('compute', 'POST', '/servers', is.nothing));
    expect(error).to.include({ kind: 'throttled', retryAfterMs: 7000, unclear: false });
  });

  for (const [what, reply] of Object.entries({
    'a server error': nova(500, 'computeFault', 'Unexpected'),
    "a proxy's timeout": [504, '<h1>Gateway Time-out</h1>'],
    'a 200 that is not JSON': [200, '<h1>Welcome</h1>'],
    'a redirect': [302, ''],
    'a lost reply': 'drop',
  })) {
    it(`leaves the outcome of a change open after ${what}`, async () => {
      const cloud = await startCloud(() => reply);
      const send = (method) => failureOf(cloud.client().request('compute', method, '/servers', is.nothing));
      expect(await send('POST')).to.include({ kind: 'unavailable', unclear: true });
      expect(cloud.calls).to.have.length(1);
      expect(await send('GET')).to.include({ kind: 'unavailable', unclear: false });
    });
  }

  it('takes an acceptance with no JSON', async () => {
    for (const reply of [[202, ''], [202, 'The request is accepted.'], [204]]) {
      const result = await (
        await clientGetting(reply)
      ).request('compute', 'POST', '/servers/a/action', is.nothing);
      expect(result).to.deep.equal({ body: {}, requestId: 'req-1' });
    }
  });

  it('sends no change after its time', async () => {
    const cloud = await startCloud();
    const error = await failureOf(
      cloud.client().request('compute', 'POST', '/servers', is.nothing, { notAfter: 0 }),
    );
    expect(error).to.include({ kind: 'unavailable', unclear: false });
    expect(cloud.calls).to.have.length(0);
  });

  it('names the service, the request and the field of an odd reply, and no value', async () => {
    const client = await clientGetting([200, { server: { id: ['canary'] } }]);
    for (const method of ['GET', 'PUT'] as const) {
      const error = await failureOf(
        client.request('compute', method, '/servers/a', is.shape({ server: is.byId }), {
          query: { q: 'canary' },
        }),
      );
      expect(error).to.include({ kind: 'unavailable', unclear: method === 'PUT', requestId: 'req-1' });
      expect(error.message)
        .to.include(
          `Nova answered ${method} /compute/v2.1/P/servers/a, but reply.server.id is not of the type string.`,
        )
        .and.not.include('canary');
    }
  });

  describe('secrets', () => {
    const messageOf = async (message, options = {}) => {
      const client = await clientGetting(nova(400, 'badRequest', message));
      return (await failureOf(client.request('compute', 'POST', '/servers', is.nothing, options))).message;
    };

    it('hides the credentials, secret fields of the body and the values it is told of', async () => {
      const options = { body: { server: { name: 'web', adminPass: 'canary-1' } }, secrets: ['canary-2'] };
      expect(await messageOf(`web ${PASSWORD} canary-token-1 canary-1 canary-2`, options)).to.equal(
        'web [redacted] [redacted] [redacted] [redacted]',
      );
    });

    it("keeps the field and the reason of Nova's schema errors, and no secret value", async () => {
      const invalid = 'Invalid input for field/attribute';
      expect(await messageOf(`${invalid} user_data. Value: canary. 'canary' is too long`)).to.equal(
        `${invalid} user_data. The value is too long.`,
      );
      expect(await messageOf(`${invalid} adminPass. Value: canary. canary is odd`)).not.to.include('canary');
      const extra = "Additional properties are not allowed ('foo' was unexpected)";
      expect(await messageOf(`${invalid} server. Value: {'adminPass': 'canary'}. ${extra}`)).to.equal(
        `${invalid} server. ${extra}.`,
      );
      expect(await messageOf(`${invalid} name. Value: a b. 'a b' is odd`)).to.include("'a b' is odd");
    });
  });

  describe('finding one thing', () => {
    it("believes each service's own not-found", async () => {
      for (const [service, reply] of Object.entries({
        compute: nova(404, 'itemNotFound', 'Instance a could not be found.'),
        volume: nova(404, 'itemNotFound', 'Volume a could not be found.'),
        network: neutron(404, 'PortNotFound', 'Port a could not be found.'),
        image: glance(404, 'No image found with ID a'),
      })) {
        expect(await (await clientGetting(reply)).find(service, '/things/a', is.byId), service).to.equal(
          undefined,
        );
      }
    });

    for (const [what, service, reply] of [
      ['an HTML 404', 'compute', [404, '<h1>Not Found</h1>']],
      ['an empty 404', 'compute', [404, '']],
      ["a gateway's JSON 404", 'compute', [404, { error: { code: 404, message: 'No route' } }]],
      ["a gateway's 404 under another key", 'compute', [404, { fault: { message: 'No route' } }]],
      ["another service's 404", 'compute', neutron(404, 'PortNotFound', 'No port')],
      ["Neutron's unknown path", 'network', neutron(404, 'HTTPNotFound', NO_ROUTE)],
      ["Glance's unknown path", 'image', glance(404, NO_ROUTE)],
      ['an empty 200', 'compute', [200, '']],
      ['a 204', 'compute', [204]],
    ]) {
      it(`takes ${what} as no proof`, async () => {
        const error = await failureOf((await clientGetting(reply)).find(service, '/things/a', is.byId));
        expect(error.kind).to.equal('unavailable');
      });
    }
  });

  describe('listing', () => {
    const next = (query) => [{ rel: 'next', href: `/wrong/path?${query}` }];

    it('takes nothing but the marker from a link, whatever the links are called', async () => {
      const cloud = await startCloud(({ url }) =>
        url.includes('marker')
          ? [200, { volume_types: [{ id: 'b' }] }]
          : [200, { volume_types: [{ id: 'a' }], volume_type_links: next('limit=1&marker=a%26b') }],
      );
      const types = await cloud
        .client()
        .list('volume', '/types', 'volume_types', is.byId, { query: { name: 'x' } });
      expect(types).to.deep.equal([{ id: 'a' }, { id: 'b' }]);
      expect(cloud.calls.map(({ url }) => url)).to.deep.equal([
        '/volume/v3/P/types?name=x',
        '/volume/v3/P/types?name=x&marker=a%26b',
      ]);
    });

    for (const [what, body, message] of [
      ['is missing', { message: 'hello' }, 'reply.servers is missing'],
      ['holds no objects', { servers: [null] }, 'reply.servers[0] is not of the type object'],
      ['has links that cannot be read', { servers: [], servers_links: 'more' }, 'reply.servers_links is not'],
      ['loops', { servers: [{}], servers_links: next('marker=a') }, 'leads back'],
      ['goes on without a marker', { servers: [{}], servers_links: next('page=2') }, 'no marker'],
    ]) {
      it(`fails if the list ${what}`, async () => {
        const error = await failureOf(
          (await clientGetting([200, body])).list('compute', '/servers', 'servers', is.nothing),
        );
        expect(error.kind).to.equal('unavailable');
        expect(error.message).to.include(message);
      });
    }

    it('fails if the list never ends', async () => {
      let page = 0;
      const servers = Array(50_000).fill({});
      const cloud = await startCloud(() => [200, { servers, servers_links: next(`marker=${page++}`) }]);
      expect(
        (await failureOf(cloud.client().list('compute', '/servers', 'servers', is.nothing))).message,
      ).to.include('does not end');
    });
  });
});
