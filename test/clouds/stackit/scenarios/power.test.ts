import { expect } from 'chai';
import { leapUntil } from '../../../support/accounts.ts';
import { conditionOf } from '../../../support/conditions.ts';
import { created, edited, expectWrites, planned, settled, simulated, volumeOf } from './support.ts';

describe('STACKIT: deallocation', () => {
  simulated('comes after the updates of a commit, and a start before them', async (world) => {
    await created(world, { zone: 'eu01-1' });
    const sleep = { powerState: 'Shelved', name: 'asleep', machineType: 'g1.2' };
    const { reported } = await edited(world, sleep, ['update name', 'resize', 'deallocate']);
    expect(reported).to.include({ cloudState: 'DEALLOCATED', zone: 'eu01-1' });

    // A NIC's own settings do not involve the server.
    await edited(world, { securityGroups: ['ssh'] }, ['update nic securityGroups']);
    await world.edit('web', { name: 'awake', metadata: { a: 'b' } });
    await world.reason('web', 'DeferredWhileShelved', 'name');
    expectWrites(world, []);
    await edited(world, { powerState: 'Running' }, ['start', 'update name', 'update metadata']);
  });

  simulated('hides the zone, which a new volume still gets', async (world) => {
    await created(world, { zone: 'eu01-3' });
    await edited(world, { zone: null, powerState: 'Shelved' }, ['deallocate']);
    const wake = {
      powerState: 'Running',
      dataDisks: [{ name: 'data', sizeGiB: 5, deleteWithInstance: true }],
    };
    const { reported } = await edited(world, wake, ['start', 'create volume', 'attach volume']);
    expect(volumeOf(world, reported.disks[0].id).availabilityZone).to.equal('eu01-3');
  });

  simulated('leads to Stopped only through a boot, which is a Restart', async (world) => {
    const spec = { powerState: 'Shelved', updatePolicy: { restart: 'Approve' } };
    await created(world, spec, ['create nic', 'create', 'deallocate']);
    await world.edit('web', { powerState: 'Stopped' });
    expect((await planned(world)).changes).to.deep.equal(['powerState Restart']);
    expectWrites(world, []);
    await world.approve('web');
    expect(await settled(world, ['start', 'stop', 'update labels'])).to.include({ status: 'INACTIVE' });
    await edited(world, { powerState: 'Shelved' }, ['deallocate']);
  });
});

describe('STACKIT: a resize', () => {
  const STALE = { simulator: { resizeLagMs: 60_000, tracksRequests: false } };
  simulated('is not done while the server shows its earlier ACTIVE', STALE, async (world) => {
    const { id } = await created(world);
    await world.edit('web', { machineType: 'g1.2' });
    await world.until('web', ({ operation }) => expect(operation.attempt.acceptedAt).to.be.a('string'));
    await world.sweeps(2);
    expect(world.cloud.server(id)).to.include({ status: 'ACTIVE', machineType: 'g1.1' });
    expect(world.get('web').status.phase).to.equal('Resizing');
    world.clock.skip(60_000);
    expect(await settled(world, ['resize'])).to.include({ machineType: 'g1.2', status: 'ACTIVE' });
  });

  for (const [tracksRequests, words] of [
    [true, 'No valid host was found'],
    [false, 'which has had no effect'],
  ] as const) {
    simulated(
      `that ends with the old type has failed: ${words}`,
      { simulator: { tracksRequests } },
      async (world) => {
        await created(world);
        world.cloud.simulator.failNext('resize', 'No valid host was found');
        await world.edit('web', { machineType: 'g1.2' });
        await world.until('web', ({ operation, failures }) =>
          expect(failures ?? operation.attempt.acceptedAt).to.not.equal(undefined),
        );
        if (!tracksRequests)
          await leapUntil(
            world,
            () => expect(conditionOf(world.get('web')).reason).to.equal('OperationFailed'),
            60_000,
          );
        await world.reason('web', 'OperationFailed', words);
        expectWrites(world, ['resize']);
        await world.annotate('web', 'reconcileAt', 'now');
        expect(await settled(world, ['resize'])).to.include({ machineType: 'g1.2' });
      },
    );
  }

  for (const [stoppedResize, writes] of [
    ['staysStopped', ['resize']],
    ['starts', ['resize', 'stop']],
  ] as const) {
    simulated(
      `leaves a stopped VM stopped, where that ${stoppedResize}`,
      { simulator: { stoppedResize } },
      async (world) => {
        await created(world, { powerState: 'Stopped' });
        const server = await edited(world, { machineType: 'g1.2', powerState: 'Unmanaged' }, [...writes]);
        expect(server).to.include({ machineType: 'g1.2', status: 'INACTIVE' });
      },
    );
  }

  for (const wrongStateStatus of [409, 400] as const) {
    const simulator = { stoppedResize: 'refused', wrongStateStatus } as const;
    simulated(
      `waits for the next start, where a stopped VM gets a ${wrongStateStatus}`,
      { simulator },
      async (world) => {
        await created(world, { powerState: 'Stopped' });
        await world.edit('web', { machineType: 'g1.2' });
        await world.reason('web', 'DeferredWhileStopped', 'machineType');
        await world.expectQuiet('web');
        expectWrites(world, ['resize']);
        expect(await edited(world, { powerState: 'Running' }, ['start', 'resize'])).to.include({
          machineType: 'g1.2',
        });
      },
    );
  }
});

describe("STACKIT: a server's status", () => {
  simulated('is waited out unless it is one of rest, also if it is unknown', async (world) => {
    const { cloud } = world;
    const { id } = await created(world);
    await world.annotate('web', 'paused', 'true');
    await world.edit('web', { labels: { a: 'b' } });
    cloud.simulator.setStatus(id, 'RESCUING');
    await world.annotate('web', 'paused', null);
    await world.reason('web', 'VmBusy', 'in the state RESCUING');
    for (const [status, words] of [
      ['RESCUE', 'in rescue mode'],
      ['PAUSED', 'paused'],
      ['BACKING-UP', 'being backed up'],
    ]) {
      cloud.simulator.setStatus(id, status);
      await world.reason('web', 'VmBusy', words);
    }
    expectWrites(world, []);
    cloud.simulator.setStatus(id, 'ACTIVE');
    await settled(world, ['update labels']);
  });
});
