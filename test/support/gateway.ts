import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { request } from 'undici';
import { Faults } from '../../src/sandbox/simulator/faults.ts';
import { RequestLog } from '../../src/sandbox/simulator/request-log.ts';

/**
 * Stands between the operator and a cloud's services, simulated or real. It logs the operator's requests and
 * no one else's, and makes them go wrong on demand. A logged path is relative to the URL in `services`.
 */
export async function startGateway(services: Record<string, string>) {
  const requests = new RequestLog(() => 100_000);
  const faults = new Faults();

  async function relay(incoming: IncomingMessage, outgoing: ServerResponse) {
    const [, service, rest] = /^\/([^/]+)(.*)$/.exec(incoming.url!)!;
    const root = new URL(services[service]);
    const url = new URL(root.origin + rest);
    const payload = await buffer(incoming);
    const { host, connection, ...headers } = incoming.headers;
    const entry = {
      ...{ timeMs: Date.now(), service, project: undefined, method: incoming.method!, status: 0, headers },
      ...{ url: rest, path: url.pathname.replace(root.pathname, ''), query: url.search.slice(1) },
      userAgent: headers['user-agent'] ?? '',
      body: payload.length > 0 ? JSON.parse(payload.toString()) : undefined,
    };
    requests.record(entry);

    const forward = async () => {
      const reply = await request(url, {
        method: entry.method,
        headers,
        body: payload.length > 0 ? payload : undefined,
      });
      const { connection, 'transfer-encoding': encoding, ...headersBack } = reply.headers;
      return { status: reply.statusCode, headers: headersBack, text: await reply.body.text() };
    };
    const strike = faults.take(entry);
    let reply = strike?.afterActing ? await forward() : undefined;
    strike?.announce();
    const effect = strike?.effect;
    if (effect?.kind === 'drop') return void outgoing.destroy();
    if (effect?.kind === 'hang') await effect.released;
    if (effect?.kind === 'answer') {
      const { status, headers = {}, body = 'The gateway says no.' } = effect.reply;
      const isText = typeof body === 'string';
      const type = { 'content-type': isText ? 'text/html' : 'application/json' };
      reply = { status, headers: { ...type, ...headers }, text: isText ? body : JSON.stringify(body) };
    }
    reply ??= await forward();
    entry.status = reply.status;
    outgoing.writeHead(reply.status, reply.headers).end(reply.text);
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (incoming, outgoing) => {
    relay(incoming, outgoing).catch(() => outgoing.destroy());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    requests,
    faults,
    /** For a CloudAccount's `endpoints`. */
    endpoints: Object.fromEntries(
      Object.entries(services).map(([name, url]) => [name, `${origin}/${name}${new URL(url).pathname}`]),
    ),
    close() {
      server.close().closeAllConnections();
      faults.clear();
    },
  };
}
