import type { HttpReply } from '../../../http/client.ts';
import { type CloudErrorKind } from '../../../plan/errors.ts';
import { isObject } from '../../../runtime/objects.ts';
import type { RestSettings } from '../../shared/rest-client.ts';
import { type Service } from './services.ts';

/** An error in the service's own format, as opposed to a proxy's page. */
interface OwnError {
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

function kindOf(status: number, { type, message }: OwnError, waitMs: number | undefined): CloudErrorKind {
  switch (status) {
    case 401:
      return 'credentials';
    case 403:
      return NOVA_QUOTA.test(message) && !/^Policy/.test(message) ? 'quota' : 'forbidden';
    case 404:
      return 'notFound';
    case 409:
      return type === 'OverQuota' ? 'quota' : 'conflict';
    case 413:
      // Before 429 existed, rate limits were a 413 too.
      return waitMs ? 'throttled' : 'quota';
    case 429:
      return 'throttled';
    default:
      // A 501 means that the hypervisor cannot do it, so trying again will not help.
      return status < 500 || status === 501 ? 'invalid' : 'unavailable';
  }
}

function ownErrorIn(service: Service, status: number, body: Record<string, unknown>): OwnError | undefined {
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
  if (status === 404 && type !== 'itemNotFound') return undefined;
  return typeof detail.message === 'string' ? { type, message: detail.message } : undefined;
}

export function faultsOf(service: Service): RestSettings['faultOf'] {
  return (status, body, waitMs) => {
    const error = ownErrorIn(service, status, body);
    if (!error || (status === 404 && NO_SUCH_ROUTE.test(error.message))) return undefined;
    return { kind: kindOf(status, error, waitMs), message: error.message };
  };
}
