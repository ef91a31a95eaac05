import { expect } from 'chai';
import { GROUPS, SUBNETS } from '../../../../src/sandbox/huawei-iec/seed.ts';
import { eventually } from '../../../support/eventually.ts';
import {
  approved,
  BACK,
  created,
  edited,
  FRONT,
  REPLACEMENT,
  settled,
  simulated,
  takeWrites,
  UNASKED,
} from './support.ts';

describe('IEC: the network', () => {
  const subnets = ({ ports }) => ports.map(({ subnet }) => subnet.name);

  simulated(
    'changes groups and further interfaces in place, and replaces for the first or another VPC',
    async (world) => {
      const { simulator, faults } = world.cloud;
      const { id } = await created(world, { securityGroups: ['web'] });
      faults.drop({ path: /\/nics$/ });
      const two = await edited(world, { networkInterfaces: [{ ...BACK, primary: true }, FRONT] }, [
        'POST nics',
      ]);
      expect(two.ports.map(({ groupIds }) => groupIds)).to.deep.equal([[GROUPS.web.id], [GROUPS.web.id]]);
      expect(two.reported.address).to.equal(two.ports[1].address);
      await edited(world, { networkInterfaces: [{ subnet: SUBNETS.front.id }, BACK] }, []);

      const { ports } = await edited(world, { securityGroups: ['ssh', 'web'] }, ['PUT ports', 'PUT ports']);
      simulator.alter(id, { ports: [ports[0], { ...ports[1], groupIds: [GROUPS.default.id] }] });
      await eventually(() => expect(simulator.server(id).ports).to.deep.equal(ports));
      await settled(world, ['PUT ports']);

      const removal = { updatePolicy: { restart: 'Approve' }, networkInterfaces: [FRONT] };
      expect(
        await approved(
          world,
          removal,
          ['networkInterfaces[subnet=hangzhou-back] Restart'],
          ['POST nics/delete', 'label'],
        ),
      ).to.include({ id });
      const swap = ['front', 'back'].map((name) => `networkInterfaces[subnet=hangzhou-${name}] Replace`);
      expect(subnets(await approved(world, { networkInterfaces: [BACK] }, swap))).to.deep.equal([
        'hangzhou-back',
      ]);
      const moved = await edited(
        world,
        { ...UNASKED, networkInterfaces: [{ network: 'other' }] },
        REPLACEMENT,
      );
      expect(subnets(moved)).to.deep.equal(['hangzhou-other']);
    },
  );

  simulated("allocates, binds and releases public IPs, and never releases the user's", async (world) => {
    const { simulator, keep } = world.cloud;
    const address = keep(simulator.addPublicIp());
    const held = () =>
      simulator
        .publicIps()
        .map((ip) => `${ip.address === address ? 'given' : 'own'} ${ip.portId ? 'bound' : 'free'}`);
    const asking = (publicIP?: object) => ({ networkInterfaces: [{ ...FRONT, publicIP }] });
    await created(world, UNASKED);
    await edited(world, asking({}), ['POST publicips', 'PUT publicips']);
    expect(held()).to.deep.equal(['given free', 'own bound']);
    await edited(world, asking(), ['PUT publicips', 'DELETE publicips']);
    await edited(world, asking({ address }), ['PUT publicips']);

    const { reported } = await edited(world, { machineType: 'c6.xlarge.2' }, [
      'PUT publicips',
      ...REPLACEMENT,
      'PUT publicips',
    ]);
    expect(reported.address).to.equal(address);
    await world.delete('web');
    await world.gone('web');
    expect(held()).to.deep.equal(['given free']);
  });

  simulated('names an address whose reply was lost, and allocates no second', async (world) => {
    const { simulator, faults, keep } = world.cloud;
    await created(world);
    faults.drop({ method: 'POST', path: '/publicips' });
    await world.edit('web', { networkInterfaces: [{ ...FRONT, publicIP: {} }] });
    const { message } = await world.reason('web', 'OperationFailed', 'reply was lost');
    const address = keep(simulator.publicIps()[0].address);
    expect(message).to.include(address);
    await edited(world, { networkInterfaces: [{ ...FRONT, publicIP: { address } }] }, [
      'POST publicips',
      'PUT publicips',
    ]);
  });

  simulated(
    "leaks no address where a server's port takes none",
    { simulator: { bindsServerPorts: false } },
    async (world) => {
      const { id } = await created(world, UNASKED);
      await world.edit('web', { networkInterfaces: [{ ...FRONT, publicIP: {} }] });
      expect(await world.reason('web', 'OperationFailed', 'virtual IP')).to.include({ id });
      expect(takeWrites(world)).to.deep.equal(['POST publicips', 'PUT publicips', 'DELETE publicips']);
    },
  );

  simulated(
    'reports a running VM that takes no change, and changes it once stopped',
    { simulator: { networkNeedsStop: true, wrongStateStatus: 400 } },
    async (world) => {
      await created(world);
      await world.edit('web', { networkInterfaces: [FRONT, BACK] });
      await world.reason('web', 'VmBusy', 'in the state ACTIVE');
      await world.edit('web', { powerState: 'Stopped' });
      const { status, ports } = await settled(world);
      expect([status, ports.length]).to.deep.equal(['SHUTOFF', 2]);
    },
  );
});
