import type { HttpMethod, HttpReply } from '../../../http/client.ts';
import { CloudError, type CloudErrorKind } from '../../../plan/errors.ts';
import { isObject, jsonObjectOf, retryAfterMs, safeText } from '../../shared/transport.ts';
import { withoutQuotedSecrets } from './request-secrets.ts';
import { SERVICES, type Service } from './services.ts';

export interface Call {
  service: Service;
  method: HttpMethod;
  secrets: string[];
}

/** An error in the service's own format, as opposed to a proxy's page. */
interface Fault {
  type: string;
  message: string;
}

/** What the web framework under every service says about a path that it has no route for. */
const NO_SUCH_ROUTE = /^\s*The resource could not be found/;
const NOVA_QUOTA = /quota|limit exceeded|maximum number of/i;

export function requestIdOf({ headers }: HttpReply): string | undefined {
  const id = headers['x-openstack-request-id'] ?? headers['x-compute-request-id'];
  return id !== undefined && /^[\w.:-]{1,100}$/.test(id) ? id : undefined;
}

/** The body of a successful reply, undefined if it has none. Any other reply is thrown as a CloudError. */
export function bodyOf(call: Call, reply: HttpReply, now: number): Record<string, unknown> | undefined {
  if (reply.status >= 300) throw errorOf(call, reply, now);
  const body = jsonObjectOf(reply);
  if (body || reply.status === 204) return body;
  // Some versions put a line of prose in a 202.
  if (call.method !== 'GET' && (reply.status === 202 || reply.text.trim() === '')) return undefined;
  throw new CloudError(
    'unavailable',
    `${SERVICES[call.service].name} answered ${reply.status}, but not with JSON. Check its endpoint, and any proxy in front of it.`,
    { unclear: call.method !== 'GET', requestId: requestIdOf(reply) },
  );
}

export function errorOf(call: Call, reply: HttpReply, now: number): CloudError {
  const { status } = reply;
  const fault = faultOf(call.service, reply);
  const waitMs = retryAfterMs(reply, now);
  const kind = kindOf(status, fault, waitMs);
  const words = safeText(withoutQuotedSecrets(fault?.message ?? looseMessageOf(reply)), call.secrets);
  return new CloudError(kind, describe(call.service, status, kind, fault, words), {
    // A 303 points to the result of something that was done.
    unclear: call.method !== 'GET' && (status >= 500 || status === 303),
    requestId: requestIdOf(reply),
    retryAfterMs: waitMs,
  });
}

function describe(
  service: Service,
  status: number,
  kind: CloudErrorKind,
  fault: Fault | undefined,
  words: string,
) {
  const { name } = SERVICES[service];
  const quote = words ? `: ${words}` : '.';
  if (status === 401) return `${name} refuses a token that Keystone has just issued (401)${quote}`;
  if (kind === 'unavailable' && status < 500) {
    return `The ${service} endpoint may be wrong, or a proxy is in the way: it answered ${status}, not as ${name} does${quote}`;
  }
  return fault && words && status < 500 ? words : `${name} answered ${status}${quote}`;
}

function kindOf(status: number, fault: Fault | undefined, waitMs: number | undefined): CloudErrorKind {
  if (status === 401) return 'credentials';
  if (status === 429) return 'throttled';
  // The limit on a request's size is applied in front of the service.
  if (status === 413 && !fault) return 'invalid';
  // The hypervisor cannot do it, and never will.
  if (status === 501 && fault) return 'invalid';
  if (!fault || status < 400 || status >= 500) return 'unavailable';
  switch (status) {
    case 403:
      return NOVA_QUOTA.test(fault.message) && !/^Policy/.test(fault.message) ? 'quota' : 'forbidden';
    case 404:
      return NO_SUCH_ROUTE.test(fault.message) ? 'unavailable' : 'notFound';
    case 409:
      return fault.type === 'OverQuota' ? 'quota' : 'conflict';
    case 413:
      // Before 429 existed, rate limits were a 413 too.
      return waitMs ? 'throttled' : 'quota';
    default:
      return 'invalid';
  }
}

function faultOf(service: Service, reply: HttpReply): Fault | undefined {
  const body = jsonObjectOf(reply) ?? {};
  if (service === 'image') {
    const { code, title, message } = body;
    const isOwn = typeof code === 'string' && typeof title === 'string' && typeof message === 'string';
    return isOwn ? { type: title, message } : undefined;
  }
  if (service === 'network') {
    const { type, message } = isObject(body.NeutronError) ? body.NeutronError : {};
    return typeof type === 'string' && typeof message === 'string' ? { type, message } : undefined;
  }
  // Nova and Cinder name the one key after the status. `error` is Keystone's, and that of many gateways.
  const [type, detail] = Object.entries(body)[0] ?? [];
  if (type === undefined || type === 'error' || !isObject(detail)) return undefined;
  if (reply.status === 404 && type !== 'itemNotFound') return undefined;
  return typeof detail.message === 'string' ? { type, message: detail.message } : undefined;
}

/** The most telling text of an error whose format we do not know. */
export function looseMessageOf(reply: HttpReply): string {
  const body = jsonObjectOf(reply) ?? {};
  const message = [body, ...Object.values(body).filter(isObject)].find((part) => part.message)?.message;
  return typeof message === 'string' ? message : reply.text;
}
