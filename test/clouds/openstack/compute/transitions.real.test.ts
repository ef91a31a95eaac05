import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import type { World } from '../../../support/world.ts';
import { callsSince, change, create, lastBody, refused, settle } from './support.ts';

/** Asserts that the operator lets some sweeps pass without a call. */
async function expectPatience(world: World, doing: string) {
  await world.reason('web', 'VmBusy', doing);
  const before = world.writes().length;
  await world.sweeps(2);
  expect(callsSince(world, before)).to.deep.equal([]);
}

describe('OpenStack: transitions', () => {
  scenario('a paused VM is unpaused, unless its power is unmanaged', async (world) => {
    const { id } = await create(world, { powerState: 'Unmanaged' });
    await world.cloud.changePower(id, 'pause');
    await world.ready('web', ({ powerState }) => expect(powerState).to.equal('Paused'));
    const tagged = await change(world, { tags: ['blue'] });
    expect(tagged.server).to.deep.include({ status: 'PAUSED', tags: ['blue'] });
    await refused(world, { machineType: names.medium }, 'DeferredWhilePaused', 'machineType');

    const { calls, server } = await change(world, { powerState: 'Running' });
    expect(calls).to.deep.equal(['unpause', 'resize', 'confirmResize']);
    expect(server.status).to.equal('ACTIVE');
  });

  scenario('reboot-at reboots once for each value, and never boots a stopped VM', async (world) => {
    const { id } = await create(world);
    const rebootsAfter = async (value: string) => {
      await world.annotate('web', 'rebootAt', value);
      await world.ready('web', ({ handled }) => expect(handled.rebootAt).to.equal(value));
      await world.expectQuiet('web');
      const { instanceActions } = await world.cloud.nova.read(`/servers/${id}/os-instance-actions`);
      return instanceActions.filter(({ action }) => action === 'reboot').length;
    };
    expect(await rebootsAfter('1')).to.equal(1);
    expect(lastBody(world, { bodyKey: 'reboot' })).to.deep.equal({ reboot: { type: 'SOFT' } });
    expect(await rebootsAfter('2')).to.equal(2);
    await change(world, { powerState: 'Stopped' });
    expect(await rebootsAfter('3')).to.equal(2);
    expect((await world.cloud.server(id)).status).to.equal('SHUTOFF');
  });

  scenario('a lock and a rescue are waited out', async (world) => {
    const { act, restingIn } = world.cloud;
    const { id } = await create(world);
    await act(id, { lock: { locked_reason: 'audit' } });
    await settle(world);
    await refused(world, { metadata: { role: 'web' } }, 'VmBusy');
    await expectPatience(world, 'locked (audit)');
    await act(id, { unlock: null });
    expect((await settle(world)).server.metadata).to.include({ role: 'web' });

    await act(id, { rescue: {} });
    await restingIn(id, 'RESCUE');
    await refused(world, { powerState: 'Stopped' }, 'VmBusy');
    await expectPatience(world, 'RESCUE');
    await act(id, { unrescue: null });
    expect((await settle(world)).server.status).to.equal('SHUTOFF');
  });

  scenario("someone else's resize is confirmed only once the spec asks for its flavor", async (world) => {
    const { act, restingIn, nova } = world.cloud;
    const { id } = await create(world);
    const { flavors } = await nova.read('/flavors');
    const resize = async () => {
      await act(id, { resize: { flavorRef: flavors.find(({ name }) => name === names.medium).id } });
      await restingIn(id, 'VERIFY_RESIZE');
      await expectPatience(world, 'to be confirmed');
    };
    await resize();
    await act(id, { revertResize: null });
    await settle(world);
    expect(callsSince(world, 1)).to.deep.equal([]);

    await resize();
    const { calls, server } = await change(world, { machineType: names.medium });
    expect(calls).to.deep.equal(['confirmResize']);
    expect(server.status).to.equal('ACTIVE');
  });

  scenario("an admin's migration, live or cold, is waited out", { simulator: {} }, async (world) => {
    const simulator = world.cloud.simulator!;
    const { id } = await create(world);
    simulator.setServerState(id, { taskState: 'migrating' });
    await refused(world, { powerState: 'Stopped' }, 'VmBusy', 'migrating');
    simulator.setServerState(id, { vmState: 'resized' });
    await expectPatience(world, 'to be confirmed');
    simulator.setServerState(id, { vmState: 'active' });
    await settle(world);
    expect(callsSince(world, 1)).to.deep.equal(['os-stop']);
  });

  scenario(
    'a cloud may delay offloading a shelved VM',
    { simulator: { shelveOffloadMs: Infinity } },
    async (world) => {
      const { server } = await create(world, { powerState: 'Shelved' });
      expect(server.status).to.equal('SHELVED');
      const woken = await change(world, { powerState: 'Running' });
      expect([woken.calls, woken.server.status]).to.deep.equal([['unshelve'], 'ACTIVE']);

      world.cloud.simulator!.configure({ shelveOffloadMs: 300 });
      await world.edit('web', { powerState: 'Shelved' });
      await world.cloud.restingIn(server.id, 'SHELVED_OFFLOADED');
      await settle(world);
      expect((await change(world, { powerState: 'Running' })).server.status).to.equal('ACTIVE');
    },
  );

  scenario('shelving is refused where it would erase an ephemeral disk', { simulator: {} }, async (world) => {
    world.cloud.simulator!.addFlavor({ name: 'scratch', ephemeralGiB: 5 });
    await create(world, { machineType: 'scratch' });
    await refused(world, { powerState: 'Shelved' }, 'Unsupported', 'ephemeral');
  });

  scenario(
    'a cloud may confirm a resize by itself, even just before Drover',
    { simulator: { autoConfirmResizeMs: 1 } },
    async (world) => {
      const { simulator, faults, calls, restingIn } = world.cloud;
      const { id } = await create(world);
      expect((await change(world, { machineType: 'medium' })).server.status).to.equal('ACTIVE');

      simulator!.configure({ autoConfirmResizeMs: 0 });
      const held = faults.hang(calls.finishResize);
      await world.edit('web', { machineType: 'large' });
      await held.struck;
      await world.cloud.act(id, { confirmResize: null });
      await restingIn(id, 'ACTIVE');
      held.remove();
      const { status, server } = await settle(world);
      expect(server.flavor.original_name).to.equal('large');
      expect(status.history.map(({ outcome }) => outcome)).to.deep.equal(Array(3).fill('Succeeded'));
    },
  );
});
