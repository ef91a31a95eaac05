import { expect } from 'chai';
import { gaps, names } from '../support/cloud-names.ts';
import { scenario } from '../support/scenario.ts';
import { BASIC } from '../support/world.ts';
import {
  created,
  expectCalls,
  expectOnlyVm,
  loseCluster,
  restore,
  setStatus,
  SIMULATED,
  stuckAt,
  takeCalls,
  untilEvent,
} from '../support/instances.ts';
import { REIMAGE, REIMAGES_UNASKED, RESIZE, RESIZE_RUNNING, resized } from './ways.ts';

const userData = (value: string) => ({ userData: { value } });

describe('conformance: a lost or outdated status', () => {
  scenario('the marker finds the VM again, and old annotations do not act twice', async (world) => {
    const { cloud } = world;
    const { id } = await created(world, userData('first'));
    await world.edit('web', {
      machineType: names.medium,
      updatePolicy: { restart: 'Approve', rebuild: 'Automatic' },
    });
    const { plan } = await world.reason('web', 'AwaitingApproval');

    await world.stopOperator();
    await world.annotate('web', 'approve', plan.id);
    await world.annotate('web', 'rebootAt', 'long ago');
    await setStatus(world, () => ({}));
    world.startOperator();
    const found = await world.reason('web', 'AwaitingApproval');
    expect(found.id).to.equal(id);
    expect(found.plan.id).not.to.equal(plan.id);
    await untilEvent(world, 'Found', id);
    await world.expectQuiet('web');
    expectCalls(world);

    // Between the calls of a resize.
    const held = cloud.faults.hang(cloud.calls[RESIZE.call], { afterActing: true });
    await world.annotate('web', 'approve', found.plan.id);
    await held.struck;
    await setStatus(world, () => ({}));
    held.remove();
    await world.ready('web');
    expectCalls(world, ...RESIZE_RUNNING);

    await setStatus(world, () => ({}));
    await world.ready('web');
    expectCalls(world);
    await expectOnlyVm(world, { ...resized(id), power: 'Running', machineType: names.medium });
  });

  scenario('a backup from before a rebuild does not erase the disk again', async (world) => {
    const first = await created(world, userData('first'));
    const backup = world.get('web');
    await world.edit('web', userData('second'));
    const plan = await world.approve('web');
    const { id } = await world.ready('web');
    expect(id === first.id, 'the same VM').to.equal(!gaps.rebuild);
    expectCalls(world, ...REIMAGE.running);

    // The old status beside the present spec.
    await setStatus(world, ({ conditions, observedGeneration }) => ({
      ...backup.status,
      conditions,
      observedGeneration,
    }));
    await untilEvent(world, gaps.rebuild ? 'Found' : 'StatusOutdated', id);
    await world.expectQuiet('web');
    await world.ready('web');

    // The whole old object, and then Git brings the edit and its approval once more.
    await loseCluster(world);
    await restore(world, backup);
    world.startOperator();
    await world.expectQuiet('web');
    await world.annotate('web', 'approve', plan.id);
    await world.edit('web', userData('second'));
    await world.reason('web', gaps.markedBuild ? 'AwaitingApproval' : 'UpToDate');
    expectCalls(world);
  });

  scenario(
    'a cluster rebuilt from Git finds its VM; another cluster neither doubles nor steals it',
    async (world) => {
      const otherCluster = { clusterId: `${world.namespace}-b` };
      const { id } = await created(world);
      await loseCluster(world);
      await restore(world, { spec: BASIC });
      world.startOperator();
      expect(await world.ready('web')).to.include({ id });

      const first = await loseCluster(world);
      await restore(world, { spec: BASIC });
      world.startOperator(otherCluster);
      await world.reason('web', 'OwnedElsewhere', `--cluster-id ${world.namespace}`);
      await world.delete('web');
      await world.reason('web', 'OwnedElsewhere', 'Orphan');
      await world.edit('web', { deletionPolicy: 'Orphan' });
      await world.gone('web');
      expectCalls(world);

      await world.apply('web', { ...BASIC, adopt: { takeOver: true } });
      expect(await world.ready('web')).to.include({ id });
      takeCalls(world);

      // The first cluster follows the same Git, and so has takeOver too.
      await loseCluster(world);
      await restore(world, { ...first, spec: { ...BASIC, adopt: { takeOver: true } } });
      world.startOperator();
      await world.reason('web', 'OwnedElsewhere', otherCluster.clusterId);
      await world.delete('web');
      await world.gone('web');
      expectCalls(world);
      const { marker } = await expectOnlyVm(world, { id: world.cloud.keepVm(id), power: 'Running' });
      expect(marker['drover-cluster']).to.equal(otherCluster.clusterId);
    },
  );

  scenario('a name alone proves nothing, and a copied marker is DuplicateFound', async (world) => {
    const { cloud } = world;
    const name = `${world.namespace}-web`;
    const namesake = await cloud.makeVm(name);
    if (gaps.namesakes) {
      await world.apply('web', { ...BASIC, name });
      await world.reason('web', 'InUse', 'spec.name');
      expectCalls(world);
    }
    const { id } = await created(world, { name: gaps.namesakes ? `${name}-2` : name });
    expect(id).not.to.equal(namesake);

    await cloud.setLabels(namesake, (await cloud.vm(id)).marker);
    await world.reason('web', 'DuplicateFound', [id, namesake].sort().join(', '));
    await setStatus(world, () => ({}));
    await world.reason('web', 'DuplicateFound');
    await world.delete('web');
    await world.reason('web', 'DuplicateFound');
    expectCalls(world);

    await cloud.removeLabel(namesake, 'drover-instance');
    await world.gone('web');
    expectCalls(world, 'delete');
    await expectOnlyVm(world, { id: namesake, power: 'Running' });
  });

  scenario('a status that lacks only its record makes no edit of any field', SIMULATED, async (world) => {
    await created(world, { ...userData('first'), ...REIMAGES_UNASKED });
    await setStatus(world, ({ applied, ...rest }) => rest);
    await world.ready('web', ({ applied }) => expect(applied).to.have.property('userData'));
    expectCalls(world);
  });

  scenario(
    'after a replacement, the marker wins over an older status and over adopt.id',
    SIMULATED,
    async (world) => {
      const { cloud } = world;
      const adopted = await cloud.makeVm();
      const { zone } = await cloud.vm(adopted);
      await created(world, { adopt: { id: adopted } });
      const backup = world.get('web').status;
      const moved = cloud.replacing.find((part) => part.zone !== zone)!;
      await world.edit('web', moved);
      await world.approve('web');
      const { id } = await world.ready('web');
      expect(id).not.to.equal(adopted);
      takeCalls(world);

      await setStatus(world, ({ conditions, observedGeneration }) => ({
        ...backup,
        conditions,
        observedGeneration,
      }));
      await world.ready('web', (status) => expect(status.id).to.equal(id));
      await setStatus(world, () => ({}));
      expect(await world.ready('web')).to.include({ id });

      // Only the marker still says that it was adopted, and so is to be orphaned.
      await loseCluster(world);
      // Where a spec has to name a zone, it is the new one.
      await restore(world, { spec: BASIC.zone ? { ...BASIC, ...moved } : BASIC });
      world.startOperator();
      await world.ready('web');
      await world.delete('web');
      await world.gone('web');
      expectCalls(world);
      await expectOnlyVm(world, { id: cloud.keepVm(id) });
    },
  );

  scenario(
    'a backup from the middle of a rebuild does not send it after a later one',
    SIMULATED,
    async (world) => {
      const { cloud } = world;
      await created(world, REIMAGES_UNASKED);
      const fault = await stuckAt(world, cloud.calls[REIMAGE.call], () =>
        world.edit('web', userData('second')),
      );
      const backup = world.get('web');
      fault.remove();
      await world.ready('web');
      await world.edit('web', userData('third'));
      await world.ready('web');
      takeCalls(world);

      await loseCluster(world);
      const operation = { ...backup.status.operation, generation: 1 };
      await restore(world, { ...backup, status: { ...backup.status, operation } });
      world.startOperator();
      // The restored spec is older than the VM too, which a marker with room for it can tell.
      await world.reason('web', gaps.markedBuild ? 'UpToDate' : 'AwaitingApproval');
      expectCalls(world);
    },
  );

  scenario('a backup from the middle of a deletion deletes nothing', SIMULATED, async (world) => {
    const { id } = await created(world);
    const fault = await stuckAt(world, world.cloud.calls.delete, () => world.delete('web'));
    await world.stopOperator();
    const backup = world.get('web');
    await loseCluster(world);
    fault.remove();
    takeCalls(world);

    const operation = { ...backup.status.operation, generation: 1 };
    await restore(world, { ...backup, status: { ...backup.status, operation } });
    world.startOperator();
    expect(await world.ready('web')).to.include({ id });
    expectCalls(world);
  });

  scenario(
    'an object that is deleted before its status is back still takes its VM along',
    SIMULATED,
    async (world) => {
      await created(world);
      await world.stopOperator();
      await setStatus(world, () => ({}));
      await world.delete('web');
      world.startOperator();
      await world.gone('web');
      expect(await world.cloud.vms()).to.deep.equal([]);
    },
  );
});
