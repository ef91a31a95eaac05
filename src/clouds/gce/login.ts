/** The three ways to a token: a service account's key, federation, and GKE's metadata server. */
import type { WorkloadIdentity } from '../../api/account.ts';
import type { HttpClient, HttpSettings } from '../../http/client.ts';
import { CloudError } from '../../plan/errors.ts';
import type { CloudSettings } from '../shared/adapter.ts';
import { assertionGrant, signAssertion } from '../shared/assertions.ts';
import { checkApiVersion, endpointsOf } from '../shared/endpoints.ts';
import { badKeyFile, privateKeyIn, readKeyFile, textIn, type KeyFile } from '../shared/key-file.ts';
import type { LogIn } from '../shared/token-api.ts';
import { jsonGrant } from '../shared/token-calls.ts';
import { badIdentity, federatedGrant, metadataGrant } from '../shared/workload-identity.ts';
import { isPath } from './paths.ts';

const ENDPOINTS = {
  compute: 'https://compute.googleapis.com/compute/v1',
  token: 'https://oauth2.googleapis.com/token',
  federation: 'https://sts.googleapis.com/v1/token',
  impersonation: 'https://iamcredentials.googleapis.com/v1',
  metadata: 'http://metadata.google.internal/computeMetadata/v1/instance/service-accounts/default/token',
};

const COMPUTE_SCOPE = 'https://www.googleapis.com/auth/compute';
/** Impersonation takes no narrower one. */
const PLATFORM_SCOPE = 'https://www.googleapis.com/auth/cloud-platform';
const LIFETIME_S = 3600;

type Endpoints = typeof ENDPOINTS;

export interface Access {
  project: string;
  /** The root of the v1 API. */
  computeUrl: string;
  logIn: LogIn;
}

function checkKind(file: KeyFile): void {
  const { type } = file.fields;
  if (type === 'service_account') return;
  if (type === 'external_account') {
    throw badKeyFile(
      file,
      'is a federation config, not a key. Use spec.credentials.workloadIdentity instead.',
    );
  }
  const what =
    type === 'authorized_user' ? "holds a user's gcloud login" : 'has no "type": "service_account"';
  throw badKeyFile(file, `${what}. Use the JSON key of a Google service account.`);
}

/** The file's own `token_uri` is never used: it comes from a tenant. */
function withKey(file: KeyFile, endpoints: Endpoints, { clock }: HttpSettings): LogIn {
  checkKind(file);
  const claims = { iss: textIn(file, 'client_email'), aud: ENDPOINTS.token, scope: COMPUTE_SCOPE };
  const key = privateKeyIn(file, 'private_key');
  const { private_key_id: keyId } = file.fields;
  const kid = typeof keyId === 'string' ? keyId : undefined;

  return async (http) => {
    const assertion = await signAssertion({ key, alg: 'RS256', kid }, claims, clock.wall());
    return assertionGrant(http, "Google's token service", endpoints.token, assertion, clock.wall());
  };
}

function impersonate(http: HttpClient, root: string, email: string, token: string, now: number) {
  const call = {
    service: "Google's IAM credentials service",
    url: `${root}/projects/-/serviceAccounts/${email}:generateAccessToken`,
    headers: { authorization: `Bearer ${token}` },
    body: { scope: [COMPUTE_SCOPE], lifetime: `${LIFETIME_S}s` },
    secrets: [token],
  };
  return jsonGrant(http, call, { token: 'accessToken', expiry: 'expireTime' }, now);
}

function withIdentity(
  { source, audience, serviceAccount }: WorkloadIdentity,
  endpoints: Endpoints,
  { http: settings, readPodToken }: CloudSettings,
): LogIn {
  if (source === 'MetadataServer') return () => metadataGrant(settings, endpoints.metadata);
  if (audience === undefined)
    throw badIdentity("audience is needed on GCE: the full name of the pool's provider.");
  if (serviceAccount !== undefined && !/^[-\w.]+@[-\w.]+$/.test(serviceAccount)) {
    throw badIdentity("serviceAccount must be the service account's e-mail address.");
  }

  const form = {
    audience,
    scope: PLATFORM_SCOPE,
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
  };
  return async (http) => {
    const now = settings.clock.wall();
    const grant = await federatedGrant(
      http,
      "Google's STS",
      endpoints.federation,
      await readPodToken(),
      form,
      now,
    );
    if (serviceAccount === undefined) return grant;
    return impersonate(http, endpoints.impersonation, serviceAccount, grant.token, now);
  };
}

export function accessOf(settings: CloudSettings): Access {
  const { account, secret, http } = settings;
  const endpoints = endpointsOf(account, ENDPOINTS, ['googleapis.com'], http.policy);
  const computeUrl = endpoints.compute;
  checkApiVersion(computeUrl, ENDPOINTS.compute);
  const { workloadIdentity, secretRef } = account.credentials;
  if (workloadIdentity) {
    if (!account.project)
      throw new CloudError('credentials', 'spec.project is needed with a workload identity.');
    const logIn = withIdentity(workloadIdentity, endpoints, settings);
    return { project: account.project, computeUrl, logIn };
  }
  const file = readKeyFile(secret, secretRef?.key);
  const logIn = withKey(file, endpoints, http);
  const project = account.project ?? textIn(file, 'project_id');
  if (!isPath(`projects/${project}/global`))
    throw badKeyFile(file, 'has a "project_id" that no project can have.');
  return { project, computeUrl, logIn };
}
