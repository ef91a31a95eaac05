import { expect } from 'chai';
import { created, stuckAt, untilDone } from '../../../support/instances.ts';
import { names } from '../../../support/cloud-names.ts';
import { BASIC } from '../../../support/world.ts';
import { vmBody } from '../simulator/client.ts';
import { AUTOMATIC, expectWrites, gceScenario, inAStop, N2, resource, walk, REPLACEMENT } from './support.ts';

const scheduling = (fields: object) => ({ gce: { scheduling: fields } });
const limited = (instanceTerminationAction: string) =>
  scheduling({ maxRunDuration: '10m', instanceTerminationAction });

describe('GCE: Spot and run limits', () => {
  gceScenario(
    'a preempted VM is started again, with back-off while the zone is full',
    async (world, simulator) => {
      await created(world, scheduling({ provisioningModel: 'SPOT' }));
      await walk(world, [[{}, [], { 'scheduling.preemptible': true, 'scheduling.automaticRestart': false }]]);
      simulator.configure({ fullZones: [names.zoneA] });
      simulator.preempt('web');
      await world.reason('web', 'OperationFailed', /lacks the capacity to start.*Next try/);
      simulator.configure({ fullZones: [] });
      expect(await world.ready('web')).to.include({ powerState: 'Running' });
    },
  );

  gceScenario('a VM that its preemption deletes is made again', async (world, simulator) => {
    const { id } = await created(
      world,
      scheduling({ provisioningModel: 'SPOT', instanceTerminationAction: 'DELETE' }),
    );
    simulator.preempt('web');
    await world.ready('web', (status) => expect(status.id).not.to.equal(id));
    expectWrites(world, ['insert']);
  });

  gceScenario(
    'a VM that stops before its limit is started, and one that reaches it is left',
    async (world, simulator) => {
      await created(world, limited('STOP'));
      simulator.shutDownGuest('web');
      await untilDone(world, { summary: 'powerState from Stopped to Running' });
      expectWrites(world, ['start']);

      simulator.reachRunLimit('web');
      await world.reason('web', 'RunLimitReached', 'reboot-at');
      await world.edit('web', { labels: { a: 'b' } });
      await world.reason('web', 'RunLimitReached');
      expectWrites(world, ['setLabels']);
      await world.annotate('web', 'rebootAt', 'again');
      await world.ready('web');
      await world.expectQuiet('web');
      expectWrites(world, ['start']);
    },
  );

  gceScenario('a VM that is deleted at its limit is not made again until asked', async (world) => {
    const { id, deletionDueAt, launchedAt } = await created(world, limited('DELETE'));
    expect(Date.parse(deletionDueAt) - Date.parse(launchedAt)).to.equal(600_000);
    world.clock.skip(600_000);
    await world.reason('web', 'RunLimitReached', id);
    await world.expectQuiet('web');
    expectWrites(world, []);
    await world.annotate('web', 'rebootAt', 'again');
    await world.ready('web');
    expectWrites(world, ['insert']);
  });
});

describe('GCE: local SSDs', () => {
  gceScenario('are kept through a stop, and erased only with approval', async (world) => {
    const { requests, calls } = world.cloud;
    await created(world, { ...N2, ...AUTOMATIC, gce: { localSsds: { count: 2, interface: 'SCSI' } } });
    await walk(world, [
      [
        { powerState: 'Suspended' },
        ['suspend'],
        { 'disks[2].savedState': 'PRESERVED', 'disks[2].interface': 'SCSI' },
      ],
      [{ powerState: 'Running', gce: { localSsdOnStop: 'Discard' } }, ['resume']],
    ]);

    await world.edit('web', { gce: { enableDisplay: true } });
    expect((await world.approve('web')).erases[0]).to.include('local SSDs');
    await world.ready('web');
    expect(requests.list(calls.stop)[0].query).to.include('discardLocalSsd=true');
    expectWrites(world, [...inAStop('updateDisplayDevice'), 'setLabels']);

    await world.edit('web', { powerState: 'Stopped' });
    await world.reason('web', 'AwaitingApproval', 'local SSDs');
    await world.edit('web', { powerState: 'Running', gce: { localSsds: { count: 1, interface: null } } });
    expect(await world.approve('web')).to.deep.nested.include({ impact: 'Replace', 'erases.length': 2 });
    await world.ready('web');
    expectWrites(world, REPLACEMENT);
    expect(resource(world).disks).to.have.length(2);
  });

  gceScenario('are not discarded for an edit that is made during an operation', async (world) => {
    const { requests, calls, faults } = world.cloud;
    await created(world, { ...N2, gce: { localSsds: { count: 1 } } });
    const held = faults.hang(calls.label, { afterActing: true });
    await world.edit('web', { labels: { team: 'red' }, gce: { enableDisplay: true } });
    await held.struck;
    await world.edit('web', { gce: { localSsdOnStop: 'Discard' } });
    held.remove();
    await world.ready('web');
    expect(requests.list(calls.stop)[0].query).to.include('discardLocalSsd=false');
  });

  gceScenario('are not discarded once the approval for that is withdrawn', async (world) => {
    const { id } = await created(world, {
      ...N2,
      gce: { localSsds: { count: 1 }, localSsdOnStop: 'Discard' },
    });
    await world.edit('web', { powerState: 'Stopped' });
    const fault = await stuckAt(world, world.cloud.calls.stop, () => world.approve('web'));
    await world.annotate('web', 'approve', null);
    await world.reason('web', 'AwaitingApproval', 'local SSDs');
    fault.remove();
    await world.expectQuiet('web');
    expect(await world.cloud.vm(id)).to.include({ power: 'Running' });
  });
});

describe('GCE: adoption and replacement', () => {
  gceScenario('adopt.id takes what the console, gcloud and Terraform call a VM', async (world, simulator) => {
    const id = await world.cloud.makeVm('old');
    const path = `projects/demo/zones/${names.zoneA}/instances/old`;
    const spellings = [
      'old',
      simulator.instance('old')!.id,
      path,
      `demo/${names.zoneA}/old`,
      `https://www.googleapis.com/compute/v1/${path}`,
    ];
    for (const [index, spelling] of spellings.entries()) {
      await world.apply(`web-${index}`, { adopt: { id: spelling }, mode: 'Observe' });
      expect(await world.ready(`web-${index}`)).to.include({ id });
    }

    await world.cloud.api.change('POST', `zones/${names.zoneB}/instances`, vmBody('old', {}, names.zoneB));
    world.cloud.keepVm(`${names.zoneB}/old/${simulator.instances()[1].id}`);
    await world.apply('web', { adopt: { id: 'old' } });
    await world.reason('web', 'ReferenceAmbiguous', id);
    await world.edit('web', { adopt: { id: path } });
    await world.ready('web');
    await walk(world, [[{}, ['setLabels']]]);
  });

  gceScenario('a VM made again under the same name is not taken for the old one', async (world) => {
    const { id } = await created(world, { onExternalDeletion: 'Report' });
    await world.stopOperator();
    await world.cloud.deleteVm(id);
    await world.cloud.makeVm('web');
    world.startOperator();
    await world.reason('web', 'Lost');
    await world.delete('web');
    await world.gone('web');
    expectWrites(world, []);
  });

  gceScenario(
    'the successor of an adopted VM gets its disks and all that the spec leaves out',
    async (world, simulator) => {
      const { cloud } = world;
      world.secrets.push('their-secret');
      const id = await cloud.makeVm(
        'web',
        { theirs: 'x' },
        {
          description: 'Theirs',
          canIpForward: true,
          tags: { items: ['theirs'] },
          metadata: {
            items: [
              { key: 'a', value: '1' },
              { key: 'startup-script', value: 'their-secret' },
            ],
          },
          serviceAccounts: [{ email: 'default', scopes: ['https://www.googleapis.com/auth/compute'] }],
          scheduling: { provisioningModel: 'SPOT' },
          networkInterfaces: [
            { accessConfigs: [{}] },
            { subnetwork: 'regions/us-central1/subnetworks/backend-a' },
          ],
        },
      );
      await cloud.act(id, 'attachDisk', {
        source: await cloud.makeDisk('theirs'),
        deviceName: 'extra',
        autoDelete: true,
      });
      const before = resource(world);
      await world.apply('web', { adopt: { id } });
      await world.ready('web');
      await world.edit('web', { hostname: 'web.example.com' });
      expect((await world.approve('web')).erases).to.deep.equal(['the external address of nic0']);
      cloud.keepVm((await world.ready('web')).id);
      expectWrites(world, ['setLabels', 'setDiskAutoDelete', 'setDiskAutoDelete', 'delete', 'insert']);

      const lasting = (vm) => ({
        ...Object.fromEntries(
          [
            'description',
            'canIpForward',
            'tags',
            'metadata',
            'serviceAccounts',
            'scheduling',
            'machineType',
          ].map((key) => [key, vm[key]]),
        ),
        label: vm.labels.theirs,
        disks: vm.disks.map(({ source }) => source),
        nics: vm.networkInterfaces.map(({ subnetwork, accessConfigs }) => [subnetwork, accessConfigs.length]),
      });
      expect(lasting(resource(world))).to.deep.equal(lasting(before));
      expect(simulator.instance('web')!.resource.hostname).to.equal('web.example.com');
    },
  );

  gceScenario(
    'a new name keeps data disks and reserved addresses; a new zone that would not is refused first',
    async (world, simulator) => {
      const { disks } = await created(world, {
        ...AUTOMATIC,
        dataDisks: [{ name: 'data', sizeGiB: 10, deleteWithInstance: true }],
        networkInterfaces: [
          {
            network: 'default',
            ipv4: '10.128.0.50',
            publicIP: { address: '203.0.113.10' },
            gce: { securityPolicy: 'edge' },
          },
        ],
      });
      await world.edit('web', { zone: names.zoneB });
      await world.reason('web', 'Unsupported', `cannot serve a VM in ${names.zoneB}`);
      await world.edit('web', { zone: 'us-central1-z' });
      await world.reason('web', 'ReferenceNotFound', 'Unknown zone');
      await world.cloud.makeVm('taken');
      await world.edit('web', { zone: names.zoneA, name: 'taken' });
      await world.reason('web', 'InUse', 'has this name');
      await walk(world, [[{ name: 'shop' }, [...REPLACEMENT, 'setSecurityPolicy']]]);
      const status = await world.ready('web');
      expect(status.disks[1]).to.deep.equal(disks[1]);
      expect(status.networkInterfaces[0]).to.include({ ipv4: '10.128.0.50', publicIP: '203.0.113.10' });
      expect(simulator.instances().map(({ name }) => name)).to.deep.equal(['taken', 'shop']);
    },
  );

  gceScenario("someone else's deletion protection holds until the spec lifts it", async (world) => {
    const { id } = await created(world);
    await world.cloud.act(id, 'setDeletionProtection');
    await world.delete('web');
    await world.reason('web', 'DeletionProtected', 'someone else');
    await world.edit('web', { deletionProtection: false });
    await world.gone('web');
    expectWrites(world, ['setDeletionProtection', 'delete']);
  });

  gceScenario('an object that takes a VM over takes its disks too', async (world, simulator) => {
    const spec = {
      ...BASIC,
      name: 'web',
      dataDisks: [{ name: 'data', sizeGiB: 10, deleteWithInstance: true }],
    };
    const { id, disks } = await created(world, { ...spec, deletionPolicy: 'Orphan' });
    await world.delete('web');
    await world.gone('web');
    await world.apply('renamed', { ...spec, adopt: { id, takeOver: true }, deletionPolicy: 'Delete' });
    expect((await world.ready('renamed')).disks).to.deep.equal(disks);
    await world.delete('renamed');
    await world.gone('renamed');
    expect(simulator.disks()).to.deep.equal([]);
  });
});
