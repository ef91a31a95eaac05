/** Reads user data and passwords from the cluster. They go to the cloud, and nowhere else. */
import type { KeyRef } from '../../api/instance-spec.ts';
import type { GuestField, Step } from '../../api/operation.ts';
import { configMaps, secrets } from '../../kube/resources.ts';
import type { GuestData, Obstacle } from '../../plan/cloud.ts';
import type { Inquiry } from './inquiry.ts';

type Source = { kind: 'Secret' | 'ConfigMap' } & KeyRef;
type Problem = Omit<Obstacle, 'field'>;

const decoded = (data: Record<string, string> = {}, encoding: BufferEncoding) =>
  Object.entries(data).map(([key, value]) => [key, Buffer.from(value, encoding)] as const);

async function filesIn(
  { pass, sources: { client } }: Inquiry,
  { kind, name }: Source,
): Promise<Map<string, Buffer> | undefined> {
  const ref = { namespace: pass.object.metadata.namespace, name };
  if (kind === 'Secret') {
    const secret = await client.get(secrets, ref);
    return secret && new Map(decoded(secret.data, 'base64'));
  }
  const configMap = await client.get(configMaps, ref);
  return (
    configMap && new Map([...decoded(configMap.data, 'utf8'), ...decoded(configMap.binaryData, 'base64')])
  );
}

async function read(visit: Inquiry, source: Source): Promise<Buffer | Problem> {
  const { kind, name, key } = source;
  const files = await filesIn(visit, source);
  const message = files
    ? `the ${kind} ${name} has no key ${key}. Its keys: ${[...files.keys()].join(', ') || 'none'}.`
    : `the ${kind} ${name} does not exist in this namespace.`;
  return files?.get(key) ?? { reason: 'ReferenceNotFound', message };
}

async function readUserData(visit: Inquiry): Promise<GuestData | Problem> {
  const { value, secretKeyRef, configMapKeyRef } = visit.pass.object.spec.userData ?? {};
  const source: Source | undefined = secretKeyRef
    ? { kind: 'Secret', ...secretKeyRef }
    : configMapKeyRef && { kind: 'ConfigMap', ...configMapKeyRef };
  const userData = source ? await read(visit, source) : Buffer.from(value ?? '');
  if ('reason' in userData) return userData;

  const most = visit.cloud.maxUserDataBytes;
  if (userData.length <= most) return userData.length > 0 ? { userData } : {};
  const message = `it has ${userData.length} bytes, and the cloud takes ${most}. Shorten it, or store it gzipped in a Secret.`;
  return { reason: 'Unsupported', message };
}

async function readPassword(visit: Inquiry): Promise<GuestData | Problem> {
  const ref = visit.pass.object.spec.adminPassword?.secretKeyRef;
  if (!ref) return {};
  const file = await read(visit, { kind: 'Secret', ...ref });
  if ('reason' in file) return file;
  // Editors and `echo` add a line break, and nobody could type one at a login prompt.
  const adminPassword = new TextDecoder().decode(file).replace(/[\r\n]+$/, '');
  if (adminPassword !== '') return { adminPassword };
  return { reason: 'Unsupported', message: `the key ${ref.key} of the Secret ${ref.name} is empty.` };
}

const READERS = { userData: readUserData, adminPassword: readPassword };

export const carriedBy = (steps: Step[]): GuestField[] => [
  ...new Set(steps.flatMap(({ carries = [] }) => carries)),
];

export async function readGuestData(
  visit: Inquiry,
  steps: Step[],
): Promise<{ guest: GuestData; obstacles: (Obstacle & { field: GuestField })[] }> {
  const guest: GuestData = {};
  const obstacles = [];
  for (const field of carriedBy(steps)) {
    const result = await READERS[field](visit);
    if ('reason' in result) obstacles.push({ field, ...result });
    else Object.assign(guest, result);
  }
  return { guest, obstacles };
}
