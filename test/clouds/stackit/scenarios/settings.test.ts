import { gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { AFFINITY_GROUPS, IMAGES, SERVICE_ACCOUNTS } from '../../../../src/sandbox/stackit/seed.ts';
import { idOf } from '../member.ts';
import { REPLACES_UNASKED } from '../../../support/instances.ts';
import {
  adopted,
  created,
  edited,
  expectWrites,
  NO_SUCH_ID,
  planned,
  settled,
  simulated,
} from './support.ts';

const [WEB, BACKUP] = SERVICE_ACCOUNTS;
const base64 = (data: string | Buffer) => Buffer.from(data).toString('base64');

const FULL = {
  name: 'Web-1.example',
  zone: 'eu01-2',
  keyPair: 'ops',
  userData: { value: '#cloud-config\npassword: hunter2-in-user-data' },
  labels: { team: 'Blue', empty: '' },
  metadata: { 'os:role name': 'front end' },
  stackit: { affinityGroup: 'spread', serviceAccount: WEB, configDrive: true, agent: true },
};

describe('STACKIT: settings', () => {
  simulated('are all sent on create, and the live ones change in place', async (world) => {
    const { cloud } = world;
    world.secrets.push('hunter2-in-user-data', base64(FULL.userData.value));
    const server = await created(world, FULL, ['create nic', 'create']);
    const { id, reported, createdAt, launchedAt, updatedAt } = server;
    expect(server).to.deep.include({
      name: 'Web-1.example',
      availabilityZone: 'eu01-2',
      imageId: idOf('Debian 12'),
      keypairName: 'ops',
      userData: base64(FULL.userData.value),
      metadata: FULL.metadata,
      affinityGroup: AFFINITY_GROUPS[0].id,
      serviceAccountMails: [WEB],
      configDrive: true,
      agent: { provisioned: true },
    });
    expect(reported).to.deep.include({
      labels: FULL.labels,
      metadata: FULL.metadata,
      zone: 'eu01-2',
      cloudState: 'ACTIVE',
    });
    expect(reported).to.include({ createdAt, launchedAt, updatedAt, image: 'Debian 12' });

    await cloud.change('PATCH', `/servers/${id}`, {
      labels: { theirs: 'stays' },
      metadata: { theirs: 'too' },
    });
    await world.edit('web', { labels: { team: null, tier: 'web' } });
    await world.ready('web');
    expect(cloud.requests.list(cloud.calls.write).map(({ body }) => body)).to.deep.equal([
      { labels: { tier: 'web', team: null } },
    ]);
    const changes = {
      name: 'web-2',
      metadata: { 'os:role name': null, a: 'b' },
      stackit: { serviceAccount: BACKUP },
    };
    const changed = await edited(world, changes, [
      'update labels',
      'update name',
      'update metadata',
      'detach account',
      'attach account',
    ]);
    expect(changed).to.deep.include({
      id,
      boots: 1,
      name: 'web-2',
      metadata: { theirs: 'too', a: 'b' },
      serviceAccountMails: [BACKUP],
    });
    expect(changed.reported.labels).to.deep.equal({ empty: '', theirs: 'stays', tier: 'web' });
    expect(
      (await edited(world, { stackit: { serviceAccount: null } }, ['detach account'])).serviceAccountMails,
    ).to.deep.equal([]);
  });

  simulated('that no call changes take a new VM', async (world) => {
    const old = await created(world, FULL);
    const userData = gzipSync('#cloud-config');
    await world.applySecret('boot', { data: userData });
    await world.edit('web', {
      zone: 'eu01-3',
      image: idOf('Debian 13'),
      keyPair: 'dev',
      userData: { value: null, secretKeyRef: { name: 'boot', key: 'data' } },
      stackit: { affinityGroup: AFFINITY_GROUPS[1].id, configDrive: false, agent: false },
    });
    const { changes, erases } = await planned(world);
    const fields = [
      'zone',
      'image',
      'keyPair',
      'userData',
      'stackit.affinityGroup',
      'stackit.configDrive',
      'stackit.agent',
    ];
    expect(changes).to.have.members(fields.map((field) => `${field} Replace`));
    expect(erases).to.deep.equal([`the ephemeral boot disk of the VM ${old.id}`]);
    await world.approve('web');
    expect(await settled(world, ['delete', 'create'])).to.deep.include({
      availabilityZone: 'eu01-3',
      imageId: idOf('Debian 13'),
      keypairName: 'dev',
      userData: base64(userData),
      affinityGroup: AFFINITY_GROUPS[1].id,
      configDrive: false,
      agent: { provisioned: false },
      nicIds: old.nicIds,
    });

    const removal = { keyPair: null, userData: null, stackit: { affinityGroup: null }, ...REPLACES_UNASKED };
    const bare = await edited(world, removal, ['delete', 'create']);
    expect([bare.keypairName, bare.userData, bare.affinityGroup]).to.deep.equal([
      undefined,
      undefined,
      undefined,
    ]);
  });

  simulated("that the spec leaves out pass to an adopted VM's successor", async (world) => {
    const settings = {
      availabilityZone: 'eu01-3',
      keypairName: 'ops',
      userData: base64('hunter2-of-another'),
      affinityGroup: AFFINITY_GROUPS[0].id,
      serviceAccountMails: [WEB],
      metadata: { theirs: 'stays' },
      configDrive: true,
    };
    world.secrets.push('hunter2-of-another', settings.userData);
    const { id, labels } = await adopted(world, settings);
    world.cloud.simulator.alter(id, { labels: { ...labels, theirs: 'stays', 'stackit-managed': 'yes' } });
    await world.edit('web', { image: 'Debian 13' });
    await world.approve('web');
    const successor = await settled(world, ['delete', 'create nic', 'create']);
    expect(successor).to.deep.include({ ...settings, name: 'other', machineType: 'g1.1' });
    expect(successor.reported.labels).to.deep.equal({ theirs: 'stays' });
  });

  simulated(
    'do not differ for a default zone, or an image that is gone or has a new namesake',
    async (world) => {
      const { simulator } = world.cloud;
      expect((await created(world)).reported.zone).to.equal('eu01-m');
      await edited(world, { zone: 'eu01-m' }, []);
      simulator.removeImage(idOf('Debian 12'));
      simulator.putImage({ ...IMAGES[0], id: NO_SUCH_ID });
      world.clock.skip(10_000);
      await world.expectQuiet('web');
      expect((await edited(world, { labels: { a: 'b' } }, ['update labels'])).reported.image).to.equal(
        idOf('Debian 12'),
      );

      await world.edit('web', { keyPair: 'ops', ...REPLACES_UNASKED });
      await world.reason('web', 'ReferenceNotFound', `the image ${idOf('Debian 12')} is gone`);
      expectWrites(world, []);
    },
  );
});

describe('STACKIT: a value that a reply leaves out', () => {
  simulated('is no difference, but an edit of it is', async (world) => {
    const stackit = {
      affinityGroup: 'spread',
      configDrive: true,
      agent: true,
      serviceAccount: 'web@sa.stackit.cloud',
    };
    const bootDisk = { sizeGiB: 10, type: 'storage_premium_perf0' };
    const { id } = await created(world, { ...REPLACES_UNASKED, keyPair: 'ops', stackit, bootDisk });
    const ofServer = ['keypairName', 'affinityGroup', 'configDrive', 'agent', 'serviceAccountMails'];
    world.cloud.simulator.configure({ unreported: [...ofServer, 'performanceClass', 'size', 'source'] });
    await world.expectQuiet('web');
    expect((await settled(world, [])).reported).not.to.have.property('plan');

    const next = await edited(world, { keyPair: 'dev' });
    expect(next).to.include({ keypairName: 'dev', configDrive: true }).and.not.to.include({ id });
  });
});
