import { header, type Reply, type Service, type ServiceRequest } from '../simulator/service.ts';
import type { Cloud } from './cloud.ts';
import { ApiError, keystoneError, refuse, UNAUTHORIZED } from './errors.ts';
import { SchemaError, type Check } from './schema.ts';

/** An authenticated request. */
export interface Call {
  cloud: Cloud;
  request: ServiceRequest;
  requestId: string;
  userId: string;
  /** Empty for an unscoped token, which therefore owns nothing. */
  projectId: string;
  /** The minor number of the microversion, in the services that have them. */
  version: number;
}

interface ServiceDefinition {
  name: string;
  mount: string;
  /** Answers the requests that need no token. */
  discover: (request: ServiceRequest) => Reply | undefined;
  handle: (call: Call) => Reply;
  render: (error: ApiError, request: ServiceRequest) => Reply;
  explain?: (error: SchemaError) => string;
}

/** The internal interface is the same service under another prefix, so the log shows which one was used. */
export const INTERNAL_PREFIX = '/internal';

/** Puts a service behind what all but Keystone share: the token check, request ids and error envelopes. */
export function protectedService(cloud: Cloud, definition: ServiceDefinition): Service {
  const tokenOf = (request: ServiceRequest) => cloud.directory.validToken(header(request, 'x-auth-token'));
  const render = (error: ApiError, request: ServiceRequest) =>
    error.status === 401 ? keystoneError(401, UNAUTHORIZED) : definition.render(error, request);

  function answer(request: ServiceRequest, requestId: string): Reply {
    try {
      const discovered = request.method === 'GET' ? definition.discover(request) : undefined;
      if (discovered) return discovered;
      const { user, project } = tokenOf(request) ?? refuse(401, UNAUTHORIZED);
      if (!project && request.method !== 'GET') refuse(403, "Policy doesn't allow this to be performed.");
      const projectId = project?.id ?? '';
      return definition.handle({ cloud, request, requestId, userId: user.id, projectId, version: 0 });
    } catch (error) {
      if (error instanceof ApiError) return render(error, request);
      if (!(error instanceof SchemaError)) throw error;
      return render(new ApiError(400, definition.explain?.(error) ?? error.message), request);
    }
  }

  return {
    name: definition.name,
    mounts: [definition.mount, INTERNAL_PREFIX + definition.mount],
    projectOf: (request) => tokenOf(request)?.project?.name,
    errorReply: (status, message, request) => render(new ApiError(status, message), request),
    handle(request) {
      const requestId = `req-${cloud.ids.uuid(`${request.method} request`)}`;
      const reply = answer(request, requestId);
      return { ...reply, headers: { ...reply.headers, 'X-OpenStack-Request-Id': requestId } };
    },
  };
}

export function readBody<T>({ request, version }: Call, check: Check<T>): T {
  if (request.body === undefined && request.bytes.length > 0) refuse(400, 'Malformed request body');
  return check(request.body ?? null, { version });
}

/** The minor number that `asked` stands for, given the service's range. */
export function negotiateVersion(asked: string | undefined, oldest: string, newest: string): number {
  const text = asked === 'latest' ? newest : (asked ?? oldest);
  if (!/^[1-9]\d*\.(0|[1-9]\d*)$/.test(text)) {
    refuse(400, `API Version String ${text} is of invalid format. Must be of format MajorNum.MinorNum.`);
  }
  const minor = (version: string) => Number(version.split('.')[1]);
  if (parseInt(text) !== parseInt(oldest) || minor(text) < minor(oldest) || minor(text) > minor(newest)) {
    refuse(
      406,
      `Version ${text} is not supported by the API. Minimum is ${oldest} and maximum is ${newest}.`,
    );
  }
  return minor(text);
}

/** The version that `OpenStack-API-Version` names for a service. */
export function askedVersion(request: ServiceRequest, serviceType: string): string | undefined {
  const entries = (header(request, 'openstack-api-version') ?? '').split(',');
  return entries.map((entry) => entry.trim().split(/\s+/)).findLast(([type]) => type === serviceType)?.[1];
}

export const ok = (body: unknown): Reply => ({ status: 200, body });
export const ACCEPTED: Reply = { status: 202 };
export const NO_CONTENT: Reply = { status: 204 };
