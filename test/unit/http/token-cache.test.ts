import { expect } from 'chai';
import { TokenCache } from '../../../src/clouds/shared/token-cache.ts';
import { CloudError } from '../../../src/plan/errors.ts';
import { ManualClock } from '../../support/manual-clock.ts';
import { failureOf } from '../../support/http.ts';

const MINUTE = 60_000;

describe('token cache', () => {
  function setUp(lifetimeMs = 60 * MINUTE) {
    const clock = new ManualClock();
    const cloud = { logins: 0, error: undefined };
    const cache = new TokenCache(clock, async () => {
      cloud.logins += 1;
      if (cloud.error) throw cloud.error;
      return { token: `token-${cloud.logins}`, lifetimeMs };
    });
    return { clock, cloud, cache };
  }

  it('logs in once for many callers', async () => {
    const { cache } = setUp();
    expect(await Promise.all([cache.get(), cache.get()])).to.deep.equal(['token-1', 'token-1']);
    expect(await cache.get()).to.equal('token-1');
  });

  it('renews ahead of expiry, and holds up only the caller that starts it', async () => {
    const { clock, cache } = setUp();
    await cache.get();
    await clock.advance(54 * MINUTE);
    expect(await cache.get()).to.equal('token-1');
    await clock.advance(MINUTE);
    expect(await Promise.all([cache.get(), cache.get()])).to.deep.equal(['token-2', 'token-1']);
  });

  it('uses a short-lived token for half its life', async () => {
    const { clock, cache } = setUp(MINUTE);
    await cache.get();
    await clock.advance(29_000);
    expect(await cache.get()).to.equal('token-1');
    await clock.advance(1000);
    expect(await cache.get()).to.equal('token-2');
  });

  it('keeps the old token while renewing fails, until it expires', async () => {
    const { clock, cloud, cache } = setUp();
    await cache.get();
    cloud.error = new CloudError('unavailable', 'down');
    await clock.advance(56 * MINUTE);
    expect([await cache.get(), await cache.get()]).to.deep.equal(['token-1', 'token-1']);
    expect(cloud.logins).to.equal(2);
    await clock.advance(4 * MINUTE);
    expect(await failureOf(cache.get())).to.equal(cloud.error);
    cloud.error = undefined;
    expect(await cache.get()).to.equal('token-4');
  });

  it('forgets only the token that was refused', async () => {
    const { cache } = setUp();
    cache.invalidate(await cache.get());
    expect(await cache.get()).to.equal('token-2');
    cache.invalidate('token-1');
    expect(await cache.get()).to.equal('token-2');
  });

  it('tries refused credentials ever more rarely, and recovers', async () => {
    const { clock, cloud, cache } = setUp();
    cloud.error = new CloudError('credentials', 'wrong password');
    await failureOf(cache.get());
    for (const [index, seconds] of [30, 60, 120, 240, 480, 900, 900].entries()) {
      await clock.advance(seconds * 1000 - 1);
      expect(await failureOf(cache.get())).to.equal(cloud.error);
      expect(cloud.logins).to.equal(index + 1);
      await clock.advance(1);
      await failureOf(cache.get());
    }
    cloud.error = undefined;
    await clock.advance(15 * MINUTE);
    expect(await cache.get()).to.equal('token-9');
  });

  it('waits as long as a throttled login asks', async () => {
    const { clock, cloud, cache } = setUp();
    cloud.error = new CloudError('throttled', 'slow down', { retryAfterMs: 5000 });
    await failureOf(cache.get());
    cloud.error = undefined;
    await failureOf(cache.get());
    await clock.advance(5000);
    expect(await cache.get()).to.equal('token-2');
  });
});
