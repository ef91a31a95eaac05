import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World } from '../../../support/world.ts';
import { makePort, withNetwork } from '../network/support.ts';
import { created, expectRefusal, makeVolume, REPLACING, settled } from '../storage/support.ts';
import { setMetadata, uniqueName, withFixtures } from './support.ts';

const SIMULATED = { simulator: {} };

/** Asserts that the edit is turned down with no call, though it comes with a replacement that is allowed. */
const expectNoReplacement = (world: World, changes: object, reason: string, words: string | RegExp) =>
  expectRefusal(
    world,
    { ...REPLACING, ...changes, updatePolicy: { replace: 'Automatic', rebuild: 'Automatic' } },
    reason,
    words,
  );

describe('OpenStack: a VM is not deleted for a successor that Nova would refuse', () => {
  scenario('on a network with no subnet, or a port with no address', async (world) => {
    await withNetwork(world, { subnets: [] }, async (network) => {
      await created(world, BASIC);
      await expectNoReplacement(world, { networkInterfaces: [{ network }] }, 'Unsupported', 'has no subnet');
      const { id: port } = await makePort(world, `${world.namespace}-own`);
      await expectNoReplacement(world, { networkInterfaces: [{ port }] }, 'Unsupported', 'has no address');
      await world.cloud.remove('ports', port);
    });
  });

  scenario('on an external network', async (world) => {
    const { id } = await created(world, BASIC);
    await world.edit('web', { ...REPLACING, networkInterfaces: [{ network: names.publicNetwork }] });
    await world.reason('web', 'OperationFailed', 'not allowed to create port');
    expect((await world.cloud.vms()).map((vm) => vm.id)).to.deep.equal([id]);
  });

  scenario("with more metadata than the quota, others' included", async (world) => {
    const keys = (prefix: string, length: number) =>
      Object.fromEntries(Array.from({ length }, (_, index) => [prefix + String(index), 'x']));
    await setMetadata(world, (await created(world, BASIC)).id, keys('theirs', 100));
    await expectNoReplacement(world, { metadata: keys('ours', 30) }, 'QuotaExceeded', /metadata keys is 128/);
  });

  scenario('with more or larger files than the quota', async (world) => {
    await created(world, BASIC);
    const withFiles = (length: number, content: string) => ({
      openstack: {
        configDrive: true,
        personality: Array.from({ length }, (_, index) => ({ path: `/f${index}`, content })),
      },
    });
    await expectNoReplacement(world, withFiles(6, 'x'), 'QuotaExceeded', 'files is 5');
    await expectNoReplacement(world, withFiles(1, 'x'.repeat(8000)), 'QuotaExceeded', 'is 10240');
  });

  scenario(
    'from a volume whose image needs more memory',
    withFixtures(async (world, fixtures) => {
      const imageRef = await fixtures.image(uniqueName('hungry'), { min_ram: 1_000_000 });
      const diskId = await makeVolume(world, { imageRef });
      await created(world, BASIC);
      await expectNoReplacement(
        world,
        { image: null, bootDisk: { diskId } },
        'Unsupported',
        '1000000 MiB of RAM',
      );
    }),
  );

  scenario('in a zone that is not available', SIMULATED, async (world) => {
    world.cloud.simulator!.configure({ unavailableZones: [names.zoneB] });
    await created(world, { ...BASIC, zone: names.zoneA });
    await expectNoReplacement(world, { zone: names.zoneB }, 'ReferenceNotFound', 'is not available');
  });

  scenario("from an image that is larger than the flavor's disk", SIMULATED, async (world) => {
    world.cloud.simulator!.addImage({ name: 'huge', size: 11 * 2 ** 30 });
    await created(world, BASIC);
    await expectNoReplacement(world, { image: 'huge' }, 'Unsupported', 'a disk of 11 GiB');
  });

  scenario('on the disk of a flavor that has none', SIMULATED, async (world) => {
    world.cloud.simulator!.addFlavor({ name: 'diskless', diskGiB: 0 });
    await created(world, { ...BASIC, machineType: 'diskless', bootDisk: { sizeGiB: 1 } });
    await expectNoReplacement(world, { bootDisk: null }, 'Unsupported', 'diskless has no disk');
  });
});

describe('OpenStack: a value that Nova does not report', () => {
  const simulator = { hiddenServerFields: ['key_name', 'config_drive'] };
  scenario('is no drift, and an edit of it is still made', { simulator }, async (world) => {
    await created(world, { ...BASIC, keyPair: names.keyPair, openstack: { configDrive: true } });
    await world.edit('web', { keyPair: null });
    expect((await world.approve('web')).impact).to.equal('Rebuild');
    await settled(world);
    await world.edit('web', { openstack: { configDrive: false } });
    expect((await world.approve('web')).impact).to.equal('Replace');
    await settled(world);
  });
});
