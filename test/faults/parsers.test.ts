import { expect } from 'chai';
import fc from 'fast-check';
import { DURATION_PATTERN, durationMs, durationText } from '../../src/api/duration.ts';
import { KINDS } from '../../src/api/kinds.ts';
import { checkManifest } from '../../src/api/manifest.ts';
import { readTerraformState } from '../../src/cli/import/terraform.ts';
import { readDocuments } from '../../src/cli/input/documents.ts';
import { jsonText, yamlText } from '../../src/cli/output/text.ts';
import { readAccessKey } from '../../src/clouds/huawei-iec/access-key.ts';
import { readDescription, withMarker } from '../../src/clouds/huawei-iec/marker.ts';
import { hashedName } from '../../src/plan/owner.ts';
import { readCloudsSection } from '../../src/clouds/openstack/session/secret-files.ts';
import { readKeyFile } from '../../src/clouds/shared/key-file.ts';
import { safeText } from '../../src/clouds/shared/transport.ts';
import { CloudError } from '../../src/plan/errors.ts';
import { SEED } from '../support/seed.ts';

const holds = (...args) => fc.assert(fc.property(...args), { seed: SEED, numRuns: 1000 });

const SYMBOLS = [...'\n\r\t \'"\\:#-?,[]{}&*!|>%@`.~0e_\x1b\x85\u2028\ufeff', 'no', 'null', '<<', '---'];
const text = fc.oneof(fc.string({ unit: 'binary' }), fc.string({ unit: fc.constantFrom(...SYMBOLS) }));

/** JSON made of the keys that a reader looks for, in any wrong place. */
const jsonWith = (keys: string[]) =>
  fc.anything({
    key: fc.constantFrom(...keys),
    values: [fc.constantFrom(null, true, 4, '', 'managed', '@daily')],
    maxDepth: 5,
  });

describe('for any input', () => {
  it('a duration reads back as it was written', () =>
    holds(fc.integer({ min: 1, max: 2 ** 31 }), (ms) => {
      expect(durationText(ms)).to.match(new RegExp(DURATION_PATTERN));
      expect(durationMs(durationText(ms))).to.equal(ms);
    }));

  it('what a command prints, a command reads back', () =>
    holds(text, text, (key, value) => {
      const data = { [`k${key}`]: value, list: [key] };
      for (const print of [yamlText, jsonText])
        expect(
          [...readDocuments({ name: 'file', text: `${print(data)}\n` })].map((each) => each.value ?? each),
        ).to.deep.equal([data]);
    }));

  it("IEC's marker and the description beside it read back", () =>
    holds(text, fc.stringMatching(/^[a-z0-9][-_a-z0-9]*$/), (description, cluster) => {
      const owner = {
        instance: 'abc'.repeat(8),
        namespace: 'shop',
        cluster,
        attempt: undefined,
        adopted: true,
      };
      const read = readDescription(withMarker(description, owner));
      expect(read.text).to.equal(description);
      expect({ ...read.owner, cluster }).to.deep.equal(owner);
      expect(read.owner!.cluster).to.be.oneOf([cluster, hashedName(cluster)]);
    }));

  it("a cloud's words lose the secret, however it is quoted", () =>
    holds(text, text, text, (before, middle, after) => {
      const secret = `canary${middle}bird`;
      for (const quote of [secret, JSON.stringify(secret), Buffer.from(secret).toString('base64')]) {
        const words = safeText(before + quote + after, [secret]);
        expect(words).not.to.match(/canary|bird|Y2FuYXJ5|\p{Cc}/u);
      }
    }));

  it('a credentials file is read, or refused without being quoted', () =>
    holds(
      fc.constantFrom('', '{"a": ', 'clouds:\n  a: ', 'Access Key Id,Secret Access Key\n'),
      text,
      text,
      (start, before, after) => {
        const secret = { file: Buffer.from(`${start}${before}canary${after}`) };
        for (const read of [readCloudsSection, readKeyFile, readAccessKey]) {
          try {
            read(secret, 'file');
          } catch (error) {
            expect(error).to.be.instanceOf(CloudError).with.property('message').not.to.include('canary');
          }
        }
      },
    ));

  it('a manifest gets faults, and never an exception', () =>
    holds(
      jsonWith([
        'metadata',
        'annotations',
        'spec',
        'powerSchedule',
        'rules',
        'cron',
        'dataDisks',
        'name',
        'constructor',
      ]),
      (value) => {
        for (const kind of KINDS)
          expect(checkManifest(kind, { metadata: value, spec: value }).faults).not.to.have.length(0);
      },
    ));

  it("Terraform's state gives a list, whatever is in it", () =>
    holds(
      jsonWith([
        'mode',
        'instances',
        'attributes',
        'attributes_flat',
        'sensitive_attributes',
        'value',
        'resources',
        'child_modules',
        'values',
      ]),
      (value) => {
        const resources = [
          { mode: 'managed', instances: [value].flat(), values: value, sensitive_values: value },
          value,
        ];
        for (const state of [
          { version: 4, resources },
          { format_version: '1.0', values: { root_module: { resources, child_modules: value } } },
        ])
          expect(readTerraformState({ name: 'state', text: JSON.stringify(state) })).to.be.an('array');
      },
    ));
});
