import { expect } from 'chai';
import { parse } from 'yaml';
import { objectNameFor } from '../../../src/cli/import/manifest.ts';
import { parseSelector } from '../../../src/api/selector.ts';
import { codeSpan, jsonText, plain, yamlText } from '../../../src/cli/output/text.ts';
import { computeInstances } from '../../../src/controller/cluster.ts';
import { clusterWithCrds, dryRunner } from '../../support/crds.ts';
import { manifestOf } from '../../support/drover.ts';

const TEXTS = [
  ...[
    '007',
    '08',
    '0o17',
    '1e3',
    '1_000',
    '0x1F',
    '+1',
    '.inf',
    '1:30',
    '2030-01-31',
    'no',
    'Y',
    'off',
    'null',
    '~',
    '<<',
    '=',
    '',
  ],
  ...['a: b', '# c', '*d', '- e', ' f ', '---', 'g\nh\n', '\ni', ' j\n\n', 'k\r\nl', '\tm', '`n`', 'né 🐑'],
  ...['\x1b[2J', '\x9b31m', '\x7f', '\x85', '\u2028', '\u202egnp.exe', '\ufeffo', 'p\n\x1b\\'],
];
// eslint-disable-next-line no-control-regex -- finding them is the point
const ACTIVE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u202e\ufeff]/;

describe('text from a manifest or a cloud', () => {
  const values = Object.fromEntries(TEXTS.map((text, index) => [`k${index}`, text]));
  const metadata = { ...values, ...Object.fromEntries(TEXTS.map((text) => [text, 'as a key'])) };

  it('stays what it is in YAML and JSON, for Kubernetes too', async () => {
    const manifest = manifestOf('web', { mode: 'Observe', metadata });
    const [yaml, json] = [yamlText(manifest), jsonText(manifest)];
    expect(yaml + json).not.to.match(ACTIVE);
    expect([parse(yaml), parse(yaml, { version: '1.1' }), JSON.parse(json)]).to.deep.equal(
      Array(3).fill(manifest),
    );

    const server = await dryRunner(await clusterWithCrds());
    const stored = await server.submit('computeinstances', yaml, 'application/yaml').finally(server.close);
    expect(stored.spec?.metadata, stored.message).to.deep.equal(metadata);
  });

  it('cannot steer a terminal or begin a line', () => {
    expect(TEXTS.map(plain).join('')).not.to.match(ACTIVE).and.not.include('\n');
    expect(plain('né \x1b[2J\n')).to.equal('né \\u001b[2J\\n');
  });

  it('cannot leave its code span or its cell in Markdown', () => {
    expect(codeSpan('@all <b>')).to.equal('`@all <b>`');
    expect(codeSpan('`a``\n# b')).to.equal('``` `a``\\n# b ```');
    expect(codeSpan('a|b\\|c', true)).to.equal('`a\\|b\\\\\\|c`');
  });

  it('gives an object a valid name that is not taken', () => {
    const names = ['Web Server_1', '-é.', '服务器', 'x'.repeat(70), 'db'].map((name) =>
      objectNameFor(name, 'id', new Set(['db'])),
    );
    expect(names.map((name) => name.replace(/-[0-9a-f]{6}$/, '-HASH'))).to.deep.equal([
      'web-server-1',
      'e',
      'vm-HASH',
      'x'.repeat(63),
      'db-HASH',
    ]);
  });
});

describe('a label selector', () => {
  it('picks from files what the API server picks from the cluster', async () => {
    const { client, newNamespace } = await clusterWithCrds();
    const namespace = await newNamespace();
    const labelled = { none: undefined, web: { app: 'web', 'a.b/c': '' }, db: { app: 'db', tier: '1' } };
    for (const [name, labels] of Object.entries(labelled))
      await client.create(computeInstances, {
        metadata: { namespace, name, labels },
        spec: { mode: 'Observe' },
      });

    for (const labelSelector of [
      'app=web',
      'app == db, tier',
      'app!=web',
      'app in (web, db),!tier',
      'app notin (db)',
      'a.b/c=',
      '!app',
    ]) {
      const picked = Object.keys(labelled).filter((name) => parseSelector(labelSelector)(labelled[name]));
      const listed = await client.list(computeInstances, { namespace, labelSelector });
      expect(picked, labelSelector).to.have.members(listed.map(({ metadata }) => metadata.name));
    }
    for (const text of ['', 'app=web,', '!app=web', 'app in web'])
      expect(() => parseSelector(text), text).to.throw('not a selector');
  });
});
