import { expect } from 'chai';
import { Inventory } from '../../../src/controller/account/inventory.ts';
import { Poll } from '../../../src/controller/account/poll.ts';
import { sleep } from '../../../src/runtime/clock.ts';
import { createLogger } from '../../../src/runtime/log.ts';
import { ManualClock } from '../../support/manual-clock.ts';

const log = createLogger('silent');
const BUSY_VM = { id: 'a', activity: { kind: 'busy' } };

/** Each lists as often as it may. */
const LISTERS = {
  sweeps(cloud, clock, signal) {
    void new Inventory({ cloud, clock, log, intervalMs: 1000, hasWorked: true, onSweep() {} }).run(signal);
  },
  'the shared poll'(cloud, clock, signal) {
    const wait = { vmId: 'a', activity: 'busy', operationStartedAt: clock.now(), stepStartedAt: clock.now() };
    new Poll({ cloud, clock, log, onDue() {} }, signal).join('team/web', wait);
  },
};

for (const [title, start] of Object.entries(LISTERS)) {
  describe(`the pace of ${title}`, () => {
    /** The seconds of rest after each of the first four lists. */
    async function restsAfter(list) {
      const [clock, stop, spans] = [new ManualClock(), new AbortController(), []];
      const cloud = {
        locate: async () => ({}),
        async list() {
          const from = clock.now();
          await list(clock, spans.length);
          spans.push({ from, to: clock.now() });
          return { vms: [BUSY_VM], unreachableZones: [] };
        },
      };
      start(cloud, clock, stop.signal);
      while (spans.length < 5) await clock.advance(10_000);
      stop.abort();
      return spans.slice(0, 4).map(({ to }, index) => (spans[index + 1].from - to) / 1000);
    }

    it('gives a cloud that stays slow as long to rest as a list takes', async () => {
      const rests = await restsAfter((clock) => sleep(clock, 40_000));
      expect(rests.slice(1)).to.deep.equal([40, 40, 40]);
    });

    it('does not rest for an hour because the clock leapt an hour during a list', async () => {
      const rests = await restsAfter((clock, index) => index === 1 && clock.jump(3_600_000));
      expect(Math.max(...rests)).to.be.at.most(30);
    });

    it('rests for a minute at most, though the process was frozen during two lists in a row', async () => {
      const rests = await restsAfter((clock, index) => [1, 2].includes(index) && clock.jump(3_600_000));
      expect(Math.max(...rests)).to.equal(60);
    });
  });
}

describe('a pause of the shared poll', () => {
  it('is no longer for timers that fire a millisecond early', async () => {
    const [clock, stop, times] = [new ManualClock(), new AbortController(), []];
    const hasty = {
      now: () => clock.now(),
      wall: () => clock.wall(),
      after: (delayMs, callback) => clock.after(Math.max(delayMs - 1, 1), callback),
    };
    async function list() {
      times.push(clock.now());
      return { vms: [BUSY_VM], unreachableZones: [] };
    }
    LISTERS['the shared poll']({ list }, hasty, stop.signal);
    await clock.advance(10_000);
    stop.abort();
    expect(times.at(-1) - times.at(-2)).to.equal(750);
  });
});
