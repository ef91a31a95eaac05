/** The two ways to a service account's token that need no key: impersonation, and GKE's metadata server. */
import { header, isRecord, type Reply, type Service } from '../../simulator/service.ts';
import type { Cloud } from '../cloud.ts';
import { hasScope, SCOPE_PREFIX } from './tokens.ts';

export const METADATA_TOKEN_PATH = '/instance/service-accounts/default/token';

const STATUS_NAMES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
};

function rpcError(status: number, message: string): Reply {
  return {
    status,
    body: { error: { code: status, message, status: STATUS_NAMES[status] ?? 'UNAVAILABLE' } },
  };
}

export function iamCredentials(cloud: Cloud): Service {
  return {
    name: 'iamcredentials',
    mounts: ['/v1/projects/-/serviceAccounts'],
    errorReply: rpcError,
    projectOf: (request) => cloud.tokens.grantOf(request)?.project.name,
    handle(request) {
      const email = /^\/([^/]+):generateAccessToken$/.exec(request.path.replace('%40', '@'))?.[1];
      if (request.method !== 'POST' || email === undefined) return rpcError(404, 'Method not found.');
      const grant = cloud.tokens.grantOf(request);
      if (!grant) return rpcError(401, 'Request had invalid authentication credentials.');
      if (!hasScope(grant, 'cloud-platform', 'iam'))
        return rpcError(403, 'Request had insufficient authentication scopes.');
      const { project } = grant;
      if (!grant.isFederated || email !== project.serviceAccounts.operator) {
        return rpcError(
          403,
          "Permission 'iam.serviceAccounts.getAccessToken' denied on resource (or it may not exist).",
        );
      }
      const { scope, lifetime = '3600s', delegates, ...unknown } = isRecord(request.body) ? request.body : {};
      const [stray] = Object.keys(unknown);
      if (stray)
        return rpcError(400, `Invalid JSON payload received. Unknown name "${stray}": Cannot find field.`);
      if (!Array.isArray(scope) || scope.length === 0) return rpcError(400, 'Scope required.');
      const seconds = typeof lifetime === 'string' ? Number(/^(\d+)s$/.exec(lifetime)?.[1]) : NaN;
      if (!(seconds <= 3600)) return rpcError(400, 'The lifetime must be a duration of at most 3600s.');
      const ttlMs = Math.min(seconds * 1000, cloud.settings.tokenTtlMs);
      const accessToken = cloud.tokens.issue(
        { project, scopes: scope.map(String), isFederated: false },
        ttlMs,
      );
      const expireTime = new Date(cloud.clock.now() + ttlMs).toISOString().replace(/\.\d+/, '');
      return { status: 200, body: { accessToken, expireTime } };
    },
  };
}

export function metadataServer(cloud: Cloud): Service {
  const headers = { 'Metadata-Flavor': 'Google' };
  const errorReply = (status: number, message: string): Reply => ({
    status,
    headers: { ...headers, 'Content-Type': 'text/plain' },
    body: `${message}\n`,
  });
  return {
    name: 'metadata',
    mounts: ['/computeMetadata/v1'],
    errorReply,
    projectOf: () => cloud.settings.metadataProject,
    handle(request) {
      if (header(request, 'metadata-flavor') !== 'Google') {
        return errorReply(403, 'Missing required header "Metadata-Flavor": "Google"');
      }
      const { metadataProject, tokenTtlMs } = cloud.settings;
      const project = cloud.projects.get(metadataProject);
      if (!project || request.method !== 'GET' || request.path !== METADATA_TOKEN_PATH)
        return errorReply(404, 'Not Found');
      const scopes = request.query.get('scopes')?.split(',') ?? [`${SCOPE_PREFIX}cloud-platform`];
      const token = cloud.tokens.issue({ project, scopes, isFederated: false }, tokenTtlMs);
      const body = { access_token: token, expires_in: Math.floor(tokenTtlMs / 1000), token_type: 'Bearer' };
      return { status: 200, headers, body };
    },
  };
}
