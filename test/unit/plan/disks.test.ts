/** The rules on disks, as properties of random disks, specs and traits. The cloud here only names the steps. */

import { expect } from 'chai';
import fc from 'fast-check';
import { Diff } from '../../../src/plan/diff.ts';
import { compareBootDisk } from '../../../src/plan/disks/boot-disk.ts';
import { planCreation, planReplacement } from '../../../src/plan/disks/creation.ts';
import { compareDataDisks } from '../../../src/plan/disks/data-disks.ts';
import { planDeletion, planDiscard } from '../../../src/plan/disks/deletion.ts';
import { isOwnBootDiskLoss } from '../../../src/plan/disks/losses.ts';
import { BOOT_DISK, KEPT_DISK, PARKED_DISK } from '../../../src/plan/disks/roles.ts';
import { askedBy } from '../../../src/plan/fields.ts';
import { SEED } from '../../support/seed.ts';
import { OWNER } from './driver.ts';

const RUNS = { seed: SEED, numRuns: 1000 };
const IDS = ['d0', 'd1', 'd2', 'd3', 'd4'];
const NAMES = ['data', 'logs'];
const STRANGER = { ...OWNER, instance: 'another object' };

const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const oneOf = fc.constantFrom;
const rarely = oneOf(false, false, false, true);

const anyDisk = fc.record({
  sizeGiB: oneOf(10, 20),
  state: oneOf('ready'),
  imageId: oneOf('old', 'new'),
  marker: maybe(
    fc.record({
      owner: oneOf(OWNER, OWNER, STRANGER),
      role: oneOf(...NAMES, BOOT_DISK, KEPT_DISK, PARKED_DISK),
    }),
  ),
  isCopy: rarely,
  attachment: maybe(fc.record({ autoDelete: fc.boolean() })),
  otherVms: oneOf([], [], [], ['other']),
});

const anyEntry = fc.record({ diskId: maybe(oneOf(...IDS)), deleteWithInstance: maybe(fc.boolean()) });

const anySpec = fc
  .record({
    boot: anyEntry,
    image: maybe(oneOf('old', 'new')),
    data: fc.tuple(maybe(anyEntry), maybe(anyEntry)),
  })
  .map(({ boot, image, data }) => ({
    image: boot.diskId ? undefined : image,
    bootDisk: boot,
    dataDisks: data.flatMap((entry, index) => (entry ? [{ ...entry, name: NAMES[index], sizeGiB: 10 }] : [])),
  }));

const anyCase = fc.record({
  disks: fc.array(anyDisk, { minLength: 1, maxLength: IDS.length }),
  spec: anySpec,
  former: maybe(anySpec),
  givenDisks: fc.subarray(IDS),
  adopted: fc.boolean(),
  canSetAutoDelete: fc.boolean(),
  traits: fc.record({ followsAutoDelete: maybe(oneOf(true)), parksBootDisk: maybe(oneOf(true)) }),
});

const step = (action: string, args: object, details = {}) => ({ action, args, summary: action, ...details });

/** The first disk is the boot disk, if there is a VM. */
function cloudWith(
  { disks, spec, former = spec, givenDisks, adopted, canSetAutoDelete, traits },
  hasVm: boolean,
) {
  const intent = {
    spec,
    owner: { ...OWNER, adopted },
    asked: askedBy(spec, {}, undefined),
    applied: askedBy(former, {}, undefined),
    givenDisks,
    createOnly: [],
  };
  const attachmentOf = ({ attachment }, index: number) =>
    hasVm && (attachment || index === 0)
      ? { autoDelete: false, ...attachment, isBoot: index === 0 }
      : undefined;
  return {
    intent,
    vm: hasVm ? { id: 'vm', owner: OWNER, power: 'Running', neverBuilt: false } : undefined,
    disks: disks.map((disk, index) => ({
      ...disk,
      id: IDS[index],
      name: IDS[index],
      attachment: attachmentOf(disk, index),
    })),
    traits: { cloud: 'The cloud', noun: 'disk', ...traits },
    localLosses: [],
    copy:
      ({ id }) =>
      () => [step('copy', { id })],
    mark: ({ id }, role) => step('mark', { id, role }),
    delete: (ref) => step('delete', ref),
    detach: ({ id }) => step('detach', { id }),
    setAutoDelete: canSetAutoDelete ? ({ id }) => step('keep', { id }) : undefined,
    stop: [step('stop', {})],
    deleteVm: ({ protection }) => ({
      steps: hasVm ? [...protection, step('deleteVm', {}, { effect: 'deletesVm', erases: true })] : [],
      obstacles: [],
    }),
    diff: new Diff({ intent } as never),
    zone: undefined,
    boot: {
      source: spec.image && { id: spec.image, name: spec.image },
      presentSource: () => disks[0].imageId,
    },
    create: ({ role }) => ({ ref: { made: role }, steps: [step('create', { role })] }),
    awaitFree: () => [],
    guestOrder: () => [],
    attach: ({ disk }) => step('attach', disk),
    grow: (_entry, { id }) => step('grow', { id }),
  };
}

const construct = ({ boot, data }) => ({
  before: [],
  create: [
    step(
      'createVm',
      { ids: [boot, ...data].map(({ disk }) => disk.id), boot: boot.disk },
      { effect: 'createsVm' },
    ),
  ],
  after: [],
});

const replace = (cloud) => planReplacement(cloud, construct, { networkInterfaces: [] });

/** Plays the steps, and gives the ids of the disks that are gone afterwards, whoever deleted them. */
function erasedBy(steps, { disks }): string[] {
  const flagged = new Set(disks.filter(({ attachment }) => attachment?.autoDelete).map(({ id }) => id));
  const erased = new Set<string>();
  for (const { action, args } of steps) {
    if (action === 'keep' || action === 'detach') flagged.delete(args.id);
    if (action === 'delete' && args.id) erased.add(args.id);
    if (action === 'deleteVm') for (const id of flagged) erased.add(id as string);
  }
  return [...erased];
}

const listedIn = ({ erases }) => erases.map(({ diskId }) => diskId);
const entriesOf = ({ bootDisk, dataDisks }) => [bootDisk, ...dataDisks];

/** Checks each plan that has no obstacle, and makes sure that enough of them have none. */
function forEachPlan(plan, check, hasVm: fc.Arbitrary<boolean> = fc.constant(true)) {
  let checked = 0;
  const property = fc.property(anyCase, hasVm, (drawn, withVm) => {
    const cloud = cloudWith(drawn, withVm);
    const result = plan(cloud);
    if ([...(result?.obstacles ?? []), ...cloud.diff.obstacles].length > 0) return;
    checked++;
    check(result, cloud);
  });
  fc.assert(property, RUNS);
  expect(checked).to.be.above(RUNS.numRuns / 10);
}

describe('the deletion of a VM', () => {
  const forEachDeletion = (check) => forEachPlan(planDeletion, check, fc.boolean());

  it('erases exactly what its plan lists, and names every other disk as kept', () => {
    forEachDeletion((plan, cloud) => {
      expect(erasedBy(plan.steps, cloud)).to.have.members(listedIn(plan));
      expect([...listedIn(plan), ...plan.keeps.map(({ diskId }) => diskId)]).to.have.members(
        cloud.disks.map(({ id }) => id),
      );
    });
  });

  it('never erases a disk that another VM has, that the spec keeps, or that the object does not hold', () => {
    forEachDeletion((plan, { disks, intent }) => {
      for (const disk of disks.filter(({ id }) => listedIn(plan).includes(id))) {
        const naming = entriesOf(intent.spec).filter(({ diskId }) => diskId === disk.id);
        const wasGiven = naming.length > 0 && intent.givenDisks.includes(disk.id);
        const isMadeForIt = disk.marker?.owner === OWNER && disk.marker.role !== KEPT_DISK && !disk.isCopy;
        expect(disk.otherVms).to.deep.equal([]);
        expect(Boolean(disk.attachment) || isMadeForIt || wasGiven, 'held').to.equal(true);
        if (naming.length > 0) expect(naming.some((entry) => entry.deleteWithInstance)).to.equal(true);
        if (disk.attachment?.isBoot) expect(intent.spec.bootDisk.deleteWithInstance).not.to.equal(false);
      }
    });
  });

  it('does not erase, once the VM is gone, a given disk that it had listed as kept', () => {
    forEachPlan(planDeletion, (plan, cloud) => {
      const disks = cloud.disks.map((disk) => ({ ...disk, attachment: undefined }));
      const intent = { ...cloud.intent, ...plan.diskRecord };
      const given = entriesOf(intent.spec).map(({ diskId }) => diskId);
      const later = listedIn(planDeletion({ ...cloud, intent, vm: undefined, disks }));
      const offVm = cloud.disks.filter(({ id, attachment }) => !attachment && given.includes(id));
      expect(offVm.filter(({ id }) => later.includes(id))).to.deep.equal([]);
    });
  });

  it('erases a data disk only if its entry says so', () => {
    forEachDeletion((plan, { intent }) => {
      for (const { field } of plan.erases.filter(({ kind }) => kind === 'dataDisk'))
        expect(intent.asked[`${field}.deleteWithInstance`]).to.equal('true');
    });
  });

  it('erases nothing but a disk made for that very VM, if that is a failed build', () => {
    forEachPlan(planDiscard, (plan, cloud) => expect(erasedBy(plan.steps, cloud)).to.deep.equal([]));
  });
});

describe('the replacement of a VM', () => {
  it('erases at most the old boot disk, lists it, and calls it ours only if we made it', () => {
    forEachPlan(replace, (plan, cloud) => {
      expect(erasedBy(plan.steps, cloud)).to.have.members(listedIn(plan));
      expect(['d0']).to.include.members(listedIn(plan));
      if (!plan.erases.some(isOwnBootDiskLoss)) return;
      expect(cloud.disks[0].marker).to.deep.equal({ owner: OWNER, role: BOOT_DISK });
      expect(cloud.intent.owner.adopted).to.equal(false);
    });
  });

  it('erases nothing before the new VM runs, where the cloud lets it', () => {
    forEachPlan(replace, ({ steps }, cloud) => {
      const untilCreated = steps.slice(0, steps.findIndex(({ action }) => action === 'createVm') + 1);
      const cannotStay = !cloud.setAutoDelete && cloud.disks[0].attachment.autoDelete;
      expect(erasedBy(untilCreated, cloud)).to.deep.equal(cannotStay ? ['d0'] : []);
    });
  });

  it('makes each new disk before it deletes the VM, and detaches none from a running guest', () => {
    forEachPlan(replace, ({ steps }) => {
      const actions = steps.map(({ action }) => action);
      expect(actions.lastIndexOf('create')).to.be.below(actions.indexOf('deleteVm'));
      if (actions.includes('detach')) expect(actions.slice(0, actions.indexOf('detach'))).to.include('stop');
    });
  });

  it('gives the new VM each disk once, none that it erases, and all that no spec has spoken of', () => {
    forEachPlan(replace, (plan, { disks, intent }) => {
      const ids = plan.steps.find(({ action }) => action === 'createVm').args.ids.filter(Boolean);
      const spokenOf = [...Object.values(intent.asked), ...Object.values(intent.applied)];
      const others = disks
        .slice(1)
        .filter(
          ({ id, attachment, marker }) => attachment && marker?.owner !== OWNER && !spokenOf.includes(id),
        );
      expect(new Set(ids).size).to.equal(ids.length);
      expect(ids.filter((id) => listedIn(plan).includes(id))).to.deep.equal([]);
      expect(ids).to.include.members(others.map(({ id }) => id));
    });
  });
});

describe('the creation of a VM', () => {
  it('erases nothing, and makes no data disk that the object has already', () => {
    const create = (cloud) => planCreation(cloud, construct);
    const check = ({ steps }, cloud) => {
      const given = entriesOf(cloud.intent.spec).map(({ diskId }) => diskId);
      const held = cloud.disks.filter(({ id, marker }) => marker?.owner === OWNER && !given.includes(id));
      expect(erasedBy(steps, cloud)).to.deep.equal([]);
      for (const { args } of steps.filter(
        ({ action, args }) => action === 'create' && args.role !== BOOT_DISK,
      ))
        expect(held.map(({ marker }) => marker.role)).not.to.include(args.role);
    };
    forEachPlan(create, check, fc.constant(false));
  });
});

describe('an update of a VM', () => {
  const compare = (cloud) => {
    compareBootDisk(cloud);
    compareDataDisks(cloud);
    return { changes: cloud.diff.changes };
  };

  it('erases nothing, detaches only while the VM is down, and has a new disk ready by then', () => {
    forEachPlan(compare, ({ changes }, cloud) => {
      for (const { impact, steps, preparations = [] } of changes) {
        const detachment = steps.find(({ action }) => action === 'detach');
        expect(erasedBy([...preparations, ...steps], cloud)).to.deep.equal([]);
        if (!detachment) continue;
        expect([impact, detachment.allowedIn]).to.deep.equal(['Restart', ['Stopped']]);
        expect(steps.map(({ action }) => action)).not.to.include('create');
      }
    });
  });

  it("ends another object's claim on each disk that the spec gives and no other VM has", () => {
    forEachPlan(compare, ({ changes }, { disks, intent, diff }) => {
      if (diff.replacing.length > 0) return;
      const steps = changes.flatMap(({ steps, preparations = [] }) => [...preparations, ...steps]);
      const given = disks.filter(({ id }) => entriesOf(intent.spec).some(({ diskId }) => diskId === id));
      for (const { id, marker, otherVms } of given) {
        const isClaimed = marker?.owner === STRANGER && marker.role !== KEPT_DISK && otherVms.length === 0;
        if (isClaimed) expect(steps.map(({ args }) => args)).to.deep.include({ id, role: KEPT_DISK });
      }
    });
  });

  it('warns whenever it drops one data disk and makes an empty one for a new entry', () => {
    forEachPlan(compare, ({ changes }, { intent }) => {
      const dropped = changes.filter(({ field, impact }) => impact === 'Restart' && !(field in intent.asked));
      const added = changes.filter(({ field, to }) => to === 'a new disk' && !(field in intent.applied));
      if (dropped.length > 0 && added.length > 0)
        for (const { warning } of [...dropped, ...added]) expect(warning).to.include('To rename');
    });
  });
});
