import { expect } from 'chai';
import { gaps, names, powerFor } from '../support/cloud-names.ts';
import { scenario } from '../support/scenario.ts';
import { BASIC } from '../support/world.ts';
import {
  created,
  expectCalls,
  expectOnlyVm,
  restore,
  SIMULATED,
  takeCalls,
  untilEvent,
  untilVm,
} from '../support/instances.ts';
import { RESIZE, resized } from './ways.ts';

const NO_SUCH_VM = '00000000-0000-4000-8000-000000000000';

describe('conformance: adoption', () => {
  scenario('writes only the marker, leaves power alone, and erases nothing unasked', async (world) => {
    const { cloud } = world;
    const id = await cloud.makeVm();
    await world.apply('web', { adopt: { id: NO_SUCH_VM } });
    await world.reason('web', 'ReferenceNotFound', `has no VM ${NO_SUCH_VM}`);

    await world.annotate('web', 'rebootAt', 'before the binding');
    const updatePolicy = { rebuild: 'Automatic', replace: 'Automatic' };
    await world.apply('web', { ...BASIC, adopt: { id }, updatePolicy, userData: { value: 'unreadable' } });
    expect(await world.ready('web')).to.include({ id, machineType: names.small });
    await world.expectQuiet('web');
    expectCalls(world, 'label');
    const { marker } = await expectOnlyVm(world, { id, power: 'Running' });
    expect(marker).to.include({ 'drover-adopted': 'true', 'drover-cluster': world.namespace });
    await untilEvent(world, 'Adopted', id);

    await cloud.changePower(id, 'stop');
    await world.ready('web', ({ powerState }) => expect(powerState).to.equal('Stopped'));

    await world.edit('web', { image: names.imageB });
    const { plan } = await world.reason('web', 'AwaitingApproval');
    expect(plan.erases).to.have.length(1);
    expect(plan.changes[0]).to.include({ field: 'image' }).and.not.to.have.property('drift');

    await world.delete('web');
    await world.gone('web');
    expectCalls(world);
    await expectOnlyVm(world, { id, power: 'Stopped', imageId: await cloud.imageId(names.imageA) });
  });

  scenario('of a shelved VM is Ready at once, and the marker follows at the next wake', async (world) => {
    const { cloud } = world;
    const id = await cloud.makeVm();
    await cloud.changePower(id, gaps.shelve ? 'stop' : 'shelve');
    await untilVm(world, id, { power: powerFor('Shelved') });
    await world.apply('web', { adopt: { id } });
    expect(await world.ready('web')).to.include({ id, powerState: powerFor('Shelved') });
    // A VM that is only stopped takes its marker at once.
    if (gaps.shelve) expectCalls(world, 'label');
    await world.apply('rival', { adopt: { id }, deletionPolicy: 'Delete' });
    await world.reason('rival', 'OwnedElsewhere');
    await world.delete('rival');
    await world.gone('rival');
    expectCalls(world);

    await world.edit('web', { powerState: 'Running' });
    await world.ready('web');
    expectCalls(world, ...(gaps.shelve ? ['start'] : ['unshelve', 'label']));
    await expectOnlyVm(world, { id, power: 'Running' });

    await cloud.deleteVm(id);
    expect(await world.reason('web', 'Lost', id)).to.include({ phase: 'Lost' });
    await world.expectQuiet('web');
    expectCalls(world);
  });

  scenario(
    'takes every difference for drift, and heeds no approval that it came with',
    SIMULATED,
    async (world) => {
      const id = await world.cloud.makeVm();
      const spec = { adopt: { id }, machineType: names.medium };
      await world.apply('web', spec);
      const { plan } = await world.reason('web', 'AwaitingApproval');
      expect(plan.changes[0]).to.include({ field: 'machineType', impact: RESIZE.impact, drift: true });
      await world.delete('web');
      await world.gone('web');

      await restore(world, { spec, metadata: { annotations: { 'compute.drover.dev/approve': plan.id } } });
      await world.reason('web', 'AwaitingApproval');
      expectCalls(world, 'label');
      await world.approve('web');
      await world.ready('web');
      world.cloud.keepVm((await expectOnlyVm(world, { ...resized(id), machineType: names.medium })).id);
    },
  );

  scenario('does not move a bound object to another VM', SIMULATED, async (world) => {
    const { id } = await created(world);
    const other = await world.cloud.makeVm();
    await world.edit('web', { adopt: { id: other } });
    await world.reason('web', 'Unsupported', `already has the VM ${id}`);
    await world.delete('web');
    await world.gone('web');
    expect(await world.cloud.vm(other)).to.deep.include({ power: 'Running', marker: {} });
  });

  scenario('needs takeOver for the VM of another object, which is how one is renamed', async (world) => {
    const { id } = await created(world, { deletionPolicy: 'Orphan' });
    const { marker } = await world.cloud.vm(id);
    await world.apply('renamed', { ...BASIC, adopt: { id }, deletionPolicy: 'Delete' });
    await world.reason('renamed', 'OwnedElsewhere', 'takeOver');
    await world.delete('web');
    await world.gone('web');
    await world.expectQuiet('renamed');
    expectCalls(world);

    await world.edit('renamed', { adopt: { takeOver: true } });
    await world.ready('renamed');
    expect(takeCalls(world).filter((name) => name !== 'label')).to.deep.equal([]);
    const taken = await expectOnlyVm(world, { id, power: 'Running' });
    expect(taken.marker['drover-instance']).not.to.equal(marker['drover-instance']);
  });

  scenario('with takeOver is not undone by the object that lost the VM', SIMULATED, async (world) => {
    const id = await world.cloud.makeVm();
    const spec = { adopt: { id, takeOver: true }, deletionPolicy: 'Delete' };
    await world.apply('web', spec);
    await world.ready('web');
    await world.apply('taker', spec);
    await world.ready('taker');
    await world.reason('web', 'OwnedElsewhere');
    await world.edit('web', { powerState: 'Stopped' });
    await world.expectQuiet('web');
    await world.delete('web');
    await world.gone('web');
    expectCalls(world, 'label', 'label');
    await expectOnlyVm(world, { id, power: 'Running' });
  });
});

describe('conformance: mode Observe', () => {
  scenario('reports on a VM, writes nothing and only lets go', async (world) => {
    const { cloud } = world;
    const id = await cloud.makeVm();
    await world.apply('nothing', { ...BASIC, mode: 'Observe' });
    await world.reason('nothing', 'ReferenceNotFound', 'adopt.id');

    await world.apply('web', { mode: 'Observe', adopt: { id }, deletionPolicy: 'Delete' });
    expect(await world.ready('web')).to.include({ id, machineType: names.small, powerState: 'Running' });
    await world.annotate('web', 'rebootAt', 'now');
    await world.edit('web', {
      machineType: names.medium,
      powerState: 'Stopped',
      ...cloud.labelled({ team: 'blue' }),
    });
    const { plan } = await world.reason('web', 'Drifted', 'mode to Manage');
    expect(plan.changes).to.have.length(3);
    await world.delete('web');
    await world.gone('web');
    expectCalls(world);
    expect(await cloud.vm(id)).to.deep.include({ power: 'Running', marker: {}, labels: {} });
  });

  scenario('forgets a VM that is gone', SIMULATED, async (world) => {
    const id = await world.cloud.makeVm();
    await world.apply('web', { mode: 'Observe', adopt: { id } });
    await world.ready('web');
    await world.cloud.deleteVm(id);
    const status = await world.reason('web', 'ReferenceNotFound');
    expect(status).not.to.have.any.keys('id', 'address', 'powerState');
  });

  scenario('lets go of a VM that the object once made', SIMULATED, async (world) => {
    const { id } = await created(world);
    await world.edit('web', { mode: 'Observe' });
    await world.cloud.changePower(world.cloud.keepVm(id), 'stop');
    await world.reason('web', 'Drifted');
    await world.delete('web');
    await world.gone('web');
    expectCalls(world);
    await expectOnlyVm(world, { id, power: 'Stopped' });
  });
});
