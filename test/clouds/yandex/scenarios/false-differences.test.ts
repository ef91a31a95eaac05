/** Ways in which Yandex shows something other than what it was told, with nothing being wrong. */
import { expect } from 'chai';
import { REPLACES_UNASKED, setStatus } from '../../../support/instances.ts';
import { eventually } from '../../../support/eventually.ts';
import { BASIC } from '../../../support/world.ts';
import {
  created,
  disksAfterDeletion,
  edited,
  GIB,
  groups,
  inAStop,
  REPLACEMENT,
  settled,
  simulated,
  subnets,
  takeWrites,
} from './support.ts';

/** It names every default, and every value that a reply may leave out. */
const SPELT_OUT = {
  ...{ description: '', labels: { empty: '' }, metadata: { empty: '' }, securityGroups: [], sshKeys: [] },
  bootDisk: { sizeGiB: 10, type: 'network-hdd', yandex: { description: '', readOnly: false } },
  dataDisks: [{ name: 'data', sizeGiB: 1, readOnly: false, deleteWithInstance: true }],
  networkInterfaces: [{ subnet: subnets.a, publicIP: {}, yandex: { enableIpv6: false } }],
  yandex: {
    resources: { cores: 2, memoryGiB: 2, coreFraction: 100, gpus: 0 },
    ...{ preemptible: false, networkAcceleration: 'STANDARD' },
  },
};

describe('Yandex: false differences', () => {
  for (const [how, simulator] of Object.entries({
    'bytes as strings, and no zero values': {},
    'bytes as numbers, and zero values spelt out': { int64AsNumbers: true, showZeroValues: true },
    'no defaults filled in, and one item to a page': { fillDefaults: false, maxPageSize: 1 },
  })) {
    simulated(`replies with other names than the request's, ${how}`, { simulator }, async (world) => {
      const id = await world.cloud.makeVm();
      const { networkInterfaces, dataDisks, labels, metadata, ...defaults } = SPELT_OUT;
      await world.apply('adopted', { ...BASIC, ...defaults, adopt: { id } });
      await world.ready('adopted');
      expect(takeWrites(world)).to.deep.equal(['update labels']);

      await created(world, { ...SPELT_OUT, ...REPLACES_UNASKED }, ['create disk', 'create disk', 'create']);
      const moved = {
        networkInterfaces: [{ subnet: subnets.dualStack, publicIP: {} }],
        securityGroups: [groups.web],
      };
      const vm = await edited(world, { ...moved, yandex: { resources: { memoryGiB: 4 } } });
      expect(vm.resources).to.include({ cores: 2, memory: 4 * GIB });
      expect(vm.reported.disks.map(({ sizeGiB }) => sizeGiB)).to.deep.equal([10, 1]);
      await edited(world, { image: 'family/debian-13' }, REPLACEMENT);
    });
  }

  simulated('a host name comes back only as an FQDN', async (world) => {
    const { id, reported } = await created(world, REPLACES_UNASKED);
    expect(reported.fqdn).to.equal(`${id}.auto.internal`);
    expect((await edited(world, { hostname: 'shop' }, REPLACEMENT)).fqdn).to.equal(
      'shop.ru-central1.internal',
    );
    await edited(world, { hostname: 'shop.ru-central1.internal' }, []);
    expect((await edited(world, { hostname: 'shop.example' }, REPLACEMENT)).fqdn).to.equal('shop.example');
    await edited(world, { hostname: null }, []);
  });

  simulated('what Yandex fills in is left as it is', async (world) => {
    const name = 'a-name-too-long-for-a-device';
    const vm = await created(world, { dataDisks: [{ name, sizeGiB: 1, deleteWithInstance: true }] });
    expect([vm.bootDisk.deviceName, vm.secondaryDisks[0].deviceName].join()).to.match(
      /^fhm\w{17},fhm\w{17}$/,
    );
    const next = await edited(
      world,
      { yandex: { resources: { cores: 4, memoryGiB: 4 } } },
      inAStop('update resourcesSpec'),
    );
    for (const key of [
      'bootDisk',
      'secondaryDisks',
      'networkInterfaces',
      'networkSettings',
      'metadataOptions',
    ]) {
      expect(next[key], key).to.deep.equal(vm[key]);
    }
    expect(next.resources.coreFraction).to.equal(100);
  });

  simulated(
    'autoDelete is off, and still no disk is leaked, even by a VM that someone else deleted',
    async (world) => {
      const dataDisks = [{ name: 'scratch', sizeGiB: 1, deleteWithInstance: true }];
      const vm = await created(world, { dataDisks, onExternalDeletion: 'Report' });
      expect([vm.bootDisk.autoDelete, vm.secondaryDisks[0].autoDelete]).to.deep.equal([false, false]);
      await world.cloud.deleteVm(vm.id);
      await world.reason('web', 'Lost');
      expect(world.cloud.simulator.disks()).to.have.length(2);
      expect(await disksAfterDeletion(world)).to.deep.equal([]);
    },
  );

  simulated('a stopped VM has its NAT but no dynamic address, and gets another', async (world) => {
    const { reported } = await created(world, { networkInterfaces: [{ subnet: subnets.a, publicIP: {} }] });
    const stopped = (await edited(world, { powerState: 'Stopped' }, ['stop'])).reported;
    expect(stopped.networkInterfaces[0])
      .to.include({ publicIPVersion: 'IPv4', ipv4: stopped.address })
      .and.not.to.have.property('publicIP');
    const started = (await edited(world, { powerState: 'Running' }, ['start'])).reported;
    expect(started.address)
      .to.equal(started.networkInterfaces[0].publicIP)
      .and.not.to.equal(reported.address);
  });

  simulated(
    "a list shows neither metadata nor a disk's size, whose drift is found all the same",
    async (world) => {
      const { cloud } = world;
      const vm = await created(world, { metadata: { role: 'web' }, bootDisk: { sizeGiB: 10 } });
      await world.sweeps(2);
      expect(takeWrites(world)).to.deep.equal([]);

      await cloud.change('PATCH', `/disks/${vm.bootDisk.diskId}`, { updateMask: 'size', size: 20 * GIB });
      cloud.simulator.alter(vm.id, { metadata: { role: 'db' } });
      await eventually(() =>
        expect(cloud.simulator.instance(vm.id)!.metadata).to.deep.equal({ role: 'web' }),
      );
      expect((await settled(world, ['updateMetadata'])).reported.disks[0].sizeGiB).to.equal(20);
    },
  );

  simulated('a family moves on and its image is deleted, also while the status is lost', async (world) => {
    const { simulator } = world.cloud;
    const pinned = simulator.imageId('debian-12');
    const { id, reported } = await created(world, { ...REPLACES_UNASKED, image: 'family/debian-12' });
    expect(reported.pins.image).to.deep.equal({ text: 'family/debian-12', id: pinned });
    simulator.addImage({ family: 'debian-12' });
    const next = await edited(world, { hostname: 'shop' }, REPLACEMENT);
    expect([next.id === id, simulator.disk(next.bootDisk.diskId)!.sourceImageId]).to.deep.equal([
      false,
      pinned,
    ]);

    simulator.removeImage(pinned);
    await setStatus(world, () => ({}));
    await settled(world, []);
    await world.ready('web', ({ image }) => expect(image).to.equal(pinned));
    await edited(world, { description: 'Nothing else is blocked.' }, ['update description']);
  });

  simulated(
    'UPDATING does not make a stopped VM look as if it ran, and an unknown state is waited out',
    async (world) => {
      const { simulator } = world.cloud;
      const { id } = await created(world, { powerState: 'Stopped' });
      for (const [status, words] of [
        ['UPDATING', 'being updated'],
        ['CRASHED', 'after a crash'],
        ['HIBERNATING', 'in the state HIBERNATING'],
      ]) {
        // The contract knows no such state, so only the operator is told of it.
        const body = { ...(await world.cloud.get(`/instances/${id}`)), status };
        const fault = world.cloud.faults.answer(
          world.cloud.calls.read,
          { status: 200, body },
          { times: Infinity },
        );
        await world.annotate('web', 'reconcileAt', status);
        expect(await world.reason('web', 'VmBusy', words)).to.include({ powerState: 'Stopped' });
        fault.remove();
      }
      simulator.setStatus(id, 'ERROR');
      await world.reason('web', 'VmInError', 'beyond repair');
      expect(takeWrites(world)).to.deep.equal([]);
    },
  );
});
