import { expect } from 'chai';
import { instanceSnapshots } from '../../src/controller/cluster.ts';
import { BASIC, gaps, provider } from './cloud-names.ts';
import { conditionOf } from './conditions.ts';
import { eventually } from './eventually.ts';
import type { Json } from './json.ts';
import { World } from './world.ts';

/** What scenarios about snapshots share. */

export const DATA_DISKS = gaps.dataDiskCopies
  ? []
  : [{ name: 'data', sizeGiB: 10, deleteWithInstance: true }];

/** Boots from a disk that can outlive the VM, where there is a choice. */
export const ON_A_VOLUME = {
  openstack: { bootDisk: { sizeGiB: 10 } },
  stackit: { bootDisk: { sizeGiB: 10 } },
}[provider];

/** A VM with all the kinds of disk that the cloud can copy. */
export const SAVABLE: Json = {
  ...BASIC,
  ...(gaps.basicCopies && ON_A_VOLUME),
  ...(DATA_DISKS.length > 0 && { dataDisks: DATA_DISKS }),
};

export const DISK_NAMES = ['boot', ...DATA_DISKS.map(({ name }) => name)];

/** The VM's disks by name, each with its id in `cloud.contents`. */
function disksOf(world: World, name: string): [string, string][] {
  const { status } = world.get(name);
  const data = (status.disks ?? []).filter((disk) => disk.name && !disk.boot && !gaps.dataDiskCopies);
  return [['boot', world.cloud.bootDiskOf(status)], ...data.map((disk) => [disk.name, disk.id])];
}

/** What `write` puts on each disk. */
export const written = (text: string) =>
  Object.fromEntries(DISK_NAMES.map((disk) => [disk, `${text} on ${disk}`]));

/** As the guest would. Gives the texts. */
export function write(world: World, text: string, name = 'web'): string[] {
  return disksOf(world, name).map(([disk, id]) => {
    world.cloud.contents.write(id, `${text} on ${disk}`);
    return `${text} on ${disk}`;
  });
}

export const read = (world: World, name = 'web') =>
  Object.fromEntries(disksOf(world, name).map(([disk, id]) => [disk, world.cloud.contents.read(id)]));

/** Applies a VM, and has its guest write `old` to its disks. */
export async function withData(world: World, spec: object = {}, name = 'web') {
  await world.apply(name, { ...SAVABLE, ...spec });
  const status = await world.ready(name);
  write(world, 'old', name);
  return status;
}

export function askForSnapshot(world: World, name: string, spec: object = {}) {
  const manifest = { metadata: world.ref(name), spec: { instance: 'web', ...spec } };
  return world.cluster.client.apply<Json>(instanceSnapshots, manifest);
}

/** Waits until the one snapshot with this name, or this cause, gives this reason. */
export function snapshotIs(
  world: World,
  nameOrCause: string,
  reason = 'Complete',
  words = '',
): Promise<Json> {
  return eventually(async () => {
    const all = await world.snapshots();
    const found = all.filter(({ metadata, status }) => [metadata.name, status?.cause].includes(nameOrCause));
    expect(
      found.map(({ metadata }) => metadata.name),
      nameOrCause,
    ).to.have.length(1);
    const ready = conditionOf(found[0]);
    expect(ready, ready?.message).to.include({ reason, observedGeneration: found[0].metadata.generation });
    expect(ready.message).to.include(words);
    return { name: found[0].metadata.name, ...found[0] };
  }, 50);
}

export const takeSnapshot = (world: World, name: string, spec?: object) =>
  askForSnapshot(world, name, spec).then(() => snapshotIs(world, name));

/** Waits until the cloud has just the copies that the objects name. */
export function settledSnapshots(world: World, check: (all: Json[]) => unknown = () => {}): Promise<Json[]> {
  return eventually(async () => {
    const all = await world.snapshots();
    check(all);
    expect(all.map((each) => conditionOf(each)?.reason))
      .not.to.include(undefined)
      .and.not.include('Progressing');
    const named = all.flatMap(({ status }) => status.disks ?? []).map(({ id }) => id);
    expect(await world.cloud.copies(), 'the copies in the cloud').to.have.members(named);
    return all;
  }, 50);
}

/** The same, with the objects having just these causes. */
export const expectSnapshots = (world: World, ...causes: string[]) =>
  settledSnapshots(world, (all) => expect(all.map(({ status }) => status?.cause)).to.have.members(causes));

/** Each text must still be on a disk or in a copy. Only a simulator can be searched. */
export function expectReachable({ cloud }: World, texts: string[]) {
  if (cloud.simulator) expect(cloud.contents.all(), 'what was on the disks').to.include.members(texts);
}

/** Commits a `restoreFrom`, approves its plan, and gives that once the VM is at rest. */
export async function restoreFrom(world: World, value: object, more: object = {}, name = 'web') {
  await world.edit(name, { restoreFrom: value, ...more });
  const plan = await world.approve(name);
  await world.ready(name);
  return plan;
}

/** Stops the operator, and loses the object with the cluster. */
export async function loseSnapshot(world: World, name: string) {
  const { client } = world.cluster;
  await world.stopOperator();
  await client.patch(instanceSnapshots, world.ref(name), { metadata: { finalizers: null } });
  await client.delete(instanceSnapshots, world.ref(name));
}
