import { expect } from 'chai';
import { path, serviceUrls, tokensUrl } from '../../../src/clouds/openstack/session/urls.ts';
import { withQuery } from '../../../src/clouds/shared/rest-client.ts';

describe('OpenStack URLs', () => {
  it('keeps each value of a path within its segment', () => {
    expect(path`/servers/${'a/b?c#d é%2e'}/tags/${7}`).to.equal(
      '/servers/a%2Fb%3Fc%23d%20%C3%A9%252e/tags/7',
    );
    expect(path`/os-keypairs/${'a..b'}`).to.equal('/os-keypairs/a..b');
    for (const value of ['', '.', '..', '../flavors', 'a\\..\\b']) {
      expect(() => path`/servers/${value}`, value).to.throw('cannot be used');
    }
  });

  it('encodes a query', () => {
    const url = withQuery('https://a.test/x', {
      name: 'a&b=c+',
      fields: ['id', 'name'],
      limit: 0,
      marker: undefined,
    });
    expect(url.search).to.equal('?name=a%26b%3Dc%2B&fields=id&fields=name&limit=0');
  });

  it('finds the login from any form of auth_url', () => {
    for (const ending of ['', '/', '/v3', '/v3/', '/v2.0', '/v3/auth/tokens']) {
      expect(tokensUrl(`https://a.test/identity${ending}`)).to.equal(
        'https://a.test/identity/v3/auth/tokens',
      );
    }
  });

  for (const [service, given, root, versioned = root] of [
    ['compute', '', '/v2.1'],
    ['compute', '/compute/v2.1/', '/compute/v2.1'],
    ['compute', '/v2.1/P', '/v2.1/P', '/v2.1'],
    ['compute', '/v2/%(tenant_id)s', '/v2/P', '/v2'],
    ['image', '/image/', '/image/v2'],
    ['image', '/v2', '/v2'],
    ['network', '/', '/v2.0'],
    ['network', '/v2.0/', '/v2.0'],
    ['volume', '', '/v3/P', '/v3'],
    ['volume', '/v3', '/v3/P', '/v3'],
    ['volume', '/v3/P', '/v3/P', '/v3'],
  ]) {
    it(`roots the ${service} endpoint "${given}" at ${root}`, () => {
      expect(serviceUrls(service, `https://a.test${given}`, 'P')).to.include({
        root: `https://a.test${root}`,
        versioned: `https://a.test${versioned}`,
      });
    });
  }
});
