import { expect } from 'chai';
import { CAUSE_LABEL } from '../../../src/api/names.ts';
import { BOOT_DISK } from '../../../src/plan/disks/roles.ts';
import { decideSnapshot } from '../../../src/plan/snapshots/decide.ts';
import { snapshotsAmong } from '../../../src/plan/snapshots/model.ts';
import { nextScheduled } from '../../../src/plan/snapshots/requests.ts';
import type { Json } from '../../support/json.ts';

const DAY = 86_400_000;
const NOW = Date.parse('2027-02-01T00:00:00Z');
const daysAgo = (days: number) => new Date(NOW - days * DAY).toISOString();

function snapshotOf(days: number, roles: string[], fields: object = {}, state = 'ready'): Json {
  const marker = {
    ...{ id: `id-${days}`, name: `name-${days}`, instance: 'web', cause: 'Schedule', takenAt: daysAgo(days) },
    ...{ owner: { instance: 'hash', namespace: 'shop', cluster: 'prod' }, count: roles.length, omitted: [] },
    ...fields,
  };
  const copies = roles.map((role) => ({
    id: role,
    state,
    sizeGiB: 1,
    marker: { ...marker, disk: { role } },
  }));
  return snapshotsAmong(copies)[0];
}

function decide(snapshot: Json, { spec = {}, status = {}, metadata = {}, ...rest }: Json = {}) {
  const object = {
    metadata: { generation: 1, labels: { [CAUSE_LABEL]: snapshot.cause }, ...metadata },
    spec: { instance: 'web', ...spec },
  };
  return decideSnapshot({ object, status, snapshot, siblings: [], canMark: true, wallTime: NOW, ...rest });
}

describe('keeping snapshots', () => {
  it('rotates out the copies of a disk that was removed, but not of one that has broken', () => {
    const old = snapshotOf(9, [BOOT_DISK, 'data']);
    const actionBeside = (fields: object) =>
      decide(old, {
        schedule: { keep: 2 },
        siblings: [1, 2].map((days) => snapshotOf(days, [BOOT_DISK], fields)),
      }).action;
    expect(actionBeside({})).to.deep.equal({ kind: 'deleteObject' });
    expect(actionBeside({ omitted: ['dataDisks[data]'] })).to.equal(undefined);
  });

  it("goes by the markers' keepFor if an older object is back, and by an edit's", () => {
    const snapshot = snapshotOf(10, [BOOT_DISK], { cause: 'BeforeErase', keepFor: '365d' });
    for (const status of [{}, { handled: { keepFor: '7d' } }]) {
      const { action, verdict } = decide(snapshot, { spec: { keepFor: '7d' }, status });
      expect([action, verdict.reason]).to.deep.equal([undefined, 'Complete']);
    }
    const status = { handled: { keepFor: '365d' } };
    expect(decide(snapshot, { spec: { keepFor: '7d' }, status }).action).to.deep.equal({
      kind: 'deleteObject',
    });
    const longer = decide(snapshot, { spec: { keepFor: '900d' }, status });
    expect(longer).to.nested.include({ 'action.changes.keepFor': '900d', 'status.handled.keepFor': '365d' });
  });

  it('looks less and less often at a copy that the cloud does not get deleted', () => {
    const snapshot = snapshotOf(1, [BOOT_DISK], {}, 'deleting');
    const pauseAfter = (days: number) => {
      const conditions = [{ type: 'Ready', reason: 'Progressing', lastTransitionTime: daysAgo(days) }];
      return decide(snapshot, { metadata: { deletionTimestamp: daysAgo(days) }, status: { conditions } })
        .verdict.lookAgain;
    };
    expect([pauseAfter(0), pauseAfter(1)]).to.deep.equal([500, 600_000]);
  });

  it('spreads a fleet with one cron line over ten minutes', () => {
    const minuteOf = (index: number) => {
      const { firing, dueAt } = nextScheduled(
        { cron: '0 3 * * *' },
        { createdAt: daysAgo(0) },
        `vm-${index}`,
        NOW,
      );
      return Math.floor((dueAt - firing) / 60_000);
    };
    expect([...new Set(Array.from({ length: 200 }, (_, index) => minuteOf(index)))]).to.have.members([
      0, 1, 2, 3, 4, 5, 6, 7, 8, 9,
    ]);
  });
});
