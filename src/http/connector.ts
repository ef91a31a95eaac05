import type { LookupAddress, LookupOptions } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { isIP, type LookupFunction, type Socket } from 'node:net';
import { createSecureContext, rootCertificates } from 'node:tls';
import { buildConnector } from 'undici';
import { refusalOfAddress, refusalOfName, type EndpointPolicy } from './endpoint-policy.ts';
import { HttpError } from './errors.ts';

/** Certificates and keys are PEM text. */
export interface TlsSettings {
  /** Trusted besides the public authorities. */
  ca?: string;
  cert?: string;
  key?: string;
  /** Accept any server certificate. */
  insecure?: boolean;
}

type Resolver = (host: string, options: LookupOptions) => Promise<LookupAddress[]>;

const CONNECT_TIMEOUT_MS = 10_000;

const systemResolver: Resolver = (host, options) => lookup(host, { ...options, all: true });

/** Opens sockets, only to addresses that the policy allows. Aborting `signal` destroys them all. */
export function guardedConnector(
  policy: EndpointPolicy,
  tls: TlsSettings,
  signal: AbortSignal,
): buildConnector.connector {
  const { ca, cert, key, insecure } = tls;
  // undici returns the socket while it is still connecting, though its types do not say so.
  const connect = buildConnector({
    timeout: CONNECT_TIMEOUT_MS,
    lookup: guardedLookup(policy),
    rejectUnauthorized: !insecure,
    // Built once: parsing the public authorities costs more than a handshake.
    secureContext: createSecureContext({ ca: ca ? [...rootCertificates, ca] : undefined, cert, key }),
  }) as (...parameters: Parameters<buildConnector.connector>) => Socket;

  // Not the sockets' own `signal` option: Node 20 keeps its listener, and the socket with it, after the close.
  const sockets = new Set<Socket>();
  signal.addEventListener('abort', () => {
    for (const socket of sockets) socket.destroy(new HttpError('closed', 'the request was cancelled'));
  });

  return (options, callback) => {
    // Node looks up only names, so a literal address has to be checked here.
    const { hostname } = options;
    const refusal = isIP(hostname) ? refusalOfAddress(policy, hostname, hostname) : undefined;
    if (refusal) {
      queueMicrotask(() => callback(new HttpError('endpointRefused', refusal), null));
      return;
    }
    const socket = connect(options, callback);
    sockets.add(socket);
    socket.once('close', () => sockets.delete(socket));
  };
}

/** The socket dials the very addresses that were checked, so a name cannot change its answer in between. */
export function guardedLookup(policy: EndpointPolicy, resolve = systemResolver): LookupFunction {
  async function allowedAddresses(host: string, options: LookupOptions) {
    const refusal = refusalOfName(policy, host);
    if (refusal) throw new HttpError('endpointRefused', refusal);

    const addresses = await resolve(host, options);
    const refusals = addresses.map(({ address }) => refusalOfAddress(policy, host, address));
    const [first, ...others] = addresses.filter((_, index) => !refusals[index]);
    if (!first) throw new HttpError('endpointRefused', refusals[0] ?? `${host} has no address`);
    return [first, ...others] as const;
  }

  return (host, options, callback) => {
    allowedAddresses(host, options).then(
      (addresses) => {
        if (options.all) callback(null, [...addresses]);
        else callback(null, addresses[0].address, addresses[0].family);
      },
      (error: unknown) => callback(error as Error, []),
    );
  };
}
