import { expect } from 'chai';
import { computeInstances } from '../../src/controller/cluster.ts';
import type { Json } from './json.ts';
import { eventually } from './eventually.ts';
import type { World } from './world.ts';

/** Makes `web` as etcd held it. The API server hands out the generation, so the spec is edited until that is right. */
export async function loadObject(world: World, { metadata, spec, status }: Json) {
  const { client } = world.cluster;
  const { annotations, finalizers, generation, deletionTimestamp } = metadata;
  const ref = world.ref('web');
  const edits = generation - (deletionTimestamp ? 2 : 1);
  const draft = (left: number) => ({ ...spec, timeouts: left > 0 ? { create: `${left}h` } : null });
  await client.create<Json>(computeInstances, {
    metadata: { ...ref, annotations, finalizers },
    spec: draft(edits),
  });
  for (let left = edits - 1; left >= 0; left--)
    await client.patch(computeInstances, ref, { spec: draft(left) });
  if (deletionTimestamp) await client.delete(computeInstances, ref);

  const object: Json = await client.get(computeInstances, ref);
  expect(object.metadata.generation).to.equal(generation);
  const stored = await client.replaceStatus<Json>(computeInstances, { ...object, status });
  expect(stored.status, "the status under today's CRD").to.deep.equal(status);
  await eventually(() =>
    expect(world.get('web')?.metadata.resourceVersion).to.equal(stored.metadata.resourceVersion),
  );
}
