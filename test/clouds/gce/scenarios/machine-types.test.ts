import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { created } from '../../../support/instances.ts';
import { BASIC } from '../../../support/world.ts';
import {
  AUTOMATIC,
  expectWrites,
  gce,
  gceScenario,
  inAStop,
  N2,
  REPLACEMENT,
  resource,
  walk,
} from './support.ts';

const ARM = 'debian-cloud/family/debian-12-arm64';
const BIOS = { name: 'bios', features: ['VIRTIO_SCSI_MULTIQUEUE'] };
const DATA = { name: 'data', sizeGiB: 10, deleteWithInstance: true };
const REBUILD = ['disks.insert', ...inAStop('detachDisk', 'attachDisk', 'disks.delete')];

describe('GCE: what goes with a machine type', () => {
  for (const [machineType, type] of Object.entries({
    'n2-standard-2': 'pd-standard',
    'c3-standard-4': 'pd-balanced',
    'g2-standard-4': 'pd-balanced',
    'n4-standard-2': 'hyperdisk-balanced',
  })) {
    gceScenario(`on ${machineType}, a disk with no type is ${type}`, async (world, simulator) => {
      await created(world, { ...AUTOMATIC, machineType, dataDisks: [DATA] });
      await walk(world, [
        [{ dataDisks: [DATA, { ...DATA, name: 'logs' }] }, ['disks.insert', 'attachDisk']],
        [{ image: names.imageB }, REBUILD],
      ]);
      expect(simulator.disks().map((disk) => disk.type)).to.deep.equal([type, type, type]);
    });
  }

  gceScenario(
    'a change that GCE does not make on a stopped VM is a replacement',
    async (world, simulator) => {
      await created(world, { ...N2, ...gce({ minCpuPlatform: 'Intel Cascade Lake' }) });
      await world.edit('web', { machineType: 'n4-standard-2', gce: null });
      const { changes } = await world.approve('web');
      expect(changes.find(({ field }) => field === 'machineType').impact).to.equal('Replace');
      await world.ready('web');
      expectWrites(world, REPLACEMENT);
      expect(simulator.disks().map(({ type }) => type)).to.deep.equal(['hyperdisk-balanced']);

      const onMaintenance = (value: string) => ({ 'scheduling.onHostMaintenance': value });
      await walk(world, [
        [{ ...AUTOMATIC, machineType: 'n4-standard-4' }, inAStop('setMachineType')],
        [{ machineType: 'g2-standard-4' }, REPLACEMENT, onMaintenance('TERMINATE')],
        [{ machineType: names.small }, REPLACEMENT, { ...onMaintenance('MIGRATE'), guestAccelerators: [] }],
        [N2, inAStop('setMachineType')],
        [gce({ localSsds: { count: 1 } }), REPLACEMENT],
      ]);

      for (const edit of [
        { machineType: 'n2-standard-4' },
        { machineType: 't2a-standard-2', image: ARM, gce: null },
      ]) {
        await world.edit('web', edit);
        expect((await world.approve('web')).erases.join()).to.include('local SSDs');
        await world.ready('web');
        expectWrites(world, REPLACEMENT);
      }
    },
  );

  gceScenario(
    'a VM is not deleted or stopped for a successor that GCE would refuse',
    async (world, simulator) => {
      for (const image of [BIOS, { name: 'old' }]) simulator.addImage(image);
      simulator.deprecate('old', 'OBSOLETE');
      simulator.deprecate('e2-standard-4', 'DELETED');
      const base = { ...BASIC, ...AUTOMATIC, dataDisks: [DATA] };
      const { id } = await created(world, base);
      const moving = { name: 'other', dataDisks: [DATA] };
      const bios = { image: 'debian-cloud/bios' };
      const cases: [object, string, string][] = [
        [
          { ...moving, image: 'debian-cloud/old' },
          'ReferenceNotFound',
          'spec.image: debian-cloud/old is obsolete',
        ],
        [{ image: 'debian-cloud/old' }, 'ReferenceNotFound', 'is obsolete'],
        [{ machineType: 'e2-standard-4' }, 'ReferenceNotFound', 'spec.machineType: e2-standard-4 is deleted'],
        [{ machineType: 't2a-standard-2' }, 'Unsupported', 'is for X86_64, and t2a-standard-2 is ARM64'],
        [{ image: ARM }, 'Unsupported', 'is for ARM64, and e2-small is X86_64'],
        [{ machineType: 'n4-standard-2' }, 'Unsupported', 'n4-standard-2 takes no pd-standard disk'],
        [
          { bootDisk: { sizeGiB: 10, type: 'hyperdisk-balanced' } },
          'Unsupported',
          'spec.bootDisk.type: e2-small takes no hyperdisk',
        ],
        [
          { ...moving, ...bios, ...gce({ shieldedInstanceConfig: { enableVtpm: false } }) },
          'Unsupported',
          'needs a boot disk with UEFI',
        ],
        [
          { ...bios, networkInterfaces: [{ network: 'default', ...gce({ nicType: 'GVNIC' }) }] },
          'Unsupported',
          'no driver for gVNIC',
        ],
        [gce({ localSsds: { count: 1 } }), 'Unsupported', 'e2-small takes no local SSDs'],
        [
          { ...moving, ...gce({ scheduling: { onHostMaintenance: 'TERMINATE' } }) },
          'Unsupported',
          'e2-small is always migrated',
        ],
        [
          { ...moving, ...gce({ guestAccelerators: [{ type: 'nvidia-tesla-t4', count: 1 }] }) },
          'Unsupported',
          'Only an N1',
        ],
      ];
      for (const [fields, reason, words] of cases) {
        await world.apply('web', { ...base, ...fields });
        await world.reason('web', reason, words);
      }
      await world.apply('web', base);
      expect((await world.ready('web')).id).to.equal(id);
      expectWrites(world, []);
    },
  );

  gceScenario(
    'an image with other firmware takes a new VM, which never loses Secure Boot unasked',
    async (world, simulator) => {
      simulator.addImage(BIOS);
      const { id } = await created(world, AUTOMATIC);
      const enableSecureBoot = async (value: boolean) => {
        await world.annotate('web', 'paused', 'true');
        await world.reason('web', 'Paused');
        await world.cloud.act(id, 'stop');
        await world.cloud.api.change('PATCH', 'instances/web/updateShieldedInstanceConfig', {
          enableSecureBoot: value,
        });
        await world.cloud.act(id, 'start');
        await world.annotate('web', 'paused', null);
      };
      await enableSecureBoot(true);
      await world.edit('web', { image: 'debian-cloud/bios' });
      await world.reason('web', 'Unsupported', 'the VM has Secure Boot');
      await enableSecureBoot(false);
      await world.ready('web');
      expectWrites(world, REPLACEMENT);
      expect(resource(world).shieldedInstanceConfig).to.equal(undefined);
      await walk(world, [
        [{ image: names.imageA }, REPLACEMENT, { 'shieldedInstanceConfig.enableVtpm': true }],
      ]);
    },
  );
});
