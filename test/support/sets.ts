import { expect } from 'chai';
import { ANNOTATIONS } from '../../src/api/names.ts';
import { instanceSets } from '../../src/controller/cluster.ts';
import { failsProbe } from '../../src/plan/readiness.ts';
import { BASIC } from './cloud-names.ts';
import { conditionOf } from './conditions.ts';
import { eventually } from './eventually.ts';
import type { Json } from './json.ts';
import { World } from './world.ts';

/** What scenarios about sets share. The set is called `web`. */

export const LABELS = { app: 'web' };

/** Sets the whole spec, as a commit does. `vm` is laid over the template's spec. */
export function applySet(world: World, { vm = {}, annotations, ...spec }: Json = {}) {
  const template = { metadata: { labels: LABELS, annotations }, spec: { ...BASIC, ...vm } };
  return world.cluster.client.apply<Json>(instanceSets, {
    metadata: world.ref('web'),
    spec: { replicas: 3, template, ...spec },
  });
}

export function annotateSet(world: World, annotation: keyof typeof ANNOTATIONS, value: string | null) {
  const metadata = { annotations: { [ANNOTATIONS[annotation]]: value } };
  return world.cluster.client.patch<Json>(instanceSets, world.ref('web'), { metadata });
}

/** Waits for the set's Ready to give this reason. */
export function setIs(world: World, reason = 'UpToDate', words = ''): Promise<Json> {
  return eventually(async () => {
    const set: Json = await world.cluster.client.get(instanceSets, world.ref('web'));
    const ready = conditionOf(set);
    expect(ready, ready?.message).to.include({ reason, observedGeneration: set.metadata.generation });
    expect(ready.message).to.include(words);
    return set;
  }, 50);
}

export const setWith = (world: World, spec?: object) => applySet(world, spec).then(() => setIs(world));

export async function approveSet(world: World) {
  const { plan } = (await setIs(world, 'AwaitingApproval')).status;
  await annotateSet(world, 'approve', plan.id);
  return plan;
}

/** By ordinal, as the cloud shows their VMs. */
export async function vmsOf(world: World, count = 3) {
  const statuses = await Promise.all(
    Array.from({ length: count }, (_, ordinal) =>
      world.until(`web-${ordinal}`, ({ id }) => expect(id).to.be.a('string')),
    ),
  );
  return Promise.all(statuses.map(({ id }) => world.cloud.vm(id)));
}

/** From the stored statuses: the order in which members went down, and how many were down at once. */
export function downtimeSince(world: World, start: number) {
  const [down, order] = [new Set<string>(), new Set<string>()];
  let mostAtOnce = 0;
  for (const {
    metadata: { name },
    status,
  } of world.versions.slice(start)) {
    if (status.operation?.disrupts || failsProbe(status)) for (const each of [down, order]) each.add(name);
    else down.delete(name);
    mostAtOnce = Math.max(mostAtOnce, down.size);
  }
  return { order: [...order], mostAtOnce };
}

export async function deleteSet(world: World, propagationPolicy?: 'Orphan') {
  const { client } = world.cluster;
  await client.delete(instanceSets, world.ref('web'), { propagationPolicy });
  await eventually(async () => expect(await client.get(instanceSets, world.ref('web'))).to.equal(undefined));
}
