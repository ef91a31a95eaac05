/** Every state of a Nova server against every wanted power state, with and without pending changes. */
import { expect } from 'chai';
import type { InstanceSpec } from '../../../src/api/instance-spec.ts';
import { openCloud } from '../../../src/clouds/registry.ts';
import { markerOf } from '../../../src/plan/owner.ts';
import { systemClock } from '../../../src/runtime/clock.ts';
import { createLogger } from '../../../src/runtime/log.ts';
import type { VmState } from '../../../src/sandbox/openstack/nova/model.ts';
import {
  startOpenStack,
  type OpenStackOptions,
  type OpenStackSimulator,
} from '../../../src/sandbox/openstack/simulator.ts';
import { answers, logIn, type Api } from '../../clouds/openstack/member.ts';
import { eventually } from '../../support/eventually.ts';
import { OWNER, settle } from './driver.ts';

const WANTED = ['Running', 'Stopped', 'Shelved', 'Suspended', 'Unmanaged'] as const;
const BEFORE: InstanceSpec = {
  machineType: 'small',
  image: 'debian-12',
  updatePolicy: { rebuild: 'Automatic' },
};
const PENDING = {
  nothing: {},
  resize: { machineType: 'medium' },
  rebuild: { image: 'debian-13' },
  both: { machineType: 'medium', image: 'debian-13' },
};

/** A cell for each of WANTED: the calls in order, then the reason for resting unless that is UpToDate. */
type Table = Record<keyof typeof PENDING, string[]>;

const always = (row: string[]): Table => ({ nothing: row, resize: row, rebuild: row, both: row });
const every = (cell: string) => WANTED.map(() => cell);
const RESIZE = 'resize confirmResize';
const BOTH = `${RESIZE} rebuild`;
const [BUSY, ERROR] = ['VmBusy', 'VmInError'];
const ASLEEP = 'DeferredWhileShelved';

const [FROZEN, HALTED] = ['DeferredWhileSuspended', 'DeferredWhilePaused'];

/** Either change alone restarts the guest by itself, and so has the same row. Two share a stop. */
function tableOf(nothing: string[], one: string[], both: string[]): Table {
  const rowFor = (row: string[], calls: string) => row.map((cell) => cell.replace('*', calls));
  return { nothing, resize: rowFor(one, RESIZE), rebuild: rowFor(one, 'rebuild'), both: rowFor(both, BOTH) };
}

const RUNNING = tableOf(
  ['', 'stop', 'shelve', 'suspend', ''],
  ['*', 'stop *', '* shelve', '* suspend', '*'],
  ['stop * start', 'stop *', 'stop * shelve', 'stop * start suspend', 'stop * start'],
);
const STOPPED = tableOf(
  ['start', '', 'shelve', 'start suspend', ''],
  ['* start', '*', '* shelve', '* start suspend', '*'],
  ['* start', '*', '* shelve', '* start suspend', '*'],
);
const SHELVED = tableOf(
  ['unshelve', 'unshelve stop', '', 'unshelve suspend', ''],
  ['unshelve *', 'unshelve stop *', ASLEEP, 'unshelve * suspend', ASLEEP],
  ['unshelve stop * start', 'unshelve stop *', ASLEEP, 'unshelve stop * start suspend', ASLEEP],
);
const SUSPENDED = tableOf(
  ['resume', 'resume stop', 'shelve', '', ''],
  ['resume *', 'resume stop *', `shelve ${ASLEEP}`, FROZEN, FROZEN],
  ['resume stop * start', 'resume stop *', `shelve ${ASLEEP}`, FROZEN, FROZEN],
);
const PAUSED = tableOf(
  ['unpause', 'unpause stop', 'shelve', 'unpause suspend', ''],
  ['unpause *', 'unpause stop *', `shelve ${ASLEEP}`, 'unpause * suspend', HALTED],
  ['unpause stop * start', 'unpause stop *', `shelve ${ASLEEP}`, 'unpause stop * start suspend', HALTED],
);

/** Only a rebuild mends it. The VM then runs. */
const IN_ERROR = {
  nothing: every(ERROR),
  resize: every(ERROR),
  rebuild: RUNNING.nothing.map((then) => `rebuild ${then}`),
  both: RUNNING.resize.map((then) => `rebuild ${then}`),
};

const WAITS = always(every(BUSY));
/** It takes no call, but is Ready if it needs none. */
const HELD_RUNNING = { ...WAITS, nothing: ['', BUSY, BUSY, BUSY, ''] };
const HELD_STOPPED = { ...WAITS, nothing: [BUSY, '', BUSY, BUSY, ''] };

/** Only a resize to the wanted type is ours to confirm. */
const confirming = (after: Table) => ({
  ...WAITS,
  resize: after.nothing.map((then) => `confirmResize ${then}`),
  both: after.rebuild.map((then) => `confirmResize ${then}`),
});

interface Stage {
  id: string;
  simulator: OpenStackSimulator;
  nova: Api;
}

type Setup = (stage: Stage) => unknown;

const restsIn = ({ id, simulator }: Stage, status: string) =>
  eventually(() => expect(simulator.server(id)).to.include({ status, taskState: null }), 2);

const act =
  (body: object, status: string): Setup =>
  async (stage) => {
    const answer = await stage.nova.post(`/servers/${stage.id}/action`, body);
    expect(answer.status).to.be.below(300);
    await restsIn(stage, status);
  };
const set =
  (vmState: VmState, taskState: string | null = null): Setup =>
  ({ id, simulator }) =>
    simulator.setServerState(
      id,
      { vmState, taskState },
      vmState === 'error' ? 'The host is down' : undefined,
    );
const shownAs =
  (status: string): Setup =>
  async ({ id, simulator, nova }) => {
    const { server } = await nova.read(`/servers/${id}`);
    const reply = { status: 200, body: { server: { ...server, status } } };
    simulator.faults.answer({ method: 'GET', path: new RegExp(`/servers/${id}$`) }, reply, {
      times: Infinity,
    });
  };
const lock: Setup = ({ id, simulator }) => simulator.setAdminLock(id, true);
const stop = act({ 'os-stop': null }, 'SHUTOFF');
const resizeTo = (flavorRef: string) => act({ resize: { flavorRef } }, 'VERIFY_RESIZE');

const STATES: [title: string, setups: Setup[], expected: Table, options?: OpenStackOptions][] = [
  ['ACTIVE', [], RUNNING],
  ['SHUTOFF', [stop], STOPPED],
  ['SHELVED_OFFLOADED', [act({ shelve: null }, 'SHELVED_OFFLOADED')], SHELVED],
  ['SHELVED', [act({ shelve: null }, 'SHELVED')], SHELVED, { shelveOffloadMs: Infinity }],
  ['SUSPENDED', [act({ suspend: null }, 'SUSPENDED')], SUSPENDED],
  ['PAUSED', [act({ pause: null }, 'PAUSED')], PAUSED],
  ['ERROR', [set('error')], IN_ERROR],
  ['VERIFY_RESIZE, to medium', [resizeTo('2')], confirming(RUNNING)],
  ['VERIFY_RESIZE, to medium while stopped', [stop, resizeTo('2')], confirming(STOPPED)],
  // An edit of the flavor takes over from someone's resize, though the disk can then no longer shrink to it.
  [
    'VERIFY_RESIZE, to large',
    [resizeTo('3')],
    { ...WAITS, resize: every('confirmResize Unsupported'), both: every('confirmResize Unsupported') },
  ],
  ['VERIFY_RESIZE, to medium, and locked', [resizeTo('2'), lock], WAITS],
  ['ACTIVE and locked', [lock], HELD_RUNNING],
  ['SHUTOFF and locked', [stop, lock], HELD_STOPPED],
  ['ERROR and locked', [set('error'), lock], { ...WAITS, nothing: every(ERROR), resize: every(ERROR) }],
  ['ACTIVE, being backed up', [set('active', 'image_uploading')], HELD_RUNNING],
  ['MIGRATING', [set('active', 'migrating')], HELD_RUNNING],
  ['ACTIVE, powering off', [set('active', 'powering-off')], WAITS],
  ['ACTIVE, being deleted', [set('active', 'deleting')], WAITS],
  ['ACTIVE, in a task that is not known', [set('active', 'teleporting')], WAITS],
  ['SHUTOFF, powering on', [set('stopped', 'powering-on')], WAITS],
  ['SHELVED, being offloaded', [set('shelved', 'shelving_offloading')], WAITS],
  ['SHELVED_OFFLOADED, waking', [set('shelved_offloaded', 'spawning')], WAITS],
  ['BUILD', [set('building', 'spawning')], WAITS],
  ['BUILD, with no task', [set('building')], WAITS],
  ['REBOOT', [set('active', 'rebooting')], WAITS],
  ['HARD_REBOOT', [set('active', 'rebooting_hard')], WAITS],
  ['PASSWORD', [set('active', 'updating_password')], WAITS],
  ['REBUILD', [set('active', 'rebuilding')], WAITS],
  ['RESIZE', [set('active', 'resize_migrating')], WAITS],
  ['REVERT_RESIZE', [set('resized', 'resize_reverting')], WAITS],
  ['RESCUE', [set('rescued')], WAITS],
  ['UNKNOWN', [shownAs('UNKNOWN')], WAITS],
  ['a status that is not known', [shownAs('HIBERNATED')], WAITS],
  ['SOFT_DELETED', [set('soft-delete')], always(every('Gone'))],
  ['DELETED', [shownAs('DELETED')], always(every('Gone'))],
];

const words = (cell: string) =>
  cell
    .split(' ')
    .filter((word) => word && word !== 'UpToDate')
    .join(' ');

async function outcomesIn(simulator: OpenStackSimulator, setups: Setup[]): Promise<Table> {
  const { nova } = await logIn(simulator.cloudsYaml());
  const account = { provider: 'OpenStack' as const, credentials: {}, limits: { requestsPerSecond: 100_000 } };
  const http = { policy: { allowLoopback: true }, clock: systemClock, log: createLogger('silent') };
  const cloud = openCloud(
    account,
    { 'clouds.yaml': Buffer.from(simulator.cloudsYaml()) },
    'shop',
    undefined,
    http,
  );

  async function outcome(spec: InstanceSpec) {
    const server = {
      name: 'web',
      flavorRef: '1',
      imageRef: simulator.imageId('debian-12'),
      networks: 'none',
      metadata: markerOf(OWNER),
    };
    const { id } = (await answers(202, nova.post('/servers', { server }))).server;
    const stage = { id, simulator, nova };
    await restsIn(stage, 'ACTIVE');
    for (const setup of setups) await setup(stage);

    const writes = { method: /POST|PUT|DELETE/, path: new RegExp(id) };
    const earlier = simulator.requests.count(writes);
    const reason = await settle(cloud, id, BEFORE, spec);
    const calls = simulator.requests.list(writes).slice(earlier);
    expect(
      calls.filter(({ status }) => status >= 300),
      'calls that Nova refused',
    ).to.deep.equal([]);
    return words(
      [...calls.map(({ body }) => Object.keys(body as object)[0].replace('os-', '')), reason].join(' '),
    );
  }

  try {
    const rows = Object.entries(PENDING).map(async ([name, edit]) => [
      name,
      await Promise.all(WANTED.map((powerState) => outcome({ ...BEFORE, ...edit, powerState }))),
    ]);
    return Object.fromEntries(await Promise.all(rows));
  } finally {
    await cloud.close();
  }
}

describe('each state of a server, against each wanted power state and pending change', () => {
  for (const [title, setups, table, options] of STATES) {
    it(title, async () => {
      const simulator = await startOpenStack({ stepMs: 2, ...options });
      try {
        const expected = Object.entries(table).map(([name, row]) => [name, row.map(words)]);
        expect(await outcomesIn(simulator, setups)).to.deep.equal(Object.fromEntries(expected));
      } finally {
        await simulator.close();
      }
    });
  }
});
