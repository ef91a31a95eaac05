import { expect } from 'chai';
import { text } from 'node:stream/consumers';
import { configMaps, keyOf, secrets } from '../../../src/kube/resources.ts';
import { sharedCluster } from '../../support/cluster.ts';
import { cut } from '../../support/api-proxy.ts';
import { until } from '../../support/kube.ts';
import { informerHarness } from './informer-harness.ts';

describe('Informer', () => {
  let h;
  beforeEach(async () => (h = await informerHarness(await sharedCluster())));
  afterEach(async () => {
    await h.stop();
    await h.proxy.close();
  });

  it('lists in pages, then follows changes on one watch', async () => {
    for (const name of ['a', 'b', 'c']) await h.put(name, 1);
    const informer = await h.start({ pageSize: 2 });
    expect(informer.healthy).to.equal(false);
    await informer.synced;
    expect(informer.healthy).to.equal(true);
    expect(informer.values()).to.have.length(3);

    await h.put('a', 2);
    await h.put('d', 1);
    await h.remove('b');
    await h.hears('b 1>-');
    expect(h.heard).to.deep.equal(['a ->1', 'b ->1', 'c ->1', 'a 1>2', 'd ->1', 'b 1>-']);
    expect([h.proxy.lists().length, h.proxy.watches().length]).to.deep.equal([2, 1]);
    for (const object of informer.values()) {
      expect(object).to.include({ apiVersion: 'v1', kind: 'ConfigMap' });
      expect(object.metadata).to.not.have.property('managedFields');
    }
  });

  it('reads an event that spans many chunks', async () => {
    await h.startWatching();
    const large = '✓'.repeat(200_000);
    await h.put('a', large);
    expect((await until(() => h.cached('a'))) === large).to.equal(true);
  });

  it('drops an object that leaves its selector', async () => {
    await h.put('a', 1, { shard: 'x' });
    await h.put('b', 1);
    await h.startWatching({ labelSelector: 'shard=x', fieldSelector: 'metadata.name!=c' });
    await h.put('c', 1, { shard: 'x' });
    await h.put('a', 2);
    await h.hears('a 1>-');
    expect(h.heard).to.deep.equal(['a ->1', 'a 1>-']);
  });

  it("neither fetches nor keeps a Secret's data with metadataOnly", async () => {
    const putSecret = (name) =>
      h.client.create(secrets, {
        metadata: { ...h.ref(name), annotations: { copy: 'hunter2' } },
        stringData: { password: 'hunter2' },
      });
    let wire = '';
    h.proxy.onReply = (call, reply) =>
      void reply.once('resume', () => reply.on('data', (chunk) => (wire += chunk)));
    await putSecret('listed');
    const informer = await h.startWatching({
      resource: secrets,
      metadataOnly: true,
      transform: (secret) => ({ ...secret, metadata: { ...secret.metadata, annotations: undefined } }),
    });
    await putSecret('watched');
    await until(() => informer.get(keyOf(h.ref('watched'))));
    h.proxy.holdWatches();
    informer.remember(await putSecret('remembered'));

    expect(informer.values().map(({ kind }) => kind)).to.deep.equal(['Secret', 'Secret', 'Secret']);
    expect(JSON.stringify(informer.values())).to.not.include('hunter2').and.not.include(btoa('hunter2'));
    expect(wire).to.include('listed').and.include('watched').and.not.include(btoa('hunter2'));
  });

  it('goes on when a listener throws', async () => {
    const informer = await h.startWatching();
    const later = [];
    informer.onChange(() => expect.fail('a bug'));
    informer.onChange((current) => later.push(current.data.n));
    await h.put('a', 1);
    await h.put('a', 2);
    await h.hears('a 1>2');
    expect(later).to.deep.equal(['1', '2']);
    expect(h.lines[0]).to.nested.include({ level: 'error', 'err.message': 'a bug' });
  });

  it('closes its watch and leaves no timer when stopped', async () => {
    const informer = await h.startWatching();
    await h.stop();
    await until(() => h.proxy.openWatches() === 0);
    expect(h.clock.pendingMs).to.deep.equal([]);
    expect(informer.healthy).to.equal(false);
    expect(h.lines).to.deep.equal([]);
  });

  it('stops while a list hangs', async () => {
    h.proxy.onRequest = () => 'handled';
    await h.start();
    await until(() => h.proxy.calls.length);
    await h.stop();
    await until(() => h.proxy.calls[0].response.destroyed);
  });

  describe('remember', () => {
    it('is not undone by older events still on their way', async () => {
      await h.put('a', 1);
      const informer = await h.startWatching();
      h.proxy.holdWatches();
      const older = await h.put('a', 2);
      informer.remember(await h.put('a', 3));
      informer.remember(older);
      expect(h.cached('a')).to.equal('3');

      await h.put('a', 4);
      h.proxy.releaseWatches();
      await h.hears('a 3>4');
      expect(h.heard).to.deep.equal(['a ->1', 'a 1>3', 'a 3>4']);
    });

    it('does not bring back a deleted object', async () => {
      const informer = await h.startWatching();
      const reply = await h.put('a', 1);
      await h.remove('a');
      await h.hears('a 1>-');
      informer.remember(reply);
      expect(h.cached('a')).to.equal(undefined);
    });

    it('still hears the deletion that our own write caused', async () => {
      const finalizers = ['test.drover.dev/ours'];
      await h.client.create(configMaps, { metadata: { ...h.ref('a'), finalizers }, data: { n: '1' } });
      await h.remove('a');
      const informer = await h.startWatching();
      h.proxy.holdWatches();
      informer.remember(await h.client.patch(configMaps, h.ref('a'), { metadata: { finalizers: [] } }));
      h.proxy.releaseWatches();
      await h.hears('a 1>-');
    });

    it("keeps a new object when its namesake's deletion arrives late", async () => {
      await h.put('a', 1);
      const informer = await h.startWatching();
      h.proxy.holdWatches();
      await h.remove('a');
      informer.remember(await h.put('a', 2));
      await h.put('last', 1);
      h.proxy.releaseWatches();
      await h.hears('last ->1');
      expect(h.heard).to.deep.equal(['a ->1', 'a 1>-', 'a ->2', 'last ->1']);
    });

    it('is not undone by a list that was read before the write', async () => {
      await h.put('a', 1);
      h.proxy.onRequest = (call) => call.isWatch && cut(call);
      h.proxy.onReply = async (call, reply) => {
        const list = await text(reply);
        informer.remember(await h.put('a', 2));
        informer.remember(await h.put('b', 1));
        call.response.end(list);
        return 'handled';
      };
      const informer = await h.start();
      await informer.synced;
      expect(h.heard).to.deep.equal(['a ->2', 'b ->1']);
    });

    it('ignores an object that its watch would never remove', async () => {
      const informer = await h.startWatching({ labelSelector: 'shard=x' });
      informer.remember(await h.put('a', 1));
      expect(informer.values()).to.deep.equal([]);
    });
  });
});
