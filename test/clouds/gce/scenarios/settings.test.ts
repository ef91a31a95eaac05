import { expect } from 'chai';
import { created } from '../../../support/instances.ts';
import { SCOPE } from '../simulator/client.ts';
import { AUTOMATIC, gceScenario, inAStop, N2, resource, walk, REPLACEMENT } from './support.ts';

const KEYS = ['ann:ssh-ed25519 AAAAann', 'bob:ssh-ed25519 AAAAbob', 'eve:ssh-ed25519 AAAAeve'];
const SPECIFIC = { key: 'compute.googleapis.com/reservation-name', values: ['ours'] };
const gce = (fields: object) => ({ gce: fields });
const scheduling = (fields: object) => gce({ scheduling: fields });

describe('GCE: the settings of a VM', () => {
  gceScenario(
    'that are live change with no stop, and go back to the default when removed',
    async (world, simulator) => {
      await created(world, N2);
      await walk(world, [
        [
          { description: 'One', ...gce({ canIpForward: true }) },
          ['update'],
          { description: 'One', canIpForward: true },
        ],
        [
          { description: null, ...gce({ canIpForward: null }) },
          ['update'],
          { description: undefined, canIpForward: false },
        ],
        [{ deletionProtection: true }, ['setDeletionProtection'], { deletionProtection: true }],
        [{ deletionProtection: null }, ['setDeletionProtection'], { deletionProtection: false }],
        [
          scheduling({ automaticRestart: false, onHostMaintenance: 'TERMINATE', localSsdRecoveryHours: 0 }),
          ['setScheduling'],
          {
            'scheduling.automaticRestart': false,
            'scheduling.onHostMaintenance': 'TERMINATE',
            'scheduling.localSsdRecoveryTimeout.seconds': '0',
          },
        ],
        [
          gce({ scheduling: null }),
          ['setScheduling'],
          {
            'scheduling.automaticRestart': true,
            'scheduling.onHostMaintenance': 'MIGRATE',
            'scheduling.localSsdRecoveryTimeout': undefined,
          },
        ],
      ]);
      expect(simulator.instance('web')!.boots).to.equal(1);
    },
  );

  gceScenario("labels, metadata, SSH keys and tags change beside others' own", async (world, simulator) => {
    const { id } = await created(world, {
      labels: { a: '1' },
      metadata: { a: '1' },
      sshKeys: [KEYS[0]],
      tags: ['a'],
    });
    world.secrets.push('their-secret');
    simulator.annotate('web', {
      labels: { theirs: 'x' },
      metadata: { 'startup-script': 'their-secret', 'ssh-keys': `${KEYS[0]}\n${KEYS[2]}` },
    });
    await world.cloud.act(id, 'setTags', {
      items: ['a', 'theirs'],
      fingerprint: resource(world).tags.fingerprint,
    });
    const long = 'x'.repeat(100_000);
    await walk(world, [
      [{}, []],
      [
        { labels: { a: null, b: '2' }, metadata: { a: null, long }, sshKeys: [KEYS[1]], tags: ['b'] },
        ['setLabels', 'setMetadata', 'setMetadata', 'setTags'],
        { 'tags.items': ['b', 'theirs'] },
      ],
    ]);
    expect((await world.cloud.vm(id)).labels).to.deep.equal({ b: '2', theirs: 'x' });
    expect(simulator.instance('web')!.metadata).to.deep.equal({
      long,
      'startup-script': 'their-secret',
      'ssh-keys': `${KEYS[2]}\n${KEYS[1]}`,
    });
  });

  gceScenario('of the machine each take one stop, and their own call', async (world, simulator) => {
    const { app } = simulator.project().serviceAccounts;
    await created(world, { ...N2, networkInterfaces: [{ network: 'default', gce: { nicType: 'GVNIC' } }] });
    const features = { enableNestedVirtualization: true, threadsPerCore: 1, visibleCoreCount: 1 };
    const shielded = { enableSecureBoot: true, enableVtpm: false, enableIntegrityMonitoring: false };
    await walk(world, [
      [{ machineType: 'custom-2-4096' }, inAStop('setMachineType')],
      [
        gce({ minCpuPlatform: 'Intel Skylake' }),
        inAStop('setMinCpuPlatform'),
        { minCpuPlatform: 'Intel Skylake' },
      ],
      [
        gce({ serviceAccount: { email: app, scopes: ['logging-write'] } }),
        inAStop('setServiceAccount'),
        { serviceAccounts: [{ email: app, scopes: [`${SCOPE}logging.write`] }] },
      ],
      [gce({ serviceAccount: null }), inAStop('setServiceAccount'), { serviceAccounts: [] }],
      [
        gce({ shieldedInstanceConfig: shielded }),
        inAStop('updateShieldedInstanceConfig'),
        { shieldedInstanceConfig: shielded },
      ],
      [gce({ enableDisplay: true }), inAStop('updateDisplayDevice'), { 'displayDevice.enableDisplay': true }],
      [
        gce({
          advancedMachineFeatures: features,
          totalEgressBandwidthTier: 'TIER_1',
          reservationAffinity: { type: 'NO_RESERVATION' },
        }),
        inAStop('update'),
        {
          advancedMachineFeatures: features,
          'networkPerformanceConfig.totalEgressBandwidthTier': 'TIER_1',
          'reservationAffinity.consumeReservationType': 'NO_RESERVATION',
        },
      ],
      [
        gce({ guestAccelerators: [{ type: 'nvidia-tesla-t4', count: 1 }] }),
        inAStop('update'),
        { 'guestAccelerators[0].acceleratorCount': 1, 'scheduling.onHostMaintenance': 'TERMINATE' },
      ],
      [
        gce({ guestAccelerators: [{ type: 'nvidia-tesla-t4', count: 4 }] }),
        inAStop('setMachineResources'),
        { 'guestAccelerators[0].acceleratorCount': 4 },
      ],
      // No order of single calls would be valid here.
      [
        { machineType: 'e2-small', gce: null },
        inAStop('update'),
        {
          guestAccelerators: [],
          minCpuPlatform: undefined,
          'scheduling.onHostMaintenance': 'MIGRATE',
          'displayDevice.enableDisplay': false,
        },
      ],
    ]);
  });

  gceScenario('that GCE fixes at creation take a new VM', async (world) => {
    await created(world, { machineType: 'n2d-standard-2', ...AUTOMATIC });
    await walk(world, [
      [{ hostname: 'a.example.com' }, REPLACEMENT, { hostname: 'a.example.com' }],
      [
        gce({
          confidentialInstanceConfig: { enableConfidentialCompute: true, confidentialInstanceType: 'SEV' },
        }),
        REPLACEMENT,
        {
          confidentialInstanceConfig: { enableConfidentialCompute: true, confidentialInstanceType: 'SEV' },
          'scheduling.onHostMaintenance': 'TERMINATE',
        },
      ],
      [
        gce({ reservationAffinity: { type: 'SPECIFIC_RESERVATION', ...SPECIFIC } }),
        REPLACEMENT,
        { 'reservationAffinity.values': ['ours'] },
      ],
      [
        { hostname: null, gce: null },
        REPLACEMENT,
        {
          hostname: undefined,
          'reservationAffinity.consumeReservationType': 'ANY_RESERVATION',
          'scheduling.onHostMaintenance': 'MIGRATE',
        },
      ],
    ]);
  });

  gceScenario(
    'of every kind share one stop, and the new boot disk is made before it',
    async (world, simulator) => {
      await created(world, AUTOMATIC);
      await walk(world, [
        [
          {
            ...N2,
            image: 'debian-cloud/family/debian-13',
            labels: { a: 'b' },
            networkInterfaces: [{ subnet: 'backend-a' }],
            ...gce({ enableDisplay: true }),
          },
          [
            'disks.insert',
            'setLabels',
            'stop',
            'updateNetworkInterface',
            'update',
            'detachDisk',
            'attachDisk',
            'disks.delete',
            'start',
          ],
        ],
      ]);
      expect(simulator.instance('web')).to.include({
        boots: 2,
        machineType: N2.machineType,
        image: 'debian-13-trixie-v20260901',
      });
    },
  );
});
