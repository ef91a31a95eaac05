import { expect } from 'chai';
import { DEBIAN, machineType, SCOPE, subnet, useGce, vmBody, ZONE } from './client.ts';

const V1 = 'https://www.googleapis.com/compute/v1/projects';
const boot = vmBody('web').disks[0];
const gpu = { acceleratorType: `zones/${ZONE}/acceleratorTypes/nvidia-tesla-t4`, acceleratorCount: 1 };
const on = (type: string, fields: object = {}) => ({ machineType: machineType(type), ...fields });
const nic = (fields: object) => ({ networkInterfaces: [fields] });
const bootFrom = (initializeParams: object) => ({ disks: [{ boot: true, initializeParams }] });

describe('GCE simulator: creating an instance', () => {
  const t = useGce();

  it('answers in its own spelling, with defaults filled in and empty values left out', async () => {
    const vm = await t.api.create('web', {
      labels: {},
      description: '',
      minCpuPlatform: 'Automatic',
      serviceAccounts: [{ email: 'default', scopes: [] }],
      disks: [boot, { initializeParams: { diskSizeGb: '20' } }],
      ...nic({ subnetwork: subnet('backend-a'), accessConfigs: [{}] }),
    });
    expect(vm).to.deep.include({
      zone: `${V1}/demo/zones/${ZONE}`,
      machineType: `${V1}/demo/${machineType('n2-standard-2')}`,
      serviceAccounts: [{ email: t.gce.project().serviceAccounts.default }],
      scheduling: {
        automaticRestart: true,
        onHostMaintenance: 'MIGRATE',
        preemptible: false,
        provisioningModel: 'STANDARD',
      },
      shieldedInstanceConfig: { enableSecureBoot: false, enableVtpm: true, enableIntegrityMonitoring: true },
      reservationAffinity: { consumeReservationType: 'ANY_RESERVATION' },
    });
    expect(vm).to.not.have.any.keys('labels', 'description', 'minCpuPlatform', 'guestAccelerators');
    expect(vm.tags).to.have.all.keys('fingerprint');
    expect(String(Number(vm.id))).to.not.equal(vm.id);
    expect(vm.creationTimestamp).to.match(/-08:00$/);
    expect(vm.disks[0]).to.not.have.property('initializeParams');
    expect(vm.disks[1]).to.include({ deviceName: 'persistent-disk-1', diskSizeGb: '20', autoDelete: false });
    expect(vm.networkInterfaces[0]).to.include({
      name: 'nic0',
      network: `${V1}/demo/global/networks/backend`,
      networkIP: '10.10.0.2',
      stackType: 'IPV4_ONLY',
    });
    expect(vm.networkInterfaces[0].accessConfigs[0]).to.include({
      name: 'external-nat',
      networkTier: 'PREMIUM',
    });
    expect((await t.api.get('disks/web')).sourceImage).to.equal(
      `${V1}/debian-cloud/global/images/debian-12-bookworm-v20260901`,
    );
    expect((await t.api.beta.get('instances/web')).zone).to.include('/compute/beta/');

    t.gce.configure({ omitsEmpty: false, showsStandardModel: false });
    const again = await t.api.get('instances/web');
    expect(again).to.deep.include({ labels: {}, guestAccelerators: [] });
    expect(again.scheduling).to.not.have.property('provisioningModel');
  });

  it('shows unordered lists in a changing order, under the same fingerprints', async () => {
    const affinity = (key: string) => ({ key, operator: 'IN', values: ['a'] });
    const first = await t.api.create('web', {
      tags: { items: ['a', 'b'] },
      metadata: {
        items: [
          { key: 'a', value: '' },
          { key: 'b', value: '2' },
        ],
      },
      serviceAccounts: [{ email: 'default', scopes: [`${SCOPE}compute`, `${SCOPE}logging.write`] }],
      scheduling: { nodeAffinities: [affinity('a'), affinity('b')] },
    });
    const second = await t.api.get('instances/web');
    const lists = (vm) => [
      vm.tags.items,
      vm.metadata.items,
      vm.serviceAccounts[0].scopes,
      vm.scheduling.nodeAffinities,
    ];
    expect(lists(first)).to.deep.equal(lists(second).map((list) => list.toReversed()));
    expect(second.fingerprint).to.equal(first.fingerprint);
    expect(t.gce.instance('web')).to.deep.include({ tags: ['a', 'b'], metadata: { a: '', b: '2' } });
  });

  it('keeps every feature that it is given', async () => {
    const features = {
      hostname: 'web.example.com',
      canIpForward: true,
      minCpuPlatform: 'Intel Skylake',
      displayDevice: { enableDisplay: false },
      advancedMachineFeatures: { enableNestedVirtualization: true, threadsPerCore: 1, visibleCoreCount: 1 },
      networkPerformanceConfig: { totalEgressBandwidthTier: 'TIER_1' },
      reservationAffinity: { consumeReservationType: 'SPECIFIC_RESERVATION', key: 'name', values: ['mine'] },
    };
    const vm = await t.api.create('web', {
      ...on('custom-2-4096', features),
      ...nic({ nicType: 'GVNIC', queueCount: 2 }),
      guestAccelerators: [gpu],
      scheduling: { onHostMaintenance: 'TERMINATE', localSsdRecoveryTimeout: { seconds: '0' } },
    });
    expect(vm).to.deep.include(features);
    expect(vm.guestAccelerators[0].acceleratorType).to.equal(`${V1}/demo/${gpu.acceleratorType}`);
    expect(vm.scheduling.localSsdRecoveryTimeout).to.deep.equal({ seconds: '0', nanos: 0 });
    expect(vm.networkInterfaces[0]).to.include({ nicType: 'GVNIC', queueCount: 2 });
  });

  it('has maintenanceInterval in beta alone', async () => {
    t.tolerated = /maintenanceInterval/;
    const fields = { scheduling: { maintenanceInterval: 'PERIODIC' } };
    expect(await t.api.refusal('POST', 'instances', vmBody('web', fields))).to.include('Unknown name');
    expect((await t.api.beta.create('web', fields)).scheduling.maintenanceInterval).to.equal('PERIODIC');
    expect((await t.api.get('instances/web')).scheduling).to.not.have.property('maintenanceInterval');
    for (const [v1DropsBetaFields, left] of [
      [false, 'PERIODIC'],
      [true, undefined],
    ] as const) {
      t.gce.configure({ v1DropsBetaFields });
      await t.api.act('web', 'stop');
      await t.api.change('PUT', 'instances/web', await t.api.get('instances/web'));
      expect((await t.api.beta.get('instances/web')).scheduling.maintenanceInterval).to.equal(left);
    }
  });

  it('refuses what the cloud forbids, and keeps nothing of it', async () => {
    t.tolerated = /request: /;
    const item = (key: string, size = 1) => ({ key, value: 'x'.repeat(size) });
    const scheduling = (fields: object) => ({ scheduling: fields });
    const limit = (seconds: string) => ({ maxRunDuration: { seconds } });
    const cases: [object, string][] = [
      [{ name: 'Web' }, 'match of regex'],
      [{ name: 'w'.repeat(64) }, 'match of regex'],
      [{ colour: 'red' }, 'Unknown name "colour"'],
      [nic({ subnet: 'a' }), `Unknown name "subnet" at 'resource.networkInterfaces[0]'`],
      [{ canIpForward: 'yes' }, 'resource.canIpForward'],
      [{ hostname: 'web' }, 'fully qualified'],
      [{ labels: { 'a.b': 'c' } }, "Label key 'a.b'"],
      [{ labels: { a: 'C' } }, "Label value 'C'"],
      [{ labels: Object.fromEntries(Array.from({ length: 65 }, (_, n) => [`k${n}`, ''])) }, 'at most 64'],
      [{ tags: { items: ['a_b'] } }, 'match of regex'],
      [{ tags: { items: ['a', 'a'] } }, 'Duplicate'],
      [{ metadata: { items: [item('a.b')] } }, 'match of regex'],
      [{ metadata: { items: [item('a'), item('a')] } }, 'duplicate'],
      [{ metadata: { items: [item('a', 262_145)] } }, '413 fieldSizeTooLarge'],
      [{ metadata: { items: [item('a', 262_144), item('b', 262_144)] } }, 'maximum size 524288'],
      [{ machineType: 'e2-small' }, 'URL is malformed'],
      [{ machineType: machineType('e2-small', 'us-central1-b') }, 'must be in'],
      [on('e2-huge'), 'does not exist'],
      [on('custom-2-4000'), 'does not exist'],
      [{ serviceAccounts: [{ email: 'default', scopes: ['cloud-platform'] }] }, 'scopes are invalid'],
      [{ serviceAccounts: [{ email: t.gce.project('other').serviceAccounts.app }] }, 'does not have access'],
      [{ disks: [] }, 'boot disk'],
      [{ disks: [boot, boot] }, 'only one boot disk'],
      [bootFrom({}), 'needs an image'],
      [bootFrom({ sourceImage: `${DEBIAN}0` }), '404 notFound'],
      [bootFrom({ sourceImage: DEBIAN, diskSizeGb: '5' }), 'smaller than the image'],
      [bootFrom({ sourceImage: DEBIAN, diskType: `zones/${ZONE}/diskTypes/tape` }), 'cannot be found'],
      [{ networkInterfaces: [] }, 'At least one'],
      [{ networkInterfaces: [{}, {}] }, 'must be distinct'],
      [
        {
          networkInterfaces: ['default', 'backend-a', 'dual-internal'].map((name) => ({
            subnetwork: subnet(name),
          })),
        },
        'does not support 3',
      ],
      [scheduling({ provisioningModel: 'SPOT', automaticRestart: true }), 'AutomaticRestart'],
      [scheduling({ provisioningModel: 'SPOT', preemptible: false }), 'must be true'],
      [scheduling({ preemptible: true, onHostMaintenance: 'MIGRATE' }), 'OnHostMaintenance'],
      [scheduling({ instanceTerminationAction: 'STOP' }), 'needs the SPOT'],
      [scheduling(limit('60')), 'needs an instance termination action'],
      [scheduling({ ...limit('29'), provisioningModel: 'SPOT' }), 'between 30 seconds'],
      [scheduling({ ...limit('60'), preemptible: true }), 'not supported for preemptible'],
      [scheduling({ localSsdRecoveryTimeout: { seconds: '60' } }), 'whole hours'],
      [scheduling({ nodeAffinities: [{ key: 'a' }] }), 'needs a key, an operator'],
      [on('e2-small', scheduling({ onHostMaintenance: 'TERMINATE' })), 'unless they are preemptible'],
      [on('e2-small', { minCpuPlatform: 'Intel Skylake' }), 'minimum CPU platform'],
      [on('e2-small', { advancedMachineFeatures: { enableNestedVirtualization: true } }), 'Nested'],
      [{ advancedMachineFeatures: { visibleCoreCount: 2 } }, 'Visible core'],
      [{ guestAccelerators: [gpu] }, 'not compatible'],
      [on('n1-standard-2', { guestAccelerators: [gpu] }), 'live migration'],
      [{ guestAccelerators: [{ ...gpu, acceleratorCount: 3 }] }, '[1, 2, 4]'],
      [{ confidentialInstanceConfig: { enableConfidentialCompute: true } }, 'not supported'],
      [{ shieldedInstanceConfig: { enableVtpm: false } }, 'needs vTPM'],
      [{ networkPerformanceConfig: { totalEgressBandwidthTier: 'TIER_1' } }, 'GVNIC'],
      [{ reservationAffinity: { consumeReservationType: 'SPECIFIC_RESERVATION' } }, 'Key and values'],
    ];
    for (const [fields, complaint] of cases) {
      expect(await t.api.refusal('POST', 'instances', vmBody('web', fields))).to.include(complaint);
    }
    expect([t.gce.instances(), t.gce.disks()]).to.deep.equal([[], []]);
  });

  it('guards names, and tells their incarnations apart by id', async () => {
    const first = await t.api.create('web', { disks: [{ ...boot, autoDelete: false }] });
    expect(await t.api.refusal('POST', 'instances', vmBody('web'))).to.match(/^409 alreadyExists.*instances/);
    await t.api.change('DELETE', 'instances/web');
    expect(await t.api.refusal('POST', 'instances', vmBody('web'))).to.match(/^409 alreadyExists.*disks/);
    const [disk] = t.gce.disks();
    t.gce.configure({ takenDiskName: 'attach' });
    expect((await t.api.create('web')).id).to.not.equal(first.id);
    expect(t.gce.disks()).to.deep.equal([{ ...disk, users: ['web'] }]);
  });

  it('follows images and machine types as they come and go', async () => {
    await t.api.create('old');
    t.gce.addImage({ name: 'debian-12-next', family: 'debian-12' });
    expect((await t.api.get(DEBIAN)).name).to.equal('debian-12-next');
    const view = await t.api.get(`projects/debian-cloud/zones/${ZONE}/imageFamilyViews/debian-12`);
    expect(view.image).to.include({ name: 'debian-12-next', diskSizeGb: '10' });
    const former = 'projects/debian-cloud/global/images/debian-12-bookworm-v20260901';
    expect((await t.api.get(former)).deprecated).to.deep.equal({ state: 'DEPRECATED' });
    t.gce.removeImage('debian-12-bookworm-v20260901');
    expect(await t.api.refusal('GET', former)).to.match(/^404/);

    t.gce.addMachineType('c3-standard-8', 8, 32_768);
    t.gce.removeMachineType('n2-standard-2');
    const names = (await t.api.get('machineTypes')).items.map(({ name }) => name);
    expect(names).to.include('c3-standard-8').and.not.include('n2-standard-2');
    expect(await t.api.get('machineTypes/e2-custom-4-8192')).to.include({ guestCpus: 4, memoryMb: 8192 });
    expect(await t.api.refusal('GET', 'machineTypes/n2-standard-2')).to.match(/^404/);
    await t.api.change('PUT', 'instances/old', {
      ...(await t.api.get('instances/old')),
      description: 'still',
    });
    await t.api.create('new', on('c3-standard-8'));
    expect(t.gce.instances().map(({ image }) => image)).to.deep.equal([
      'debian-12-bookworm-v20260901',
      'debian-12-next',
    ]);
  });
});
