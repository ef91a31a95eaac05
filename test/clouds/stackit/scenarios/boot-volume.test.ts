import { expect } from 'chai';
import { IMAGES } from '../../../../src/sandbox/stackit/seed.ts';
import { names } from '../../../support/cloud-names.ts';
import { eventually } from '../../../support/eventually.ts';
import { takeSnapshot } from '../../../support/snapshots.ts';
import { BASIC } from '../../../support/world.ts';
import {
  adopted,
  created,
  expectWrites,
  NO_SUCH_ID,
  settled,
  simulated,
  volumeOf,
  type StackitWorld,
} from './support.ts';

const source = { type: 'image', id: IMAGES[0].id } as const;
const snapshotOf = async ({ cloud }: StackitWorld, volumeId?: string): Promise<string> =>
  (await cloud.change('POST', '/snapshots', { volumeId })).id;

describe('STACKIT: a volume from a snapshot', () => {
  simulated("is made in the snapshot's zone, with its class", async (world) => {
    const origin = { availabilityZone: names.zoneB, performanceClass: 'storage_premium_perf6' };
    const snapshotId = await snapshotOf(
      world,
      world.cloud.keep(world.cloud.simulator.addVolume({ ...origin, source })),
    );
    const restoring = (bootDisk: object, fields = {}) => ({
      ...BASIC,
      image: undefined,
      bootDisk: { snapshotId, ...bootDisk },
      ...fields,
    });
    const cases: [object, string, string][] = [
      [restoring({}, { zone: names.zoneA }), 'Unsupported', `is in ${names.zoneB}`],
      [restoring({ type: 'storage_premium_perf0' }), 'Unsupported', 'has the class storage_premium_perf6'],
      [
        restoring({ snapshotId: NO_SUCH_ID }),
        'ReferenceNotFound',
        'spec.bootDisk.snapshotId: there is no snapshot',
      ],
    ];
    for (const [spec, reason, words] of cases) {
      await world.apply('web', spec);
      await world.reason('web', reason, words);
    }
    expectWrites(world, []);

    const { bootVolumeId } = await created(world, restoring({ sizeGiB: 1, type: origin.performanceClass }));
    expect(volumeOf(world, bootVolumeId)).to.include({ ...origin, size: 10 });
  });
});

describe("STACKIT: a volume that has someone's snapshot", () => {
  for (const wrongStateStatus of [409, 400] as const) {
    simulated(
      `is all that a deletion waits for, if STACKIT answers ${wrongStateStatus}`,
      { simulator: { wrongStateStatus } },
      async (world) => {
        const { simulator } = world.cloud;
        const { bootVolumeId } = await created(world, {
          bootDisk: { sizeGiB: 10 },
          dataDisks: [{ name: 'data', sizeGiB: 1, deleteWithInstance: true }],
          networkInterfaces: [{ network: names.network, publicIP: {} }],
        });
        const snapshot = await snapshotOf(world, bootVolumeId);
        await world.delete('web');
        await world.reason(
          'web',
          'OperationFailed',
          new RegExp(`has the snapshot ${snapshot}.*deleteWithInstance`),
        );
        await eventually(() => {
          const left = [
            simulator.servers(),
            simulator.nics(),
            simulator.publicIps(),
            simulator.volumes(),
          ].flat();
          expect(left.map(({ id }) => id)).to.deep.equal([bootVolumeId]);
        });
        await world.cloud.change('DELETE', `/snapshots/${snapshot}`);
        await world.gone('web');
      },
    );
  }
});

describe('STACKIT: a new boot volume', () => {
  const onVolume = (world: StackitWorld, fields: object) => ({
    imageId: undefined,
    bootVolume: {
      source: {
        type: 'volume',
        id: world.cloud.keep(world.cloud.simulator.addVolume({ source, ...fields })),
      },
    },
  });

  simulated("has others' labels of the old", async (world) => {
    await adopted(world, onVolume(world, { labels: { backup: 'daily' } }));
    await world.edit('web', { image: names.imageB });
    await world.approve('web');
    expect(volumeOf(world, (await settled(world)).bootVolumeId).labels).to.include({ backup: 'daily' });
  });

  simulated("is refused if the old one has the customer's own key, which no reply tells", async (world) => {
    await adopted(world, onVolume(world, { encryptionParameters: {} }));
    await world.edit('web', { image: names.imageB });
    await world.reason('web', 'Unsupported', /is encrypted.*bootDisk.diskId/);
    expectWrites(world, []);

    await world.edit('web', { image: names.imageA });
    await takeSnapshot(world, 'encrypted');
    await world.edit('web', { restoreFrom: { snapshot: 'encrypted' } });
    await world.reason('web', 'Unsupported', /restoreFrom.* is encrypted.*bootDisk.diskId/);
  });
});
