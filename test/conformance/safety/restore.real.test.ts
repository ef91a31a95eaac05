import { expect } from 'chai';
import {
  created,
  expectCalls,
  expectOnlyVm,
  setStatus,
  SIMULATED,
  stuckAt,
  takeCalls,
} from '../../support/instances.ts';
import { REIMAGE, REIMAGES_UNASKED, RESIZE, RESIZES_UNASKED } from '../ways.ts';
import { gaps, names, provider } from '../../support/cloud-names.ts';
import { scenario } from '../../support/scenario.ts';
import { hurrying, restoreEtcd, userData } from './support.ts';

/** Where the marker has no room to tell what the VM was built from, a person decides. */
const CAUGHT_UP = gaps.markedBuild ? 'AwaitingApproval' : 'UpToDate';

describe('safety: a status that is lost, or older than its VM', () => {
  scenario('Git catching up after a restore does not erase the disk again', async (world) => {
    await created(world, { ...userData('one'), ...REIMAGES_UNASKED });
    const backup = world.get('web');
    await world.edit('web', userData('two'));
    const { id } = await world.ready('web');

    await restoreEtcd(world, backup);
    await hurrying(
      world,
      world.until('web', ({ binding }) => expect(binding.unverified).to.include('userData')),
    );
    await world.edit('web', userData('two'));
    await world.reason('web', CAUGHT_UP);
    await world.expectQuiet('web');
    expectCalls(world);
    await expectOnlyVm(world, { id });

    // Status and marker agree again, so the policy holds for a new edit.
    if (gaps.markedBuild) await world.approve('web').then(() => world.ready('web'));
    takeCalls(world);
    await world.edit('web', userData('three'));
    await world.ready('web');
    expectCalls(world, ...REIMAGE.running);
  });

  scenario('a lost status does not hide an edit that was waiting', SIMULATED, async (world) => {
    await created(world, userData('one'));
    await world.edit('web', { image: names.imageB, ...userData('two') });
    await world.reason('web', 'AwaitingApproval');
    await setStatus(world, () => ({}));
    const { plan } = await world.reason('web', gaps.markedBuild ? 'UpToDate' : 'AwaitingApproval');
    if (!gaps.markedBuild)
      expect(plan.changes.map(({ field }) => field)).to.have.members(['image', 'userData']);
    expectCalls(world);
  });

  scenario('an object that is restored in mid-deletion spares the newer VM of its name', async (world) => {
    await created(world);
    const fault = await stuckAt(world, world.cloud.calls.delete, () => world.delete('web'));
    const backup = world.get('web');
    fault.remove();
    await world.gone('web');
    const { id } = await created(world);

    await restoreEtcd(world, backup);
    await hurrying(world, world.reason('web', 'AwaitingApproval', /newer than the object's status/));
    expectCalls(world);
    await expectOnlyVm(world, { id, power: 'Running' });
  });

  scenario('an operation that is restored after the VM has moved on is dropped', SIMULATED, async (world) => {
    await created(world, RESIZES_UNASKED);
    const fault = await stuckAt(world, world.cloud.calls[RESIZE.call], () =>
      world.edit('web', { machineType: names.medium }),
    );
    const backup = world.get('web');
    fault.remove();
    await world.ready('web');
    await world.edit('web', { machineType: names.large });
    await world.ready('web');

    await restoreEtcd(world, backup);
    await hurrying(
      world,
      world.until('web', (_status, { reason }) =>
        expect(reason).to.be.oneOf(['AwaitingApproval', 'Unsupported']),
      ),
    );
    await world.edit('web', { machineType: names.large });
    await world.ready('web');
    expectCalls(world);
  });

  scenario('a restored rebuild that has been made since is not made again', SIMULATED, async (world) => {
    await created(world, { ...userData('one'), ...REIMAGES_UNASKED });
    const first = gaps.runningRebuild && !gaps.rebuild ? 'stop' : REIMAGE.call;
    const fault = await stuckAt(world, world.cloud.calls[first], () => world.edit('web', userData('two')));
    const backup = world.get('web');
    fault.remove();
    await world.ready('web');

    await restoreEtcd(world, backup);
    await hurrying(world, world.ready('web'));
    expectCalls(world);
  });

  const changes = {
    'another image': { there: { image: names.imageB }, back: { image: names.imageA } },
    // This one writes no boot disk, on a cloud that can resize.
    'another machine type': { there: { machineType: names.medium }, back: { machineType: names.small } },
  };
  for (const [title, { there, back }] of Object.entries(changes)) {
    for (const fate of ['lost', 'older']) {
      scenario(
        `a used approval of ${title} does not work again when the status is ${fate}`,
        SIMULATED,
        async (world) => {
          // A flavor's own disk cannot shrink.
          const onVolume = provider === 'openstack' && { bootDisk: { sizeGiB: 10 } };
          await created(world, { ...onVolume, updatePolicy: { restart: 'Approve' } });
          const older = world.get('web').status;
          await world.edit('web', there);
          const used = await world.approve('web');
          await world.ready('web');
          await world.edit('web', back);
          await world.approve('web');
          await world.ready('web');
          await world.annotate('web', 'approve', null);

          await setStatus(world, ({ conditions, observedGeneration }) =>
            fate === 'lost' ? {} : { ...older, conditions, observedGeneration },
          );
          await hurrying(
            world,
            world.expectQuiet('web').then(() => world.ready('web')),
          );
          takeCalls(world);
          await world.annotate('web', 'approve', used.id);
          await world.edit('web', there);
          await world.reason('web', 'AwaitingApproval');
          expectCalls(world);
        },
      );
    }
  }

  scenario(
    'a status that is lost during a resize, with an edit of the machine type, leaves nothing to mend by hand',
    async (world) => {
      const { calls, faults } = world.cloud;
      await created(world, RESIZES_UNASKED);
      const held = faults.hang(calls[gaps.resize ? 'create' : 'resize'], { afterActing: true });
      await world.edit('web', { machineType: names.medium });
      await held.struck;
      await world.edit('web', { machineType: names.large });
      await setStatus(world, () => ({}));
      held.remove();

      await hurrying(world, world.approve('web'));
      await world.ready('web');
      await expectOnlyVm(world, { machineType: names.large, power: 'Running' });
    },
  );
});
