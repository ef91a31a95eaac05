import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { setStatus } from '../../../support/instances.ts';
import { scenario } from '../../../support/scenario.ts';
import { imported, makeServerWith } from '../storage/support.ts';
import { callsSince, change, settle, zoneOf } from './support.ts';

describe('OpenStack: a resize of a VM that was made with no zone', () => {
  for (const powerState of ['Running', 'Stopped']) {
    scenario(`leaves it ${powerState} in the zone that the spec names`, async (world) => {
      const id = await makeServerWith(world, {});
      const { zone } = (await imported(world, id, { powerState })).spec;
      const { server, status, calls } = await change(world, { machineType: names.medium });
      expect([server.id, zoneOf(server), server.flavor.original_name]).to.deep.equal([
        id,
        zone,
        names.medium,
      ]);
      expect([status.powerState, status.history[0].outcome]).to.deep.equal([powerState, 'Succeeded']);
      // A real scheduler may have kept it where it was.
      if (!world.cloud.simulator) return;
      expect(calls).to.include.members(['revertResize', 'shelve']);
      expect((await change(world, { machineType: names.large })).calls).to.deep.equal([
        'resize',
        'confirmResize',
      ]);
    });
  }

  scenario('may move it if the spec names none', { simulator: {} }, async (world) => {
    await imported(world, await makeServerWith(world, {}), { zone: undefined });
    expect((await change(world, { machineType: names.medium })).calls).to.deep.equal([
      'resize',
      'confirmResize',
    ]);
  });

  scenario(
    'brings it back on a cloud that confirms by itself',
    { simulator: { autoConfirmResizeMs: 1 } },
    async (world) => {
      const { zone } = (await imported(world, await makeServerWith(world, {}))).spec;
      const { server } = await change(world, { machineType: names.medium });
      expect([zoneOf(server), server.flavor.original_name]).to.deep.equal([zone, names.medium]);
    },
  );

  scenario(
    'is reverted where Nova cannot pin a zone',
    { simulator: { maxMicroversion: '2.76' } },
    async (world) => {
      const id = await makeServerWith(world, {}, 'compute 2.76');
      const { zone } = (await imported(world, id)).spec;
      const before = world.writes().length;
      await world.edit('web', { machineType: names.medium });
      await world.reason('web', 'OperationFailed', /Nova moved the VM to .* Remove spec.zone/);
      expect(callsSince(world, before)).to.deep.equal(['resize', 'revertResize']);
      expect(zoneOf(await world.cloud.restingIn(id, 'ACTIVE'))).to.equal(zone);

      await world.edit('web', { zone: null });
      await world.annotate('web', 'reconcileAt', 'now');
      expect((await settle(world)).server.flavor.original_name).to.equal(names.medium);
    },
  );

  scenario(
    'is not confirmed in the other zone after the status was lost',
    { simulator: {} },
    async (world) => {
      const id = await makeServerWith(world, {});
      const { zone } = (await imported(world, id)).spec;
      const held = world.cloud.faults.hang(world.cloud.calls.resize, { afterActing: true });
      await world.edit('web', { machineType: names.medium });
      await held.struck;
      await world.stopOperator();
      held.remove();
      await world.cloud.restingIn(id, 'VERIFY_RESIZE');
      await setStatus(world, () => ({}));
      world.startOperator();
      const { server } = await settle(world);
      expect([zoneOf(server), server.flavor.original_name]).to.deep.equal([zone, names.medium]);
    },
  );
});
