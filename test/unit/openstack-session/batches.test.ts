import { setImmediate as turn } from 'node:timers/promises';
import { expect } from 'chai';
import { Batches } from '../../../src/clouds/openstack/batches.ts';
import { SkippingClock } from '../../support/skipping-clock.ts';

/** Each request stays out until the test ends it. Its items are its values. */
function rig() {
  const clock = new SkippingClock();
  const sent = [];
  const load = (values: string[]) =>
    new Promise<string[]>((resolve, fail) => sent.push({ values, answer: () => resolve(values), fail }));
  return { clock, sent, batches: new Batches(clock, load, (item) => item) };
}

describe('batched lists', () => {
  it('share the next request, never one that has left, and give each caller only its own', async () => {
    const { sent, batches } = rig();
    const first = batches.with(['a']);
    await turn();
    const others = Promise.all([batches.with(['a']), batches.with(['b', 'c'])]);
    sent[0].answer();
    await turn();
    sent[1].answer();
    expect(sent.map(({ values }) => values)).to.deep.equal([['a'], ['a', 'b', 'c']]);
    expect([await first, ...(await others)]).to.deep.equal([['a'], ['a'], ['b', 'c']]);
  });

  it('fail only those who shared the failed request', async () => {
    const { sent, batches } = rig();
    const first = batches.with(['a']).catch(({ message }) => message);
    await turn();
    const second = batches.with(['b']);
    sent[0].fail(new Error('refused'));
    await turn();
    sent[1].answer();
    expect([await first, await second]).to.deep.equal(['refused', ['b']]);
  });

  it('do not wait for a request that hangs', async () => {
    const { clock, sent, batches } = rig();
    void batches.with(['a']);
    await turn();
    const second = batches.with(['b']);
    clock.skip(500);
    await turn();
    sent[1].answer();
    expect(await second).to.deep.equal(['b']);
  });

  it('keep a URL short', async () => {
    const { sent, batches } = rig();
    for (let index = 0; index < 60; index++) void batches.with([String(index)]);
    await turn();
    expect(sent.map(({ values }) => values.length)).to.deep.equal([25, 25, 10]);
  });
});
