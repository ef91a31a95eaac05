import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { REPLACES_UNASKED } from '../../../support/instances.ts';
import { refuseSuccessor } from '../../../support/successors.ts';
import {
  created,
  edited,
  groups,
  inAStop,
  planned,
  REPLACEMENT,
  settled,
  simulated,
  subnets,
  takeWrites,
} from './support.ts';

const natOf = (vm, index = 0) => vm.networkInterfaces[index].primaryV4Address.oneToOneNat;
const subnetsOf = (vm) => vm.networkInterfaces.map(({ index, subnetId }) => [index, subnetId]);
const REGROUP = 'updateNetworkInterface securityGroupIds';
const MOVE = 'updateNetworkInterface subnetId,primaryV4AddressSpec,primaryV6AddressSpec';

describe('Yandex: interfaces', () => {
  simulated('are made as described, reported, and matched whatever their order', async (world) => {
    const [reserved] = world.cloud.simulator.folder().reservedAddresses.a;
    const front = { subnet: subnets.a, ipv4: '10.128.0.50' };
    const back = {
      subnet: subnets.dualStack,
      publicIP: { address: reserved },
      yandex: { securityGroups: [groups.ssh] },
    };
    const vm = await created(world, {
      networkInterfaces: [front, back],
      securityGroups: [groups.web, groups.ssh],
    });
    const [first, second] = vm.networkInterfaces;
    expect([first.securityGroupIds, second.securityGroupIds]).to.deep.equal([
      [groups.web, groups.ssh],
      [groups.ssh],
    ]);
    expect(vm.reported.networkInterfaces).to.deep.equal([
      { index: 0, network: subnets.a, subnet: subnets.a, mac: first.macAddress, ipv4: '10.128.0.50' },
      {
        ...{ index: 1, network: subnets.dualStack, subnet: subnets.dualStack, mac: second.macAddress },
        ...{
          ipv4: second.primaryV4Address!.address,
          publicIP: reserved,
          publicIPVersion: 'IPv4',
        },
      },
    ]);
    expect(vm.reported).to.include({ address: reserved, accessIPv4: reserved });

    const swapped = await edited(
      world,
      { networkInterfaces: [back, { ...front, primary: true }], securityGroups: [groups.ssh, groups.web] },
      [],
    );
    expect(swapped.reported.address).to.equal('10.128.0.50');

    const regrouped = await edited(
      world,
      { networkInterfaces: [front, { ...back, yandex: undefined }], securityGroups: [groups.web] },
      [REGROUP, REGROUP],
    );
    expect(regrouped.networkInterfaces.map((nic) => nic.securityGroupIds)).to.deep.equal([
      [groups.web],
      [groups.web],
    ]);

    const next = await edited(
      world,
      { ...REPLACES_UNASKED, image: 'family/debian-13', securityGroups: null },
      REPLACEMENT,
    );
    expect(next.networkInterfaces[1].securityGroupIds).to.deep.equal([groups.web]);
    expect(next.reported).to.include({ address: reserved });
    expect(next.reported.networkInterfaces[0].ipv4).to.equal('10.128.0.50');
  });

  simulated('get, swap and lose a public address while the VM runs', async (world) => {
    const [one, two] = world.cloud.simulator.folder().reservedAddresses.a;
    const withPublic = (publicIP, ...writes) =>
      edited(world, { networkInterfaces: [{ subnet: subnets.a, publicIP }] }, writes);
    const SWAP = ['removeOneToOneNat', 'addOneToOneNat'];
    const { reported } = await created(world);

    const dynamic = await withPublic({}, 'addOneToOneNat');
    expect(dynamic.reported.address)
      .to.equal(natOf(dynamic).address)
      .and.to.match(/^198\.19\./);
    expect(natOf(await withPublic({ address: one }, ...SWAP)).address).to.equal(one);
    expect(natOf(await withPublic({ address: two }, ...SWAP)).address).to.equal(two);
    await world.edit('web', {
      networkInterfaces: [{ subnet: subnets.a, publicIP: { address: '192.0.2.1' } }],
    });
    expect(await world.reason('web', 'OperationFailed', 'Address 192.0.2.1 not found')).to.include({
      address: two,
    });
    expect(takeWrites(world)).to.deep.equal([...SWAP, 'addOneToOneNat']);
    expect(natOf(await withPublic({}, ...SWAP)).address).to.match(/^198\.19\./);
    const none = await withPublic(undefined, 'removeOneToOneNat');
    expect([natOf(none), none.boots, none.reported.address]).to.deep.equal([undefined, 1, reported.address]);
  });

  for (const addressUpdateKeepsNat of [false, true]) {
    simulated(
      `change address and subnet in a stop, if that ${addressUpdateKeepsNat ? 'keeps' : 'would drop'} NAT`,
      { simulator: { addressUpdateKeepsNat, addressReleaseMs: addressUpdateKeepsNat ? 0 : 1000 } },
      async (world) => {
        const publicIP = { address: world.cloud.simulator.folder().reservedAddresses.a[0] };
        const {
          networkInterfaces: [{ macAddress }],
        } = await created(world, { networkInterfaces: [{ subnet: subnets.a, publicIP }] });
        const moved = async (nic: object, rest = {}, move = MOVE) => {
          await world.edit('web', { networkInterfaces: [{ publicIP, ...nic }], ...rest });
          await world.ready('web');
          // The move is refused, and sent again, until the stopped VM's addresses are free.
          expect([...new Set(takeWrites(world))]).to.deep.equal(inAStop(move));
          const { reported, networkInterfaces } = await settled(world, []);
          expect(reported.networkInterfaces).to.have.length(1);
          expect(reported.networkInterfaces[0]).to.include({ mac: macAddress, publicIP: publicIP.address });
          return { ...reported.networkInterfaces[0], groups: networkInterfaces[0].securityGroupIds };
        };

        expect(await moved({ subnet: subnets.a, ipv4: '10.128.0.77' })).to.include({ ipv4: '10.128.0.77' });
        const subnet = subnets.dualStack;
        const dual = await moved({ subnet }, { securityGroups: [groups.web] }, `${MOVE},securityGroupIds`);
        expect(dual)
          .to.deep.include({ subnet, groups: [groups.web] })
          .and.not.to.have.property('ipv6');
      },
    );
  }

  simulated(
    'keep IPv6 where a VM has it, also through a replacement',
    { simulator: { ipv6: true } },
    async (world) => {
      const subnet = subnets.dualStack;
      const nic = {
        subnetId: subnet,
        primaryV4AddressSpec: {},
        primaryV6AddressSpec: { address: 'fd00:130::50' },
      };
      const id = world.cloud.simulator.addInstance({
        name: 'web',
        platformId: names.small,
        networkInterfaceSpecs: [nic],
      });
      const spec = {
        networkInterfaces: [{ subnet, ipv6: 'FD00:130:0::50' }],
        bootDisk: { deleteWithInstance: true },
      };
      await created(world, { ...spec, adopt: { id }, deletionPolicy: 'Delete' }, ['update labels']);
      await world.edit('web', { hostname: 'successor' });
      await world.approve('web');
      expect((await settled(world)).reported.accessIPv6).to.equal('fd00:130::50');
      const without = await edited(world, { networkInterfaces: [{ subnet }] }, inAStop(MOVE));
      expect(without.reported).not.to.have.property('accessIPv6');
    },
  );

  simulated("are added and removed in one stop, and others' stay", async (world) => {
    const { cloud } = world;
    const main = { subnet: subnets.a };
    const { id } = await created(world, { powerState: 'Stopped' });
    const dnsRecordSpecs = [{ fqdn: 'db.example.', ttl: 60 }];
    await cloud.change('POST', `/instances/${id}:attachNetworkInterface`, {
      ...{ networkInterfaceIndex: '1', subnetId: subnets.a, securityGroupIds: [groups.ssh] },
      primaryV4AddressSpec: { address: '10.128.0.99', dnsRecordSpecs },
    });
    const theirs = (await edited(world, { powerState: 'Running' }, ['start'])).networkInterfaces[1];

    const dual = { subnet: subnets.dualStack, publicIP: {} };
    const fixed = { subnet: subnets.a, ipv4: '10.128.0.60' };
    const added = await edited(
      world,
      { networkInterfaces: [main, dual, fixed], securityGroups: [groups.web] },
      [REGROUP, ...inAStop('attachNetworkInterface', 'attachNetworkInterface')],
    );
    expect(added.reported.networkInterfaces[2]).to.include.keys('publicIP');
    expect(added.networkInterfaces.map((nic) => nic.securityGroupIds[0])).to.deep.equal([
      groups.web,
      groups.ssh,
      groups.web,
      groups.web,
    ]);

    await world.edit('web', { networkInterfaces: [dual, main], updatePolicy: { restart: 'Approve' } });
    expect((await planned(world)).changes).to.deep.equal([
      `networkInterfaces[subnet=${subnets.a},10.128.0.60] Restart`,
    ]);
    await world.approve('web');
    const removed = await settled(world, [...inAStop('detachNetworkInterface'), 'update labels']);
    expect(subnetsOf(removed)).to.deep.equal([
      ['0', subnets.a],
      ['1', subnets.a],
      ['2', subnets.dualStack],
    ]);

    const next = await edited(world, { ...REPLACES_UNASKED, image: 'family/debian-13' }, REPLACEMENT);
    expect(subnetsOf(next)).to.deep.equal(subnetsOf(removed));
    expect(next.networkInterfaces[1]).to.deep.equal({
      ...theirs,
      macAddress: next.networkInterfaces[1].macAddress,
    });
  });

  simulated('that wait to be moved are moved, not doubled, and the last one stays', async (world) => {
    await created(world, { updatePolicy: { restart: 'Approve' } });
    await world.edit('web', { networkInterfaces: [{ subnet: subnets.dualStack }] });
    const { id } = await planned(world);
    expect((await world.expectQuiet('web')).plan.id).to.equal(id);
    await world.approve('web');
    expect(subnetsOf(await settled(world, [...inAStop(MOVE), 'update labels']))).to.deep.equal([
      ['0', subnets.dualStack],
    ]);

    await world.edit('web', { networkInterfaces: null });
    await world.reason('web', 'Unsupported', 'cannot do without an interface');
    expect(takeWrites(world)).to.deep.equal([]);
  });
});

describe('Yandex: the order of interfaces', () => {
  simulated("is the old VM's, not the spec's, also after a failed build", async (world) => {
    const [front, back] = [{ subnet: subnets.dualStack }, { subnet: names.network }];
    const before = await created(world, { ...REPLACES_UNASKED, networkInterfaces: [front, back] });
    const retry = await refuseSuccessor(world, () =>
      world.edit('web', { hostname: 'next', networkInterfaces: [back, front] }),
    );
    await retry();
    expect(subnetsOf(await settled(world))).to.deep.equal(subnetsOf(before));
  });
});
