import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World } from '../../../support/world.ts';
import { floating, freeAddress, marked } from '../network/support.ts';
import {
  attachments,
  CREATE_VOLUME,
  created,
  deleted,
  disksOf,
  edited,
  expectErased,
  makeBootVolume,
  makeServer,
  makeVolume,
  markedVolumes,
  REPLACING,
  settled,
  spared,
  untilAvailable,
} from './support.ts';

const dataDisks = ['data', 'logs'].map((name) => ({ name, sizeGiB: 1, deleteWithInstance: true }));

/** A VM with one of each thing that Drover makes. */
async function createFull(world: World) {
  const networkInterfaces = [{ network: names.network, ipv4: await freeAddress(world), publicIP: {} }];
  const spec = { ...BASIC, bootDisk: { sizeGiB: 1 }, dataDisks, networkInterfaces };
  return { spec, status: await created(world, spec) };
}

async function adoptFragile(world: World, spec: object = {}) {
  const [boot, data, listed] = await Promise.all([
    makeBootVolume(world),
    makeVolume(world),
    makeVolume(world),
  ]);
  const id = await makeServer(world, [boot, data, listed]);
  const adoption = {
    adopt: { id },
    deletionPolicy: 'Delete',
    dataDisks: [{ name: 'listed', diskId: listed }],
  };
  expect(disksOf(await created(world, { ...adoption, ...spec }))).to.deep.equal({ boot, listed });
  return { id, boot, data, listed };
}

describe('OpenStack: whose disks and addresses are', () => {
  scenario('all are found again after someone else deletes the VM', async (world) => {
    const { status } = await createFull(world);
    await world.cloud.deleteVm(status.id);
    const next = await settled(world, ({ id }) => expect(id).not.to.equal(status.id));
    expect(next).to.deep.include({ disks: status.disks, networkInterfaces: status.networkInterfaces });
    expect(await attachments(world, next.id)).to.deep.equal(spared(...Object.values(disksOf(status))));
    expect(world.cloud.requests.count(CREATE_VOLUME)).to.equal(3);
  });

  scenario('a take-over re-marks them, detached ones too', async (world) => {
    const { spec, status } = await createFull(world);
    await edited(world, { dataDisks: [dataDisks[0]], deletionPolicy: 'Orphan' });
    await deleted(world);
    await world.apply('heir', {
      ...spec,
      adopt: { id: status.id, takeOver: true },
      deletionPolicy: 'Delete',
    });
    expect((await settled(world, undefined, 'heir')).disks).to.deep.equal(status.disks);
    const [{ description }] = await marked(world, 'ports');
    const { metadata } = await world.cloud.server(status.id);
    expect(description).to.include(metadata['drover-instance']);
    expect(await floating(world, status.address)).to.include({ description });

    // A new object under the old name has no claim to any of it.
    await world.apply('web', { ...spec, machineType: 'no-such-flavor' });
    await world.reason('web', 'ReferenceNotFound');
    await deleted(world);
    expect(await markedVolumes(world)).to.have.members(Object.values(disksOf(status)));
  });

  scenario(
    'a VM that is replaced before it can be re-marked keeps them',
    { simulator: {} },
    async (world) => {
      const { spec, status } = await createFull(world);
      await edited(world, { powerState: 'Shelved', deletionPolicy: 'Orphan' });
      await deleted(world);
      await world.apply('heir', {
        ...spec,
        adopt: { id: status.id, takeOver: true },
        deletionPolicy: 'Delete',
      });
      await world.ready('heir');
      await world.edit('heir', REPLACING);
      const { plan } = await world.reason('heir', 'AwaitingApproval');
      await world.annotate('heir', 'approve', plan.id);
      await world.edit('heir', { powerState: 'Running' });
      const next = await settled(world, ({ id }) => expect(id).not.to.equal(status.id), 'heir');
      expect(disksOf(next)).to.include({ data: disksOf(status).data, logs: disksOf(status).logs });
      expect(next.networkInterfaces).to.deep.equal(status.networkInterfaces);
    },
  );

  scenario('an adopted VM loses no volume that Nova was to delete with it', async (world) => {
    const { id, boot, data, listed } = await adoptFragile(world);
    await world.edit('web', REPLACING);
    const next = await settled(world);
    expect(next.id).not.to.equal(id);
    expect(await attachments(world, next.id)).to.deep.equal(spared(boot, data, listed));
  });

  scenario('nor when it is deleted, but for those that the spec gives up', async (world) => {
    const { id, boot, data, listed } = await adoptFragile(world);
    await edited(world, {
      bootDisk: { deleteWithInstance: false },
      dataDisks: [{ name: 'listed', diskId: listed, deleteWithInstance: true }],
    });
    expect(await attachments(world, id)).to.deep.equal({ [boot]: false, [data]: true, [listed]: true });
    await deleted(world);
    await untilAvailable(world, boot, data);
    await expectErased(world, listed);
  });

  scenario(
    'below 2.85 they are detached first, and the boot volume needs consent',
    { simulator: {} },
    async (world) => {
      const [boot, data] = [await makeBootVolume(world), await makeVolume(world)];
      const id = await makeServer(world, [boot, data]);
      await world.stopOperator();
      world.cloud.simulator!.configure({ maxMicroversion: '2.84' });
      world.startOperator();
      await created(world, { adopt: { id }, deletionPolicy: 'Delete' });
      const before = world.writes().length;
      await world.delete('web');
      await world.reason(
        'web',
        'Unsupported',
        `bootDisk.deleteWithInstance: Nova is set to delete the boot volume ${boot}`,
      );
      expect(world.writes().slice(before)).to.deep.equal([]);

      await world.edit('web', { bootDisk: { deleteWithInstance: true } });
      await world.gone('web');
      await expectErased(world, boot);
      await untilAvailable(world, data);
      world.cloud.simulator!.configure({ maxMicroversion: undefined });
    },
  );

  scenario('the boot volume of a shelved VM is told from a bootable data disk', async (world) => {
    const [data, boot] = [await makeBootVolume(world), await makeBootVolume(world)];
    const id = await makeServer(world, [boot, data]);
    await world.cloud.changePower(id, 'shelve');
    await world.cloud.restingIn(id, 'SHELVED_OFFLOADED');
    const spec = { adopt: { id }, deletionPolicy: 'Delete', bootDisk: { deleteWithInstance: true } };
    expect(disksOf(await created(world, spec))).to.deep.equal({ boot });
    await deleted(world);
    await expectErased(world, boot);
    await untilAvailable(world, data);
  });
});
