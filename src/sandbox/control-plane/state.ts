import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { stringify } from 'yaml';

/** A control plane's files, all under DIR/control-plane. */
export interface State {
  etcdData: string;
  certificates: string;
  tokens: string;
  serviceAccountKey: string;
  kubeconfig: string;
  adminToken: string;
  logFile(program: string): string;
  /** Lets another control plane use the folder. */
  release(): Promise<void>;
}

const PRIVATE = { mode: 0o600 };

/** Claims the folder. The data and the service account key carry over from an earlier start. */
export async function openState(dir: string): Promise<State> {
  const root = resolve(dir, 'control-plane');
  await mkdir(root, { recursive: true, mode: 0o700 });
  const ownerFile = join(root, 'owner.pid');
  await claim(ownerFile, dir);

  const state: State = {
    etcdData: join(root, 'etcd'),
    certificates: join(root, 'certificates'),
    tokens: join(root, 'tokens.csv'),
    serviceAccountKey: join(root, 'service-account.key'),
    kubeconfig: join(root, 'admin.kubeconfig'),
    adminToken: randomBytes(24).toString('hex'),
    logFile: (program) => join(root, `${program}.log`),
    release: () => rm(ownerFile, { force: true }),
  };
  // The server signs itself a certificate that lasts a year, unless it finds one.
  await rm(state.certificates, { recursive: true, force: true });
  await writeFile(state.tokens, `${state.adminToken},admin,admin,system:masters\n`, PRIVATE);
  if (!existsSync(state.serviceAccountKey)) {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    await writeFile(state.serviceAccountKey, privateKey.export({ type: 'sec1', format: 'pem' }), PRIVATE);
  }
  return state;
}

/** Throws until the API server has written its certificate. Returns the text. */
export async function writeKubeconfig(state: State, server: string): Promise<string> {
  const certificate = await readFile(join(state.certificates, 'apiserver.crt'), 'base64');
  const name = 'drover-sandbox';
  const kubeconfig = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': certificate } }],
    users: [{ name, user: { token: state.adminToken } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace: 'default' } }],
    'current-context': name,
  };
  const text = stringify(kubeconfig, { lineWidth: 0 });
  await writeFile(state.kubeconfig, text, PRIVATE);
  return text;
}

/** Without this, a second etcd would wait in silence for the first one's lock. */
async function claim(ownerFile: string, dir: string): Promise<void> {
  if (existsSync(ownerFile)) {
    const owner = Number(await readFile(ownerFile, 'utf8'));
    if (owner > 0 && isRunning(owner)) {
      throw new Error(
        `Process ${owner} already runs a control plane in ${dir}. Stop it or choose another folder. ` +
          `If that process is something else, delete ${ownerFile}.`,
      );
    }
    await rm(ownerFile, { force: true });
  }
  await writeFile(ownerFile, String(process.pid), { flag: 'wx' });
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
