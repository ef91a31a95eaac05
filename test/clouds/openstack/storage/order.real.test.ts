import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { described } from '../../../support/described.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World } from '../../../support/world.ts';
import { addressesOf, makePort, plug } from '../network/support.ts';
import {
  created,
  edited,
  imported,
  lastCreate,
  makeBootVolume,
  makeServer,
  makeServerWith,
  makeVolume,
  networkId,
  replaced,
  settled,
} from './support.ts';

const [A, B] = [names.network, names.otherNetwork];

/** A VM with a named port on each of these networks, of which the guest's first is the youngest. */
async function makeWiredServer(world: World, ...networks: string[]) {
  const ports: { id: string; created_at: string }[] = [];
  for (const network of networks.toReversed()) {
    let port = await makePort(world, network, { name: `${world.namespace}-${ports.length}` });
    // Neutron's times are in whole seconds.
    while (port.created_at === ports[0]?.created_at) {
      await world.cloud.remove('ports', port.id);
      port = await makePort(world, network, { name: port.name });
    }
    ports.unshift(port);
  }
  const id = await makeServerWith(world, { networks: ports.map((port) => ({ port: port.id })) });
  return { id, ids: ports.map((port) => port.id), addresses: addressesOf(ports) };
}

const portsOfLastCreate = (world: World) => lastCreate(world).networks.map(({ port }) => port);

async function volumesByDevice({ cloud }: World, id: string): Promise<string[]> {
  const { volumeAttachments } = await cloud.nova.read(`/servers/${id}/os-volume_attachments`);
  return volumeAttachments.sort((a, b) => a.device.localeCompare(b.device)).map(({ volumeId }) => volumeId);
}

/** A VM on volumes, whose data volumes are attached against the order of their ids. */
async function makeServerOnVolumes(world: World) {
  const data = await Promise.all([makeVolume(world), makeVolume(world), makeVolume(world)]);
  const volumes = [await makeBootVolume(world), ...data.sort().reverse()];
  return { id: await makeServer(world, volumes), volumes };
}

async function replacedAtSecondTry(world: World) {
  world.cloud.simulator!.configure({ fullZones: [names.zoneA, names.zoneB] });
  await world.edit('web', { openstack: { configDrive: true } });
  await world.approve('web');
  await world.until('web', ({ history }) => expect(history[0]).to.include({ goal: 'Discard' }));
  world.cloud.simulator!.configure({ fullZones: [] });
  await world.annotate('web', 'reconcileAt', 'now');
  return settled(world);
}

describe('OpenStack: the order in which a guest sees its devices', () => {
  for (const networks of [
    [B, A],
    [A, B, B],
  ]) {
    scenario(
      `interfaces on ${networks.join(', ')} keep it through an import and a replacement`,
      async (world) => {
        const { id, ids, addresses } = await makeWiredServer(world, ...networks);
        const { spec, omissions, status } = await imported(world, id);
        expect(spec.networkInterfaces.map(({ port }) => port)).to.deep.equal(ids);
        expect([status.address, omissions]).to.deep.equal([addresses[0], []]);
        await replaced(world);
        expect(portsOfLastCreate(world)).to.deep.equal(ids);
      },
    );
  }

  scenario('an interface that the spec does not list keeps its place', async (world) => {
    const { id, ids } = await makeWiredServer(world, A, B);
    await imported(world, id, { networkInterfaces: [{ port: ids[1] }] });
    await replaced(world);
    expect(portsOfLastCreate(world)).to.deep.equal(ids);
  });

  scenario('where Nova does not show it, an import and a plan say so', async (world) => {
    const { id, ids } = await makeWiredServer(world, A, B, A);
    expect((await described(world, id)).omissions.join()).to.include('The order of its interfaces');
    const updatePolicy = { replace: 'Automatic' };
    await imported(world, id, { networkInterfaces: [{ port: ids[0] }], updatePolicy });
    await world.edit('web', { openstack: { configDrive: true } });
    await world.reason('web', 'AwaitingApproval', "order of the VM's interfaces");

    await world.edit('web', { networkInterfaces: ids.map((port) => ({ port })) });
    expect((await world.reason('web', 'AwaitingApproval')).message).not.to.include('order');
    await world.approve('web');
    await settled(world);
    expect(portsOfLastCreate(world)).to.deep.equal(ids);
  });

  scenario('an interface that was added later stays behind the first', async (world) => {
    await created(world, BASIC);
    const old = await edited(world, { networkInterfaces: [{ network: B }, { network: A }] });
    await plug(world, old.id, { net_id: await networkId(world, B) });
    const { id } = await replaced(world);
    expect(Object.keys((await world.cloud.server(id)).addresses)).to.deep.equal([A, B]);
  });

  scenario('volumes keep it through an import and a replacement', async (world) => {
    const { id, volumes } = await makeServerOnVolumes(world);
    const { spec } = await imported(world, id);
    expect(spec.dataDisks.map(({ diskId }) => diskId)).to.deep.equal(volumes.slice(1));
    await edited(world, { dataDisks: spec.dataDisks.toReversed() });
    expect(await volumesByDevice(world, (await replaced(world)).id)).to.deep.equal(volumes);
  });

  scenario('volumes keep it through a failed build', { simulator: {} }, async (world) => {
    const { id, volumes } = await makeServerOnVolumes(world);
    await imported(world, id, { dataDisks: [{ name: 'last', diskId: volumes[3] }] });
    expect(await volumesByDevice(world, (await replacedAtSecondTry(world)).id)).to.deep.equal(volumes);
  });

  scenario('interfaces keep it through a failed build', { simulator: {} }, async (world) => {
    const { id, ids } = await makeWiredServer(world, A, B);
    await imported(world, id, { networkInterfaces: [{ port: ids[1] }] });
    await replacedAtSecondTry(world);
    expect(portsOfLastCreate(world)).to.deep.equal(ids);
  });
});
