import { expect } from 'chai';
import { once } from 'node:events';
import { HttpClient } from '../../../src/http/client.ts';
import { isLoopback, refusalOfProxied } from '../../../src/http/endpoint-policy.ts';
import { proxyFromEnvironment } from '../../../src/http/proxy.ts';
import {
  closingAfterEach,
  environmentOfEachTest,
  failureOf,
  httpSettings,
  makeCertificates,
  startProxy,
  startServer,
} from '../../support/http.ts';

describe('HTTP client behind a proxy', () => {
  const closing = closingAfterEach();
  const setEnvironment = environmentOfEachTest();
  const ok = (_, response) => response.end('ok');
  const post = ({ url }) => ({ method: 'POST', url, headers: { 'x-token': 'canary' }, body: '{}' });
  const hostOf = ({ url }) => new URL(url).host;
  const asked = ({ requests }) => requests.map(({ url }) => url);
  /** The server under a name that only the proxy can resolve. */
  const named = ({ url }, name) => ({ url: url.replace('127.0.0.1', name) });
  let pki, proxy, plain, secure;

  function clientWith(proxySettings, settings = {}, tls = { ca: pki.ca }) {
    const all = httpSettings({ proxy: { proxyLoopback: true, ...proxySettings }, ...settings });
    return closing(new HttpClient(all, tls));
  }

  before(async () => (pki = await makeCertificates()));
  beforeEach(async () => {
    proxy = closing(await startProxy());
    plain = closing(await startServer(ok));
    secure = closing(await startServer(ok, { tls: pki.server }));
  });

  it('takes the proxy from the environment unasked, but not for a loopback endpoint', async () => {
    setEnvironment({ http_proxy: '', HTTP_PROXY: proxy.url, no_proxy: '', NO_PROXY: '' });
    const client = closing(new HttpClient(httpSettings({ proxy: undefined })));
    const [remote, local] = [named(plain, 'cloud.test'), named(plain, 'localhost')];
    for (const endpoint of [remote, local, plain])
      expect((await client.send(post(endpoint))).text).to.equal('ok');
    expect(asked(proxy)).to.deep.equal([hostOf(remote)]);
    expect(plain.requests[0].headers.host).to.equal(hostOf(remote));
  });

  it('reads either case of each variable', () => {
    const env = { https_proxy: 'a', HTTPS_PROXY: 'b', http_proxy: '', HTTP_PROXY: 'c\n', no_proxy: 'd' };
    expect(proxyFromEnvironment(env)).to.deep.equal({ httpsProxy: 'a', httpProxy: 'c', noProxy: 'd' });
  });

  it('uses the proxy of the scheme, and keeps its tunnels', async () => {
    const other = closing(await startProxy());
    const client = clientWith({ httpProxy: hostOf(proxy), httpsProxy: other.url });
    for (let i = 0; i < 5; i++) for (const server of [plain, secure]) await client.send(post(server));
    expect([...new Set(asked(proxy)), ...new Set(asked(other))]).to.deep.equal([plain, secure].map(hostOf));
    expect(other.requests.length).to.be.below(secure.requests.length);
  });

  it('shows the proxy and the cloud only their own credentials', async () => {
    await clientWith({ httpsProxy: proxy.url.replace('//', '//me:p%40ss@') }).send(post(secure));
    expect(proxy.requests[0].headers['proxy-authorization']).to.equal(`Basic ${btoa('me:p@ss')}`);
    expect(proxy.requests[0].headers).not.to.have.property('x-token');
    expect(secure.requests[0].headers)
      .to.include({ 'x-token': 'canary' })
      .and.not.have.property('proxy-authorization');
  });

  for (const [noProxy, tunnels] of [
    ['*', 0],
    ['other.test, 127.0.0.1', 0],
    ['.svc,127.0.0.0/8', 0],
    ['10.0.0.0/8,2001:db8::/32,127.0.0.1:1,a/b', 1],
  ]) {
    it(`goes ${tunnels ? 'through the proxy' : 'directly'} with NO_PROXY=${noProxy}`, async () => {
      expect((await clientWith({ httpsProxy: proxy.url, noProxy }).send(post(secure))).text).to.equal('ok');
      expect(proxy.requests).to.have.length(tunnels);
    });
  }

  it("checks the cloud's certificate and presents its own, inside the tunnel", async () => {
    const send = (server, tls) => clientWith({ httpsProxy: proxy.url }, {}, tls).send(post(server));
    const misnamed = closing(await startServer(ok, { tls: pki.misnamed }));
    const mutual = closing(await startServer(ok, { tls: { ...pki.server, ca: pki.ca, requestCert: true } }));
    expect(await failureOf(send(secure, {}))).to.include({ failure: 'untrusted', mayHaveLeft: false });
    expect(await failureOf(send(misnamed, { ca: pki.ca }))).to.include({ failure: 'untrusted' });
    expect((await send(named(misnamed, 'other.test'), { ca: pki.ca })).text).to.equal('ok');
    expect((await send(secure, { insecure: true })).text).to.equal('ok');
    expect((await send(mutual, { ca: pki.ca, ...pki.client })).text).to.equal('ok');
    expect(proxy.requests).to.have.length(5);
  });

  it("does not let a Secret's TLS settings vouch for the proxy", async () => {
    const { url } = closing(await startProxy({ tls: pki.server }));
    const error = await failureOf(
      clientWith({ httpsProxy: url }, {}, { ca: pki.ca, insecure: true }).send(post(secure)),
    );
    expect(error.message).to.match(/the proxy 127\.0\.0\.1:\d+ failed.*certificate/);
  });

  for (const [what, intercept, words] of [
    ['wants a password', (socket) => socket.end('HTTP/1.1 407 No\r\n\r\n'), 'the proxy answered 407'],
    ['cannot reach the cloud', (socket) => socket.end('HTTP/1.1 502 No\r\n\r\n'), 'the proxy answered 502'],
    ['hangs up', (socket) => socket.end(), 'the proxy did not answer'],
  ]) {
    it(`is sure that nothing left if the proxy ${what}`, async () => {
      const { url } = closing(await startProxy({ intercept }));
      const error = await failureOf(clientWith({ httpProxy: url }).send(post(plain)));
      expect(error).to.include({ failure: 'unreachable', mayHaveLeft: false });
      expect(error.message).to.include(words);
    });
  }

  it('names a proxy that is down, without its password, and does not go round it', async () => {
    proxy.close();
    const error = await failureOf(
      clientWith({ httpProxy: proxy.url.replace('//', '//me:canary@') }).send(post(plain)),
    );
    expect(error.message).to.equal(`the proxy ${hostOf(proxy)} failed (the connection was refused)`);
    expect(plain.connections()).to.equal(0);
  });

  for (const value of [
    'socks5://127.0.0.1:1',
    'http://me:canary#1@127.0.0.1:1',
    'http://me:canary%@127.0.0.1:1',
  ]) {
    it(`fails only the requests that would need the proxy ${value}`, async () => {
      const client = clientWith({ httpsProxy: value });
      const error = await failureOf(client.send(post(secure)));
      expect(error.message).to.include('HTTPS_PROXY must be a URL').and.not.include('canary');
      expect(secure.connections()).to.equal(0);
      expect((await client.send(post(plain))).text).to.equal('ok');
    });
  }

  it('hangs up on a silent proxy when its signal aborts', async () => {
    const silent = closing(await startProxy({ intercept: (socket) => socket.resume() }));
    const stop = new AbortController();
    const client = clientWith({ httpProxy: silent.url }, { signal: stop.signal });
    const failure = failureOf(client.send(post(plain)));
    const [, socket] = await silent.nextRequest();
    stop.abort();
    await once(socket, 'end');
    expect(await failure).to.include({ failure: 'closed', mayHaveLeft: false });
    await client.close();
  });

  it('gives up a request inside a tunnel when its signal aborts', async () => {
    const hanging = closing(await startServer(() => undefined, { tls: pki.server }));
    const stop = new AbortController();
    const failure = failureOf(
      clientWith({ httpsProxy: proxy.url }, { signal: stop.signal }).send(post(hanging)),
    );
    await hanging.nextRequest();
    stop.abort();
    expect(await failure).to.include({ failure: 'closed', mayHaveLeft: true });
  });

  describe('the endpoint guard', () => {
    for (const [host, policy, words] of [
      ['127.0.0.1', { allowLoopback: false }, '--allow-loopback-endpoints'],
      ['localhost', { allowLoopback: false }, '--allow-loopback-endpoints'],
      ['127.0.0.1', { allowLoopback: true, allowed: ['10.0.0.0/8'] }, '--allowed-endpoints'],
      ['cloud.test', { allowLoopback: true, allowed: ['other.test'] }, '--allowed-endpoints'],
      ['cloud.test', { allowLoopback: true, allowed: ['127.0.0.0/8'] }, 'listed by name'],
    ]) {
      it(`does not ask the proxy for ${host} under ${JSON.stringify(policy)}`, async () => {
        const error = await failureOf(
          clientWith({ httpProxy: proxy.url }, { policy }).send(post(named(plain, host))),
        );
        expect(error).to.include({ failure: 'endpointRefused', mayHaveLeft: false });
        expect(error.message).to.include(words);
        expect([proxy.requests.length, plain.connections()]).to.deep.equal([0, 0]);
      });
    }

    it('is for endpoints, not for the proxy itself', async () => {
      const policy = { allowLoopback: false, allowed: ['*.test'] };
      const reply = await clientWith({ httpProxy: proxy.url }, { policy }).send(
        post(named(plain, 'cloud.test')),
      );
      expect(reply.text).to.equal('ok');
    });

    it('still holds for a host that NO_PROXY exempts', async () => {
      const client = clientWith({ httpProxy: proxy.url, noProxy: '*' }, { policy: { allowLoopback: false } });
      expect(await failureOf(client.send(post(plain)))).to.include({ failure: 'endpointRefused' });
    });

    it('knows metadata services and loopback by their spelling alone', () => {
      for (const host of [
        '169.254.169.254',
        '::ffff:a9fe:a9fe',
        'fd00:ec2::254',
        'metadata.google.internal.',
      ]) {
        expect(refusalOfProxied({ allowLoopback: true }, host), host).to.include('never allowed');
      }
      expect(refusalOfProxied({ allowLoopback: false }, 'metadata.cloud.test')).to.equal(undefined);
      const local = ['127.8.0.1', '::1', '0.0.0.0', 'localhost.', 'a.localhost'];
      expect([...local, 'notlocalhost', '192.0.2.1'].filter(isLoopback)).to.deep.equal(local);
    });
  });
});
