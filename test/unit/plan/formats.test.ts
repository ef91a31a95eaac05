/** VMs, statuses and Git hold these values, so a later release must arrive at the same. Never update one. */
import { expect } from 'chai';
import type { InstanceSpec } from '../../../src/api/instance-spec.ts';
import { copyLabels, copyMarkerIn, copyName } from '../../../src/clouds/shared/copies.ts';
import { imageNameOf, markerInImageName } from '../../../src/clouds/huawei-iec/copy-name.ts';
import { planId } from '../../../src/plan/approval.ts';
import type { Change } from '../../../src/plan/cloud.ts';
import { withFailure } from '../../../src/plan/failures.ts';
import { askedBy, UNSETTLED } from '../../../src/plan/fields.ts';
import { instanceHash, markerOf, ownerIn } from '../../../src/plan/owner.ts';
import type { CopyMarker } from '../../../src/plan/snapshots/model.ts';

describe('stored formats', () => {
  it('the marker', () => {
    const instance = instanceHash('default', 'shop', 'web-1');
    const owner = { instance, namespace: 'shop', cluster: 'prod', attempt: 'a1', adopted: true };
    const marker = {
      'drover-instance': '7a95b5e08a29ee3bd55b9a77',
      'drover-namespace': 'shop',
      'drover-cluster': 'prod',
      'drover-attempt': 'a1',
      'drover-adopted': 'true',
    };
    expect(markerOf(owner)).to.deep.equal(marker);
    expect(ownerIn(marker)).to.deep.equal(owner);
  });

  describe("the marker of a snapshot's copy", () => {
    const owner = { instance: '7a95b5e08a29ee3bd55b9a77', namespace: 'shop', cluster: 'prod' };
    const marker: CopyMarker = {
      ...{ id: '0123456789ab', name: 'before-upgrade', owner, instance: 'web-1', cause: 'Manual' },
      ...{
        consistency: 'Stopped',
        takenAt: '2027-01-01T00:00:00.000Z',
        keepFor: '30d',
        count: 2,
        omitted: [],
      },
      formerInstance: undefined,
      builtFrom: { image: 'Debian 12', userData: undefined },
      disk: { role: 'data', type: 'fast', imageId: undefined },
    };

    it('as labels, which count only on a resource of the right name', () => {
      const name = 'drover-web-1-data-7c0cf031c6cb';
      const values = {
        ...{
          format: '1',
          id: '0123456789ab',
          name: 'before-upgrade',
          owner: owner.instance,
          namespace: 'shop',
        },
        ...{
          cluster: 'prod',
          instance: 'web-1',
          cause: 'manual',
          consistency: 'stopped',
          'taken-at': '1798761600000',
        },
        ...{ 'keep-for': '30d', count: '2', omitted: '', image: 'parts_1', 'image-1': '44656269616e203132' },
        ...{ 'former-instance': '', 'user-data': '', disk: 'data', type: 'fast', 'image-id': '' },
      };
      const labels = Object.fromEntries(
        Object.entries(values).map(([key, value]) => [`drover-snapshot-${key}`, value]),
      );
      expect([copyName(marker), copyLabels(marker)]).to.deep.equal([name, labels]);
      expect(copyMarkerIn(labels, name)).to.deep.equal(marker);
      expect(copyMarkerIn(labels, 'made-from-it')).to.equal(undefined);
    });

    it("as an image's name", () => {
      const name = 'dv-epW14Iop7jvVW5p3QSC_DgEjRWeJq16c0FYAAAAAAQA-before-upgrade_web-1';
      expect(imageNameOf(marker)).to.equal(name);
      expect(markerInImageName(name)).to.include({
        id: marker.id,
        name: marker.name,
        instance: 'web-1',
        cause: 'Manual',
      });
    });
  });

  it('plan ids, whatever the order of the changes', () => {
    const rebuild = {
      impact: 'Rebuild' as const,
      steps: [],
      erases: [{ kind: 'bootDisk', noun: 'disk', name: 'd-1', isOurs: true } as const],
    };
    const changes: Change[] = [
      { field: 'userData', to: 'sha256:0', ...rebuild },
      { field: 'image', from: 'debian-12', to: 'debian-13', ...rebuild },
    ];
    expect(planId('vm-1', changes, undefined)).to.equal('22d0c24bc411');
    expect(planId('vm-1', changes.toReversed(), undefined)).to.equal('22d0c24bc411');
    expect(planId('vm-1', changes, '22d0c24bc411')).to.equal('e4bd4ca59567');
  });

  it('the paths and values of status.applied', () => {
    const spec: InstanceSpec = {
      name: 'web',
      description: 'The shop',
      hostname: 'web-1',
      zone: 'az-a',
      machineType: 'small',
      image: 'debian-12',
      keyPair: 'ops',
      sshKeys: ['ssh-ed25519 AAAA'],
      powerState: 'Stopped',
      deletionProtection: true,
      securityGroups: ['web', 'ssh'],
      userData: { value: '#cloud-config' },
      adminPassword: { secretKeyRef: { name: 'admin', key: 'password' } },
      labels: { tier: 'front' },
      metadata: { team: 'blue', long: 'x'.repeat(256) },
      tags: ['public'],
      bootDisk: { sizeGiB: 20, type: 'fast', deleteWithInstance: false },
      dataDisks: [
        { name: 'data', sizeGiB: 100, type: 'slow', deleteWithInstance: true },
        { name: 'given', diskId: 'disk-1', readOnly: true },
      ],
      networkInterfaces: [
        { network: 'private', primary: true, publicIP: { pool: 'public' } },
        { network: 'private' },
        { subnet: 'back', network: 'backend', ipv4: '10.0.0.5', ipv6: 'fd00::5' },
        { port: 'port-1', publicIP: {} },
      ],
      openstack: {
        configDrive: true,
        schedulerHints: { group: 'g-1' },
        personality: [{ path: '/etc/motd', content: 'hi' }],
      },
      updatePolicy: { rebuild: 'Automatic' },
      deletionPolicy: 'Orphan',
    };
    expect(askedBy(spec, {}, '4711')).to.deep.equal({
      name: 'web',
      description: 'The shop',
      hostname: 'web-1',
      zone: 'az-a',
      machineType: 'small',
      image: 'debian-12',
      keyPair: 'ops',
      'sshKeys[349d653a53c30313]': '',
      powerState: 'Stopped',
      deletionProtection: 'true',
      securityGroups: '["ssh","web"]',
      userData: 'sha256:7cc37e88c22c777e',
      adminPassword: 'Secret admin, key password, version 4711',
      'labels[tier]': 'front',
      'metadata[team]': 'blue',
      'metadata[long]': 'sha256:dbfdd035aca42f2e',
      'tags[public]': '',
      'bootDisk.sizeGiB': '20',
      'bootDisk.type': 'fast',
      'bootDisk.deleteWithInstance': 'false',
      'dataDisks[data]': '',
      'dataDisks[data].sizeGiB': '100',
      'dataDisks[data].type': 'slow',
      'dataDisks[data].deleteWithInstance': 'true',
      'dataDisks[given]': 'disk-1',
      'dataDisks[given].readOnly': 'true',
      'networkInterfaces[private]': '{"network":"private"}',
      'networkInterfaces[private].publicIP': '{"pool":"public"}',
      'networkInterfaces[private#2]': '{"network":"private"}',
      'networkInterfaces[backend,subnet=back,10.0.0.5,fd00::5]':
        '{"ipv4":"10.0.0.5","ipv6":"fd00::5","network":"backend","subnet":"back"}',
      'networkInterfaces[port=port-1]': '{"port":"port-1"}',
      'networkInterfaces[port=port-1].publicIP': '{}',
      'openstack.configDrive': 'true',
      'openstack.schedulerHints': 'sha256:52c56ea63e293ec0',
      'openstack.personality': 'sha256:0ef87c69cf79aa9a',
    });
  });

  it('user data that is referred to, and disks that are given', () => {
    const ref = { name: 'boot', key: 'data' };
    expect(
      askedBy({ userData: { secretKeyRef: ref }, bootDisk: { diskId: 'd' } }, {}, undefined),
    ).to.deep.equal({
      userData: 'Secret boot, key data',
      'bootDisk.diskId': 'd',
    });
    expect(
      askedBy({ userData: { configMapKeyRef: ref }, bootDisk: { snapshotId: 's' } }, {}, undefined),
    ).to.deep.equal({
      userData: 'ConfigMap boot, key data',
      'bootDisk.snapshotId': 's',
    });
  });

  it('failures', () => {
    const failure = { reason: 'OperationFailed' as const, message: 'No host.', fields: ['machineType'] };
    const [stored] = withFailure([], failure, { machineType: 'medium', image: 'debian-12' }, undefined);
    expect(stored.digest).to.equal('6f0036b851bb8a66');
    expect(UNSETTLED).to.equal('(unsettled after a failure)');
  });
});
