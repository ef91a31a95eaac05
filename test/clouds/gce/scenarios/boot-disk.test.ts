import { expect } from 'chai';
import { created, setStatus, stuckAt, untilDone } from '../../../support/instances.ts';
import { restoreEtcd } from '../../../conformance/safety/support.ts';
import { names } from '../../../support/cloud-names.ts';
import { BASIC } from '../../../support/world.ts';
import {
  AUTOMATIC,
  call,
  expectWrites,
  gceScenario,
  inAStop,
  resource,
  walk,
  type GceWorld,
} from './support.ts';

const FAMILY = 'debian-cloud/family/debian-12';
const [IMAGE_A, IMAGE_B] = [names.imageA, names.imageB].map((name) => name.split('/')[1]);
const SWAP = ['disks.insert', ...inAStop('detachDisk', 'attachDisk', 'disks.delete')];

/** Asserts that the project holds just the VM's boot disk. */
function expectOnlyBootDisk({ cloud }: GceWorld, expected: object) {
  expect(cloud.simulator.disks()).to.have.length(1);
  expect(cloud.simulator.disks()[0]).to.deep.include({ users: ['web'], ...expected });
  expect(cloud.simulator.instance('web').status).to.equal('RUNNING');
}

describe('GCE: the boot disk', () => {
  gceScenario(
    'stays on the image that a family meant, until the text is edited',
    async (world, simulator) => {
      const { id } = await created(world, { image: FAMILY, ...AUTOMATIC });
      simulator.addImage({ name: 'debian-12-newer', family: 'debian-12' });
      // Drover remembers for a few seconds what a name led to.
      world.clock.skip(5000);
      await walk(world, [[{}, []]]);
      await setStatus(world, () => ({}));
      await world.ready('web');
      await world.cloud.deleteVm(id);
      await world.ready('web', (status) => expect(status.id).not.to.equal(id));
      expectWrites(world, ['insert']);
      expectOnlyBootDisk(world, { image: IMAGE_A });

      simulator.removeImage(IMAGE_A);
      simulator.removeMachineType(names.small);
      await walk(world, [
        [{ labels: { still: 'works' } }, ['setLabels']],
        [{ image: 'projects/debian-cloud/global/images/family/debian-12' }, SWAP],
        [{ image: 'debian-cloud/debian-12-newer' }, []],
      ]);
      expectOnlyBootDisk(world, { image: 'debian-12-newer' });
    },
  );

  gceScenario(
    'is swapped for another type, user data, a snapshot or a given disk',
    async (world, simulator) => {
      const { cloud } = world;
      const { id, address } = await created(world, { bootDisk: { sizeGiB: 20 }, ...AUTOMATIC });
      const given = await cloud.makeDisk('given', { sourceImage: await cloud.imageId(names.imageB) });
      await cloud.api.change('POST', `${given}/createSnapshot`, { name: 'golden' });
      const gzip = Buffer.from([0x1f, 0x8b, 0xff, 0]);
      await world.applySecret('boot', { data: gzip });
      const withUserData = SWAP.toSpliced(3, 0, 'setMetadata');
      const bootDisk = () => simulator.disks().find(({ users }) => users.length > 0);

      await walk(world, [
        [{ bootDisk: { type: 'pd-ssd' } }, SWAP],
        [{ bootDisk: null, userData: { secretKeyRef: { name: 'boot', key: 'data' } } }, withUserData],
      ]);
      expect(bootDisk()).to.include({ type: 'pd-ssd', sizeGb: 20, image: IMAGE_A });
      expect(simulator.instance('web')!.metadata).to.deep.equal({
        'user-data': gzip.toString('base64'),
        'user-data-encoding': 'base64',
      });

      await walk(world, [
        [
          { image: null, userData: null, bootDisk: { snapshotId: 'golden' } },
          withUserData,
          { 'metadata.items': [] },
        ],
      ]);
      expect(bootDisk()).to.include({ snapshot: 'golden' });
      await walk(world, [
        [
          { bootDisk: { snapshotId: null, diskId: 'given' } },
          SWAP.slice(1),
          { 'disks[0].autoDelete': false },
        ],
        [{ userData: { value: 'for the next boot' } }, ['setMetadata']],
        [{ image: names.imageA, bootDisk: null }, withUserData.filter((verb) => verb !== 'disks.delete')],
      ]);
      expect(simulator.disks().map(({ name }) => name))
        .to.have.length(2)
        .and.to.include('given');
      expect(await world.ready('web')).to.include({ id, address });
    },
  );

  gceScenario('is made from a snapshot, or given, on create', async (world, simulator) => {
    const given = await world.cloud.makeDisk('given', {
      sourceImage: await world.cloud.imageId(names.imageB),
    });
    await world.cloud.api.change('POST', `${given}/createSnapshot`, { name: 'golden' });
    await world.apply('copy', { ...BASIC, image: undefined, bootDisk: { snapshotId: 'golden' } });
    await world.ready('copy');
    await world.expectQuiet('copy');
    expect(simulator.disks()[1]).to.deep.include({ snapshot: 'golden', users: ['copy'] });
    await created(world, { image: undefined, bootDisk: { diskId: 'given', sizeGiB: 15 } });
    await walk(world, [[{}, [], { 'disks[0].autoDelete': false, 'disks[0].diskSizeGb': '15' }]]);
  });

  gceScenario(
    'that is to be kept survives a rebuild, a replacement and the object',
    async (world, simulator) => {
      await created(world, AUTOMATIC);
      world.cloud.keepDisk('web-');
      await walk(world, [
        [
          { bootDisk: { deleteWithInstance: false } },
          ['setDiskAutoDelete'],
          { 'disks[0].autoDelete': false },
        ],
        [{ image: names.imageB }, SWAP.with(4, 'disks.setLabels')],
        [{ hostname: 'a.example.com' }, ['delete', 'insert']],
      ]);
      await world.delete('web');
      await world.gone('web');
      await created(world);
      await world.delete('web');
      await world.gone('web');
      expect(simulator.disks().map(({ image }) => image)).to.deep.equal([IMAGE_A, IMAGE_B]);
    },
  );

  gceScenario(
    'is put back if the new one cannot be attached, and a revert erases nothing',
    async (world, simulator) => {
      const { disks } = await created(world, AUTOMATIC);
      simulator.failNext('attachDisk', 'INTERNAL_ERROR');
      await world.edit('web', { image: names.imageB });
      await world.reason('web', 'OperationFailed', 'failed to attach the new boot disk');
      expectWrites(world, [
        'disks.insert',
        ...inAStop('detachDisk', 'attachDisk', 'attachDisk'),
        'disks.delete',
      ]);
      await walk(world, [[{ image: names.imageA }, []]]);

      simulator.failNext('detachDisk', 'INTERNAL_ERROR');
      await world.edit('web', { userData: { value: 'new' } });
      await world.reason('web', 'OperationFailed', 'failed to detach');
      expectWrites(world, ['disks.insert', ...inAStop('detachDisk'), 'disks.delete']);
      await walk(world, [[{ userData: null }, []]]);
      expectOnlyBootDisk(world, { name: disks[0].id });
    },
  );

  gceScenario(
    'costs no downtime if there is no quota for the new one',
    { simulator: { quotas: { disksGb: 15 } } },
    async (world, simulator) => {
      await created(world, AUTOMATIC);
      await world.edit('web', { image: names.imageB });
      await world.reason('web', 'QuotaExceeded', 'DISKS_TOTAL_GB');
      expect(world.cloud.requests.count(world.cloud.calls.stop)).to.equal(0);
      simulator.configure({ quotas: {} });
      await world.ready('web');
      expectOnlyBootDisk(world, { image: IMAGE_B });
    },
  );

  gceScenario(
    'is swapped once, though the operator is killed at every call',
    { operator: 'process' },
    async (world) => {
      const { faults, calls } = world.cloud;
      await created(world, AUTOMATIC);
      const crashes = [call('disks'), calls.rebuild, call('attachDisk'), { method: 'DELETE' }].map((match) =>
        faults.hang(match, { afterActing: true }),
      );
      await world.edit('web', { image: names.imageB });
      for (const { struck } of crashes) {
        await struck;
        await world.stopOperator('SIGKILL');
        if (struck === crashes.at(-1)!.struck) world.startOperator();
        else world.spawnOperator();
      }
      await untilDone(world, { goal: 'Update', outcome: 'Succeeded' });
      expectWrites(world, SWAP);
      expectOnlyBootDisk(world, { image: IMAGE_B });
    },
  );

  gceScenario('comes back if the status is lost half-way through a swap', async (world) => {
    const { disks } = await created(world, AUTOMATIC);
    const fault = await stuckAt(world, call('attachDisk'), () => world.edit('web', { image: names.imageB }));
    await world.stopOperator();
    await setStatus(world, () => ({}));
    fault.remove();
    world.startOperator();
    await world.reason('web', 'AwaitingApproval', 'image');
    expectOnlyBootDisk(world, { name: disks[0].id });
    await world.approve('web');
    await world.ready('web');
    expectOnlyBootDisk(world, { image: IMAGE_B });
  });

  gceScenario(
    'is not leaked, nor is the new one, by a deletion half-way through a swap',
    async (world, simulator) => {
      await created(world, AUTOMATIC);
      await stuckAt(world, call('attachDisk'), () => world.edit('web', { image: names.imageB }));
      await world.delete('web');
      await world.gone('web');
      expect(simulator.disks()).to.deep.equal([]);
    },
  );

  gceScenario('that someone has swapped for their own is theirs to keep', async (world, simulator) => {
    const { cloud } = world;
    const { id, disks } = await created(world, { powerState: 'Stopped' });
    const source = await cloud.makeDisk('theirs', { sourceImage: await cloud.imageId(names.imageB) });
    await world.stopOperator();
    await cloud.act(id, `detachDisk?deviceName=${resource(world).disks[0].deviceName}`);
    await cloud.act(id, 'attachDisk', { source, boot: true });
    world.startOperator();
    expect((await world.approve('web')).erases).to.deep.equal(['the boot disk theirs']);
    await world.ready('web');
    await world.delete('web');
    await world.gone('web');
    expect(simulator.disks().map(({ name }) => name)).to.deep.equal([cloud.keepDisk(disks[0].id)]);
  });

  gceScenario('that someone has deleted is made anew only with approval', async (world) => {
    const { cloud } = world;
    const { id } = await created(world, { ...AUTOMATIC, powerState: 'Stopped' });
    const [{ deviceName, source }] = resource(world).disks;
    await world.stopOperator();
    await cloud.act(id, `detachDisk?deviceName=${deviceName}`);
    await cloud.api.change('DELETE', source.slice(source.indexOf('projects/')));
    world.startOperator();
    await world.approve('web');
    await world.ready('web');
    expectWrites(world, ['disks.insert', 'attachDisk']);
    await walk(world, [[{ powerState: 'Running' }, ['start']]]);
    expectOnlyBootDisk(world, { image: IMAGE_A });
  });
});

describe('GCE: a rebuild whose old disk is off the VM, and not deleted yet', () => {
  const CALLS = {
    'puts it back': { method: 'POST', path: /\/attachDisk$/ },
    'keeps it': { method: 'DELETE', path: /\/disks\/[^/]+$/ },
  };
  for (const [title, call] of Object.entries(CALLS)) {
    gceScenario(`${title} if the approval is withdrawn`, async (world) => {
      await created(world);
      const [{ id: old }] = world.get('web').status.disks;
      await world.edit('web', { image: names.imageB });
      const fault = await stuckAt(world, call, () => world.approve('web'));
      await world.annotate('web', 'approve', null);
      await world.until('web', ({ operation, history }) =>
        expect((operation?.ending ?? history[0]).message).to.include('withdrawn'),
      );
      fault.remove();

      const isPutBack = title === 'puts it back';
      const { disks, powerState } = await world.reason('web', isPutBack ? 'AwaitingApproval' : 'UpToDate');
      expect([disks[0].id === old, powerState]).to.deep.equal([isPutBack, 'Running']);
      expect(
        (await world.cloud.api.get(`zones/${names.zoneA}/disks/${world.cloud.keepDisk(old)}`)).status,
      ).to.equal('READY');
    });
  }

  gceScenario('is not begun unasked for a restored spec, even if it would keep that disk', async (world) => {
    const spec = {
      userData: { value: 'one' },
      bootDisk: { deleteWithInstance: false },
      updatePolicy: { rebuild: 'Automatic' },
    };
    world.cloud.keepDisk('web');
    await created(world, spec);
    const backup = world.get('web');
    await world.edit('web', { userData: { value: 'two' } });
    await world.ready('web');
    await restoreEtcd(world, backup);
    await world.reason('web', 'AwaitingApproval');
    expect(world.writes()).to.deep.equal([]);
  });
});
