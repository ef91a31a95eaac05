import { expect } from 'chai';
import { isAlreadyExists, isConflict, isNotFound, KubeError } from '../../../src/kube/errors.ts';
import { addFinalizer, removeFinalizer } from '../../../src/kube/finalizers.ts';
import { configMaps, namespaces, secrets } from '../../../src/kube/resources.ts';
import { endless } from '../../support/impostors.ts';
import { ManualClock } from '../../support/manual-clock.ts';
import { answer, cut, startApiProxy } from '../../support/api-proxy.ts';
import { clusterWithWidgets, rejection, until, widgets } from '../../support/kube.ts';

describe('KubeClient', () => {
  let cluster, client, namespace, ref, proxy;

  before(async () => {
    cluster = await clusterWithWidgets();
    client = cluster.client;
  });
  beforeEach(async () => {
    namespace = await cluster.newNamespace();
    ref = { namespace, name: 'one' };
    proxy = await startApiProxy(cluster.controlPlane, cluster.dir);
  });
  afterEach(() => proxy.close());

  it('creates, reads, patches and deletes', async () => {
    const created = await client.create(configMaps, { metadata: ref, data: { a: '1', b: '2' } });
    expect(await client.get(configMaps, ref)).to.deep.equal(created);
    expect(created.metadata.managedFields[0].manager).to.equal('drover');

    const patched = await client.patch(configMaps, ref, { data: { a: null, c: 'é✓' } });
    expect(patched.data).to.deep.equal({ b: '2', c: 'é✓' });

    await client.delete(configMaps, ref);
    await client.delete(configMaps, ref);
    expect(await client.get(configMaps, ref)).to.equal(undefined);
  });

  it('reads a cluster-scoped object', async () => {
    expect((await client.get(namespaces, { name: namespace })).status.phase).to.equal('Active');
  });

  it('lists in pages, by selector, and gives each item its kind', async () => {
    for (const name of ['a', 'b', 'c', 'd']) {
      await client.create(secrets, { metadata: { namespace, name, labels: { skip: String(name === 'b') } } });
    }
    const proxied = await proxy.connect();
    const items = await proxied.list(secrets, { namespace, labelSelector: 'skip in (false)', pageSize: 2 });
    expect(items.map(({ kind, metadata }) => `${kind} ${metadata.name}`)).to.deep.equal([
      'Secret a',
      'Secret c',
      'Secret d',
    ]);
    expect(proxy.calls.map(({ headers }) => headers['user-agent'])).to.deep.equal(['drover', 'drover']);
  });

  it('writes status only over the version that was read', async () => {
    const created = await client.create(widgets, { metadata: ref, spec: { size: 1 } });
    const updated = await client.replaceStatus(widgets, { ...created, spec: { size: 9 }, status: { n: 1 } });
    expect(updated).to.deep.include({ spec: { size: 1 }, status: { n: 1 } });

    const error = await rejection(client.replaceStatus(widgets, { ...created, status: { n: 2 } }));
    expect(error).to.be.instanceOf(KubeError).and.include({ status: 409, reason: 'Conflict' });
    expect(isConflict(error)).to.equal(true);
  });

  it('patches a subresource', async () => {
    await client.create(widgets, { metadata: ref });
    const status = { subresource: 'status' };
    expect((await client.patch(widgets, ref, { status: { n: 1 } }, status)).status).to.deep.equal({ n: 1 });
  });

  it("applies on the server, leaving others' fields", async () => {
    await client.apply(configMaps, { metadata: ref, data: { a: '1', b: '1' } });
    await client.patch(configMaps, ref, { data: { a: 'taken', other: '1' } });
    const applied = await client.apply(configMaps, { metadata: ref, data: { a: '2' } });
    expect(applied.data).to.deep.equal({ a: '2', other: '1' });
  });

  it('tells refusals apart', async () => {
    await client.create(configMaps, { metadata: ref });
    const twice = await rejection(client.create(configMaps, { metadata: ref }));
    expect([isAlreadyExists(twice), isConflict(twice)]).to.deep.equal([true, false]);
    expect(isNotFound(await rejection(client.patch(secrets, ref, {})))).to.equal(true);
    const otherUid = await rejection(client.delete(configMaps, ref, { preconditions: { uid: 'other' } }));
    expect(isConflict(otherUid)).to.equal(true);
  });

  it("takes only the server's own NotFound as absence", async () => {
    const unknown = await rejection(client.get({ ...widgets, group: 'absent.drover.dev' }, ref));
    expect(unknown.message).to.include('Is the CustomResourceDefinition installed?');

    proxy.onRequest = (call) => answer(call, 404, '<html>Not here</html>');
    expect(await rejection((await proxy.connect()).get(secrets, ref))).to.include({
      status: 404,
      reason: '',
    });
  });

  it('sends nothing for a name that would address something else', async () => {
    const proxied = await proxy.connect();
    for (const name of ['', '.', '..', 'one/status', 'a%2Fb']) {
      const error = await rejection(proxied.delete(configMaps, { namespace, name }));
      expect(error.message).to.include('not a valid Kubernetes name');
    }
    expect((await rejection(proxied.get(secrets, { name: 'one' }))).message).to.include('needs a namespace');
    expect(proxy.calls).to.have.length(0);
  });

  it('keeps the path of a server URL', async () => {
    proxy.onRequest = ({ url }) => void (url.pathname = url.pathname.split('/clusters/a')[1]);
    expect(await (await proxy.connect({}, '/clusters/a/')).getText('/readyz')).to.equal('ok');
  });

  for (const [what, stall] of [
    ['never comes', () => {}],
    ['stops halfway', ({ response }) => response.writeHead(200).write('{"kind":')],
  ]) {
    it(`gives up on a reply that ${what}`, async () => {
      const clock = new ManualClock();
      proxy.onRequest = (call) => (stall(call), 'handled');
      const failure = rejection((await proxy.connect({ clock })).get(secrets, ref));
      await until(() => proxy.calls.length);
      await clock.advance(30_000);
      expect((await failure).message).to.match(/^GET http.*secrets\/one failed: no answer within 30 s$/);
      await until(() => proxy.calls[0].response.destroyed);
    });
  }

  it('gives up on a reply, and on a line of a watch, that never ends', async () => {
    proxy.onRequest = ({ response }) => (endless(response), 'handled');
    const proxied = await proxy.connect({ timeoutMs: 150_000 });
    expect((await rejection(proxied.get(secrets, ref))).message).to.include('larger than 256 MiB');
    const { signal } = new AbortController();
    const events = await proxied.watch(secrets, { resourceVersion: '0', timeoutSeconds: 600, signal });
    expect((await rejection(events[Symbol.asyncIterator]().next())).message).to.include('max size');
  });

  it('does not quote a reply that is not JSON', async () => {
    proxy.onRequest = (call) => answer(call, 200, 'hunter2');
    const error = await rejection((await proxy.connect()).get(secrets, ref));
    expect(error.message).to.include('not JSON').and.not.include('hunter2');
  });

  it('waits as long as a throttling server asks', async () => {
    const clock = new ManualClock();
    proxy.onRequest = (call) => proxy.calls.length === 1 && answer(call, 429, '', { 'retry-after': '2' });
    const created = (await proxy.connect({ clock })).create(secrets, { metadata: ref });
    await until(() => clock.pendingMs[0] === 2000);
    await clock.advance(2000);
    expect((await created).metadata).to.include(ref);
    expect(clock.pendingMs).to.deep.equal([]);
  });

  it('never repeats a write whose reply was lost', async () => {
    proxy.onReply = cut;
    await rejection((await proxy.connect()).create(secrets, { metadata: ref }));
    expect(proxy.calls).to.have.length(1);
  });

  it('serves requests while more watches are open than it has request connections', async () => {
    const proxied = await proxy.connect();
    const open = () => {
      const { signal } = new AbortController();
      return proxied.watch(secrets, { namespace, resourceVersion: '0', timeoutSeconds: 600, signal });
    };
    await Promise.all(Array.from({ length: 40 }, open));
    expect(await proxied.get(secrets, ref)).to.equal(undefined);

    await proxied.close();
    await until(() => proxy.openWatches() === 0);
    expect((await rejection(proxied.get(secrets, ref))).message).to.include('closed');
  });

  describe('finalizers', () => {
    const ours = 'test.drover.dev/ours';
    const theirs = 'test.drover.dev/theirs';

    it('holds an object until its finalizer is removed', async () => {
      const held = await addFinalizer(client, widgets, await client.create(widgets, { metadata: ref }), ours);
      expect(await addFinalizer(client, widgets, held, ours)).to.equal(held);

      await client.delete(widgets, ref);
      expect(await removeFinalizer(client, widgets, await client.get(widgets, ref), ours)).to.equal(
        undefined,
      );
      expect(await client.get(widgets, ref)).to.equal(undefined);
    });

    it("leaves another's finalizer, also one added since the read", async () => {
      const stale = await client.create(widgets, { metadata: { ...ref, finalizers: [ours] } });
      const fresh = await addFinalizer(client, widgets, stale, theirs);
      expect(isConflict(await rejection(removeFinalizer(client, widgets, stale, ours)))).to.equal(true);
      expect((await removeFinalizer(client, widgets, fresh, ours)).metadata.finalizers).to.deep.equal([
        theirs,
      ]);
    });

    it('reports an object that is gone, and does not touch its namesake', async () => {
      const first = await client.create(widgets, { metadata: ref });
      await client.delete(widgets, ref);
      expect(await addFinalizer(client, widgets, first, ours)).to.equal(undefined);

      await client.create(widgets, { metadata: ref });
      expect(isConflict(await rejection(addFinalizer(client, widgets, first, ours)))).to.equal(true);
    });
  });
});
