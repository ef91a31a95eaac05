/** What the demo does to the VM of examples/openstack.yaml, and how each scene must end. */
import type { Reason } from '../../api/conditions.ts';
import type { SimulatedVm } from '../../sandbox/clouds.ts';

export const VM_NAME = 'web-1';
/** As the scene with a plan has left it, in the demo's own folder. */
export const EDITED_MANIFEST = 'web-1.yaml';
const MANIFEST = 'examples/openstack.yaml';

export interface Scene {
  title: string;
  /** A manifest that is put to `drover plan` first, made from the example. Its plan must be the one that comes. */
  planned?: (example: string) => string;
  /** A command of kubectl or drover. Or the guest powers itself off. */
  act: string[] | 'shutDown';
  /** Ready's reason at the end. Default: UpToDate. */
  reason?: Reason;
  /** How the cloud must then differ from the last scene's end. `gone`: it has no VM, and the cluster no object. */
  vm: Partial<SimulatedVm> | 'gone';
  /** Whether its disk must then hold what the guest wrote before the VM was deleted. */
  hasData?: boolean;
}

const edit = (field: string, value: string) => [
  ...['kubectl', 'patch', 'ci', VM_NAME, '--type=merge'],
  ...['-p', `spec: {${field}: ${value}}`],
];

/** Commands, each of which has to succeed, and the VMs that the cloud must then have beside the first. */
export interface SetScene {
  title: string;
  commands: string[][];
  images: string[];
}

const waitFor = (condition: string) => [
  'kubectl',
  'wait',
  'ciset/shop',
  `--for=${condition}`,
  '--timeout=50s',
];

const SET_SCENES: SetScene[] = [
  {
    title: 'Create a set of three VMs, each with a readiness probe',
    commands: [
      ['kubectl', 'apply', '-f', 'examples/sets/openstack.yaml'],
      waitFor('condition=Ready'),
      ['drover', 'status', 'shop'],
    ],
    images: ['debian-12', 'debian-12', 'debian-12'],
  },
  {
    title: 'Give it a new image: one approval rolls the members, one at a time',
    commands: [
      [
        'kubectl',
        'patch',
        'ciset',
        'shop',
        '--type=merge',
        '-p',
        'spec: {template: {spec: {image: debian-13}}}',
      ],
      waitFor('condition=Stalled'),
      ['drover', 'approve', 'shop', '--yes'],
      waitFor('jsonpath={.status.updatedReplicas}=1'),
      ['drover', 'status', 'shop'],
      waitFor('condition=Ready'),
      ['kubectl', 'get', 'ciset'],
    ],
    images: ['debian-13', 'debian-13', 'debian-13'],
  },
];

export const STORY: (Scene | SetScene)[] = [
  {
    title: 'Create a VM',
    act: ['kubectl', 'apply', '-f', MANIFEST],
    vm: { power: 'Running', machineType: 'small', image: 'debian-12' },
  },
  { title: 'Stop it', act: edit('powerState', 'Stopped'), vm: { power: 'Stopped' } },
  { title: 'Resize it: it stays stopped', act: edit('machineType', 'medium'), vm: { machineType: 'medium' } },
  { title: 'Start it', act: edit('powerState', 'Running'), vm: { power: 'Running' } },
  {
    title: 'Plan a new image, then ask for it: that erases the disk, so Drover waits',
    planned: (example) =>
      example.replace('machineType: small', 'machineType: medium').replace('debian-12', 'debian-13'),
    act: edit('image', 'debian-13'),
    reason: 'AwaitingApproval',
    vm: {},
  },
  {
    title: 'Approve the rebuild',
    act: ['drover', 'approve', VM_NAME, '--yes'],
    vm: { image: 'debian-13' },
  },
  { title: 'Suspend it', act: edit('powerState', 'Suspended'), vm: { power: 'Suspended' } },
  { title: 'Shelve it, which frees its host', act: edit('powerState', 'Shelved'), vm: { power: 'Shelved' } },
  { title: 'Wake it', act: edit('powerState', 'Running'), vm: { power: 'Running' } },
  { title: 'Someone stops it outside Kubernetes: Drover starts it again', act: 'shutDown', vm: {} },
  ...SET_SCENES,
  {
    title: 'A bad commit prunes web-1: Drover saves its disk before it deletes the VM',
    act: ['kubectl', 'delete', '-f', MANIFEST, '--wait=false'],
    vm: 'gone',
  },
  {
    title: 'The commit is reverted. That makes a new VM, with an empty disk',
    act: ['kubectl', 'apply', '-f', EDITED_MANIFEST],
    vm: {},
    hasData: false,
  },
  {
    title: 'Undo: the data comes back from the snapshot',
    act: ['drover', 'restore', VM_NAME, '--yes'],
    vm: {},
    hasData: true,
  },
];
