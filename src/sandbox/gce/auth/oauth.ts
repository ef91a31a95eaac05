/** The two form-encoded token endpoints: a signed assertion, and the exchange of an outside token. */
import { decodeJwt, decodeProtectedHeader, errors } from 'jose';
import { verifyJwt } from '../../simulator/jwt.ts';
import { header, type Reply, type Service, type ServiceRequest } from '../../simulator/service.ts';
import type { Cloud } from '../cloud.ts';
import { audienceOf, SCOPE_PREFIX, type Grant } from './tokens.ts';

const AUDIENCE = 'https://oauth2.googleapis.com/token';
const TOKEN_TYPE = 'urn:ietf:params:oauth:token-type:';
const MAX_ASSERTION_S = 3900;
const CLOCK_SKEW_S = 300;

const BAD_TIMES =
  'Invalid JWT: Token must be a short-lived token (60 minutes) and in a reasonable timeframe. ' +
  'Check your iat and exp values in the JWT claim.';

function refusal(error: string, description: string, status = 400): Reply {
  return { status, body: { error, error_description: description } };
}

function formOf(request: ServiceRequest): URLSearchParams {
  const isForm = header(request, 'content-type')?.includes('urlencoded');
  return new URLSearchParams(isForm ? request.bytes.toString() : '');
}

function endpoint(name: string, mount: string, grantType: string, answer: Service['handle']): Service {
  return {
    name,
    mounts: [mount],
    errorReply: (status, message) =>
      refusal(status < 500 ? 'invalid_request' : 'internal_failure', message, status),
    handle(request) {
      if (request.method !== 'POST' || request.path !== '/')
        return { status: 404, body: '<h1>Not Found</h1>' };
      const given = formOf(request).get('grant_type') ?? '';
      if (given === `urn:ietf:params:oauth:grant-type:${grantType}`) return answer(request);
      return refusal('unsupported_grant_type', `Invalid grant_type: ${given}`);
    },
  };
}

function issue(cloud: Cloud, grant: Omit<Grant, 'scopes'>, scope: unknown, more: object = {}): Reply {
  const scopes = typeof scope === 'string' ? scope.split(' ') : [''];
  if (!scopes.every((each) => each.startsWith(SCOPE_PREFIX))) {
    return refusal('invalid_scope', 'Invalid OAuth scope or ID token audience provided.');
  }
  const { tokenTtlMs } = cloud.settings;
  const token = cloud.tokens.issue({ ...grant, scopes }, tokenTtlMs);
  return {
    status: 200,
    body: { access_token: token, expires_in: Math.floor(tokenTtlMs / 1000), token_type: 'Bearer', ...more },
  };
}

function readAssertion(cloud: Cloud, request: ServiceRequest) {
  const jwt = formOf(request).get('assertion') ?? '';
  try {
    const { iss } = decodeJwt(jwt);
    const project = cloud.findProject(({ serviceAccounts }) => serviceAccounts.operator === iss);
    return { jwt, project, kid: decodeProtectedHeader(jwt).kid };
  } catch {
    return undefined;
  }
}

export function oauth(cloud: Cloud): Service {
  const service = endpoint('oauth', '/token', 'jwt-bearer', async (request) => {
    const assertion = readAssertion(cloud, request);
    if (!assertion) return refusal('invalid_request', 'Bad Request');
    const { jwt, project, kid } = assertion;
    if (!project) return refusal('invalid_grant', 'Invalid grant: account not found');
    const claims = await verifyJwt(jwt, {
      algorithms: ['RS256'],
      audience: AUDIENCE,
      requiredClaims: ['iat', 'exp'],
      maxTokenAge: MAX_ASSERTION_S,
      clockTolerance: CLOCK_SKEW_S,
      currentDate: new Date(cloud.clock.now()),
    });
    if (claims instanceof errors.JOSEError) return refusal('invalid_grant', complaint(claims));
    if (kid !== undefined && kid !== project.keyId) return refusal('invalid_grant', 'Invalid JWT Signature.');
    if (Number(claims.exp) - Number(claims.iat) > MAX_ASSERTION_S) return refusal('invalid_grant', BAD_TIMES);
    if (claims.sub !== undefined && claims.sub !== claims.iss) {
      return refusal(
        'unauthorized_client',
        'Client is unauthorized to retrieve access tokens using this method.',
        401,
      );
    }
    return issue(cloud, { project, isFederated: false }, claims.scope);
  });
  return { ...service, projectOf: (request) => readAssertion(cloud, request)?.project?.name };
}

function complaint(error: errors.JOSEError): string {
  if (!('claim' in error)) return 'Invalid JWT Signature.';
  return error.claim === 'aud' ? 'Invalid JWT: Failed audience check.' : BAD_TIMES;
}

export function sts(cloud: Cloud): Service {
  const poolOf = (form: URLSearchParams) =>
    cloud.findProject((project) => audienceOf(project) === form.get('audience'));
  const service = endpoint('sts', '/v1/token', 'token-exchange', (request) => {
    const form = formOf(request);
    const project = poolOf(form);
    if (form.get('requested_token_type') !== `${TOKEN_TYPE}access_token`) {
      return refusal('invalid_request', 'Invalid value for "requested_token_type".');
    }
    if (![`${TOKEN_TYPE}jwt`, `${TOKEN_TYPE}id_token`].includes(form.get('subject_token_type') ?? '')) {
      return refusal('invalid_request', 'Invalid value for "subject_token_type".');
    }
    if (!project) {
      return refusal(
        'invalid_target',
        'The target service indicated by the "audience" parameters is invalid.',
      );
    }
    if (!cloud.tokens.isSubjectFor(project, form.get('subject_token') ?? '')) {
      return refusal('invalid_grant', 'The subject token is stale, or was not issued for this audience.');
    }
    return issue(cloud, { project, isFederated: true }, form.get('scope'), {
      issued_token_type: `${TOKEN_TYPE}access_token`,
    });
  });
  return { ...service, projectOf: (request) => poolOf(formOf(request))?.name };
}
