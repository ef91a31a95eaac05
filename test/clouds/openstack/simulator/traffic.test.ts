import { expect } from 'chai';
import type { OpenStackSimulator } from '../../../../src/sandbox/openstack/simulator.ts';
import { settle } from '../../../support/manual-clock.ts';
import { answers, logIn, refuses, requestToken } from '../member.ts';
import { Project } from './project.ts';

describe('the simulator: traffic and logins', () => {
  const creates = { service: 'compute', method: 'POST', path: '/v2.1/servers' };
  let project: Project;
  let cloud: OpenStackSimulator;
  const create = () => project.nova.post('/servers', project.serverBody());
  const list = () => project.nova.get('/servers');

  beforeEach(async () => {
    project = new Project();
    cloud = await project.openSimulated();
  });
  afterEach(() => project.close());

  describe('faults', () => {
    it("answer in each service's own format, as often as asked", async () => {
      const fault = cloud.faults.answer({ method: 'GET' }, { status: 503 }, { times: 2 });
      expect(await answers(503, list())).to.have.keys('serviceUnavailable');
      expect(await answers(503, project.neutron.get('/ports'))).to.have.keys('NeutronError');
      await answers(200, list());
      expect(fault.hits).to.equal(2);
    });

    it('act first only when asked to', async () => {
      cloud.faults.answer(creates, { status: 429, headers: { 'Retry-After': '7' } });
      cloud.faults.answer(creates, { status: 504, body: '<h1>Timeout</h1>' }, { afterActing: true });
      expect((await create()).headers.get('retry-after')).to.equal('7');
      expect(cloud.servers()).to.eql([]);
      expect(await answers(504, create())).to.equal('<h1>Timeout</h1>');
      expect(cloud.servers()).to.have.length(1);
    });

    it('drop the reply to a request that took effect', async () => {
      cloud.faults.drop(creates);
      expect(await create().catch((error) => error.message)).to.equal('fetch failed');
      expect(cloud.servers()).to.have.length(1);
      expect(cloud.requests.list(creates).map(({ status }) => status)).to.eql([0]);
    });

    it('hold a request until they are removed', async () => {
      const fault = cloud.faults.hang(creates);
      const held = create();
      await fault.struck;
      expect(await answers(200, list())).to.eql({ servers: [] });
      fault.remove();
      await answers(202, held);
    });

    it('strike only the project and the action that they name, until cleared', async () => {
      const server = await project.boot();
      const other = await logIn(cloud.cloudsYaml('other'));
      cloud.faults.answer({ project: 'other' }, { status: 500 }, { times: Infinity });
      cloud.faults.answer({ bodyKey: 'os-stop' }, { status: 502 }, { times: Infinity });
      await answers(500, other.nova.get('/servers'));
      await answers(502, server.act('os-stop'));
      await answers(202, server.act('lock'));
      cloud.faults.clear();
      await answers(404, other.nova.get(server.path));
    });
  });

  it('makes a request wait out the latency', async () => {
    cloud.configure({ latencyMs: 800 });
    const pending = create();
    while (cloud.requests.count(creates) === 0) await settle();
    await project.clock.advance(799);
    expect(cloud.servers()).to.eql([]);
    await project.clock.advance(1);
    await answers(202, pending);
  });

  it('logs only the latest requests', async () => {
    cloud.configure({ requestLogLimit: 2 });
    for (const name of 'abcdef') await project.nova.read(`/servers?name=${name}`);
    expect(cloud.requests.list().map(({ query }) => query)).to.eql(['name=e', 'name=f']);
  });

  it('leaves no timer behind when it closes', async () => {
    await project.create();
    expect(project.clock.pendingMs).not.to.eql([]);
    await cloud.close();
    expect(project.clock.pendingMs).to.eql([]);
  });

  describe('tokens', () => {
    it('expire', async () => {
      cloud.configure({ tokenTtlMs: 5000 });
      const { nova } = await logIn(cloud.cloudsYaml());
      await project.clock.advance(4999);
      await answers(200, nova.get('/servers'));
      await project.clock.advance(1);
      await answers(401, nova.get('/servers'));
    });

    it('are revoked for one project or for all', async () => {
      const other = await logIn(cloud.cloudsYaml('other'));
      cloud.revokeTokens('other');
      await answers(401, other.nova.get('/servers'));
      await answers(200, list());
      cloud.revokeTokens();
      await answers(401, list());
    });

    it('end with a change of password', async () => {
      cloud.changePassword('changed');
      await answers(401, list());
      await answers(401, requestToken(project.cloudsYaml));
      await answers(201, requestToken(cloud.cloudsYaml()));
    });

    it('end with their application credential', async () => {
      const { id, cloudsYaml } = cloud.addApplicationCredential();
      const { nova, projectId } = await logIn(cloudsYaml);
      expect(projectId).to.equal(project.projectId);
      cloud.removeApplicationCredential(id);
      await answers(401, nova.get('/servers'));
      await refuses(404, 'Could not find Application Credential', requestToken(cloudsYaml));
    });
  });
});
