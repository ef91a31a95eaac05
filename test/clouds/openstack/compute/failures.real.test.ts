import { expect } from 'chai';
import { answers } from '../member.ts';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World } from '../../../support/world.ts';
import { callsSince, change, create, refused, setMetadata, settle, uniqueName } from './support.ts';

const { failKey } = names;

const breakStep = (world: World, id: string, step: string) => setMetadata(world, id, { [failKey!]: step });

const mend = (world: World, id: string) =>
  answers(204, world.cloud.nova.delete(`/servers/${id}/metadata/${failKey}`));

/** Makes an edit that fails, and gives the message and all the calls made, a long wait included. */
async function fail(world: World, edit: object) {
  const before = world.writes().length;
  await world.edit('web', edit);
  const { message, history, id } = await world.reason('web', 'OperationFailed', 'not tried again');
  expect(history[0].outcome).to.equal('Failed');
  world.clock.skip(600_000);
  await world.sweeps(2);
  await world.reason('web', 'OperationFailed');
  return { message, calls: callsSince(world, before), server: await world.cloud.server(id) };
}

async function requestIdOf(world: World, id: string, name: string): Promise<string> {
  const { instanceActions } = await world.cloud.nova.read(`/servers/${id}/os-instance-actions`);
  return instanceActions.find(({ action }) => action === name).request_id;
}

describe('OpenStack: failures', () => {
  scenario('a resize that finds no host names the request', { simulator: {} }, async (world) => {
    world.cloud.simulator!.addFlavor({ name: 'huge', vcpus: 2000 });
    const { id } = await create(world);
    const { message, calls, server } = await fail(world, { machineType: 'huge' });
    expect(message).to.include(await requestIdOf(world, id, 'resize'));
    expect([calls, server.status]).to.deep.equal([['resize'], 'ACTIVE']);
    expect((await change(world, { machineType: 'medium' })).status.machineType).to.equal('medium');
  });

  // Only a hypervisor that pretends can be told to fail.
  if (failKey === undefined) return;

  scenario("a failed build gives the cloud's reason and is removed", async (world) => {
    await world.apply('web', { ...BASIC, metadata: { [failKey]: 'spawn' } });
    await world.reason('web', 'OperationFailed', /Exceeded maximum number of retries.*Next try/);
    expect(await world.cloud.vms()).to.deep.equal([]);
    expect(callsSince(world, 0)).to.deep.equal(['POST /servers', 'DELETE /']);
    expect((await change(world, { metadata: null })).calls).to.deep.equal(['POST /servers']);
  });

  for (const [powerState, repair, state] of [
    ['Running', 'reboot', 'ACTIVE'],
    ['Stopped', 'os-stop', 'SHUTOFF'],
  ]) {
    scenario(`a failed resize leaves a VM ${powerState} again, and a revert clears it`, async (world) => {
      const { id } = await create(world, { powerState });
      await breakStep(world, id, 'migrate');
      const { message, calls, server } = await fail(world, { machineType: names.medium });
      expect(message).to.include('spec.machineType').and.include(failKey);
      expect(calls).to.deep.equal(['resize', repair]);
      expect([server.status, server.flavor.original_name]).to.deep.equal([state, names.small]);
      expect((await change(world, { machineType: names.small })).calls).to.deep.equal([]);
    });
  }

  scenario('going back from a failed rebuild is a new plan', async (world) => {
    const { id, server: original } = await create(world, { updatePolicy: { rebuild: 'Automatic' } });
    await breakStep(world, id, 'destroy');
    const { message, calls, server } = await fail(world, { image: names.imageB });
    await mend(world, id);
    expect(message).to.include('spec.image').and.include(failKey);
    expect([calls, server.status]).to.deep.equal([['rebuild', 'reboot'], 'ACTIVE']);

    const { plan } = await refused(world, { image: names.imageA, updatePolicy: null }, 'AwaitingApproval');
    expect(plan.impact).to.equal('Rebuild');
    await world.approve('web');
    expect((await settle(world)).server).to.deep.include({ id, image: original.image, status: 'ACTIVE' });
  });

  scenario('a failed stop names the request, and reconcile-at tries again', async (world) => {
    const { id } = await create(world);
    await breakStep(world, id, 'power_off');
    const { message, calls, server } = await fail(world, { powerState: 'Stopped' });
    await mend(world, id);
    expect(message).to.include(`Quote the request ${await requestIdOf(world, id, 'stop')}`);
    expect([calls, server.status]).to.deep.equal([['os-stop'], 'ACTIVE']);

    await world.annotate('web', 'reconcileAt', 'now');
    expect((await settle(world)).server.status).to.equal('SHUTOFF');
  });

  scenario('a failed shelve names the request, and a revert clears it', async (world) => {
    const { glance } = world.cloud;
    const name = uniqueName('web');
    const { id } = await create(world, { name });
    await breakStep(world, id, 'snapshot');
    try {
      const { message, calls, server } = await fail(world, { powerState: 'Shelved' });
      expect(message).to.include(`Quote the request ${await requestIdOf(world, id, 'shelve')}`);
      expect([calls, server.status]).to.deep.equal([['shelve'], 'ACTIVE']);
      expect((await change(world, { powerState: null })).server.status).to.equal('ACTIVE');
    } finally {
      // Nova leaves its unfinished snapshot behind.
      const { images } = await glance.read(`/images?name=${name}-shelved`);
      for (const image of images) await glance.delete(`/images/${image.id}`);
    }
  });
});
