import { Readable } from 'node:stream';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'chai';
import fc from 'fast-check';
import { setStatus } from '../support/instances.ts';
import { gaps, names, powerFor, provider } from '../support/cloud-names.ts';
import { endLogin, hideVms } from '../support/outages.ts';
import { expectReachable, write } from '../support/snapshots.ts';
import { BASIC, type World } from '../support/world.ts';
import { SEED } from '../support/seed.ts';
import type { Wire } from '../support/wire.ts';
import { inWiredWorld } from '../support/wired-world.ts';

const RUNS = Number(process.env.DROVER_FAULT_HISTORIES ?? 5);
const POWERS = ['Running', 'Stopped', !gaps.shelvedSpec && 'Shelved', !gaps.suspend && 'Suspended'].filter(
  Boolean,
);
const AT_REST = /^(UpToDate|AwaitingApproval|DeferredWhile)/;
const CLOCK_STEP_MS = 120_000;
const OUTAGE_MS = 5000;
const START = { ...BASIC, dataDisks: [{ name: 'data', sizeGiB: 10, deleteWithInstance: true }] };

const event = fc.oneof(
  fc.record({ edit: fc.record({ powerState: fc.constantFrom(...POWERS) }) }),
  fc.record({ edit: fc.record({ machineType: fc.constantFrom(names.medium, names.large) }) }),
  fc.record({ edit: fc.record({ image: fc.constantFrom(names.imageA, names.imageB) }) }),
  fc.record({ label: fc.constantFrom('red', 'blue') }),
  fc.record({ act: fc.constantFrom('approve', 'approve', 'stop outside', 'delete outside') }),
  fc.record({ act: fc.constantFrom('rotate credentials', 'lose status', 'older status', 'crash') }),
  fc.record({ act: fc.constantFrom('withdraw', 'clock back', 'clock forward', 'end login', 'hide VMs') }),
);

/** After each event, the operator gets so many milliseconds, or all that it needs. */
const history = fc.array(
  fc.tuple(event, fc.constantFrom(0, 20, 60, 150, 'all'), fc.constantFrom(0, 0.3, 0.6, 0.8, 0.95)),
  {
    minLength: 4,
    maxLength: 10,
  },
);

class Player {
  readonly counts = { approve: 0, 'delete outside': 0, 'lose status': 0, 'older status': 0 };
  readonly #world: World;
  readonly #wire: Wire;
  #turn = 0;

  constructor(world: World, wire: Wire) {
    [this.#world, this.#wire] = [world, wire];
  }

  /** `age` picks an older status: 0 is the object's first, and 1 would be its last. */
  async play({ edit, label, act }: { edit?: object; label?: string; act?: string }, age: number) {
    const world = this.#world;
    const { cloud } = world;
    if (!act) return world.edit('web', edit ?? cloud.labelled({ team: label! }));
    if (act === 'crash') return this.#wire.kill();
    if (act === 'rotate credentials')
      return world.applySecret('cloud', { ...cloud.secret, turn: String(this.#turn++) });
    if (act === 'approve') return this.approve();
    if (act === 'withdraw') return world.annotate('web', 'approve', null);
    if (act.startsWith('clock'))
      return world.clock.set(act === 'clock back' ? -CLOCK_STEP_MS : CLOCK_STEP_MS);
    if (act === 'end login') return this.#briefly(endLogin(world));
    if (act === 'hide VMs') return this.#briefly(hideVms(world));
    if (act === 'lose status' || act === 'older status') {
      this.counts[act]++;
      await world.stopOperator();
      const older = world.versions.filter(({ status }) => status.conditions);
      const status = act === 'lose status' ? {} : older[Math.floor(older.length * age)].status;
      // By way of none, or the check of conditions would take the older ones for the operator's doing.
      await setStatus(world, () => ({}));
      await setStatus(world, () => status);
      return this.#wire.onRebirth();
    }
    // Someone else's call would be refused while the VM is busy, so the operator is let finish first.
    await this.rest();
    const [vm] = await cloud.vms();
    if (act === 'stop outside' && vm?.power === 'Running') await cloud.changePower(vm.id, 'stop');
    if (act !== 'delete outside' || !vm) return;
    this.counts[act]++;
    if (gaps.givenDisks) cloud.keep(cloud.simulator.server(vm.id).edgeCloud.id);
    await cloud.deleteVm(vm.id);
  }

  /** Has the operator look at its VM while something is wrong with the cloud. */
  async #briefly(end: () => void) {
    const world = this.#world;
    await world.annotate('web', 'reconcileAt', `look ${this.#turn++}`);
    await new Promise<void>((resolve) => world.clock.after(OUTAGE_MS, resolve));
    end();
  }

  async approve() {
    const id = this.#world.get('web').status?.plan?.id;
    if (!id) return;
    this.counts.approve++;
    await this.#world.annotate('web', 'approve', id);
  }

  /** Waits until the operator has looked at the VM afresh, and has nothing left that it may do. */
  async rest() {
    const world = this.#world;
    const token = `look ${this.#turn++}`;
    await world.annotate('web', 'reconcileAt', token);
    let ready;
    await world.until('web', ({ handled }, condition) => {
      ready = condition;
      expect(handled?.reconcileAt).to.equal(token);
      if (!this.#needsPresentFlavor(ready)) expect(ready.reason).to.match(AT_REST);
    });
    if (this.#needsPresentFlavor(ready)) {
      const [{ machineType }] = await world.cloud.vms();
      await world.edit('web', { machineType });
      await world.until('web', (_status, condition) => expect((ready = condition).reason).to.match(AT_REST));
    }
    return ready.reason;
  }

  /** A history may ask for a flavor with a smaller disk, which is rightly refused. */
  #needsPresentFlavor({ reason, message }) {
    return reason === 'Unsupported' && /^spec.machineType: .* a disk never shrinks/.test(message);
  }
}

const dataDiskOf = ({ disks }) => disks.find(({ name }) => name === 'data').id;

function live(events) {
  return inWiredWorld({}, async (world, { wire, tally }) => {
    // A cloud takes no signed login from a clock that is ahead, so a step forward is one that was behind catching up.
    world.clock.set(-CLOCK_STEP_MS * events.filter(([{ act }]) => act === 'clock forward').length);
    await world.apply('web', START);
    const first = await world.ready('web');
    const texts = write(world, 'precious');
    const player = new Player(world, wire);
    const { counts } = player;
    for (const [happening, pause, age] of events) {
      await player.play(happening, age);
      await (pause === 'all' ? player.rest() : delay(pause));
    }

    await player.rest();
    const unasked = await tally();
    const images = new Set(world.versions.map(({ status }) => status?.image).filter(Boolean));
    expect(unasked.vmsEver, 'VMs made').to.be.at.most(1 + counts.approve + counts['delete outside']);
    if (counts.approve + counts['delete outside'] === 0)
      expect([...images], 'images without consent').to.deep.equal([first.image]);

    await world.edit('web', { powerState: 'Running' });
    for (let round = 0; (await player.rest()) !== 'UpToDate'; round++) {
      expect(round, 'approvals needed at the end').to.be.below(2);
      await player.approve();
    }
    const [status, { spec }] = [await world.expectQuiet('web'), world.get('web')];
    const vms = await world.cloud.vms();
    expect(vms.map(({ id, power, machineType }) => [id, power, machineType])).to.deep.equal([
      [status.id, powerFor('Running'), spec.machineType],
    ]);
    // With no record, and no room in the marker, a name stands for the image that the VM has.
    if (!gaps.markedBuild || counts['lose status'] + counts['older status'] === 0)
      expect(vms[0].imageId).to.equal(await world.cloud.imageId(spec.image));
    if (!gaps.givenDisks) expect(dataDiskOf(status), 'the data disk').to.equal(dataDiskOf(first));
    const mayLoseBootDisk = counts['delete outside'] > 0 || (gaps.basicCopies && counts.approve > 0);
    expectReachable(world, texts.slice(mayLoseBootDisk ? 1 : 0));
    expect((await tally()).mostAtOnce, 'VMs at once').to.equal(1);
  });
}

describe(`random histories, on ${provider}`, () => {
  it(`all ${RUNS} end with one VM that equals its spec, and has lost nothing unasked`, async () => {
    const failures = [];
    // Timing has a say in each run, so a failing history is reported whole instead of being shrunk.
    const attempt = (events) =>
      live(events).catch((error) =>
        failures.push(`${JSON.stringify(events)}: ${error.message} ${JSON.stringify(error.actual ?? '')}`),
      );
    await Readable.from(fc.sample(history, { seed: SEED, numRuns: RUNS })).forEach(attempt, {
      concurrency: 4,
    });
    expect(failures.length, `\n${failures.join('\n')}\n`).to.equal(0);
  }).timeout(3_600_000);
});
