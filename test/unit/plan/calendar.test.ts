import { expect } from 'chai';
import { Calendar, cronProblem, instantOf, timeText, timeZoneProblem } from '../../../src/api/calendar.ts';
import { nextOpening, timetableOf } from '../../../src/plan/schedule.ts';

const at = Date.parse;
const MINUTE_MS = 60_000;

function firings(line: string, zone: string, from: string, count: number) {
  const calendar = new Calendar(line, zone);
  let time = at(from);
  return Array.from({ length: count }, () => timeText((time = calendar.around(time).next.at)));
}

describe('a cron line in a time zone', () => {
  it('fires a time that the clocks skip as soon as they have passed it', () => {
    expect(firings('30 2 * * *', 'Europe/Berlin', '2027-03-27T00:00:00Z', 3)).to.deep.equal([
      '2027-03-27T01:30:00Z',
      '2027-03-28T01:00:00Z',
      '2027-03-29T00:30:00Z',
    ]);
  });

  it('fires a time that comes twice only the first time', () => {
    expect(firings('30 1 * * *', 'America/New_York', '2027-11-06T12:00:00Z', 2)).to.deep.equal([
      '2027-11-07T05:30:00Z',
      '2027-11-08T06:30:00Z',
    ]);
  });

  for (const [zone, change] of [
    ['Europe/Berlin', '2027-03-28T01:00:00Z'],
    ['Europe/Berlin', '2027-10-31T01:00:00Z'],
    ['Australia/Lord_Howe', '2027-04-03T15:00:00Z'],
    ['Australia/Lord_Howe', '2027-10-02T15:30:00Z'],
    ['America/Santiago', '2027-04-04T03:00:00Z'],
    ['America/Santiago', '2027-09-05T04:00:00Z'],
  ]) {
    it(`agrees with someone who watches the clock in ${zone} around ${change}`, () => {
      const clock = new Intl.DateTimeFormat('sv-SE', {
        timeZone: zone,
        dateStyle: 'short',
        timeStyle: 'short',
      });
      const wallAt = (time: number) => at(`${clock.format(time).replace(' ', 'T')}Z`);
      const [start, end] = [-180, 180].map((minutes) => at(change) + minutes * MINUTE_MS);
      expect(wallAt(end) - wallAt(start), 'the clocks change').not.to.equal(end - start);

      const calendar = new Calendar('10,40 * * * *', zone);
      let [highest, last] = [wallAt(start), calendar.around(start).last.at];
      for (let now = start; now < end; now += MINUTE_MS) {
        for (; highest < wallAt(now); highest += MINUTE_MS) {
          if ((new Date(highest).getUTCMinutes() + 1) % 30 === 10) last = now;
        }
        const found = calendar.around(now + 500);
        expect(timeText(found.last.at), timeText(now)).to.equal(timeText(last));
        expect(found.next.at).to.be.above(now);
      }
    });
  }

  it('takes what crontab and a CronJob take, and names what is wrong with the rest', () => {
    for (const line of ['0 2 * * SAT', '0/15 8-18 * * mon-fri', '@weekly', '0 0 29 2 *', ' 0  1 * * 7 '])
      expect(cronProblem(line), line).to.equal(undefined);
    for (const [line, words] of Object.entries({
      '61 * * * *': 'minute: 61',
      '0 0 2 * * *': 'Give minute, hour',
      '0 0 31 2 *': 'never fires',
      '2030-01-01T00:00:00': 'not a cron line',
      'TZ=UTC 0 1 * * *': 'not a cron line',
      '@reboot': 'not a cron line',
    }))
      expect(cronProblem(line), line).to.include(words);
    expect(['UTC', 'Asia/Ho_Chi_Minh'].map(timeZoneProblem)).to.deep.equal([undefined, undefined]);
    for (const zone of ['Europe/Berlim', '+07:00', 'CEST']) expect(timeZoneProblem(zone)).to.include('IANA');
    expect(['2030-01-31T18:00:00', '2h', '1', '2030-13-01T00:00:00Z'].map(instantOf)).to.deep.equal(
      Array(4).fill(undefined),
    );
    expect(instantOf('2030-01-31T18:00:00+07:00')).to.equal(at('2030-01-31T11:00:00Z'));
  });
});

describe('a maintenance window', () => {
  const window = { cron: '0 23 * * SAT', duration: '3h', timeZone: 'Asia/Ho_Chi_Minh' };

  it('is open from its firing for its duration, past midnight too', () => {
    const openings = ['15:59:59', '16:00:00', '18:59:59', '19:00:00'].map((time) =>
      nextOpening(window, at(`2027-01-02T${time}Z`)),
    );
    expect(openings).to.deep.equal(['2027-01-02T16:00:00Z', undefined, undefined, '2027-01-09T16:00:00Z']);
  });
});

describe('a power schedule', () => {
  const schedule = (rules: Record<string, string>, timeZone = 'Europe/Berlin') => ({
    timeZone,
    rules: Object.entries(rules).map(([cron, powerState]) => ({ cron, powerState })),
  });
  const OFFICE = schedule({ '0 8 * * 1-5': 'Running', '0 19 * * *': 'Shelved' });

  it('goes by the rule that fired last, however long ago', () => {
    expect(timetableOf(OFFICE, undefined, at('2027-01-03T12:00:00Z'))).to.deep.equal({
      powerState: 'Shelved',
      next: { at: '2027-01-04T07:00:00Z', powerState: 'Running' },
    });
    expect(timetableOf(OFFICE, undefined, at('2027-01-04T07:00:00Z')).powerState).to.equal('Running');
  });

  it('keeps the order of rules that a skipped hour brings together', () => {
    const night = schedule({ '0 3 * * *': 'Running', '30 2 * * *': 'Stopped' });
    expect(timetableOf(night, undefined, at('2027-03-28T01:45:00Z')).powerState).to.equal('Running');
  });

  it('lets the later of two rules win a tie', () => {
    const holiday = schedule({ '0 8 * * *': 'Running', '0 19 * * *': 'Stopped', '0 8 1 1 *': 'Stopped' });
    expect(timetableOf(holiday, undefined, at('2026-12-31T20:00:00Z')).next?.at).to.equal(
      '2027-01-02T07:00:00Z',
    );
  });

  it('gives way to awake-until, and goes on from there', () => {
    const now = at('2027-01-04T05:00:00Z');
    expect(timetableOf(OFFICE, '2027-01-04T06:00:00Z', now)).to.deep.equal({
      powerState: 'Running',
      next: { at: '2027-01-04T06:00:00Z', powerState: 'Shelved' },
    });
    expect(timetableOf(OFFICE, '2027-01-04T09:00:00Z', now).next?.at).to.equal('2027-01-04T18:00:00Z');
    expect(timetableOf(OFFICE, '2027-01-04T04:00:00Z', now).powerState).to.equal('Shelved');
  });

  it('has no next change if all rules agree', () => {
    expect(timetableOf(schedule({ '@daily': 'Stopped' }), undefined, Date.now()).next).to.equal(undefined);
  });
});
