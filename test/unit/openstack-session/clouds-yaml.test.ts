import { expect } from 'chai';
import { stringify } from 'yaml';
import { readCloudsYaml } from '../../../src/clouds/openstack/session/clouds-yaml.ts';
import { makeCertificates } from '../../support/http.ts';

const FILE = `# Downloaded from the dashboard
clouds:
  my-cloud:
    auth:
      auth_url: https://id.test:5000/v3
      username: "zoë"
      password: canary
      project_id: abc
      user_domain_name: "Default"
    region_name: "One"
    identity_api_version: 3
`;
const AUTH = { auth_url: 'https://id.test', user_id: 'u', password: 'canary' };

function read(files, options = {}) {
  const named = typeof files === 'string' ? { 'clouds.yaml': files } : files;
  const secret = Object.fromEntries(Object.entries(named).map(([key, value]) => [key, Buffer.from(value)]));
  return readCloudsYaml({ secret, ...options });
}

function fileOf(settings, auth = {}) {
  return stringify({ clouds: { a: { auth: { ...AUTH, ...auth }, ...settings } } });
}

function problemOf(files, options = {}) {
  try {
    read(files, options);
  } catch (error) {
    expect(error.kind, error.stack).to.equal('credentials');
    expect(error.message).not.to.include('canary');
    expect(error.cause).to.equal(undefined);
    return error.message;
  }
  throw new Error('the file was accepted');
}

describe('clouds.yaml', () => {
  it("reads the dashboard's file", () => {
    expect(read(FILE)).to.deep.include({
      authUrl: 'https://id.test:5000/v3',
      region: 'One',
      auth: {
        method: 'password',
        user: { name: 'zoë', domain: { name: 'Default' } },
        secret: 'canary',
        scope: { project: { id: 'abc' } },
      },
    });
  });

  describe('with a profile', () => {
    const PUBLIC = `public-clouds:
  site:
    auth: {auth_url: "https://{region_name}.id.test", user_domain_name: Staff, password: overridden}
    interface: internal
    regions: [{name: One, values: {interface: admin}}, Two]
`;
    const LOGIN = { username: 'u', password: 'canary' };
    const filesOf = (settings: object, others: object = { 'clouds-public.yaml': PUBLIC }) => ({
      'clouds.yaml': stringify({ clouds: { a: { auth: LOGIN, ...settings } } }),
      ...others,
    });

    // What openstacksdk 0.101 makes of the same files.
    for (const [settings, region, endpoints] of [
      [{ profile: 'site' }, 'One', 'admin'],
      [{ cloud: 'site', interface: 'public' }, 'One', 'admin'],
      [{ profile: 'site', region_name: 'One' }, 'One', 'internal'],
      [{ profile: 'site', region_name: 'Three' }, 'Three', 'internal'],
    ] as const) {
      it(`lays ${JSON.stringify(settings)} over it`, () => {
        const config = read(filesOf(settings));
        expect(config).to.include({ region, authUrl: `https://${region}.id.test` });
        expect(config.services.compute.interface).to.equal(endpoints);
        expect(config.auth).to.deep.include({
          user: { name: 'u', domain: { name: 'Staff' } },
          secret: 'canary',
        });
      });
    }

    it('takes its name from secure.yaml, and the file under its other names', () => {
      const secure = { 'secure.yaml': 'clouds: {a: {profile: site}}', 'clouds-public.yml': PUBLIC };
      expect(read(filesOf({}, secure), { region: 'Two' }).authUrl).to.equal('https://Two.id.test');
    });

    it('needs it only if the entry lacks auth_url, and reads the file only for a profile', () => {
      expect(read(filesOf({ profile: 'other', auth: AUTH })).authUrl).to.equal(AUTH.auth_url);
      expect(read(filesOf({ auth: AUTH }, { 'clouds-public.yaml': '[' })).authUrl).to.equal(AUTH.auth_url);
    });

    it('names what is amiss', () => {
      const withFile = (text: string) => filesOf({ profile: 'site' }, { 'clouds-public.yaml': text });
      expect(problemOf(filesOf({ profile: 'sight' }))).to.include('has no profile "sight", only site');
      expect(problemOf(filesOf({ profile: 'https://u:canary@id.test' }))).to.include('is a URL');
      expect(problemOf(withFile(PUBLIC.replace('public-', '')))).to.include('top-level "public-clouds:"');
      expect(problemOf(withFile('public-clouds: {site: canary}'))).to.include('its profile in clouds-public');
      expect(problemOf(withFile('public-clouds: {site: {}}'))).to.include('"auth_url" is missing');
    });
  });

  for (const [form, files] of Object.entries({
    'a byte-order mark and CRLF': `\ufeff${FILE.replaceAll('\n', '\r\n')}`,
    'CR line ends': FILE.replaceAll('\n', '\r'),
    'comments and a document marker': `---\n${FILE.replace('canary', 'canary # mine')}`,
    'dashes for underscores': FILE.replaceAll('_', '-'),
    'anchors and merge keys': `base: &base {password: canary, project_id: other}\n${FILE.replace('password: canary', '<<: *base')}`,
    'a key given twice': FILE.replace('password:', 'password: old\n      password:'),
    'auth settings beside "auth"': FILE.replace('      user_domain', '    user_domain'),
    'null values': `${FILE}    cacert: null\n    interface:\n`,
    'the name clouds.yml': { 'clouds.yml': FILE, other: '' },
    'any name, if it is the only key': { config: FILE },
    'its password in secure.yaml': {
      'clouds.yaml': FILE.replace('canary', 'overridden'),
      'secure.yaml': 'clouds: {my-cloud: {auth: {password: canary}}, other: {auth: {password: x}}}',
    },
    'an empty secure.yaml': { 'clouds.yaml': FILE, 'secure.yaml': '# nothing\n' },
  })) {
    it(`reads the same with ${form}`, () => expect(read(files)).to.deep.equal(read(FILE)));
  }

  it('keeps values that look like numbers, booleans or dates as they were written', () => {
    for (const value of ['007', 'no', 'true', '1.10', '0x1F', '12345e678', '2030-01-01', '1_000', 'a{b}']) {
      const { auth } = read(FILE.replace('canary', value).replace('abc', value));
      expect([auth.secret, auth.scope.project.id]).to.deep.equal([value, value]);
    }
  });

  it('takes the named key and entry', () => {
    const two = stringify({ clouds: { a: { auth: AUTH }, 2: { auth: { ...AUTH, user_id: 'v' } } } });
    expect(read({ 'clouds.yaml': FILE, mine: two }, { key: 'mine', cloud: '2' }).auth.user.id).to.equal('v');
    expect(problemOf(two)).to.include('several entries (2, a)');
    expect(problemOf(two, { cloud: 'constructor' })).to.include('no entry "constructor", only 2, a');
    expect(problemOf({ a: FILE, b: FILE })).to.include('no key "clouds.yaml" (its keys: a, b)');
    expect(problemOf(FILE, { key: 'toString' })).to.include('no key "toString"');
  });

  describe('logins', () => {
    const domainsOf = (domains) => {
      const { auth } = read(fileOf({}, { user_id: undefined, username: 'u', tenant_name: 'p', ...domains }));
      return [auth.user.domain, auth.scope.project.domain];
    };

    it('fills in domains', () => {
      expect(domainsOf({ domain_name: 'D' })).to.deep.equal([{ name: 'D' }, { name: 'D' }]);
      expect(domainsOf({ domain_name: 'D', user_domain_id: 'u' })).to.deep.equal([
        { id: 'u' },
        { name: 'D' },
      ]);
      expect(domainsOf({ default_domain_id: 'd', project_domain_name: 'P' })).to.deep.equal([
        { id: 'd' },
        { name: 'P' },
      ]);
      expect(() => domainsOf({ user_domain_name: 'U' })).to.throw('Add "project_domain_name"');
    });

    it('gives an application credential no scope', () => {
      const credential = { application_credential_secret: 's', project_id: 'p' };
      const authOf = (more) =>
        read(fileOf({ auth_type: 'v3applicationcredential' }, { ...credential, ...more })).auth;
      expect(authOf({ application_credential_id: 'i' })).to.deep.equal({
        method: 'application_credential',
        credential: { id: 'i' },
        secret: 's',
      });
      expect(authOf({ application_credential_name: 'n' }).credential).to.deep.equal({
        name: 'n',
        user: { id: 'u' },
      });
    });

    it('tells the method from the settings if there is no auth_type and no password', () => {
      const methodOf = (auth) => read(fileOf({}, { password: undefined, ...auth })).auth.method;
      expect(methodOf({ token: 't' })).to.equal('token');
      expect(methodOf({ application_credential_id: 'i', application_credential_secret: 's' })).to.equal(
        'application_credential',
      );
    });
  });

  describe('regions and endpoints', () => {
    const file = fileOf(
      {
        region_name: 'unused',
        regions: ['one', { name: 'two', values: { interface: 'internal', auth: { user_id: 'v' } } }],
      },
      { auth_url: 'https://{region_name}.id.test' },
    );

    it('takes the first region, or the one asked for with its values', () => {
      expect(read(file)).to.include({ region: 'one', authUrl: 'https://one.id.test' });
      const two = read(file, { region: 'two' });
      expect([two.authUrl, two.auth.user.id]).to.deep.equal(['https://two.id.test', 'v']);
      expect(two.services.image).to.include({ region: 'two', interface: 'internal' });
      expect(problemOf(file, { region: 'Two' })).to.include('no region "Two", only one, two');
      expect(read(fileOf({}), { region: 'any' }).region).to.equal('any');
    });

    it("lets a service's settings beat the entry's, and the account's beat both", () => {
      const { services, authUrl } = read(
        fileOf({
          endpoint_type: 'internalURL',
          region_name: 'one',
          image_interface: 'public',
          image_region_name: 'two',
          block_storage_endpoint_override: 'https://volume.{region_name}.test',
          compute_endpoint_override: 'https://file.test',
        }),
        { endpoints: { compute: 'https://account.test', identity: 'https://login.test' } },
      );
      expect(services.network).to.include({ interface: 'internal', region: 'one', url: undefined });
      expect(services.image).to.include({ interface: 'public', region: 'two' });
      expect([services.volume.url, services.compute.url, authUrl]).to.deep.equal([
        'https://volume.one.test',
        'https://account.test',
        'https://login.test',
      ]);
      expect(problemOf(FILE, { endpoints: { image: 'image.test' } })).to.include(
        'spec.endpoints.image must be',
      );
    });
  });

  describe('TLS', () => {
    let pki;
    before(async () => (pki = await makeCertificates()));
    const withFiles = (settings, files = {}) => ({ 'clouds.yaml': fileOf(settings), ...files });

    it('takes files from the Secret by their base name', () => {
      const settings = { cacert: '/etc/ssl/own.pem', cert: 'C:\\certs\\me.crt', key: '~/me.key' };
      const files = { 'own.pem': pki.ca, 'me.crt': pki.client.cert, 'me.key': pki.client.key };
      expect(read(withFiles(settings, files)).tls).to.deep.equal({
        ca: pki.ca,
        ...pki.client,
        insecure: false,
      });
      expect(problemOf(withFiles(settings, { ...files, 'me.key': pki.server.key }))).to.include(
        'its own private key',
      );
    });

    it('finds a CA under ca.crt or cacert', () => {
      expect(read(withFiles({}, { 'ca.crt': pki.ca })).tls.ca).to.equal(pki.ca);
      expect(read(withFiles({ cacert: '/etc/own.pem' }, { cacert: pki.ca })).tls.ca).to.equal(pki.ca);
      expect(problemOf(withFiles({}, { 'ca.crt': 'canary' }))).to.include('not a PEM certificate');
    });

    it('never reads a local file', () => {
      expect(problemOf(withFiles({ cacert: import.meta.filename }))).to.include(
        'under the key clouds-yaml.test.ts',
      );
      expect(problemOf(withFiles({ cacert: pki.ca }))).to.include('move the PEM text');
    });

    it('lets verify and insecure beat cacert', () => {
      for (const setting of [{ verify: false }, { verify: 'No' }, { insecure: true, verify: true }]) {
        expect(read(withFiles({ cacert: 'absent.pem', ...setting })).tls.insecure).to.equal(true);
      }
    });
  });

  const bomb = Array.from({ length: 12 }, (_, i) => `a${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]`).join(
    '\n',
  );
  for (const [mistake, file, message] of [
    ['no password', FILE.replace(/ +password.*\n/, ''), /no password.*secure\.yaml/],
    ['a password that is a comment', FILE.replace('canary', '#canary'), /single quotes/],
    ['a password that is a tag', FILE.replace('canary', '!canary x'), /line 7, column 17.*single quotes/],
    ['a password that is an alias', FILE.replace('canary', '*canary'), /line 7, column 17.*single quotes/],
    ['a password that is a mapping', FILE.replace('canary', '{canary}'), /"password" must be text/],
    ['a password with a colon', FILE.replace('canary', 'canary: x'), /line 7.*single quotes/],
    ['a bad escape', FILE.replace('canary', '"\\qcanary"'), /line 7.*backslash/],
    ['a tab', FILE.replace('      password', '\tpassword'), /line 7.*tabs/],
    ['a no-break space', FILE.replace(': canary', ':\u00a0canary'), /line 7.*no-break space/],
    ['a code fence', '```yaml\n' + FILE + '```\n', /line 1.*code fence/],
    ['two documents', `${FILE}---\n${FILE}`, /second document/],
    ['base64', Buffer.from(FILE).toString('base64').replace(/.{76}/g, '$&\n'), /still base64/],
    ['an openrc script', '#!/bin/bash\nexport OS_PASSWORD=canary\n', /openrc/],
    ['UTF-16', Buffer.from(`\ufeff${FILE}`, 'utf16le'), /not UTF-8/],
    ['nothing in it', '', /no entry/],
    ['no "clouds"', 'auth: {password: canary}', /top-level "clouds:"/],
    ['an entry that is text', 'clouds: {a: canary}', /indented below/],
    ['an entry that holds itself', 'clouds: {a: &a {auth: *a}}', /"auth_url" is missing/],
    [
      'a profile',
      fileOf({ profile: 'vendor' }, { auth_url: undefined }),
      /profile "vendor".*clouds-public.yaml.*"auth_url"/,
    ],
    ['single sign-on', fileOf({ auth_type: 'v3oidcpassword' }), /"v3oidcpassword" is not supported/],
    ['a password in the URL', fileOf({}, { auth_url: 'https://u:canary@id.test' }), /no user name/],
    ['a URL with no scheme', fileOf({}, { auth_url: 'id.test:5000' }), /https:\/\//],
    ['a placeholder with no region', fileOf({}, { auth_url: 'https://{region_name}.test' }), /spec\.region/],
    ['an unknown interface', fileOf({ interface: 'private' }), /public, internal, admin/],
    ['an empty user name', FILE.replace('"zoë"', ''), /"username" is missing/],
    ['a path for verify', fileOf({ verify: '/ca.pem' }), /true or false/],
    ['aliases that multiply', `a0: &a0 x\n${bomb}`, /expand too far/],
    ['deep nesting', '['.repeat(100_000), /not valid YAML/],
    ['too many bytes', FILE + '#'.repeat(300_000), /larger than 256 KiB/],
  ]) {
    it(`explains a file with ${mistake}`, () =>
      expect(problemOf(Buffer.isBuffer(file) ? { 'clouds.yaml': file } : file)).to.match(message));
  }
});
