import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { parse, stringify } from 'yaml';
import { createLogger } from '../../src/runtime/log.ts';
import { installCrds } from '../../src/sandbox/control-plane/crds.ts';
import { sharedCluster } from './cluster.ts';

export function crdFor({ group, version, plural, kind }) {
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { plural, kind },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}

export const widgets = { group: 'test.drover.dev', version: 'v1', plural: 'widgets', kind: 'Widget' };

export async function clusterWithWidgets() {
  const cluster = await sharedCluster();
  await installCrds(cluster.client, [crdFor(widgets)]);
  return cluster;
}

/** Writes a copy of the control plane's kubeconfig into `dir`, with another user or other cluster fields. */
export async function kubeconfigWith(controlPlane, dir, { user = undefined, cluster = {} }) {
  const config = parse(controlPlane.kubeconfigText);
  Object.assign(config.clusters[0].cluster, cluster);
  if (user) config.users[0].user = user;
  const file = join(dir, `${randomUUID()}.kubeconfig`);
  await writeFile(file, stringify(config));
  return file;
}

export function recordingLog() {
  const lines = [];
  return { lines, log: createLogger('debug', { write: (line) => lines.push(JSON.parse(line)) }) };
}

/** Polls until `condition` gives something truthy, and returns that. */
export async function until(condition) {
  const deadline = Date.now() + 45_000;
  for (;;) {
    const result = await condition();
    if (result) return result;
    if (Date.now() > deadline) throw new Error(`Never true: ${condition}`);
    await delay(10);
  }
}

/** The error that `promise` rejects with. */
export function rejection(promise) {
  return promise.then(
    () => Promise.reject(new Error('Expected a rejection')),
    (error) => error,
  );
}
