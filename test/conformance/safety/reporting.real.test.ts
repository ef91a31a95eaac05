import { expect } from 'chai';
import { accountOf } from '../../support/accounts.ts';
import {
  created,
  expectCalls,
  setStatus,
  SIMULATED,
  stuckAt,
  untilEvent,
  untilVm,
} from '../../support/instances.ts';
import { BASIC, gaps, provider } from '../../support/cloud-names.ts';
import { conditionOf } from '../../support/conditions.ts';
import { eventually } from '../../support/eventually.ts';
import { endLogin, ERRORS } from '../../support/outages.ts';
import { scenario } from '../../support/scenario.ts';
import { hurrying, warningsOf } from './support.ts';

const CONFLICT = {
  openstack: { conflictingRequest: { code: 409, message: 'Busy.' } },
  gce: { error: { code: 409, message: 'Busy.', errors: [{ reason: 'resourceNotReady' }] } },
  yandex: { code: 10, message: 'Busy.' },
  stackit: { code: 409, msg: 'Busy.' },
  'huawei-iec': { error_code: 'IEC.0001', error_msg: 'Busy.' },
};

const typesOf = ({ conditions }) => conditions.map(({ type }) => type);

describe('safety: what is reported', () => {
  scenario(
    'an object is in progress until it is looked at, and while its account may be on its way',
    { ...SIMULATED, account: false, operator: false },
    async (world) => {
      expect((await world.apply('web', BASIC)).status).to.deep.equal({ observedGeneration: -1 });
      world.startOperator();
      expect(typesOf(await world.reason('web', 'AccountNotReady', 'does not exist'))).to.include(
        'Reconciling',
      );
      world.clock.skip(30_000);
      await world.until('web', (status) => expect(typesOf(status)).to.include('Stalled'));

      expect((await world.applyAccount('default')).status).to.deep.equal({ observedGeneration: -1 });
      expect(typesOf(await world.reason('web', 'AccountNotReady', 'The Secret'))).to.include('Reconciling');
      world.clock.skip(30_000);
      await world.until('web', (status) => expect(typesOf(status)).to.include('Stalled'));
      await world.applySecret('cloud', world.cloud.secret);
      await world.ready('web');
    },
  );

  scenario(
    'a correction that is undone again and again backs off, with a Warning',
    SIMULATED,
    async (world) => {
      const { cloud } = world;
      const { id } = await created(world, cloud.labelled({ team: 'blue' }));
      const corrected = (times: number) =>
        world.ready('web', ({ history }) => expect(history).to.have.length(1 + times));
      for (const times of [1, 2, 3]) {
        await cloud.changePower(id, 'stop');
        await corrected(times);
      }
      await cloud.changePower(id, 'stop');
      await world.reason('web', 'DriftRepeated', '3 corrections');
      await eventually(async () => expect(await warningsOf(world, 'DriftRepeated')).to.have.length(1));

      // Other drift does not wait with it.
      await cloud.setLabels(id, { team: 'red' });
      await untilVm(world, id, { labels: { team: 'blue' }, power: 'Stopped' });
      await world.reason('web', 'DriftRepeated');
      world.clock.skip(60_000);
      await corrected(5);

      await cloud.changePower(id, 'stop');
      await world.reason('web', 'DriftRepeated', '4 corrections');
      await world.annotate('web', 'reconcileAt', 'now');
      await corrected(6);
    },
  );

  scenario('answers of 429 do not count as conflicts', SIMULATED, async (world) => {
    const { calls, faults } = world.cloud;
    await created(world);
    faults.answer(calls.stop, { status: 429 }, { times: 6 });
    faults.answer(calls.stop, { status: 409, body: CONFLICT[provider] }, { times: 2 });
    await world.edit('web', { powerState: 'Stopped' });
    const { history } = await hurrying(world, world.ready('web'));
    expect(history.map(({ outcome }) => outcome)).to.deep.equal(['Succeeded', 'Succeeded']);
  });

  scenario(
    'a login that ends between two reads stalls its account, and nothing else',
    SIMULATED,
    async (world) => {
      const { calls, faults } = world.cloud;
      await created(world, { dataDisks: [{ name: 'data', sizeGiB: 10, deleteWithInstance: true }] });
      const held = faults.hang(calls.read, { afterActing: true });
      await world.annotate('web', 'reconcileAt', 'now');
      await held.struck;
      const renew = endLogin(world);
      await eventually(async () =>
        expect(conditionOf(await accountOf(world)).reason).to.equal('InvalidCredentials'),
      );
      held.remove();
      await world.reason('web', 'AccountNotReady');

      renew();
      world.clock.skip(120_000);
      await hurrying(world, world.ready('web'));
    },
  );

  if (gaps.labels) return;

  scenario(
    "others' metadata that 0.1.0 showed is taken out of a resting object's status",
    SIMULATED,
    async (world) => {
      await created(world);
      await world.stopOperator();
      await setStatus(world, ({ owner, ...rest }) => ({ ...rest, metadata: { theirs: 'a script' } }));
      world.startOperator();
      await world.ready('web', ({ metadata }) => expect(metadata).to.equal(undefined));
      expectCalls(world);
    },
  );

  scenario("others' metadata is named in a Warning if the successor is refused", SIMULATED, async (world) => {
    const { cloud } = world;
    const { id } = await created(world, cloud.replacing[0]);
    await cloud.setMetadata(id, { theirs: 'a script' });
    cloud.faults.answer(cloud.calls.create, { status: 400, body: ERRORS[provider](400, 'No.') });
    await world.edit('web', cloud.replacing[1]);
    await world.approve('web');
    await untilEvent(world, 'MetadataLost', ': theirs.');
    await hurrying(world, world.ready('web'));
  });

  for (const hasRestarted of [false, true]) {
    const title = hasRestarted ? 'is named in a Warning if a restart loses it' : 'reaches the successor';
    scenario(
      `others' metadata is never published, and ${title}`,
      hasRestarted ? SIMULATED : {},
      async (world) => {
        const { cloud } = world;
        const [theirs, drifted] = ['canary-of-a-script', 'canary-in-our-key'];
        world.secrets.push(theirs, drifted);
        const { id } = await created(world, { ...cloud.replacing[0], metadata: { ours: 'plain' } });
        await cloud.setMetadata(id, { theirs, ours: drifted });
        await world.annotate('web', 'reconcileAt', 'now');
        await world.ready('web', ({ history }) => expect(history[0].summary).to.include('metadata[ours]'));

        await world.edit('web', cloud.replacing[1]);
        if (hasRestarted) {
          const fault = await stuckAt(world, cloud.calls.create, () => world.approve('web'));
          await world.stopOperator();
          fault.remove();
          world.startOperator();
        } else await world.approve('web');
        const status = await world.ready('web');
        const metadata = await cloud.metadataOf(status.id);
        expect([metadata.ours, metadata.theirs]).to.deep.equal(['plain', hasRestarted ? undefined : theirs]);
        const { outcome } = status.history.find(({ goal }) => goal === 'Replace');
        expect(outcome).to.equal(hasRestarted ? 'Failed' : 'Succeeded');
        if (hasRestarted) await untilEvent(world, 'MetadataLost', ': theirs.');
        else expect(await warningsOf(world, 'MetadataLost')).to.deep.equal([]);
      },
    );
  }
});
