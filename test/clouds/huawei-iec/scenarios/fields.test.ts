import { expect } from 'chai';
import { GROUPS, IMAGES, SITES, SUBNETS } from '../../../../src/sandbox/huawei-iec/seed.ts';
import { eventually } from '../../../support/eventually.ts';
import { openAdapter } from '../adapter.ts';
import {
  approved,
  created,
  CREATION,
  edited,
  FRONT,
  planned,
  REBUILD,
  REPLACEMENT,
  setPassword,
  settled,
  simulated,
  UNASKED,
  WITH_PASSWORD,
} from './support.ts';

const decoded = ({ userData = '' }) => Buffer.from(userData, 'base64');
const shapes = ({ volumes }) => volumes.map(({ size, type }) => `${size} ${type}`);

describe('IEC: fields', () => {
  simulated('sends every field on create, and reports the VM', async (world) => {
    const userData = Buffer.from([0x1f, 0x8b, 0x00, 0xff, 0xfe]);
    await world.applySecret('boot', { data: userData });
    const vm = await created(
      world,
      {
        name: '边缘.web-1',
        description: 'Front: [east]',
        zone: SITES.hangzhou.id,
        image: 'Big Linux (1)',
        bootDisk: { sizeGiB: 50, type: 'GPSSD' },
        dataDisks: [
          { name: 'logs', sizeGiB: 500, type: 'GPSSD', deleteWithInstance: true },
          { name: 'tiny', sizeGiB: 1, deleteWithInstance: true },
        ],
        networkInterfaces: [{ network: 'edge', ...FRONT, publicIP: {} }, { subnet: SUBNETS.back.id }],
        securityGroups: ['web', GROUPS.ssh.id],
        userData: { secretKeyRef: { name: 'boot', key: 'data' } },
        huaweiIec: { coverage: { operator: 'chinamobile', level: 'SITE', policy: 'centralize' } },
      },
      CREATION,
    );

    expect(vm).to.deep.include({
      name: '边缘.web-1',
      keyName: 'ops',
      image: IMAGES[2],
      site: SITES.hangzhou,
    });
    expect(vm.coverage).to.deep.equal({ operator: 'chinamobile', level: 'SITE', policy: 'centralize' });
    expect(vm.description).to.match(/^Front: \[east\] \[drover:\S+\]$/);
    expect(decoded(vm)).to.deep.equal(userData);
    expect(shapes(vm)).to.deep.equal(['60 GPSSD', '500 GPSSD', '10 SAS']);
    for (const { groupIds } of vm.ports) expect(groupIds).to.have.members([GROUPS.web.id, GROUPS.ssh.id]);

    const [{ address }] = world.cloud.simulator.publicIps();
    expect(vm.reported).to.deep.include({
      ...{
        machineType: 'c6.large.2',
        image: 'Big Linux (1)',
        zone: 'east-hangzhou',
        cloudState: 'ACTIVE',
        address,
      },
      huaweiIec: {
        edgeCloudId: vm.edgeCloud.id,
        edgeCloudName: vm.edgeCloud.name,
        originServerId: vm.originId,
      },
      networkInterfaces: vm.ports.map(({ id, mac, subnet, address: ipv4 }, index) => ({
        ...{ network: 'edge', subnet: subnet.name, port: id, mac, ipv4 },
        ...(index === 0 && { publicIP: address }),
      })),
      disks: [
        { id: vm.volumes[0].id, boot: true, bootIndex: 0, device: '/dev/vda', sizeGiB: 60, type: 'GPSSD' },
        { id: vm.volumes[1].id, name: 'logs', device: '/dev/vdb', sizeGiB: 500, type: 'GPSSD' },
        { id: vm.volumes[2].id, name: 'tiny', device: '/dev/vdc', sizeGiB: 10, type: 'SAS' },
      ],
    });
    expect(Date.parse(vm.reported.launchedAt)).to.equal(Math.floor(vm.launchedAt! / 1000) * 1000);
  });

  simulated('costs no request but the list while a VM rests', async (world) => {
    await created(world);
    await world.sweeps(2);
    world.cloud.requests.clear();
    await world.sweeps(2);
    expect([...new Set(world.cloud.requests.list().map(({ path }) => path))]).to.deep.equal([
      '/cloudservers',
    ]);
  });

  simulated("keeps the user's description beside the marker", async (world) => {
    const { simulator } = world.cloud;
    const { id, description } = await created(world);
    // Only the operation that built the VM is not written again.
    const marker = description.replace(/^(\[drover:.{24}).{8}/, '$1........');
    simulator.alter(id, { description: 'By hand' });
    await eventually(() => expect(simulator.server(id).description).to.equal(`By hand ${marker}`));
    await settled(world, ['label']);
    simulator.alter(id, { description: `One ${marker} and two` });
    await world.expectQuiet('web');

    expect(await edited(world, { name: 'renamed' }, ['label'])).to.include({
      name: 'renamed',
      description: `One and two ${marker}`,
    });
    expect((await edited(world, { ...UNASKED, image: 'debian-13' }, REBUILD)).description).to.match(
      /^One and two \[drover/,
    );
    const successor = await edited(world, { name: null, machineType: 'c6.xlarge.2' }, REPLACEMENT);
    expect(`${successor.name}: ${successor.description}`).to.match(/^renamed: One and two \[drover/);
    expect((await edited(world, { description: 'Ours' }, ['label'])).description).to.match(/^Ours \[drover/);
    expect((await edited(world, { description: null }, ['label'])).description).to.match(/^\[drover/);
  });

  simulated(
    'rebuilds for an image, a key pair or user data, and keeps data disks and addresses',
    async (world) => {
      const dataDisks = [{ name: 'data', sizeGiB: 20, deleteWithInstance: true }];
      const first = await created(world, { dataDisks, userData: { value: '#cloud-config\n# 一' } });
      expect(decoded(first).toString()).to.equal('#cloud-config\n# 一');
      await world.edit('web', { image: 'debian-13', keyPair: 'spare' });
      expect((await planned(world)).erases).to.deep.equal([`the boot disk ${first.volumes[0].id}`]);
      const vm = await approved(world, {}, ['image Rebuild', 'keyPair Rebuild'], REBUILD);
      expect(vm).to.deep.include({
        id: first.id,
        image: IMAGES[1],
        keyName: 'spare',
        ports: first.ports,
        userData: first.userData,
      });
      expect(vm.volumes[1]).to.deep.equal(first.volumes[1]);

      // Only the new system disk tells that this call arrived.
      world.cloud.faults.drop(world.cloud.calls.rebuild);
      expect(
        decoded(await edited(world, { ...UNASKED, userData: { value: 'second' } }, REBUILD)).toString(),
      ).to.equal('second');
      expect(await edited(world, { userData: null }, REBUILD)).to.include({ userData: '', keyName: 'spare' });
      expect(shapes(await approved(world, { image: 'Big Linux (1)' }, ['image Replace']))).to.deep.equal([
        '60 SAS',
        '20 SAS',
      ]);
    },
  );

  simulated('replaces a VM with a password, for which there is no rebuild', async (world) => {
    await setPassword(world, 'First-secret-1');
    expect(await created(world, WITH_PASSWORD, CREATION))
      .to.include({ password: 'First-secret-1' })
      .and.not.to.have.property('keyName');
    expect(await approved(world, { image: 'debian-13' }, ['image Replace'])).to.include({
      password: 'First-secret-1',
    });
    await setPassword(world, 'Second-secret-2');
    const { id, password } = await approved(world, {}, ['adminPassword Replace']);
    expect(password).to.equal('Second-secret-2');
    const keyed = await approved(
      world,
      { adminPassword: null, keyPair: 'ops' },
      ['keyPair Rebuild'],
      REBUILD,
    );
    expect(keyed).to.include({ id, keyName: 'ops' });
  });

  simulated('replaces for a flavor, a system disk or the coverage', async (world) => {
    const { id } = await created(world);
    const defaults = {
      huaweiIec: { coverage: { level: 'SITE', policy: 'centralize' } },
      bootDisk: { sizeGiB: 20, type: 'SAS' },
    };
    expect(await edited(world, defaults, [])).to.include({ id });
    const vm = await approved(
      world,
      {
        machineType: 'c6.xlarge.2',
        bootDisk: { sizeGiB: 100, type: 'GPSSD' },
        huaweiIec: { coverage: { operator: 'chinamobile' } },
      },
      ['machineType', 'bootDisk.sizeGiB', 'bootDisk.type', 'huaweiIec.coverage.operator'].map(
        (field) => `${field} Replace`,
      ),
    );
    expect([vm.flavor.name, vm.coverage.operator, vm.coverage.policy, ...shapes(vm)]).to.deep.equal([
      'c6.xlarge.2',
      'chinamobile',
      'centralize',
      '100 GPSSD',
    ]);

    await world.edit('web', { bootDisk: { sizeGiB: 50 } });
    await world.reason('web', 'Unsupported', 'never shrinks');
    const move = {
      bootDisk: null,
      zone: null,
      networkInterfaces: [{ subnet: 'wuhan-front' }],
      huaweiIec: { coverage: { operator: null } },
    };
    const moved = await edited(world, { ...UNASKED, ...move }, REPLACEMENT);
    expect([moved.site.name, moved.coverage.operator, ...shapes(moved)]).to.deep.equal([
      'central-wuhan',
      'chinatelecom',
      '100 GPSSD',
    ]);
  });

  simulated('describes a VM so that adopting it writes only the marker', async (world) => {
    const { simulator } = world.cloud;
    const id = await world.cloud.makeVm(
      'legacy',
      { team: 'From Terraform' },
      {
        data_volumes: [
          { size: 5, volume_type: 'SAS' },
          { size: 30, volume_type: 'GPSSD' },
        ],
        security_groups: [{ id: GROUPS.web.id }],
        bandwidth: { sharetype: 'WHOLE' },
        user_data: Buffer.from('secret').toString('base64'),
      },
    );
    const adapter = openAdapter(simulator);
    const { spec, omissions } = await adapter
      .describe((await adapter.read(id))!)
      .finally(() => adapter.close());
    expect(JSON.parse(JSON.stringify(spec))).to.deep.equal({
      ...{ name: 'legacy', description: 'From Terraform', zone: 'east-hangzhou', machineType: 'c6.large.2' },
      ...{
        image: 'debian-12',
        keyPair: 'ops',
        securityGroups: ['web'],
        bootDisk: { sizeGiB: 40, type: 'SAS' },
      },
      dataDisks: [
        { name: 'data-1', sizeGiB: 5, type: 'SAS' },
        { name: 'data-2', sizeGiB: 30, type: 'GPSSD' },
      ],
      networkInterfaces: [{ ...FRONT, publicIP: { address: simulator.publicIps()[0].address } }],
      huaweiIec: { coverage: { operator: 'chinatelecom' } },
    });
    expect(omissions.join(' ')).to.include('user data');
    await world.apply('web', { ...spec, adopt: { id } });
    expect((await settled(world, ['label'])).description).to.match(/^From Terraform \[drover/);
  });
});
