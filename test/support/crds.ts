import { readFile } from 'node:fs/promises';
import { Agent, request } from 'undici';
import { parse } from 'yaml';
import { KINDS } from '../../src/api/kinds.ts';
import { API_VERSION, GROUP, VERSION } from '../../src/api/names.ts';
import { installCrds } from '../../src/sandbox/control-plane/crds.ts';
import { sharedCluster } from './cluster.ts';

export const resourceOf = ({ kind, plural }) => ({ group: GROUP, version: VERSION, kind, plural });

export async function shippedCrd({ plural }) {
  return parse(await readFile(new URL(`../../crds/${plural}.yaml`, import.meta.url), 'utf8'), {
    version: '1.1',
  });
}

export async function clusterWithCrds() {
  const cluster = await sharedCluster();
  await installCrds(cluster.client, await Promise.all(KINDS.map(shippedCrd)));
  return cluster;
}

/** Sends what `kubectl create --dry-run=server` does, without a process for each manifest. */
export async function dryRunner({ controlPlane, newNamespace }) {
  const namespace = await newNamespace();
  const { clusters, users } = parse(controlPlane.kubeconfigText);
  const dispatcher = new Agent({
    connect: { ca: Buffer.from(clusters[0].cluster['certificate-authority-data'], 'base64') },
  });
  return {
    async submit(plural: string, body: string, type = 'application/json') {
      const path = `/apis/${API_VERSION}/namespaces/${namespace}/${plural}?dryRun=All&fieldValidation=Strict`;
      const headers = { authorization: `Bearer ${users[0].user.token}`, 'content-type': type };
      return (
        await request(controlPlane.server + path, { dispatcher, method: 'POST', headers, body })
      ).body.json();
    },
    close: () => dispatcher.close(),
  };
}

/** Every schema node at or below `node`, with its dotted path. */
export function* nodesOf(node, path) {
  yield [path, node];
  for (const [name, field] of Object.entries(node.properties ?? {})) yield* nodesOf(field, `${path}.${name}`);
  const child = node.items ?? node.additionalProperties;
  if (typeof child === 'object') yield* nodesOf(child, `${path}[]`);
}
