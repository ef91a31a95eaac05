import type { CloudEntry } from './cloud-entry.ts';

type Domain = { id: string } | { name: string };
/** A user or a project, as Keystone takes it. */
type Named = { id: string } | { name: string; domain: Domain };

export type Scope = { project: Named } | { 'OS-TRUST:trust': { id: string } };

export type Auth =
  | { method: 'password'; user: Named; secret: string; scope?: Scope }
  | { method: 'token'; secret: string; scope?: Scope }
  // An application credential is bound to its project, and Keystone refuses it with any scope.
  | {
      method: 'application_credential';
      credential: { id: string } | { name: string; user: Named };
      secret: string;
    };

export function readAuth(entry: CloudEntry): Auth {
  const type = entry.text('auth_type', 'auth_plugin') ?? impliedType(entry);
  switch (type) {
    case 'password':
    case 'v3password':
      return {
        method: 'password',
        user: readUser(entry),
        secret: readPassword(entry),
        scope: readScope(entry),
      };
    case 'token':
    case 'v3token':
      return { method: 'token', secret: required(entry, 'token', 'auth_token'), scope: readScope(entry) };
    case 'v3applicationcredential':
      return {
        method: 'application_credential',
        credential: readApplicationCredential(entry),
        secret: required(entry, 'application_credential_secret'),
      };
    default:
      throw entry.problem(
        `auth_type "${/^\w{1,40}/.exec(type)?.[0] ?? ''}" is not supported. Use password, token or ` +
          'v3applicationcredential. Users of single sign-on can make an application credential in Horizon, under Identity.',
      );
  }
}

function impliedType(entry: CloudEntry): string {
  if (entry.auth('password')) return 'password';
  if (entry.auth('application_credential_id', 'application_credential_name'))
    return 'v3applicationcredential';
  return entry.auth('token', 'auth_token') ? 'token' : 'password';
}

function required(entry: CloudEntry, name: string, ...aliases: string[]): string {
  const value = entry.auth(name, ...aliases);
  if (value === undefined) throw entry.problem(`"${name}" is missing under "auth".`);
  return value;
}

function readPassword(entry: CloudEntry): string {
  const password = entry.auth('password');
  if (password !== undefined) return password;
  throw entry.problem(
    'it has no password; the file that Horizon hands out leaves it out. Add "password" under "auth", in single ' +
      'quotes, or add a secure.yaml that holds it to the Secret.',
  );
}

function readApplicationCredential(entry: CloudEntry): { id: string } | { name: string; user: Named } {
  const id = entry.auth('application_credential_id');
  const name = entry.auth('application_credential_name');
  if (id === undefined && name !== undefined) return { name, user: readUser(entry) };
  return { id: required(entry, 'application_credential_id') };
}

function readUser(entry: CloudEntry): Named {
  const id = entry.auth('user_id');
  return id ? { id } : { name: required(entry, 'username', 'user_name'), domain: readDomain(entry, 'user') };
}

/** With no scope, Keystone takes the user's default project if there is one. */
function readScope(entry: CloudEntry): Scope | undefined {
  const id = entry.auth('project_id', 'tenant_id');
  if (id) return { project: { id } };
  const name = entry.auth('project_name', 'tenant_name');
  if (name) return { project: { name, domain: readDomain(entry, 'project') } };
  const trust = entry.auth('trust_id');
  return trust ? { 'OS-TRUST:trust': { id: trust } } : undefined;
}

function readDomain(entry: CloudEntry, of: 'user' | 'project'): Domain {
  for (const prefixes of [[`${of}_domain`, 'domain'], ['default_domain']]) {
    const find = (suffix: string) =>
      prefixes.map((prefix) => entry.auth(`${prefix}_${suffix}`)).find(Boolean);
    const id = find('id');
    if (id) return { id };
    const name = find('name');
    if (name) return { name };
  }
  throw entry.problem(
    `the ${of} has no domain. Add "${of}_domain_name" under "auth"; on most clouds it is Default.`,
  );
}
