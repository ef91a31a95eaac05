import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Clock } from '../../runtime/clock.ts';
import { Faults } from './faults.ts';
import { RequestLog, type LoggedRequest } from './request-log.ts';
import type { Reply, Service, ServiceRequest } from './service.ts';
import type { Timers } from './timers.ts';

export interface ListenOptions {
  /** On 127.0.0.1. Default: any free one. */
  port?: number;
  /** Serves HTTPS with this PEM key and certificate, which must be valid for 127.0.0.1. */
  tls?: { key: string | Buffer; cert: string | Buffer };
  /** Hears each request that the cloud itself answers, with that answer. */
  onExchange?: (request: LoggedRequest, reply: Reply) => void;
}

/** Read at every request, so a change takes effect at once. */
export interface TrafficSettings {
  /** How long each request waits before it is handled. Default 0. */
  latencyMs: number;
  /** How many requests the log keeps. Default 20,000; 0 turns it off. */
  requestLogLimit: number;
}

export const DEFAULT_TRAFFIC: TrafficSettings = { latencyMs: 0, requestLogLimit: 20_000 };

export interface SimulatorServer {
  /** Scheme, address and port. */
  url: string;
  requests: RequestLog;
  faults: Faults;
  /** Leaves no timer or socket behind. Safe to repeat. */
  close: () => Promise<void>;
}

interface ServerOptions extends ListenOptions {
  services: Service[];
  settings: TrafficSettings;
  clock: Clock;
  timers: Timers;
}

/** Longer than clients keep an idle connection, so that they never write to one that is closing. */
const KEEP_ALIVE_MS = 620_000;

export async function startSimulatorServer(options: ServerOptions): Promise<SimulatorServer> {
  const { services, settings, clock, timers, tls } = options;
  const requests = new RequestLog(() => settings.requestLogLimit);
  const faults = new Faults();
  const sockets = new Set<Socket>();
  const server = tls ? https.createServer(tls) : http.createServer();
  server.keepAliveTimeout = KEEP_ALIVE_MS;
  server.on('connection', (socket: Socket) => {
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  });
  server.listen(options.port ?? 0, '127.0.0.1');
  await once(server, 'listening');
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${(server.address() as AddressInfo).port}`;

  async function serve(incoming: http.IncomingMessage, response: http.ServerResponse): Promise<void> {
    const routed = route(services, url, incoming, await buffer(incoming));
    if (!routed) {
      send(response, { status: 404, body: '<html><h1>404 Not Found</h1></html>' });
      return;
    }
    const { service, request } = routed;
    const entry = logEntry(service, request, incoming.url ?? '', clock.now());
    requests.record(entry);
    const strike = faults.take(entry);
    if (settings.latencyMs > 0) await new Promise<void>((wake) => timers.after(settings.latencyMs, wake));

    const act = async () => {
      const answer = await handle(service, request);
      options.onExchange?.(entry, answer);
      return answer;
    };
    let reply = strike?.afterActing ? await act() : undefined;
    strike?.announce();
    const effect = strike?.effect;
    if (effect?.kind === 'drop') return void response.destroy();
    if (effect?.kind === 'hang') await effect.released;
    if (effect?.kind === 'answer') reply = withErrorBody(effect.reply, service, request);
    reply ??= await act();
    entry.status = reply.status;
    send(response, reply);
  }

  server.on('request', (incoming: http.IncomingMessage, response: http.ServerResponse) => {
    // Reading the body fails when the client leaves half-way.
    serve(incoming, response).catch(() => response.destroy());
  });

  let closed: Promise<void> | undefined;
  const close = () =>
    (closed ??= new Promise((resolve) => {
      timers.close();
      server.close(() => resolve());
      for (const socket of sockets) socket.destroy();
    }));
  return { url, requests, faults, close };
}

function route(services: Service[], origin: string, incoming: http.IncomingMessage, bytes: Buffer) {
  const { pathname, searchParams } = new URL(origin + (incoming.url ?? '/'));
  for (const service of services) {
    const mount = service.mounts.find((prefix) => `${pathname}/`.startsWith(`${prefix}/`));
    if (mount === undefined) continue;
    const request: ServiceRequest = {
      service: service.name,
      method: incoming.method ?? 'GET',
      root: origin + mount,
      path: pathname.slice(mount.length) || '/',
      query: searchParams,
      headers: incoming.headers,
      bytes,
      body: parseBody(bytes, incoming.headers['content-type'] ?? ''),
    };
    return { service, request };
  }
  return undefined;
}

function parseBody(bytes: Buffer, contentType: string): unknown {
  if (bytes.length === 0 || contentType.includes('octet-stream')) return undefined;
  if (contentType.includes('urlencoded')) return Object.fromEntries(new URLSearchParams(bytes.toString()));
  try {
    return JSON.parse(bytes.toString());
  } catch {
    return undefined;
  }
}

function logEntry(service: Service, request: ServiceRequest, url: string, timeMs: number): LoggedRequest {
  const { method, path, headers, body } = request;
  return {
    timeMs,
    service: service.name,
    project: service.projectOf?.(request),
    method,
    path,
    query: request.query.toString(),
    url,
    userAgent: headers['user-agent'] ?? '',
    headers,
    body,
    status: 0,
  };
}

async function handle(service: Service, request: ServiceRequest): Promise<Reply> {
  try {
    return await service.handle(request);
  } catch (error) {
    const detail = error instanceof Error ? (error.stack ?? error.message) : String(error);
    return service.errorReply(500, `Bug in the simulator: ${detail}`, request);
  }
}

function withErrorBody(reply: Reply, service: Service, request: ServiceRequest): Reply {
  if (reply.body !== undefined || reply.status < 400) return reply;
  const message = http.STATUS_CODES[reply.status] ?? 'Error';
  return { ...reply, body: service.errorReply(reply.status, message, request).body };
}

function send(response: http.ServerResponse, { status, headers = {}, body }: Reply): void {
  response.statusCode = status;
  if (body !== undefined) {
    response.setHeader('Content-Type', typeof body === 'string' ? 'text/html' : 'application/json');
  }
  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
  response.end(body === undefined || typeof body === 'string' ? body : JSON.stringify(body));
}
