import { randomUUID } from 'node:crypto';
import { connect as connectSocket } from 'node:net';
import { text } from 'node:stream/consumers';
import { expect } from 'chai';
import { ManualClock } from '../../../support/manual-clock.ts';
import { machineType, send, useGce, vmBody } from './client.ts';

describe('GCE simulator: operations, step by step', () => {
  let clock: ManualClock;
  const t = useGce(() => ({ clock: (clock = new ManualClock()), stepMs: undefined, tokenTtlMs: 1e12 }));
  const DAY_MS = 86_400_000;

  /** The operation's status and the instance's, at each step. */
  async function trace(method: string, path: string, body?: object) {
    let operation = await t.api.ok(method, path, body);
    const seen = [];
    for (;;) {
      seen.push(`${operation.status} ${t.gce.instance('web')?.status ?? 'gone'}`);
      if (operation.status === 'DONE') return { seen: seen.join(', '), operation };
      await clock.advance(20);
      operation = await t.api.get(`operations/${operation.name}`);
    }
  }
  const create = (fields?: object) => trace('POST', 'instances', vmBody('web', fields));
  const act = async (verb: string) => (await trace('POST', `instances/web/${verb}`)).seen;

  it('passes through each status', async () => {
    const { seen, operation } = await create();
    expect(seen).to.equal('PENDING PROVISIONING, RUNNING PROVISIONING, RUNNING STAGING, DONE RUNNING');
    expect(operation).to.include({
      targetId: t.gce.instance('web').id,
      insertTime: '2029-12-31T16:00:00.000-08:00',
    });
    expect(await act('suspend')).to.equal('PENDING RUNNING, RUNNING SUSPENDING, DONE SUSPENDED');
    expect(await act('resume')).to.equal(
      'PENDING SUSPENDED, RUNNING PROVISIONING, RUNNING STAGING, DONE RUNNING',
    );
    expect(await act('stop')).to.equal('PENDING RUNNING, RUNNING STOPPING, DONE TERMINATED');
    expect((await trace('DELETE', 'instances/web')).seen).to.equal(
      'PENDING TERMINATED, RUNNING STOPPING, DONE gone',
    );
    await create({ scheduling: { gracefulShutdown: { enabled: true } } });
    expect(await act('stop')).to.equal(
      'PENDING RUNNING, RUNNING PENDING_STOP, RUNNING STOPPING, DONE TERMINATED',
    );
  });

  it('accepts a create, shows it, and then fails it and leaves nothing', async () => {
    t.gce.setQuotas({ cpus: 1 });
    const { seen, operation } = await create();
    expect(seen).to.equal('PENDING PROVISIONING, RUNNING PROVISIONING, DONE gone');
    expect(operation).to.include({ httpErrorStatusCode: 403, httpErrorMessage: 'FORBIDDEN' });
    expect(operation.error.errors[0].code).to.equal('QUOTA_EXCEEDED');
    expect(t.gce.disks()).to.deep.equal([]);
  });

  it('ends a run at its limit, counted from each start', async () => {
    await create({ scheduling: { maxRunDuration: { seconds: '100' }, instanceTerminationAction: 'STOP' } });
    await clock.advance(90_000);
    await act('stop');
    await act('start');
    const vm = await t.api.get('instances/web');
    expect(Date.parse(vm.resourceStatus.scheduling.terminationTimestamp)).to.equal(clock.now() + 100_000);
    await clock.advance(99_999);
    expect(t.gce.instance('web').status).to.equal('RUNNING');
    await clock.advance(1);
    expect(t.gce.instance('web').status).to.equal('TERMINATED');
  });

  it('ends a preemptible run after a day, and a suspension after 60', async () => {
    await create({ scheduling: { preemptible: true } });
    await clock.advance(DAY_MS);
    expect(t.gce.instance('web').status).to.equal('TERMINATED');
    await act('start');
    await act('suspend');
    await clock.advance(60 * DAY_MS - 1);
    expect(t.gce.instance('web').status).to.equal('SUSPENDED');
    await clock.advance(1);
    expect(t.gce.instance('web').status).to.equal('TERMINATED');
  });

  it('forgets a finished operation after an hour, and leaves no timer behind', async () => {
    const { operation } = await create({ scheduling: { preemptible: true } });
    await clock.advance(3_600_000);
    expect(await t.api.refusal('GET', `operations/${operation.name}`)).to.match(/^404/);
    await t.gce.close();
    expect(clock.pendingMs).to.deep.equal([]);
  });
});

describe('GCE simulator: operations', () => {
  const t = useGce();

  it('gives the first operation for a repeated requestId', async () => {
    const requestId = randomUUID();
    const insert = () => t.api.ok('POST', `instances?requestId=${requestId}`, vmBody('web'));
    t.gce.failNext('insert', 'INTERNAL_ERROR', { message: 'Oops.' });
    const failed = await t.api.wait(await insert());
    expect(failed).to.deep.include({
      clientOperationId: requestId,
      error: { errors: [{ code: 'INTERNAL_ERROR', message: 'Oops.' }] },
    });
    expect(await insert()).to.deep.equal(failed);
    t.gce.configure({ replaysFailedRequests: false });
    const second = await t.api.wait(await insert());
    expect((await insert()).name)
      .to.equal(second.name)
      .and.not.equal(failed.name);
    t.gce.configure({ requestIdTtlMs: 0 });
    expect(await t.api.refusal('POST', `instances?requestId=${requestId}`, vmBody('web'))).to.match(/^409/);
    t.gce.configure({ requestIdTtlMs: undefined });

    const path = `instances/web?requestId=${randomUUID()}`;
    const deletion = await t.api.change('DELETE', path);
    expect(await t.api.ok('DELETE', path)).to.deep.equal(deletion);
    t.gce.forgetOperations();
    expect(await t.api.refusal('DELETE', path)).to.match(/^404/);
    for (const bad of ['1', '00000000-0000-0000-0000-000000000000']) {
      expect(await t.api.refusal('POST', `instances?requestId=${bad}`, vmBody('web'))).to.include('UUID');
    }
  });

  it('takes one operation at a time, and lets wait return early', async () => {
    await t.api.create('web');
    const finish = t.gce.stallNext('stop');
    const stop = await t.api.ok('POST', 'instances/web/stop');
    expect(await t.api.refusalOf('web', 'reset')).to.match(/^400 resourceNotReady/);
    t.gce.configure({ busyAnswer: 'operationInProgress' });
    expect(await t.api.refusal('DELETE', 'instances/web')).to.match(/^409 operationInProgress/);
    t.gce.configure({ busyAnswer: 'operation', waitMs: 1 });
    expect(await t.api.failure('DELETE', 'instances/web')).to.equal('RESOURCE_NOT_READY');
    expect((await t.api.ok('POST', `operations/${stop.name}/wait`)).status).to.equal('RUNNING');

    t.gce.setQuotas({ operations: 1 });
    const { error } = (await t.api.request('POST', 'instances', vmBody('db'))).body;
    expect([error.code, error.details[0].reason]).to.deep.equal([
      403,
      'CONCURRENT_OPERATIONS_QUOTA_EXCEEDED',
    ]);
    finish();
    expect(t.gce.instance('web')).to.include({ status: 'TERMINATED', operation: undefined });
  });

  it('counts what each quota covers', async () => {
    const external = { networkInterfaces: [{ accessConfigs: [{}] }] };
    await t.api.create('web', external);
    t.gce.configure({ quotaErrorIn: 'reply' });
    for (const [quotas, metric] of [
      [{ instances: 1 }, 'INSTANCES'],
      [{ cpus: 3 }, 'CPUS'],
      [{ disksGb: 19 }, 'DISKS_TOTAL_GB'],
      [{ externalAddresses: 1 }, 'IN_USE_ADDRESSES'],
    ] as const) {
      t.gce.configure({ quotas });
      expect(await t.api.refusal('POST', 'instances', vmBody('db', external))).to.include(
        `403 quotaExceeded: Quota '${metric}'`,
      );
    }
    t.gce.setQuotas({ cpus: 4 });
    await t.api.act('web', 'stop');
    await t.api.create('db', { machineType: machineType('n2-standard-4') });
    expect(await t.api.refusalOf('web', 'start')).to.include('CPUS');
  });

  it('leaves an instance as it was when its operation fails', async () => {
    await t.api.create('web');
    t.gce.failNext('stop', 'INTERNAL_ERROR');
    expect(await t.api.failure('POST', 'instances/web/stop')).to.equal('INTERNAL_ERROR');
    expect(t.gce.instance('web').status).to.equal('RUNNING');
    await t.api.act('web', 'stop');
    t.gce.configure({ fullZones: ['us-central1-a'] });
    expect(await t.api.failure('POST', 'instances/web/start')).to.equal('ZONE_RESOURCE_POOL_EXHAUSTED');
    expect(t.gce.instance('web').status).to.equal('TERMINATED');
  });

  it('throttles with a 403, and words injected faults as its own', async () => {
    t.gce.throttle({ project: 'demo' });
    expect(await t.api.refusal('GET', 'instances')).to.match(/^403 rateLimitExceeded/);
    t.gce.faults.answer({ service: 'compute' }, { status: 503 });
    expect(await t.api.refusal('GET', 'instances')).to.match(/^503 backendError/);
    await t.api.get('instances');
  });

  it('answers malformed requests as the front end does', async () => {
    t.tolerated = /unknown route/;
    const { port, pathname } = new URL(t.api.url('instances/web/stop'));
    const socket = connectSocket(Number(port), '127.0.0.1');
    socket.write(`POST ${pathname} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n`);
    expect(await text(socket)).to.match(/^HTTP\/1.1 411 .*text\/html.*<!DOCTYPE html>/s);
    expect((await t.api.request('GET', 'instance')).body).to.include('Error 404');
    const headers = { authorization: `Bearer ${t.api.token}` };
    const { body } = await send(t.api.url('instances'), { method: 'POST', headers, body: '{' });
    expect(body.error.errors[0].reason).to.equal('parseError');
    expect(await t.api.refusal('GET', 'zones/mars-a/instances')).to.include('Unknown zone');
    expect(() => t.gce.configure({ steps: 1 } as object)).to.throw('no setting steps');
  });
});
