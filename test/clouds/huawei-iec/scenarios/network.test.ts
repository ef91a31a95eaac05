import { expect } from 'chai';
import { GROUPS, SITES, SUBNETS } from '../../../../src/sandbox/huawei-iec/seed.ts';
import { accountOf, leapUntil } from '../../../support/accounts.ts';
import { untilEvent } from '../../../support/instances.ts';
import { leftoversIn } from '../../../support/drover.ts';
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

  const PUBLIC = { networkInterfaces: [{ ...FRONT, publicIP: {} }] };
  const ALLOCATE = { method: 'POST', path: '/publicips' };

  simulated(
    'names an address whose reply was lost, by its time and pool, and allocates no second',
    async (world) => {
      const { simulator, faults, keep } = world.cloud;
      const older = keep(simulator.addPublicIp());
      simulator.alterPublicIp(older, { portId: 'elsewhere' });
      await created(world);
      const refusal = faults.answer(ALLOCATE, { status: 429 }, { times: Infinity });
      await world.edit('web', PUBLIC);
      await refusal.struck;
      simulator.alterPublicIp(older, { portId: undefined });
      const otherPool = keep(simulator.addPublicIp(SITES.hangzhou.id, 'east-hangzhou-chinamobile'));
      faults.drop(ALLOCATE);
      refusal.remove();

      const { message } = await world.reason('web', 'OperationFailed', 'reply was lost');
      const address = keep(simulator.publicIps()[2].address);
      expect(message.match(/203[.\d]+\d/g), `not ${older} or ${otherPool}`).to.deep.equal([address]);
      const listed = (await leftoversIn(world)).map(({ kind, id, formerObject }) => [
        kind,
        id,
        formerObject.name,
      ]);
      expect(listed).to.deep.equal([['address', address, 'web']]);
      takeWrites(world);
      await edited(world, { networkInterfaces: [{ ...FRONT, publicIP: { address } }] }, ['PUT publicips']);
      expect(await leftoversIn(world)).to.deep.equal([]);
    },
  );

  simulated(
    'binds a new address once it is ready, and a deletion meanwhile does not leak it',
    { simulator: { publicIpMs: 120_000 } },
    async (world) => {
      await created(world);
      await world.edit('web', PUBLIC);
      await world.until('web', ({ operation }) => expect(operation.attempt.resourceId).to.be.a('string'));
      await world.delete('web');
      await world.sweeps(2);
      expect(takeWrites(world)).to.deep.equal(['POST publicips']);
      world.clock.skip(120_000);
      await world.gone('web');
      expect(world.cloud.simulator.publicIps()).to.deep.equal([]);
    },
  );

  simulated(
    'lists an address whose VM someone deleted before it was bound',
    { simulator: { publicIpMs: 120_000 } },
    async (world) => {
      const { simulator, keep } = world.cloud;
      const { id } = await created(world, { onExternalDeletion: 'Report' });
      await world.edit('web', PUBLIC);
      await world.until('web', ({ operation }) => expect(operation.attempt.resourceId).to.be.a('string'));
      simulator.removeServer(id);
      await world.reason('web', 'Lost');
      const address = keep(simulator.publicIps()[0].address);
      expect((await leftoversIn(world)).map((each) => each.id)).to.deep.equal([address]);
      await leapUntil(
        world,
        async () => expect((await accountOf(world)).status.leftovers).to.equal(1),
        600_000,
      );
      await world.delete('web');
      await untilEvent(world, 'Released', `It may have left the address ${address}`);
    },
  );

  for (const [step, state] of [
    ['allocateIp', 'ERROR'],
    ['bindIp', 'BIND_ERROR'],
  ] as const) {
    simulated(
      `reports and releases an address in ${state}`,
      { simulator: { failing: [step] } },
      async (world) => {
        await created(world);
        await world.edit('web', PUBLIC);
        await world.reason('web', 'OperationFailed', `in the state ${state}`);
        expect(world.cloud.simulator.publicIps()).to.deep.equal([]);
      },
    );
  }

  simulated("does not take the user's address for bound while it is in BIND_ERROR", async (world) => {
    const { simulator, keep } = world.cloud;
    const address = keep(simulator.addPublicIp());
    await created(world);
    simulator.configure({ failing: ['bindIp'] });
    await world.edit('web', { networkInterfaces: [{ ...FRONT, publicIP: { address } }] });
    await world.reason('web', 'OperationFailed', 'BIND_ERROR');
    simulator.configure({ failing: [] });
    await world.annotate('web', 'reconcileAt', 'now');
    await settled(world);
    expect(simulator.publicIps().map(({ portId, failure }) => [Boolean(portId), failure])).to.deep.equal([
      [true, undefined],
    ]);
  });

  simulated('takes a 400 for gone only if the list lacks the address too', async (world) => {
    const { simulator, faults } = world.cloud;
    await created(world, PUBLIC);
    const body = { error_code: 'IEC.0400', error_msg: 'Something went wrong' };
    faults.answer({ method: 'GET', path: /^\/publicips\// }, { status: 400, body }, { times: Infinity });
    await edited(world, { networkInterfaces: [FRONT] }, ['PUT publicips', 'DELETE publicips']);
    expect(simulator.publicIps()).to.deep.equal([]);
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
