import { expect } from 'chai';
import { computeInstances, instanceSnapshots } from '../../../src/controller/cluster.ts';
import { leapUntil } from '../../support/accounts.ts';
import { BASIC, provider } from '../../support/cloud-names.ts';
import { conditionOf } from '../../support/conditions.ts';
import { eventually } from '../../support/eventually.ts';
import type { Json } from '../../support/json.ts';
import {
  expectSnapshots,
  read,
  restoreFrom,
  takeSnapshot,
  withData,
  write,
  written,
} from '../../support/snapshots.ts';
import { tenantScenarios } from './support.ts';

describe("a tenant's snapshots", () => {
  const tenantScenario = tenantScenarios();

  tenantScenario(
    "are its own, and out of another namespace's reach",
    async (world, { accountRef, allow }) => {
      const { client } = world.cluster;
      await withData(world, { accountRef });
      const { status } = await takeSnapshot(world, 'secrets');
      write(world, 'new');
      await restoreFrom(world, { snapshot: 'secrets' });
      expect(read(world)).to.deep.equal(written('old'));

      const namespace = await world.cluster.newNamespace();
      await allow(world.namespace, namespace);
      const refusalOf = async (resource, name: string, spec: object) => {
        const metadata = { namespace, name };
        await client.apply<Json>(resource, { metadata, spec });
        const message = await leapUntil(
          world,
          async () => {
            const object: Json = await client.get(resource, metadata);
            const { reason, observedGeneration, message } = conditionOf(object, 'Stalled') ?? {};
            expect([reason, observedGeneration], JSON.stringify(object.status)).to.deep.equal([
              'ReferenceNotFound',
              1,
            ]);
            return message;
          },
          2000,
        );
        await client.delete(resource, metadata);
        await eventually(async () => expect(await client.get(resource, metadata)).to.equal(undefined));
        return message;
      };
      const spec = { ...BASIC, accountRef };
      expect(await refusalOf(instanceSnapshots, 'secrets', { instance: 'web' })).to.include(
        'no copy of this name',
      );
      expect(
        await refusalOf(computeInstances, 'web', { ...spec, restoreFrom: { snapshot: 'secrets' } }),
      ).to.include('there is no snapshot secrets');
      // On these clouds a copy is an image.
      if (['openstack', 'huawei-iec'].includes(provider))
        expect(await refusalOf(computeInstances, 'web', { ...spec, image: status.disks[0].id })).to.include(
          'spec.image',
        );
      await expectSnapshots(world, 'Manual');
    },
  );
});
