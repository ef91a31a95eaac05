import { expect } from 'chai';
import { RateLimiter } from '../../../src/http/rate-limiter.ts';
import { ManualClock } from '../../support/manual-clock.ts';

describe('rate limiter', () => {
  function setUp(perSecond) {
    const clock = new ManualClock();
    const limiter = new RateLimiter(clock, perSecond);
    const served = [];
    const ask = (count, background = false) => {
      for (let i = 0; i < count; i++)
        limiter.turn(background).then(() => served.push(background ? 'b' : 'f'));
    };
    return { clock, limiter, served, ask };
  }

  it('allows a burst of one second, however long it was idle, and then keeps the rate', async () => {
    const { clock, served, ask } = setUp(5);
    await clock.advance(60_000);
    ask(20);
    await clock.advance(0);
    expect(served).to.have.length(5);
    await clock.advance(2000);
    expect(served).to.have.length(15);
  });

  it('takes rates below one a second', async () => {
    const { clock, served, ask } = setUp(0.5);
    ask(3);
    await clock.advance(1999);
    expect(served).to.have.length(1);
    await clock.advance(1);
    expect(served).to.have.length(2);
  });

  it('lets background work yield, but not starve', async () => {
    const { clock, served, ask } = setUp(1);
    ask(3, true);
    ask(12);
    await clock.advance(20_000);
    expect(served.join('')).to.equal('bfffffffffbfffb');
  });

  it('wakes everyone and leaves no timer when closed', async () => {
    const { clock, limiter, served, ask } = setUp(1);
    ask(3);
    limiter.close();
    await clock.advance(0);
    expect(served).to.have.length(3);
    expect(clock.pendingMs).to.deep.equal([]);
  });
});
