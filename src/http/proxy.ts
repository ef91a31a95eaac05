import { EnvHttpProxyAgent, Pool, type Agent, type buildConnector, type Dispatcher } from 'undici';
import {
  abortable,
  guardedConnector,
  secureOptions,
  CONNECT_TIMEOUT_MS,
  type TlsSettings,
} from './connector.ts';
import { isLoopback, isWithinAny, refusalOfProxied, type EndpointPolicy } from './endpoint-policy.ts';
import { HttpError } from './errors.ts';
import { explainConnecting } from './exchange.ts';

export interface ProxySettings {
  /** The proxy for http:// endpoints, and for https:// ones if there is no `httpsProxy`. */
  httpProxy?: string;
  httpsProxy?: string;
  /** Hosts with their subdomains, host:port pairs, CIDRs for endpoints written as addresses, or `*`. */
  noProxy?: string;
  /** Default: false, since the proxy's loopback is not ours. */
  proxyLoopback?: boolean;
}

type Connector = buildConnector.connector;

/** The lower-case name wins, as in curl, unless it is empty. */
export function proxyFromEnvironment(env: NodeJS.ProcessEnv = process.env): ProxySettings {
  const read = (name: string) =>
    [env[name.toLowerCase()], env[name]].map((text) => text?.trim()).find(Boolean);
  return { httpProxy: read('HTTP_PROXY'), httpsProxy: read('HTTPS_PROXY'), noProxy: read('NO_PROXY') };
}

/**
 * Makes agents that reach each endpoint directly or through the proxy, under the guard either way.
 * Plain HTTP is tunnelled too, so that a proxy's error page is never taken for the cloud's reply.
 */
export function agentMaker({
  policy,
  proxy,
  tls,
  signal,
}: {
  policy: EndpointPolicy;
  proxy: ProxySettings;
  tls: TlsSettings;
  signal: AbortSignal;
}): (options: Agent.Options) => Dispatcher {
  const secure = secureOptions(tls);
  const direct = guardedConnector(policy, secure, signal);
  const { noProxy = '', proxyLoopback = false } = proxy;
  const http = readProxyUrl('HTTP_PROXY', proxy.httpProxy);
  const https = readProxyUrl('HTTPS_PROXY', proxy.httpsProxy);

  /** undici knows neither of these exceptions. */
  const bypasses = (host: string) =>
    (isLoopback(host) && !proxyLoopback) || isWithinAny(host, noProxy.split(/[\s,]+/));

  function guardedTunnel(tunnel: Connector): Connector {
    return (target, callback) => {
      const refuse = (error: HttpError) => queueMicrotask(() => callback(error, null));
      const refusal = refusalOfProxied(policy, target.hostname);
      const { problem } = target.protocol === 'https:' && https.url ? https : http;
      if (bypasses(target.hostname)) direct(target, callback);
      else if (refusal) refuse(new HttpError('endpointRefused', refusal));
      else if (problem) refuse(new HttpError('unreachable', problem));
      else {
        tunnel(target, (...result) => {
          if (result[0]) callback(explainTunnel(result[0]), null);
          else callback(...result);
        });
      }
    };
  }

  return (options) =>
    new EnvHttpProxyAgent({
      ...options,
      httpProxy: http.url,
      httpsProxy: https.url,
      noProxy,
      connect: direct,
      requestTls: secure,
      factory(origin, poolOptions: Pool.Options) {
        const connect = poolOptions.connect as Connector;
        return new Pool(origin, {
          ...poolOptions,
          connect: connect === direct ? direct : guardedTunnel(connect),
        });
      },
      clientFactory: (origin, { connect }: Pool.Options) =>
        new Pool(origin, {
          connect: blamingTheProxy(abortable(connect as Connector, signal)),
          headersTimeout: CONNECT_TIMEOUT_MS,
        }),
    });
}

/** A bad value fails only the requests that need it. Its stand-in URL is never dialled. */
function readProxyUrl(variable: string, text = ''): { url: string; problem?: string } {
  if (text === '') return { url: '' };
  const url = text.includes('://') ? text : `http://${text}`;
  if (isProxyUrl(url)) return { url };
  // The value is not quoted: it may hold a password.
  const problem = `the operator's ${variable} must be a URL such as http://proxy.example.com:3128, with any password percent-encoded`;
  return { url: 'http://proxy.invalid', problem };
}

function isProxyUrl(text: string): boolean {
  try {
    const { protocol, username, password, pathname, search, hash } = new URL(text);
    decodeURIComponent(`${username}:${password}`);
    return ['http:', 'https:'].includes(protocol) && pathname + search + hash === '/';
  } catch {
    return false;
  }
}

/** Otherwise a proxy that is down or untrusted would read as a cloud that is. */
function blamingTheProxy(connect: Connector): Connector {
  return (target, callback) =>
    // ProxyAgent would give even an address as the TLS server name, which Node warns of.
    connect({ ...target, servername: undefined }, (...result) => {
      const [cause] = result;
      if (!cause || cause instanceof HttpError) callback(...result);
      else {
        const [, reason] = explainConnecting(cause);
        callback(
          new HttpError('unreachable', `the proxy ${target.host ?? target.hostname} failed (${reason})`),
          null,
        );
      }
    });
}

function explainTunnel(error: NodeJS.ErrnoException): Error {
  // undici gives the status only in words.
  const status = /^Proxy response \((\d+)\)/.exec(error.message)?.[1];
  if (status) return new HttpError('unreachable', `the proxy answered ${status} when asked for a tunnel`);
  if (['UND_ERR_HEADERS_TIMEOUT', 'UND_ERR_PRX_CONN'].includes(error.code ?? '')) {
    return new HttpError('unreachable', 'the proxy did not answer when asked for a tunnel');
  }
  return error;
}
