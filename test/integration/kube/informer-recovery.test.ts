import { expect } from 'chai';
import { request } from 'undici';
import { sharedCluster, startCluster } from '../../support/cluster.ts';
import { answer, cut } from '../../support/api-proxy.ts';
import { until } from '../../support/kube.ts';
import { informerHarness } from './informer-harness.ts';

const versionOf = (call) => call.url.searchParams.get('resourceVersion');

describe('Informer recovery', () => {
  let h;
  afterEach(async () => {
    await h.stop();
    await h.proxy.close();
  });

  /** Watches four objects, then changes three of them where the informer cannot hear it. */
  async function missChanges(options) {
    for (const name of ['changed', 'deleted', 'replaced', 'same']) await h.put(name, 1);
    const informer = await h.startWatching(options);
    h.proxy.holdWatches();
    h.heard.length = 0;
    await h.put('changed', 2);
    await h.remove('deleted');
    await h.remove('replaced');
    await h.put('replaced', 2);
    return informer;
  }

  async function expectToCatchUp(informer) {
    await h.skippingBackoff(() => h.heard.length >= 4 && h.proxy.openWatches() === 1 && informer.healthy);
    expect(h.heard).to.have.members(['changed 1>2', 'deleted 1>-', 'replaced 1>-', 'replaced ->2']);
    expect(h.heard.indexOf('replaced 1>-')).to.be.below(h.heard.indexOf('replaced ->2'));
    expect(informer.values()).to.have.length(3);
  }

  describe('from a bad connection', () => {
    beforeEach(async () => (h = await informerHarness(await sharedCluster())));

    it('resumes a watch that was cut, without listing', async () => {
      const informer = await missChanges();
      h.proxy.cutWatches();
      await expectToCatchUp(informer);
      expect(h.proxy.lists()).to.have.length(1);
    });

    it('replaces a watch that has gone silent', async () => {
      const informer = await missChanges();
      const [silent] = h.proxy.watches();
      await h.clock.advance(Number(silent.url.searchParams.get('timeoutSeconds')) * 1000);
      expect(h.proxy.watches()).to.have.length(1);

      await h.clock.advance(10_000);
      await expectToCatchUp(informer);
      expect(silent.response.destroyed).to.equal(true);
    });

    it('resumes from the bookmark of a watch that timed out', async () => {
      // The server sends a bookmark two seconds before the timeout, give or take a second.
      h.proxy.onRequest = ({ url, isWatch }) => void (isWatch && url.searchParams.set('timeoutSeconds', '3'));
      await h.startWatching();
      const elsewhere = await informerHarness(await sharedCluster());
      const { metadata } = await elsewhere.put('unseen', 1);
      await elsewhere.proxy.close();

      await h.skippingBackoff(
        () => Number(versionOf(h.proxy.watches().at(-1))) >= Number(metadata.resourceVersion),
      );
      expect(h.proxy.lists()).to.have.length(1);
      expect([...h.heard, ...h.lines]).to.deep.equal([]);
    });

    for (const [what, fail] of [
      ['cannot be reached', cut],
      ['refuses', (call) => answer(call, 503)],
    ]) {
      it(`backs off while the server ${what}, and never gives up`, async () => {
        const informer = await missChanges();
        h.proxy.onRequest = fail;
        h.proxy.cutWatches();
        const waits = [];
        while (waits.length < 9) {
          waits.push(await until(() => h.clock.pendingMs.find((ms) => ms <= 10_000)));
          expect(informer.healthy).to.equal(false);
          await h.clock.advance(waits.at(-1));
        }
        waits.forEach((wait, index) => {
          const longest = Math.min(200 * 2 ** index, 10_000);
          expect(wait).to.be.within(longest * 0.75, longest);
        });
        expect(h.lines.at(-1)).to.include({ level: 'error', resource: 'configmaps' });

        h.proxy.onRequest = undefined;
        await expectToCatchUp(informer);
      });
    }

    it('does not spin on watches that end at once', async () => {
      h.proxy.onRequest = (call) => call.isWatch && answer(call, 200);
      await h.start();
      await until(() => h.clock.pendingMs[0] <= 200);
      expect(h.proxy.watches()).to.have.length(2);
    });

    it('deletes nothing on the evidence of half a list', async () => {
      const informer = await missChanges({ pageSize: 1 });
      h.proxy.onRequest = (call) =>
        (call.isWatch || call.url.searchParams.has('continue')) && answer(call, 500);
      h.proxy.cutWatches();
      await h.skippingBackoff(() => h.proxy.lists().length > 8);
      expect(informer.values()).to.have.length(4);

      h.proxy.onRequest = undefined;
      await expectToCatchUp(informer);
    });

    it('lists again when a watch is refused with the status 410', async () => {
      const informer = await missChanges();
      // This server reports an old version inside the stream; others make the same Status the reply.
      const expired = JSON.stringify({ kind: 'Status', code: 410, reason: 'Expired' });
      h.proxy.onRequest = (call) => call === h.proxy.watches()[1] && answer(call, 410, expired);
      h.proxy.cutWatches();
      await expectToCatchUp(informer);
      expect(h.proxy.watches()[1].response.statusCode).to.equal(410);
      expect(h.proxy.lists()).to.have.length(2);
    });
  });

  describe('from lost history', () => {
    let cluster;
    // With snapshots, the server would serve a list's next page from memory after etcd has dropped it.
    const apiServerFlags = ['--feature-gates=ListFromCacheSnapshot=false'];
    before(async () => (cluster = await startCluster({ controllerManager: false, apiServerFlags })));
    after(() => cluster?.stop());
    beforeEach(async () => (h = await informerHarness(cluster)));

    it('lists again after a restart of the API server, and again when that list expires', async () => {
      const informer = await missChanges({ pageSize: 2 });
      const statuses = [];
      h.proxy.onReply = (call, reply) =>
        void statuses.push(`${call.isWatch ? 'watch' : 'list'} ${reply.statusCode}`);
      let restarted;
      const restarting = new Promise((resolve) => (restarted = resolve));
      let compacted = false;
      h.proxy.onRequest = async ({ url }) => {
        await restarting;
        if (!url.searchParams.has('continue') || compacted) return;
        compacted = true;
        const { metadata } = await h.put('same', 1, { touched: 'yes' });
        await compact(cluster.controlPlane.etcdUrl, metadata.resourceVersion);
      };
      await cluster.controlPlane.restartApiServer();
      restarted();
      h.proxy.cutWatches();

      await h.skippingBackoff(() => h.heard.includes('deleted 1>-') && h.proxy.openWatches() === 1);
      expect(h.heard).to.have.members([
        'changed 1>2',
        'deleted 1>-',
        'replaced 1>-',
        'replaced ->2',
        'same 1>1',
      ]);
      expect(informer.healthy).to.equal(true);
      // The first watch is accepted, and gets its 410 inside the stream.
      expect(statuses.join(', ')).to.match(/watch 200, list 200, list 410, list 200, list 200, watch 200$/);
    });
  });
});

async function compact(etcdUrl, revision) {
  const { statusCode, body } = await request(`${etcdUrl}/v3/kv/compaction`, {
    method: 'POST',
    body: JSON.stringify({ revision, physical: true }),
    reset: true,
  });
  expect(statusCode, await body.text()).to.equal(200);
}
