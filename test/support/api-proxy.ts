import { once } from 'node:events';
import { createServer } from 'node:http';
import { Agent, request as forward } from 'node:https';
import { parse } from 'yaml';
import { connect } from '../../src/kube/client.ts';
import { kubeconfigWith } from './kube.ts';

/** A loopback proxy in front of a real API server, to count, delay, cut and silence what passes. */
export async function startApiProxy(controlPlane, dir) {
  const { cluster } = parse(controlPlane.kubeconfigText).clusters[0];
  const agent = new Agent({
    ca: Buffer.from(cluster['certificate-authority-data'], 'base64'),
    keepAlive: true,
  });
  const watches = new Set();
  const clients = [];

  const server = createServer(async (request, response) => {
    const url = new URL(request.url, controlPlane.server);
    const { method, headers } = request;
    const call = { method, headers, url, isWatch: url.searchParams.has('watch'), response };
    proxy.calls.push(call);
    if ((await proxy.onRequest?.(call)) === 'handled') return;

    const upstream = forward(
      url,
      { method, headers: { ...headers, host: url.host }, agent },
      async (reply) => {
        reply.on('error', () => response.destroy());
        if ((await proxy.onReply?.(call, reply)) === 'handled' || response.destroyed) return;
        response.writeHead(reply.statusCode, reply.headers).flushHeaders();
        reply.pipe(response);
        if (!call.isWatch || reply.statusCode !== 200) return;
        const watch = { reply, response };
        watches.add(watch);
        response.on('close', () => watches.delete(watch));
      },
    );
    upstream.on('error', () => response.destroy());
    response.on('close', () => response.writableFinished || upstream.destroy());
    request.pipe(upstream);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;

  const proxy = {
    url,
    calls: [],
    /** These two may wait or edit the call. One that answers it itself returns 'handled'. */
    onRequest: undefined,
    onReply: undefined,
    lists: () => proxy.calls.filter((call) => call.method === 'GET' && call.url.searchParams.has('limit')),
    watches: () => proxy.calls.filter((call) => call.isWatch),
    openWatches: () => watches.size,
    cutWatches: () => watches.forEach(({ response }) => response.destroy()),
    holdWatches: () => watches.forEach(({ reply, response }) => reply.unpipe(response)),
    releaseWatches: () => watches.forEach(({ reply, response }) => reply.pipe(response)),
    async connect(options = {}, path = '') {
      const kubeconfig = await kubeconfigWith(controlPlane, dir, { cluster: { server: url + path } });
      clients.push(await connect({ kubeconfig, ...options }));
      return clients.at(-1);
    },
    async close() {
      await Promise.all(clients.map((client) => client.close()));
      server.close().closeAllConnections();
      agent.destroy();
    },
  };
  return proxy;
}

/** For `onRequest` and `onReply`. */
export function cut(call) {
  call.response.destroy();
  return 'handled';
}

export function answer(call, status, body = '', headers = {}) {
  call.response.writeHead(status, headers).end(body);
  return 'handled';
}
