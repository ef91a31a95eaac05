/** Accounts that must not feel each other: beside one that hangs, and across shards. */
import { SHARD_LABEL } from '../../src/api/names.ts';
import { BASIC } from '../../test/support/cloud-names.ts';
import type { Figure } from '../report.ts';
import { delaysMs, editEach } from '../rig/edits.ts';
import { quantile, range } from '../rig/numbers.ts';
import { inBulk, until } from '../rig/pace.ts';
import type { Rig } from '../rig/rig.ts';

const EDIT_EVERY_MS = 150;
const SHARDS = ['a', 'b', 'c'];

const vmsOf = (account: string, count: number) => range(count).map((index) => `${account}-vm-${index}`);

/** Each account has a project of its own. */
async function populate(rig: Rig, cloud, accounts: { name: string; vms: string[]; labels?: object }[]) {
  await inBulk(accounts, async ({ name, labels }) =>
    rig.applyAccount(name, await cloud.ask('addProject', name), cloud.account, labels),
  );
  await rig.accountsReady();
  for (const { name, vms } of accounts) await rig.fleet.create(vms, { ...BASIC, accountRef: { name } });
  await rig.fleet.ready(accounts.flatMap(({ vms }) => vms));
}

export async function hangingAccount(rig: Rig): Promise<Figure[]> {
  const cloud = await rig.startCloud();
  rig.startOperator();
  const others = range(99).map((index) => ({ name: `team-${index}`, vms: vmsOf(`team-${index}`, 2) }));
  // More than an account has workers.
  const stuck = { name: 'stuck', vms: vmsOf('stuck', 40) };
  await populate(rig, cloud, [stuck, ...others]);
  const names = others.flatMap(({ vms }) => vms);
  const editDelays = async () => {
    await cloud.ask('takeRequests');
    return delaysMs(await editEach(rig.fleet, names, EDIT_EVERY_MS), await cloud.ask('takeRequests'));
  };

  // The first round warms the process up, which would otherwise flatter the last.
  await editEach(rig.fleet, names, EDIT_EVERY_MS / 2);
  const calm = await editDelays();
  await cloud.ask('hang', stuck.name);
  await inBulk(stuck.vms, (name) => rig.fleet.edit(name, { powerState: 'Stopped' }));
  const beside = await editDelays();
  return Object.entries({ median: 0.5, p99: 0.99 }).map(([title, share]) => ({
    name: `100 accounts, one hanging: the others' edits, ${title} (floor: none hanging)`,
    value: quantile(beside, share),
    unit: 'ms',
    floor: quantile(calm, share),
    atMost: 1.2 * quantile(calm, share),
  }));
}

export async function killedShard(rig: Rig): Promise<Figure[]> {
  const cloud = await rig.startCloud();
  const start = (shard: string) =>
    rig.startOperator(['--shard', shard, '--leader-elect', '--lease-namespace', rig.namespace]);
  const leaders = SHARDS.map(start);
  const accounts = range(30).map((index) => ({
    name: `team-${index}`,
    vms: vmsOf(`team-${index}`, 10),
    labels: { [SHARD_LABEL]: SHARDS[index % SHARDS.length] },
  }));
  await populate(rig, cloud, accounts);
  for (const leader of leaders) {
    const served = await leader.metric(/^drover_account_ready/);
    if (served !== 10) throw new Error(`A shard serves ${served} accounts of 30.`);
  }
  const standby = start(SHARDS[0]);
  await until('the standby serves', async () => (await standby.scrape()) !== '');

  await cloud.ask('takeRequests');
  await leaders[0].stop('SIGKILL');
  const moments = await editEach(
    rig.fleet,
    accounts.map(({ vms }) => vms[0]),
    EDIT_EVERY_MS,
  );
  const delays = delaysMs(moments, await cloud.ask('takeRequests'));
  const longestOf = (isKilled: boolean) =>
    Math.max(...delays.filter((_, index) => (index % SHARDS.length === 0) === isKilled));
  const counts = await Promise.all(accounts.map(({ name }) => cloud.ask('countVmsOf', name)));
  const title = '30 accounts on 3 shards, one killed';
  return [
    { name: `${title}: longest edit on that shard`, value: longestOf(true) / 1000, unit: 's' },
    { name: `${title}: longest edit on the others`, value: longestOf(false), unit: 'ms' },
    {
      name: `${title}: projects with a VM too many or few`,
      value: counts.filter((count) => count !== 10).length,
      unit: '',
      atMost: 0,
    },
  ];
}
