import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import type { LoggedRequest } from '../../../../src/sandbox/simulator/request-log.ts';
import { GIB, yandexContract } from './client.ts';
import { simulated } from './harness.ts';

const COMPUTE = 'type.googleapis.com/yandex.cloud.compute.v1.';
const INTERNAL = { code: 13, message: 'Internal error' };
const RENAME = { updateMask: 'name', name: 'new' };

describe('Yandex simulator: operations and states', () => {
  simulated('takes a VM through each status', async ({ cloud, api, step, refused }) => {
    const created = await api.call('POST', '/instances', api.instanceRequest());
    expect(created)
      .to.include({ createdBy: api.folder.serviceAccounts.operator })
      .and.not.have.property('done');
    const id = created.metadata.instanceId;
    const path = `/instances/${id}`;
    const passes = async (operation, statuses: string[], response: string) => {
      for (const status of statuses) {
        expect((await api.send('GET', path)).body.status ?? 'gone').to.equal(status);
        await step();
      }
      expect((await api.get(`/operations/${operation.id}`)).response['@type']).to.contain(response);
    };
    await passes(created, ['PROVISIONING', 'STARTING', 'RUNNING'], `${COMPUTE}Instance`);
    expect((await api.get(`${path}:serialPortOutput?port=1`)).contents).to.contain('login:');
    await passes(await api.call('POST', `${path}:restart`), ['RESTARTING', 'RUNNING'], 'Empty');
    await passes(await api.call('PATCH', path, RENAME), ['UPDATING', 'RUNNING'], 'Instance');
    await passes(await api.call('POST', `${path}:stop`, {}), ['STOPPING', 'STOPPED'], 'Empty');
    await refused(9, /RUNNING/, 'POST', `${path}:restart`);
    await refused(9, /RUNNING/, 'GET', `${path}:serialPortOutput`);
    await passes(await api.call('PATCH', path, RENAME), ['UPDATING', 'STOPPED'], 'Instance');
    await passes(
      await api.call('POST', `${path}:start`, {}),
      ['PROVISIONING', 'STARTING', 'RUNNING'],
      'Instance',
    );
    expect(cloud.instance(id).boots).to.equal(3);
    await passes(await api.call('DELETE', path), ['DELETING', 'gone'], 'Empty');
    expect(await refused(5, /not found/, 'GET', path)).to.equal(404);
    expect((await api.get(`/operations/${created.id}`)).response).not.to.have.property('name');
  });

  simulated('takes nothing but a delete in a state of trouble', async ({ cloud, api, refused }) => {
    for (const status of ['ERROR', 'CRASHED', 'UPDATING', 'STOPPING'] as const) {
      const id = cloud.addInstance();
      const path = `/instances/${id}`;
      cloud.setStatus(id, status);
      for (const verb of [':start', ':stop', ':restart', '/updateMetadata']) {
        expect(await refused(9, new RegExp(status), 'POST', path + verb)).to.equal(400);
      }
      await api.change('DELETE', path);
    }
    expect([cloud.instances(), cloud.disks()]).to.deep.equal([[], []]);
  });

  simulated(
    'treats a start of a running VM, and a stop of a stopped one, as it is set to',
    async ({ cloud, api, refused, fails }) => {
      const [running, stopped] = [cloud.addInstance(), cloud.addInstance()];
      cloud.setStatus(stopped, 'STOPPED');
      for (const path of [`/instances/${running}:start`, `/instances/${stopped}:stop`]) {
        cloud.configure({ redundantPower: undefined });
        await refused(9, /already/, 'POST', path, {});
        cloud.configure({ redundantPower: 'fail' });
        await fails(9, /already/, 'POST', path, {});
        cloud.configure({ redundantPower: 'accept' });
        await api.change('POST', path, {});
      }
      expect(cloud.instance(running)).to.include({ status: 'RUNNING', boots: 1 });
    },
  );

  simulated('refuses a second operation at once, or queues it', async ({ cloud, api, refused }) => {
    const id = cloud.addInstance();
    const path = `/instances/${id}`;
    await api.call('POST', `${path}:stop`, {});
    await refused(9, /in progress/, 'PATCH', path, RENAME);
    cloud.configure({ secondOperation: 'conflict' });
    expect(await refused(10, /in progress/, 'PATCH', path, RENAME)).to.equal(409);
    cloud.configure({ secondOperation: 'queue' });
    const restart = await api.call('POST', `${path}:restart`);
    await api.change('PATCH', path, RENAME);
    expect((await api.wait(restart)).error.code).to.equal(9);
    expect(cloud.instance(id)).to.include({ status: 'STOPPED', name: 'new' });
  });

  simulated('lets a delete cancel what is under way, but for a delete', async ({ cloud, api, refused }) => {
    const bootDiskSpec = { autoDelete: true, diskSpec: { size: GIB } };
    const create = await api.call('POST', '/instances', api.instanceRequest({ bootDiskSpec }));
    const path = `/instances/${create.metadata.instanceId}`;
    const deletion = await api.call('DELETE', path);
    await refused(9, /in progress/, 'DELETE', path);
    expect(await api.wait(deletion)).to.have.property('response');
    expect((await api.wait(create)).error.code).to.equal(1);
    expect([cloud.instances(), cloud.disks()]).to.deep.equal([[], []]);
  });

  simulated(
    'shows an error before it is done, and a failed create then vanishes',
    async ({ cloud, api, step, refused }) => {
      const diskId = cloud.addDisk();
      const request = api.instanceRequest({
        name: 'web',
        hostname: 'web',
        secondaryDiskSpecs: [{ diskId, autoDelete: true }],
      });
      cloud.failNext('CreateInstance', INTERNAL);
      const { id, metadata } = await api.call('POST', '/instances', request);
      await step();
      expect(await api.get(`/operations/${id}`))
        .to.deep.include({ error: INTERNAL })
        .and.not.have.property('done');
      await refused(9, /in progress/, 'POST', '/instances', request);
      await refused(6, /"web"/, 'POST', '/instances', { ...request, secondaryDiskSpecs: [] });
      await step();
      expect(await api.get(`/operations/${id}`)).to.deep.include({ error: INTERNAL, done: true });
      await refused(5, /not found/, 'GET', `/instances/${metadata.instanceId}`);
      expect(cloud.disks().map((disk) => [disk.id, disk.instanceIds])).to.deep.equal([[diskId, []]]);
      await api.change('POST', '/instances', request);
    },
  );

  simulated('leaves a VM as it was when an operation fails', async ({ cloud, api, fails }) => {
    const id = cloud.addInstance();
    const path = `/instances/${id}`;
    const before = cloud.instance(id);
    cloud.failNext('UpdateInstance', INTERNAL, { times: 2 });
    cloud.failNext('StopInstance', INTERNAL, { folder: 'demo' });
    cloud.failNext('DeleteInstance', INTERNAL);
    cloud.failNext('RestartInstance', INTERNAL, { folder: 'other' });
    await fails(13, /Internal/, 'PATCH', path, RENAME);
    await fails(13, /Internal/, 'PATCH', path, RENAME);
    await fails(13, /Internal/, 'POST', `${path}:stop`, {});
    await fails(13, /Internal/, 'DELETE', path);
    expect(cloud.instance(id)).to.deep.equal(before);
    await api.change('POST', `${path}:restart`);
  });

  simulated(
    'answers a repeated Idempotency-Key with the first operation',
    async ({ cloud, api, clock, refused }) => {
      const key = { 'Idempotency-Key': randomUUID() };
      const create = (name: string) => ['POST', '/instances', api.instanceRequest({ name }), key] as const;
      cloud.faults.drop({ method: 'POST' });
      expect(await api.send(...create('web')).catch(() => 'lost')).to.equal('lost');
      const finished = await api.wait(await api.call(...create('web')));
      expect(await api.call(...create('db'))).to.deep.equal(finished);
      expect(cloud.operations()).to.have.length(1);
      cloud.configure({ reusedKey: 'refuse', idempotencyTtlMs: 1000 });
      await refused(3, /different request/, ...create('db'));
      expect(await api.call(...create('web'))).to.deep.equal(finished);
      clock.jump(1000);
      await refused(6, /"web"/, ...create('web'));
      await refused(3, /UUID/, 'POST', '/disks', api.diskRequest(), { 'Idempotency-Key': 'attempt-1' });
    },
  );

  simulated('forgets finished operations, and their keys', async ({ cloud, api, clock, refused }) => {
    const create = ['POST', '/disks', api.diskRequest(), { 'Idempotency-Key': randomUUID() }] as const;
    const first = await api.call(...create);
    cloud.forgetOperations();
    await api.wait(first);
    cloud.forgetOperations();
    await refused(5, /Operation/, 'GET', `/operations/${first.id}`);
    cloud.configure({ operationTtlMs: 1000 });
    const second = await api.wait(await api.call(...create));
    expect(cloud.disks()).to.have.length(2);
    clock.jump(1000);
    await refused(5, /Operation/, 'GET', `/operations/${second.id}`);
  });

  simulated('caps the active operations of each folder', async ({ cloud, api, step, refused }) => {
    const create = ['POST', '/disks', api.diskRequest()] as const;
    for (let count = 0; count < 15; count++) await api.call(...create);
    expect(await refused(8, /active operations/, ...create)).to.equal(429);
    cloud.setRoles(['demo', 'other']);
    await api.call('POST', '/disks', api.diskRequest({ folderId: cloud.folder('other').id }));
    await step();
    cloud.setMaxActiveOperations(1);
    await api.call(...create);
    await refused(8, /active operations/, ...create);
    expect(cloud.disks()).to.have.length(16);
  });

  simulated('names the quota that is used up', async ({ cloud, api, refused, fails }) => {
    const id = cloud.addInstance();
    cloud.setStatus(id, 'STOPPED');
    const create = ['POST', '/instances', api.instanceRequest()] as const;
    const quotas = {
      'limit on maximum number of instances': { instances: 1 },
      'instanceCores.count': { cores: 3 },
      'instanceMemory.size': { memoryGiB: 3 },
      'disks.count': { disks: 1 },
      'limit on total size of network-hdd disks': { hddGiB: 19 },
    };
    for (const [metric, quota] of Object.entries(quotas)) {
      cloud.setQuotas(quota);
      await refused(8, new RegExp(`${metric} (has )?exceeded`), ...create);
    }
    cloud.setQuotas(undefined);
    cloud.configure({ overQuota: 'fail', quotas: { instances: 1, cores: 4, ssdGiB: 5, snapshots: 0 } });
    const resize = (cores: number) =>
      [
        'PATCH',
        `/instances/${id}`,
        { updateMask: 'resourcesSpec', resourcesSpec: { cores, memory: cores * GIB } },
      ] as const;
    await fails(8, /The limit on maximum number of instances/, ...create);
    await fails(8, /instanceCores/, ...resize(6));
    await api.change(...resize(4));
    await fails(8, /ssdDisks/, 'POST', '/disks', api.diskRequest({ typeId: 'network-ssd' }));
    await fails(8, /snapshots/, 'POST', '/snapshots', {
      folderId: api.folder.id,
      diskId: cloud.disks()[0].id,
    });
    expect([cloud.instances().length, cloud.disks().length, cloud.snapshots().length]).to.deep.equal([
      1, 1, 0,
    ]);
  });

  simulated('has no capacity in a full zone', async ({ cloud, api, refused, fails }) => {
    const id = cloud.addInstance();
    cloud.preempt(id);
    cloud.configure({ fullZones: ['ru-central1-a'] });
    await fails(8, /Not enough resources/, 'POST', '/instances', api.instanceRequest());
    await fails(8, /Not enough resources/, 'POST', `/instances/${id}:start`, {});
    expect(cloud.instances().map(({ status }) => status)).to.deep.equal(['STOPPED']);
    cloud.configure({ noCapacity: 'refuse', noCapacityCode: 13 });
    expect(await refused(13, /Not enough resources/, 'POST', `/instances/${id}:start`, {})).to.equal(500);
  });

  simulated("tells in a VM's operations why it stopped", async ({ cloud, api, clock }) => {
    const { id } = await api.createInstance({ schedulingPolicy: { preemptible: true } });
    await clock.advance(23 * 3_600_000);
    expect(cloud.instance(id).status).to.equal('RUNNING');
    await clock.advance(3_600_000);
    await api.change('POST', `/instances/${id}:start`, {});
    cloud.setStatus(id, 'CRASHED');
    cloud.setStatus(id, 'RUNNING');
    cloud.shutDownGuest(id);
    await clock.advance(48 * 3_600_000);
    const first = await api.get(`/instances/${id}/operations?pageSize=3`);
    const rest = await api.get(`/instances/${id}/operations?pageToken=${first.nextPageToken}`);
    expect([...first.operations, ...rest.operations].map(({ metadata }) => metadata['@type'])).to.deep.equal(
      ['GuestStop', 'Crash', 'Start', 'Preempt', 'Create'].map((verb) => `${COMPUTE}${verb}InstanceMetadata`),
    );
    expect(cloud.instance(id).status).to.equal('STOPPED');
  });

  simulated(
    "gives an injected fault the API's own shape, and an unknown path none",
    async ({ cloud, api, refused, offContract }) => {
      cloud.faults.answer({ service: 'compute' }, { status: 503 });
      expect(await refused(14, /Unavailable/, 'GET', '/zones')).to.equal(503);
      expect(await offContract(() => api.send('GET', '/servers'))).to.deep.equal({
        status: 404,
        body: undefined,
      });
    },
  );

  it("has an operation's metadata and response checked against their @type, where the contract is at hand", () => {
    const { onExchange, violations, isActive } = yandexContract();
    const request = { service: 'operation', method: 'GET', url: '/operations/x' } as LoggedRequest;
    const metadata = { '@type': `${COMPUTE}CreateDiskMetadata`, instanceId: 'x' };
    onExchange(request, { status: 200, body: { metadata, response: { '@type': `${COMPUTE}Server` } } });
    expect(violations.join('\n')).to.match(
      isActive ? /CreateDiskMetadata.*instanceId.*\n.*unknown @type/ : /^$/,
    );
  });
});
