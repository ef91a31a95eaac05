import { expect } from 'chai';
import { Collection } from '../../../../src/sandbox/yandex/collection.ts';
import { simulated } from './harness.ts';

const names = ({ instances = [] }) => instances.map(({ name }) => name);

describe('Yandex simulator: lists', () => {
  simulated('pages, and loses no row when another goes between pages', async ({ cloud, api, refused }) => {
    const ids = Array.from({ length: 105 }, () => cloud.addInstance()).sort();
    const first = await api.list('instances');
    expect(first.instances.map(({ id }) => id)).to.deep.equal(ids.slice(0, 100));
    cloud.removeInstance(ids[99]);
    const last = await api.list('instances', { pageToken: first.nextPageToken, pageSize: '5' });
    expect(last.instances.map(({ id }) => id)).to.deep.equal(ids.slice(100));
    expect(last).not.to.have.property('nextPageToken');
    cloud.configure({ maxPageSize: 2 });
    expect((await api.list('disks', { pageSize: '1000' })).disks).to.have.length(2);
    const path = `/instances?folderId=${api.folder.id}`;
    await refused(3, /pageSize/, 'GET', `${path}&pageSize=1001`);
    await refused(3, /page token/, 'GET', `${path}&pageToken=x`);
    await refused(3, /orderBy/, 'GET', `${path}&orderBy=labels`);
    await refused(3, /folderId/, 'GET', '/instances');
  });

  simulated(
    'filters by the documented fields and no others, in the order asked for',
    async ({ cloud, api, clock, refused }) => {
      const id = cloud.addInstance({ name: 'c', platformId: 'standard-v2' });
      clock.jump(1000);
      cloud.setStatus(cloud.addInstance({ name: 'b' }), 'STOPPED');
      clock.jump(1000);
      cloud.addInstance({ name: 'a' });
      const filters = {
        'name="a"': 'a',
        [`id = '${id}'`]: 'c',
        'name != "a" AND status=RUNNING': 'c',
        'name IN ("a", "c", "z")': 'ac',
        'platform_id NOT IN ("standard-v2")': 'ab',
        'zone_id="ru-central1-b"': '',
        'host_id="h"': '',
        'created_at="2030-01-01T00:00:01Z"': 'b',
      };
      for (const [filter, found] of Object.entries(filters)) {
        expect(names(await api.list('instances', { filter, orderBy: 'name' })).join(''), filter).to.equal(
          found,
        );
      }
      for (const filter of ['labels.team="a"', 'zoneId="x"', 'name="a" OR name="b"', 'name']) {
        await refused(
          3,
          /Invalid filter/,
          'GET',
          `/instances?${new URLSearchParams({ folderId: api.folder.id, filter })}`,
        );
      }
      const query = { orderBy: 'createdAt desc', pageSize: '2' };
      const first = await api.list('instances', query);
      const rest = await api.list('instances', { ...query, pageToken: first.nextPageToken });
      expect([names(first), names(rest)]).to.deep.equal([['a', 'b'], ['c']]);
    },
  );

  it('reads each of 10,000 rows only a few times to page through them all', () => {
    const rows = new Collection('Instance');
    let reads = 0;
    for (let count = 0; count < 10_000; count++) {
      const id = String((count * 7919) % 10_000).padStart(5, '0');
      const row = { folderId: 'f', createdAt: '', name: '', description: '', labels: {} };
      rows.add(Object.defineProperty({ ...row, id }, 'id', { get: () => (reads++, id) }));
    }
    reads = 0;
    const seen: string[] = [];
    for (let page = 0; page < 100; page++) {
      for (const { id } of rows.walk('f', 'id', false, seen.at(-1))) if (seen.push(id) % 100 === 0) break;
    }
    expect(new Set(seen).size).to.equal(10_000);
    expect(reads).to.be.below(30_000);
  });

  simulated('lists zones', async ({ api }) => {
    const first = await api.get('/zones?pageSize=1');
    expect(first.zones).to.deep.equal([{ id: 'ru-central1-a', regionId: 'ru-central1', status: 'UP' }]);
    expect(await api.get(`/zones?pageToken=${first.nextPageToken}`)).to.deep.equal({
      zones: [{ id: 'ru-central1-b', regionId: 'ru-central1', status: 'UP' }],
    });
  });

  simulated("finds a family's latest image, as images come and go", async ({ cloud, api, refused }) => {
    const latest = (family: string, folderId = 'standard-images') =>
      `/images:latestByFamily?folderId=${folderId}&family=${family}`;
    const { images } = await api.list('images', { folderId: 'standard-images', orderBy: 'name' });
    expect(images.map(({ family }) => family)).to.deep.equal(['debian-12', 'debian-13']);
    const newer = cloud.addImage({ family: 'debian-12' });
    cloud.addImage({ family: 'debian-12', status: 'CREATING' });
    const own = cloud.addImage({ family: 'debian-12', folderId: api.folder.id });
    expect(await api.get(latest('debian-12'))).to.include({ id: newer, minDiskSize: '5368709120' });
    expect(await api.get(latest('debian-12', api.folder.id))).to.deep.equal(await api.get(`/images/${own}`));
    const vm = await api.createInstance();
    cloud.removeImage(newer);
    expect(await api.get(latest('debian-12'))).to.deep.equal(images[0]);
    expect(await api.get(`/disks/${vm.bootDisk.diskId}`)).to.include({ sourceImageId: newer });
    await refused(5, /Image/, 'GET', `/images/${newer}`);
    await refused(5, /Image/, 'POST', '/disks', api.diskRequest({ imageId: newer }));
    await refused(5, /family/, 'GET', latest('debian-1'));
  });
});
