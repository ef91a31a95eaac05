import type { Cloud } from '../cloud.ts';
import { refuse, UNAUTHORIZED } from '../errors.ts';
import { sameText } from '../formats.ts';
import { anything, either, list, nullable, object, oneOf, text, type Checked } from '../schema.ts';
import type { ApplicationCredential, Directory, Project, Token, User } from './directory.ts';

export const DOMAIN = { id: 'default', name: 'Default' };

const OPEN = { open: true };
const names = { id: text(), name: text() };
const inDomain = { ...names, domain: object({}, names, OPEN) };
const reference = object({}, inDomain, OPEN);
const identity = object(
  { methods: list(text()) },
  {
    password: object({}, { user: object({}, { ...inDomain, password: text() }, OPEN) }, OPEN),
    token: object({ id: text() }, {}, OPEN),
    application_credential: object({}, { ...names, secret: text(), user: reference }, OPEN),
  },
  OPEN,
);
const scope = either(oneOf('unscoped'), object({}, { project: reference, domain: anything }, OPEN));
const loginBody = object({ auth: object({ identity }, { scope: nullable(scope) }, OPEN) }, {}, OPEN);

type Reference = Checked<typeof reference>;
type Identity = Checked<typeof identity>;

interface Proof {
  user: User;
  credential?: ApplicationCredential;
  earlier?: Token;
}

export function logIn({ directory, clock, settings }: Cloud, body: unknown): Token {
  const { auth } = loginBody(body ?? null, { version: 0 });
  const asked = auth.scope === 'unscoped' ? undefined : auth.scope;
  const { user, credential, earlier } = prove(directory, auth.identity);
  if (credential && asked) {
    refuse(
      401,
      'Error authenticating with application credential: Application credentials cannot request a scope.',
    );
  }
  if (asked && (!asked.project || !refersTo(asked.project, user.project, 'project')))
    refuse(401, UNAUTHORIZED);
  return directory.issue({
    user,
    credential,
    project: (asked ?? credential) ? user.project : undefined,
    methods: [...new Set([...auth.identity.methods, ...(earlier?.methods ?? [])])],
    expiresAtMs: earlier?.expiresAtMs ?? clock.now() + settings.tokenTtlMs,
  });
}

/** The project of whoever a login claims to be, right or wrong. */
export function claimedProject(directory: Directory, body: unknown): Project | undefined {
  try {
    const claim = loginBody(body, { version: 0 }).auth.identity;
    const named = claim.password?.user ?? claim.application_credential?.user;
    if (named) return findUser(directory, named).project;
    const proof =
      directory.credentials.get(claim.application_credential?.id ?? '') ??
      directory.validToken(claim.token?.id);
    return proof?.user.project;
  } catch {
    return undefined;
  }
}

function prove(directory: Directory, claim: Identity): Proof {
  const [method = ''] = claim.methods;
  if (!Object.hasOwn(claim, method)) missing(method, 'identity');
  if (method === 'password') {
    const named = claim.password?.user ?? missing('user', 'password');
    const user = findUser(directory, named);
    return user.password === named.password ? { user } : refuse(401, UNAUTHORIZED);
  }
  if (method === 'token') {
    const earlier = directory.validToken(claim.token?.id) ?? refuse(404, 'Could not recognize Fernet token');
    return { user: earlier.user, earlier };
  }
  if (method !== 'application_credential')
    refuse(401, 'Attempted to authenticate with an unsupported method.');
  const credential = findCredential(directory, claim.application_credential ?? {});
  if (credential.secret !== claim.application_credential?.secret) refuse(401, UNAUTHORIZED);
  return { user: credential.user, credential };
}

function findCredential(
  directory: Directory,
  { id, name, user }: NonNullable<Identity['application_credential']>,
) {
  if (id)
    return directory.credentials.get(id) ?? refuse(404, `Could not find Application Credential: ${id}.`);
  if (!name) missing('id or name', 'application credential');
  const owner = findUser(directory, user ?? missing('user', 'application credential'));
  const found = [...directory.credentials.values()].find((each) => each.user === owner && each.name === name);
  return found ?? refuse(401, UNAUTHORIZED);
}

function findUser(directory: Directory, named: Reference): User {
  return (
    [...directory.users.values()].find((user) => refersTo(named, user, 'user')) ?? refuse(401, UNAUTHORIZED)
  );
}

/** A name wins over an id, as it does in Keystone. */
function refersTo(
  { id, name, domain }: Reference,
  target: { id: string; name: string },
  kind: string,
): boolean {
  if (!name) return (id ?? missing('id or name', kind)) === target.id;
  if (!domain) missing('domain', kind);
  const inDefault = domain.name
    ? sameText(domain.name, DOMAIN.name)
    : sameText(domain.id ?? missing('id or name', 'domain'), DOMAIN.id);
  return inDefault && sameText(name, target.name);
}

function missing(attribute: string, target: string): never {
  refuse(
    400,
    `Expecting to find ${attribute} in ${target}. The server could not comply with the request since it is ` +
      'either malformed or otherwise incorrect. The client is assumed to be in error.',
  );
}
