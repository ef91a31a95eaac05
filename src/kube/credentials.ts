import type { Authenticator } from '@kubernetes/client-node/dist/auth.js';
import { ExecAuth } from '@kubernetes/client-node/dist/exec_auth.js';
import { readFile } from 'node:fs/promises';
import type { Clock } from '../runtime/clock.ts';
import { messageOf } from './errors.ts';
import type { Access, KubeUser } from './kubeconfig.ts';

export interface Credentials {
  headers: Record<string, string>;
  tls: { ca?: string; cert?: string; key?: string; servername?: string; rejectUnauthorized: boolean };
}

/** The kubelet replaces a pod's token minutes before it expires. */
const REREAD_AFTER_MS = 60_000;

/** Keeps credentials current: tokens and certificates rotate on disk, and a plugin's expire. */
export class CredentialSource {
  readonly #access: Access;
  readonly #clock: Clock;
  #cached?: { credentials: Promise<Credentials>; readAt: number };
  #plugin?: Authenticator;

  constructor(access: Access, clock: Clock) {
    this.#access = access;
    this.#clock = clock;
  }

  current(): Promise<Credentials> {
    const now = this.#clock.now();
    if (!this.#cached || now - this.#cached.readAt >= REREAD_AFTER_MS) {
      const credentials: Promise<Credentials> = this.#read().catch((cause: unknown) => {
        this.discard(credentials);
        const user = this.#access.user.name;
        throw new Error(`Cannot get the Kubernetes credentials of "${user}": ${messageOf(cause)}`, { cause });
      });
      this.#cached = { credentials, readAt: now };
    }
    return this.#cached.credentials;
  }

  /** Takes what `current` returned, so that many requests refused together cause one renewal. */
  discard(refused: Promise<Credentials>): void {
    if (this.#cached?.credentials !== refused) return;
    this.#cached = undefined;
    this.#plugin = undefined;
  }

  async #read(): Promise<Credentials> {
    const { cluster, user } = this.#access;
    const identity = {
      headers: await staticHeaders(user),
      cert: await readPem(user.certData, user.certFile),
      key: await readPem(user.keyData, user.keyFile),
    };
    this.#plugin ??= await pluginFor(user);
    await this.#plugin?.applyAuthentication(withExecInfo(user), identity);

    const { headers, cert, key } = identity;
    const ca = await readPem(cluster.caData, cluster.caFile);
    return {
      headers,
      tls: { ca, cert, key, servername: cluster.tlsServerName, rejectUnauthorized: !cluster.skipTLSVerify },
    };
  }
}

async function staticHeaders(user: KubeUser): Promise<Record<string, string>> {
  const headers: Record<string, string> = {};
  const token = user.tokenFile ? await readFile(user.tokenFile, 'utf8') : user.token;
  if (token) {
    headers.Authorization = `Bearer ${token.trim()}`;
  } else if (user.username) {
    headers.Authorization = `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  }
  if (user.impersonateUser) headers['Impersonate-User'] = user.impersonateUser;
  return headers;
}

async function readPem(base64?: string, file?: string): Promise<string | undefined> {
  if (base64) return Buffer.from(base64, 'base64').toString();
  return file ? readFile(file, 'utf8') : undefined;
}

async function pluginFor({ exec, authProvider }: KubeUser): Promise<Authenticator | undefined> {
  if (exec) return new ExecAuth();
  if (!authProvider) return undefined;
  if (authProvider.name !== 'oidc') {
    throw new Error(`the auth-provider "${authProvider.name ?? ''}" is not supported; use an exec plugin`);
  }
  const { OpenIDConnectAuth } = await import('@kubernetes/client-node/dist/oidc_auth.js');
  return new OpenIDConnectAuth();
}

/** Plugins learn from this variable which version to answer in, and that they cannot prompt. */
function withExecInfo(user: KubeUser): KubeUser {
  if (!user.exec) return user;
  const info = { apiVersion: user.exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false } };
  const env = [...(user.exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value: JSON.stringify(info) }];
  return { ...user, exec: { ...user.exec, env } };
}
