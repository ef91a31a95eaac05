import { expect } from 'chai';
import { subnet, useGce, vmBody } from './client.ts';

const PATCH = 'updateNetworkInterface?networkInterface=nic0';

describe('GCE simulator: network interfaces', () => {
  const t = useGce();
  const nicOf = (vm) => vm.networkInterfaces[0];
  const create = async (nic: object, name = 'web') =>
    nicOf(await t.api.create(name, { networkInterfaces: [nic] }));
  const act = async (verb: string, body?: object) => nicOf(await t.api.act('web', verb, body));
  const fresh = async (fields: object) => ({
    fingerprint: nicOf(await t.api.get('instances/web')).fingerprint,
    ...fields,
  });
  const patch = async (fields: object) => act(PATCH, await fresh(fields));
  const refusedPatch = async (fields: object) => t.api.refusalOf('web', PATCH, await fresh(fields));

  it('refuses addresses and networks that cannot be had', async () => {
    const { premium, standard } = t.gce.project().reservedAddresses;
    const pods = (ipCidrRange: string) => ({ aliasIpRanges: [{ ipCidrRange, subnetworkRangeName: 'pods' }] });
    await create({ networkIP: '10.128.0.9', accessConfigs: [{ natIP: premium[0] }], ...pods('10.4.1.0/24') });
    for (const [nic, complaint] of [
      [{ network: 'default' }, 'malformed'],
      [{ network: 'global/networks/absent' }, 'cannot be found'],
      [{ network: 'global/networks/backend' }, 'Subnetwork should be specified'],
      [{ network: 'global/networks/default', subnetwork: subnet('backend-a') }, 'does not belong'],
      [{ subnetwork: `projects/other/${subnet('default')}` }, '403 forbidden'],
      [{ networkIP: '10.128.0.9' }, 'already being used'],
      [{ networkIP: '10.1.0.9' }, 'outside the subnetwork'],
      [{ stackType: 'IPV4_IPV6' }, 'no IPv6 range'],
      [
        { subnetwork: subnet('dual-internal'), stackType: 'IPV4_IPV6', ipv6AccessConfigs: [{}] },
        'external IPv6',
      ],
      [pods('10.4.1.128/25'), 'already being used'],
      [pods('10.4.2.1/24'), 'must be a block'],
      [{ aliasIpRanges: [{ ipCidrRange: '/24', subnetworkRangeName: 'absent' }] }, 'no secondary range'],
      [{ accessConfigs: [{}, {}] }, 'At most one'],
      [{ accessConfigs: [{ natIP: premium[0] }] }, 'already in use'],
      [{ accessConfigs: [{ natIP: standard[0] }] }, 'tier STANDARD'],
      [{ accessConfigs: [{ natIP: '192.0.2.1' }] }, 'was not found'],
      [{ accessConfigs: [{ publicPtrDomainName: 'a.example.com.' }] }, 'setPublicPtr'],
    ] as const) {
      expect(await t.api.refusal('POST', 'instances', vmBody('db', { networkInterfaces: [nic] }))).to.include(
        complaint,
      );
    }
    await t.api.change('DELETE', 'instances/web');
    expect(
      await create({
        networkIP: '10.128.0.9',
        accessConfigs: [{ natIP: premium[0] }],
        ...pods('10.4.1.0/24'),
      }),
    ).to.include({ networkIP: '10.128.0.9' });
  });

  it('joins a shared subnet or a network attachment', async () => {
    t.gce.share('other', 'demo');
    expect((await create({ subnetwork: `projects/other/${subnet('default')}` })).network).to.include(
      '/projects/other/',
    );
    const nic = await create({ networkAttachment: 'regions/us-central1/networkAttachments/partner' }, 'db');
    expect(nic.networkAttachment).to.match(/^https:.*networkAttachments\/partner$/);
    expect(nic.networkIP).to.equal('10.40.0.2');
  });

  it('gives a new ephemeral address after a stop, and keeps the others', async () => {
    const natIP = t.gce.project().reservedAddresses.premium[0];
    const networkInterfaces = [
      { accessConfigs: [{}] },
      { subnetwork: subnet('backend-a'), accessConfigs: [{ natIP }] },
    ];
    const external = (vm) => vm.networkInterfaces.map(({ accessConfigs }) => accessConfigs[0].natIP);
    const before = await t.api.create('web', { networkInterfaces });
    expect(external(await t.api.act('web', 'stop'))).to.deep.equal([undefined, natIP]);
    const after = await t.api.act('web', 'start');
    expect(external(after)[0]).to.be.a('string').and.not.equal(external(before)[0]);
    expect(nicOf(after).networkIP).to.equal(nicOf(before).networkIP);
    expect(await t.api.refusalOf('web', PATCH, { fingerprint: nicOf(before).fingerprint })).to.match(/^412/);
    expect(await t.api.refusalOf('web', PATCH, {})).to.match(/^400 required/);
    t.gce.configure({ stopChangesNicFingerprint: false });
    const { fingerprint } = await fresh({});
    expect((await act('stop')).fingerprint).to.equal(fingerprint);
  });

  it('resolves alias ranges, and cannot add and remove in one patch', async () => {
    const { aliasIpRanges } = await create({
      aliasIpRanges: [{ ipCidrRange: '/24', subnetworkRangeName: 'pods' }],
    });
    expect(aliasIpRanges).to.deep.equal([{ ipCidrRange: '10.4.1.0/24', subnetworkRangeName: 'pods' }]);
    const grown = await patch({ aliasIpRanges: [...aliasIpRanges, { ipCidrRange: '10.128.0.3' }] });
    expect(grown.aliasIpRanges[1]).to.deep.equal({ ipCidrRange: '10.128.0.3/32' });
    expect((await create({}, 'db')).networkIP).to.equal('10.128.0.4');
    expect(await refusedPatch({ aliasIpRanges: [{ ipCidrRange: '/28' }] })).to.include('add and remove');
    expect((await patch({})).aliasIpRanges).to.have.length(2);
    expect(await patch({ aliasIpRanges: [] })).to.not.have.property('aliasIpRanges');
  });

  it('moves a stopped interface, and changes its stack live', async () => {
    await create({});
    const move = { subnetwork: subnet('dual-internal'), networkIP: '10.30.0.7' };
    expect(await refusedPatch(move)).to.match(/^400 resourceNotReady/);
    await act('stop');
    for (const fields of [{ networkIP: '10.128.0.7' }, { nicType: 'GVNIC' }]) {
      expect(await refusedPatch(fields)).to.include('cannot be changed');
    }
    t.gce.configure({ changesNetworkIp: true });
    expect((await patch({ networkIP: '10.128.0.7' })).networkIP).to.equal('10.128.0.7');
    expect((await patch(move)).network).to.match(/networks\/dual$/);
    await act('start');
    expect(await patch({ stackType: 'IPV4_IPV6', ipv6Address: 'FD20:0:0:1:0:7::' })).to.include({
      networkIP: '10.30.0.7',
      ipv6Address: 'fd20:0:0:1:0:7:0:0',
      ipv6AccessType: 'INTERNAL',
    });
    expect(await patch({ stackType: 'IPV4_ONLY' })).to.not.have.property('ipv6Address');
  });

  it('gives an external IPv6 range that stays as it is', async () => {
    const nic = await create({
      subnetwork: subnet('dual-external'),
      stackType: 'IPV4_IPV6',
      ipv6AccessConfigs: [{}],
    });
    expect(nic.ipv6AccessConfigs[0]).to.include({
      type: 'DIRECT_IPV6',
      externalIpv6: '2001:db8:0:1:0:1:0:0',
      externalIpv6PrefixLength: 96,
    });
    expect(await refusedPatch({ ipv6AccessConfigs: [{ externalIpv6: '2001:db8:0:1:0:9::' }] })).to.include(
      'cannot be changed',
    );
    const [verb, ptr] = [
      'updateAccessConfig?networkInterface=nic0',
      { name: 'external-ipv6', publicPtrDomainName: 'a.example.com.' },
    ];
    expect(await t.api.refusalOf('web', verb, ptr)).to.include('cannot be changed');
    t.gce.configure({ changesIpv6AccessConfig: true });
    expect((await act(verb, ptr)).ipv6AccessConfigs[0]).to.include(ptr);
  });

  it('adds, updates and deletes an access config, whose policy goes with it', async () => {
    await create({});
    const [add, update, remove] = ['add', 'update', 'delete'].map(
      (verb) => `${verb}AccessConfig?networkInterface=nic0`,
    );
    const policy = {
      networkInterfaces: ['nic0'],
      securityPolicy: 'regions/us-central1/securityPolicies/edge',
    };
    expect(await t.api.refusalOf('web', 'setSecurityPolicy', policy)).to.include('access config');
    const [{ natIP }] = (await act(add, { name: 'External NAT', networkTier: 'STANDARD' })).accessConfigs;
    expect(await t.api.refusalOf('web', add, {})).to.include('At most one');
    await act('setSecurityPolicy', policy);
    const ptr = { setPublicPtr: true, publicPtrDomainName: 'a.example.com.' };
    const [updated] = (await act(update, ptr)).accessConfigs;
    expect(updated).to.include({ ...ptr, natIP, networkTier: 'STANDARD' });
    expect(updated.securityPolicy).to.match(/^https:.*\/edge$/);
    expect(await t.api.refusalOf('web', update, { networkTier: 'PREMIUM' })).to.include('cannot be changed');
    expect(await t.api.refusalOf('web', `${remove}&accessConfig=external-nat`)).to.include(
      'No such access config',
    );
    expect(await act(`${remove}&accessConfig=External NAT`)).to.not.have.property('accessConfigs');
    expect((await act(add, {})).accessConfigs[0]).to.not.have.any.keys('securityPolicy', 'setPublicPtr');
  });
});
