import { expect } from 'chai';
import { startOpenStack } from '../../../src/sandbox/openstack/simulator.ts';
import { names } from '../../support/cloud-names.ts';
import { eventually } from '../../support/eventually.ts';
import { scenario } from '../../support/scenario.ts';
import { BASIC, type World } from '../../support/world.ts';
import { accountOf, accountReason, leapUntil, reasonsOf, tokensOf } from '../../support/accounts.ts';

const SIMULATED = { simulator: {} };
const ALWAYS = { times: Infinity, afterActing: false };
const LOGIN = { service: 'identity', method: 'POST' };

const create = (world: World, name: string, spec = {}) =>
  world.apply(name, { ...BASIC, ...spec }).then(() => world.ready(name));

describe('a CloudAccount whose cloud is in trouble', () => {
  scenario(
    'keeps its VMs Ready through a brief outage, also across a restart',
    { ...SIMULATED, account: { syncInterval: '30s' } },
    async (world) => {
      const { faults, calls, requests } = world.cloud;
      await create(world, 'web');
      const before = [world.versions.length, (await accountOf(world)).metadata.resourceVersion];
      const listed = () => requests.list(calls.list).filter(({ status }) => status === 200).length;

      /** Four failures in a row take 7 s, and the fifth try comes 8 s later. */
      async function outage(begin: () => unknown) {
        const failing = faults.answer(calls.list, { status: 503 }, { times: 4 });
        const earlier = listed();
        await begin();
        await failing.struck;
        await leapUntil(world, () => expect(listed()).to.be.above(earlier), 4000);
        expect(failing.hits).to.equal(4);
        expect([world.versions.length, (await accountOf(world)).metadata.resourceVersion]).to.deep.equal(
          before,
        );
      }
      await outage(() => world.clock.skip(30_000));
      await world.stopOperator();
      await outage(() => world.startOperator());
    },
  );

  scenario(
    'reports a long outage once, however the error is worded, and recovers',
    SIMULATED,
    async (world) => {
      const { faults, calls } = world.cloud;
      const { id } = await create(world, 'web');
      const [versions, writes] = [world.versions.length, world.writes()];
      for (let count = 0; count < 100; count++) {
        faults.answer(calls.list, { status: 502, body: `Bad gateway, incident ${count}` });
      }
      await accountReason(world, 'CloudUnavailable', 'Nova answered 502');
      await world.reason('web', 'AccountNotReady', 'Nova answered 502');
      await world.sweeps(3);
      expect(world.versions).to.have.length(versions + 1);

      faults.clear();
      expect(await world.ready('web')).to.include({ id });
      expect(world.writes()).to.deep.equal(writes);
    },
  );

  scenario(
    'waits for an unreachable Keystone, and does not hammer one that refuses',
    { ...SIMULATED, account: false },
    async (world) => {
      // A cloud apart from the world's, whose own token a new password would revoke.
      const simulator = await startOpenStack();
      try {
        const outage = simulator.faults.drop(LOGIN, ALWAYS);
        const applyLogin = () => world.applySecret('cloud', { 'clouds.yaml': simulator.cloudsYaml() });
        const { password } = simulator.project();
        await applyLogin();
        await world.applyAccount('default', { endpoints: undefined });
        await accountReason(world, 'CloudUnavailable', 'Keystone');
        outage.remove();
        await create(world, 'web');

        // The cloud's side changes and changes back: nothing in the cluster tells the operator.
        const logins = simulator.requests.count(LOGIN);
        simulator.changePassword('changed-by-the-admin');
        await world.reason('web', 'AccountNotReady', 'Keystone refused the login');
        const failures = () => world.logs.filter((line) => line.includes('Cannot list the VMs')).length;
        const earlier = failures();
        await leapUntil(world, () => expect(failures()).to.be.at.least(earlier + 2), 1000);
        expect(simulator.requests.count(LOGIN)).to.equal(logins + 1);
        simulator.changePassword(password);
        await leapUntil(world, () => expect(reasonsOf(world, ['web'])).to.deep.equal(['UpToDate']));

        // A rotation as it is meant: the new Secret needs no waiting.
        simulator.changePassword('the-next-password');
        await world.reason('web', 'AccountNotReady');
        await applyLogin();
        await world.ready('web');
        expect(simulator.servers().map(({ actions }) => actions)).to.deep.equal([['create']]);
        await world.delete('web');
        await world.gone('web');
      } finally {
        await simulator.close();
      }
    },
  );

  scenario(
    'renews its token before that expires',
    { simulator: { tokenTtlMs: 3_600_000 } },
    async (world) => {
      await accountReason(world, 'Connected');
      world.clock.skip(56 * 60_000);
      await eventually(() => expect(tokensOf(world)).to.have.length(2));
      expect(world.cloud.requests.list().filter(({ status }) => status === 401)).to.deep.equal([]);
    },
  );

  scenario('holds up no other account while it hangs', SIMULATED, async (world) => {
    const { faults } = world.cloud;
    // Enough to block all 12 workers that background work may use.
    const stuck = Array.from({ length: 14 }, (_, index) => `stuck-${index}`);
    await accountReason(world, 'Connected');
    const hanging = faults.hang({ method: 'POST' }, ALWAYS);
    await Promise.all(stuck.map((name) => world.apply(name, BASIC)));
    await eventually(() => expect(hanging.hits).to.be.at.least(12));
    faults.hang({}, ALWAYS);

    // This one goes to the simulator directly, past the faults.
    await world.applyAccount('direct', { endpoints: undefined });
    const { id } = await create(world, 'web', { accountRef: { name: 'direct' } });
    expect(world.cloud.simulator!.servers().map((server) => server.id)).to.deep.equal([id]);
    expect(
      world.logs.filter((line) => line.includes('"level":"warn"')),
      'calls that timed out',
    ).to.deep.equal([]);

    faults.clear();
    await Promise.all(stuck.map((name) => world.ready(name)));
  });

  for (const listsFail of [false, true]) {
    const how = listsFail ? 'fails the list' : 'shows only stubs';
    scenario(
      `creates and releases nothing while a cell is down and Nova ${how}`,
      SIMULATED,
      async (world) => {
        const simulator = world.cloud.simulator!;
        const [kept] = await Promise.all(
          ['kept', 'doomed'].map((name) => create(world, name, { zone: names.zoneA })),
        );
        const writes = world.writes();
        simulator.configure({ downCell: { zone: names.zoneA, listsFail } });
        await world.apply('new', { ...BASIC, zone: names.zoneB });
        await world.delete('doomed');

        const reasons = listsFail
          ? ['AccountNotReady', 'AccountNotReady', 'AccountNotReady']
          : ['CloudUnavailable', 'CloudUnavailable', 'WaitingForCloud'];
        await eventually(() => expect(reasonsOf(world, ['kept', 'doomed', 'new'])).to.deep.equal(reasons));
        await world.sweeps(2);
        expect(world.writes()).to.deep.equal(writes);
        expect(world.get('doomed').metadata.finalizers).to.have.length(1);

        simulator.configure({ downCell: undefined });
        await world.gone('doomed');
        const made = await world.ready('new');
        await world.ready('kept');
        expect((await world.cloud.vms()).map(({ id }) => id)).to.have.members([kept.id, made.id]);
      },
    );
  }
});
