import type { HttpClient, HttpReply } from '../../../http/client.ts';
import { CloudError } from '../../../plan/errors.ts';
import type { Clock } from '../../../runtime/clock.ts';
import { isObject } from '../../../runtime/objects.ts';
import type { Grant } from '../../shared/token-cache.ts';
import { callCloud, jsonObjectOf, looseMessageOf, retryAfterMs, safeText } from '../../shared/transport.ts';
import type { Auth } from './auth-settings.ts';
import { Catalog } from './catalog.ts';
import type { LoginConfig } from './clouds-yaml.ts';
import { requestIdOf } from './replies.ts';
import { badCredentials } from './secret-files.ts';
import { TRUST_ADVICE } from './services.ts';
import { tokensUrl } from './urls.ts';

export interface Session {
  token: string;
  projectId: string;
  catalog: Catalog;
}

/** For a token whose times make no sense. If it ends sooner, a 401 tells us. */
const ASSUMED_LIFETIME_MS = 30 * 60_000;

/** Keystone gives one and the same refusal whatever is wrong, so we say where to look. */
const REFUSAL_ADVICE: Record<Auth['method'], string> = {
  password:
    'Check the user name, password, project and their domains in the Secret, and that the user has a role in the project.',
  token: 'The token in the Secret may have expired; an application credential lasts longer.',
  application_credential:
    'Check the application credential in the Secret: it may be mistyped, expired or deleted.',
};

export async function logIn(http: HttpClient, config: LoginConfig, clock: Clock): Promise<Grant<Session>> {
  const url = tokensUrl(config.authUrl);
  const reply = await callCloud(
    http,
    {
      method: 'POST',
      url,
      headers: { accept: 'application/json', 'content-type': 'application/json' },
      body: JSON.stringify({ auth: loginRequest(config.auth) }),
    },
    { name: 'Keystone', trustAdvice: TRUST_ADVICE, harmless: true },
  );

  const token = reply.headers['x-subject-token'];
  const details = jsonObjectOf(reply)?.token;
  if (reply.status >= 300 || !token || !isObject(details))
    throw loginError(url, config.auth, reply, clock.wall());

  // Nova answers a token that has no project with an empty list, which would look as if every VM were gone.
  const projectId = isObject(details.project) ? details.project.id : undefined;
  if (typeof projectId !== 'string' || projectId === '') {
    throw badCredentials(
      'The login worked, but is for no project. Add "project_id", or "project_name" and its domain, under "auth" in clouds.yaml.',
    );
  }
  const issuedAt = Date.parse(String(details.issued_at)) || clock.wall();
  const lifetimeMs = Date.parse(String(details.expires_at)) - issuedAt;
  return {
    token: { token, projectId, catalog: new Catalog(config, details.catalog) },
    lifetimeMs: lifetimeMs > 0 ? lifetimeMs : ASSUMED_LIFETIME_MS,
  };
}

function loginRequest(auth: Auth): object {
  const identity = (proof: object) => ({ methods: [auth.method], [auth.method]: proof });
  switch (auth.method) {
    case 'password':
      return { identity: identity({ user: { ...auth.user, password: auth.secret } }), scope: auth.scope };
    case 'token':
      return { identity: identity({ id: auth.secret }), scope: auth.scope };
    case 'application_credential':
      return { identity: identity({ ...auth.credential, secret: auth.secret }) };
  }
}

function loginError(url: string, auth: Auth, reply: HttpReply, now: number): CloudError {
  const { status } = reply;
  const details = { requestId: requestIdOf(reply), retryAfterMs: retryAfterMs(reply, now) };
  // A success that we could not use may still hold a token, so it is not quoted.
  const words = status < 300 ? '' : safeText(looseMessageOf(reply), [auth.secret]).replace(/\.$/, '');
  const answer = words ? `${status}: ${words}` : String(status);

  if (reply.headers['openstack-auth-receipt']) {
    const message = 'Keystone asks this user for a second factor. Use an application credential instead.';
    return new CloudError('credentials', message, details);
  }
  // A deleted application credential and an expired token are a 404.
  const isOwn = isObject(jsonObjectOf(reply)?.error) && !words.startsWith('The resource could not be found');
  if (status === 401 || (isOwn && [400, 403, 404].includes(status))) {
    return new CloudError(
      'credentials',
      `Keystone refused the login (${answer}). ${REFUSAL_ADVICE[auth.method]}`,
      details,
    );
  }
  if (status === 429) return new CloudError('throttled', `Keystone is limiting logins (${answer}).`, details);
  const message =
    status >= 500
      ? `Keystone at ${url} is failing (${answer}). If that lasts, tell the cloud's admin.`
      : `${url} does not answer as Keystone does (${answer}). Check "auth_url" in clouds.yaml.`;
  return new CloudError('unavailable', message, details);
}
