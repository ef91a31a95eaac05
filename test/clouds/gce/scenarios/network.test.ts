import { expect } from 'chai';
import { created } from '../../../support/instances.ts';
import { refuseSuccessor } from '../../../support/successors.ts';
import {
  AUTOMATIC,
  expectAtRest,
  expectWrites,
  gceScenario,
  inAStop,
  resource,
  walk,
  REPLACEMENT,
} from './support.ts';

const nics = (...networkInterfaces: object[]) => ({ networkInterfaces });
const link = (end: string, project = 'demo') =>
  `https://www.googleapis.com/compute/beta/projects/${project}/regions/us-central1/${end}`;
const NIC = 'networkInterfaces[0]';
const ACCESS = `${NIC}.accessConfigs[0]`;
const PATCH = 'updateNetworkInterface';

describe('GCE: network interfaces', () => {
  gceScenario('are made with every setting, and read back as equal', async (world, simulator) => {
    simulator.share('other', 'demo');
    const ipv6AccessConfig = {
      externalIpv6: '2001:db8:0:1:0:5::',
      externalIpv6PrefixLength: 96,
      name: 'six',
      networkTier: 'PREMIUM',
      publicPtrDomainName: 'six.example.com',
    };
    const status = await created(world, {
      machineType: 'n2-highmem-32',
      ...nics(
        {
          network: 'backend',
          subnet: 'backend-a',
          ipv4: '10.10.0.7',
          publicIP: { address: '203.0.113.20' },
          gce: {
            nicType: 'GVNIC',
            queueCount: 2,
            aliasIpRanges: [
              { ipCidrRange: '/24', subnetworkRangeName: 'pods' },
              { ipCidrRange: '10.10.1.1' },
            ],
            accessConfig: { networkTier: 'STANDARD', publicPtrDomainName: 'web.example.com.' },
            securityPolicy: 'edge',
          },
        },
        { subnet: 'dual-internal', ipv6: 'FD20:0:0:1:0:7::', primary: true, gce: { stackType: 'IPV4_IPV6' } },
        { subnet: link('subnetworks/dual-external'), gce: { stackType: 'IPV6_ONLY', ipv6AccessConfig } },
        { subnet: 'other/backend-b' },
        { gce: { networkAttachment: 'partner' } },
        { network: 'default', publicIP: {} },
      ),
    });
    expect(resource(world)).to.deep.nested.include({
      [`${NIC}.subnetwork`]: link('subnetworks/backend-a'),
      [`${NIC}.networkIP`]: '10.10.0.7',
      [`${NIC}.nicType`]: 'GVNIC',
      [`${NIC}.queueCount`]: 2,
      [`${NIC}.aliasIpRanges[0]`]: { ipCidrRange: '10.20.1.0/24', subnetworkRangeName: 'pods' },
      [`${NIC}.aliasIpRanges[1].ipCidrRange`]: '10.10.1.1/32',
      [`${ACCESS}.natIP`]: '203.0.113.20',
      [`${ACCESS}.networkTier`]: 'STANDARD',
      [`${ACCESS}.publicPtrDomainName`]: 'web.example.com.',
      [`${ACCESS}.securityPolicy`]: link('securityPolicies/edge'),
      'networkInterfaces[1].ipv6Address': 'fd20:0:0:1:0:7:0:0',
      'networkInterfaces[2].stackType': 'IPV6_ONLY',
      'networkInterfaces[2].ipv6AccessConfigs[0].externalIpv6': '2001:db8:0:1:0:5:0:0',
      'networkInterfaces[2].ipv6AccessConfigs[0].name': 'six',
      'networkInterfaces[2].ipv6AccessConfigs[0].publicPtrDomainName': 'six.example.com',
      'networkInterfaces[3].subnetwork': link('subnetworks/backend-b', 'other'),
      'networkInterfaces[4].networkAttachment': link('networkAttachments/partner'),
    });
    expect(status.networkInterfaces[0]).to.deep.equal({
      network: 'backend',
      subnet: 'backend-a',
      index: 0,
      ipv4: '10.10.0.7',
      publicIP: '203.0.113.20',
      publicIPVersion: 'IPv4',
    });
    expect(status.networkInterfaces[3].subnet).to.equal('other/backend-b');
    expect(status).to.include({ address: status.networkInterfaces[1].ipv4, accessIPv6: 'fd20::1:0:7:0:0' });
    await expectAtRest(world);
    await walk(world, [[nics(...world.get('web').spec.networkInterfaces.toReversed()), []]]);
  });

  gceScenario('change their external address, its PTR record and its policy live', async (world) => {
    await created(world);
    const nic = (publicIP?: object, gce?: object) => nics({ network: 'default', publicIP, gce });
    const swap = ['deleteAccessConfig', 'addAccessConfig', 'setSecurityPolicy'];
    const [address, securityPolicy] = ['203.0.113.10', 'edge'];
    const guarded = { [`${ACCESS}.securityPolicy`]: link('securityPolicies/edge') };
    await walk(world, [
      [nic({}, { securityPolicy }), ['addAccessConfig', 'setSecurityPolicy'], guarded],
      [nic({ address }, { securityPolicy }), swap, { [`${ACCESS}.natIP`]: address, ...guarded }],
      [
        nic({ address }, { securityPolicy, accessConfig: { publicPtrDomainName: 'a.example.com' } }),
        ['updateAccessConfig'],
        { [`${ACCESS}.publicPtrDomainName`]: 'a.example.com', [`${ACCESS}.setPublicPtr`]: true },
      ],
      [nic({ address }, { securityPolicy }), ['updateAccessConfig'], { [`${ACCESS}.setPublicPtr`]: false }],
      [nic({}, { securityPolicy }), swap, guarded],
      [
        nic({}, { securityPolicy, accessConfig: { networkTier: 'STANDARD' } }),
        swap,
        { [`${ACCESS}.networkTier`]: 'STANDARD' },
      ],
      [nic({}), ['setSecurityPolicy'], { [`${ACCESS}.securityPolicy`]: undefined }],
    ]);

    const before = world.get('web').status.address;
    expect(before).to.match(/^198\.18\./);
    await walk(world, [
      [{ powerState: 'Stopped' }, ['stop'], { [`${ACCESS}.natIP`]: undefined }],
      [{ powerState: 'Running' }, ['start']],
    ]);
    expect(world.get('web').status.address)
      .to.match(/^198\.18\./)
      .and.not.to.equal(before);
    await walk(world, [[nic(), ['deleteAccessConfig'], { [`${NIC}.accessConfigs`]: [] }]]);
  });

  gceScenario('get their address back if GCE refuses the new one, and are then left alone', async (world) => {
    await created(world, nics({ network: 'default', publicIP: { address: '203.0.113.10' } }));
    await world.edit('web', nics({ network: 'default', publicIP: { address: '203.0.113.99' } }));
    await world.reason('web', 'OperationFailed', /203.0.113.99' was not found.*not tried again/);
    expectWrites(world, ['deleteAccessConfig', 'addAccessConfig', 'addAccessConfig']);
    expect(resource(world)).to.nested.include({ [`${ACCESS}.natIP`]: '203.0.113.10' });
  });

  gceScenario('change alias ranges and IPv6 live, and their subnet in a stop', async (world) => {
    await created(world, nics({ subnet: 'backend-a' }));
    const aliases = (...ranges: string[]) => ({
      aliasIpRanges: ranges.map((ipCidrRange) => ({ ipCidrRange })),
    });
    const dual = { stackType: 'IPV4_IPV6' };
    await walk(world, [
      [nics({ subnet: 'backend-a', gce: aliases('/28', '10.10.2.0/24') }), [PATCH]],
      [
        nics({ subnet: 'backend-a', gce: aliases('10.10.3.0/24', '/28') }),
        [PATCH, PATCH],
        { [`${NIC}.aliasIpRanges[1].ipCidrRange`]: '10.10.3.0/24' },
      ],
      [nics({ network: 'backend', subnet: 'backend-a' }), [PATCH], { [`${NIC}.aliasIpRanges`]: [] }],
      [
        nics({ subnet: 'backend-b', ipv4: '10.11.0.9', gce: aliases('10.11.1.0/24') }),
        inAStop(PATCH),
        { [`${NIC}.networkIP`]: '10.11.0.9', [`${NIC}.aliasIpRanges[0].ipCidrRange`]: '10.11.1.0/24' },
      ],
      [
        nics({ subnet: 'dual-internal' }),
        inAStop(PATCH),
        { [`${NIC}.subnetwork`]: link('subnetworks/dual-internal') },
      ],
      [nics({ subnet: 'dual-internal', gce: dual }), [PATCH], { [`${NIC}.stackType`]: 'IPV4_IPV6' }],
      [
        nics({ subnet: 'dual-internal', ipv6: 'fd20:0:0:1:0:9::', gce: dual }),
        [PATCH],
        { [`${NIC}.ipv6Address`]: 'fd20:0:0:1:0:9:0:0' },
      ],
      [nics({ subnet: 'dual-external' }), inAStop(PATCH), { [`${NIC}.stackType`]: 'IPV4_ONLY' }],
      [
        nics({ subnet: 'dual-external', gce: { ...dual, ipv6AccessConfig: {} } }),
        [PATCH],
        { [`${NIC}.ipv6AccessConfigs[0].type`]: 'DIRECT_IPV6' },
      ],
      [nics({ subnet: 'dual-external' }), [PATCH], { [`${NIC}.ipv6AccessConfigs`]: [] }],
    ]);
  });

  gceScenario('take a new VM for what GCE cannot change, and the first one stays first', async (world) => {
    const first = { subnet: 'dual-external', gce: { stackType: 'IPV4_IPV6', ipv6AccessConfig: {} } };
    const withIpv6 = (ipv6AccessConfig: object) => ({ ...first, gce: { ...first.gce, ipv6AccessConfig } });
    const SIX = `${NIC}.ipv6AccessConfigs[0]`;
    const SECOND = 'networkInterfaces[1]';
    await created(world, { ...AUTOMATIC, ...nics(first) });
    await walk(world, [
      [
        nics({ network: 'default' }, first),
        REPLACEMENT,
        { [`${SECOND}.subnetwork`]: link('subnetworks/default') },
      ],
      [
        nics(first, { network: 'default', ipv4: '10.128.0.77' }),
        REPLACEMENT,
        { [`${SECOND}.networkIP`]: '10.128.0.77' },
      ],
      [
        nics(first, { network: 'default', gce: { nicType: 'GVNIC' } }),
        REPLACEMENT,
        { [`${SECOND}.nicType`]: 'GVNIC' },
      ],
      [
        nics(first, { network: 'default', gce: { nicType: 'GVNIC', queueCount: 1 } }),
        REPLACEMENT,
        { [`${SECOND}.queueCount`]: 1 },
      ],
      [
        nics(first, { gce: { networkAttachment: 'partner' } }),
        REPLACEMENT,
        { [`${SECOND}.networkAttachment`]: link('networkAttachments/partner') },
      ],
      [nics(first), REPLACEMENT, { 'networkInterfaces.length': 1 }],
      [
        nics(
          withIpv6({
            name: 'six',
            externalIpv6: '2001:db8:0:1:0:8::',
            publicPtrDomainName: 'six.example.com',
          }),
        ),
        REPLACEMENT,
        {
          [`${SIX}.name`]: 'six',
          [`${SIX}.externalIpv6`]: '2001:db8:0:1:0:8:0:0',
          [`${SIX}.publicPtrDomainName`]: 'six.example.com',
        },
      ],
    ]);
  });

  gceScenario('remember which one an edit moves while that awaits approval', async (world) => {
    await created(world, { updatePolicy: { restart: 'Approve' } });
    await world.edit('web', nics({ subnet: 'backend-a' }));
    await world.reason('web', 'AwaitingApproval');
    expect((await world.expectQuiet('web')).plan.impact).to.equal('Restart');
    await world.approve('web');
    await world.ready('web');
    expectWrites(world, [...inAStop(PATCH), 'setLabels']);
  });

  gceScenario('default to the network `default`, and are not taken away by an empty list', async (world) => {
    await created(world, { networkInterfaces: undefined });
    await walk(world, [
      [nics({ network: 'default' }), [], { [`${NIC}.subnetwork`]: link('subnetworks/default') }],
      [nics(), []],
    ]);
  });
});

describe('GCE: the order of interfaces', () => {
  gceScenario("is the old VM's, not the spec's, also after a failed build", async (world) => {
    const [front, back] = [{ network: 'default' }, { subnet: 'backend-a' }];
    await created(world, { ...AUTOMATIC, ...nics(front, back) });
    const retry = await refuseSuccessor(world, () =>
      world.edit('web', { name: 'next', ...nics(back, front) }),
    );
    const { id } = await retry();
    const { networkInterfaces } = await world.cloud.instance(id);
    expect(networkInterfaces.map(({ subnetwork }) => subnetwork.split('/').at(-1))).to.deep.equal([
      'default',
      'backend-a',
    ]);
  });
});
