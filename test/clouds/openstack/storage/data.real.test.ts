import { expect } from 'chai';
import { answers } from '../member.ts';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC } from '../../../support/world.ts';
import {
  attach,
  attachments,
  CREATE_VOLUME,
  created,
  deleted,
  disksOf,
  edited,
  expectErased,
  expectRefusal,
  lastCreate,
  makeSnapshot,
  makeVolume,
  markedVolumes,
  settled,
  spared,
  untilAvailable,
  volume,
} from './support.ts';

const scratch = (name: string, fields: object = {}) => ({
  name,
  sizeGiB: 1,
  deleteWithInstance: true,
  ...fields,
});

describe('OpenStack: data disks', () => {
  scenario('come from each source, and go with the object only if they say so', async (world) => {
    const [given, doomed, others] = await Promise.all([1, 2, 3].map(() => makeVolume(world)));
    const snapshotId = await makeSnapshot(world, given);
    const status = await created(world, {
      ...BASIC,
      dataDisks: [
        { name: 'blank', sizeGiB: 2, type: names.volumeType },
        scratch('image', {
          openstack: { image: names.imageB, bootIndex: 1, deviceType: 'cdrom', diskBus: 'scsi' },
        }),
        { name: 'copy', deleteWithInstance: true, openstack: { snapshotId } },
        { name: 'given', diskId: given },
        { name: 'doomed', diskId: doomed, deleteWithInstance: true },
      ],
    });
    const { blank, image, copy, ...rest } = disksOf(status);
    world.cloud.keep('volumes', blank);
    expect(rest).to.deep.equal({ given, doomed });
    expect(status.disks).to.deep.include({ id: blank, name: 'blank', sizeGiB: 2, type: names.volumeType });
    expect(await attachments(world, status.id)).to.deep.equal(spared(blank, image, copy, given, doomed));
    expect(await volume(world, blank)).to.include({
      name: 'web-blank',
      size: 2,
      volume_type: names.volumeType,
    });
    expect((await volume(world, image)).volume_image_metadata.image_name).to.equal(names.imageB);
    expect(await volume(world, copy)).to.include({ snapshot_id: snapshotId });
    const device = lastCreate(world).block_device_mapping_v2.find(({ uuid }) => uuid === image);
    expect(device).to.include({ boot_index: 1, device_type: 'cdrom', disk_bus: 'scsi' });

    await attach(world, status.id, others, { delete_on_termination: true });
    await settled(world, ({ disks }) => expect(disks).to.have.length(6));
    await world.edit('web', { deletionPolicy: 'Approve' });
    await world.delete('web');
    expect((await world.approve('web')).erases).to.have.members([
      `the boot disk of the VM ${status.id}`,
      ...Object.entries({ image, copy, doomed }).map(
        ([name, id]) => `the volume of dataDisks[${name}], ${id}`,
      ),
    ]);
    await world.gone('web');
    await expectErased(world, image, copy, doomed);
    await untilAvailable(world, blank, given, others);
  });

  for (const powerState of ['Running', 'Stopped', 'Shelved']) {
    scenario(`are attached, detached and brought back while the VM is ${powerState}`, async (world) => {
      const given = await makeVolume(world);
      const { id } = await created(world, { ...BASIC, powerState });
      const before = world.writes().length;
      const { data } = disksOf(
        await edited(world, { dataDisks: [scratch('data'), { name: 'given', diskId: given }] }),
      );
      expect(await attachments(world, id)).to.deep.equal(spared(data, given));

      expect((await edited(world, { dataDisks: null })).disks ?? []).to.deep.equal([]);
      expect(await attachments(world, id)).to.deep.equal({});
      await untilAvailable(world, data, given);

      await edited(world, { dataDisks: [scratch('data', { sizeGiB: 2 })] });
      expect(await attachments(world, id)).to.deep.equal(spared(data));
      expect(await volume(world, data)).to.include({ size: 2 });
      const serverActions = world
        .writes()
        .slice(before)
        .filter((write) => write.includes(`${id}/action`));
      const inAStop = powerState === 'Running' ? ['os-stop', 'os-start'] : [];
      expect(serverActions.map((write) => write.split(' ').at(-1))).to.deep.equal(inAStop);
    });
  }

  scenario('grow and change type in place, and are put back if someone detaches them', async (world) => {
    const status = await created(world, { ...BASIC, dataDisks: [scratch('data')] });
    const { data } = disksOf(status);
    const grown = scratch('data', { sizeGiB: 3, type: names.volumeType });
    const { disks } = await edited(world, { dataDisks: [grown] });
    expect(disks).to.deep.equal([{ id: data, name: 'data', sizeGiB: 3, type: names.volumeType }]);
    expect(await volume(world, data)).to.include({ size: 3, volume_type: names.volumeType });
    const refuse = (fields: object, words: RegExp) =>
      expectRefusal(world, { dataDisks: [{ ...grown, ...fields }] }, 'Unsupported', words);
    await refuse({ sizeGiB: 2 }, /dataDisks\[data\].sizeGiB: .* never shrinks/);
    await refuse({ openstack: { image: names.imageA } }, /openstack.image: .* never overwritten/);

    await answers(202, world.cloud.nova.delete(`/servers/${status.id}/os-volume_attachments/${data}`));
    await settled(world, ({ history }) => expect(history[0].summary).to.equal(`dataDisks[data] to ${data}`));
    expect(await attachments(world, status.id)).to.deep.equal(spared(data));
  });

  scenario('a multiattach one is shared, and not erased under another VM', async (world) => {
    const diskId = await makeVolume(world, { volume_type: names.multiattachType });
    const first = await created(world, {
      ...BASIC,
      dataDisks: [{ name: 'shared', diskId, deleteWithInstance: true }],
    });
    await world.apply('db', { ...BASIC, dataDisks: [{ name: 'shared', diskId }] });
    const second = await settled(world, undefined, 'db');
    const users = (await volume(world, diskId)).attachments.map(({ server_id }) => server_id);
    expect(users).to.have.members([first.id, second.id]);

    await world.delete('web');
    await world.reason(
      'web',
      'InUse',
      `the volume ${diskId} is to be erased, but the VM ${second.id} uses it`,
    );
    await world.edit('web', { dataDisks: [{ name: 'shared', diskId }] });
    await world.gone('web');
    expect(await attachments(world, second.id)).to.deep.equal(spared(diskId));
  });

  scenario(
    'local ones come out of the flavor, and change only with a new VM',
    { simulator: {} },
    async (world) => {
      world.cloud.simulator!.addFlavor({ name: 'roomy', ephemeralGiB: 5, swapMiB: 2048 });
      const local = (name: string, sizeGiB: number, guestFormat: string) => ({
        name,
        sizeGiB,
        openstack: { local: true, guestFormat },
      });
      const [tmp, swap] = [local('tmp', 4, 'ext4'), local('swap', 1, 'swap')];
      const { id } = await created(world, { ...BASIC, machineType: 'roomy', dataDisks: [tmp, swap] });
      const blanks = () =>
        lastCreate(world)
          .block_device_mapping_v2.filter(
            (each) => each.source_type === 'blank' && each.destination_type === 'local',
          )
          .map(({ guest_format, volume_size }) => [guest_format, volume_size]);
      expect(blanks()).to.deep.equal([
        ['ext4', 4],
        ['swap', 1024],
      ]);

      const refuse = (dataDisks: object[], words: string) =>
        expectRefusal(world, { dataDisks }, 'Unsupported', words);
      await refuse(
        [tmp, swap, local('more', 2, 'xfs')],
        'dataDisks[more]: the flavor roomy has 1 GiB of ephemeral',
      );
      await refuse(
        [tmp, swap, local('more', 1, 'swap')],
        'dataDisks[more]: the flavor roomy has 0 GiB of swap',
      );
      await refuse([{ ...tmp, deleteWithInstance: false }, swap], 'a local disk never outlives its VM');

      await world.edit('web', { dataDisks: [swap], updatePolicy: { replace: 'Automatic' } });
      expect((await world.approve('web')).erases).to.include(`the ephemeral disks of the VM ${id}`);
      await settled(world);
      expect(blanks()).to.deep.equal([['swap', 1024]]);
    },
  );

  scenario('one with a bus of its own waits for a new VM', { simulator: {} }, async (world) => {
    await created(world, BASIC);
    await world.edit('web', { dataDisks: [scratch('data', { openstack: { diskBus: 'scsi' } })] });
    await world.reason('web', 'AwaitingApproval');
    await world.expectQuiet('web');
    expect(world.cloud.requests.count(CREATE_VOLUME)).to.equal(0);
    await world.approve('web');
    const { data } = disksOf(await settled(world));
    expect(lastCreate(world).block_device_mapping_v2[1]).to.include({ uuid: data, disk_bus: 'scsi' });
  });

  scenario(
    'one that moves to another name is not erased under its old one',
    { simulator: {} },
    async (world) => {
      const status = await created(world, { ...BASIC, dataDisks: [scratch('data')] });
      const old = world.cloud.keep('volumes', disksOf(status).data);
      const { data } = disksOf(
        await edited(world, { dataDisks: [scratch('data'), { name: 'old', diskId: old }] }),
      );
      expect(data).not.to.equal(old);
      await edited(world, { dataDisks: [scratch('data')] });
      expect(await attachments(world, status.id)).to.deep.equal(spared(data));
      await deleted(world);
      await untilAvailable(world, old);
    },
  );

  scenario(
    'a removed one, and backups restored beside ours, outlive the object',
    { simulator: {} },
    async (world) => {
      const dataDisks = [scratch('data'), scratch('removed')];
      const { boot, data, removed } = disksOf(
        await created(world, { ...BASIC, bootDisk: { sizeGiB: 1 }, dataDisks }),
      );
      const restore = async (id: string) =>
        makeVolume(world, { metadata: { ...(await volume(world, id)).metadata, src_backup_id: 'backup' } });
      const copies = [await restore(boot), await restore(data)];
      await edited(world, { dataDisks: [scratch('data')] });
      await deleted(world);
      expect(await markedVolumes(world)).to.have.members([world.cloud.keep('volumes', removed), ...copies]);
    },
  );

  scenario('one that Cinder fails to make is removed, and reported', { simulator: {} }, async (world) => {
    await created(world, BASIC);
    const { faults } = world.cloud;
    const reading = { service: 'volume', method: 'GET', path: /^\/volumes\/[-0-9a-f]{36}$/ };
    const held = faults.hang(CREATE_VOLUME, { afterActing: true });
    await world.edit('web', { dataDisks: [scratch('data')] });
    await held.struck;
    const [id] = await markedVolumes(world);
    faults.answer(reading, {
      status: 200,
      body: { volume: { ...(await volume(world, id)), status: 'error' } },
    });
    held.remove();
    await world.reason(
      'web',
      'OperationFailed',
      `dataDisks[data]: The cloud failed to create the volume data`,
    );
    await expectErased(world, id);
  });
});
