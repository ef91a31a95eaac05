import { expect } from 'chai';
import { WorkQueue } from '../../../src/kube/queue.ts';
import { ManualClock, settle } from '../../support/manual-clock.ts';
import { recordingLog, until } from '../../support/kube.ts';

const edit = { priority: 'edit' };

describe('WorkQueue', () => {
  let clock, stop, started, inHand, lines, running;

  /** Unless `process` is given, a key stays in hand until the test ends it. */
  function start(options = {}) {
    clock = new ManualClock();
    stop = new AbortController();
    started = [];
    inHand = new Map();
    const recording = recordingLog();
    lines = recording.lines;
    const queue = new WorkQueue({
      name: 'test',
      clock,
      log: recording.log,
      concurrency: 1,
      random: () => 0,
      process(key) {
        started.push(key);
        return new Promise((resolve, reject) => inHand.set(key, { resolve, reject }));
      },
      ...options,
    });
    running = queue.run(stop.signal);
    return queue;
  }

  async function end(key, how, value) {
    await settle();
    inHand.get(key)[how](value);
    inHand.delete(key);
    await settle();
  }
  const finish = (key, result) => end(key, 'resolve', result);
  const fail = (key) => end(key, 'reject', new Error('It broke'));

  afterEach(() => stop.abort());

  it('runs keys in order, each once however often it was added', async () => {
    const queue = start();
    for (const key of 'abacb') queue.add(key);
    expect(queue.depth).to.equal(3);
    for (const key of 'abc') await finish(key);
    expect(started).to.deep.equal([...'abc']);
    expect(queue.depth).to.equal(0);
  });

  it('runs a key that was added while running once more, afterwards', async () => {
    const queue = start({ concurrency: 4 });
    queue.add('a');
    await settle();
    queue.add('a', edit);
    queue.add('a');
    await settle();
    expect([started.length, queue.depth]).to.deep.equal([1, 1]);
    await finish('a');
    await finish('a');
    expect(started).to.deep.equal([...'aa']);
  });

  it('lets a key add itself', async () => {
    const queue = start({
      concurrency: 4,
      async process(key) {
        if (started.push('start') === 1) queue.add(key);
        await settle();
        started.push('end');
      },
    });
    queue.add('a');
    await until(() => started.length === 4);
    expect(started).to.deep.equal(['start', 'end', 'start', 'end']);
  });

  it('puts edits first, promotes a waiting key, and never demotes one', async () => {
    const queue = start();
    for (const key of 'abc') queue.add(key);
    queue.add('d', edit);
    queue.add('b', edit);
    queue.add('d');
    for (const key of 'dbac') await finish(key);
    expect(started).to.deep.equal([...'dbac']);
  });

  it('keeps room for an edit in a lane of slow background work', async () => {
    const queue = start({ concurrency: 4 });
    for (const key of 'abcde') queue.add(key);
    await settle();
    expect(started).to.deep.equal([...'abc']);
    for (const key of 'xy') queue.add(key, edit);
    await settle();
    expect(started).to.deep.equal([...'abcx']);
    await finish('a');
    expect(started).to.deep.equal([...'abcxy']);
  });

  it('does not let a stuck lane delay another', async () => {
    const queue = start({ laneOf: (key) => key[0] });
    for (const key of ['a1', 'a2', 'b1', 'b2']) queue.add(key);
    await finish('b1');
    expect(started).to.deep.equal(['a1', 'b1', 'b2']);
  });

  it('moves a waiting key whose lane has changed, but never runs it in two lanes', async () => {
    let lane = 'stuck';
    const queue = start({ laneOf: () => lane });
    for (const key of 'ab') queue.add(key);
    await settle();
    lane = 'free';
    for (const key of 'ab') queue.add(key);
    await finish('b');
    expect(started).to.deep.equal([...'ab']);
    await finish('a');
    expect(started).to.deep.equal([...'aba']);
  });

  it('runs a key again when its latest run asked for it, and for no earlier run', async () => {
    const queue = start();
    queue.add('a');
    await finish('a', { requeueAfterMs: 1000 });
    queue.add('a');
    await finish('a', { requeueAfterMs: 7000 });
    await clock.advance(6999);
    expect(started).to.deep.equal([...'aa']);
    await clock.advance(1);
    await finish('a', { requeueAfterMs: 1000 });
    queue.add('a');
    await finish('a');
    expect({ started, timers: clock.pendingMs }).to.deep.equal({ started: [...'aaaa'], timers: [] });
  });

  it('doubles the wait after each failure up to a limit, for that key only, until a success', async () => {
    const queue = start({ backoff: { firstMs: 100, longestMs: 500 } });
    queue.add('a');
    for (const wait of [100, 200, 400, 500, 500]) {
      await fail('a');
      expect(clock.pendingMs).to.deep.equal([wait]);
      await clock.advance(wait);
    }
    expect(lines.at(-1)).to.nested.include({
      queue: 'test',
      key: 'a',
      failures: 5,
      'err.message': 'It broke',
    });
    await finish('a');
    for (const key of 'ab') {
      queue.add(key);
      await fail(key);
    }
    expect(clock.pendingMs).to.deep.equal([100, 100]);
  });

  it('spreads out the retries of keys that failed together', async () => {
    const queue = start({ concurrency: 100, random: undefined, process: () => expect.fail('at once') });
    for (let n = 0; n < 50; n++) queue.add(`${n}`);
    await settle();
    expect(clock.pendingMs).to.have.length(50);
    expect(new Set(clock.pendingMs).size).to.be.above(5);
    for (const wait of clock.pendingMs) expect(wait).to.be.within(187, 250);
  });

  it('forgets a timer and a back-off, but not work that is due', async () => {
    const queue = start();
    queue.add('a');
    await fail('a');
    queue.add('a');
    queue.forget('a');
    expect(clock.pendingMs).to.deep.equal([]);
    await fail('a');
    expect(clock.pendingMs).to.deep.equal([250]);
  });

  it('holds keys until it runs', async () => {
    start();
    const process = async (key) => void started.push(key);
    const queue = new WorkQueue({ name: 'later', clock, log: recordingLog().log, concurrency: 1, process });
    queue.add('a');
    await settle();
    expect(started).to.deep.equal([]);
    void queue.run(stop.signal);
    await settle();
    expect(started).to.deep.equal(['a']);
  });

  it('finishes the work in hand when stopped, and starts no more', async () => {
    const queue = start();
    for (const key of 'cab') queue.add(key);
    await finish('c', { requeueAfterMs: 1000 });
    let drained = false;
    void running.then(() => (drained = true));
    stop.abort();
    await settle();
    expect(drained).to.equal(false);
    await finish('a', { requeueAfterMs: 1000 });
    expect({ drained, started, timers: clock.pendingMs }).to.deep.equal({
      drained: true,
      started: ['c', 'a'],
      timers: [],
    });
  });

  it('lets an edit that arrives through the event loop overtake 10,000 keys', async () => {
    const queue = start({ concurrency: 8, process: async (key) => void started.push(key) });
    for (let n = 0; n < 10_000; n++) queue.add(`${n}`);
    setImmediate(() => queue.add('edited', edit));
    await until(() => started.length === 10_001);
    expect(started.indexOf('edited')).to.be.below(20);
  });
});
