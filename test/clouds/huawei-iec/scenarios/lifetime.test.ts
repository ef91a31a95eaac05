import { expect } from 'chai';
import { SITES } from '../../../../src/sandbox/huawei-iec/seed.ts';
import { setStatus, untilDone } from '../../../support/instances.ts';
import { BASIC } from '../../../support/world.ts';
import {
  created,
  CREATION,
  edited,
  REBUILD,
  REPLACEMENT,
  settled,
  simulated,
  takeWrites,
  UNASKED,
  type IecWorld,
} from './support.ts';

const MINUTE_MS = 60_000;

const untilAccepted = (world: IecWorld) =>
  world.until('web', ({ operation }) => expect(operation.attempt.acceptedAt).to.be.a('string'));

async function expectOneNamedVm(world: IecWorld, writes: string[]) {
  const { id, name } = await settled(world, writes);
  expect(world.cloud.simulator.servers().map((server) => server.id)).to.deep.equal([id]);
  expect(name).to.equal('web');
}

describe('IEC: one VM, though a create takes no key and no marker', () => {
  simulated(
    'a lost reply is waited for while the server stays hidden',
    { simulator: { hiddenMs: 100_000, heedsWithPrefix: false } },
    async (world) => {
      world.cloud.faults.drop(world.cloud.calls.create);
      await world.apply('web', BASIC);
      await world.reason('web', 'CloudUnavailable');
      world.clock.skip(45_000);
      await world.sweeps(3);
      expect(
        world.cloud.simulator
          .servers()
          .map(({ name }) => name)
          .join(),
      ).to.match(/^IEC-ZS01-dv-\w{45}$/);
      world.clock.skip(55_000);
      await expectOneNamedVm(world, CREATION);
    },
  );

  for (const restarts of [false, true]) {
    simulated(
      `a status that is lost while the server stays hidden${restarts ? ', and a restart' : ''}`,
      { simulator: { hiddenMs: 100_000 } },
      async (world) => {
        await world.apply('web', BASIC);
        await world.until('web', ({ id }) => expect(id).to.be.a('string'));
        if (restarts) await world.stopOperator();
        await setStatus(world, () => ({}));
        if (restarts) world.startOperator();
        await world.reason('web', 'WaitingForCloud', 'may not show a new VM yet');
        world.clock.skip(100_000);
        await world.ready('web');
        expect(world.cloud.simulator.servers()).to.have.length(1);
      },
    );
  }

  for (const losesStatus of [false, true]) {
    simulated(
      `kill -9 between the create and the rename${losesStatus ? ', with the status lost too' : ''}`,
      { operator: 'process' },
      async (world) => {
        const { faults, calls, simulator } = world.cloud;
        // The rename is never let through.
        const held = faults.hang(calls.label);
        await world.apply('web', { ...BASIC, description: 'Ours' });
        await held.struck;
        await world.stopOperator('SIGKILL');
        expect(
          simulator
            .servers()
            .map(({ name, description }) => name + description)
            .join(),
        ).to.match(/^dv-\w{45}$/);
        if (losesStatus) await setStatus(world, () => ({}));
        world.spawnOperator();
        await expectOneNamedVm(world, [...CREATION, 'label', ...(losesStatus ? ['label'] : [])]);
        expect(simulator.servers()[0].description).to.match(/^Ours \[drover/);
      },
    );
  }

  simulated('another cluster does not take a VM that is marked only by its name', async (world) => {
    const { faults, calls } = world.cloud;
    const refusal = faults.answer(calls.label, { status: 429 }, { times: Infinity });
    await world.apply('web', BASIC);
    await world.reason('web', 'CloudUnavailable');
    await world.stopOperator();
    await setStatus(world, () => ({}));
    refusal.remove();
    takeWrites(world);
    world.startOperator({ clusterId: 'another' });
    expect((await world.reason('web', 'OwnedElsewhere')).message).not.to.include('--cluster-id');
    await world.stopOperator();
    world.startOperator();
    await expectOneNamedVm(world, ['label']);
  });

  simulated(
    'not-found just after the create is pending, for a deletion too',
    { simulator: { hiddenMs: 10 * MINUTE_MS } },
    async (world) => {
      await world.apply('web', BASIC);
      const { id } = await untilAccepted(world);
      await world.stopOperator();
      world.clock.skip(5 * MINUTE_MS);
      world.startOperator();
      await world.delete('web');
      await world.sweeps(3);
      expect(await world.reason('web', 'Progressing', 'create the VM')).to.include({ id });
      world.clock.skip(5 * MINUTE_MS);
      await world.gone('web');
      expect(takeWrites(world)).to.deep.equal(['create', 'delete']);
    },
  );

  simulated(
    'a server that never shows, and one whose build fails, are reported and made again',
    { simulator: { hiddenMs: Infinity } },
    async (world) => {
      const { simulator } = world.cloud;
      await world.apply('web', BASIC);
      simulator.removeServer((await untilAccepted(world)).id);
      simulator.configure({ hiddenMs: 0, failing: ['build'] });
      world.clock.skip(30 * MINUTE_MS);
      await world.reason('web', 'OperationFailed', 'Ask Huawei about the job');
      // By then the next try is on the clock.
      await world.sweeps(1);
      world.clock.skip(MINUTE_MS);
      await untilDone(world, { goal: 'Discard', outcome: 'Succeeded' });
      await world.reason('web', 'OperationFailed', 'The site has no host left');
      simulator.configure({ failing: [] });
      await world.annotate('web', 'reconcileAt', 'now');
      await expectOneNamedVm(world, ['create', 'create', 'delete', ...CREATION]);
    },
  );

  simulated('a faulty site proves neither that a VM is gone, nor that there is none', async (world) => {
    const { simulator } = world.cloud;
    const { id } = await created(world);
    simulator.configure({ faultySites: [SITES.hangzhou.id] });
    expect(await world.reason('web', 'WaitingForCloud', 'is gone')).to.include({ id });
    await setStatus(world, () => ({}));
    await world.reason('web', 'WaitingForCloud', 'already has a VM');
    await world.delete('web');
    await world.sweeps(2);
    await world.reason('web', 'WaitingForCloud');
    expect(takeWrites(world)).to.deep.equal([]);
    simulator.configure({ faultySites: [] });
    await world.annotate('web', 'reconcileAt', 'now');
    await world.gone('web');
  });
});

describe("IEC: the other answers to what Huawei's documents leave open", () => {
  const unusual = {
    createDialect: 'sdk',
    imageIdIn: 'metering',
    duringChangeOs: 'SHUTOFF',
    afterChangeOs: 'ACTIVE',
    deletedShowsAs: 'DELETED',
    errorShape: 'nested',
    stepMs: 300,
  } as const;
  simulated(
    "only the SDK's create, and a silent change-os that boots the VM",
    { simulator: unusual },
    async (world) => {
      await created(world, UNASKED, ['create', ...CREATION]);
      const { boots } = await edited(world, { image: 'debian-13' }, ['stop', 'rebuild', 'label']);
      expect(boots).to.equal(2);
      const stopped = await edited(
        world,
        { image: 'debian-12', powerState: 'Stopped', updatePolicy: { drift: 'Report' } },
        ['stop', 'rebuild', 'label', 'stop'],
      );
      expect(stopped.status).to.equal('SHUTOFF');
    },
  );

  simulated(
    'no image id and no operator in a server',
    { simulator: { imageIdIn: 'nowhere', showsOperator: false, deletedShowsAs: 'SOFT_DELETED' } },
    async (world) => {
      await created(world, UNASKED);
      await setStatus(world, () => ({}));
      await settled(world, []);
      await world.edit('web', { image: 'debian-13' });
      await world.approve('web');
      expect((await settled(world, REBUILD)).reported.image).to.equal('debian-13');
      const vm = await edited(world, { huaweiIec: { coverage: { operator: 'chinamobile' } } }, REPLACEMENT);
      expect([vm.coverage.operator, vm.image.name]).to.deep.equal(['chinamobile', 'debian-13']);
    },
  );

  simulated(
    'an edge cloud that is left behind is deleted, unless a VM is in it',
    { simulator: { leavesEdgeCloud: true, quotas: { instance: 5, edgeclouds: 1 } } },
    async (world) => {
      const { simulator, keep, makeVm } = world.cloud;
      await created(world, UNASKED);
      const { edgeCloud } = await edited(world, { machineType: 'c6.xlarge.2' }, [
        'delete',
        'DELETE edgeclouds',
        ...CREATION,
      ]);
      simulator.configure({ quotas: { instance: 5, edgeclouds: 2 } });
      const neighbour = await makeVm();
      keep(simulator.server(neighbour).edgeCloud.id);
      simulator.alter(neighbour, { edgeCloud });
      await world.delete('web');
      await world.gone('web');
      expect(takeWrites(world)).to.deep.equal(['delete']);
    },
  );

  simulated(
    'a description that is too long is reported, and the VM stays ours',
    { simulator: { longestDescription: 200 } },
    async (world) => {
      await world.apply('web', { ...BASIC, description: 'd'.repeat(200) });
      await world.reason('web', 'OperationFailed', /spec.description.*too long/);
      expect(
        (await world.cloud.vms()).map(({ name, marker }) => [name, marker['drover-cluster']]),
      ).to.deep.equal([['web', world.namespace]]);
    },
  );

  simulated(
    'with no room for the marker in a description, the name goes on marking the VM',
    { simulator: { longestDescription: 40 } },
    async (world) => {
      await world.apply('web', BASIC);
      const { id } = await world.reason('web', 'OperationFailed', /marker.*too long/);
      await setStatus(world, () => ({}));
      expect(await world.reason('web', 'OperationFailed', /marker.*too long/)).to.include({ id });
      expect(
        world.cloud.simulator
          .servers()
          .map(({ name }) => name)
          .join(),
      ).to.match(/^dv-\w{45}$/);
    },
  );

  simulated(
    'a failed change-os is reported, and going back is a new rebuild',
    { simulator: { failing: ['changeOs'] } },
    async (world) => {
      await created(world, UNASKED);
      await world.edit('web', { image: 'debian-13' });
      await world.reason('web', 'OperationFailed', 'did not reach the site');
      expect(takeWrites(world)).to.deep.equal(['stop', 'rebuild', 'reboot']);
      world.cloud.simulator.configure({ failing: [] });
      expect((await edited(world, { image: 'debian-12' }, REBUILD)).image.name).to.equal('debian-12');
    },
  );

  simulated('a state that no call leads out of is waited out', async (world) => {
    const { id } = await created(world);
    world.cloud.simulator.alter(id, { status: 'SHELVED_OFFLOADED' });
    expect(await world.reason('web', 'VmBusy', 'only Huawei can undo')).to.include({ powerState: 'Shelved' });
    world.cloud.simulator.alter(id, { status: 'ACTIVE' });
    await settled(world, []);
  });
});
