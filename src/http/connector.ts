import type { LookupAddress, LookupOptions } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { readFileSync } from 'node:fs';
import { isIP, type LookupFunction, type Socket } from 'node:net';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';
import { buildConnector } from 'undici';
import { refusalOfAddress, refusalOfName, type EndpointPolicy } from './endpoint-policy.ts';
import { HttpError } from './errors.ts';

/** Certificates and keys are PEM text. */
export interface TlsSettings {
  /** Trusted besides the public authorities and those of NODE_EXTRA_CA_CERTS. */
  ca?: string;
  cert?: string;
  key?: string;
  /** Accept any server certificate. */
  insecure?: boolean;
}

interface SecureOptions {
  rejectUnauthorized: boolean;
  secureContext: SecureContext;
}

type Resolver = (host: string, options: LookupOptions) => Promise<LookupAddress[]>;

export const CONNECT_TIMEOUT_MS = 10_000;

const systemResolver: Resolver = (host, options) => lookup(host, { ...options, all: true });

/** Make these once for many sockets: parsing the public authorities costs more than a handshake. */
export function secureOptions({ ca, cert, key, insecure }: TlsSettings): SecureOptions {
  const authorities = ca ? [...rootCertificates, ...extraAuthorities(), ca] : undefined;
  return {
    rejectUnauthorized: !insecure,
    secureContext: createSecureContext({ ca: authorities, cert, key }),
  };
}

/** Node forgets these once it is given a list of authorities, and leaves them out of `rootCertificates`. */
function extraAuthorities(): string[] {
  const file = process.env.NODE_EXTRA_CA_CERTS;
  try {
    return file ? [readFileSync(file, 'utf8')] : [];
  } catch {
    return []; // Node warned of it at its start, and went on.
  }
}

/** Opens sockets, only to addresses that the policy allows. Aborting `signal` destroys them all. */
export function guardedConnector(
  policy: EndpointPolicy,
  secure: SecureOptions,
  signal: AbortSignal,
): buildConnector.connector {
  const connect = abortable(
    buildConnector({ ...secure, timeout: CONNECT_TIMEOUT_MS, lookup: guardedLookup(policy) }),
    signal,
  );
  return (options, callback) => {
    // Node looks up only names, so a literal address has to be checked here.
    const { hostname } = options;
    const refusal = isIP(hostname) ? refusalOfAddress(policy, hostname, hostname) : undefined;
    if (refusal) queueMicrotask(() => callback(new HttpError('endpointRefused', refusal), null));
    else connect(options, callback);
  };
}

/** Takes a connector from `buildConnector`, and destroys its sockets when `signal` aborts. */
export function abortable(
  connector: buildConnector.connector,
  signal: AbortSignal,
): buildConnector.connector {
  // undici returns the socket while it is still connecting, though its types do not say so.
  const connect = connector as (...parameters: Parameters<buildConnector.connector>) => Socket;

  // Not the sockets' own `signal` option: Node 20 keeps its listener, and the socket with it, after the close.
  const sockets = new Set<Socket>();
  signal.addEventListener('abort', () => {
    for (const socket of sockets) socket.destroy(new HttpError('closed', 'the request was cancelled'));
  });

  return (options, callback) => {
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
