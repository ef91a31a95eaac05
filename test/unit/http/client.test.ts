import { expect } from 'chai';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { HttpClient } from '../../../src/http/client.ts';
import { createLogger } from '../../../src/runtime/log.ts';
import { ManualClock } from '../../support/manual-clock.ts';
import {
  closingAfterEach,
  environmentOfEachTest,
  failureOf,
  httpSettings,
  makeCertificates,
  startServer,
} from '../../support/http.ts';

describe('HTTP client', () => {
  const closing = closingAfterEach();
  const serve = async (handle, options = {}) => closing(await startServer(handle, options));
  const clientWith = (settings = {}, tls = {}) => closing(new HttpClient(httpSettings(settings), tls));
  const ok = (_, response) => response.end('ok');
  const hang = () => undefined;
  const redirectTo = (location) => (_, response) => response.writeHead(307, { location }).end();
  const get = ({ url }, rest = {}) => ({ method: 'GET', url, ...rest });
  const post = ({ url }, rest = {}) => ({ method: 'POST', url, body: '{}', ...rest });

  it('returns a reply of any status, and leaves no timer', async () => {
    const server = await serve((_, response) => response.writeHead(409, { 'X-Id': ['a', 'b'] }).end('né'));
    const clock = new ManualClock();
    const reply = await clientWith({ clock }).send(post(server));
    expect(reply).to.include({ status: 409, text: 'né' });
    expect(reply.headers['x-id']).to.equal('a');
    expect(server.requests[0].body).to.equal('{}');
    expect(server.requests[0].headers['user-agent']).to.equal('drover');
    expect(clock.pendingMs).to.deep.equal([]);
  });

  it('reports each request without its headers, query or bodies', async () => {
    const server = await serve((_, response) =>
      response.writeHead(201, { 'x-token': 'canary' }).end('canary'),
    );
    const [lines, reports] = [[], []];
    const log = createLogger('trace', { write: (line) => lines.push(line) });
    await clientWith({ log, onReply: (report) => reports.push(report) }).send({
      method: 'POST',
      url: `${server.url}/things?key=canary`,
      headers: { 'x-token': 'canary' },
      body: 'canary',
    });
    expect(reports).to.deep.equal([{ method: 'POST', status: 201, durationMs: 0 }]);
    expect(lines.join()).to.include('/things').and.not.include('canary');
  });

  describe('when no whole reply comes', () => {
    it('is sure that nothing left if it could not connect', async () => {
      const server = await serve(ok);
      server.close();
      const error = await failureOf(clientWith().send(post(server)));
      expect(error).to.include({ failure: 'unreachable', mayHaveLeft: false });
    });

    it('is sure that nothing left if the request is malformed', async () => {
      const server = await serve(ok);
      const error = await failureOf(clientWith().send(post(server, { headers: { a: 'b\r\nc: d' } })));
      expect(error).to.include({ mayHaveLeft: false });
      expect(server.requests).to.have.length(0);
    });

    for (const method of ['GET', 'POST', 'PUT', 'PATCH', 'DELETE']) {
      it(`sends a ${method} ${method === 'GET' ? 'twice' : 'once'} if the connection drops`, async () => {
        const server = await serve((_, response) => response.destroy());
        const error = await failureOf(clientWith().send({ method, url: server.url }));
        expect(error).to.include({ failure: 'dropped', mayHaveLeft: true });
        expect(server.requests).to.have.length(method === 'GET' ? 2 : 1);
      });
    }

    it('gets past a kept connection that the server has given up', async () => {
      const used = new Set();
      const server = await serve((_, response) => {
        if (used.has(response.socket)) response.destroy();
        used.add(response.socket);
        response.end('ok');
      });
      const client = clientWith();
      for (let i = 0; i < 4; i++) expect((await client.send(get(server))).text).to.equal('ok');
      expect(server.requests.length).to.be.above(4);
    });

    it('does not pass off half a body as the whole', async () => {
      const server = await serve((_, response) => response.write('half', () => response.destroy()));
      expect(await failureOf(clientWith().send(post(server)))).to.include({
        failure: 'badReply',
        mayHaveLeft: true,
      });
    });

    it('holds the body to the deadline too', async () => {
      const server = await serve((_, response) => response.write('and then nothing'));
      const clock = new ManualClock();
      const failure = failureOf(clientWith({ clock }).send(post(server)));
      await server.nextRequest();
      await clock.advance(60_000);
      expect(await failure).to.include({ failure: 'timeout', mayHaveLeft: true });
    });

    it('stops reading an endless body', async () => {
      const server = await serve((_, response) => {
        const pour = () => response.write(Buffer.alloc(2 ** 20));
        response.on('drain', pour);
        pour();
      });
      expect((await failureOf(clientWith().send(get(server)))).message).to.include('larger than');
    });
  });

  describe('before a request leaves', () => {
    it('asks mayCall again once the socket is ready', async () => {
      const server = await serve(ok);
      let leading = true;
      const client = clientWith({ mayCall: () => leading });
      const failure = failureOf(client.send(post(server)));
      process.nextTick(() => queueMicrotask(() => (leading = false)));
      expect(await failure).to.include({ failure: 'withheld', mayHaveLeft: false });

      leading = true;
      await client.send(get(server));
      expect(server.connections()).to.equal(2);
      expect(server.requests.map(({ method }) => method)).to.deep.equal(['GET']);
    });

    it('drops it if its time passed in the rate limiter', async () => {
      const server = await serve(ok);
      const clock = new ManualClock();
      const client = clientWith({ clock, requestsPerSecond: 1 });
      await client.send(post(server, { notAfter: clock.now() }));
      const failure = failureOf(client.send(post(server, { notAfter: clock.now() + 500 })));
      await clock.advance(1000);
      expect(await failure).to.include({ failure: 'withheld', mayHaveLeft: false });
      expect(server.requests).to.have.length(1);
    });

    for (const host of ['127.0.0.1', 'localhost']) {
      it(`does not connect to ${host} unless loopback is allowed`, async () => {
        const server = await serve(ok, { host });
        const error = await failureOf(clientWith({ policy: { allowLoopback: false } }).send(get(server)));
        expect(error).to.include({ failure: 'endpointRefused', mayHaveLeft: false });
        expect(error.message).to.include('--allow-loopback-endpoints');
        expect(server.connections()).to.equal(0);
      });
    }
  });

  describe('on stopping', () => {
    it('lets a sent request finish after close(), and sends no other', async () => {
      let answer;
      const server = await serve((_, response) => (answer = () => response.end('done')));
      const client = clientWith({ requestsPerSecond: 1 });
      const sent = client.send(post(server));
      const waiting = failureOf(client.send(post(server)));
      await server.nextRequest();
      const closed = client.close();
      expect(await waiting).to.include({ failure: 'closed', mayHaveLeft: false });
      answer();
      expect((await sent).text).to.equal('done');
      await closed;
    });

    it('gives up everything when its signal aborts', async () => {
      const server = await serve(hang);
      const stop = new AbortController();
      const client = clientWith({ signal: stop.signal, requestsPerSecond: 1 });
      const [sent, waiting] = [1, 2].map(() => failureOf(client.send(post(server))));
      await server.nextRequest();
      stop.abort();
      expect(await sent).to.include({ failure: 'closed', mayHaveLeft: true });
      expect(await waiting).to.include({ failure: 'closed', mayHaveLeft: false });
      expect(await failureOf(client.send(get(server)))).to.include({ failure: 'closed' });
    });
  });

  describe('on a redirect', () => {
    const headers = { 'x-token': 'secret', accept: 'application/json' };

    it('keeps the headers within an origin, and drops them for good on leaving it', async () => {
      const home = await serve((request, response) => {
        const location = { '/': '/moved', '/moved': away.url }[request.url];
        (location ? redirectTo(location) : ok)(request, response);
      });
      const away = await serve(redirectTo(`${home.url}/back`));
      expect((await clientWith().send(get(home, { headers }))).text).to.equal('ok');
      expect(home.requests.map((seen) => seen.headers['x-token'])).to.deep.equal([
        'secret',
        'secret',
        undefined,
      ]);
      expect(away.requests[0].headers)
        .to.include({ accept: 'application/json' })
        .and.not.have.property('x-token');
    });

    it('follows none for a POST', async () => {
      const server = await serve(redirectTo('/elsewhere'));
      expect((await clientWith().send(post(server))).status).to.equal(307);
      expect(server.requests).to.have.length(1);
    });

    it('guards the target', async () => {
      const target = await serve(ok);
      const server = await serve(redirectTo(target.url), { host: 'localhost' });
      const client = clientWith({ policy: { allowLoopback: true, allowed: ['localhost'] } });
      expect(await failureOf(client.send(get(server)))).to.include({ failure: 'endpointRefused' });
      expect([server.connections(), target.connections()]).to.deep.equal([1, 0]);
    });

    it('ends a loop', async () => {
      const server = await serve(redirectTo('/'));
      expect((await failureOf(clientWith().send(get(server)))).message).to.include('more than 5 times');
    });
  });

  describe('over TLS', () => {
    const setEnvironment = environmentOfEachTest();
    let pki;
    before(async () => (pki = await makeCertificates()));

    it('trusts a private authority only when given it, or told not to check', async () => {
      const server = await serve(ok, { tls: pki.server });
      expect(await failureOf(clientWith().send(post(server)))).to.include({
        failure: 'untrusted',
        mayHaveLeft: false,
      });
      expect((await clientWith({}, { ca: pki.ca }).send(get(server))).text).to.equal('ok');
      expect((await clientWith({}, { insecure: true }).send(get(server))).text).to.equal('ok');
    });

    it('adds a given authority to those of NODE_EXTRA_CA_CERTS', async () => {
      const extra = await makeCertificates('Extra CA');
      const dir = await mkdtemp(join(tmpdir(), 'drover-ca-'));
      closing({ close: () => rm(dir, { recursive: true }) });
      const servers = [await serve(ok, { tls: pki.server }), await serve(ok, { tls: extra.server })];
      const outcomes = (client) =>
        Promise.all(
          servers.map((server) =>
            client.send(get(server)).then(
              ({ text }) => text,
              ({ failure }) => failure,
            ),
          ),
        );

      setEnvironment({ NODE_EXTRA_CA_CERTS: join(dir, 'extra.pem') });
      expect(await outcomes(clientWith({}, { ca: pki.ca }))).to.deep.equal(['ok', 'untrusted']);
      await writeFile(join(dir, 'extra.pem'), `# A bundle\n${pki.client.cert}\n${extra.ca}`);
      expect(await outcomes(clientWith({}, { ca: pki.ca }))).to.deep.equal(['ok', 'ok']);
    });

    it('refuses a certificate for another name', async () => {
      const server = await serve(ok, { tls: pki.misnamed });
      expect(await failureOf(clientWith({}, { ca: pki.ca }).send(get(server)))).to.include({
        failure: 'untrusted',
      });
    });

    it('presents a client certificate', async () => {
      const server = await serve(ok, { tls: { ...pki.server, ca: pki.ca, requestCert: true } });
      await failureOf(clientWith({}, { ca: pki.ca }).send(get(server)));
      expect((await clientWith({}, { ca: pki.ca, ...pki.client }).send(get(server))).text).to.equal('ok');
    });

    it('says so if the server speaks plain HTTP', async () => {
      const url = (await serve(ok)).url.replace('http:', 'https:');
      expect((await failureOf(clientWith().send(get({ url })))).message).to.include('TLS handshake');
    });

    it('is not redirected to plain HTTP', async () => {
      const plain = await serve(ok);
      const server = await serve(redirectTo(plain.url), { tls: pki.server });
      expect((await clientWith({}, { ca: pki.ca }).send(get(server))).status).to.equal(307);
      expect(plain.connections()).to.equal(0);
    });
  });
});
