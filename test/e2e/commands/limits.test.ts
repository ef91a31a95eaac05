import { expect } from 'chai';
import { vm } from '../../support/specs.ts';
import { accountReason } from '../../support/accounts.ts';
import { manifestOf, runDrover, yamlOf } from '../../support/drover.ts';
import { scenario } from '../../support/scenario.ts';

const MEMORY_CAP = { NODE_OPTIONS: '--max-old-space-size=256' };
const MIB = 2 ** 20;
const STATE = ['import', '--account', 'default', '--terraform-state', '-'];

const laughs = (indent = '') =>
  Array.from(
    { length: 30 },
    (_, level) =>
      `${indent}l${level}: &l${level} [${Array(9)
        .fill(level ? `*l${level - 1}` : 'ha')
        .join()}]`,
  ).join('\n');

describe('past a limit, with 256 MiB of heap', () => {
  const manifests = ['validate', '-f', '-'];
  const cases: Record<string, [string[], () => string | Buffer, string]> = {
    'manifests that are too large': [manifests, () => Buffer.alloc(33 * MIB, '- a\n'), 'larger than 32 MiB'],
    'aliases that multiply': [manifests, () => `kind: List\n${laughs()}`, 'alias count'],
    'lists in lists without end': [manifests, () => '['.repeat(100_000), 'nested too deeply'],
    'a state that is too large': [STATE, () => Buffer.alloc(129 * MIB, ' '), 'larger than 128 MiB'],
    'modules in modules without end': [
      STATE,
      () =>
        `{"format_version":"1","values":{"root_module":${'{"child_modules":['.repeat(50_000)}${']}'.repeat(50_000)}}}`,
      'nested too deeply',
    ],
  };
  for (const [what, [args, input, words]] of Object.entries(cases)) {
    it(`a command refuses ${what}`, async () => {
      const { code, stdout, stderr } = await runDrover(args, { input: input(), env: MEMORY_CAP });
      expect(code, stderr).to.be.oneOf([1, 2]);
      expect(stdout + stderr)
        .to.include(words)
        .and.have.length.below(300);
    });
  }

  it('but 10,000 manifests are within it', async () => {
    const spec = vm({
      networkInterfaces: [{ network: 'private' }],
      tags: ['a', 'b'],
      userData: { value: 'x'.repeat(500) },
    });
    const input = Array(10_000)
      .fill(yamlOf(manifestOf('web', spec)))
      .join('---\n');
    expect(await runDrover(manifests, { input, env: MEMORY_CAP })).to.include({
      code: 0,
      stdout: 'Checked 10000 objects: 0 faults.\n',
    });
  });

  scenario(
    'the operator refuses such credentials, and serves on',
    { simulator: {}, operator: false },
    async (world) => {
      const operator = world.spawnOperator([], { ...process.env, ...MEMORY_CAP });
      const files = [
        ['OpenStack', `clouds:\n${laughs('  ')}`, 'expand too far'],
        ['OpenStack', `clouds: ${'['.repeat(100_000)}`, 'nested too deeply'],
        ['OpenStack', '# '.repeat(MIB / 4), 'larger than 256 KiB'],
        ['GCE', '['.repeat(MIB / 2), 'larger than 64 KiB'],
        ['HuaweiIEC', ','.repeat(MIB / 2), 'larger than 64 KiB'],
      ];
      for (const [index, [provider, file, words]] of files.entries()) {
        const name = `bad-${index}`;
        await world.applySecret(name, { file });
        const project = provider === 'OpenStack' ? undefined : 'a'.repeat(32);
        const unused = { endpoints: { compute: 'http://127.0.0.1:1/v1' }, openstack: undefined };
        await world.applyAccount(name, {
          ...unused,
          provider,
          project,
          credentials: { secretRef: { name } },
        });
        await accountReason(world, 'InvalidCredentials', words, name);
      }
      await accountReason(world, 'Connected');
      expect(operator.child.exitCode).to.equal(null);
    },
  );
});
