/** What a set and its probes cost, on the simulated OpenStack. */
import { createServer } from 'node:http';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { ANNOTATIONS } from '../../src/api/names.ts';
import { Cluster, instanceSets } from '../../src/controller/cluster.ts';
import { Groups } from '../../src/controller/groups.ts';
import { keyOf } from '../../src/kube/resources.ts';
import { conditionsFor, readyIn } from '../../src/plan/conditions.ts';
import { decideSet } from '../../src/plan/sets/decide.ts';
import { memberFor } from '../../src/plan/sets/members.ts';
import { ready } from '../../src/plan/verdict.ts';
import { systemClock } from '../../src/runtime/clock.ts';
import { createLogger } from '../../src/runtime/log.ts';
import type { Json } from '../../test/support/json.ts';
import { inBulk, until } from '../rig/pace.ts';
import { NO_LIMITS, type Rig } from '../rig/rig.ts';

const VM = { machineType: 'small', image: 'debian-12', networkInterfaces: [{ network: 'private' }] };
const BATCHES = 10;
const PROBED_FOR_MS = 60_000;

async function secondsFor(work: () => Promise<unknown>) {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

/** Both resize the same VMs: first the set, and then a user who edits a tenth at a time while the set is paused. */
export async function rollCost(rig: Rig, size: number) {
  const {
    cluster: { client },
    namespace,
    fleet,
  } = rig;
  const cloud = await rig.startCloud();
  await rig.applyAccount('default', cloud.secret, { ...cloud.account, ...NO_LIMITS });
  const operator = rig.startOperator();
  const metadata = { namespace, name: 'web' };
  const names = Array.from({ length: size }, (_, ordinal) => `web-${ordinal}`);
  async function rollTo(machineType: string) {
    const spec = {
      replicas: size,
      rollout: { maxUnavailable: `${100 / BATCHES}%` },
      template: { spec: { ...VM, machineType } },
    };
    await client.apply(instanceSets, { metadata, spec });
    const isReady = async () => {
      const set = await client.get(instanceSets, metadata);
      return (
        set.status.observedGeneration === set.metadata.generation &&
        readyIn(set.status.conditions)?.status === 'True'
      );
    };
    await until('the set is Ready', isReady, 250);
  }

  await rollTo('small');
  const bySet = await secondsFor(() => rollTo('medium'));
  await client.patch(instanceSets, metadata, { metadata: { annotations: { [ANNOTATIONS.paused]: 'true' } } });
  await delay(1000);
  const byHand = await secondsFor(async () => {
    for (let batch = 0; batch < BATCHES; batch++) {
      const some = names.filter((_, index) => index % BATCHES === batch);
      await inBulk(some, (name) => fleet.edit(name, { machineType: 'large' }));
      await fleet.ready(some);
    }
  });
  await operator.stop();
  const of = `${size.toLocaleString('en')} VMs`;
  return [
    { name: `Resizing ${of} by hand, a tenth at a time`, value: byHand, unit: 's' },
    { name: `Resizing ${of} by a set, at maxUnavailable 10%`, value: bySet, unit: 's', atMost: 1.5 * byHand },
    ...(await probeCost(rig, names)),
  ];
}

/** The operator is a process of its own that sends every probe to one listener in this process. */
async function probeCost(rig: Rig, names: string[]) {
  let probes = 0;
  const guest = createServer((_request, response) => response.end(String(probes++))).listen(0, '127.0.0.1');
  await once(guest, 'listening');
  const operator = rig.startOperator([], guest.address().port);
  try {
    await inBulk(names, (name) =>
      rig.fleet.edit(name, { readinessProbe: { httpGet: { port: 80 }, timeoutSeconds: 10 } }),
    );
    await rig.fleet.ready(names);
    await delay(10_000);
    const read = async () => [
      await operator.metric(/^process_cpu_seconds_total/),
      await rig.countWrites(),
      probes,
    ];
    const before = await read();
    await delay(PROBED_FOR_MS);
    const [cpuSeconds, writes, made] = (await read()).map((value, index) => value - before[index]);
    return [
      { name: 'Probes a second', value: (1000 * made) / PROBED_FOR_MS, unit: '' },
      {
        name: `CPU at rest, with ${names.length.toLocaleString('en')} VMs probed every 10 s`,
        value: (100_000 * cpuSeconds) / PROBED_FOR_MS,
        unit: '%',
        atMost: 5,
      },
      { name: 'Writes to Kubernetes meanwhile', value: writes, unit: '', atMost: 0 },
    ];
  } finally {
    guest.close().closeAllConnections();
  }
}

/** With no cluster: one check of a group or a set in which one member is down. It should not grow faster than the size. */
export function checkCosts() {
  return [500, 2000].flatMap((size) => {
    const set: Json = {
      metadata: { namespace: 'shop', name: 'web', uid: 'set' },
      spec: { replicas: size, template: { spec: { ...VM, updatePolicy: { group: { name: 'web' } } } } },
    };
    const members: Json[] = Array.from({ length: size }, (_, ordinal) => {
      const { metadata, spec } = memberFor(set, ordinal, set.spec.template, undefined, undefined, '');
      const conditions = conditionsFor(ready('UpToDate', 'Ready.'), undefined, 1, 0);
      const operation = ordinal === 0 ? { disrupts: true } : undefined;
      return {
        metadata: { ...metadata, generation: 1 },
        spec,
        status: { observedGeneration: 1, conditions, powerState: 'Running', operation },
      };
    });
    const cluster = new Cluster({ client: undefined, clock: systemClock, log: createLogger('silent') });
    const byKey = new Map(members.map((member) => [keyOf(member.metadata), member]));
    Object.assign(cluster.instances, {
      get: (key: string) => byKey.get(key),
      onChange: (listener) => members.forEach((member) => listener(member)),
    });
    const groups = new Groups(cluster, systemClock, () => {});
    for (const [key, member] of [...byKey].slice(1)) groups.settle(key, groups.holdOn(member));

    const msFor = (check: () => unknown) => {
      const startedAt = performance.now();
      for (let round = 0; round < 200; round++) check();
      return (performance.now() - startedAt) / 200;
    };
    const last = members.at(-1);
    return [
      {
        name: `One check of a group of ${size}`,
        value: msFor(() => groups.settle(keyOf(last.metadata), groups.holdOn(last))),
        unit: 'ms',
      },
      {
        name: `One check of a set of ${size}`,
        value: msFor(() => decideSet(set, {}, members, 0)),
        unit: 'ms',
      },
    ];
  });
}
