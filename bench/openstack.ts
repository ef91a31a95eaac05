/** `npx tsx bench/openstack.ts`: VMs through their life on a real OpenStack, by Drover and then by bare calls. */
import { program } from 'commander';
import { answers } from '../test/clouds/openstack/member.ts';
import { startTable } from './report.ts';
import { bareNova } from './rig/bare-nova.ts';
import { quantile, range, timeMs } from './rig/numbers.ts';
import { inBulk } from './rig/pace.ts';
import { withRig, type Rig } from './rig/rig.ts';

process.env.DROVER_TEST_CLOUD = 'real';
const { BASIC, names } = await import('../test/support/cloud-names.ts');
const { realLogin } = await import('../test/clouds/openstack/test-cloud.ts');

const { sizes } = program
  .name('npx tsx bench/openstack.ts')
  .description('Makes and deletes VMs in the project that OS_CLIENT_CONFIG_FILE and OS_CLOUD name.')
  .option('--sizes <count...>', 'how many VMs at once', ['1', '20'])
  .parse()
  .opts();

const BARE_CALLS_AT_ONCE = 10;
const EDITS = {
  resize: { machineType: names.medium },
  rebuild: { image: names.imageB },
  stop: { powerState: 'Stopped' },
  start: { powerState: 'Running' },
};

const login = await realLogin();
const nova = await bareNova(login.cloudsYaml, login.name);
const report = startTable();

async function byDrover({ fleet, namespace, applyAccount, accountsReady, startOperator }: Rig, size: number) {
  const account = { provider: 'OpenStack', openstack: { cloud: login.name } };
  await applyAccount('default', { 'clouds.yaml': login.cloudsYaml }, account);
  const operator = startOperator();
  await accountsReady();
  const vms = range(size).map((index) => `${namespace}-${index}`);
  const countRequests = () => operator.metric(/^drover_cloud_requests_total/);
  const results = {};
  async function step(name: string, begin: () => Promise<unknown>, end = () => fleet.ready(vms)) {
    const before = await countRequests();
    results[name] = {
      tookMs: await timeMs(() => begin().then(end)),
      requests: (await countRequests()) - before,
    };
  }

  try {
    await step('create', () => fleet.create(vms, { ...BASIC, updatePolicy: { rebuild: 'Automatic' } }));
    for (const [name, edit] of Object.entries(EDITS))
      await step(name, () => inBulk(vms, (vm) => fleet.edit(vm, edit)));
  } finally {
    await step(
      'delete',
      () => fleet.delete(vms),
      () => fleet.gone(vms),
    );
  }
  return results;
}

async function byBareCalls(prefix: string, size: number, whileRunning?: () => Promise<void>) {
  const ours = `/servers/detail?name=^${prefix}-`;
  const [makeServer, flavorRef, imageRef] = [
    await nova.maker(BASIC),
    await nova.flavorId(names.medium),
    await nova.imageId(names.imageB),
  ];
  const ids: string[] = [];
  const allIn = (status: string) =>
    nova.watch(
      `all are ${status}`,
      (servers) => {
        if (servers.some((server) => server.status === 'ERROR')) throw new Error('A server went into ERROR.');
        return servers.every((server) => server.status === status && !server['OS-EXT-STS:task_state']);
      },
      ours,
    );
  const act = async (body: object, status: string) => {
    const expected = 'confirmResize' in body ? 204 : 202;
    await inBulk(
      ids,
      (id) => answers(expected, nova.api.post(`/servers/${id}/action`, body)),
      BARE_CALLS_AT_ONCE,
    );
    await allIn(status);
  };

  const tookMs = {};
  try {
    tookMs.create = await timeMs(async () => {
      await inBulk(
        range(size),
        async (index) => ids.push(await makeServer(`${prefix}-${index}`)),
        BARE_CALLS_AT_ONCE,
      );
      await allIn('ACTIVE');
    });
    await whileRunning?.();
    tookMs.resize = await timeMs(() =>
      act({ resize: { flavorRef } }, 'VERIFY_RESIZE').then(() => act({ confirmResize: null }, 'ACTIVE')),
    );
    tookMs.rebuild = await timeMs(() => act({ rebuild: { imageRef } }, 'ACTIVE'));
    tookMs.stop = await timeMs(() => act({ 'os-stop': null }, 'SHUTOFF'));
    tookMs.start = await timeMs(() => act({ 'os-start': null }, 'ACTIVE'));
  } finally {
    tookMs.delete = await timeMs(async () => {
      await inBulk(ids, (id) => nova.api.delete(`/servers/${id}`), BARE_CALLS_AT_ONCE);
      await nova.watch('all are gone', (servers) => servers.length === 0, ours);
    });
  }
  return tookMs;
}

/** What a sweep costs Nova, beside the lighter lists that it offers. */
async function reportListCosts(size: number) {
  const lists = {
    'a sweep': '/servers/detail',
    'a list of names': '/servers',
    'an empty `changes-since`': `/servers/detail?changes-since=${new Date(Date.now() + 60_000).toISOString()}`,
  };
  for (const [name, path] of Object.entries(lists)) {
    const times = [];
    while (times.length < 5) times.push(await timeMs(() => nova.list(path)));
    report({ name: `${size} at once: ${name}, median`, value: quantile(times, 0.5), unit: 'ms' });
  }
}

// A cloud that has been idle is slow at first, which would count against whoever goes first.
await byBareCalls(`drover-warm-up-${process.pid}`, 2);
for (const size of sizes.map(Number)) {
  const [steps, prefix] = await withRig({}, async (rig) => [
    await byDrover(rig, size),
    `${rig.namespace}-floor`,
  ]);
  const floorsMs = await byBareCalls(prefix, size, () => reportListCosts(size));
  for (const [step, { tookMs, requests }] of Object.entries(steps)) {
    const floor = floorsMs[step] / 1000;
    const name = `${size} at once: ${step}, in ${requests} requests`;
    report({ name, value: tookMs / 1000, unit: 's', floor, atMost: 1.25 * floor + 1 });
  }
}
