import { expect } from 'chai';
import { GIB } from './client.ts';
import { simulated } from './harness.ts';

describe('Yandex simulator: instances', () => {
  simulated(
    'answers in its own spelling, with defaults filled in and zero values left out',
    async ({ api }) => {
      const { id, createdAt, bootDisk, networkInterfaces, ...rest } = await api.createInstance({
        description: '',
        labels: {},
      });
      expect(id).to.match(/^fhm[0-9a-v]{17}$/);
      expect(createdAt).to.equal('2030-01-01T00:00:00Z');
      expect(rest).to.deep.equal({
        folderId: api.folder.id,
        zoneId: 'ru-central1-a',
        platformId: 'standard-v3',
        resources: { memory: '2147483648', cores: '2', coreFraction: '100' },
        status: 'RUNNING',
        fqdn: `${id}.auto.internal`,
        metadataOptions: {
          gceHttpEndpoint: 'ENABLED',
          awsV1HttpEndpoint: 'ENABLED',
          gceHttpToken: 'ENABLED',
          awsV1HttpToken: 'DISABLED',
        },
        networkSettings: { type: 'STANDARD' },
        serialPortSettings: { sshAuthorization: 'INSTANCE_METADATA' },
        schedulingPolicy: {},
        placementPolicy: {},
        gpuSettings: {},
        hardwareGeneration: { legacyFeatures: { pciTopology: 'PCI_TOPOLOGY_V1' } },
      });
      expect(bootDisk).to.have.all.keys('mode', 'deviceName', 'diskId').and.include({ mode: 'READ_WRITE' });
      expect(networkInterfaces[0]).to.have.all.keys('index', 'macAddress', 'subnetId', 'primaryV4Address');
      expect(networkInterfaces[0]).to.deep.include({
        index: '0',
        primaryV4Address: { address: '10.128.0.3' },
      });
    },
  );

  simulated('can spell replies the other way', async ({ cloud, api }) => {
    cloud.configure({ int64AsNumbers: true, showZeroValues: true, fillDefaults: false });
    expect(await api.list('instances')).to.deep.equal({ instances: [], nextPageToken: '' });
    const vm = await api.createInstance();
    expect(vm.resources).to.deep.equal({ memory: 2 * GIB, cores: 2, coreFraction: 0, gpus: 0 });
    expect(vm).to.deep.include({
      name: '',
      labels: {},
      secondaryDisks: [],
      schedulingPolicy: { preemptible: false },
    });
    expect(vm).not.to.have.any.keys('networkSettings', 'metadataOptions');
    expect(await api.call('DELETE', `/instances/${vm.id}`)).to.include({ done: false });
    expect(() => cloud.configure({ step: 1 } as object)).to.throw('no setting step');
  });

  simulated(
    'shows metadata in the FULL view only, and a host name as an FQDN only',
    async ({ api, refused }) => {
      const fields = {
        labels: { empty: '', 'a/b@c': 'x.y' },
        metadata: { 'user-data': '#cloud-config', none: '' },
      };
      const vm = await api.createInstance({ hostname: 'web', ...fields });
      expect(vm)
        .to.deep.include({ fqdn: 'web.ru-central1.internal', ...fields })
        .and.not.have.property('hostname');
      const { metadata, ...basic } = vm;
      expect(await api.get(`/instances/${vm.id}`)).to.deep.equal(basic);
      expect(await api.list('instances')).to.deep.equal({ instances: [basic] });
      expect((await api.createInstance({ hostname: 'db.example.org.' })).fqdn).to.equal('db.example.org');
      await refused(6, /FQDN/, 'POST', '/instances', api.instanceRequest({ hostname: 'web' }));
      await refused(3, /view/, 'GET', `/instances/${vm.id}?view=ALL`);
    },
  );

  simulated('refuses a bad create, and leaves nothing of it', async ({ cloud, api, refused, malformed }) => {
    const create = (fields: object) => ['POST', '/instances', api.instanceRequest(fields)] as const;
    const blank = { diskSpec: { size: GIB } };
    await malformed(/unknown field "resources"/, ...create({ resources: {} }));
    await malformed(
      /unknown field "bootDiskSpec.diskSpec.labels"/,
      ...create({ bootDiskSpec: { diskSpec: { size: GIB, labels: {} } } }),
    );
    await malformed(/platformId: field is required/, ...create({ platformId: undefined }));
    await malformed(/name/, ...create({ name: 'Web.1' }));
    await malformed(/labels.Team/, ...create({ labels: { Team: 'a' } }));
    await malformed(/labels.team/, ...create({ labels: { team: 'A b' } }));
    await malformed(/deviceName/, ...create({ bootDiskSpec: { ...blank, deviceName: 'd'.repeat(21) } }));
    await malformed(/exactly one/, ...create({ bootDiskSpec: { ...blank, diskId: 'x' } }));
    await refused(3, /description/, ...create({ description: 'x'.repeat(257) }));
    await refused(3, /secondaryDiskSpecs.*3/, ...create({ secondaryDiskSpecs: Array(4).fill(blank) }));
    await refused(
      3,
      /Duplicate deviceName/,
      ...create({ secondaryDiskSpecs: Array(2).fill({ ...blank, deviceName: 'd' }) }),
    );
    await refused(
      6,
      /Disk with name/,
      ...create({ secondaryDiskSpecs: Array(2).fill({ diskSpec: { size: GIB, name: 'd' } }) }),
    );
    await refused(3, /Zone/, ...create({ zoneId: 'ru-central1-z' }));
    await refused(3, /Subnet.*zone/, ...create({ zoneId: 'ru-central1-b' }));
    await refused(3, /256 KB/, ...create({ metadata: { big: 'x'.repeat(256 * 1024 + 1) } }));
    await refused(3, /dedicated/, ...create({ localDiskSpecs: [{ size: GIB }] }));
    await refused(5, /Placement group/, ...create({ placementPolicy: { placementGroupId: 'x' } }));
    await refused(5, /Service account x/, ...create({ serviceAccountId: 'x' }));
    cloud.configure({ missingReferenceCode: 3 });
    await refused(3, /Service account x/, ...create({ serviceAccountId: 'x' }));
    expect([cloud.instances(), cloud.disks(), cloud.operations()]).to.deep.equal([[], [], []]);
  });

  simulated("offers each platform's own sizes", async ({ cloud }) => {
    const sizes: [string, number, number, number, RegExp?][] = [
      ['v1', 5, 2, 1],
      ['v1', 100, 32, 256],
      ['v2', 5, 2, 0.5],
      ['v2', 50, 4, 16],
      ['v2', 100, 80, 1280],
      ['v3', 100, 96, 576],
      ['v1', 50, 2, 2, /core fraction/],
      ['v3', 5, 2, 2, /core fraction/],
      ['v3', 20, 6, 6, /number of cores/],
      ['v3', 100, 1, 2, /number of cores/],
      ['v3', 100, 18, 18, /number of cores/],
      ['v1', 100, 36, 36, /number of cores/],
      ['v1', 5, 2, 0.5, /memory/],
      ['v2', 5, 2, 5, /memory/],
      ['v3', 50, 2, 9, /memory/],
      ['v3', 100, 2, 3, /memory/],
      ['v1', 100, 2, 18, /memory/],
      ['v3', 100, 96, 672, /memory/],
      ['v9', 100, 2, 2, /Platform/],
    ];
    for (const [version, coreFraction, cores, gib, refusal] of sizes) {
      const resourcesSpec = { cores, coreFraction, memory: gib * GIB };
      const add = () => cloud.addInstance({ platformId: `standard-${version}`, resourcesSpec });
      if (refusal) expect(add).to.throw(refusal);
      else expect(cloud.instance(add()).resources).to.include(resourcesSpec);
    }
  });

  simulated('keeps names unique within a folder', async ({ cloud, api, refused, fails }) => {
    cloud.addInstance({ name: 'web' }, 'other');
    const [web, db] = ['web', 'db'].map((name) => `/instances/${cloud.addInstance({ name })}`);
    expect(await refused(6, /"web"/, 'POST', '/instances', api.instanceRequest({ name: 'web' }))).to.equal(
      409,
    );
    await refused(6, /"web"/, 'PATCH', db, { updateMask: 'name', name: 'web' });
    await api.call('PATCH', web, { updateMask: 'name', name: 'new' });
    await fails(6, /"new"/, 'PATCH', db, { updateMask: 'name', name: 'new' });
    await api.createInstance({ name: 'web' });
    expect(cloud.instances().map(({ name }) => name)).to.deep.equal(['db', 'new', 'web']);
  });

  simulated(
    'patches what the mask names, and resets all else without one',
    async ({ cloud, api, refused }) => {
      const serviceAccountId = api.folder.serviceAccounts.app;
      const id = cloud.addInstance({
        name: 'web',
        description: 'd',
        labels: { a: '1' },
        metadata: { k: 'v' },
        serviceAccountId,
      });
      const path = `/instances/${id}`;
      const { response } = await api.change('PATCH', path, {
        updateMask: 'labels,description,maintenancePolicy,metadataOptions.gceHttpToken',
        name: 'ignored',
        labels: { b: '2' },
        maintenancePolicy: 'MIGRATE',
        metadataOptions: { gceHttpToken: 'DISABLED', gceHttpEndpoint: 'DISABLED' },
      });
      expect(response).to.deep.include({
        name: 'web',
        labels: { b: '2' },
        maintenancePolicy: 'MIGRATE',
        serviceAccountId,
      });
      expect(response).not.to.have.any.keys('description', 'metadata');
      expect(response.metadataOptions).to.include({ gceHttpToken: 'DISABLED', gceHttpEndpoint: 'ENABLED' });
      expect(cloud.instance(id).metadata).to.deep.equal({ k: 'v' });
      for (const updateMask of ['service_account_id', 'hostname', 'labels.a', 'name,']) {
        await refused(3, /update mask/, 'PATCH', path, { updateMask });
      }
      await api.change('PATCH', path, { description: 'only' });
      const reset = await api.instance(id);
      expect(reset).to.include({ description: 'only', platformId: 'standard-v3' });
      expect(reset).not.to.have.any.keys(
        'name',
        'labels',
        'metadata',
        'serviceAccountId',
        'maintenancePolicy',
      );
    },
  );

  simulated(
    'changes size, scheduling, network type and placement only when stopped',
    async ({ cloud, api, refused }) => {
      const id = cloud.addInstance();
      const path = `/instances/${id}`;
      const changes = {
        resourcesSpec: { cores: '4', memory: String(8 * GIB), coreFraction: '50' },
        platformId: 'standard-v2',
        schedulingPolicy: { preemptible: true },
        networkSettings: { type: 'SOFTWARE_ACCELERATED' },
        placementPolicy: { placementGroupId: api.folder.placementGroup },
      };
      const unchanged = { updateMask: 'platformId', platformId: 'standard-v3' };
      await refused(9, /must be STOPPED/, 'PATCH', path, unchanged);
      cloud.configure({ maskAloneNeedsStop: false });
      await api.change('PATCH', path, unchanged);
      for (const updateMask of Object.keys(changes)) {
        await refused(9, /must be STOPPED/, 'PATCH', path, { updateMask, ...changes });
      }
      await api.change('POST', `${path}:stop`, {});
      await api.change('PATCH', path, { updateMask: Object.keys(changes).join(), ...changes });
      const { resourcesSpec: resources, ...same } = changes;
      expect(await api.instance(id)).to.deep.include({ ...same, resources, status: 'STOPPED' });
      await refused(3, /core fraction/, 'PATCH', path, {
        updateMask: 'platformId',
        platformId: 'standard-v1',
      });
    },
  );

  simulated('updates metadata by key', async ({ cloud, api, refused }) => {
    const id = cloud.addInstance({ metadata: { a: '1', b: '2', c: '3' } });
    const path = `/instances/${id}/updateMetadata`;
    await api.change('POST', path, { upsert: { b: 'new', d: '4' }, delete: ['c', 'absent'] });
    expect((await api.instance(id)).metadata).to.deep.equal({ a: '1', b: 'new', d: '4' });
    const big = 'x'.repeat(256 * 1024);
    await refused(3, /512 KB/, 'POST', path, { upsert: { x: big, y: big } });
  });

  simulated(
    'moves a stopped VM to another folder, and relocates one to another zone',
    async ({ cloud, api, refused }) => {
      const id = cloud.addInstance();
      const path = `/instances/${id}`;
      const networkInterfaceSpecs = [{ subnetId: api.folder.subnets.b, primaryV4AddressSpec: {} }];
      await api.change('POST', `${path}:relocate`, {
        destinationZoneId: 'ru-central1-b',
        networkInterfaceSpecs,
      });
      expect(cloud.instance(id)).to.include({ zoneId: 'ru-central1-b', status: 'RUNNING', boots: 2 });
      const [{ subnetId, primaryV4Address }] = cloud.instance(id).networkInterfaces;
      expect(subnetId).to.equal(api.folder.subnets.b);
      expect(primaryV4Address.address).to.match(/^10\.129\.0\.\d+$/);
      expect(cloud.disks()[0].zoneId).to.equal('ru-central1-b');
      const move = ['POST', `${path}:move`, { destinationFolderId: cloud.folder('other').id }] as const;
      await refused(7, /Permission/, ...move);
      cloud.setRoles(['demo', 'other']);
      await refused(9, /STOPPED/, ...move);
      cloud.setStatus(id, 'STOPPED');
      await api.change(...move);
      expect([cloud.instances().length, cloud.instances('other')[0].id]).to.deep.equal([0, id]);
    },
  );
});
