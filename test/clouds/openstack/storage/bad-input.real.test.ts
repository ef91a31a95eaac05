import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { names } from '../../../support/cloud-names.ts';
import { scenario } from '../../../support/scenario.ts';
import { BASIC, type World } from '../../../support/world.ts';
import { allocate, makePort, portsOf, subnetOf } from '../network/support.ts';
import { attach, created, edited, expectRefusal, makeVolume, REPLACING, settled } from './support.ts';

type Case = [edit: object, reason: string, words: string | RegExp];

const A = { network: names.network };
const adding = (nic: object) => ({ networkInterfaces: [A, nic] });
const disk = (fields: object) => ({ dataDisks: [{ name: 'data', ...fields }] });
const booting = (bootDisk: object) => ({ image: null, bootDisk });

/** Each edit comes with a replacement that needs no approval, so only the check stands between it and the VM. */
async function expectEachRefused(world: World, cases: Case[]) {
  for (const [edit, reason, words] of cases)
    await expectRefusal(world, { ...REPLACING, ...edit }, reason, words);
}

describe('OpenStack: bad disks and interfaces change nothing', () => {
  scenario('names and values that cannot work', async (world) => {
    const [subnet, blank, { id: port }] = await Promise.all([
      subnetOf(world),
      makeVolume(world),
      makePort(world),
    ]);
    const unknown = randomUUID();
    const missing = (edit: object, words: string): Case => [edit, 'ReferenceNotFound', words];
    const nearest = (name: string) => `"${name}x". The nearest names: ${name}`;
    await created(world, BASIC);
    await expectEachRefused(world, [
      missing(
        adding({ network: `${A.network}x` }),
        `[${A.network}x]: there is no network ${nearest(A.network)}`,
      ),
      missing(adding({ subnet: `${subnet.name}x` }), `x]: there is no subnet ${nearest(subnet.name)}`),
      missing(adding({ port: unknown }), `networkInterfaces[port=${unknown}]: there is no port`),
      missing(adding({ ...A, publicIP: { pool: `${names.publicNetwork}x` } }), nearest(names.publicNetwork)),
      missing(
        adding({ ...A, publicIP: { address: '203.0.113.9' } }),
        'publicIP: the project holds no floating address',
      ),
      missing(
        { securityGroups: [`${names.groupA}x`] },
        `securityGroups: there is no security group ${nearest(names.groupA)}`,
      ),
      missing(
        disk({ sizeGiB: 1, type: `${names.volumeType}x` }),
        `[data].type: there is no volume type ${nearest(names.volumeType)}`,
      ),
      missing(disk({ diskId: unknown }), 'dataDisks[data]: there is no volume'),
      missing(disk({ openstack: { snapshotId: unknown } }), 'snapshotId: there is no volume snapshot'),
      missing(booting({ diskId: blank.toUpperCase() }), `The nearest names: ${blank}`),
      [adding({ ...A, ipv4: '192.0.2.7' }), 'Unsupported', `Choose an address in ${subnet.cidr}`],
      [booting({ diskId: blank }), 'Unsupported', `bootDisk.diskId: the volume ${blank} is not bootable`],
      [
        disk({ sizeGiB: 1, openstack: { bootIndex: 2 } }),
        'Unsupported',
        /bootIndex: .* Number the disks from 1/,
      ],
      [disk({ sizeGiB: 1, openstack: { diskBus: 'pci' } }), 'Unsupported', /diskBus: .* Use one of: virtio/],
      [
        { dataDisks: ['a', 'b'].map((name) => ({ name, diskId: blank })) },
        'InUse',
        'dataDisks[a] has the same volume',
      ],
      [{ networkInterfaces: [{ port }, { port }] }, 'InUse', `has the port ${port} too`],
    ]);
  });

  scenario('a disk, a port or an address that is in use elsewhere', async (world) => {
    const [other, diskId] = await Promise.all([
      world.cloud.makeVm(),
      makeVolume(world),
      created(world, BASIC),
    ]);
    const [{ id: port, fixed_ips }] = await portsOf(world, other);
    const [address, free] = [await allocate(world, port), await allocate(world)];
    await attach(world, other, diskId);
    const cases: Case[] = [
      [
        disk({ diskId }),
        'InUse',
        `dataDisks[data]: the volume ${diskId} is attached to the VM ${other}. Detach it`,
      ],
      [
        adding({ port }),
        'InUse',
        `[port=${port}]: the port ${port} is attached to the VM ${other}. Detach it`,
      ],
      [adding({ ...A, ipv4: fixed_ips[0].ip_address }), 'InUse', `]: the port ${port} has the address`],
      [
        adding({ ...A, publicIP: { address } }),
        'InUse',
        `publicIP: ${address} is on the port ${port}. Take it off`,
      ],
      [
        { networkInterfaces: Array(2).fill({ ...A, publicIP: { address: free } }) },
        'InUse',
        `has ${free} too`,
      ],
    ];
    await expectEachRefused(world, cases);
    for (const each of cases) await expectRefusal(world, ...each);
  });

  scenario('a full quota of any service, until it is raised', { simulator: {} }, async (world) => {
    const simulator = world.cloud.simulator!;
    const { id } = await created(world, { ...BASIC, bootDisk: { sizeGiB: 2 } });
    const full: [quotas: object, edit: object, words: string][] = [
      [{ cores: 1 }, { machineType: names.medium }, 'machineType: the quota for cores is 1'],
      [{ volumes: 1 }, disk({ sizeGiB: 1 }), 'dataDisks[data]: the quota for volumes is 1'],
      [{ gigabytes: 3 }, { bootDisk: { sizeGiB: 4 } }, 'bootDisk.sizeGiB: the quota for GiB of volumes is 3'],
      [
        { ports: 1 },
        adding({ network: names.otherNetwork }),
        `[${names.otherNetwork}]: the quota for ports is 1`,
      ],
      [
        { floatingIps: 0 },
        { networkInterfaces: [{ ...A, publicIP: {} }] },
        'publicIP: the quota for floating addresses is 0',
      ],
    ];
    for (const [quotas, edit, words] of full) {
      simulator.setQuotas(quotas);
      // Figures that show room are trusted for a moment.
      world.clock.skip(5000);
      await expectRefusal(world, edit, 'QuotaExceeded', words);
      await expectEachRefused(world, [[edit, 'QuotaExceeded', words]]);
    }

    // The old VM's share is enough for its successor, but the old boot volume is kept until that runs.
    simulator.setQuotas({ instances: 1, cores: 1, volumes: 1, gigabytes: 2 });
    world.clock.skip(5000);
    await expectRefusal(world, REPLACING, 'QuotaExceeded', 'the quota for volumes is 1');
    simulator.setQuotas({ instances: 1, cores: 1, volumes: 2, gigabytes: 4 });
    expect((await edited(world, REPLACING)).id).not.to.equal(id);
    simulator.setQuotas({ volumes: 1 });
    world.clock.skip(5000);
    await world.edit('web', disk({ sizeGiB: 1, deleteWithInstance: true }));
    await world.reason('web', 'QuotaExceeded');
    simulator.setQuotas(undefined);
    world.clock.skip(600_000);
    expect((await settled(world)).disks).to.have.length(2);
  });

  const OLD = { simulator: { maxMicroversion: '2.36', maxVolumeMicroversion: '3.41' } };
  scenario('what an old Nova or Cinder lacks', OLD, async (world) => {
    const shared = await makeVolume(world, { volume_type: names.multiattachType });
    const data = { sizeGiB: 1, deleteWithInstance: true };
    await created(world, { ...BASIC, ...disk(data) });
    const refuse = (edit: object, words: RegExp) => expectRefusal(world, edit, 'Unsupported', words);
    await refuse(
      disk({ ...data, sizeGiB: 2 }),
      /\[data\].sizeGiB: .* microversion 3.42, and this cloud has 3.41/,
    );
    await refuse(disk({ diskId: shared }), /dataDisks\[data\]: .* microversion 2.60/);
    await refuse(
      { networkInterfaces: null, openstack: { networkMode: 'none' } },
      /networkMode: .* microversion 2.37/,
    );

    // Any Cinder grows a volume that is detached.
    await edited(world, { dataDisks: null });
    expect((await edited(world, disk({ ...data, sizeGiB: 2 }))).disks[0]).to.include({ sizeGiB: 2 });
  });
});
