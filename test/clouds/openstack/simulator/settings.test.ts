import { expect } from 'chai';
import type { OpenStackSimulator } from '../../../../src/sandbox/openstack/simulator.ts';
import { answers, refuses, send } from '../member.ts';
import type { Json } from '../../../support/json.ts';
import { Project } from './project.ts';
import { TASK } from './test-server.ts';

describe('the simulator: settings and switches', () => {
  const MINUTE = 60_000;
  let project: Project;
  let cloud: OpenStackSimulator;
  const create = (fields = {}) => project.nova.post('/servers', project.serverBody(fields));
  const listed = async (query = '') => (await project.nova.read(`/servers/detail${query}`)).servers;

  beforeEach(async () => {
    project = new Project();
    cloud = await project.openSimulated();
  });
  afterEach(() => project.close());

  it('refuses a setting that it does not have, and a version that it cannot play', () => {
    expect(() => cloud.configure({ colour: 'red' } as object)).to.throw('no setting colour');
    expect(() => cloud.configure({ maxMicroversion: '2.95' })).to.throw('from 2.1 to 2.94');
  });

  it('caps microversions, until the cap is unset', async () => {
    cloud.configure({ maxMicroversion: '2.60', maxVolumeMicroversion: '3.40' });
    expect((await send('GET', `${cloud.url}/compute/v2.1`)).body.version.version).to.equal('2.60');
    await answers(200, project.nova.at('compute 2.60').get('/servers'));
    await refuses(406, 'maximum is 2.60', project.nova.get('/servers'));
    await refuses(406, 'maximum is 3.40', project.cinder.at('volume 3.42').get('/volumes'));
    cloud.configure({ maxMicroversion: undefined });
    await answers(200, project.nova.get('/servers'));
  });

  it('ignores the standard version header when it plays a Nova before 2.27', async () => {
    cloud.configure({ maxMicroversion: '2.26' });
    expect((await project.nova.get('/servers')).headers.get('x-openstack-nova-api-version')).to.equal('2.1');
  });

  it('caps the pages of every service', async () => {
    await Promise.all([project.boot(), project.boot(), project.volume(), project.volume()]);
    cloud.configure({ pageSize: 1 });
    const { nova, neutron, cinder, glance } = project;
    for (const [api, kind] of [
      [nova, 'servers'],
      [neutron, 'ports'],
      [cinder, 'volumes'],
      [glance, 'images'],
    ] as const) {
      const page = await api.read(`/${kind}?limit=50`);
      expect(page[kind], kind).to.have.length(1);
      expect(page).to.have.any.keys(`${kind}_links`, 'next');
    }
  });

  it('confirms a resize by itself after the window', async () => {
    cloud.configure({ autoConfirmResizeMs: MINUTE });
    const server = await project.boot();
    await server.run('resize', { flavorRef: project.ids.medium }, 'VERIFY_RESIZE');
    await project.clock.advance(MINUTE - 1000);
    expect(cloud.server(server.id)).to.include({ status: 'VERIFY_RESIZE' });
    await project.clock.advance(2000);
    expect(cloud.server(server.id)).to.include({ status: 'ACTIVE', flavor: 'medium' });
    expect((await server.actions())[0]).to.include({ action: 'confirmResize', user_id: null });
  });

  it('breaks a server that is deleted while its resize is being confirmed', async () => {
    const server = await project.boot();
    await server.run('resize', { flavorRef: project.ids.medium }, 'VERIFY_RESIZE');
    await answers(204, server.act('confirmResize'));
    await answers(500, project.nova.delete(server.path));
    await server.reaches('ERROR');
    await server.delete();
  });

  it('crashes on the marker of a server that was deleted before it was scheduled', async () => {
    const server = await project.create();
    await server.delete();
    await refuses(500, 'AttributeError', project.nova.get(`/servers?marker=${server.id}`));
  });

  it('rests in SHELVED when it does not offload', async () => {
    cloud.configure({ shelveOffloadMs: Infinity });
    const server = await project.boot();
    await server.run('shelve', null, 'SHELVED');
    await answers(403, server.act('shelveOffload'));
    await refuses(409, 'must be SHELVED_OFFLOADED', server.act('unshelve', { availability_zone: 'az-b' }));
    await server.run('unshelve', null, 'ACTIVE');
  });

  it('hides a soft-deleted server, which holds its port and quota until reclaimed or forced', async () => {
    cloud.configure({ softDeleteMs: MINUTE, quotas: { instances: 2 } });
    const [forced, reclaimed] = await Promise.all([project.boot(), project.boot()]);
    for (const server of [forced, reclaimed]) {
      await answers(204, project.nova.delete(server.path));
      await server.reaches('SOFT_DELETED');
    }
    expect(await listed()).to.eql([]);
    expect(await reclaimed.ports()).to.have.length(1);
    await answers(403, create());
    await answers(202, forced.act('forceDelete'));
    await project.gone(project.nova, forced.path);
    expect(cloud.servers().map(({ id }) => id)).to.eql([reclaimed.id]);
    await project.clock.advance(MINUTE);
    expect(cloud.servers()).to.eql([]);
    expect(await reclaimed.ports()).to.eql([]);
  });

  it('shows the servers of a down cell as stubs, as nothing or as a failure, but never as deleted', async () => {
    const lost = await project.boot({ availability_zone: 'az-a' });
    await project.boot({ availability_zone: 'az-b' });
    const statuses = async (query?: string) => (await listed(query)).map(({ status }: Json) => status);
    cloud.configure({ downCell: { zone: 'az-a' } });
    expect(await statuses()).to.eql(['UNKNOWN', 'ACTIVE']);
    expect(await statuses('?limit=10')).to.eql(['ACTIVE']);
    expect(await lost.show())
      .to.include({ status: 'UNKNOWN' })
      .and.not.to.have.any.keys('name', 'metadata');
    await answers(500, project.nova.at('compute 2.68').get(lost.path));
    await answers(500, project.nova.delete(lost.path));
    cloud.configure({ downCell: { zone: 'az-a', listsFail: true } });
    await answers(500, project.nova.get('/servers'));
    cloud.configure({ downCell: undefined });
    expect(await statuses()).to.eql(['ACTIVE', 'ACTIVE']);
  });

  it('finds no host in a full zone', async () => {
    const running = await project.boot({ availability_zone: 'az-a' });
    cloud.configure({ fullZones: ['az-a'] });
    const refused = await project.create({ availability_zone: 'az-a' });
    expect((await refused.reaches('ERROR')).fault.message).to.include('No valid host');
    const after = await running.run('resize', { flavorRef: project.ids.large }, 'ACTIVE');
    expect(after.flavor.original_name).to.equal('small');
  });

  it('opens up hosts and floating addresses when policy allows', async () => {
    await answers(403, create({ host: 'compute-b' }));
    cloud.configure({ allowForcedHost: true, allowChosenFloatingIp: true });
    expect(cloud.server((await project.boot({ host: 'compute-b' })).id)).to.include({ host: 'compute-b' });
    const chosen = { floating_ip_address: '198.18.0.77' };
    expect(await project.floatingIp(chosen)).to.include(chosen);
  });

  describe('quotas', () => {
    it('stop a create and a resize', async () => {
      cloud.setQuotas({ cores: 1 });
      const server = await project.boot();
      await refuses(403, 'Quota exceeded for cores: Requested 1, but already used 1 of 1', create());
      await refuses(403, 'Requested 3', server.act('resize', { flavorRef: project.ids.large }));
      const { absolute } = (await project.nova.read('/limits')).limits;
      expect(absolute).to.include({ maxTotalCores: 1, totalCoresUsed: 1 });
      cloud.setQuotas(undefined);
      await answers(202, create());
    });

    it("are refused in each service's own way", async () => {
      cloud.setQuotas({ ports: 0, floatingIps: 0, volumes: 0 });
      const { neutron, cinder, ids } = project;
      const floatingip = { floating_network_id: ids.publicNetwork };
      await refuses(409, 'OverQuota', neutron.post('/ports', { port: { network_id: ids.network } }));
      await refuses(409, 'OverQuota', neutron.post('/floatingips', { floatingip }));
      await refuses(413, 'VolumeLimitExceeded', cinder.post('/volumes', { volume: { size: 1 } }));
      await refuses(403, 'Maximum number of ports exceeded', create());
    });

    it('fail the build of a server whose boot volume is over them', async () => {
      cloud.setQuotas({ volumes: 0 });
      const source = { source_type: 'image', uuid: project.ids.imageA, destination_type: 'volume' };
      const root = { ...source, boot_index: 0, volume_size: 1 };
      const server = await project.create({ imageRef: '', block_device_mapping_v2: [root] });
      expect((await server.reaches('ERROR')).fault.message).to.include('VolumeLimitExceeded');
    });
  });

  describe('the view from outside', () => {
    it("sets a lock that a member cannot lift, and a state that the server's task does not undo", async () => {
      const server = await project.boot();
      await answers(202, server.act('os-stop'));
      cloud.setServerState(server.id, { taskState: 'migrating' });
      cloud.setAdminLock(server.id, true, 'abuse');
      await project.clock.advance(MINUTE);
      await answers(403, server.act('unlock'));
      expect(await server.show()).to.include({
        status: 'MIGRATING',
        [TASK]: 'migrating',
        locked_reason: 'abuse',
      });
    });

    it('counts boots and erased disks', async () => {
      const server = await project.boot({ user_data: btoa('hello') });
      await server.run('rebuild', { imageRef: project.ids.imageB }, 'ACTIVE');
      const facts = cloud.server(server.id);
      expect(facts).to.deep.include({ boots: 2, diskErasures: 1, actions: ['create', 'rebuild'] });
      expect(String(facts?.userData)).to.equal('hello');
    });

    it('removes a flavor and an image, which their servers still show', async () => {
      const [flavorRef, imageRef] = [cloud.addFlavor({ name: 'old' }), cloud.addImage({ name: 'old' })];
      const server = await project.boot({ flavorRef, imageRef });
      cloud.removeFlavor(flavorRef);
      cloud.removeImage(imageRef);
      await answers(404, project.nova.get(`/flavors/${flavorRef}`));
      await answers(404, project.glance.get(`/images/${imageRef}`));
      expect(await server.show()).to.nested.include({ 'flavor.original_name': 'old', 'image.id': imageRef });
    });
  });
});
