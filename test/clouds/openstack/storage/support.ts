import { expect } from 'chai';
import { answers } from '../member.ts';
import type { Json } from '../../../support/json.ts';
import { names } from '../../../support/cloud-names.ts';
import { described } from '../../../support/described.ts';
import { eventually } from '../../../support/eventually.ts';
import type { World } from '../../../support/world.ts';

/** An edit that only a new VM can make, and the policy that lets it go ahead. */
export const REPLACING = { openstack: { configDrive: true }, updatePolicy: { replace: 'Automatic' } };

export const CREATE_VOLUME = { service: 'volume', method: 'POST', path: '/volumes' };

/** Waits for Ready, and asserts that a second pass changes nothing. */
export async function settled(world: World, check?: (status: Json) => unknown, name = 'web') {
  await world.ready(name, check);
  return world.expectQuiet(name);
}

export async function edited(world: World, changes: object) {
  await world.edit('web', changes);
  return settled(world);
}

export async function created(world: World, spec: object) {
  await world.apply('web', spec);
  return settled(world);
}

export async function deleted(world: World, name = 'web') {
  await world.delete(name);
  await world.gone(name);
}

/** Asserts that the edit is turned down in these words, with no call to the cloud. Then reverts it. */
export async function expectRefusal(world: World, changes: object, reason: string, words: string | RegExp) {
  const { spec } = world.get('web');
  const before = world.writes().length;
  await world.edit('web', changes);
  await world.reason('web', reason, words);
  expect(world.writes().slice(before), 'writes').to.deep.equal([]);
  await world.edit('web', undoing(changes, spec));
  await world.ready('web');
}

function undoing(changes: object, before: Json) {
  const isMap = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
  return Object.fromEntries(
    Object.entries(changes).map(([key, value]) => [
      key,
      isMap(value) && isMap(before[key]) ? undoing(value, before[key]) : (before[key] ?? null),
    ]),
  );
}

/** Undefined once it is gone. */
export async function volume({ cloud }: World, id: string): Promise<Json> {
  const answer = await cloud.cinder.get(`/volumes/${id}`);
  return answer.status === 404 ? undefined : (await answers(200, answer)).volume;
}

export async function untilAvailable(world: World, ...ids: string[]) {
  for (const id of ids)
    await eventually(async () => expect((await volume(world, id))?.status, id).to.equal('available'));
}

export async function expectErased(world: World, ...ids: string[]) {
  for (const id of ids) expect(await volume(world, id), id).to.equal(undefined);
}

/** A volume of the user's. */
export async function makeVolume(world: World, fields: object = {}): Promise<string> {
  const reply = await answers(202, world.cloud.cinder.post('/volumes', { volume: { size: 1, ...fields } }));
  await untilAvailable(world, world.cloud.keep('volumes', reply.volume.id));
  return reply.volume.id;
}

export const makeBootVolume = async (world: World) =>
  makeVolume(world, { imageRef: await world.cloud.imageId(names.imageA) });

export async function makeSnapshot({ cloud }: World, volume_id: string): Promise<string> {
  const { snapshot } = await answers(
    202,
    cloud.cinder.post('/snapshots', { snapshot: { volume_id, force: true } }),
  );
  const path = `/snapshots/${cloud.keep('snapshots', snapshot.id)}`;
  await eventually(async () => expect((await cloud.cinder.read(path)).snapshot.status).to.equal('available'));
  return snapshot.id;
}

/** The ids of the volumes that carry this test's marker. */
export async function markedVolumes({ cloud, namespace }: World): Promise<string[]> {
  const { volumes } = await cloud.cinder.read('/volumes/detail');
  return volumes.filter(({ metadata }) => metadata['drover-namespace'] === namespace).map(({ id }) => id);
}

/** Nova's delete_on_termination, by the id of each volume that it has attached. */
export async function attachments({ cloud }: World, serverId: string): Promise<Record<string, boolean>> {
  const attached = (await cloud.server(serverId))['os-extended-volumes:volumes_attached'];
  return Object.fromEntries(attached.map(({ id, delete_on_termination }) => [id, delete_on_termination]));
}

export const spared = (...ids: string[]) => Object.fromEntries(ids.map((id) => [id, false]));

/** The ids of the status's volumes by name, with `boot` for the boot volume. */
export function disksOf({ disks = [] }: Json): Record<string, string> {
  return Object.fromEntries(
    disks.flatMap(({ id, name, boot }) => (boot || name ? [[boot ? 'boot' : name, id]] : [])),
  );
}

/** Attaches a volume as someone else would. */
export async function attach(world: World, serverId: string, volumeId: string, fields: object = {}) {
  const body = { volumeAttachment: { volumeId, ...fields } };
  await answers(200, world.cloud.nova.post(`/servers/${serverId}/os-volume_attachments`, body));
  await eventually(async () => expect((await volume(world, volumeId)).status).to.equal('in-use'));
}

export async function networkId({ cloud }: World, name = names.network): Promise<string> {
  return (await cloud.neutron.read(`/networks?name=${name}`)).networks[0].id;
}

/** A VM made by someone else, whose volumes Nova is to delete with it. It boots from the first. */
export function makeServer(world: World, volumeIds: string[], version = 'compute 2.37'): Promise<string> {
  const block_device_mapping_v2 = volumeIds.map((uuid, index) => ({
    uuid,
    source_type: 'volume',
    destination_type: 'volume',
    boot_index: index === 0 ? 0 : -1,
    delete_on_termination: true,
  }));
  return makeServerWith(world, { imageRef: undefined, block_device_mapping_v2 }, version);
}

/** A small VM made by someone else, with these of Nova's fields. */
export async function makeServerWith(
  world: World,
  fields: object,
  version = 'compute 2.93',
): Promise<string> {
  const { cloud } = world;
  const { flavors } = await cloud.nova.at().read('/flavors');
  const server = {
    name: `${world.namespace}-outsider`,
    flavorRef: flavors.find(({ name }) => name === names.small).id,
    imageRef: await cloud.imageId(names.imageA),
    networks: [{ uuid: await networkId(world) }],
    ...fields,
  };
  const { id } = (await answers(202, cloud.nova.at(version).post('/servers', { server }))).server;
  await cloud.restingIn(cloud.keep('servers', id), 'ACTIVE');
  return id;
}

/** Adopts the VM under the manifest that `drover import` writes, with `changes` laid over it. */
export async function imported(world: World, id: string, changes: object = {}) {
  const { omissions, ...spec } = await described(world, id);
  const status = await created(world, { ...spec, adopt: { id }, deletionPolicy: 'Delete', ...changes });
  return { spec, omissions, status };
}

/** Makes an edit that takes a new VM, and approves it. */
export async function replaced(world: World, changes: object = { openstack: { configDrive: true } }) {
  await world.edit('web', changes);
  expect((await world.approve('web')).impact).to.equal('Replace');
  return settled(world);
}

/** What the last create call asked Nova for. */
export function lastCreate({ cloud }: World): Json {
  return (cloud.requests.list(cloud.calls.create).at(-1)!.body as Json).server;
}
