import { expect } from 'chai';
import { useGce } from './client.ts';

const [A, B] = ['zones/us-central1-a', 'zones/us-central1-b'];

describe('GCE simulator: lists', () => {
  const t = useGce();
  const names = (items = []) => items.map(({ name }) => name).join(' ');
  const everywhere = (page) =>
    names(Object.values<{ instances?: [] }>(page.items).flatMap(({ instances = [] }) => instances));

  beforeEach(async () => {
    await t.api.create('c', { labels: { env: 'prod', tier: 'db' } });
    await t.api.create('a', { labels: { env: 'prod' }, tags: { items: ['web'] } });
    await t.api.create('b');
    await t.api.create('a', { labels: { env: 'test' } }, 'us-central1-b');
  });

  it('pages across zones, undisturbed by a deletion', async () => {
    const first = await t.api.get('aggregated/instances?maxResults=2');
    expect(everywhere(first)).to.equal('a b');
    expect(first.items[B].warning.code).to.equal('NO_RESULTS_ON_PAGE');
    t.gce.removeInstance('b');
    const second = await t.api.get(
      `aggregated/instances?pageToken=${encodeURIComponent(first.nextPageToken)}`,
    );
    expect([names(second.items[A].instances), names(second.items[B].instances)]).to.deep.equal(['c', 'a']);
    expect(second).to.not.have.any.keys('nextPageToken', 'unreachables');
    t.gce.configure({ pageSize: 1 });
    const newest = await t.api.get('instances?orderBy=creationTimestamp desc');
    const next = await t.api.get(
      `instances?orderBy=creationTimestamp desc&pageToken=${encodeURIComponent(newest.nextPageToken)}`,
    );
    expect([names(newest.items), names(next.items)]).to.deep.equal(['a', 'c']);
    for (const query of ['maxResults=501', 'pageToken=x', 'orderBy=id']) {
      expect(await t.api.refusal('GET', `instances?${query}`)).to.match(/^400 invalid/);
    }
  });

  it('filters', async () => {
    const path = (filter: string) => `instances?${new URLSearchParams({ filter })}`;
    for (const [filter, expected] of Object.entries({
      'labels.env = prod': 'a c',
      'labels.tier:*': 'c',
      'labels.env != "prod"': 'b',
      '(labels.env = prod) (name != c)': 'a',
      'name = a OR name = b AND labels.env:*': 'a',
      'tags.items:web': 'a',
      'name eq "[bc]"': 'b c',
      'name >= b': 'b c',
      'creationTimestamp < "2000-01-01T00:00:00Z"': '',
    })) {
      expect(names((await t.api.get(path(filter))).items), filter).to.equal(expected);
    }
    for (const filter of ['name', '(name = a', 'name = a)', '(name eq a) (name = a)', 'name eq "["']) {
      expect(await t.api.refusal('GET', path(filter)), filter).to.include('Invalid list filter');
    }
  });

  it('trims a reply to its field mask, page token included', async () => {
    expect(
      await t.api.get('aggregated/instances?maxResults=1&fields=items/*/instances(name,disks/boot)'),
    ).to.deep.equal({
      items: { [A]: { instances: [{ name: 'a', disks: [{ boot: true }] }] } },
    });
    expect(await t.api.get('instances?maxResults=1&fields=nextPageToken,kind')).to.have.all.keys(
      'nextPageToken',
      'kind',
    );
    expect(await t.api.refusal('GET', 'instances?fields=items(name')).to.include('Invalid field selection');
  });

  it('leaves out an unreachable zone and names it', async () => {
    t.gce.configure({ unreachableZones: ['us-central1-a'], unreachableFailsLists: false });
    const page = await t.api.get('aggregated/instances');
    expect([everywhere(page), page.unreachables, page.items[A].warning.code]).to.deep.equal([
      'a',
      [A],
      'UNREACHABLE',
    ]);
    expect(await t.api.refusal('GET', 'instances/a')).to.match(/^503/);
    const partial = 'aggregated/instances?returnPartialSuccess=true';
    t.gce.configure({ unreachableFailsLists: true, unreachableSpelling: 'name' });
    expect(await t.api.refusal('GET', 'aggregated/instances')).to.match(/^503/);
    expect((await t.api.beta.get(partial)).unreachables).to.deep.equal(['us-central1-a']);
    t.gce.configure({ unreachableSpelling: 'url' });
    expect((await t.api.get(partial)).unreachables[0]).to.match(/^https:.*\/zones\/us-central1-a$/);
  });
});
