import { createHash, randomUUID } from 'node:crypto';
import { createRouter } from '../../simulator/router.ts';
import { header, type Reply, type Service, type ServiceRequest } from '../../simulator/service.ts';
import { INTERNAL_PREFIX, NO_CONTENT, ok } from '../call.ts';
import type { Cloud } from '../cloud.ts';
import { ApiError, htmlError, keystoneError, refuse, UNAUTHORIZED } from '../errors.ts';
import { object, SchemaError, text, wrapped } from '../schema.ts';
import type { Project, Token } from './directory.ts';
import { claimedProject, DOMAIN, logIn } from './login.ts';

export const REGION = 'RegionOne';

const newCredential = wrapped(
  'application_credential',
  object({ name: text() }, { secret: text() }, { open: true }),
);

export function keystone(cloud: Cloud): Service {
  const { directory } = cloud;
  const callerOf = (request: ServiceRequest) =>
    directory.validToken(header(request, 'x-auth-token')) ?? refuse(401, UNAUTHORIZED);

  function subjectOf(request: ServiceRequest): Token {
    callerOf(request);
    return (
      directory.validToken(header(request, 'x-subject-token')) ?? refuse(404, 'Failed to validate token')
    );
  }

  function selfOf(request: ServiceRequest, userId: string) {
    const { user } = callerOf(request);
    return user.id === userId ? user : refuse(403, 'You are not authorized to perform the requested action.');
  }

  const route = createRouter<ServiceRequest>({
    'GET /': (request) => ({ status: 300, body: { versions: { values: [versionView(request)] } } }),
    'GET /v3': (request) => ok({ version: versionView(request) }),
    'POST /v3/auth/tokens': (request) => tokenReply(201, request, logIn(cloud, request.body)),
    'GET /v3/auth/tokens': (request) => tokenReply(200, request, subjectOf(request)),
    'DELETE /v3/auth/tokens': (request) => {
      const subject = subjectOf(request);
      directory.revoke((token) => token === subject);
      return NO_CONTENT;
    },
    'POST /v3/users/:user/application_credentials': (request, userId) => {
      const user = selfOf(request, userId);
      const wanted = newCredential(request.body ?? null, { version: 0 });
      const { id, name, secret } = directory.addCredential(user, wanted.name, wanted.secret);
      return {
        status: 201,
        body: { application_credential: { id, name, secret, project_id: user.project.id } },
      };
    },
    'DELETE /v3/users/:user/application_credentials/:id': (request, userId, id) => {
      if (directory.credentials.get(id)?.user !== selfOf(request, userId)) {
        refuse(404, `Could not find Application Credential: ${id}.`);
      }
      directory.deleteCredential(id);
      return NO_CONTENT;
    },
  });

  function answer(request: ServiceRequest): Reply {
    try {
      const reply = route(request.method, request.path, request);
      return reply ?? htmlError(404, 'The requested URL was not found on the server.');
    } catch (error) {
      if (error instanceof ApiError) return keystoneError(error.status, error.message);
      if (!(error instanceof SchemaError)) throw error;
      return keystoneError(400, `Invalid input for field '${error.field ?? 'auth'}': ${error.problem}`);
    }
  }

  return {
    name: 'identity',
    mounts: ['/identity', `${INTERNAL_PREFIX}/identity`],
    projectOf: (request) => claimedProject(directory, request.body)?.name,
    errorReply: keystoneError,
    handle(request) {
      const reply = answer(request);
      return { ...reply, headers: { ...reply.headers, 'X-OpenStack-Request-Id': `req-${randomUUID()}` } };
    },
  };
}

function versionView({ root }: ServiceRequest) {
  return {
    id: 'v3.14',
    status: 'stable',
    updated: '2020-04-07T00:00:00Z',
    links: [{ rel: 'self', href: `${root}/v3/` }],
    'media-types': [{ base: 'application/json', type: 'application/vnd.openstack.identity-v3+json' }],
  };
}

const stableId = (name: string) => createHash('md5').update(name).digest('hex');
const tokenTime = (timeMs: number) => new Date(timeMs).toISOString().replace('Z', '000Z');

function tokenReply(status: number, request: ServiceRequest, token: Token): Reply {
  const { user, project, credential } = token;
  const view = {
    methods: token.methods,
    user: { domain: DOMAIN, id: user.id, name: user.name, password_expires_at: null },
    audit_ids: [stableId(token.id).slice(0, 22)],
    expires_at: tokenTime(token.expiresAtMs),
    issued_at: tokenTime(token.issuedAtMs),
    ...(project && {
      project: { domain: DOMAIN, id: project.id, name: project.name },
      is_domain: false,
      roles: ['member', 'reader'].map((name) => ({ id: stableId(name), name })),
      catalog: request.query.has('nocatalog') ? undefined : catalog(new URL(request.root).origin, project),
    }),
    ...(credential && {
      application_credential: { id: credential.id, name: credential.name, restricted: true },
    }),
  };
  return { status, headers: { 'X-Subject-Token': token.id }, body: { token: view } };
}

function catalog(origin: string, project: Project) {
  const services = [
    ['identity', 'keystone', '/identity/v3'],
    ['network', 'neutron', '/network'],
    ['volumev3', 'cinderv3', `/volume/v3/${project.id}`],
    ['image', 'glance', '/image'],
    ['compute', 'nova', '/compute/v2.1'],
  ] as const;
  return services.map(([type, name, path]) => ({
    id: stableId(type),
    type,
    name,
    endpoints: Object.entries({ internal: INTERNAL_PREFIX, public: '' }).map(([side, prefix]) => ({
      id: stableId(type + side),
      interface: side,
      region_id: REGION,
      region: REGION,
      url: origin + prefix + path,
    })),
  }));
}
