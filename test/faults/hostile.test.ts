import { expect } from 'chai';
import { computeInstances } from '../../src/controller/cluster.ts';
import { accountOf } from '../support/accounts.ts';
import { provider } from '../support/cloud-names.ts';
import { conditionOf } from '../support/conditions.ts';
import { eventually } from '../support/eventually.ts';
import { BASIC, type World } from '../support/world.ts';
import { answering, endless, rewriting } from '../support/impostors.ts';
import type { Impostor } from '../support/wire.ts';
import { inWiredWorld } from '../support/wired-world.ts';

const PAGE = '<html><head><title>Sign in</title></head><body><h1>Not Found</h1></body></html>';

const IMPOSTORS: Record<string, Impostor> = {
  'answers 404 to everything': answering(404, PAGE),
  'answers 404 in JSON of its own': answering(404, { code: 404, message: 'no route', error: 'Not Found' }),
  'answers with a login page': answering(200, PAGE),
  'answers with an empty object': answering(200, {}),
  'answers that all is well': answering(200, { status: 'ok' }),
  'cuts every body off': ({ response }) =>
    void response.writeHead(200, { 'content-length': 1000 }).write('{"servers": [', () => response.destroy()),
  'sends bodies that never end': ({ response }) => endless(response),
  hangs: () => undefined,
  'refuses every token': answering(401, { error: { code: 401, message: 'The token has expired.' } }),
};

async function expectHarmless(world: World, wire, impostor: Impostor) {
  for (const name of ['kept', 'doomed']) await world.apply(name, BASIC);
  const [kept] = [await world.ready('kept'), await world.ready('doomed')];
  const before = await world.cloud.guests();

  wire.impostor = impostor;
  await world.apply('new', BASIC);
  await world.delete('doomed');
  await world.annotate('kept', 'reconcileAt', 'now');
  const since = world.clock.now();
  await eventually(() => {
    for (const name of ['kept', 'doomed', 'new'])
      expect(conditionOf(world.get(name))?.status, name).to.equal('False');
    expect(world.clock.now() - since).to.be.above(120_000);
  });
  expect(world.get('kept').status.id).to.equal(kept.id);
  expect(
    (await world.cloud.guests()).filter(({ id }) => before.some((guest) => guest.id === id)),
  ).to.deep.equal(before);

  wire.impostor = undefined;
  await world.gone('doomed');
  const ids = [(await world.ready('kept')).id, (await world.ready('new')).id];
  expect((await world.cloud.vms()).map(({ id }) => id))
    .to.have.members(ids)
    .and.include(kept.id);
}

describe(`a hostile world, on ${provider}`, () => {
  for (const [what, impostor] of Object.entries(IMPOSTORS)) {
    it(`loses and doubles no VM while a proxy ${what}`, () =>
      inWiredWorld({ syncInterval: '30s' }, (world, { wire }) => expectHarmless(world, wire, impostor)));
  }

  it('takes no list for whole whose pages go round in a circle', () =>
    inWiredWorld({ syncInterval: '30s' }, async (world, { wire }) => {
      // What each API has for "there is more". STACKIT's lists have no pages, so there it is the items that go missing.
      const more = {
        nextPageToken: 'again',
        servers_links: [{ rel: 'next', href: '?marker=again' }],
        count: 5000,
        items: undefined,
      };
      await world.apply('kept', BASIC);
      await world.ready('kept');
      wire.impostor = rewriting((body, url) =>
        /servers(\/detail)?(\?|$)|instances(\?|$)/.test(url) ? { ...body, ...more } : body,
      );
      world.cloud.requests.clear();
      await world.apply('new', BASIC);
      await world.until('new', (_status, { reason }) =>
        expect(reason).to.be.oneOf(['AccountNotReady', 'WaitingForCloud']),
      );
      expect(world.writes()).to.deep.equal([]);
      wire.impostor = undefined;
      await world.ready('new');
    }));

  it('passes over fields that it does not know, and waits out such a state', () =>
    inWiredWorld({ syncInterval: '30s' }, async (world, { wire }) => {
      const withNews = (body) =>
        JSON.parse(JSON.stringify(body), (key, value) =>
          value?.id || value?.selfLink ? { ...value, newThisYear: { id: [null] } } : value,
        );
      wire.impostor = rewriting(withNews);
      await world.apply('web', BASIC);
      await world.ready('web');

      const hibernating = (body) =>
        JSON.parse(JSON.stringify(body).replace(/"status":"(ACTIVE|RUNNING)"/g, '"status":"HIBERNATING"'));
      wire.impostor = rewriting(hibernating);
      world.cloud.requests.clear();
      await world.edit('web', { powerState: 'Stopped' });
      await world.reason('web', 'VmBusy', 'HIBERNATING');
      expect(world.writes()).to.deep.equal([]);
      wire.impostor = undefined;
      await world.ready('web');
    }));

  it('makes a status that fits of an error of 10 MB', () =>
    inWiredWorld({ syncInterval: '30s' }, async (world, { wire }) => {
      await world.apply('web', BASIC);
      await world.ready('web');
      wire.impostor = answering(500, { message: 'Traceback \x1b[31m'.repeat(700_000) });
      await world.reason('web', 'AccountNotReady', '500');
      wire.impostor = undefined;
      const stored = [
        await world.cluster.client.get(computeInstances, world.ref('web')),
        await accountOf(world),
      ];
      for (const { status } of stored) expect(JSON.stringify(status).length).to.be.below(8000);
      await world.ready('web');
    }));
});
