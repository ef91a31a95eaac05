import { Informer } from '../../../src/kube/informer.ts';
import { configMaps } from '../../../src/kube/resources.ts';
import { ManualClock } from '../../support/manual-clock.ts';
import { startApiProxy } from '../../support/api-proxy.ts';
import { recordingLog, until } from '../../support/kube.ts';

/** An informer of one namespace's ConfigMaps behind a proxy, and a direct way to change them. */
export async function informerHarness(cluster) {
  const { client } = cluster;
  const namespace = await cluster.newNamespace();
  const proxy = await startApiProxy(cluster.controlPlane, cluster.dir);
  const clock = new ManualClock();
  const { log, lines } = recordingLog();
  const stop = new AbortController();
  const heard = [];
  const ref = (name) => ({ namespace, name });
  let informer, running;

  async function start(options = {}) {
    const proxied = await proxy.connect();
    informer = new Informer({ client: proxied, resource: configMaps, namespace, clock, log, ...options });
    informer.onChange((current, previous) => {
      const { name } = (current ?? previous).metadata;
      heard.push(`${name} ${previous?.data?.n ?? '-'}>${current?.data?.n ?? '-'}`);
    });
    running = informer.run(stop.signal);
    return informer;
  }

  return {
    client,
    proxy,
    clock,
    lines,
    ref,
    /** Such as "a 1>2", with "-" for an object that is not there. */
    heard,
    start,
    async startWatching(options = {}) {
      await start(options);
      await until(() => proxy.openWatches() === 1);
      return informer;
    },
    put: (name, n, labels) =>
      client.apply(configMaps, { metadata: { ...ref(name), labels }, data: { n: `${n}` } }),
    remove: (name) => client.delete(configMaps, ref(name)),
    cached: (name) => informer.get(`${namespace}/${name}`)?.data.n,
    hears: (change) => until(() => heard.includes(change)),
    /** Waits for a condition, skipping each back-off on the way but no watch's deadline. */
    skippingBackoff: (condition) =>
      until(async () => {
        if (clock.pendingMs[0] <= 10_000) await clock.advance(clock.pendingMs[0]);
        return condition();
      }),
    async stop() {
      stop.abort();
      await running;
    },
  };
}
