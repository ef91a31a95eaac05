import { expect } from 'chai';
import { LeaderElection } from '../../../src/kube/lease.ts';
import { leases } from '../../../src/kube/resources.ts';
import { sharedCluster } from '../../support/cluster.ts';
import { ManualClock } from '../../support/manual-clock.ts';
import { answer, cut, startApiProxy } from '../../support/api-proxy.ts';
import { recordingLog, until } from '../../support/kube.ts';

describe('LeaderElection', () => {
  let cluster, ref, candidates;
  beforeEach(async () => {
    cluster = await sharedCluster();
    ref = { namespace: await cluster.newNamespace(), name: 'leader' };
    candidates = [];
  });
  afterEach(async () => {
    await Promise.all(candidates.map((candidate) => candidate.stop()));
    await Promise.all(candidates.map(({ proxy }) => proxy.close()));
  });

  const stored = async () => (await cluster.client.get(leases, ref)).spec;
  const leaders = () =>
    candidates.filter(({ election }) => election.isLeading).map(({ identity }) => identity);

  /** A replica with its own clock and its own way to the server. */
  async function prepare(identity, clock = new ManualClock()) {
    const proxy = await startApiProxy(cluster.controlPlane, cluster.dir);
    const proxied = await proxy.connect();
    let inFlight = 0;
    const counted =
      (method) =>
      (...args) => {
        inFlight++;
        return proxied[method](...args).finally(() => inFlight--);
      };
    const client = { get: counted('get'), create: counted('create'), patch: counted('patch') };
    const { log, lines } = recordingLog();
    const election = new LeaderElection({ client, lease: ref, identity, clock, log });
    const stop = new AbortController();
    const candidate = {
      identity,
      election,
      clock,
      proxy,
      lines,
      /** Ends as "stopped", "never led", or the message with which the term was lost. */
      outcome: undefined,
      idle: () => until(() => inFlight === 0),
      run() {
        candidate.outcome = election
          .acquire(stop.signal)
          .then((leads) => (leads ? election.hold(stop.signal).then(() => 'stopped') : 'never led'))
          .catch((error) => error.message);
        return candidate.idle();
      },
      stop() {
        stop.abort();
        return candidate.outcome;
      },
    };
    candidates.push(candidate);
    return candidate;
  }

  async function start(identity, clock = undefined) {
    const candidate = await prepare(identity, clock);
    await candidate.run();
    return candidate;
  }

  /** Lets time pass for these candidates only, and checks each second that no two lead. */
  async function pass(seconds, ...running) {
    for (let second = 0; second < seconds; second++) {
      await Promise.all(running.map(({ clock, idle }) => clock.advance(1000).then(idle)));
      expect(leaders().length).to.be.at.most(1);
    }
  }

  /** Holds back the next write. The result waits for that write, and gives a function that lets it through. */
  function delayWrite({ proxy }) {
    const delayed = { letThrough: undefined };
    proxy.onRequest = ({ method }) => {
      if (method === 'GET') return undefined;
      proxy.onRequest = undefined;
      return new Promise((resolve) => (delayed.letThrough = resolve));
    };
    return () => until(() => delayed.letThrough);
  }

  it('elects one of several that start together, and keeps it while it renews', async () => {
    const all = await Promise.all(['a', 'b', 'c'].map((identity) => prepare(identity)));
    await Promise.all(all.map((candidate) => candidate.run()));
    const [leader] = leaders();
    const first = await stored();
    expect(first).to.include({ holderIdentity: leader, leaseDurationSeconds: 15, leaseTransitions: 0 });

    await pass(20, ...all);
    expect(leaders()).to.deep.equal([leader]);
    expect(await stored()).to.deep.equal({ ...first, renewTime: '2030-01-01T00:00:20.000000Z' });
    expect(all.flatMap(({ lines }) => lines).filter(({ level }) => level === 'error')).to.deep.equal([]);
  });

  it('takes over only after a whole lease with no renewal, however its own clock is set', async () => {
    const a = await start('a');
    const b = await start('b', new ManualClock(Date.parse('2031-01-01T00:00:00Z')));
    a.proxy.onRequest = cut;
    await pass(9, a, b);
    expect(leaders()).to.deep.equal(['a']);
    await pass(1, a, b);
    expect(await a.outcome).to.match(/^Lost the Lease .*leader: it was not renewed within 10 s \(GET/);
    await pass(4, b);
    expect(leaders()).to.deep.equal([]);
    await pass(1, b);
    expect(leaders()).to.deep.equal(['b']);
    expect(await stored()).to.include({ holderIdentity: 'b', leaseTransitions: 1 });
  });

  it('lets exactly one standby lead within a second of a release', async () => {
    const [a, b, c] = [await start('a'), await start('b'), await start('c')];
    expect(await a.stop()).to.equal('stopped');
    await a.election.release();
    expect(leaders()).to.deep.equal([]);
    await pass(1, b, c);
    expect(leaders()).to.deep.equal([(await stored()).holderIdentity]);
  });

  it('stops leading by the clock alone, and for good, after a freeze', async () => {
    const a = await start('a');
    const before = await stored();
    a.clock.jump(9999);
    expect(a.election.isLeading).to.equal(true);
    a.clock.jump(1);
    expect(a.election.isLeading).to.equal(false);

    // Nobody took the Lease meanwhile, and the time of day is set back.
    await a.clock.advance(0);
    expect(await a.outcome).to.include('not renewed within 10 s');
    a.clock.jump(-10_000);
    expect(await a.election.acquire(new AbortController().signal)).to.equal(false);
    expect(await stored()).to.deep.equal(before);
  });

  it('is not revived by a renewal that is answered after the term has lapsed', async () => {
    const a = await start('a');
    const arrival = delayWrite(a);
    await a.clock.advance(2000);
    const letThrough = await arrival();
    a.clock.jump(8000);
    letThrough();
    await a.idle();
    expect((await stored()).renewTime).to.equal('2030-01-01T00:00:02.000000Z');
    expect(a.election.isLeading).to.equal(false);
  });

  it("cannot write over its successor's claim, by a late renewal or by a release", async () => {
    const [a, b] = [await start('a'), await start('b')];
    const arrival = delayWrite(a);
    await a.clock.advance(2000);
    const letThrough = await arrival();
    a.clock.jump(15_000);
    await pass(15, b);
    letThrough();
    await a.election.release();
    expect(await stored()).to.include({ holderIdentity: 'b' });
    expect(leaders()).to.deep.equal(['b']);
  });

  it('keeps its term through a short outage, and logs it once', async () => {
    const a = await start('a');
    a.proxy.onRequest = (call) => answer(call, 503);
    await pass(7, a);
    a.proxy.onRequest = undefined;
    await pass(7, a);
    expect(leaders()).to.deep.equal(['a']);
    expect(a.lines.filter(({ level }) => level === 'error')).to.have.length(1);
  });

  it('keeps its term when one request is never answered', async () => {
    const a = await start('a');
    const arrival = delayWrite(a);
    await a.clock.advance(2000);
    const letThrough = await arrival();
    await a.clock.advance(7000);
    await until(async () => (await stored()).renewTime === '2030-01-01T00:00:09.000000Z');
    letThrough();
    await a.idle();
    await pass(4, a);
    expect(leaders()).to.deep.equal(['a']);
  });

  it("gives up at its next renewal when the Lease holds another's name", async () => {
    const a = await start('a');
    await cluster.client.patch(leases, ref, { spec: { holderIdentity: 'other' } });
    await pass(2, a);
    expect(await a.outcome).to.include('"other" holds it now');
  });

  it('keeps its leader when the Lease is deleted', async () => {
    const [a, b] = [await start('a'), await start('b')];
    await cluster.client.delete(leases, ref);
    await pass(3, a, b);
    expect(leaders()).to.deep.equal(['a']);
    expect(await stored()).to.include({ holderIdentity: 'a' });
  });

  it('writes nothing and leaves no timer when stopped as a standby', async () => {
    await start('a');
    const b = await start('b');
    expect(await b.stop()).to.equal('never led');
    await b.election.release();
    expect(b.proxy.calls.map(({ method }) => method)).to.deep.equal(['GET']);
    expect(b.clock.pendingMs).to.deep.equal([]);
  });
});
