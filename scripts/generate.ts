// Writes every file that derives from the schema. With --check, fails if one is stale instead.
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { format, resolveConfig } from 'prettier';
import { stringify } from 'yaml';
import { crdOf } from '../src/api/crd.ts';
import { KINDS } from '../src/api/kinds.ts';
import { referencePage } from './reference.ts';

const NOTICE = 'Generated from src/api by `npm run generate`. Do not edit.';

// Kubernetes reads YAML 1.1, in which more words than in 1.2 need quotes.
const yamlOf = (value) => stringify(value, { version: '1.1', aliasDuplicateObjects: false, lineWidth: 0 });

const files = {
  ...Object.fromEntries(
    KINDS.map((kind) => [`crds/${kind.plural}.yaml`, `# ${NOTICE}\n${yamlOf(crdOf(kind))}`]),
  ),
  'docs/reference.md': `<!-- ${NOTICE} -->\n\n${referencePage()}`,
};

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });

for (const [filepath, text] of Object.entries(files)) {
  const wanted = await format(text, { ...(await resolveConfig(filepath)), filepath });
  if (!values.check) {
    await mkdir(dirname(filepath), { recursive: true });
    await writeFile(filepath, wanted);
  } else if ((await readFile(filepath, 'utf8').catch(() => '')) !== wanted) {
    console.error(`${filepath} is stale: run npm run generate`);
    process.exitCode = 1;
  }
}
