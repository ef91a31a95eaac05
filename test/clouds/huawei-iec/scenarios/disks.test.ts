import { expect } from 'chai';
import { setStatus } from '../../../support/instances.ts';
import {
  approved,
  created,
  edited,
  planned,
  REPLACEMENT,
  settled,
  simulated,
  takeWrites,
  UNASKED,
  type IecWorld,
} from './support.ts';

const DATA = { name: 'data', sizeGiB: 20 };
const SCRATCH = { name: 'scratch', sizeGiB: 20, deleteWithInstance: true };

const lossesOf = ({ volumes: [boot, ...data] }, names: string[]) => [
  `the boot disk ${boot.id}`,
  ...data.map(({ id }, index) => `the disk of dataDisks[${names[index]}], ${id}`),
];

async function expectDeletionToWait(world: IecWorld, erases: string[]) {
  await world.delete('web');
  await world.reason('web', 'AwaitingApproval', 'would delete the VM');
  expect(await planned(world)).to.deep.include({ impact: 'Delete', erases });
  await world.approve('web');
  await world.gone('web');
}

describe('IEC: disks, which all go with the VM', () => {
  simulated('no Automatic policy and no deletionPolicy loses a data disk that is to stay', async (world) => {
    const vm = await created(world, { ...UNASKED, deletionPolicy: 'Delete', dataDisks: [SCRATCH, DATA] });
    await world.edit('web', { machineType: 'c6.xlarge.2' });
    expect(await planned(world)).to.deep.include({
      impact: 'Replace',
      erases: lossesOf(vm, ['scratch', 'data']),
    });
    await expectDeletionToWait(world, lossesOf(vm, ['scratch', 'data']));
  });

  simulated('nor does a lost status, a renamed entry, or a server that lists no volumes', async (world) => {
    const { simulator } = world.cloud;
    const vm = await created(world, { ...UNASKED, dataDisks: [DATA] });
    await setStatus(world, () => ({}));
    await settled(world, []);
    await world.edit('web', { dataDisks: [SCRATCH] });
    expect((await planned(world)).changes).to.have.members([
      'dataDisks[data] Replace',
      'dataDisks[scratch] Replace',
    ]);
    await world.delete('web');
    await world.reason('web', 'AwaitingApproval', 'would delete the VM');
    expect((await planned(world)).erases).to.deep.equal(lossesOf(vm, ['data']));

    simulator.alter(vm.id, { volumes: [] });
    await world.edit('web', { dataDisks: [DATA] });
    await expectDeletionToWait(world, [`the boot disk of the VM ${vm.id}`, 'the disk of dataDisks[data]']);
  });

  simulated(
    "an adopted VM's disks and address are listed, though the spec never spoke of them",
    async (world) => {
      const fields = {
        data_volumes: [{ size: 30, volume_type: 'GPSSD' }],
        bandwidth: { sharetype: 'WHOLE' },
      };
      const id = await world.cloud.makeVm('legacy', {}, fields);
      await world.apply('web', { ...UNASKED, adopt: { id }, deletionPolicy: 'Delete' });
      await settled(world, ['label']);
      const { volumes, name } = await approved(world, { machineType: 'c6.xlarge.2' }, [
        'machineType Replace',
      ]);
      expect([name, volumes[1].size, volumes[1].type]).to.deep.equal(['legacy', 30, 'GPSSD']);
      const [{ address }] = world.cloud.simulator.publicIps();
      await expectDeletionToWait(world, [
        `the boot disk ${volumes[0].id}`,
        `the data disk ${volumes[1].id}`,
        `the public IP ${address}`,
      ]);
    },
  );

  simulated('a boot disk that is to stay makes a rebuild and a deletion wait', async (world) => {
    const vm = await created(world, { ...UNASKED, bootDisk: { deleteWithInstance: false } });
    await world.edit('web', { image: 'debian-13' });
    expect((await planned(world)).impact).to.equal('Rebuild');
    await expectDeletionToWait(world, lossesOf(vm, []));
  });

  simulated(
    'adding, growing, retyping or removing a data disk is an approved replacement; reordering is none',
    async (world) => {
      const shapes = ({ volumes }) => volumes.slice(1).map(({ size, type }) => `${size} ${type}`);
      const other = { ...SCRATCH, name: 'other', sizeGiB: 30 };
      await created(world, UNASKED);
      expect(shapes(await edited(world, { dataDisks: [SCRATCH] }, REPLACEMENT))).to.deep.equal(['20 SAS']);
      const { reported } = await approved(world, { dataDisks: [other, SCRATCH] }, [
        'dataDisks[other] Replace',
      ]);
      expect((await edited(world, { dataDisks: [SCRATCH, other] }, [])).reported.disks).to.deep.equal(
        reported.disks,
      );

      const vm = await approved(world, { dataDisks: [{ ...SCRATCH, sizeGiB: 30, type: 'GPSSD' }] }, [
        'dataDisks[other] Replace',
        'dataDisks[scratch].sizeGiB Replace',
        'dataDisks[scratch].type Replace',
      ]);
      expect(shapes(vm)).to.deep.equal(['30 GPSSD']);
      await world.delete('web');
      await world.gone('web');
      expect(takeWrites(world)).to.deep.equal(['delete']);
    },
  );

  simulated('a disk that turns up after the plan holds the deletion', async (world) => {
    const { simulator, faults, calls } = world.cloud;
    const vm = await created(world);
    const refusal = faults.answer(calls.delete, { status: 429 }, { times: Infinity });
    await world.delete('web');
    await refusal.struck;
    simulator.alter(vm.id, { volumes: [...vm.volumes, { id: 'late-disk', size: 10, type: 'SAS' }] });
    await world.reason('web', 'AwaitingApproval', 'the data disk late-disk');
    refusal.remove();
    await world.approve('web');
    await world.gone('web');
  });
});
