/** Lives of one object that between them take every kind of step. A change here shows only in the next recording. */
import { DEMO_NETWORK } from '../../../src/sandbox/yandex/seed.ts';
import type { Json } from '../../support/json.ts';
import { onVolume } from '../../clouds/stackit/member.ts';
import { BASIC, names, provider } from '../../support/cloud-names.ts';
import type { World } from '../../support/world.ts';

export interface Story {
  otherVm?: unknown[];
  settings?: object;
  /** What someone else does to that VM first. */
  prelude?(
    world: World,
    id: string,
    post: (service: string, path: string, body: object) => Promise<Json>,
  ): Promise<void>;
  /** Merge patches of the spec, of which the first is the whole spec. */
  commits: (object | 'reboot' | 'delete')[];
}

const [NIC] = BASIC.networkInterfaces;
const nics = (...networkInterfaces: object[]) => ({ networkInterfaces });
const data = (sizeGiB: number, more = {}) => ({ name: 'data', sizeGiB, deleteWithInstance: true, ...more });
const password = (key: string) => ({ adminPassword: { secretKeyRef: { name: 'guest', key } } });
const power = (...states: string[]) => states.map((powerState) => ({ powerState }));
const SSH_KEYS = {
  sshKeys: ['ops:ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA'],
};
const PUBLIC = { ...NIC, publicIP: {} };
const RICH = {
  ...BASIC,
  ...nics(PUBLIC),
  userData: { value: 'one' },
  dataDisks: [data(10)],
  deletionPolicy: 'Delete',
};
/** The marker of an object in another cluster. */
const FORMER_OWNER = {
  'drover-instance': 'f'.repeat(24),
  'drover-namespace': 'old',
  'drover-cluster': 'old',
};

const ON_EVERY_CLOUD: Record<string, Story> = {
  gated: { commits: [{ ...BASIC, deletionPolicy: 'Approve' }, { image: names.imageB }, 'delete'] },
  adopted: { otherVm: ['found', FORMER_OWNER], commits: [{}, ...power('Stopped', 'Running'), 'reboot'] },
};

const openstack = (): Record<string, Story> => ({
  taken: {
    otherVm: ['found', FORMER_OWNER],
    settings: { softDeleteMs: 3_600_000 },
    async prelude({ cloud: { neutron } }, id, post) {
      const { volume } = await post('volume', '/volumes', { volume: { size: 1 } });
      const volumeAttachment = { volumeId: volume.id, delete_on_termination: true };
      await post('compute', `/servers/${id}/os-volume_attachments`, { volumeAttachment });
      const [{ ports }, { networks }] = await Promise.all([
        neutron.read(`/ports?device_id=${id}`),
        neutron.read(`/networks?name=${names.publicNetwork}`),
      ]);
      const description = `drover-instance=${FORMER_OWNER['drover-instance']} drover-cluster=old`;
      const floatingip = { floating_network_id: networks[0].id, port_id: ports[0].id, description };
      await post('network', '/floatingips', { floatingip });
    },
    commits: [{ ...BASIC, ...nics(PUBLIC) }, { openstack: { configDrive: true } }],
  },
  machine: {
    commits: [
      { ...BASIC, deletionPolicy: 'Delete', ...password('first') },
      { description: 'Serves', metadata: { team: 'red' }, tags: ['web'], ...password('second') },
      { machineType: names.medium },
      ...power('Shelved', 'Running', 'Suspended', 'Running'),
    ],
  },
  parts: {
    commits: [
      { ...RICH, zone: names.zoneA, bootDisk: { sizeGiB: 10 } },
      { dataDisks: [data(20, { type: names.volumeType }), { name: 'logs', sizeGiB: 5 }] },
      { ...nics(PUBLIC, { network: names.otherNetwork }), securityGroups: [names.groupA] },
      { ...nics(PUBLIC), dataDisks: [data(20)] },
      { zone: names.zoneB },
      { bootDisk: { deleteWithInstance: false } },
      'delete',
    ],
  },
});

const gce = (): Record<string, Story> => ({
  machine: {
    commits: [
      { ...BASIC, deletionPolicy: 'Delete', machineType: 'n2-standard-2' },
      { metadata: { team: 'red' }, tags: ['web'], ...SSH_KEYS },
      { machineType: 'n2-standard-4' },
      { gce: { scheduling: { automaticRestart: false } } },
      ...power('Suspended', 'Running'),
      { zone: names.zoneB },
    ],
  },
  parts: {
    commits: [
      { ...RICH, ...nics(NIC) },
      { dataDisks: [data(20), { name: 'logs', sizeGiB: 10 }] },
      nics(PUBLIC),
      nics({
        ...PUBLIC,
        gce: { accessConfig: { publicPtrDomainName: 'web.example.com.' }, securityPolicy: 'edge' },
      }),
      { ...nics({ ...NIC, gce: { aliasIpRanges: [{ ipCidrRange: '/28' }] } }), dataDisks: [data(20)] },
      { userData: { value: 'two' } },
      { bootDisk: { deleteWithInstance: false } },
      'delete',
    ],
  },
});

const yandex = (): Record<string, Story> => ({
  machine: {
    commits: [
      { ...BASIC, deletionPolicy: 'Delete' },
      { metadata: { team: 'red' }, ...SSH_KEYS },
      { machineType: names.medium },
    ],
  },
  parts: {
    settings: { hotDiskDetach: 'refuse' },
    commits: [
      { ...RICH, ...nics(NIC) },
      { dataDisks: [data(20), { name: 'logs', sizeGiB: 10 }] },
      { ...nics(PUBLIC, { subnet: DEMO_NETWORK.subnets.dualStack }) },
      { securityGroups: [DEMO_NETWORK.securityGroups.web], dataDisks: [data(20)] },
      nics(NIC),
      { userData: { value: 'two' } },
      'delete',
    ],
  },
});

const stackit = (): Record<string, Story> => ({
  machine: {
    otherVm: ['found', {}, { ...onVolume(true), imageId: null }],
    commits: [
      { deletionPolicy: 'Delete' },
      { metadata: { team: 'red' }, stackit: { serviceAccount: 'web@sa.stackit.cloud' } },
      { machineType: names.medium },
      ...power('Shelved', 'Running'),
      { bootDisk: { deleteWithInstance: false } },
      'delete',
    ],
  },
  parts: {
    commits: [
      { ...RICH, bootDisk: { sizeGiB: 10 } },
      { dataDisks: [data(20), { name: 'logs', sizeGiB: 10 }] },
      { ...nics(PUBLIC, { network: names.otherNetwork }), securityGroups: ['web'] },
      { ...nics(NIC), dataDisks: [data(20)] },
      nics(PUBLIC),
      nics({ network: names.otherNetwork, publicIP: {} }),
      { userData: { value: 'two' } },
      { bootDisk: { deleteWithInstance: false } },
      'delete',
    ],
  },
});

const huaweiIec = (): Record<string, Story> => ({
  machine: {
    settings: { leavesEdgeCloud: true },
    commits: [
      { ...BASIC, deletionPolicy: 'Delete', keyPair: undefined, ...password('first') },
      { machineType: names.medium },
    ],
  },
  parts: {
    commits: [
      { ...RICH, ...nics(NIC) },
      { ...nics(PUBLIC, { subnet: 'hangzhou-back' }), securityGroups: ['web'] },
      nics(NIC),
      { userData: { value: 'two' } },
      'delete',
    ],
  },
});

export const STORIES = {
  ...ON_EVERY_CLOUD,
  ...{ openstack, gce, yandex, stackit, 'huawei-iec': huaweiIec }[provider]!(),
};
