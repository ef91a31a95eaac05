import { expect } from 'chai';
import { REPLACES_UNASKED } from '../../../support/instances.ts';
import { read, restoreFrom, takeSnapshot, write } from '../../../support/snapshots.ts';
import { BASIC } from '../../../support/world.ts';
import { created, REPLACEMENT, settled, simulated, subnets, takeWrites } from './support.ts';

const disks = (count: number) =>
  Array.from({ length: count }, (_, index) => ({ name: `d${index}`, sizeGiB: 1, deleteWithInstance: true }));
const sized = (cores: number, memoryGiB = cores) => ({
  machineType: 'standard-v3',
  yandex: { resources: { cores, memoryGiB } },
});

describe('Yandex: a VM is not stopped or deleted', () => {
  simulated('for more disks, memory or IPv6 than Yandex gives', async (world) => {
    const base = { ...BASIC, ...REPLACES_UNASKED };
    await created(world, base);
    const dualStack = (fields: object) => ({ networkInterfaces: [{ subnet: subnets.dualStack, ...fields }] });
    const cases: [object, string][] = [
      [{ dataDisks: disks(8) }, 'spec.dataDisks: the VM would have 9 disks, and Yandex takes 8'],
      [{ ...sized(36), dataDisks: disks(13) }, 'would have 14 disks, and Yandex takes 13'],
      [
        sized(96, 768),
        'spec.yandex.resources.memoryGiB: for 96 cores at 100%, standard-v3 offers 96, 192, 288, 384, 480, 576.',
      ],
      [dualStack({ yandex: { enableIpv6: true } }), "Yandex's networks have no IPv6"],
      [dualStack({ ipv6: 'fd00:130::7' }), "Yandex's networks have no IPv6"],
    ];
    for (const [fields, words] of cases) {
      for (const hostname of [undefined, 'successor']) {
        await world.apply('web', { ...base, ...fields, hostname });
        await world.reason('web', 'Unsupported', words);
      }
    }
    await created(world, base, []);
  });

  simulated('for an image whose hardware takes fewer disks than it has', async (world) => {
    world.cloud.simulator.addImage({ family: 'gen2', hardwareGeneration: { generation2Features: {} } });
    const { secondaryDisks } = await created(world, {
      ...REPLACES_UNASKED,
      image: 'family/gen2',
      dataDisks: disks(8),
    });
    expect(secondaryDisks).to.have.length(8);
    await world.edit('web', { image: BASIC.image });
    await world.reason('web', 'Unsupported', 'would have 9 disks');
    expect(takeWrites(world)).to.deep.equal([]);
  });

  simulated('for a value that a reply leaves out', async (world) => {
    const { id } = await created(world, {
      ...REPLACES_UNASKED,
      hostname: 'shop',
      bootDisk: { sizeGiB: 10, type: 'network-ssd' },
    });
    world.cloud.simulator.alter(id, {
      fqdn: '',
      platformId: '',
      resources: { cores: 0, memory: 0, coreFraction: 0, gpus: 0 },
    });
    await world.expectQuiet('web');
    expect((await settled(world, [])).reported).not.to.have.property('plan');
  });
});

describe('Yandex: a new boot disk', () => {
  simulated('has the key, block size, labels and snapshot schedule of the old', async (world) => {
    const { simulator, get } = world.cloud;
    const inherited = { blockSize: 8192, description: 'Theirs' };
    const kmsKeyId = 'abjkey00000000000000';
    const diskId = simulator.addDisk({
      ...inherited,
      kmsKeyId,
      imageId: simulator.imageId('debian-12'),
      labels: { backup: 'daily' },
    });
    const schedule = simulator.addSnapshotSchedule([diskId]);
    simulator.addSnapshotSchedule([]);
    const id = simulator.addInstance({
      name: 'web',
      platformId: BASIC.machineType,
      bootDiskSpec: { diskId },
    });
    await created(world, { adopt: { id }, deletionPolicy: 'Delete', bootDisk: { deleteWithInstance: true } });

    await world.edit('web', { image: 'family/debian-13' });
    await world.approve('web');
    const { bootDisk } = await settled(world, REPLACEMENT);
    expect(simulator.disk(bootDisk.diskId)).to.deep.nested.include({
      ...inherited,
      'kmsKey.keyId': kmsKeyId,
      'labels.backup': 'daily',
    });
    expect((await get(`/snapshotSchedules/${schedule}/disks`)).disks.map((disk) => disk.id)).to.deep.equal([
      bootDisk.diskId,
    ]);

    write(world, 'old');
    await takeSnapshot(world, 'good');
    await restoreFrom(world, { snapshot: 'good' });
    const restored = simulator.disk(world.cloud.bootDiskOf(world.get('web').status));
    expect(restored).to.deep.nested.include({ ...inherited, 'kmsKey.keyId': kmsKeyId });
    expect(read(world).boot).to.equal('old on boot');
  });
});
