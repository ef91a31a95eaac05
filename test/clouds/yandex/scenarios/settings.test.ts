import { expect } from 'chai';
import { described } from '../../../support/described.ts';
import { eventually } from '../../../support/eventually.ts';
import { BASIC } from '../../../support/world.ts';
import { REPLACES_UNASKED } from '../../../support/instances.ts';
import {
  created,
  edited,
  GIB,
  inAStop,
  planned,
  REPLACEMENT,
  settled,
  simulated,
  subnets,
  takeWrites,
} from './support.ts';

const [ALICE, THEIRS] = ['alice', 'carol'].map((user) => `${user}:ssh-ed25519 AAAA${user}`);

describe('Yandex: the settings of a VM', () => {
  simulated(
    'are all sent on create, changed with the least impact, and put back when removed',
    async (world) => {
      const { id: folderId, serviceAccounts, placementGroup } = world.cloud.simulator.folder();
      const vm = await created(
        world,
        {
          ...{ name: 'shop_1', description: 'The shop', hostname: 'shop', machineType: 'standard-v2' },
          labels: { team: 'blue', 'a/b.c': '' },
          yandex: {
            resources: { cores: 2, memoryGiB: 0.5, coreFraction: 5, gpus: 0 },
            ...{ preemptible: true, serviceAccountId: serviceAccounts.app, placementGroupId: placementGroup },
            ...{
              networkAcceleration: 'SOFTWARE_ACCELERATED',
              maintenancePolicy: 'RESTART',
              maintenanceGracePeriod: '1m',
            },
            metadataOptions: { gceHttpToken: 'DISABLED' },
          },
        },
        ['create disk', 'create'],
      );
      expect(vm).to.deep.include({
        ...{
          folderId,
          zoneId: 'ru-central1-a',
          name: 'shop_1',
          description: 'The shop',
          platformId: 'standard-v2',
        },
        resources: { cores: 2, memory: GIB / 2, coreFraction: 5, gpus: 0 },
        ...{ schedulingPolicy: { preemptible: true }, serviceAccountId: serviceAccounts.app },
        ...{
          networkSettings: { type: 'SOFTWARE_ACCELERATED' },
          maintenancePolicy: 'RESTART',
          maintenanceGracePeriod: '60s',
        },
      });
      expect(vm.placementPolicy.placementGroupId).to.equal(placementGroup);
      expect(await described(world, vm.id)).to.deep.nested.include({
        hostname: 'shop',
        'yandex.resources': { cores: 2, memoryGiB: 0.5, coreFraction: 5 },
        'yandex.preemptible': true,
        'yandex.maintenanceGracePeriod': '1m',
      });
      expect(vm.metadataOptions).to.include({ gceHttpToken: 'DISABLED', gceHttpEndpoint: 'ENABLED' });
      expect(vm.reported).to.deep.include({
        ...{
          fqdn: 'shop.ru-central1.internal',
          cloudState: 'RUNNING',
          createdAt: vm.createdAt,
          zone: 'ru-central1-a',
        },
        ...{ machineType: 'standard-v2', image: 'debian-12-v1', labels: { team: 'blue', 'a/b.c': '' } },
      });

      const live = await edited(
        world,
        {
          ...{ name: 'shop-2', description: 'Магазин' },
          yandex: {
            ...{
              serviceAccountId: serviceAccounts.backup,
              maintenancePolicy: 'MIGRATE',
              maintenanceGracePeriod: '90s',
            },
            metadataOptions: { awsV1HttpEndpoint: 'DISABLED' },
          },
        },
        ['update description,maintenanceGracePeriod,maintenancePolicy,metadataOptions,name,serviceAccountId'],
      );
      expect(live).to.deep.include({
        ...{
          id: vm.id,
          boots: 1,
          name: 'shop-2',
          description: 'Магазин',
          serviceAccountId: serviceAccounts.backup,
        },
        ...{ maintenancePolicy: 'MIGRATE', maintenanceGracePeriod: '90s', labels: vm.labels },
        metadataOptions: { ...vm.metadataOptions, awsV1HttpEndpoint: 'DISABLED' },
      });

      const resources = { cores: 4, memoryGiB: 8, coreFraction: 50 };
      const resized = await edited(
        world,
        { machineType: 'standard-v3', yandex: { resources, preemptible: false } },
        inAStop('update platformId,resourcesSpec,schedulingPolicy'),
      );
      expect(resized).to.deep.include({
        ...{
          id: vm.id,
          boots: 2,
          status: 'RUNNING',
          platformId: 'standard-v3',
          schedulingPolicy: { preemptible: false },
        },
        resources: { cores: 4, memory: 8 * GIB, coreFraction: 50, gpus: 0 },
      });

      await world.edit('web', {
        ...{ name: null, description: null, hostname: null, labels: null },
        yandex: {
          resources: { memoryGiB: null, coreFraction: null, gpus: null },
          ...{ serviceAccountId: null, placementGroupId: null, networkAcceleration: null, preemptible: null },
          ...{ maintenancePolicy: null, maintenanceGracePeriod: null, metadataOptions: null },
        },
      });
      const bare = await settled(world, [
        'update labels',
        'update description,maintenancePolicy,serviceAccountId',
        ...inAStop('update networkSettings,placementPolicy,resourcesSpec'),
      ]);
      expect(bare).to.deep.include({
        ...{
          id: vm.id,
          name: 'shop-2',
          description: '',
          serviceAccountId: '',
          networkSettings: { type: 'STANDARD' },
        },
        resources: { cores: 4, memory: 8 * GIB, coreFraction: 100, gpus: 0 },
      });
      expect(bare.placementPolicy.placementGroupId).to.equal('');
    },
  );

  simulated('that need a stop follow updatePolicy.restart, and leave a stopped VM stopped', async (world) => {
    await created(world, { updatePolicy: { restart: 'Approve' }, powerState: 'Stopped' });
    await world.edit('web', { yandex: { resources: { memoryGiB: 4 }, preemptible: true } });
    const { plan } = await world.reason('web', 'AwaitingApproval');
    expect(plan.changes).to.deep.equal([
      { field: 'yandex.resources.memoryGiB', from: '2', to: '4', impact: 'Restart' },
      { field: 'yandex.preemptible', from: 'false', to: 'true', impact: 'Restart' },
    ]);
    await world.approve('web');
    const vm = await settled(world, ['update resourcesSpec,schedulingPolicy', 'update labels']);
    expect(vm).to.deep.include({ status: 'STOPPED', boots: 1, schedulingPolicy: { preemptible: true } });
  });

  simulated("in labels and metadata are only Drover's own entries", async (world) => {
    const { cloud } = world;
    const script = `#cloud-config\n${'# hunter2-in-the-script\n'.repeat(5000)}`;
    world.secrets.push('hunter2-in-the-script');
    const vm = await created(world, {
      labels: { team: 'blue' },
      metadata: { role: 'web', old: '' },
      sshKeys: [ALICE],
    });
    expect(vm.metadata).to.deep.equal({ role: 'web', old: '', 'ssh-keys': ALICE });

    await cloud.setLabels(vm.id, { theirs: 'stays' });
    const upsert = { theirs: 'stays', 'ssh-keys': `${ALICE}\r\n${THEIRS}\r\n` };
    await cloud.change('POST', `/instances/${vm.id}/updateMetadata`, { upsert });
    const changed = await edited(
      world,
      {
        labels: { team: null, tier: 'web' },
        metadata: { role: 'db', old: null, 'user-data': script },
      },
      ['update labels', 'updateMetadata'],
    );
    expect(changed.reported.labels).to.deep.equal({ theirs: 'stays', tier: 'web' });
    expect(changed.metadata).to.deep.equal({
      role: 'db',
      theirs: 'stays',
      'ssh-keys': upsert['ssh-keys'],
      'user-data': script,
    });
    expect(changed).to.include({ id: vm.id, boots: 1 });
  });

  simulated(
    'for the first boot take a new VM, which inherits what the spec does not speak of',
    async (world) => {
      const { cloud } = world;
      const { serviceAccounts } = cloud.simulator.folder();
      const gzipped = Buffer.from([0x1f, 0x8b, 0xff, 0x00]);
      world.secrets.push('hunter2-of-theirs', 'hunter2-in-user-data');
      await world.applySecret('boot', { data: gzipped });
      const first = await created(world, {
        hostname: 'shop',
        userData: { secretKeyRef: { name: 'boot', key: 'data' } },
        sshKeys: [ALICE],
      });
      expect(first.metadata).to.include({
        'user-data': gzipped.toString('base64'),
        'user-data-encoding': 'base64',
      });

      await cloud.patch(first.id, { description: 'Theirs', serviceAccountId: serviceAccounts.app });
      const upsert = { token: 'hunter2-of-theirs', 'ssh-keys': `${ALICE}\n${THEIRS}` };
      await cloud.change('POST', `/instances/${first.id}/updateMetadata`, { upsert });
      await world.edit('web', {
        userData: { secretKeyRef: null, value: 'hunter2-in-user-data' },
      });
      expect(await planned(world)).to.deep.include({
        changes: ['userData Replace'],
        erases: [`the boot disk ${first.bootDisk.diskId}`],
      });
      await world.approve('web');
      const second = await settled(world, REPLACEMENT);
      expect(second).to.deep.include({
        ...{ name: 'web', fqdn: first.fqdn, description: 'Theirs', serviceAccountId: serviceAccounts.app },
        metadata: {
          token: 'hunter2-of-theirs',
          'ssh-keys': upsert['ssh-keys'],
          'user-data': 'hunter2-in-user-data',
        },
      });

      const third = await edited(
        world,
        { ...REPLACES_UNASKED, hostname: 'shop.example.com', userData: null },
        REPLACEMENT,
      );
      expect(third.fqdn).to.equal('shop.example.com');
      expect(third.metadata).to.have.all.keys('token', 'ssh-keys');

      const moved = await edited(
        world,
        { zone: 'ru-central1-b', networkInterfaces: [{ subnet: subnets.b }] },
        REPLACEMENT,
      );
      expect(moved.reported).to.include({ zone: 'ru-central1-b', fqdn: 'shop.example.com' });
      expect(cloud.simulator.disks().map(({ zoneId }) => zoneId)).to.deep.equal(['ru-central1-b']);
    },
  );

  simulated('hold through a preemption: the VM is started again once there is room', async (world) => {
    const { simulator } = world.cloud;
    const { id } = await created(world, { yandex: { ...BASIC.yandex, preemptible: true } });
    simulator.configure({ fullZones: ['ru-central1-a'] });
    simulator.preempt(id);
    const status = await world.reason(
      'web',
      'OperationFailed',
      /lacks the capacity to start.*Not enough resources.*Next try/,
    );
    expect(status).to.include({ powerState: 'Stopped', cloudState: 'STOPPED' });

    simulator.configure({ fullZones: [] });
    await eventually(() => expect(simulator.instance(id)!.status).to.equal('RUNNING'));
    await world.ready('web');
    expect(new Set(takeWrites(world))).to.deep.equal(new Set(['start']));
  });
});
