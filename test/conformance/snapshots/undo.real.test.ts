import { expect } from 'chai';
import { crdOf } from '../../../src/api/crd.ts';
import { KINDS } from '../../../src/api/kinds.ts';
import { cloudAccounts } from '../../../src/controller/cluster.ts';
import { namespaces } from '../../../src/kube/resources.ts';
import { installCrds } from '../../../src/sandbox/control-plane/crds.ts';
import { gaps, names, provider } from '../../support/cloud-names.ts';
import { startCluster } from '../../support/cluster.ts';
import { conditionOf } from '../../support/conditions.ts';
import { droverIn } from '../../support/drover.ts';
import { eventually } from '../../support/eventually.ts';
import { installAsAdministrator } from '../../support/installation.ts';
import { untilEvent } from '../../support/instances.ts';
import { scenario } from '../../support/scenario.ts';
import {
  askForSnapshot,
  expectSnapshots,
  ON_A_VOLUME,
  read,
  restoreFrom,
  SAVABLE,
  takeSnapshot,
  withData,
  write,
  written,
} from '../../support/snapshots.ts';
import { AS_SHIPPED, World } from '../../support/world.ts';

const shipped = { account: AS_SHIPPED };

/** Where the cloud has both kinds of boot disk, and copies both. */
const VMS = provider === 'openstack' ? { web: {}, db: ON_A_VOLUME } : { web: {} };
const eachVm = <T>(act: (name: string, spec: object) => Promise<T>) =>
  Promise.all(Object.entries(VMS).map(([name, spec]) => act(name, spec)));

/** Another cluster with the same cluster id, on the same cloud. */
async function inNewCluster(lost: World, play: (world: World) => Promise<unknown>) {
  const cluster = await startCluster({ controllerManager: false });
  try {
    await installCrds(cluster.client, KINDS.map(crdOf));
    const installation = await installAsAdministrator(cluster, lost.namespace);
    const world = new World(installation, { ...lost.cloud, close: async () => [] }, lost.clock);
    let hasPassed = false;
    try {
      await world.applySecret('cloud', world.cloud.secret);
      await world.applyAccount('default', AS_SHIPPED);
      world.startOperator();
      await play(world);
      hasPassed = true;
    } finally {
      await world.close(hasPassed);
    }
  } finally {
    await cluster.stop();
  }
}

describe('undo, with every setting at its default', () => {
  scenario('a namespace is deleted, and a new cluster brings its data back', shipped, async (world) => {
    await eachVm((name, spec) => withData(world, spec, name));
    await takeSnapshot(world, 'by-hand');
    await eachVm(async (name) => write(world, 'last', name));

    const { client } = world.cluster;
    await client.delete(namespaces, { name: world.namespace });
    await eachVm((name) => world.reason(name, 'Progressing', 'begins in a moment'));
    world.clock.skip(15_000);
    await eachVm((name) => world.gone(name));
    await eventually(async () => expect(await world.snapshots()).to.deep.equal([]));
    await eventually(async () =>
      expect(await client.get(cloudAccounts, world.ref('default'))).to.equal(undefined),
    );
    await world.stopOperator();
    expect(await world.cloud.vms()).to.deep.equal([]);

    await inNewCluster(world, async (next) => {
      await askForSnapshot(next, 'by-hand');
      await eachVm(async (name, spec) => {
        await next.apply(name, { ...SAVABLE, ...spec });
        await next.ready(name);
        expect(read(next, name).boot).not.to.equal('last on boot');
        await untilEvent(next, 'SnapshotAvailable', `drover restore -n ${next.namespace} ${name} --snapshot`);
      });
      await expectSnapshots(next, 'Manual', ...Object.keys(VMS).map(() => 'Deletion'));
      await eachVm(async (name) => {
        const { code, stderr } = await droverIn(next, ['restore', name, '--yes']);
        expect(code, stderr).to.equal(0);
        await next.ready(name, ({ applied }) => expect(applied).to.have.property('restoreFrom'));
        expect(read(next, name)).to.deep.equal(written('last'));
      });
    });
  });

  scenario('a rebuild is saved first, and one commit undoes it', shipped, async (world) => {
    await eachVm(async (name, spec) => {
      const { address } = await withData(world, spec, name);
      await world.edit(name, { image: names.imageB });
      const plan = await world.approve(name);
      expect(plan.snapshot).to.deep.equal({ saves: plan.erases, keepFor: '7d' });
      await world.ready(name);
      expect(read(world, name).boot).not.to.equal('old on boot');

      const snapshot = await eventually(async () => {
        const found = (await world.snapshots()).find((each) => each.spec.instance === name);
        expect(conditionOf(found)?.reason).to.equal('Complete');
        return found;
      });
      const { cause, takenAt, expiresAt, disks } = snapshot.status;
      expect([cause, disks.map((disk) => disk.name)]).to.deep.equal(['BeforeErase', ['boot']]);
      expect(Date.parse(expiresAt) - Date.parse(takenAt)).to.be.closeTo(7 * 86_400_000, 1000);

      const value = { snapshot: snapshot.metadata.name };
      const undo = await restoreFrom(world, value, { image: names.imageA }, name);
      expect(undo.changes.map(({ field }) => field)).to.deep.equal(['restoreFrom']);
      expect(read(world, name)).to.deep.equal(written('old'));
      // Where a new boot disk takes a new VM, the cloud picks its address.
      if (!gaps.rebuild) expect(world.get(name).status.address).to.equal(address);
    });
    for (const name of Object.keys(VMS)) await world.expectQuiet(name);
  });
});
