import { expect } from 'chai';
import { conditionOf } from '../../../support/conditions.ts';
import { eventually } from '../../../support/eventually.ts';
import { BASIC } from '../../../support/world.ts';
import { REPLACES_UNASKED } from '../../../support/instances.ts';
import { created, edited, inAStop, settled, simulated, takeWrites, type YandexWorld } from './support.ts';

const keysOf = ({ cloud }: YandexWorld, call: object) =>
  cloud.requests.list(call).map(({ headers }) => headers['idempotency-key']);
const operationsOf = ({ cloud }: YandexWorld, type: string) =>
  cloud.simulator.operations().filter((each) => each.type === type);
const BIGGER = { yandex: { resources: { cores: 4, memoryGiB: 4 } } };

describe('Yandex: operations', () => {
  simulated('carry a key, which is kept while the fate of a call is unknown', async (world) => {
    const { calls, faults } = world.cloud;
    faults.drop({ method: 'POST', path: '/disks' });
    await world.apply('web', BASIC);
    await world.ready('web');
    expect(new Set(keysOf(world, calls.write)).size).to.equal(2);
    expect(takeWrites(world)).to.deep.equal(['create disk', 'create']);

    // A restart leaves no trace, so only the key keeps it from happening twice.
    const lost = faults.drop(calls.reboot);
    await world.annotate('web', 'rebootAt', 'now');
    await lost.struck;
    await world.reason('web', 'CloudUnavailable');
    world.clock.skip(40_000);
    const { id } = await world.ready('web');
    const [first, second] = keysOf(world, calls.reboot);
    expect(second)
      .to.equal(first)
      .and.to.match(/^[-0-9a-f]{36}$/);
    expect(world.cloud.simulator.instance(id)!.boots).to.equal(2);

    world.cloud.simulator.failNext('StopInstance', { code: 10, message: 'Concurrent modification' });
    await world.edit('web', { powerState: 'Stopped' });
    await world.ready('web');
    expect(new Set(keysOf(world, calls.stop)).size, 'keys, across a definite failure').to.equal(2);
  });

  simulated(
    'that Yandex has forgotten are judged by the VM',
    { simulator: { operationTtlMs: 0 } },
    async (world) => {
      await created(world, {
        ...REPLACES_UNASKED,
        dataDisks: [{ name: 'data', sizeGiB: 1, deleteWithInstance: true }],
      });
      await edited(world, BIGGER, inAStop('update resourcesSpec'));
      const { reported } = await edited(world, { image: 'family/debian-13' });
      expect(reported.history.map(({ outcome }) => outcome)).to.deep.equal(Array(3).fill('Succeeded'));
    },
  );

  simulated('over the cap of the folder wait their turn, and are no used-up quota', async (world) => {
    const { simulator } = world.cloud;
    simulator.setMaxActiveOperations(0);
    await world.apply('web', BASIC);
    await world.reason('web', 'CloudUnavailable', 'maximum number of active operations');
    expect(conditionOf(world.get('web'), 'Reconciling').status).to.equal('True');
    simulator.setMaxActiveOperations(1);
    await world.apply('db', BASIC);
    await Promise.all([world.ready('web'), world.ready('db')]);
    expect(world.versions.map((version) => conditionOf(version)?.reason)).not.to.include('QuotaExceeded');
    expect(world.get('web').status.history).to.have.length(1);
  });

  simulated('stay below that cap by default', async (world) => {
    const held = world.cloud.faults.hang({ method: 'POST', path: '/disks' }, { times: Infinity });
    const names = Array.from({ length: 11 }, (_, index) => `web-${index}`);
    await Promise.all(names.map((name) => world.apply(name, BASIC)));
    const reasons = () => names.map((name) => conditionOf(world.get(name))?.reason);
    await eventually(() =>
      expect(names.filter((name) => world.get(name).status?.operation)).to.have.length(10),
    );
    held.remove();
    await Promise.all(names.map((name) => world.ready(name)));
    expect(new Set(reasons())).to.deep.equal(new Set(['UpToDate']));
    const waiters = world.versions.filter((version) => conditionOf(version)?.reason === 'WaitingForSlot');
    expect(new Set(waiters.map(({ metadata }) => metadata.name)).size).to.equal(1);
  });

  for (const overQuota of ['refuse', 'fail'] as const) {
    simulated(
      `that ${overQuota === 'fail' ? 'fail on' : 'are refused for'} a quota say so, and clear with it`,
      { simulator: { overQuota } },
      async (world) => {
        const { simulator } = world.cloud;
        const retry = (value: string) => world.annotate('web', 'reconcileAt', value);
        simulator.setQuotas({ instances: 0 });
        await world.apply('web', { ...BASIC, ...REPLACES_UNASKED });
        await world.reason('web', 'QuotaExceeded', 'The limit on maximum number of instances has exceeded');
        expect(conditionOf(world.get('web'), 'Stalled').status).to.equal('True');
        simulator.setQuotas({ cores: 2, disks: 1 });
        await retry('first');
        const { id } = await settled(world);
        expect(operationsOf(world, 'CreateDisk')).to.have.length(1);

        await world.edit('web', BIGGER);
        expect(await world.reason('web', 'QuotaExceeded', 'instanceCores')).to.include({
          powerState: 'Running',
        });
        await world.edit('web', { ...BASIC, image: 'family/debian-13' });
        await world.reason('web', 'QuotaExceeded', 'compute.disks.count');
        expect(simulator.instance(id)).to.include({ status: 'RUNNING' });
        simulator.setQuotas(undefined);
        await retry('second');
        expect((await settled(world)).id).not.to.equal(id);
      },
    );
  }

  simulated(
    'that fail are waited out, reported, and leave the VM as it was',
    { simulator: { stepMs: 200 } },
    async (world) => {
      const { simulator } = world.cloud;
      simulator.failNext('CreateInstance', { code: 13, message: 'The host went away' });
      await world.apply('web', { ...BASIC, powerState: 'Unmanaged' });
      expect(
        await world.reason('web', 'OperationFailed', /failed to create the VM: The host went away.*Next try/),
      ).not.to.have.property('id');
      await world.annotate('web', 'reconcileAt', 'now');
      const { id } = await settled(world, ['create disk', 'create', 'create']);

      simulator.failNext('UpdateInstance', { code: 13, message: 'Internal error' });
      await world.edit('web', BIGGER);
      await world.reason('web', 'OperationFailed', /failed to resize the VM: Internal error.*reconcile-at/);
      expect(takeWrites(world)).to.deep.equal(inAStop('update resourcesSpec'));
      expect(simulator.instance(id)).to.include({ status: 'RUNNING' });
    },
  );

  simulated('remove a VM that a failed create left in error', async (world) => {
    const { simulator, calls, faults } = world.cloud;
    const held = faults.hang({ method: 'POST', path: '/instances' });
    await world.apply('web', BASIC);
    await held.struck;
    simulator.configure({ stepMs: 60_000 });
    held.remove();
    const { id } = await world.until('web', (status) => expect(status.id).to.be.a('string'));
    simulator.configure({ stepMs: undefined });
    simulator.setStatus(id, 'ERROR');
    await world.reason('web', 'OperationFailed', 'failed to create the VM');
    expect([simulator.instances(), world.cloud.requests.count(calls.delete)]).to.deep.equal([[], 1]);
    await world.annotate('web', 'reconcileAt', 'now');
    await settled(world);
  });

  simulated('take a VM in another folder for neither ours nor gone', async (world) => {
    const { simulator } = world.cloud;
    const { id } = await created(world, { powerState: 'Stopped' });
    simulator.setRoles(['demo', 'other']);
    await world.apply('stranger', { adopt: { id: simulator.addInstance({}, 'other') } });
    await world.reason('stranger', 'ReferenceNotFound', 'has no VM');
    await world.delete('stranger');
    await world.gone('stranger');

    const moveTo = (folder: string) =>
      world.cloud.change('POST', `/instances/${id}:move`, {
        destinationFolderId: simulator.folder(folder).id,
      });
    await moveTo('other');
    await world.reason('web', 'CloudUnavailable', `is in the folder ${simulator.folder('other').id}`);
    await moveTo('demo');
    await settled(world, []);

    await world.applyAccount('default', { project: simulator.folder('other').id });
    await world.reason('web', 'AccountChanged');
    await world.applyAccount('default');
    await settled(world, []);
  });
});
