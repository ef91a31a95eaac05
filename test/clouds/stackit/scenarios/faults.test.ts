import { expect } from 'chai';
import { loseCluster, restore, untilDone } from '../../../support/instances.ts';
import { eventually } from '../../../support/eventually.ts';
import { BASIC } from '../../../support/world.ts';
import { created, edited, expectWrites, settled, simulated } from './support.ts';

const EVERYTHING = {
  bootDisk: { sizeGiB: 10 },
  dataDisks: [{ name: 'data', sizeGiB: 5, deleteWithInstance: true }],
  networkInterfaces: [{ network: 'private', publicIP: {} }],
};
const MAKING_IT = ['create nic', 'create volume', 'create volume', 'create', 'create ip'];
const own = (code: number, msg: string) => ({ status: code, body: { code, msg } });

describe('STACKIT: a lost reply', () => {
  simulated('to any create call gives one of each, found by label', async (world) => {
    const { simulator, faults } = world.cloud;
    faults.drop({ method: 'POST' }, { times: Infinity });
    await created(world, EVERYTHING, MAKING_IT);
    const counts = [simulator.servers(), simulator.volumes(), simulator.nics(), simulator.publicIps()].map(
      ({ length }) => length,
    );
    expect(counts).to.deep.equal([1, 2, 1, 1]);
  });

  simulated(
    'gives one VM however long the list lags',
    { simulator: { listLagMs: 600_000 } },
    async (world) => {
      const { calls, faults } = world.cloud;
      faults.drop(calls.create);
      await world.apply('web', BASIC);
      await world.reason('web', 'CloudUnavailable');
      world.clock.skip(120_000);
      await world.sweeps(3);
      expectWrites(world, ['create nic', 'create']);
      world.clock.skip(600_000);
      await settled(world, []);
    },
  );

  simulated(
    "leaves a late twin to be removed, and the first VM's parts alone",
    { simulator: { takenNic: 'failsBuild' } },
    async (world) => {
      const { calls, faults, simulator } = world.cloud;
      const held = faults.hang(calls.create);
      await world.apply('web', BASIC);
      await held.struck;
      world.clock.skip(120_000);
      await world.reason('web', 'CloudUnavailable');
      world.clock.skip(40_000);
      const { id, nicIds } = await settled(world);
      held.remove();
      await untilDone(world, { goal: 'Discard', outcome: 'Succeeded' });
      expect(await settled(world, ['delete'])).to.deep.include({ id, nicIds });
      expect(simulator.servers()).to.have.length(1);
    },
  );
});

describe('STACKIT: a backup from the middle of a creation', () => {
  simulated('makes nothing a second time', async (world) => {
    const held = world.cloud.faults.hang({ method: 'POST', path: /\/volumes$/ });
    await world.apply('web', { ...BASIC, ...EVERYTHING });
    await held.struck;
    await world.until('web', ({ operation }) => expect(operation.cursor).to.equal(1));
    const backup = world.get('web');
    held.remove();
    const { id } = await settled(world, MAKING_IT);

    await loseCluster(world);
    await restore(world, backup);
    world.startOperator();
    expect(await settled(world, [])).to.include({ id });
  });
});

describe('STACKIT: a failure', () => {
  simulated('to build removes the server, and the next try uses the same parts', async (world) => {
    world.cloud.simulator.failNext('create', 'No valid host was found');
    await world.apply('web', { ...BASIC, ...EVERYTHING });
    await world.reason('web', 'OperationFailed', /No valid host was found.*Next try/);
    expectWrites(world, [...MAKING_IT.slice(0, -1), 'delete']);
    world.clock.skip(30_000);
    await settled(world, ['create', 'create ip']);
  });

  simulated('of a VM that has run never removes it', async (world) => {
    const { simulator } = world.cloud;
    const { id } = await created(world);
    simulator.setStatus(id, 'ERROR', 'The host caught fire');
    await world.reason('web', 'VmInError', 'The host caught fire');
    // Nor if it has lost its launch time.
    simulator.alter(id, { launchedAt: undefined, createdAt: '2020-01-01T00:00:00Z' });
    await world.until('web', ({ launchedAt }) => expect(launchedAt).to.equal(undefined));
    await world.expectQuiet('web');
    await world.annotate('web', 'rebootAt', 'now');
    expect(await settled(world, ['reboot'])).to.include({ id, status: 'ACTIVE' });
  });

  simulated('with 403 never means gone', async (world) => {
    const { calls, faults, simulator } = world.cloud;
    const { id } = await created(world, EVERYTHING);
    const forbid = (call: object) => faults.answer(call, own(403, 'missing permission'), { times: Infinity });
    const [reading, deleting] = [forbid(calls.read), forbid(calls.delete)];
    await world.delete('web');
    await world.reason('web', 'CloudUnavailable', 'missing permission');
    reading.remove();
    await world.reason('web', 'OperationFailed', /refused to delete the VM.*missing permission/);
    expect(world.get('web').status.id).to.equal(id);

    const volumes = forbid({ method: 'DELETE', path: /\/volumes\// });
    deleting.remove();
    await world.reason('web', 'OperationFailed', /refused to delete the volume/);
    expect(simulator.volumes()).to.have.length(2);
    volumes.remove();
    await world.gone('web');
  });

  simulated('to list is not an empty list, nor is a 404 of one server proof', async (world) => {
    const { calls, faults } = world.cloud;
    const { id } = await created(world);
    const denial = faults.answer(calls.read, own(404, 'server not found'), { times: Infinity });
    await world.annotate('web', 'reconcileAt', 'now');
    await world.reason('web', 'WaitingForCloud', 'still lists it');
    const hollow = faults.answer(calls.list, { status: 200, body: {} }, { times: Infinity });
    await eventually(() => expect(hollow.hits).to.be.at.least(2));
    denial.remove();
    hollow.remove();
    expect(await settled(world, [])).to.include({ id });
  });

  simulated('never shows the user data that it quotes', async (world) => {
    const { calls, faults } = world.cloud;
    const value = 'hunter2-in-user-data';
    const encoded = Buffer.from(value).toString('base64');
    world.secrets.push(value, encoded);
    faults.answer(calls.create, own(400, `userData "${encoded}" (${value}) is invalid`));
    await world.apply('web', { ...BASIC, userData: { value } });
    await world.reason('web', 'OperationFailed', 'userData "[redacted]" ([redacted]) is invalid');
  });
});

describe('STACKIT: cost and quota', () => {
  simulated('a sweep of resting VMs is one list', async (world) => {
    const { calls, requests } = world.cloud;
    await created(world, {
      networkInterfaces: [{ network: 'private', publicIP: {} }, { network: 'backend' }],
    });
    await world.sweeps(2);
    requests.clear();
    await world.sweeps(3);
    expect(requests.count()).to.equal(requests.count(calls.list));
  });

  simulated('a replacement or resize that would not fit touches nothing', async (world) => {
    const { simulator } = world.cloud;
    const { id } = await created(world, { updatePolicy: { replace: 'Automatic' } });
    simulator.configure({ quotas: { vcpu: 1, publicIps: 0, gigabytes: 5 } });
    await world.edit('web', { machineType: 'g1.2' });
    await world.reason('web', 'QuotaExceeded', 'the quota for vCPUs is 1, with 1 in use and 1 more needed');
    await world.edit('web', {
      machineType: 'g1.1',
      image: 'Debian 13',
      networkInterfaces: EVERYTHING.networkInterfaces,
    });
    await world.reason('web', 'QuotaExceeded', 'the quota for public IPs is 0');
    expectWrites(world, []);

    await world.edit('web', { networkInterfaces: BASIC.networkInterfaces, bootDisk: { sizeGiB: 10 } });
    await world.reason('web', 'QuotaExceeded', 'Quota exceeded for gigabytes');
    expect(simulator.servers().map((server) => server.id)).to.deep.equal([id]);
    // The old VM's share is counted as free.
    expect((await edited(world, { bootDisk: null })).id).not.to.equal(id);
  });
});
