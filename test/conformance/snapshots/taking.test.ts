import { expect } from 'chai';
import { ANNOTATIONS } from '../../../src/api/names.ts';
import { instanceSnapshots } from '../../../src/controller/cluster.ts';
import { leapUntil } from '../../support/accounts.ts';
import { BASIC, gaps, names, provider } from '../../support/cloud-names.ts';
import { conditionOf } from '../../support/conditions.ts';
import { leftoversIn } from '../../support/drover.ts';
import { eventually } from '../../support/eventually.ts';
import { untilDone, untilVm } from '../../support/instances.ts';
import type { Json } from '../../support/json.ts';
import { scenario } from '../../support/scenario.ts';
import {
  askForSnapshot,
  DISK_NAMES,
  expectSnapshots,
  loseSnapshot,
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
const [HOUR, DAY] = [3_600_000, 86_400_000];

/** Only on the wall clock, so that no login runs out. A cloud that checks the time of each request goes along. */
function passTime({ clock, cloud }: World, ms: number) {
  clock.set(ms);
  if (provider === 'huawei-iec') cloud.simulator.configure({ clockAheadMs: clock.wall() - clock.now() });
}

const boots = async (world: World) => (await world.cloud.guests())[0].boots;

describe('taking a snapshot', () => {
  scenario('leaves the guest running, unless it is to be Stopped', async (world) => {
    await withData(world);
    const before = await boots(world);
    const seen = world.versions.length;
    const { status } = await takeSnapshot(world, 'live');
    expect(status).to.include({ cause: 'Manual' }).and.not.have.property('expiresAt');
    const held = status.disks.map(({ name, id }) => [name, world.cloud.contents.read(id)]);
    expect(Object.fromEntries(held)).to.deep.equal(written('old'));
    expect(world.versions.slice(seen).map((each) => conditionOf(each).status)).not.to.include('False');
    expect(await boots(world)).to.equal(before);

    await takeSnapshot(world, 'cold', { consistency: 'Stopped' });
    await untilDone(world, { goal: 'Snapshot', summary: 'cold', outcome: 'Succeeded' });
    await world.ready('web');
    expect(await boots(world)).to.equal(before + 1);
    await expectSnapshots(world, 'Manual', 'Manual');
  });

  scenario(
    "is its own account's business, though another leads to the same project",
    shipped,
    async (world) => {
      await world.applyAccount('other', AS_SHIPPED);
      await withData(world, { accountRef: { name: 'other' } });
      await world.edit('web', { image: names.imageB });
      await world.approve('web');
      await world.ready('web');
      await world.applyAccount('default', { ...AS_SHIPPED, syncInterval: '2s' });
      const [{ status }] = await expectSnapshots(world, 'BeforeErase');
      expect(status.account).to.equal(`${world.namespace}/other`);
    },
  );

  scenario('waits for a VM that the same commit brings', async (world) => {
    await askForSnapshot(world, 'early');
    await world.apply('web', SAVABLE);
    await snapshotIs(world, 'early');
  });

  scenario(
    'is not done for a disk that is declared disposable, unless beforeErase is Always',
    shipped,
    async (world) => {
      await withData(world, {
        updatePolicy: { rebuild: 'Automatic', replace: 'Automatic' },
        deletionPolicy: 'Delete',
      });
      await world.edit('web', { image: names.imageB });
      await world.ready('web');
      expect(await world.cloud.copies()).to.deep.equal([]);

      write(world, 'new');
      await world.edit('web', { snapshots: { beforeErase: 'Always' } });
      await world.delete('web');
      await world.gone('web');
      await expectSnapshots(world, 'BeforeErase');
      expect(world.cloud.contents.all()).to.have.members(Object.values(written('new')));
    },
  );

  scenario(
    'makes a deletion wait for approval if it would erase what cannot be saved',
    shipped,
    async (world) => {
      const unsavable = gaps.dataDiskCopies
        ? { dataDisks: [{ name: 'data', sizeGiB: 10, deleteWithInstance: true }] }
        : {};
      await world.apply('web', { ...BASIC, ...unsavable });
      await world.ready('web');
      if (!gaps.dataDiskCopies && !gaps.basicCopies) {
        await world.prune('web');
        await world.gone('web');
        return expect((await snapshotIs(world, 'Deletion')).status).not.to.have.any.keys(
          'omitted',
          'expiresAt',
        );
      }
      await world.delete('web');
      const { plan } = await world.reason('web', 'AwaitingApproval', 'It cannot save the');
      expect(plan.snapshot.omits).to.have.length(1);
    },
  );

  scenario('is done again if the guest has run since', shipped, async (world) => {
    const { id } = await withData(world);
    world.cloud.contents.copies = 'hang';
    await world.prune('web');
    await eventually(async () => expect(await world.cloud.copies()).not.to.be.empty);
    await world.stopOperator();
    world.cloud.contents.copies = 'succeed';
    await eventually(() => expect(world.cloud.contents.all().length).to.be.above(DISK_NAMES.length));
    await eventually(() => world.cloud.changePower(id, 'start'));
    await untilVm(world, id, { power: 'Running' });
    write(world, 'new');
    world.startOperator();
    await leapUntil(world, () => expect(world.get('web')).to.equal(undefined), 5000);
    await expectSnapshots(world, 'Deletion');
    expect(world.cloud.contents.all()).to.have.members(Object.values(written('new')));
  });
});

describe('a copy that cannot be made', () => {
  const TROUBLES = {
    fails: (world: World, isOn: boolean) => (world.cloud.contents.copies = isOn ? 'fail' : 'succeed'),
    'exceeds the quota': (world: World, isOn: boolean) => world.cloud.fillCopyQuota(isOn),
  };

  for (const [title, trouble] of Object.entries(TROUBLES)) {
    scenario(`stops a deletion if it ${title}, and puts the power state back`, shipped, async (world) => {
      const { id } = await withData(world);
      trouble(world, true);
      await world.prune('web');
      await leapUntil(
        world,
        () => expect(conditionOf(world.get('web')).reason).to.equal('SnapshotFailed'),
        5000,
      );
      await world.reason('web', 'SnapshotFailed', 'set spec.deletionPolicy to Delete');
      await untilVm(world, id, { power: 'Running' });
      expect(read(world)).to.deep.equal(written('old'));
      await expectSnapshots(world);

      trouble(world, false);
      await world.annotate('web', 'reconcileAt', 'now');
      await leapUntil(world, () => expect(world.get('web')).to.equal(undefined), 2000);
      await expectSnapshots(world, 'Deletion');
      expect(world.cloud.contents.all()).to.have.members(Object.values(written('old')));
    });
  }

  scenario('stops a rebuild, until the user does without it', shipped, async (world) => {
    const { id } = await withData(world);
    world.cloud.contents.copies = 'fail';
    await world.edit('web', { image: names.imageB });
    await world.approve('web');
    await leapUntil(
      world,
      () => expect(conditionOf(world.get('web')).reason).to.equal('SnapshotFailed'),
      5000,
    );
    await world.reason('web', 'SnapshotFailed', 'beforeErase to Never');
    await untilVm(world, id, { power: 'Running' });
    expect(read(world)).to.deep.equal(written('old'));
    await expectSnapshots(world);

    await world.edit('web', { snapshots: { beforeErase: 'Never' }, deletionPolicy: 'Delete' });
    await world.ready('web');
    expect(read(world).boot).to.equal(undefined);
  });

  scenario('is given up at its timeout, and can be asked for again', async (world) => {
    await withData(world, { timeouts: { snapshot: '2m' } });
    world.cloud.contents.copies = 'hang';
    await askForSnapshot(world, 'slow');
    await eventually(async () => expect(await world.cloud.copies()).not.to.be.empty);
    await world.until('web', ({ operation }) => expect(operation.attempt.acceptedAt).to.be.a('string'));
    world.clock.skip(120_000);
    await snapshotIs(world, 'slow', 'SnapshotFailed', 'spec.timeouts.snapshot');

    world.cloud.contents.copies = 'succeed';
    await leapUntil(world, async () => expect(await world.cloud.copies()).to.deep.equal([]), 2000);
    const metadata = { annotations: { [ANNOTATIONS.reconcileAt]: 'now' } };
    await world.cluster.client.patch(instanceSnapshots, world.ref('slow'), { metadata });
    await snapshotIs(world, 'slow');
    await expectSnapshots(world, 'Manual');
  });
});

describe('keeping snapshots', () => {
  const schedule = { cron: '0 * * * *', timeZone: 'UTC', keep: 2 };
  /** It lands after the spread of a firing. */
  const passHours = (world: World, hours: number) =>
    passTime(world, hours * HOUR - (world.clock.wall() % HOUR) + HOUR / 4);
  const scheduled = (world: World, name = 'web') =>
    (world.get(name).status.history as Json[]).filter(
      ({ goal, outcome }) => goal === 'Snapshot' && outcome === 'Succeeded',
    );

  scenario('a schedule keeps the newest, and makes up for one missed firing', async (world) => {
    await withData(world, { snapshots: { schedule } });
    const first = scheduled(world).length;
    for (const [index, hours] of [1, 1, 5].entries()) {
      write(world, `turn ${index}`);
      passHours(world, hours);
      await leapUntil(world, () => expect(scheduled(world)).to.have.length(first + index + 1), 5000);
      world.clock.skip(1000);
    }
    const kept = await expectSnapshots(world, 'Schedule', 'Schedule');
    const boot = kept.map(({ status }) => world.cloud.contents.read(status.disks[0].id));
    expect(boot).to.have.members(['turn 1 on boot', 'turn 2 on boot']);
    await world.expectQuiet('web');
  });

  scenario(
    'scheduled ones take turns, and give way to an edit',
    { account: { limits: { concurrentSnapshots: 1, requestsPerSecond: 1000 } } },
    async (world) => {
      const fleet = ['web', 'db'];
      for (const name of fleet) await withData(world, { snapshots: { schedule } }, name);
      world.cloud.contents.copies = 'hang';
      passHours(world, 1);
      const taking = () => fleet.filter((name) => world.get(name).status.operation?.attempt?.acceptedAt);
      await leapUntil(world, () => expect(taking()).to.have.length(1), 2000);
      await world.sweeps(2);
      const [first, ...others] = taking();
      expect(others).to.deep.equal([]);

      await world.edit(first, { powerState: 'Stopped' });
      world.clock.skip(30_000);
      await world.until(first, ({ history }) =>
        expect(history.map(({ message }) => message).join()).to.include('was given up'),
      );
      world.cloud.contents.copies = 'succeed';
      await world.ready(first, ({ powerState }) => expect(powerState).to.equal('Stopped'));
      for (const name of fleet) await eventually(() => expect(scheduled(world, name)).to.have.length(1));
      await leapUntil(
        world,
        async () => expect(await world.cloud.copies()).to.have.length(2 * DISK_NAMES.length),
        2000,
      );
    },
  );

  scenario(
    "an expired snapshot loses its copies. Drover's object goes, and a user's stays",
    shipped,
    async (world) => {
      await withData(world, { snapshots: { keepDeletedFor: '3d' } });
      await takeSnapshot(world, 'mine', { keepFor: '1d' });
      await world.prune('web');
      await snapshotIs(world, 'Deletion');
      passTime(world, 2 * DAY);
      await snapshotIs(world, 'mine', 'Expired');
      await expectSnapshots(world, 'Manual', 'Deletion');
      passTime(world, 2 * DAY);
      await expectSnapshots(world, 'Manual');
      expect(world.cloud.contents.all()).to.deep.equal([]);
    },
  );

  scenario('an object that is lost comes back from the cloud, with its last keepFor', async (world) => {
    await withData(world);
    const { status } = await takeSnapshot(world, 'mine', { keepFor: '1d' });
    world.cloud.requests.clear();
    await askForSnapshot(world, 'mine', { keepFor: '30d' });
    await eventually(() => expect(world.writes()).to.have.length(gaps.copyLabels ? 0 : DISK_NAMES.length));
    await snapshotIs(world, 'mine');
    await world.sweeps(2);

    await loseSnapshot(world, 'mine');
    const [leftover] = await leftoversIn(world);
    expect(leftover).to.include({ kind: 'snapshot', name: 'mine' });

    world.startOperator();
    const found = await snapshotIs(world, 'mine');
    expect(found.status.disks).to.deep.equal(status.disks);
    expect(found.spec.keepFor).to.equal(gaps.copyLabels ? undefined : '30d');
    expect(await leftoversIn(world)).to.deep.equal([]);
  });
});
