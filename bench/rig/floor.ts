/** The operator's work done by bare calls, in a namespace and a project that it does not serve. */
import { API_VERSION, FINALIZERS } from '../../src/api/names.ts';
import { computeInstances } from '../../src/controller/cluster.ts';
import { addFinalizer } from '../../src/kube/finalizers.ts';
import { events } from '../../src/kube/resources.ts';
import { BASIC } from '../../test/support/cloud-names.ts';
import { bareNova } from './bare-nova.ts';
import { range, timeMs } from './numbers.ts';
import { inBulk } from './pace.ts';
import type { Rig } from './rig.ts';

/** `status` is one that the operator wrote, so that the API server has as much to check and store. */
export async function layFloor({ cluster }: Rig, cloud, status: object) {
  const { client } = cluster;
  const namespace = await cluster.newNamespace();
  const nova = await bareNova((await cloud.ask('addProject', 'floor'))['clouds.yaml']);
  const makeServer = await nova.maker(BASIC);
  const objects = new Map();

  const report = (object, phase: string) =>
    client.replaceStatus(computeInstances, { ...object, status: { ...status, phase } });
  const announce = ({ kind, metadata: { name, uid } }, reason: string) =>
    client.create(events, {
      metadata: { namespace, name: `${name}.${reason.toLowerCase()}` },
      involvedObject: { apiVersion: API_VERSION, kind, namespace, name, uid },
      reason,
    });

  async function begin(name: string) {
    const object = await client.create(computeInstances, { metadata: { namespace, name }, spec: BASIC });
    const recorded = await report(
      await addFinalizer(client, computeInstances, object, FINALIZERS.vm),
      'Pending',
    );
    const id = await makeServer(name);
    objects.set(id, await report(recorded, 'Creating'));
    await announce(object, 'Started');
  }

  async function finish(id: string) {
    await report(objects.get(id), 'Running');
    await announce(objects.get(id), 'Succeeded');
  }

  return {
    /** For each VM: the object, its finalizer, a status before and after the create call, a last one, two Events. */
    createMs: (count: number) =>
      timeMs(async () => {
        await inBulk(range(count), (index) => begin(`vm-${index}`));
        const building = new Set(objects.keys());
        await nova.watch('all are built', async (servers) => {
          const built = servers.filter(({ id, status }) => status === 'ACTIVE' && building.delete(id));
          await inBulk(built, ({ id }) => finish(id));
          return building.size === 0;
        });
      }),

    /** All that must come before a changing call: the edit, a read of the VM, and the record. */
    editMs(turn: number) {
      const [id, { metadata }] = [...objects][turn % objects.size];
      return timeMs(async () => {
        const edited = await client.patch(computeInstances, metadata, {
          spec: { metadata: { turn: `${turn}` } },
        });
        await nova.api.read(`/servers/${id}`);
        await report(edited, 'Updating');
      });
    },
  };
}
