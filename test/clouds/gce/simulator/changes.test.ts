import { expect } from 'chai';
import { machineType, SCOPE, useGce, ZONE } from './client.ts';

const NOT_READY = /^400 resourceNotReady/;
const STALE = /^412 conditionNotMet/;
const nodeAffinities = [{ key: 'pool', operator: 'IN', values: ['a'] }];

describe('GCE simulator: changing an instance', () => {
  const t = useGce();
  const read = () => t.api.get('instances/web');
  const pathFor = (action: string) => `instances/web?mostDisruptiveAllowedAction=${action}`;
  const put = async (action: string, fields: object) => {
    await t.api.change('PUT', pathFor(action), { ...(await read()), ...fields });
    return read();
  };
  const refusedPut = async (action: string, fields: object) =>
    t.api.refusal('PUT', pathFor(action), { ...(await read()), ...fields });

  it('replaces labels, tags and metadata, each under its own fingerprint', async () => {
    const vm = await t.api.create('web', { labels: { old: 'x' }, tags: { items: ['old'] } });
    const calls = {
      setLabels: { labels: { a: '' }, labelFingerprint: vm.labelFingerprint },
      setTags: { fingerprint: vm.tags.fingerprint },
      setMetadata: { items: [{ key: 'a', value: '1' }], fingerprint: vm.metadata.fingerprint },
    };
    for (const [verb, body] of Object.entries(calls)) {
      expect(await t.api.refusalOf('web', verb, {})).to.match(STALE);
      await t.api.act('web', verb, body);
      expect(await t.api.refusalOf('web', verb, body)).to.match(STALE);
    }
    expect(t.gce.instance('web')).to.deep.include({ labels: { a: '' }, tags: [], metadata: { a: '1' } });

    const { labelFingerprint } = await read();
    t.gce.annotate('web', { labels: { theirs: 'x' }, metadata: { 'ssh-keys': 'k' } });
    t.gce.configure({ staleFingerprintIn: 'operation' });
    expect(await t.api.failure('POST', 'instances/web/setLabels', { labelFingerprint })).to.equal(
      'CONDITION_NOT_MET',
    );
    expect(t.gce.instance('web')).to.deep.include({
      labels: { a: '', theirs: 'x' },
      metadata: { a: '1', 'ssh-keys': 'k' },
    });
  });

  it('changes the machine only while it is stopped', async () => {
    await t.api.create('web', { scheduling: { onHostMaintenance: 'TERMINATE' } });
    const account = { email: t.gce.project().serviceAccounts.app, scopes: [`${SCOPE}compute`] };
    const calls = {
      setMachineType: { machineType: machineType('n1-standard-2') },
      setMachineResources: {
        guestAccelerators: [
          { acceleratorType: `zones/${ZONE}/acceleratorTypes/nvidia-tesla-t4`, acceleratorCount: 2 },
        ],
      },
      setMinCpuPlatform: { minCpuPlatform: 'Intel Skylake' },
      setServiceAccount: account,
      updateShieldedInstanceConfig: { enableSecureBoot: true },
      updateDisplayDevice: { enableDisplay: true },
    };
    for (const [verb, body] of Object.entries(calls))
      expect(await t.api.refusalOf('web', verb, body)).to.match(NOT_READY);
    await t.api.act('web', 'stop');
    for (const [verb, body] of Object.entries(calls)) await t.api.act('web', verb, body);
    const vm = await t.api.act('web', 'updateShieldedInstanceConfig', { enableIntegrityMonitoring: false });
    expect(vm).to.deep.include({
      minCpuPlatform: 'Intel Skylake',
      serviceAccounts: [account],
      displayDevice: { enableDisplay: true },
      shieldedInstanceConfig: { enableSecureBoot: true, enableVtpm: true, enableIntegrityMonitoring: false },
    });
    expect(vm.machineType).to.match(/n1-standard-2$/);
    expect(vm.guestAccelerators[0].acceleratorCount).to.equal(2);
    expect(await t.api.act('web', 'setServiceAccount', { email: '' })).to.not.have.property(
      'serviceAccounts',
    );
    await t.api.change('POST', 'instances/web/setName', { currentName: 'web', name: 'www' });
    expect((await t.api.get('instances/www')).id).to.equal(vm.id);
    expect(await t.api.refusal('GET', 'instances/web')).to.match(/^404/);
  });

  it('changes scheduling live, stopped or never, as it is set up', async () => {
    await t.api.create('web', { scheduling: { onHostMaintenance: 'TERMINATE' } });
    const { scheduling } = await t.api.act('web', 'setScheduling', { automaticRestart: false });
    expect(scheduling).to.include({ automaticRestart: false, onHostMaintenance: 'MIGRATE' });
    expect(await t.api.refusalOf('web', 'setScheduling', { nodeAffinities })).to.match(NOT_READY);
    t.gce.configure({ liveSchedulingFields: [], fixedSchedulingFields: ['provisioningModel'] });
    expect(await t.api.refusalOf('web', 'setScheduling', scheduling)).to.match(NOT_READY);
    await t.api.act('web', 'stop');
    const spot = { provisioningModel: 'SPOT', nodeAffinities };
    expect(await t.api.refusalOf('web', 'setScheduling', spot)).to.include('cannot be changed');
    t.gce.configure({ fixedSchedulingFields: undefined });
    expect((await t.api.act('web', 'setScheduling', spot)).scheduling).to.deep.include(spot);
  });

  it('updates the whole instance, no more disruptively than allowed', async () => {
    const first = await t.api.create('web', { labels: { a: 'b' }, keyRevocationActionType: 'STOP' });
    const advancedMachineFeatures = { threadsPerCore: 1 };
    expect(await put('NO_EFFECT', { advancedMachineFeatures })).to.deep.equal(first);
    expect(await put('REFRESH', { description: 'new', canIpForward: true })).to.deep.include({
      description: 'new',
      canIpForward: true,
      labels: { a: 'b' },
      keyRevocationActionType: 'STOP',
    });
    expect(await t.api.refusal('PUT', 'instances/web', first)).to.match(STALE);
    expect(await refusedPut('REFRESH', { fingerprint: undefined })).to.match(/^400 required/);
    expect(
      await put('REFRESH', { labels: undefined, keyRevocationActionType: undefined }),
    ).to.not.have.any.keys('labels', 'keyRevocationActionType');
    expect(await refusedPut('REFRESH', { advancedMachineFeatures, description: 'lost' })).to.include(
      'INFEASIBLE',
    );
    expect(await refusedPut('REFRESH', { scheduling: { nodeAffinities } })).to.include('INFEASIBLE');
    t.gce.configure({ updateChangesAffinitiesLive: true });
    await put('REFRESH', { scheduling: { nodeAffinities } });
    expect(t.gce.instance('web').boots).to.equal(1);
    expect(await put('RESTART', { advancedMachineFeatures })).to.deep.include({
      advancedMachineFeatures,
      description: 'new',
      status: 'RUNNING',
    });
    expect(t.gce.instance('web').boots).to.equal(2);
    await t.api.act('web', 'stop');
    const reservationAffinity = { consumeReservationType: 'NO_RESERVATION' };
    expect(await put('REFRESH', { reservationAffinity })).to.deep.include({
      reservationAffinity,
      status: 'TERMINATED',
    });
  });

  it('lets no update change what is fixed', async () => {
    await t.api.create('web');
    for (const fields of [
      { name: 'www' },
      { zone: 'zones/us-central1-b' },
      { hostname: 'web.example.com' },
      { disks: [] },
      { networkInterfaces: [{ networkIP: '10.128.9.9' }] },
      { reservationAffinity: { consumeReservationType: 'SPECIFIC_RESERVATION', key: 'k', values: ['v'] } },
    ]) {
      expect(await refusedPut('RESTART', fields)).to.match(
        new RegExp(`resource.${Object.keys(fields)[0]}.*cannot be changed`),
      );
    }
  });
});
