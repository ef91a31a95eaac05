import { expect } from 'chai';
import type { YandexSimulator } from '../../../../src/sandbox/yandex/simulator.ts';
import { simulated } from './harness.ts';

const DYNAMIC = { ipVersion: 'IPV4' } as const;

function addVm(cloud: YandexSimulator, primaryV4AddressSpec = {}) {
  const id = cloud.addInstance({
    networkInterfaceSpecs: [{ subnetId: cloud.folder().subnets.a, primaryV4AddressSpec }],
  });
  const nic = () => cloud.instance(id).networkInterfaces[0];
  const patch = (fields: object, updateMask = Object.keys(fields).join()) =>
    [
      'PATCH',
      `/instances/${id}/updateNetworkInterface`,
      { networkInterfaceIndex: '0', updateMask, ...fields },
    ] as const;
  return { id, path: `/instances/${id}`, nic, patch, nat: () => nic().primaryV4Address.oneToOneNat };
}

describe('Yandex simulator: networking', () => {
  simulated('gives interfaces the addresses asked for, if it can', async ({ cloud, api, refused }) => {
    cloud.configure({ ipv6: true });
    const { subnets, securityGroups, reservedAddresses } = api.folder;
    const [address] = reservedAddresses.a;
    const { networkInterfaces } = await api.createInstance({
      networkInterfaceSpecs: [
        {
          subnetId: subnets.a,
          primaryV4AddressSpec: {
            address: '10.128.0.3',
            oneToOneNatSpec: { address },
            dnsRecordSpecs: [{ fqdn: 'a.', ttl: 60 }],
          },
        },
        { index: '3', subnetId: subnets.dualStack, primaryV4AddressSpec: {}, primaryV6AddressSpec: {} },
      ],
    });
    expect(networkInterfaces[0].primaryV4Address).to.deep.equal({
      address: '10.128.0.3',
      oneToOneNat: { address, ipVersion: 'IPV4' },
      dnsRecords: [{ fqdn: 'a.', ttl: '60' }],
    });
    expect(networkInterfaces[1]).to.deep.include({
      index: '3',
      primaryV6Address: { address: 'fd00:130::3' },
    });
    expect(addVm(cloud).nic().primaryV4Address.address).to.equal('10.128.0.4');

    const create = (spec: object) =>
      [
        'POST',
        '/instances',
        api.instanceRequest({
          networkInterfaceSpecs: [{ subnetId: subnets.a, primaryV4AddressSpec: {}, ...spec }],
        }),
      ] as const;
    const v4 = (primaryV4AddressSpec: object) => create({ primaryV4AddressSpec });
    await refused(9, /in use/, ...v4({ address: '10.128.0.3' }));
    await refused(3, /not in the range/, ...v4({ address: '10.129.0.9' }));
    await refused(3, /reserved/, ...v4({ address: '10.128.0.1' }));
    await refused(9, /in use/, ...v4({ oneToOneNatSpec: { address } }));
    await refused(3, /zone/, ...v4({ oneToOneNatSpec: { address: reservedAddresses.b[0] } }));
    await refused(5, /Address/, ...v4({ oneToOneNatSpec: { address: '192.0.2.1' } }));
    await refused(3, /ipVersion/, ...v4({ oneToOneNatSpec: {} }));
    await refused(3, /needs primaryV4/, ...create({ primaryV4AddressSpec: undefined }));
    await refused(3, /no IPv6/, ...create({ primaryV6AddressSpec: {} }));
    await refused(5, /Subnet/, ...create({ subnetId: 'e9bnothing' }));
    await refused(5, /Security group x/, ...create({ securityGroupIds: [securityGroups.web, 'x'] }));
    cloud.configure({ ipv6: false });
    await refused(12, /IPv6/, ...create({ subnetId: subnets.dualStack, primaryV6AddressSpec: {} }));
  });

  simulated('loses a dynamic address on a stop, and keeps a reserved one', async ({ cloud, api }) => {
    const [address] = api.folder.reservedAddresses.a;
    const [dynamic, reserved] = [DYNAMIC, { address }].map((oneToOneNatSpec) =>
      addVm(cloud, { oneToOneNatSpec }),
    );
    const first = dynamic.nat().address;
    await api.change('POST', `${dynamic.path}:restart`);
    expect(dynamic.nat().address).to.equal(first);
    for (const { path } of [dynamic, reserved]) await api.change('POST', `${path}:stop`, {});
    expect((await api.instance(dynamic.id)).networkInterfaces[0].primaryV4Address.oneToOneNat).to.deep.equal(
      DYNAMIC,
    );
    expect(reserved.nat().address).to.equal(address);
    await api.change('POST', `${dynamic.path}:start`, {});
    expect(dynamic.nat().address)
      .to.match(/^198\.19\./)
      .and.not.equal(first);
    await api.change('DELETE', reserved.path);
    expect(addVm(cloud, { oneToOneNatSpec: { address } }).nat().address).to.equal(address);
  });

  simulated('adds and removes NAT on a running VM', async ({ cloud, api, refused, malformed }) => {
    const { path, nat } = addVm(cloud);
    const add = (oneToOneNatSpec: object, networkInterfaceIndex: unknown = '0') =>
      ['POST', `${path}/addOneToOneNat`, { networkInterfaceIndex, oneToOneNatSpec }] as const;
    const remove = ['POST', `${path}/removeOneToOneNat`, { networkInterfaceIndex: '0' }] as const;
    const [address] = api.folder.reservedAddresses.a;
    await refused(9, /no one-to-one NAT/, ...remove);
    await malformed(/networkInterfaceIndex: must be string/, ...add(DYNAMIC, 0));
    await refused(3, /index "1"/, ...add(DYNAMIC, '1'));
    await api.change(...add({ address }));
    expect(nat().address).to.equal(address);
    await refused(9, /already has/, ...add(DYNAMIC));
    await api.change(...remove);
    addVm(cloud, { oneToOneNatSpec: { address } });
    await api.change(...add(DYNAMIC));
    expect(nat().address).to.match(/^198\.19\./);
  });

  simulated(
    'changes groups and DNS records live, and addresses only when stopped',
    async ({ cloud, api, clock, refused }) => {
      const { id, nic, nat, patch } = addVm(cloud, { oneToOneNatSpec: DYNAMIC });
      const { subnets, securityGroups } = api.folder;
      const before = nic();
      await api.change(...patch({ securityGroupIds: [securityGroups.ssh] }));
      expect(nic()).to.deep.equal({ ...before, securityGroupIds: [securityGroups.ssh] });
      await api.change(
        ...patch(
          { primaryV4AddressSpec: { dnsRecordSpecs: [{ fqdn: 'a.' }] } },
          'primaryV4AddressSpec.dnsRecordSpecs',
        ),
      );
      expect(nic().primaryV4Address.dnsRecords[0].fqdn).to.equal('a.');
      expect(nat()).to.deep.equal(before.primaryV4Address.oneToOneNat);

      cloud.configure({ ipv6: true });
      const move = patch({ subnetId: subnets.dualStack, primaryV6AddressSpec: { address: 'FD00:130:0::9' } });
      const readdress = patch({ primaryV4AddressSpec: { address: '10.128.7.7' } });
      await refused(9, /STOPPED/, ...move);
      await refused(9, /STOPPED/, ...readdress);
      cloud.setStatus(id, 'STOPPED');
      cloud.configure({ addressReleaseMs: 15_000, addressUpdateKeepsNat: true });
      await refused(9, /still in use/, ...readdress);
      clock.jump(15_000);
      await api.change(...readdress);
      expect([nic().primaryV4Address.address, nat().ipVersion]).to.deep.equal(['10.128.7.7', 'IPV4']);
      await api.change(...move);
      expect(nic().primaryV4Address.address).to.match(/^10\.130\./);
      expect([nic().primaryV6Address.address, nic().macAddress]).to.deep.equal([
        'fd00:130::9',
        before.macAddress,
      ]);

      cloud.configure({ addressUpdateKeepsNat: undefined });
      await api.change(...patch({ subnetId: subnets.a, primaryV4AddressSpec: {} }, ''));
      expect([nat(), nic().primaryV6Address, nic().securityGroupIds]).to.deep.equal([
        undefined,
        undefined,
        [],
      ]);
    },
  );

  simulated(
    'attaches and detaches interfaces, by default only when stopped',
    async ({ cloud, api, refused }) => {
      const { id, path } = addVm(cloud);
      const attach = (networkInterfaceIndex: string, securityGroupIds: string[] = []) =>
        [
          'POST',
          `${path}:attachNetworkInterface`,
          { networkInterfaceIndex, subnetId: api.folder.subnets.dualStack, securityGroupIds },
        ] as const;
      const detach = (networkInterfaceIndex: string) =>
        ['POST', `${path}:detachNetworkInterface`, { networkInterfaceIndex }] as const;
      const indexes = () => cloud.instance(id).networkInterfaces.map(({ index }) => index);
      await refused(9, /STOPPED/, ...attach('2'));
      cloud.configure({ hotInterfaces: 'accept' });
      await api.change(...attach('2'));
      cloud.configure({ hotInterfaces: undefined, attachWithoutGroups: 'refuse' });
      await refused(9, /STOPPED/, ...detach('2'));
      cloud.setStatus(id, 'STOPPED');
      const groups = [api.folder.securityGroups.web];
      await refused(3, /securityGroupIds/, ...attach('1'));
      await refused(3, /already in use/, ...attach('2', groups));
      await api.change(...attach('1', groups));
      expect(indexes()).to.deep.equal(['0', '1', '2']);
      await api.change(...detach('0'));
      await api.change(...detach('2'));
      await refused(9, /only network interface/, ...detach('1'));
      expect(indexes()).to.deep.equal(['1']);
    },
  );
});
