import { expect } from 'chai';
import { answers } from '../member.ts';
import type { Json } from '../../../support/json.ts';
import { names } from '../../../support/cloud-names.ts';
import { eventually } from '../../../support/eventually.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC } from '../../../support/world.ts';
import { change, create, refused, setMetadata, settle, zoneOf } from './support.ts';

const propertiesOf = (server: Json) => [server.name, server.description, server['OS-EXT-SRV-ATTR:hostname']];

/** As entries, since chai does not compare a key called `__proto__`. */
const unmarked = (metadata: object = {}) =>
  Object.entries(metadata)
    .filter(([key]) => !key.startsWith('drover-'))
    .sort();

describe('OpenStack: live settings', () => {
  scenario('name, description and hostname are set, changed, corrected and let go', async (world) => {
    const spec = {
      name: 'Máy chủ 1',
      description: 'The first',
      hostname: 'Web-1',
      updatePolicy: { restart: 'Never' },
    };
    const { id, server } = await create(world, spec);
    expect(propertiesOf(server)).to.deep.equal(['Máy chủ 1', 'The first', 'Web-1']);

    const wanted = { name: 'two', description: 'Thứ hai', hostname: 'web-2' };
    expect(propertiesOf((await change(world, wanted)).server)).to.deep.equal(Object.values(wanted));

    await answers(
      200,
      world.cloud.nova.put(`/servers/${id}`, { server: { name: 'x', description: null, hostname: 'xx' } }),
    );
    await eventually(async () =>
      expect(propertiesOf(await world.cloud.server(id))).to.deep.equal(Object.values(wanted)),
    );

    const removed = await change(world, { name: null, description: null, hostname: null });
    expect(propertiesOf(removed.server)).to.deep.equal(['two', null, 'web-2']);
  });

  scenario('a hostname may have dots from 2.94', async (world) => {
    const { nova, simulator, projectId } = world.cloud;
    simulator?.configure({ maxMicroversion: '2.94' });
    // The operator has agreed on a microversion already.
    await world.stopOperator();
    world.startOperator();
    const { version } = await nova.at().read(nova.url.replace(projectId, ''));
    if (Number(version.version.split('.')[1]) < 94) {
      await create(world);
      await refused(world, { hostname: 'web.example.com' }, 'Unsupported', /hostname: .*no dots.*2\.94/);
      return;
    }
    expect(propertiesOf((await create(world, { hostname: 'web.example.com' })).server)[2]).to.equal(
      'web.example.com',
    );
    expect(propertiesOf((await change(world, { hostname: 'w' })).server)[2]).to.equal('w');
  });

  scenario('before 2.94 a hostname is a short name', { simulator: {} }, async (world) => {
    await create(world);
    for (const hostname of ['web.example.com', 'w'])
      await refused(world, { hostname }, 'Unsupported', /hostname: .*2 to 63 characters and no dots/);
  });

  scenario("metadata is ours key by key, and others' keys stay", async (world) => {
    const { nova } = world.cloud;
    const { id, server } = await create(world, { metadata: { role: 'web', env: 'prod', empty: '' } });
    expect(server.metadata).to.include({ role: 'web', env: 'prod', empty: '' });

    await setMetadata(world, id, { backup: 'daily', Env: 'theirs', role: 'tampered' });
    await answers(204, nova.delete(`/servers/${id}/metadata/empty`));
    await eventually(async () =>
      expect((await world.cloud.server(id)).metadata).to.include({ role: 'web', empty: '' }),
    );

    const edited = await change(world, {
      metadata: { role: 'db', env: null, empty: null, city: 'Hà Nội\n' },
    });
    const expected = unmarked({ backup: 'daily', Env: 'theirs', role: 'db', city: 'Hà Nội\n' });
    expect(unmarked(edited.server.metadata)).to.deep.equal(expected);
    const shown = expected.map(([key, value]) => [
      key,
      ['backup', 'Env'].includes(key) ? '[not shown]' : value,
    ]);
    expect(Object.entries(edited.status.metadata).sort()).to.deep.equal(shown);

    const emptied = await change(world, { metadata: null });
    expect(unmarked(emptied.server.metadata)).to.deep.equal(unmarked({ backup: 'daily', Env: 'theirs' }));
    expect(emptied.server.metadata['drover-instance']).to.equal(server.metadata['drover-instance']);
  });

  scenario("tags are ours one by one, and others' tags stay", async (world) => {
    const { nova } = world.cloud;
    const { id, server } = await create(world, { tags: ['blue', 'Web'] });
    expect(server.tags).to.have.members(['blue', 'Web']);

    await answers(201, nova.put(`/servers/${id}/tags/Theirs`));
    await answers(204, nova.delete(`/servers/${id}/tags/blue`));
    await eventually(async () => expect((await world.cloud.server(id)).tags).to.include('blue'));

    const edited = await change(world, { tags: ['web', 'green', 'theirs'] });
    expect(edited.server.tags).to.have.members(['web', 'green', 'Theirs']);
    expect(edited.status.tags).to.have.members(['web', 'green', 'Theirs']);
    expect((await change(world, { tags: null })).server.tags).to.deep.equal(['Theirs']);
  });

  scenario('odd keys and tags are created, removed and added like any other', async (world) => {
    const keys = ['constructor', '__proto__', 'toString', 'a b', 'a.json', 'x:y-z', '0'];
    const metadata = (value: string | null) => Object.fromEntries(keys.map((key) => [key, value]));
    const plainTags = ['constructor', '__proto__', 'a b', '50%', 'q?#', 'a]', 'k=v'];
    const tags = [...plainTags, 'Hà Nội', '東京', '..', 'a\\b'];
    const expectHeld = ({ server, status }: Json, value: string | undefined, held: string[]) => {
      const entries = value === undefined ? [] : unmarked(metadata(value));
      expect(unmarked(server.metadata)).to.deep.equal(entries);
      expect(unmarked(status.metadata)).to.deep.equal(entries);
      expect(server.tags).to.have.members(held);
    };

    expectHeld(await create(world, { metadata: metadata('one'), tags }), 'one', tags);
    expectHeld(await change(world, { metadata: metadata('two'), tags: plainTags }), 'two', plainTags);
    expectHeld(await change(world, { metadata: null, tags: null }), undefined, []);
    expectHeld(await change(world, { metadata: metadata('three'), tags: plainTags }), 'three', plainTags);
    expectHeld(await change(world, { tags }), 'three', tags);
  });

  scenario('what Nova would refuse or garble is Unsupported, naming the field', async (world) => {
    const cases: [spec: object, words: RegExp][] = [
      [{ metadata: { 'drover-instance': 'mine' } }, /metadata\[drover-instance\]: .*Drover's own/],
      [{ metadata: { 'Drover-X': 'mine' } }, /metadata\[Drover-X\]: .*Drover's own/],
      [{ metadata: { khóa: 'x' } }, /metadata\[khóa\]: .*Rename/],
      [{ metadata: { '..': 'x' } }, /metadata\[\.\.\]: .*Rename/],
      [{ metadata: { long: 'x'.repeat(256) } }, /metadata\[long\]: .*255/],
      [{ metadata: { mood: 'so 😀' } }, /metadata\[mood\]: .*😀/],
      [{ tags: ['a/b'] }, /tags\[a\/b\]: .*slash/],
      [{ tags: ['😀'] }, /tags\[😀\]: .*cannot store/],
      [{ tags: ['web', 'WEB'] }, /tags\[WEB\]: .*the tag web/],
      [{ tags: ['cafe', 'café'] }, /tags\[café\]: .*the tag cafe/],
      [{ tags: Array.from({ length: 51 }, (_, index) => `t${index}`) }, /tags\[t50\]: .*50 tags/],
      [{ description: 'two\nlines' }, /description: .*line break/],
      [{ name: 'web 😀' }, /name: .*😀/],
    ];
    for (const [spec, words] of cases) {
      await world.apply('web', { ...BASIC, ...spec });
      await world.reason('web', 'Unsupported', words);
    }
    expect(world.writes()).to.deep.equal([]);

    await create(world);
    await refused(world, { ...cases[0][0], powerState: 'Stopped' }, 'Unsupported', cases[0][1]);
  });

  scenario(
    "taking a marker key out of an adopted VM's manifest leaves the marker",
    { simulator: {} },
    async (world) => {
      const { id } = await create(world, { deletionPolicy: 'Orphan' }, 'old');
      await world.delete('old');
      await world.gone('old');
      const adoption = { adopt: { id, takeOver: true }, deletionPolicy: 'Delete' };
      await world.apply('web', { ...adoption, metadata: { 'drover-instance': 'mine' } });
      await world.reason('web', 'Unsupported', "Drover's own");
      const { calls } = await change(world, { metadata: null });
      expect(calls).not.to.include('DELETE /metadata/drover-instance');
    },
  );
});

describe('OpenStack: status', () => {
  scenario('says what the cloud says', async (world) => {
    const { id } = await create(world, { metadata: { role: 'web' }, tags: ['blue'] });
    world.secrets.push('kept-in-metadata');
    await setMetadata(world, id, { admin_pass: 'kept-in-metadata' });
    const { status, server } = await settle(world);
    const [port] = (await world.cloud.neutron.read(`/ports?device_id=${id}`)).ports;
    const ipv4 = port.fixed_ips[0].ip_address;
    expect(status).to.deep.include({
      phase: 'Running',
      powerState: 'Running',
      machineType: names.small,
      image: names.imageA,
      zone: zoneOf(server),
      address: ipv4,
      accessIPv4: ipv4,
      networkInterfaces: [{ network: names.network, port: port.id, mac: port.mac_address, ipv4 }],
      metadata: { role: 'web', admin_pass: '[not shown]' },
      tags: ['blue'],
      createdAt: server.created,
      updatedAt: server.updated,
      launchedAt: `${server['OS-SRV-USG:launched_at'].slice(0, 19)}Z`,
    });
    expect(status).not.to.have.any.keys('fault', 'accessIPv6', 'disks');
  });

  scenario("falls back to the server's own access addresses, IPv4 first", async (world) => {
    const { id, status } = await create(world, {
      networkInterfaces: undefined,
      openstack: { networkMode: 'none' },
    });
    expect(status).not.to.have.property('address');
    const set = (server: object) => answers(200, world.cloud.nova.put(`/servers/${id}`, { server }));

    await set({ accessIPv6: '2001:db8::7' });
    await world.ready('web', (seen) =>
      expect(seen).to.include({ accessIPv6: '2001:db8::7', address: '2001:db8::7' }),
    );
    await set({ accessIPv4: '192.0.2.7' });
    await world.ready('web', (seen) =>
      expect(seen).to.include({ accessIPv4: '192.0.2.7', address: '192.0.2.7' }),
    );
  });

  scenario(
    'shows both addresses of a dual-stack interface, and a fault',
    { simulator: {} },
    async (world) => {
      const { id, status } = await create(world, { networkInterfaces: [{ network: 'dualstack' }] });
      expect(status.accessIPv6)
        .to.match(/^fd00:30:/)
        .and.equal(status.networkInterfaces[0].ipv6);
      expect(status.address).to.match(/^10\.30\./);

      world.cloud.simulator!.setServerState(id, { vmState: 'error' }, 'The host lost its storage');
      const broken = await world.reason('web', 'VmInError', 'The host lost its storage');
      expect(broken).to.include({ powerState: 'Error', fault: 'The host lost its storage' });
      await world.annotate('web', 'rebootAt', '1');
      const mended = await settle(world);
      expect(mended.server.status).to.equal('ACTIVE');
      expect(mended.status).not.to.have.property('fault');
    },
  );
});
