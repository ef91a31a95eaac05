import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import { text } from 'node:stream/consumers';
import { generate } from 'selfsigned';
import { createLogger } from '../../src/runtime/log.ts';
import { ManualClock } from './manual-clock.ts';

export function httpSettings(overrides = {}) {
  return {
    policy: { allowLoopback: true },
    proxy: {},
    clock: new ManualClock(),
    log: createLogger('silent'),
    ...overrides,
  };
}

/** Call inside `describe`. The function it gives passes a thing through, and closes it after the test. */
export function closingAfterEach() {
  const open = [];
  afterEach(() => Promise.all(open.splice(0).map((thing) => thing.close())));
  return (thing) => {
    open.push(thing);
    return thing;
  };
}

/** A loopback server that records its requests. */
export async function startServer(handle, { tls = undefined, host = '127.0.0.1' } = {}) {
  const requests = [];
  const server = tls ? https.createServer(tls) : http.createServer();
  server.on('request', async (request, response) => {
    const { method, url, headers } = request;
    const seen = { method, url, headers, body: await text(request) };
    requests.push(seen);
    handle(seen, response);
    server.emit('handled');
  });
  let connections = 0;
  server.on('connection', () => connections++);
  await once(server.listen(0, host), 'listening');
  return {
    url: `${tls ? 'https' : 'http'}://${host}:${server.address().port}`,
    requests,
    connections: () => connections,
    nextRequest: () => once(server, 'handled'),
    close() {
      server.close();
      server.closeAllConnections();
    },
  };
}

/** A loopback proxy that records each CONNECT and tunnels it to that port of 127.0.0.1, whatever the host. */
export async function startProxy({ tls = undefined, intercept = undefined } = {}) {
  const requests = [];
  const sockets = new Set();
  const server = tls ? https.createServer(tls) : http.createServer();
  server.on('connect', ({ url, headers }, socket) => {
    requests.push({ url, headers });
    sockets.add(socket.on('error', () => socket.destroy()));
    if (intercept) return intercept(socket);
    const upstream = net.connect(Number(url.split(':').at(-1)), '127.0.0.1', () => {
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(upstream).pipe(socket);
    });
    sockets.add(upstream.on('error', () => socket.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`,
    requests,
    nextRequest: () => once(server, 'connect'),
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

/** Call inside `describe`. The function it gives sets environment variables until the end of the test. */
export function environmentOfEachTest() {
  const saved = new Map();
  function put(name, value) {
    if (value === undefined) Reflect.deleteProperty(process.env, name);
    else process.env[name] = value;
  }
  afterEach(() => {
    for (const [name, value] of saved) put(name, value);
    saved.clear();
  });
  return (variables) => {
    for (const [name, value] of Object.entries(variables)) {
      if (!saved.has(name)) saved.set(name, process.env[name]);
      put(name, value);
    }
  };
}

export async function failureOf(promise) {
  let value;
  try {
    value = await promise;
  } catch (error) {
    return error;
  }
  throw new Error(`expected a failure, got ${JSON.stringify(value)}`);
}

/** A new authority, with certificates for a server on 127.0.0.1, a server of another name, and a client. */
export async function makeCertificates(authority = 'Test CA') {
  const make = async (name, options) => {
    const made = await generate([{ name: 'commonName', value: name }], {
      keyType: 'ec',
      algorithm: 'sha256',
      ...options,
    });
    return { cert: made.cert, key: made.private };
  };
  const ca = await make(authority, { extensions: [{ name: 'basicConstraints', cA: true }] });
  const issue = (name, altName) =>
    make(name, { ca, extensions: [{ name: 'subjectAltName', altNames: [altName] }] });
  return {
    ca: ca.cert,
    server: await issue('server', { type: 7, ip: '127.0.0.1' }),
    misnamed: await issue('other', { type: 2, value: 'other.test' }),
    client: await issue('client', { type: 2, value: 'client.test' }),
  };
}
