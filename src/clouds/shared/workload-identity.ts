/** Logging in as the operator's own Pod. That identity is the operator's, so tenants get it only by its leave. */
import { readFile } from 'node:fs/promises';
import type { AccountSpec } from '../../api/account.ts';
import { HttpClient, type HttpSettings } from '../../http/client.ts';
import { CloudError } from '../../plan/errors.ts';
import type { Grant } from './token-cache.ts';
import { formPost, oauthGrant } from './token-calls.ts';

export interface WorkloadIdentitySettings {
  namespaces: string[];
  tokenFile: string;
}

/** Reads the file afresh each time, since the kubelet replaces it. */
export type ReadPodToken = () => Promise<string>;

/** Throws if the account asks for a workload identity, and its namespace may not have it. */
export function podTokenReader(
  account: AccountSpec,
  namespace: string,
  settings?: WorkloadIdentitySettings,
): ReadPodToken {
  const { namespaces = [], tokenFile = '' } = settings ?? {};
  if (account.credentials.workloadIdentity && !namespaces.includes(namespace)) {
    const advice = "Use secretRef, or add it to the operator's --workload-identity-namespaces.";
    throw new CloudError(
      'credentials',
      `The namespace ${namespace} may not use workload identity. ${advice}`,
    );
  }
  return async () => {
    const token = (await readFile(tokenFile, 'utf8').catch(() => '')).trim();
    if (token !== '') return token;
    throw new CloudError(
      'credentials',
      `The operator has no token at ${tokenFile}. Mount a projected service account token there.`,
    );
  };
}

/** `problem` begins with the name of a field. */
export function badIdentity(problem: string): CloudError {
  return new CloudError('credentials', `spec.credentials.workloadIdentity.${problem}`);
}

/** RFC 8693. `form` has what the cloud wants besides: the audience, the token's type, a scope. */
export function federatedGrant(
  http: HttpClient,
  service: string,
  url: string,
  podToken: string,
  form: Record<string, string>,
  now: number,
): Promise<Grant<string>> {
  const exchange = formPost(url, {
    grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
    requested_token_type: 'urn:ietf:params:oauth:token-type:access_token',
    subject_token: podToken,
    ...form,
  });
  return oauthGrant(http, { ...exchange, service, secrets: [podToken] }, now);
}

/** The one call that may go to a link-local address. It has a client of its own, which no proxy serves. */
export async function metadataGrant(settings: HttpSettings, url: string): Promise<Grant<string>> {
  const policy = { allowLoopback: settings.policy.allowLoopback, allowMetadata: true };
  const http = new HttpClient({ ...settings, policy, proxy: {} });
  try {
    const headers = { 'metadata-flavor': 'Google' };
    return await oauthGrant(
      http,
      { method: 'GET', url, headers, service: 'The metadata server', secrets: [] },
      settings.clock.wall(),
    );
  } finally {
    await http.close();
  }
}
