import { expect } from 'chai';
import { ANNOTATIONS } from '../../../src/api/names.ts';
import { computeInstances } from '../../../src/controller/cluster.ts';
import { names } from '../../support/cloud-names.ts';
import { scenario } from '../../support/scenario.ts';
import { BASIC, type World } from '../../support/world.ts';
import { enabledActionsOf, patchOf } from './argocd.ts';

const enabled = (world: World) => enabledActionsOf(world.get('web'));

/** As a click in Argo CD does. Gives the patched object. */
async function click(world: World, action: string) {
  expect(await enabled(world)).to.include(action);
  const patch = await patchOf(action, world.get('web'));
  expect(patch, 'the patch').to.have.all.keys('metadata');
  expect(patch.metadata, 'the patch').to.have.all.keys('annotations');
  return world.cluster.client.patch(computeInstances, world.ref('web'), patch);
}

const REFUSAL = { status: 400, body: { badRequest: { code: 400, message: 'No valid host was found.' } } };

describe('Argo CD: the actions on a ComputeInstance', () => {
  scenario('approve is offered only for a current plan, and lets it through', async (world) => {
    const unseen = await world.apply('web', BASIC);
    expect(await enabledActionsOf(unseen)).to.deep.equal(['pause', 'reconcile']);
    await world.ready('web');
    expect(await enabled(world)).to.deep.equal(['pause', 'reboot', 'reconcile']);
    expect(await patchOf('approve', world.get('web')).catch(String)).to.include('No plan awaits approval');

    await world.edit('web', { image: names.imageB });
    await world.reason('web', 'AwaitingApproval');
    const edited = await world.edit('web', { description: 'Rebuilt' });
    expect(await enabledActionsOf(edited)).not.to.include('approve');
    await world.reason('web', 'AwaitingApproval');
    await click(world, 'approve');
    await world.ready('web');
    expect((await world.cloud.vms())[0].imageId).to.equal(await world.cloud.imageId(names.imageB));
  });

  scenario('approve lets a prune through', async (world) => {
    await world.apply('web', { ...BASIC, deletionPolicy: 'Approve' });
    await world.ready('web');
    await world.delete('web');
    await world.reason('web', 'AwaitingApproval');
    expect(await enabled(world)).not.to.include('reboot');
    await click(world, 'approve');
    await world.gone('web');
    expect(await world.cloud.vms()).to.deep.equal([]);
  });

  scenario('reboot reboots a running VM once', async (world) => {
    await world.apply('web', BASIC);
    await world.ready('web');
    await click(world, 'reboot');
    await world.ready('web', ({ history }) => expect(history[0].goal).to.equal('Reboot'));
    await world.edit('web', { powerState: 'Stopped' });
    await world.ready('web');
    expect(world.cloud.requests.count({ bodyKey: 'reboot' })).to.equal(1);
    expect(await enabled(world)).not.to.include('reboot');
  });

  scenario('pause holds a change until resume', async (world) => {
    await world.apply('web', BASIC);
    await world.ready('web');
    await click(world, 'pause');
    await world.edit('web', { powerState: 'Stopped' });
    await world.reason('web', 'Paused');
    expect(await enabled(world)).to.deep.equal(['resume']);
    expect((await world.cloud.vms())[0].power).to.equal('Running');

    await click(world, 'resume');
    await world.ready('web');
    expect((await world.cloud.vms())[0].power).to.equal('Stopped');
  });

  scenario('reconcile retries what failed, and resume keeps its annotation', async (world) => {
    await world.apply('web', BASIC);
    await world.ready('web');
    world.cloud.faults.answer(world.cloud.calls.resize, REFUSAL);
    await world.edit('web', { machineType: names.medium });
    await world.reason('web', 'OperationFailed');
    await click(world, 'reconcile');
    await world.ready('web');
    expect((await world.cloud.vms())[0].machineType).to.equal(names.medium);

    await click(world, 'pause');
    await world.reason('web', 'Paused');
    expect((await click(world, 'resume')).metadata.annotations).to.have.all.keys(ANNOTATIONS.reconcileAt);
  });
});
