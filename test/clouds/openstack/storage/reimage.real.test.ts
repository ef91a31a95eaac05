import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World } from '../../../support/world.ts';
import { zoneOf } from '../compute/support.ts';
import { answers } from '../member.ts';
import { created, disksOf, edited, expectErased, settled, volume } from './support.ts';

const ON_VOLUMES = {
  ...BASIC,
  bootDisk: { sizeGiB: 1 },
  dataDisks: [{ name: 'data', sizeGiB: 1, deleteWithInstance: true }],
};

/** Begins a rebuild whose reimage fails, or takes longer than the 20 s that Nova waits for a small image. */
async function rebuildBadly(world: World, how: 'slowly' | 'failing', spec: object = {}) {
  const { simulator, cinder } = world.cloud;
  simulator?.configure({ reimageTimeoutMs: 100 });
  const status = await created(world, { ...ON_VOLUMES, ...spec });
  const metadata =
    how === 'slowly' ? { [names.delayKey!]: simulator ? '1' : '26' } : { [names.failKey!]: 'reimage' };
  await answers(200, cinder.post(`/volumes/${disksOf(status).boot}/metadata`, { metadata }));
  await world.edit('web', { image: names.imageB });
  await world.approve('web');
  return status;
}

async function expectAttached(world: World, status) {
  for (const id of Object.values(disksOf(status)))
    expect((await volume(world, id)).status).to.equal('in-use');
}

describe('OpenStack: a rebuild that Nova gives up while Cinder writes the image', () => {
  for (const powerState of ['Running', 'Stopped']) {
    scenario(`is finished, and leaves the VM ${powerState}`, async (world) => {
      const { id, zone } = await rebuildBadly(world, 'slowly', { powerState });
      const status = await settled(world);
      expect(status).to.include({ id, image: names.imageB, powerState });
      expect(status.history[0]).to.include({ goal: 'Update', outcome: 'Succeeded' });
      expect(JSON.stringify(await world.events('web'))).to.include('Nova stopped waiting for Cinder');
      expect(zoneOf(await world.cloud.server(id))).to.equal(zone);
      expect(world.cloud.requests.count(world.cloud.calls.rebuild)).to.equal(1);
      await expectAttached(world, status);
    });
  }

  scenario('is finished though the reply to the call was lost', { simulator: {} }, async (world) => {
    world.cloud.faults.drop(world.cloud.calls.rebuild);
    await rebuildBadly(world, 'slowly');
    await expectAttached(world, await settled(world));
  });

  scenario('tells the way out if the VM cannot be shelved', { simulator: {} }, async (world) => {
    const body = { forbidden: { code: 403, message: "Policy doesn't allow it." } };
    const refusal = world.cloud.faults.answer(
      world.cloud.calls.shelve,
      { status: 403, body },
      { times: Infinity },
    );
    await rebuildBadly(world, 'slowly');
    await world.reason('web', 'VmInError', /is not attached.*Set powerState to Shelved/);
    refusal.remove();
    await world.edit('web', { powerState: 'Shelved' });
    await settled(world);
    await expectAttached(world, await edited(world, { powerState: 'Running' }));
  });

  scenario('is reported if Cinder fails, and the next try takes a new VM', async (world) => {
    const old = await rebuildBadly(world, 'failing');
    const { boot, data } = disksOf(old);
    await world.reason('web', 'OperationFailed', `Cinder could not write the image into the volume ${boot}`);
    await world.annotate('web', 'reconcileAt', 'now');
    expect(await world.approve('web')).to.deep.include({
      impact: 'Replace',
      erases: [`the boot volume ${boot}`],
    });
    const status = await settled(world);
    expect([status.image, disksOf(status).data]).to.deep.equal([names.imageB, data]);
    await expectAttached(world, status);
    await expectErased(world, boot);
  });
});
