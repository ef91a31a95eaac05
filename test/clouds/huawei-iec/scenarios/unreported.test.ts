import { expect } from 'chai';
import { IMAGES } from '../../../../src/sandbox/huawei-iec/seed.ts';
import { setStatus } from '../../../support/instances.ts';
import { approved, created, edited, planned, REBUILD, settled, simulated, UNASKED } from './support.ts';

describe('IEC: what a reply leaves out is unknown, not different', () => {
  const DISK = { name: 'data', sizeGiB: 20, deleteWithInstance: true };
  for (const [field, edit, change] of [
    ['flavor', { machineType: 'c6.xlarge.2' }, 'machineType Replace'],
    ['key_name', { keyPair: 'spare' }, 'keyPair Rebuild'],
    [
      'os-extended-volumes:volumes_attached',
      { dataDisks: [{ ...DISK, sizeGiB: 30 }] },
      'dataDisks[data].sizeGiB Replace',
    ],
    ['bootIndex', { bootDisk: { sizeGiB: 50 } }, 'bootDisk.sizeGiB Replace'],
  ] as const) {
    simulated(
      `${field}, though an edit still counts`,
      { simulator: { unreported: [field] } },
      async (world) => {
        await created(world, { dataDisks: [DISK] });
        await world.edit('web', edit);
        expect((await planned(world)).changes).to.deep.equal([change]);
      },
    );
  }

  simulated('the groups of a port', { simulator: { unreported: ['security_groups'] } }, async (world) => {
    await created(world, { securityGroups: ['web'] }, ['create', 'label']);
    await edited(world, { securityGroups: ['ssh'] }, ['PUT ports']);
    await world.edit('web', { ...UNASKED, securityGroups: null, machineType: 'c6.xlarge.2' });
    await world.reason('web', 'Unsupported', 'does not tell the security groups');
  });

  simulated(
    'the operator, at a site that has one',
    { simulator: { showsOperator: false } },
    async (world) => {
      const place = { zone: undefined, networkInterfaces: [{ subnet: 'wuhan-front' }], huaweiIec: undefined };
      await created(world, { ...UNASKED, ...place });
      await edited(world, { huaweiIec: { coverage: { operator: 'chinatelecom' } } }, []);
    },
  );
});

describe("IEC: a server that shows the id of its image's regional copy", () => {
  simulated('has that image, by name or by id, and after a lost status', async (world) => {
    const { id, reported } = await created(world, UNASKED, ['create', 'label']);
    expect(reported.image).to.equal('debian-12');
    await edited(world, { image: IMAGES[0].id }, []);
    await world.cloud.rebuildVm(id, 'debian-13');
    await world.reason('web', 'AwaitingApproval', 'image');
    await edited(world, { image: 'debian-13' }, []);
    await setStatus(world, () => ({}));
    await settled(world, []);
  });

  simulated(
    'tells the end of a rebuild by that, where it lists no disks',
    { simulator: { unreported: ['os-extended-volumes:volumes_attached'] } },
    async (world) => {
      await created(world, UNASKED);
      expect((await edited(world, { image: 'debian-13' }, REBUILD)).image).to.deep.equal(IMAGES[1]);
    },
  );

  simulated('hands the image on, where the spec names none', async (world) => {
    await world.apply('web', { adopt: { id: await world.cloud.makeVm() }, deletionPolicy: 'Delete' });
    await settled(world, ['label']);
    await approved(world, { keyPair: 'spare' }, ['keyPair Rebuild'], REBUILD);
    const { image } = await approved(world, { machineType: 'c6.xlarge.2' }, ['machineType Replace']);
    expect(image).to.deep.equal(IMAGES[0]);
  });
});
