import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'chai';
import { ANNOTATIONS } from '../../../src/api/names.ts';
import { Informer } from '../../../src/kube/informer.ts';
import { endpointSlices, services } from '../../../src/kube/resources.ts';
import { systemClock } from '../../../src/runtime/clock.ts';
import { createLogger } from '../../../src/runtime/log.ts';
import { BASIC, names } from '../../support/cloud-names.ts';
import { eventually } from '../../support/eventually.ts';
import { PROBE, startGuests } from '../../support/guests.ts';
import { untilEvent } from '../../support/instances.ts';
import type { Json } from '../../support/json.ts';
import { scenario } from '../../support/scenario.ts';
import { applySet, setIs, setWith } from '../../support/sets.ts';
import { World } from '../../support/world.ts';

const own = { operator: false, simulator: {} } as const;

function applyService(world: World, selector: string | undefined = 'app=web') {
  const metadata = { ...world.ref('web'), annotations: { [ANNOTATIONS.selector]: selector } };
  return world.cluster.client.apply<Json>(services, {
    metadata,
    spec: { ports: [{ name: 'http', port: 80, targetPort: 8080 }] },
  });
}

/** Follows the Service's endpoints as a proxy does. */
async function watchEndpoints(world: World) {
  const stop = new AbortController();
  const settings = {
    client: world.cluster.client,
    namespace: world.namespace,
    clock: systemClock,
    log: createLogger('silent'),
  };
  const slices = new Informer<Json>({ ...settings, resource: endpointSlices });
  const ready = () =>
    slices.values().flatMap(({ endpoints }) => endpoints.filter(({ conditions }) => conditions.ready));
  const counts: number[] = [];
  slices.onChange(() => counts.push(ready().length));
  void slices.run(stop.signal);
  world.afterwards.push(() => stop.abort());
  await slices.synced;
  const are = (...names: string[]) =>
    eventually(() => expect(ready().map(({ targetRef }) => targetRef.name)).to.have.members(names));
  return { slices, ready, counts, are };
}

describe('a readiness probe', () => {
  scenario(
    'holds Ready back, writes only a change of result, and goes on after a restart',
    own,
    async (world) => {
      const guests = await startGuests(world);
      guests.answers.set('web', 503);
      await world.apply('web', { ...BASIC, readinessProbe: PROBE });
      await world.reason('web', 'ProbeFailing', 'fails its readinessProbe: it answered 503.');
      guests.answers.set('web', 302);
      await world.ready('web');

      const written = world.versions.length;
      await world.stopOperator();
      world.startOperator();
      await world.sweeps(4);
      expect(world.versions.length).to.equal(written);

      guests.answers.set('web', 500);
      await world.reason('web', 'ProbeFailing', '500');
      await world.edit('web', { powerState: 'Stopped' });
      expect(await world.ready('web')).not.to.have.property('probe');
      await world.edit('web', {
        powerState: 'Running',
        readinessProbe: { httpGet: null, tcpSocket: { port: 22 } },
      });
      await world.ready('web', ({ probe }) => expect(probe).to.deep.equal({ result: 'Passing' }));
      await world.edit('web', { readinessProbe: { address: 'Public' } });
      await world.reason('web', 'ProbeFailing', 'the cloud reports no public address');
    },
  );

  scenario('is under the endpoint guard', own, async (world) => {
    await startGuests(world);
    await world.stopOperator();
    world.startOperator({ endpoints: { allowLoopback: true, allowed: ['127.0.0.1/32'] } });
    await world.apply('web', { ...BASIC, readinessProbe: PROBE });
    await world.reason('web', 'ProbeFailing', '--allowed-endpoints');
  });

  scenario("makes a group wait for a member's guest", own, async (world) => {
    const guests = await startGuests(world);
    const spec = { ...BASIC, readinessProbe: PROBE, updatePolicy: { group: { name: 'pair' } } };
    for (const name of ['a', 'b']) await world.apply(name, spec);
    for (const name of ['a', 'b']) await world.ready(name);
    guests.answers.set('a', 503);
    await world.reason('a', 'ProbeFailing');
    await world.edit('b', { machineType: names.medium });
    await world.reason('b', 'WaitingForGroup');
    guests.answers.clear();
    await world.ready('b');
  });
});

describe('a wrong probe in a template', () => {
  scenario('gets no further than the first member', own, async (world) => {
    await startGuests(world);
    await setWith(world, { replicas: 2, vm: { readinessProbe: PROBE } });
    await applySet(world, {
      replicas: 2,
      vm: { readinessProbe: { ...PROBE, httpGet: { port: 80, path: '/typo' } }, timeouts: { update: '3s' } },
    });
    await setIs(world, 'RolloutHalted', 'web-1 reports ProbeFailing');
    expect(world.get('web-0').metadata.generation).to.equal(1);
  });
});

describe('a Service that selects VMs', () => {
  scenario('loses no request while five guests are rolled', own, async (world) => {
    const guests = await startGuests(world, 700);
    const vm = { readinessProbe: { ...PROBE, timeoutSeconds: 10 }, updatePolicy: { rebuild: 'Automatic' } };
    const spec = { replicas: 5, rollout: { maxUnavailable: 2 } };
    await applyService(world);
    await setWith(world, { ...spec, vm });
    const endpoints = await watchEndpoints(world);
    await endpoints.are('web-0', 'web-1', 'web-2', 'web-3', 'web-4');
    expect(endpoints.slices.values()[0].ports).to.deep.equal([{ name: 'http', protocol: 'TCP', port: 8080 }]);

    const answers: unknown[] = [];
    let isRolling = true;
    const stream = (async () => {
      for (; isRolling; await delay(20)) {
        const ready = endpoints.ready();
        const { host, port } = guests.dial(ready[answers.length % ready.length].addresses[0]);
        answers.push(await fetch(`http://${host}:${port}/`).then(({ status }) => status, String));
      }
    })();
    endpoints.counts.length = 0;
    await setWith(world, { ...spec, vm: { ...vm, image: names.imageB } }).finally(() => (isRolling = false));
    await stream;
    expect([...new Set(answers)]).to.deep.equal([200]);
    expect(answers.length).to.be.above(50);
    expect(Math.min(...endpoints.counts)).to.equal(3);
    await world.cluster.client.delete(services, world.ref('web'));
  });

  scenario('drops a VM that fails its probe, but not all at once', own, async (world) => {
    const guests = await startGuests(world);
    await applyService(world);
    await setWith(world, { vm: { readinessProbe: { ...PROBE, failureThreshold: 3, timeoutSeconds: 10 } } });
    const endpoints = await watchEndpoints(world);
    guests.answers.set('web-1', 503);
    await endpoints.are('web-0', 'web-2');

    endpoints.counts.length = 0;
    for (const name of ['web-0', 'web-2']) guests.answers.set(name, 503);
    for (const name of ['web-0', 'web-2']) await world.reason(name, 'ProbeFailing');
    await world.sweeps(1);
    expect(endpoints.counts).to.deep.equal([]);

    await applyService(world, 'app in (web');
    await untilEvent(world, 'InvalidSelector', 'is not a selector');
    await endpoints.are('web-0', 'web-2');
    await world.cluster.client.patch(services, world.ref('web'), { metadata: { annotations: null } });
    await eventually(() => expect(endpoints.slices.values()).to.deep.equal([]));
  });
});
