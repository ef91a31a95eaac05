import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { answers, refuses } from '../member.ts';
import type { Json } from '../../../support/json.ts';
import { UNKNOWN_ID, useProject } from './project.ts';
import type { TestServer } from './test-server.ts';

describe('Nova: records', () => {
  const project = useProject();
  const { ids, prefix } = project;
  let older: TestServer;
  let newer: TestServer;
  const listed = async (query: string) =>
    (await project.nova.read(`/servers?${query}`)).servers.map(({ id }: Json) => id);
  const inListOrder = async () => {
    const both = await Promise.all([older.show(), newer.show()]);
    return both
      .sort((a, b) => b.created.localeCompare(a.created) || (a.id < b.id ? -1 : 1))
      .map(({ id }) => id);
  };

  before(async () => {
    const common = { networks: 'none', metadata: { a: '1' } };
    older = await project.create({ ...common, name: `${prefix}_Web.1`, tags: [prefix], config_drive: true });
    newer = await project.create({ ...common, tags: [prefix, 'newer'] });
  });

  describe('lists', () => {
    it('hold a server, with its tags and metadata, as soon as it is accepted', async () => {
      const { servers } = await project.nova.read(`/servers/detail?tags=${prefix},newer`);
      expect(servers).to.have.length(1);
      expect(servers[0]).to.deep.include({ id: newer.id, metadata: { a: '1' } });
      await Promise.all([older.reaches('ACTIVE'), newer.reaches('ACTIVE')]);
    });

    it('are newest first, by id within a second, and link on from every full page', async () => {
      const pages = [];
      for (let url = `/servers?tags=${prefix}&limit=1`; url;) {
        const page = await project.nova.read(url);
        pages.push(page.servers.map(({ id }: Json) => id));
        url = page.servers_links?.[0].href;
      }
      const [first, second] = await inListOrder();
      expect(pages).to.eql([[first], [second], []]);
      await refuses(400, 'not found', project.nova.get(`/servers?marker=${UNKNOWN_ID}`));
    });

    it('filter by a name pattern and by tags, and ignore the filters of administrators', async () => {
      expect(await listed(`name=${prefix.slice(3)}_w.b`)).to.eql([older.id]);
      expect(await listed(`tags=${prefix}&not-tags=newer`)).to.eql([older.id]);
      expect(await listed(`tags=${prefix}&status=SHUTOFF`)).to.eql([]);
      expect(await listed(`tags=${prefix}&uuid=${older.id}`)).to.eql(await inListOrder());
      await answers(403, project.nova.get('/servers?all_tenants=1'));
    });
  });

  describe('metadata', () => {
    it('merges on POST, is replaced on PUT and loses a key once', async () => {
      const path = `${older.path}/metadata`;
      const metadata = { 'b:c.d e': '' };
      expect(await answers(200, project.nova.post(path, { metadata }))).to.eql({
        metadata: { a: '1', ...metadata },
      });
      expect(await answers(200, project.nova.put(path, { metadata: { z: '2' } }))).to.eql({
        metadata: { z: '2' },
      });
      await answers(204, project.nova.delete(`${path}/z`));
      await refuses(404, 'Metadata item was not found', project.nova.delete(`${path}/z`));
    });

    it('has limits on keys, values and their number', async () => {
      const set = (metadata: object) => project.nova.post(`${older.path}/metadata`, { metadata });
      for (const bad of [{ 'a/b': 'c' }, { a: 1 }, { a: 'x'.repeat(256) }]) await answers(400, set(bad));
      const tooMany = Object.fromEntries(Array.from({ length: 129 }, (_, index) => [`k${index}`, '']));
      await refuses(403, 'exceeds 128', set(tooMany));
    });
  });

  describe('tags', () => {
    it('are added and removed one by one', async () => {
      const path = `${older.path}/tags/extra`;
      await answers(201, project.nova.put(path));
      await answers(204, project.nova.put(path));
      expect((await older.show()).tags).to.have.members([prefix, 'extra']);
      await answers(204, project.nova.delete(path));
      await refuses(404, 'has no tag', project.nova.delete(path));
    });

    it('have limits on characters, length and number', async () => {
      const tooMany = Array.from({ length: 51 }, (_, index) => `t${index}`);
      for (const tags of [['a/b'], ['a,b'], [''], ['x'.repeat(61)], tooMany]) {
        await answers(400, project.nova.put(`${older.path}/tags`, { tags }));
      }
    });
  });

  describe('microversions', () => {
    const at = (version: string) => project.nova.at(`compute ${version}`);

    it('default to 2.1, and are refused when too new or malformed', async () => {
      const { headers } = await project.nova.at().get(older.path);
      expect(headers.get('openstack-api-version')).to.equal('compute 2.1');
      await refuses(406, 'is not supported by the API', at('2.999').get(older.path));
      await refuses(400, 'invalid format', at('two').get(older.path));
    });

    it('give a member these fields at 2.1', async () => {
      const fields = `id name status tenant_id user_id metadata hostId image flavor created updated addresses
        accessIPv4 accessIPv6 links OS-DCF:diskConfig progress OS-EXT-AZ:availability_zone config_drive key_name
        OS-SRV-USG:launched_at OS-SRV-USG:terminated_at OS-EXT-STS:task_state OS-EXT-STS:vm_state
        OS-EXT-STS:power_state os-extended-volumes:volumes_attached`;
      expect(await older.show('2.1'))
        .to.have.keys(fields.split(/\s+/))
        .and.include({ config_drive: 'True' });
    });

    for (const [minor, field] of [
      [9, 'locked'],
      [19, 'description'],
      [26, 'tags'],
      [47, 'flavor.original_name'],
      [71, 'server_groups'],
      [73, 'locked_reason'],
      [90, 'OS-EXT-SRV-ATTR:hostname'],
    ] as const) {
      it(`show ${field} from 2.${minor}`, async () => {
        expect(await older.show(`2.${minor - 1}`)).not.to.have.nested.property(field);
        expect(await older.show(`2.${minor}`)).to.have.nested.property(field);
      });
    }

    it('refuse a field one version before it came', async () => {
      const create = (version: string, fields: object) =>
        at(version).post('/servers', project.serverBody(fields));
      const rebuild = (version: string, fields: object) =>
        older.act('rebuild', { imageRef: ids.imageA, ...fields }, version);
      await refuses(400, "'tags' was unexpected", create('2.51', { tags: [] }));
      await refuses(400, "'hostname' was unexpected", create('2.89', { hostname: 'web' }));
      await refuses(400, "'key_name' was unexpected", rebuild('2.53', { key_name: names.keyPair }));
      await refuses(400, "'user_data' was unexpected", rebuild('2.56', { user_data: '' }));
      await answers(400, create('2.36', { networks: 'none' }));
      await answers(404, at('2.25').get(`${older.path}/tags`));
    });

    it('refuse an unknown query key from 2.75', async () => {
      await answers(200, at('2.74').get(`/servers?name=${prefix}&colour=red`));
      await answers(400, at('2.75').get(`/servers?name=${prefix}&colour=red`));
    });
  });

  describe('later in life', () => {
    it('derives the hostname once, and keeps it through a rename', async () => {
      const edits = { name: `${prefix}-renamed`, description: 'new' };
      await answers(200, project.nova.put(older.path, { server: edits }));
      expect(await older.show()).to.include({ ...edits, 'OS-EXT-SRV-ATTR:hostname': `${prefix}-web-1` });
    });

    it('lists a deleted server only among changes, and still takes it as a marker', async () => {
      const since = `changes-since=${(await older.show()).created}`;
      const order = await inListOrder();
      await newer.delete();
      expect(await listed(`name=${prefix}`)).to.eql([older.id]);
      expect(await listed(`name=${prefix}&marker=${newer.id}`)).to.eql(
        order.slice(order.indexOf(newer.id) + 1),
      );
      expect(await listed(`tags=${prefix}&${since}`)).to.eql([older.id]);
      const { servers } = await project.nova.read(`/servers/detail?name=${prefix}&${since}`);
      expect(servers.map(({ id }: Json) => id)).to.eql(order);
      expect(servers[order.indexOf(newer.id)]).to.deep.include({ status: 'DELETED', tags: [], metadata: {} });
    });
  });
});
