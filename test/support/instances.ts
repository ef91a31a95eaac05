/** What scenarios about instances share. Nothing here knows a cloud. */
import { expect } from 'chai';
import { computeInstances } from '../../src/controller/cluster.ts';
import { matches } from '../../src/sandbox/simulator/request-log.ts';
import type { Json } from './json.ts';
import { gaps } from './cloud-names.ts';
import { eventually } from './eventually.ts';
import { BASIC, type World } from './world.ts';

/** For a variation that a real cloud would add nothing to. */
export const SIMULATED = { simulator: {} };

/** Applies `web`, and gives its status once it is Ready. The calls that this took are forgotten. */
export async function created(world: World, spec: object = {}) {
  await world.apply('web', { ...BASIC, ...spec });
  const status = await world.ready('web');
  world.cloud.requests.clear();
  return status;
}

/** The operator's calls that change something, by their names in `cloud.calls`, since this was last asked. */
export function takeCalls({ cloud: { calls, requests } }: World): string[] {
  const { write, ...named } = calls;
  const made = requests
    .list(write)
    .map((request) => Object.keys(named).find((name) => matches(request, named[name])) ?? request.path);
  requests.clear();
  const endsBuild = (name: string, index: number) =>
    name === 'label' && ['create', 'rebuild'].includes(made[index - 1]);
  return gaps.markedBuild ? made.filter((name, index) => !endsBuild(name, index)) : made;
}

/** A cloud may need calls of its own beside those expected, but not where none is. */
export function expectCalls(world: World, ...expected: string[]) {
  const made = takeCalls(world).filter((name) => expected.length === 0 || name in world.cloud.calls);
  expect(made, 'calls to the cloud').to.deep.equal(expected);
}

/** Asserts that the cloud itself shows exactly one marked VM, like this. */
export async function expectOnlyVm(world: World, expected: object) {
  const vms = await world.cloud.vms();
  expect(vms.map(({ id }) => id)).to.have.length(1);
  expect(vms[0]).to.deep.include(expected);
  return vms[0];
}

/** Waits until the cloud itself shows the VM like this. */
export function untilVm(world: World, id: string, expected: object) {
  return eventually(async () => expect(await world.cloud.vm(id)).to.deep.include(expected));
}

export function untilEvent(world: World, reason: string, words = '') {
  return eventually(async () => {
    const messages = (await world.events()).filter((event) => event.reason === reason).map((e) => e.message);
    expect(messages.join('\n') || undefined, `an Event ${reason}`).to.include(words);
  });
}

/** Waits until the newest entry of the history is like this, and no operation is in flight. */
export function untilDone(world: World, expected: object) {
  return world.until('web', ({ history, operation }) => {
    expect(history[0]).to.include(expected);
    expect(operation).to.equal(undefined);
  });
}

/** Waits until a call that the cloud accepts, and then fails, is reported. */
export async function untilFailed(world: World, words?: RegExp) {
  if (gaps.toldFailure) {
    await world.until('web', ({ operation }) => expect(operation.attempt.acceptedAt).to.be.a('string'));
    world.clock.skip(60_000);
  }
  return world.reason('web', 'OperationFailed', words);
}

/** Has a call fail until the fault is removed, and waits until `cause` has run into that. */
export async function stuckAt(world: World, call: object, cause: () => Promise<unknown>) {
  const fault = world.cloud.faults.answer(call, { status: 429 }, { times: Infinity });
  await cause();
  await world.reason('web', 'CloudUnavailable');
  return fault;
}

/** For another's change that takes several calls, between which the operator would step in. */
export async function whilePaused(world: World, change: () => Promise<unknown>) {
  await world.annotate('web', 'paused', 'true');
  await world.reason('web', 'Paused');
  await change();
  await world.annotate('web', 'paused', null);
}

/** Overwrites the status, as a restore does. */
export async function setStatus(world: World, statusFor: (present: Json) => object) {
  const { client } = world.cluster;
  const { metadata } = await eventually(async () => {
    const object: Json = await client.get(computeInstances, world.ref('web'));
    return client.replaceStatus<Json>(computeInstances, { ...object, status: statusFor(object.status) });
  });
  const seen = () => Number(world.get('web').metadata.resourceVersion);
  await eventually(() => expect(seen()).to.be.at.least(Number(metadata.resourceVersion)));
}

/** Stops the operator and loses `web` with the cluster. Gives the object as it was. */
export async function loseCluster(world: World): Promise<Json> {
  const { client } = world.cluster;
  await world.stopOperator();
  const object = await client.patch(computeInstances, world.ref('web'), { metadata: { finalizers: null } });
  if (!object.metadata.deletionTimestamp) await client.delete(computeInstances, world.ref('web'));
  await world.gone('web');
  return object;
}

/** Makes `web` again from a copy: from Git if that has no status, else from a backup. */
export async function restore(world: World, { metadata, spec, status }: Json) {
  await world.cluster.client.create<Json>(computeInstances, {
    metadata: { ...world.ref('web'), annotations: metadata?.annotations },
    spec,
  });
  await eventually(() => expect(world.get('web')).to.be.an('object'));
  if (!status) return;
  const conditions = status.conditions.map((condition) => ({ ...condition, observedGeneration: 1 }));
  await setStatus(world, () => ({ ...status, conditions, observedGeneration: 1 }));
}

export const REPLACES_UNASKED = { updatePolicy: { replace: 'Automatic' } };
