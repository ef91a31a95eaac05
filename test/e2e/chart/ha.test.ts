import { expect } from 'chai';
import { cloudAccounts } from '../../../src/controller/cluster.ts';
import { leases } from '../../../src/kube/resources.ts';
import { names } from '../../support/cloud-names.ts';
import { eventually } from '../../support/eventually.ts';
import { scenario } from '../../support/scenario.ts';
import { BASIC, type World } from '../../support/world.ts';

type Replica = ReturnType<World['spawnOperator']>;

const leaseOf = async (world: World, name = 'drover') =>
  (await world.cluster.client.get(leases, world.ref(name)))?.spec;

const hasLogged = ({ logs }: Replica, words: string) =>
  eventually(() => expect(logs.join('\n')).to.include(words));

const scrape = async ({ url }: Replica, path = '/metrics') => (await fetch((await url) + path)).text();

/** A leader, and a standby whose caches are warm. The world ends up with the standby as its operator. */
async function withReplicas(
  world: World,
  leaseSeconds: number,
  play: (leader: Replica, standby: Replica) => Promise<void>,
) {
  const args = [
    '--leader-elect',
    '--lease-namespace',
    world.namespace,
    '--lease-seconds',
    String(leaseSeconds),
  ];
  const leader = world.spawnOperator(args);
  try {
    await hasLogged(leader, 'Became the leader');
    const standby = world.spawnOperator(args);
    await hasLogged(standby, 'Standing by');
    await eventually(async () => expect(await scrape(standby, '/readyz')).to.equal('ok\n'));
    await world.apply('web', BASIC);
    await world.ready('web');
    await play(leader, standby);
  } finally {
    await leader.stop('SIGKILL');
  }
}

describe('high availability', () => {
  const options = { operator: false, simulator: {} } as const;

  scenario('kill -9 of the leader in mid-resize ends in one finished resize', options, (world) =>
    withReplicas(world, 10, async (leader, standby) => {
      const { calls, faults, requests } = world.cloud;
      expect(await scrape(leader)).to.include('leader_election_master_status{name="drover"} 1');
      expect(await scrape(standby)).to.include('leader_election_master_status{name="drover"} 0');
      expect(await scrape(standby)).not.to.match(/^drover_(instances|cloud_requests_total)\{/m);

      const held = faults.hang(calls.resize, { afterActing: true });
      await world.edit('web', { machineType: names.medium });
      await held.struck;
      await leader.stop('SIGKILL');

      const { history } = await world.ready('web');
      expect(history.map(({ goal, outcome }) => `${goal} ${outcome}`)).to.deep.equal([
        'Update Succeeded',
        'Create Succeeded',
      ]);
      expect(await world.cloud.vms()).to.have.length(1);
      expect((await world.cloud.vms())[0]).to.include({ power: 'Running', machineType: names.medium });
      expect([calls.resize, calls.finishResize].map((call) => requests.count(call))).to.deep.equal([1, 1]);
    }),
  );

  // With a Lease that outlasts the test, only a hand-over can make the standby lead.
  scenario('a leader that is told to stop hands its Lease over', options, (world) =>
    withReplicas(world, 3600, async (leader, standby) => {
      const before = await leaseOf(world);
      expect(await leader.stop()).to.equal(0);
      await hasLogged(standby, 'Became the leader');
      expect((await leaseOf(world)).holderIdentity).to.be.ok.and.not.equal(before.holderIdentity);

      await world.edit('web', { powerState: 'Stopped' });
      await world.ready('web');
    }),
  );

  scenario('a leader that wakes from a freeze after its Lease ran out changes nothing', options, (world) =>
    withReplicas(world, 10, async (leader, standby) => {
      const { calls, faults, requests } = world.cloud;
      const { id } = world.get('web').status;
      // It freezes in the middle of a pass that is about to stop the VM.
      const read = faults.hang({ method: 'GET', path: `/servers/${id}` }, { afterActing: true });
      await world.edit('web', { powerState: 'Stopped' });
      await read.struck;
      leader.child.kill('SIGSTOP');
      read.remove();
      await world.edit('web', { powerState: 'Running' });
      await hasLogged(standby, 'Became the leader');
      await world.ready('web');
      await world.stopOperator();

      // Nobody else runs now, so whatever happens would be the old leader's doing.
      const { metadata } = await world.edit('web', { machineType: names.medium });
      requests.clear();
      leader.child.kill('SIGCONT');
      expect(await leader.exited).to.equal(1);
      // Work in hand may still log at debug level, which users do not see by default.
      const lastWords = leader.logs.findLast((line) => !line.includes('"level":"debug"'));
      expect(lastWords).to.include('Lost the Lease');
      expect(requests.list().map(({ method, path }) => `${method} ${path}`)).to.deep.equal([]);
      expect(requests.count(calls.write)).to.equal(0);
      expect(world.get('web').metadata.resourceVersion).to.equal(metadata.resourceVersion);
      world.expectedErrors = /Lost the Lease|Cannot (list or watch|renew)|Work failed/;
    }),
  );
});

describe('shards', () => {
  scenario(
    'each serves its own accounts under its own Lease, and an account can move',
    { operator: false, simulator: {} },
    async (world) => {
      const election = ['--leader-elect', '--lease-namespace', world.namespace];
      const moveTo = (shard: string | null) =>
        world.cluster.client.patch(cloudAccounts, world.ref('east'), {
          metadata: { labels: { 'compute.drover.dev/shard': shard } },
        });
      await world.applyAccount('east');
      await moveTo('east');
      await world.apply('far', { ...BASIC, accountRef: { name: 'east' } });
      await world.apply('near', BASIC);

      const plain = world.spawnOperator(election);
      await world.ready('near');
      await world.sweeps(2);
      expect(world.get('far').status).to.deep.equal({ observedGeneration: -1 });

      const east = world.spawnOperator([...election, '--shard', 'east']);
      world.operator = plain;
      try {
        const { id } = await world.ready('far');
        expect((await leaseOf(world, 'drover-east')).holderIdentity).not.to.equal(
          (await leaseOf(world)).holderIdentity,
        );
        expect(await scrape(east))
          .to.include('account="east"')
          .and.not.include('account="default"');

        await moveTo(null);
        await eventually(async () => expect(await scrape(east)).not.to.include('account="east"'));
        await world.edit('far', { powerState: 'Stopped' });
        expect(await world.ready('far')).to.include({ id });
        expect(await world.cloud.vms()).to.have.length(2);
      } finally {
        await east.stop();
      }
    },
  );
});
