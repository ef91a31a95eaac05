import { expect } from 'chai';
import { ANNOTATIONS } from '../../../src/api/names.ts';
import { computeInstances } from '../../../src/controller/cluster.ts';
import { BASIC, gaps, names } from '../../support/cloud-names.ts';
import { eventually } from '../../support/eventually.ts';
import { untilVm } from '../../support/instances.ts';
import type { Json } from '../../support/json.ts';
import { scenario } from '../../support/scenario.ts';
import {
  applySet,
  approveSet,
  deleteSet,
  downtimeSince,
  LABELS,
  setIs,
  setWith,
  vmsOf,
} from '../../support/sets.ts';
import {
  DATA_DISKS,
  ON_A_VOLUME,
  read,
  SAVABLE,
  snapshotIs,
  withData,
  write,
  written,
} from '../../support/snapshots.ts';
import { AS_SHIPPED, World } from '../../support/world.ts';

const RESIZED = { machineType: names.medium, updatePolicy: { replace: 'Automatic' } };
const typesOf = async (world: World, count?: number) =>
  (await vmsOf(world, count)).map(({ machineType }) => machineType);
const { small, medium, large } = names;

describe('scaling a set', () => {
  scenario(
    "keeps an ordinal's zone and data disk, and lets the snapshot of a scale-in expire",
    { account: AS_SHIPPED },
    async (world) => {
      const disks = gaps.givenDisks ? {} : { dataDisks: [{ name: 'data', sizeGiB: 10 }] };
      // Where a subnet lies in one zone, a template fits only that.
      const zones = BASIC.networkInterfaces[0].subnet ? [names.zoneA] : [names.zoneA, names.zoneB];
      const spec = { vm: { ...SAVABLE, ...disks, zone: undefined }, zones };
      await setWith(world, { ...spec, replicas: 2 });
      expect((await vmsOf(world, 2)).map(({ zone }) => zone)).to.deep.equal([zones[0], zones.at(-1)]);
      write(world, 'old', 'web-1');

      const scale = (replicas: number) =>
        world.cluster.kubectl(['-n', world.namespace, 'scale', 'ciset/web', `--replicas=${replicas}`]);
      expect(await scale(1)).to.include({ code: 0 });
      await world.reason('web-1', 'Progressing', 'begins in a moment');
      world.clock.skip(15_000);
      await setIs(world, 'UpToDate', '1 of 1');
      expect((await snapshotIs(world, 'Deletion')).status).to.have.property('expiresAt');

      await setWith(world, { ...spec, replicas: 2, zones: [zones[0]] });
      expect((await vmsOf(world, 2))[1].zone).to.equal(zones.at(-1));
      expect(read(world, 'web-1').data).to.equal(gaps.givenDisks ? undefined : 'old on data');
      const dataDisks = DATA_DISKS.length > 0 ? DATA_DISKS : undefined;
      await setWith(world, { ...spec, replicas: 2, vm: { ...spec.vm, dataDisks, deletionPolicy: 'Delete' } });
    },
  );
});

describe('rolling a set', () => {
  scenario('a partition makes a canary, and a member under it comes back as it was', async (world) => {
    await setWith(world);
    await setWith(world, { vm: RESIZED, rollout: { partition: 2 } });
    expect(await typesOf(world)).to.deep.equal([small, small, medium]);

    const { uid } = world.get('web-0').metadata;
    await world.cluster.client.delete(computeInstances, world.ref('web-0'));
    await eventually(() => expect(world.get('web-0').metadata.uid).not.to.equal(uid));
    await world.ready('web-0');
    expect(await typesOf(world)).to.deep.equal([small, small, medium]);

    const start = world.versions.length;
    await setWith(world, { vm: RESIZED, rollout: { maxUnavailable: '67%' } });
    expect(await typesOf(world)).to.deep.equal([medium, medium, medium]);
    expect(downtimeSince(world, start).order).to.have.members(['web-0', 'web-1']);
  });

  scenario(
    'a failure halts it, and a new template mends that member first, across a restart',
    async (world) => {
      await setWith(world);
      await applySet(world, { vm: { ...RESIZED, machineType: 'typo' } });
      await setIs(world, 'RolloutHalted', 'web-2 reports ReferenceNotFound');
      expect(['web-0', 'web-1'].map((name) => world.get(name).metadata.generation)).to.deep.equal([1, 1]);

      const start = world.versions.length;
      await applySet(world, { vm: RESIZED });
      await world.until('web-1', ({ operation }) => expect(operation).to.be.an('object'));
      await world.stopOperator();
      await applySet(world, { vm: { ...RESIZED, machineType: large }, replicas: 4 });
      world.startOperator();
      await setIs(world);
      expect(await typesOf(world, 4)).to.deep.equal([large, large, large, large]);
      expect(downtimeSince(world, start)).to.deep.equal({
        order: ['web-2', 'web-1', 'web-0'],
        mostAtOnce: 1,
      });
    },
  );

  scenario('undoes an edit by hand, and passes over a member that is paused', async (world) => {
    await setWith(world, { replicas: 2 });
    await world.edit('web-0', { image: names.imageB });
    await world.ready('web-0', () => expect(world.get('web-0').spec).to.deep.equal(BASIC));

    await world.annotate('web-1', 'paused', 'true');
    await world.reason('web-1', 'Paused');
    await applySet(world, { replicas: 2, vm: RESIZED });
    await setIs(
      world,
      'Progressing',
      '1 of 2 members have the template. It waits for web-1. web-1 is paused.',
    );
    expect(await typesOf(world, 2)).to.deep.equal([medium, small]);
    await world.annotate('web-1', 'paused', null);
    await setIs(world);
  });

  scenario('its approval covers no drift', async (world) => {
    const vm = { ...SAVABLE, ...ON_A_VOLUME };
    await setWith(world, { replicas: 1, vm });
    await world.annotate('web-0', 'paused', 'true');
    await world.reason('web-0', 'Paused');
    await world.cloud.resizeVm(world.get('web-0').status.id, medium);
    await untilVm(world, world.get('web-0').status.id, { power: 'Running', machineType: medium });
    await world.annotate('web-0', 'paused', null);
    await world.reason('web-0', 'AwaitingApproval');
    await applySet(world, { replicas: 1, vm: { ...vm, image: names.imageB } });
    const { status } = await setIs(world, 'RolloutHalted', 'annotate ci web-0');
    expect(status).not.to.have.property('plan');
  });

  scenario('rebuild-at in the template rolls out user data that has changed, once', async (world) => {
    const vm = { userData: { secretKeyRef: { name: 'boot', key: 'script' } } };
    await world.applySecret('boot', { script: '#cloud-config\n# one' });
    await setWith(world, { replicas: 2, vm });
    write(world, 'old', 'web-0');
    expect(world.get('web-0').status.userData).not.to.have.property('hasChanged');
    await world.applySecret('boot', { script: '#cloud-config\n# two' });
    await world.ready('web-0', ({ userData }) => expect(userData.hasChanged).to.equal(true));

    const annotations = { [ANNOTATIONS.rebuildAt]: 'two' };
    world.cloud.requests.clear();
    await applySet(world, { replicas: 2, vm, annotations });
    expect((await approveSet(world)).changes.map(({ field }) => field)).to.deep.equal(['rebuild-at']);
    await setIs(world);
    await world.ready('web-0', ({ userData }) => expect(userData).not.to.have.property('hasChanged'));
    expect(read(world, 'web-0').boot).to.equal(undefined);
    const sent = JSON.stringify(world.cloud.requests.list().map(({ body }) => body));
    expect(
      sent.includes('# two') || sent.includes(btoa('#cloud-config\n# two')),
      'the new user data was sent',
    ).to.equal(true);

    await world.annotate('web-0', 'rebuildAt', 'by hand');
    await world.approve('web-0');
    await world.ready('web-0');
    world.cloud.requests.clear();
    await setWith(world, { replicas: 2, vm, annotations: { ...annotations, note: 'only this is new' } });
    await world.annotate('web-1', 'rebuildAt', null);
    await world.expectQuiet('web-1');
    expect(world.writes()).to.deep.equal([]);
  });
});

describe("a set's members", () => {
  scenario(
    'can be single VMs that the same commit prunes, with no new VM',
    { account: AS_SHIPPED },
    async (world) => {
      const ids = await Promise.all(
        ['web-0', 'web-1'].map(async (name) => (await withData(world, {}, name)).id),
      );
      await world.delete('web-0');
      await world.reason('web-0', 'Progressing', 'begins in a moment');
      await applySet(world, { replicas: 2, vm: SAVABLE });
      await setIs(world, 'UpToDate', '2 of 2');
      expect((await vmsOf(world, 2)).map(({ id }) => id)).to.deep.equal(ids);
      expect(read(world, 'web-0')).to.deep.equal(written('old'));
      expect(world.get('web-1').metadata.labels).to.deep.equal(LABELS);

      // Helm prunes after it has applied.
      const { uid } = world.get('web-1').metadata;
      await world.cluster.client.delete(computeInstances, world.ref('web-1'));
      await world.ready('web-1', () => expect(world.get('web-1').metadata.uid).not.to.equal(uid));
      expect(world.get('web-1').status.id).to.equal(ids[1]);
    },
  );

  scenario('stay if the set is orphaned, are taken back by a new one, and go with that', async (world) => {
    await setWith(world, { replicas: 2 });
    const vms = await vmsOf(world, 2);
    await deleteSet(world, 'Orphan');
    await eventually(() =>
      expect(world.get('web-0').metadata).not.to.have.any.keys('ownerReferences', 'deletionTimestamp'),
    );
    await setWith(world, { replicas: 2 });
    expect(await vmsOf(world, 2)).to.deep.equal(vms);

    await deleteSet(world);
    for (const name of ['web-0', 'web-1']) await world.gone(name);
    expect(await world.cloud.vms()).to.deep.equal([]);
  });

  scenario('are not taken from another owner', async (world) => {
    const { uid } = (await world.applySecret('owner', {})).metadata;
    const ownerReferences = [{ apiVersion: 'v1', kind: 'Secret', name: 'owner', uid, controller: true }];
    await world.cluster.client.create<Json>(computeInstances, {
      metadata: { ...world.ref('web-0'), ownerReferences },
      spec: BASIC,
    });
    await applySet(world, { replicas: 1, vm: RESIZED });
    await setIs(world, 'OwnedElsewhere', 'web-0 is taken by an object of the Secret owner');
    await world.ready('web-0', () => expect(world.get('web-0').spec).to.deep.equal(BASIC));
  });
});
