import { expect } from 'chai';
import { created } from '../../../support/instances.ts';
import { described } from '../../../support/described.ts';
import { SCOPE } from '../simulator/client.ts';
import { AFFINITIES, expectAtRest, gceScenario, N2, scheduling, SORTED_AFFINITIES, walk } from './support.ts';

const KEYS = ['ann:ssh-ed25519 AAAAann', 'bob:ssh-ed25519 AAAAbob', 'eve:ssh-ed25519 AAAAeve'];
const T4 =
  'https://www.googleapis.com/compute/beta/projects/demo/zones/us-central1-a/acceleratorTypes/nvidia-tesla-t4';
const SPECIFIC = { key: 'compute.googleapis.com/reservation-name', values: ['ours'] };

describe('GCE: the settings of a new VM', () => {
  gceScenario(
    'are all sent on create, and read back as equal however GCE spells and orders them',
    async (world, simulator) => {
      const status = await created(world, {
        machineType: 'n1-standard-2',
        description: 'The shop',
        hostname: 'web.example.com',
        labels: { team: 'blue', empty: '' },
        metadata: { b: '2', a: '1', c: '' },
        sshKeys: KEYS,
        tags: ['web', 'ssh', 'api'],
        userData: { value: '#cloud-config' },
        gce: {
          canIpForward: true,
          minCpuPlatform: 'Intel Skylake',
          scheduling: {
            automaticRestart: false,
            maxRunDuration: '90m',
            instanceTerminationAction: 'STOP',
            maintenanceInterval: 'PERIODIC',
            localSsdRecoveryHours: 2,
            minNodeCpus: 1,
            nodeAffinities: AFFINITIES,
          },
          serviceAccount: { scopes: ['storage-ro', 'cloud-platform', `${SCOPE}compute`, 'compute-rw'] },
          guestAccelerators: [{ type: 'nvidia-tesla-t4', count: 2 }],
          shieldedInstanceConfig: {
            enableSecureBoot: true,
            enableVtpm: false,
            enableIntegrityMonitoring: false,
          },
          advancedMachineFeatures: {
            enableNestedVirtualization: true,
            threadsPerCore: 1,
            visibleCoreCount: 1,
          },
          enableDisplay: true,
          reservationAffinity: { type: 'SPECIFIC_RESERVATION', ...SPECIFIC },
          totalEgressBandwidthTier: 'TIER_1',
        },
        networkInterfaces: [{ network: 'default', gce: { nicType: 'GVNIC' } }],
      });
      expect(await described(world, status.id)).to.deep.nested.include({
        'gce.scheduling.maxRunDuration': '1h30m',
        'gce.scheduling.instanceTerminationAction': 'STOP',
        'gce.guestAccelerators': [{ type: 'nvidia-tesla-t4', count: 2 }],
        'gce.reservationAffinity': { type: 'SPECIFIC_RESERVATION', ...SPECIFIC },
        'networkInterfaces[0].gce': { nicType: 'GVNIC' },
        omissions: ['It has user data, which may hold secrets.'],
      });
      const vm = simulator.instance('web')!;
      expect(vm.resource).to.deep.nested.include({
        description: 'The shop',
        hostname: 'web.example.com',
        'labels.team': 'blue',
        'labels.empty': '',
        'tags.items': ['api', 'ssh', 'web'],
        canIpForward: true,
        minCpuPlatform: 'Intel Skylake',
        'scheduling.automaticRestart': false,
        'scheduling.onHostMaintenance': 'TERMINATE',
        'scheduling.maxRunDuration.seconds': '5400',
        'scheduling.instanceTerminationAction': 'STOP',
        'scheduling.maintenanceInterval': 'PERIODIC',
        'scheduling.localSsdRecoveryTimeout.seconds': '7200',
        'scheduling.minNodeCpus': 1,
        'scheduling.nodeAffinities': SORTED_AFFINITIES,
        'serviceAccounts[0].email': simulator.project().serviceAccounts.default,
        'serviceAccounts[0].scopes': ['cloud-platform', 'compute', 'devstorage.read_only'].map(
          (end) => SCOPE + end,
        ),
        guestAccelerators: [{ acceleratorType: T4, acceleratorCount: 2 }],
        shieldedInstanceConfig: {
          enableSecureBoot: true,
          enableVtpm: false,
          enableIntegrityMonitoring: false,
        },
        advancedMachineFeatures: { enableNestedVirtualization: true, threadsPerCore: 1, visibleCoreCount: 1 },
        displayDevice: { enableDisplay: true },
        reservationAffinity: { consumeReservationType: 'SPECIFIC_RESERVATION', ...SPECIFIC },
        networkPerformanceConfig: { totalEgressBandwidthTier: 'TIER_1' },
      });
      const metadata = { a: '1', b: '2', c: '', 'ssh-keys': KEYS.join('\n') };
      expect(vm.metadata).to.deep.equal({ ...metadata, 'user-data': '#cloud-config' });
      expect(status).to.deep.include({
        // The number is above 2^53.
        id: `us-central1-a/web/${vm.id}`,
        cloudState: 'RUNNING',
        fqdn: 'web.example.com',
        labels: { team: 'blue', empty: '' },
        metadata: { ...metadata, 'ssh-keys': '[not shown]', 'user-data': '[not shown]' },
        tags: ['api', 'ssh', 'web'],
        createdAt: new Date(vm.resource.creationTimestamp!).toISOString().replace(/\.\d+/, ''),
      });
      await expectAtRest(world);
    },
  );

  for (const answer of [true, false]) {
    const simulator = { omitsEmpty: answer, showsStandardModel: answer, spotIsPreemptible: answer };
    gceScenario(
      `that equal GCE's defaults are sent, and make no difference (${JSON.stringify(simulator)})`,
      { simulator },
      async (world) => {
        const { requests, calls } = world.cloud;
        await created(world, N2);
        const defaults = {
          description: '',
          deletionProtection: false,
          gce: {
            canIpForward: false,
            minCpuPlatform: 'Automatic',
            scheduling: {
              automaticRestart: true,
              onHostMaintenance: 'MIGRATE',
              provisioningModel: 'STANDARD',
              preemptible: false,
              minNodeCpus: 0,
              nodeAffinities: [],
            },
            guestAccelerators: [{ type: 'nvidia-tesla-t4', count: 0 }],
            shieldedInstanceConfig: {
              enableSecureBoot: false,
              enableVtpm: true,
              enableIntegrityMonitoring: true,
            },
            confidentialInstanceConfig: { enableConfidentialCompute: false },
            advancedMachineFeatures: { enableNestedVirtualization: false, threadsPerCore: 0 },
            enableDisplay: false,
            reservationAffinity: { type: 'ANY_RESERVATION' },
            totalEgressBandwidthTier: 'DEFAULT',
            localSsds: { count: 0 },
          },
          networkInterfaces: [{ network: 'default', gce: { stackType: 'IPV4_ONLY', aliasIpRanges: [] } }],
        };
        await walk(world, [[defaults, []]]);

        await world.apply('explicit', world.get('web').spec);
        await world.ready('explicit');
        expect(requests.list(calls.create)[0].body).to.deep.nested.include({
          canIpForward: false,
          'scheduling.minNodeCpus': 0,
          advancedMachineFeatures: { enableNestedVirtualization: false, threadsPerCore: 0 },
          'shieldedInstanceConfig.enableSecureBoot': false,
        });
        await world.edit(
          'explicit',
          scheduling({
            provisioningModel: 'SPOT',
            preemptible: null,
            automaticRestart: null,
            onHostMaintenance: null,
          }),
        );
        await world.ready('explicit');
        await world.expectQuiet('explicit');
      },
    );
  }
});
