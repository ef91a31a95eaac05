import { expect } from 'chai';
import { eventually } from '../../support/eventually.ts';
import { SIMULATED } from '../../support/instances.ts';
import { scenario } from '../../support/scenario.ts';
import {
  askForSnapshot,
  expectSnapshots,
  loseSnapshot,
  ON_A_VOLUME,
  read,
  SAVABLE,
  snapshotIs,
  takeSnapshot,
  withData,
  write,
  written,
} from '../../support/snapshots.ts';
import { AS_SHIPPED, World } from '../../support/world.ts';

const shipped = { account: AS_SHIPPED };

describe('renamedFrom', () => {
  const newName = (world: World, spec: object) =>
    world.apply('shop', { ...SAVABLE, ...spec, renamedFrom: 'web' });
  const oldName = async (world: World) => {
    await world.delete('web');
    if (!world.get('shop')) await world.reason('web', 'Progressing', 'begins in a moment');
  };
  const ORDERS = {
    'the new name first': { spec: {}, steps: [newName, oldName] },
    'the deletion first': { spec: ON_A_VOLUME ?? {}, steps: [oldName, newName] },
  };

  for (const [title, { spec, steps }] of Object.entries(ORDERS)) {
    scenario(`keeps the VM, its data and its snapshots, with ${title}`, shipped, async (world) => {
      const { id, address } = await withData(world, spec);
      await takeSnapshot(world, 'before');
      const guests = await world.cloud.guests();

      for (const step of steps) await step(world, spec);
      await world.gone('web');
      await world.ready('shop', (status) => expect(status).to.include({ id, address }));
      expect(await world.cloud.guests(), 'boots').to.deep.equal(guests);
      expect(read(world, 'shop')).to.deep.equal(written('old'));
      await eventually(async () =>
        expect((await snapshotIs(world, 'before')).status.instance).to.equal('shop'),
      );
      await expectSnapshots(world, 'Manual');
      await world.edit('shop', { deletionPolicy: 'Delete' });
      await world.ready('shop');
    });
  }

  scenario('leaves the old object to report that the VM is elsewhere', SIMULATED, async (world) => {
    const { id } = await withData(world);
    const { status } = await takeSnapshot(world, 'in-git');
    await newName(world, {});
    await world.ready('shop', (status) => expect(status.id).to.equal(id));
    await world.reason('web', 'OwnedElsewhere');
    await world.delete('web');
    await world.gone('web');
    expect(read(world, 'shop')).to.deep.equal(written('old'));

    // The snapshot's manifest still has the old name, since that cannot be edited.
    await world.sweeps(2);
    await loseSnapshot(world, 'in-git');
    await askForSnapshot(world, 'in-git');
    world.startOperator();
    expect((await snapshotIs(world, 'in-git')).status.disks).to.deep.equal(status.disks);
    await expectSnapshots(world, 'Manual');
  });

  scenario('names the restore if it comes too late', { ...SIMULATED, ...shipped }, async (world) => {
    await withData(world);
    await takeSnapshot(world, 'stale');
    world.clock.skip(2000);
    write(world, 'new');
    const held = world.cloud.faults.hang(world.cloud.calls.delete);
    await world.prune('web');
    await held.struck;
    await newName(world, {});
    held.remove();
    await world.gone('web');
    const { name } = await snapshotIs(world, 'Deletion');
    await world.reason('shop', 'ReferenceNotFound', `restoreFrom: {snapshot: ${name}}`);
    expect(await world.cloud.vms()).to.deep.equal([]);

    await world.edit('shop', { restoreFrom: { snapshot: 'stale' } });
    await world.reason('shop', 'AwaitingApproval', `The snapshot ${name} is newer.`);
    await world.edit('shop', { restoreFrom: { snapshot: name } });
    await world.ready('shop');
    expect(read(world, 'shop')).to.deep.equal(written('new'));
  });

  scenario('is ignored if the old name has nothing', SIMULATED, async (world) => {
    await newName(world, {});
    await world.ready('shop', ({ history }) => expect(history[0].goal).to.equal('Create'));
  });
});
