// npm test -- [SUITE, FOLDER or FILE]... [Mocha's options]
// Sets the checkout up, then runs Mocha. CONTRIBUTING.md describes the suites.
// It may run before any package is installed, so it uses only Node's own modules.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

const CLOUDS = ['openstack', 'gce', 'yandex', 'stackit', 'huawei-iec'];
const DEFAULT = ['unit', 'integration', 'conformance', 'faults'];

const ON_REAL_OPENSTACK = ['--require', 'test/support/real-cloud.ts'];
/** Without the subfolders of test/conformance, which would take too long. */
const WITH_CHART = ['test/conformance/*.test.ts', 'test/e2e/installed'];
const ALL_FAULTS = {
  DROVER_FAULT_CASES: 'all',
  DROVER_FAULT_HISTORIES: process.env.DROVER_FAULT_HISTORIES || '40',
};

/** The suites that are more than a folder of test/. Each is a list of Mocha runs. */
const SUITES = {
  ...Object.fromEntries(
    CLOUDS.map((cloud) => [
      cloud,
      [{ args: ['test/conformance', `test/clouds/${cloud}`], env: { DROVER_TEST_PROVIDER: cloud } }],
    ]),
  ),
  e2e: [
    { args: ['test/e2e/cli', 'test/e2e/commands'] },
    { args: ['test/e2e/argocd', 'test/e2e/chart', 'test/e2e/package'] },
    {
      args: ['--require', 'test/e2e/installed/cluster-wide.ts', ...WITH_CHART],
      env: { DROVER_TEST_PARALLEL: '2' },
    },
    // Its Role has the same rules, so this only has to show that nothing is read outside the namespace.
    {
      args: [
        '--require',
        'test/e2e/installed/one-namespace.ts',
        'test/conformance/{life,deletion}.real.test.ts',
        'test/e2e/installed',
      ],
    },
  ],
  'all-faults': CLOUDS.map((cloud) => ({
    args: ['test/faults'],
    env: { ...ALL_FAULTS, DROVER_TEST_PROVIDER: cloud },
  })),
  'real-openstack': [{ args: [...ON_REAL_OPENSTACK, 'test/{conformance,integration}/**/*.real.test.ts'] }],
  'real-openstack-fields': [{ args: [...ON_REAL_OPENSTACK, 'test/clouds/openstack/**/*.real.test.ts'] }],
  'real-openstack-faults': [
    { args: [...ON_REAL_OPENSTACK, 'test/faults/crash-points.test.ts'], env: ALL_FAULTS },
  ],
};

function node(args, env = {}) {
  const { status } = spawnSync(process.execPath, args, { stdio: 'inherit', env: { ...process.env, ...env } });
  if (status !== 0) process.exit(status ?? 1);
}

function pathOf(name) {
  const path = DEFAULT.includes(name) ? `test/${name}` : name;
  if (existsSync(path)) return path;
  console.error(`${name} is no file, folder or suite. The suites are:`);
  console.error([...DEFAULT, ...Object.keys(SUITES)].join(', '));
  process.exit(2);
}

const words = process.argv.slice(2);
const firstOption = words.findIndex((word) => word.startsWith('-'));
const options = firstOption < 0 ? [] : words.splice(firstOption);
const names = words.length > 0 ? words : DEFAULT;

// Folders and files share one run, and so one API server.
const paths = names.filter((name) => !Object.hasOwn(SUITES, name)).map(pathOf);
const runs = [
  ...(paths.length > 0 ? [{ args: paths }] : []),
  ...names.filter((name) => Object.hasOwn(SUITES, name)).flatMap((name) => SUITES[name]),
];

const needsBuild = names.some((name) => !/^(test\/)?unit\b/.test(name));
node(['scripts/setup.js', ...(needsBuild ? [] : ['--no-build'])]);
for (const { args, env } of runs) node(['node_modules/mocha/bin/mocha.js', ...args, ...options], env);
