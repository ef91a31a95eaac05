import { expect } from 'chai';
import { rateLimited } from '../../../../src/sandbox/gce/protocol/errors.ts';
import { created, untilDone } from '../../../support/instances.ts';
import { names } from '../../../support/cloud-names.ts';
import { BASIC } from '../../../support/world.ts';
import { AUTOMATIC, expectWrites, gceScenario, inAStop, resource, walk } from './support.ts';

const keyOf = ({ query }: { query: string }) => new URLSearchParams(query).get('requestId');

describe('GCE: operations and errors', () => {
  gceScenario(
    'slow operations are followed to their end, with no call sent twice',
    { simulator: { stepMs: 150 } },
    async (world) => {
      await world.apply('web', { ...BASIC, ...AUTOMATIC });
      await world.ready('web');
      expectWrites(world, ['insert']);
      await walk(world, [
        [
          { machineType: names.medium, image: names.imageB, tags: ['a'] },
          [
            'disks.insert',
            'setTags',
            ...inAStop('setMachineType', 'detachDisk', 'attachDisk', 'disks.delete'),
          ],
        ],
      ]);
    },
  );

  for (const quotaErrorIn of ['operation', 'reply'] as const) {
    gceScenario(
      `a create that fails on quota in the ${quotaErrorIn} is reported, and made later under a new request id`,
      { simulator: { quotas: { cpus: 1 }, quotaErrorIn } },
      async (world, simulator) => {
        const { requests, calls } = world.cloud;
        await world.apply('web', BASIC);
        expect(await world.reason('web', 'QuotaExceeded', "Quota 'CPUS' exceeded")).not.to.have.property(
          'id',
        );
        simulator.configure({ quotas: {} });
        await world.ready('web');
        const keys = requests.list(calls.create).map(keyOf);
        expect(new Set(keys).size).to.equal(keys.length).and.to.be.above(1);
        expect((await world.events()).map(({ reason }) => reason)).not.to.include('Lost');
      },
    );
  }

  gceScenario(
    "an operation that is DONE with an error fails its step, in GCE's words",
    async (world, simulator) => {
      await created(world);
      simulator.failNext('setMachineType', 'UNSUPPORTED_OPERATION', { message: 'Not on this host.' });
      await world.edit('web', { machineType: names.medium });
      const status = await world.reason('web', 'OperationFailed', 'UNSUPPORTED_OPERATION: Not on this host.');
      expect(status).to.include({ powerState: 'Running', machineType: names.small });
      expectWrites(world, inAStop('setMachineType'));
    },
  );

  gceScenario(
    'a change that GCE refuses during a stop does not stop the guest over and over',
    async (world) => {
      await created(world);
      await world.edit('web', { gce: { minCpuPlatform: 'Intel Skylake' } });
      await world.reason(
        'web',
        'OperationFailed',
        /not supported for the selected machine type.*not tried again/,
      );
      expectWrites(world, inAStop('setMinCpuPlatform'));
    },
  );

  gceScenario(
    'a call whose fate is unknown keeps its request id, and a lost reply is made up for',
    async (world, simulator) => {
      const { faults, calls, requests } = world.cloud;
      await created(world);
      faults.answer(calls.label, { status: 503 });
      await world.edit('web', { labels: { a: 'b' } });
      await world.ready('web');
      const [first, second] = requests.list(calls.label).map(keyOf);
      expect(second)
        .to.equal(first)
        .and.to.match(/^[-0-9a-f]{36}$/);
      requests.clear();

      // A reset leaves no trace on the VM.
      faults.drop(calls.reboot);
      await world.annotate('web', 'rebootAt', 'now');
      await untilDone(world, { goal: 'Reboot', outcome: 'Succeeded' });
      expectWrites(world, ['reset']);
      expect(simulator.instance('web')!.boots).to.equal(2);
    },
  );

  gceScenario('an operation that GCE has forgotten is judged by the VM', async (world, simulator) => {
    const { faults, calls } = world.cloud;
    await created(world);
    const held = faults.hang(calls.label, { afterActing: true });
    await world.edit('web', { labels: { a: 'b' } });
    await held.struck;
    simulator.annotate('web', {});
    simulator.forgetOperations();
    held.remove();
    await untilDone(world, { goal: 'Update', outcome: 'Succeeded' });
    expectWrites(world, ['setLabels']);
  });

  for (const staleFingerprintIn of ['reply', 'operation'] as const) {
    gceScenario(
      `a stale fingerprint, told in the ${staleFingerprintIn}, loses no one's label`,
      { simulator: { staleFingerprintIn } },
      async (world, simulator) => {
        const { id } = await created(world);
        const held = world.cloud.faults.hang(world.cloud.calls.label);
        await world.edit('web', { labels: { ours: 'x' } });
        await held.struck;
        simulator.annotate('web', { labels: { theirs: 'y' } });
        held.remove();
        await untilDone(world, { goal: 'Update', outcome: 'Succeeded' });
        expectWrites(world, ['setLabels', 'setLabels']);
        expect((await world.cloud.vm(id)).labels).to.deep.equal({ ours: 'x', theirs: 'y' });
      },
    );
  }

  gceScenario('a 403 that means throttling is waited out, and any other is reported', async (world) => {
    const { faults, calls } = world.cloud;
    await created(world);
    faults.answer(calls.stop, rateLimited('Queries per minute.').toReply());
    const busy = faults.answer(
      calls.stop,
      rateLimited('Too many operations.', 'CONCURRENT_OPERATIONS_QUOTA_EXCEEDED').toReply(),
      { times: Infinity },
    );
    await world.edit('web', { powerState: 'Stopped' });
    await world.reason('web', 'CloudUnavailable', 'Too many operations.');
    busy.remove();
    expect((await world.ready('web')).history.map(({ outcome }) => outcome)).to.deep.equal([
      'Succeeded',
      'Succeeded',
    ]);

    const message = "Required 'compute.instances.start' permission";
    faults.answer(calls.start, {
      status: 403,
      body: { error: { code: 403, message, errors: [{ reason: 'forbidden' }] } },
    });
    await world.edit('web', { powerState: 'Running' });
    await world.reason('web', 'OperationFailed', message);
  });

  gceScenario('user data that GCE quotes in a refusal is not published', async (world) => {
    const value = 'password: hunter2-hunter2';
    world.secrets.push('hunter2');
    const message = `Invalid value for field 'resource.metadata.items[0].value': '${value}'. Too spicy.`;
    world.cloud.faults.answer(world.cloud.calls.create, {
      status: 400,
      body: { error: { code: 400, message } },
    });
    await world.apply('web', { ...BASIC, userData: { value } });
    await world.reason('web', 'OperationFailed', 'Too spicy.');
  });

  gceScenario('every state is read as at rest or busy', async (world, simulator) => {
    await created(world, { powerState: 'Unmanaged' });
    for (const state of ['PENDING', 'PENDING_STOP', 'DEPROVISIONING', 'REPAIRING', 'SUSPENDING'] as const) {
      simulator.setStatus('web', state);
      await world.annotate('web', 'reconcileAt', state);
      await world.reason('web', 'VmBusy', state);
    }
    simulator.setStatus('web', 'STOPPED');
    expect(await world.ready('web')).to.include({ powerState: 'Stopped', cloudState: 'STOPPED' });
    expectWrites(world, []);
  });
});

describe('GCE: the sweep', () => {
  gceScenario(
    'is one aggregated list, followed through its pages',
    { simulator: { pageSize: 1 } },
    async (world, simulator) => {
      await world.apply('far', { ...BASIC, zone: names.zoneB });
      await world.ready('far');
      await created(world, { labels: { a: 'b' } });
      simulator.shutDownGuest('far');
      simulator.annotate('web', { labels: { a: 'drifted' } });
      await world.ready('far', ({ history }) => expect(history).to.have.length(2));
      await world.ready('web', ({ history }) => expect(history).to.have.length(2));
      expect(resource(world).labels.a).to.equal('b');
      expect(world.cloud.requests.count({ method: 'GET', path: /zones\/[^/]+\/instances$/ })).to.equal(0);
    },
  );

  for (const unreachableSpelling of ['scope', 'name', 'url'] as const) {
    gceScenario(
      `proves nothing about a zone that it could not reach (named by ${unreachableSpelling})`,
      { simulator: { unreachableSpelling } },
      async (world, simulator) => {
        await world.apply('far', { ...BASIC, zone: names.zoneB });
        const { id } = await world.ready('far');
        await created(world);
        simulator.configure({ unreachableZones: [names.zoneB] });
        await world.apply('new', BASIC);
        await world.reason('new', 'WaitingForCloud', 'incomplete');
        await world.reason('far', 'CloudUnavailable');
        await walk(world, [[{ labels: { a: 'b' } }, ['setLabels']]]);

        simulator.configure({ unreachableZones: [] });
        await world.ready('new');
        expect(await world.ready('far')).to.include({ id });
        expectWrites(world, ['insert']);
      },
    );
  }
});
