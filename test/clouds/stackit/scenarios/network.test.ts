import { expect } from 'chai';
import { REPLACES_UNASKED, stuckAt } from '../../../support/instances.ts';
import { BASIC } from '../../../support/world.ts';
import { idOf } from '../member.ts';
import {
  adopted,
  created,
  edited,
  expectWrites,
  nicOf,
  planned,
  settled,
  simulated,
  takeWrites,
  volumesAfterDeletion,
} from './support.ts';

const interfaces = (...networkInterfaces: object[]) => ({ networkInterfaces });
const PRIVATE = { network: 'private' };
const PUBLIC = { ...PRIVATE, publicIP: {} };
const [BIND, UNBIND] = Array(2).fill('update ip networkInterface');

describe('STACKIT: interfaces', () => {
  simulated(
    "are made marked, added, reworded, moved and removed, and others' are left alone",
    async (world) => {
      const { cloud } = world;
      const backend = { network: idOf('backend'), ipv4: '10.1.0.9', ipv6: '2001:DB8:1:0::9', primary: true };
      const { id, nicIds, reported, labels } = await created(world, interfaces(PRIVATE, backend), [
        'create nic',
        'create nic',
        'create',
      ]);
      expect(nicOf(world, nicIds[0]).labels).to.include({ 'drover-instance': labels['drover-instance'] });
      expect(reported).to.include({ address: '10.1.0.9', accessIPv6: '2001:db8:1::9' });
      expect(reported.networkInterfaces.map(({ network, port }) => [network, port])).to.deep.equal([
        ['private', nicIds[0]],
        ['backend', nicIds[1]],
      ]);

      const theirs = cloud.keep(cloud.simulator.addNic('private'));
      await cloud.change('PUT', `/servers/${id}/nics/${theirs}`);
      await edited(
        world,
        interfaces({ network: 'backend' }, { ...PRIVATE, ipv4: nicOf(world, nicIds[0]).ipv4 }),
        [],
      );

      await world.edit('web', {
        ...interfaces({ network: 'backend' }, { ...PRIVATE, ipv4: '10.0.0.5' }),
        updatePolicy: { restart: 'Approve' },
      });
      expect((await planned(world)).changes).to.deep.equal([
        `networkInterfaces[private,${nicOf(world, nicIds[0]).ipv4}] Restart`,
      ]);
      await world.approve('web');
      await settled(world, ['create nic', 'attach nic', 'detach nic', 'delete nic', 'update labels']);
      const last = await edited(world, { ...interfaces({ network: 'backend' }), updatePolicy: null }, [
        'detach nic',
        'delete nic',
      ]);
      expect(last).to.deep.include({ id, boots: 1, nicIds: [nicIds[1], theirs] });

      await cloud.change('DELETE', `/servers/${id}/nics/${nicIds[1]}`);
      await world.ready('web', ({ history }) =>
        expect(history[0].summary).to.include('networkInterfaces[backend]'),
      );
      expect((await settled(world, ['attach nic'])).nicIds).to.deep.equal([theirs, nicIds[1]]);
    },
  );

  simulated('that the user gave are never deleted, nor is one of ours once it is named', async (world) => {
    const { simulator, keep } = world.cloud;
    const [a, b] = [keep(simulator.addNic('private', { name: 'front' })), keep(simulator.addNic('backend'))];
    const spec = { ...interfaces({ port: 'front' }, { network: 'isolated' }), ...REPLACES_UNASKED };
    const own = keep((await created(world, spec, ['create nic', 'create'])).nicIds[1]);
    await edited(world, interfaces({ port: b }, { port: own }), [
      'attach nic',
      'update nic labels',
      'detach nic',
    ]);
    expect((await edited(world, { image: 'Debian 13' }, ['delete', 'create'])).nicIds).to.deep.equal([
      b,
      own,
    ]);
    await volumesAfterDeletion(world, ['delete']);
    expect(simulator.nics().map(({ id, labels }) => [id, labels])).to.deep.equal([
      [a, {}],
      [b, {}],
      [own, {}],
    ]);
  });

  simulated(
    'are not swapped if STACKIT does not let the first one go, and the message names the other object',
    { simulator: { detachesFirstNic: false } },
    async (world) => {
      const at = (ipv4: string) => ({ ...BASIC, ...interfaces({ ...PRIVATE, ipv4 }) });
      const commit = (a: string, b: string) =>
        Promise.all([world.apply('a', at(a)), world.apply('b', at(b))]);
      const nics = () =>
        Promise.all(['a', 'b'].map(async (name) => (await world.ready(name)).networkInterfaces));
      await commit('10.0.0.5', '10.0.0.6');
      const before = await nics();
      await commit('10.0.0.6', '10.0.0.5');
      await world.reason(
        'a',
        'OperationFailed',
        /swap with the ComputeInstance b.*first nic cannot be removed/,
      );
      await commit('10.0.0.5', '10.0.0.6');
      expect(await nics()).to.deep.equal(before);
    },
  );

  simulated(
    'stay attached if STACKIT does not let the first one go',
    { simulator: { detachesFirstNic: false } },
    async (world) => {
      const { id, nicIds } = await created(world, REPLACES_UNASKED);
      await world.edit('web', interfaces({ network: 'backend' }));
      await world.reason('web', 'OperationFailed', 'the first nic cannot be removed');
      const server = await edited(world, interfaces(PRIVATE, { network: 'backend' }));
      expect([server.id, server.nicIds[0], server.nicIds.length]).to.deep.equal([id, nicIds[0], 2]);
    },
  );

  simulated('that an interrupted change has made are deleted', async (world) => {
    await created(world);
    await stuckAt(world, { method: 'PUT' }, () =>
      world.edit('web', interfaces(PRIVATE, { network: 'backend' })),
    );
    expect(world.cloud.simulator.nics()).to.have.length(2);
    await edited(world, interfaces(PRIVATE));
    expect(world.cloud.simulator.nics()).to.have.length(1);
  });

  for (const deletesImplicitNics of [true, false]) {
    const title = `of an adopted VM keep their addresses and groups in a replacement (deleted with it: ${deletesImplicitNics})`;
    simulated(title, { simulator: { deletesImplicitNics } }, async (world) => {
      const { simulator, change, keep } = world.cloud;
      const old = nicOf(world, (await adopted(world, {}, interfaces(PRIVATE))).nicIds[0]);
      const publicIp = simulator.addPublicIp();
      await change('PATCH', `/public-ips/${keep(publicIp.id)}`, { networkInterface: keep(old.id) });
      await change('PATCH', `/networks/${old.networkId}/nics/${old.id}`, { securityGroups: [idOf('ssh')] });
      await world.edit('web', { image: 'Debian 13' });
      await world.approve('web');
      const { nicIds, reported } = await settled(
        world,
        deletesImplicitNics ? ['delete', 'create nic', 'create', BIND] : ['delete', 'create'],
      );
      expect(nicOf(world, nicIds[0])).to.deep.include({ ipv4: old.ipv4, securityGroups: [idOf('ssh')] });
      expect(reported.address).to.equal(publicIp.ip);
      await volumesAfterDeletion(world, deletesImplicitNics ? ['delete', UNBIND, 'delete nic'] : ['delete']);
      expect(simulator.publicIps()).to.have.length(1);
    });
  }
});

describe('STACKIT: security groups', () => {
  simulated('are exact on each listed interface from its start, and drift is undone', async (world) => {
    const { cloud } = world;
    const groupsOn = (id: string) => nicOf(world, id).securityGroups;
    const { id, nicIds } = await created(world, { securityGroups: ['web', idOf('ssh')] }, [
      'create nic',
      'create',
    ]);
    expect(groupsOn(nicIds[0])).to.have.members([idOf('web'), idOf('ssh')]);
    const [theirs, port] = [1, 2].map(() => cloud.keep(cloud.simulator.addNic('backend')));
    await cloud.change('PUT', `/servers/${id}/nics/${theirs}`);

    const regroup = 'update nic securityGroups';
    await edited(world, { securityGroups: ['ssh'], ...interfaces(PRIVATE, { port }) }, [
      regroup,
      regroup,
      'attach nic',
    ]);
    expect([nicIds[0], port, theirs].map(groupsOn)).to.deep.equal([
      [idOf('ssh')],
      [idOf('ssh')],
      [idOf('default')],
    ]);

    await cloud.change('PATCH', `/networks/${idOf('private')}/nics/${nicIds[0]}`, {
      securityGroups: [idOf('web')],
    });
    await world.ready('web', ({ history }) =>
      expect(history[0].summary).to.equal(`securityGroups from ${idOf('web')} to ${idOf('ssh')}`),
    );
    await settled(world, [regroup]);
    await edited(world, { securityGroups: [] }, [regroup, regroup]);
    await edited(world, { securityGroups: null }, []);
    expect(groupsOn(port)).to.deep.equal([]);
  });
});

describe('STACKIT: a public IP', () => {
  simulated(
    'that Drover made survives a replacement and a move, and is deleted with its entry',
    async (world) => {
      const { simulator } = world.cloud;
      const { reported, labels } = await created(world, { ...interfaces(PUBLIC), ...REPLACES_UNASKED }, [
        'create nic',
        'create',
        'create ip',
      ]);
      const [made] = simulator.publicIps();
      expect(made.labels).to.include({ 'drover-instance': labels['drover-instance'] });
      expect(reported.address).to.equal(made.ip);
      expect((await edited(world, { zone: 'eu01-1' }, ['delete', 'create'])).reported.address).to.equal(
        made.ip,
      );

      const move = ['create nic', 'attach nic', UNBIND, BIND, 'detach nic', 'delete nic'];
      expect(
        (await edited(world, interfaces({ network: 'backend', publicIP: {} }), move)).reported.address,
      ).to.equal(made.ip);
      await edited(world, interfaces({ network: 'backend' }), ['delete ip']);
      await edited(world, interfaces({ network: 'backend' }, PUBLIC), [
        'create nic',
        'attach nic',
        'create ip',
      ]);
      await edited(world, interfaces({ network: 'backend' }), ['detach nic', 'delete ip', 'delete nic']);
      expect(simulator.publicIps()).to.deep.equal([]);
    },
  );

  simulated('that the spec names is bound and unbound, but never deleted', async (world) => {
    const { simulator, keep } = world.cloud;
    const given = simulator.addPublicIp();
    const at = (address: string) => interfaces({ ...PRIVATE, publicIP: { address } });
    expect((await created(world, at(given.ip), ['create nic', 'create', BIND])).reported.address).to.equal(
      given.ip,
    );
    await edited(world, interfaces(PRIVATE), [UNBIND]);
    await edited(world, interfaces(PUBLIC), ['create ip']);
    await edited(world, at(given.ip), ['delete ip', BIND]);

    await edited(world, interfaces(PRIVATE), [UNBIND]);
    const { address } = (await edited(world, interfaces(PUBLIC), ['create ip'])).reported;
    await edited(world, at(address), ['update ip labels']);
    await volumesAfterDeletion(world, ['delete', UNBIND, 'delete nic']);
    expect(simulator.publicIps().map(({ id, ip }) => keep(id) && ip)).to.deep.equal([given.ip, address]);
  });

  simulated('that STACKIT refuses is reported, and none is left over', async (world) => {
    await created(world, interfaces({ network: 'isolated' }));
    await world.edit('web', interfaces({ network: 'isolated', publicIP: {} }));
    await world.reason('web', 'OperationFailed', 'the network is not routed');
    expect(takeWrites(world)).to.include('create ip');
    expect(world.cloud.simulator.publicIps()).to.deep.equal([]);
  });

  simulated('is deleted with the object although someone else deleted the VM', async (world) => {
    const { id } = await created(world, { ...interfaces(PUBLIC), onExternalDeletion: 'Report' });
    await world.cloud.deleteVm(id);
    await world.reason('web', 'Lost');
    await world.delete('web');
    await world.gone('web');
    expectWrites(world, ['delete ip', 'delete nic']);
  });
});

describe('STACKIT: the order of NICs, which no reply tells', () => {
  simulated("is the spec's, and a replacement warns while the spec does not list them all", async (world) => {
    const { id } = await adopted(world, {});
    await world.cloud.change(
      'PUT',
      `/servers/${id}/nics/${world.cloud.keep(world.cloud.simulator.addNic('backend'))}`,
    );
    await world.edit('web', { stackit: { configDrive: true } });
    await world.reason('web', 'AwaitingApproval', 'may get them in another');

    await world.edit('web', interfaces({ network: 'backend' }, PRIVATE));
    const { conditions } = await world.reason('web', 'AwaitingApproval');
    expect(JSON.stringify(conditions)).not.to.include('may get them in another');
    await world.approve('web');
    const { nicIds } = await settled(world);
    expect(nicIds.map((nic) => nicOf(world, nic).networkId)).to.deep.equal(['backend', 'private'].map(idOf));
  });
});
