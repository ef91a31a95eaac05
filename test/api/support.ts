import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { KINDS } from '../../src/api/kinds.ts';
import { GROUP, VERSION } from '../../src/api/names.ts';
import { installCrds } from '../../src/sandbox/control-plane/crds.ts';
import { sharedCluster } from '../support/cluster.ts';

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

/** Every schema node at or below `node`, with its dotted path. */
export function* nodesOf(node, path) {
  yield [path, node];
  for (const [name, field] of Object.entries(node.properties ?? {})) yield* nodesOf(field, `${path}.${name}`);
  const child = node.items ?? node.additionalProperties;
  if (typeof child === 'object') yield* nodesOf(child, `${path}[]`);
}
